//! What all the populations know and have learnt, on either loader.

use rayon::prelude::*;

use super::block::{Feedback, LearnerBlock};
use super::choice_set::ChoiceSetUpdate;
use super::population::Population;
use super::state::Change;
use crate::math::random::Draws;
use crate::math::vector::sum_of;
use crate::routing::{RouteBlock, Routes};

/// The known routes of every pair, and each population's shares of them.
#[derive(Debug, Clone)]
pub struct Learners {
    /// Their flows mean nothing.
    pub routes: Routes,
    /// One per block of the routes.
    pub blocks: Vec<LearnerBlock>,
    /// Per pair, the share that leaves the populations when control is fully active.
    pub recruited: Option<Vec<f64>>,
    /// The fraction of the recruits that is controlled today.
    pub active: f64,
}

impl Learners {
    /// Each population starts with the flows of its routes as shares. All must have the same
    /// routes. Volumes must be set afterwards.
    pub fn new(populations: &[Population], shares: &[&Routes]) -> Self {
        let block = |block: usize| {
            let own: Vec<_> = shares.iter().map(|routes| &routes.blocks[block]).collect();
            LearnerBlock::new(populations, &own)
        };
        Self {
            blocks: (0..shares[0].blocks.len()).into_par_iter().map(block).collect(),
            routes: shares[0].clone(),
            recruited: None,
            active: 0.0,
        }
    }

    /// Sets each pair's trips.
    pub fn set_volumes(&mut self, populations: &[Population], trips: &[f64]) {
        self.blocks.par_iter_mut().zip(&self.routes.blocks).for_each(|(learners, routes)| {
            learners.set_volumes(populations, routes, trips, self.recruited.as_deref());
        });
    }

    /// The share of a pair that is controlled today.
    pub fn controlled_share(&self, pair: usize) -> f64 {
        self.recruited.as_ref().map_or(0.0, |shares| self.active * shares[pair])
    }

    /// The cars that a population puts on a pair today, outside control.
    pub fn selfish_volume(&self, population: &Population, trips: &[f64], pair: usize) -> f64 {
        trips[pair] * population.weight(pair) * (1.0 - self.controlled_share(pair))
    }

    /// A population's shares of a pair's routes.
    pub fn shares(&self, population: usize, pair: usize) -> impl Iterator<Item = f64> + Clone {
        let (block, local) = self.routes.locate(pair);
        let block = &self.blocks[block];
        let state = &block.groups[population].state;
        let slot = block.choices.slot(local);
        slot.into_iter().flat_map(|slot| state.of(slot)).chain(slot.is_none().then_some(1.0))
    }

    /// Each population's uncontrolled link flows.
    pub fn link_flows(&mut self) -> Vec<Vec<f64>> {
        let (populations, active) = (self.blocks[0].groups.len(), self.active);
        let of_population = |population| {
            let parts =
                self.blocks.par_iter_mut().map(|block| block.link_flows(population, active));
            sum_of(parts.collect::<Vec<_>>())
        };
        (0..populations).map(of_population).collect()
    }

    /// The known routes, with the uncontrolled flows of some populations, given by position.
    pub fn route_flows(&self, all: &[Population], members: &[usize], trips: &[f64]) -> Routes {
        let mut routes = self.routes.clone();
        routes.set_flows(|pair, routes| {
            routes.iter_mut().for_each(|route| route.flow = 0.0);
            for &member in members {
                let volume = self.selfish_volume(&all[member], trips, pair);
                for (route, share) in routes.iter_mut().zip(self.shares(member, pair)) {
                    route.flow += volume * share;
                }
            }
        });
        routes
    }

    /// Takes each population's step, and then makes the changes that are listed per block.
    pub fn step(
        &mut self,
        populations: &[Population],
        feedback: &[Feedback],
        draws: Draws,
        changes: Option<&Vec<Vec<Change>>>,
    ) {
        self.blocks.par_iter_mut().enumerate().for_each(|(index, block)| {
            for (population, feedback) in feedback.iter().enumerate() {
                if !feedback.population.learner.is_continuous {
                    block.observe(population, feedback, draws, index);
                    block.step(population, feedback);
                }
            }
            block.apply(populations, changes.map_or(&[], |changes| &changes[index]));
        });
    }

    /// Gives shares to routes that were added since, and returns the changes per block.
    pub fn update_choice_sets(
        &mut self,
        update: ChoiceSetUpdate,
        trips: &[f64],
    ) -> Vec<Vec<Change>> {
        let of_block = |(learners, routes): (&mut LearnerBlock, &mut RouteBlock)| {
            let changes = update.apply(learners, routes)?;
            learners.set_volumes(update.populations, routes, trips, self.recruited.as_deref());
            Some(changes)
        };
        let blocks = self.blocks.par_iter_mut().zip(&mut self.routes.blocks);
        blocks.map(of_block).map(Option::unwrap_or_default).collect()
    }
}
