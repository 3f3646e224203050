//! What an observer of some pairs would write down.

use super::days::Simulation;
use super::perception::Perceptions;
use super::traffic::Traffic;
use crate::model::cost::is_closed;
use crate::model::network::LinkId;

/// One population's use of one route on one day.
#[derive(Debug, Clone, PartialEq)]
pub struct Observation {
    /// The population, by position.
    pub population: usize,
    /// The pair, by position.
    pub pair: usize,
    /// The route.
    pub links: Vec<LinkId>,
    /// Its share that day.
    pub share: f64,
    /// The loss that the rule is given for it.
    pub loss: f64,
}

impl Simulation {
    /// Today's shares and losses on those of `pairs`, in rising order, that have a choice.
    pub fn observe(&mut self, traffic: &Traffic, pairs: &[usize]) -> Vec<Observation> {
        let Self { world, classes, learners, day, draws, .. } = self;
        let perceptions =
            Perceptions::new(world, classes, (*day, *draws), traffic, &learners.routes);
        let mut observations = Vec::new();
        for (population, feedback) in perceptions.feedback().iter().enumerate() {
            let mut observed_block = None;
            for &pair in pairs.iter().filter(|&&pair| feedback.population.share_of(pair) > 0.0) {
                let (index, local) = learners.routes.locate(pair);
                let block = &mut learners.blocks[index];
                let Some(slot) = block.choices.slot(local) else { continue };
                if observed_block.replace(index) != Some(index) {
                    block.observe(population, feedback, *draws, index);
                }
                let values =
                    block.groups[population].state.of(slot).zip(slot.values(&block.losses.values));
                for ((links, _), (share, loss)) in
                    learners.routes.of_pair(pair).into_iter().zip(values)
                {
                    if !is_closed(loss) {
                        observations.push(Observation { population, pair, links, share, loss });
                    }
                }
            }
        }
        observations
    }
}
