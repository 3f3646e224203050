//! What an observer of some pairs would write down.

use super::learners::{Simulation, Traffic};
use super::perception::Views;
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
        let views =
            Views::new(&self.world, &self.stances, self.day, self.draws, &traffic.link_costs);
        let mut observations = Vec::new();
        for (population, lesson) in views.lessons().iter().enumerate() {
            let mut observed_block = None;
            for &pair in pairs.iter().filter(|&&pair| lesson.population.share_of(pair) > 0.0) {
                let (block, local) = self.routes.locate(pair);
                let crowd = &mut self.crowds[block];
                let Some(seat) = crowd.choices.seat(local) else { continue };
                if observed_block.replace(block) != Some(block) {
                    crowd.observe(population, lesson, self.draws, block);
                }
                let values =
                    crowd.groups[population].state.of(seat).zip(seat.values(&crowd.losses.values));
                for ((links, _), (share, loss)) in self.routes.of_pair(pair).into_iter().zip(values)
                {
                    observations.extend((!is_closed(loss)).then_some(Observation {
                        population,
                        pair,
                        links,
                        share,
                        loss,
                    }));
                }
            }
        }
        observations
    }
}
