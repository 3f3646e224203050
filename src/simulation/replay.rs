//! A noise-free run that can be repeated under other controls, and walked backwards.
//!
//! A forecast records when each route enters. The replay knows all those routes from the start
//! and lets them in on the same days, so its cost is a smooth function of the control.

use std::sync::Arc;

use rayon::prelude::*;

use super::days::{ChoiceSetLog, Simulation};
use super::perception::Perceptions;
use super::traffic::Traffic;
use super::world::World;
use crate::behaviour::state::LearnerState;
use crate::math::lanes::Lanes;
use crate::math::vector::sum_of;
use crate::routing::{ChoiceLayout, Routes};

/// Per block and population, everyone's state on one morning, or a gradient in them.
#[derive(Debug, Clone, Default)]
pub struct Snapshot(Vec<Vec<LearnerState>>);

impl Snapshot {
    pub fn bytes(&self) -> usize {
        self.0.iter().flatten().map(|state| size_of_val(&state.table[..])).sum()
    }

    pub fn clear(&mut self) {
        self.0.iter_mut().flatten().for_each(|state| state.table.fill(Lanes::ZERO));
    }
}

impl Simulation {
    /// A copy that goes on in the world as a planner believes it to be, and records how its choice sets change.
    /// That world must have the same rules, and nothing random.
    pub(crate) fn forecast(&self, believed: Arc<World>) -> Self {
        let mut forecast = self.in_world(believed);
        forecast.choice_sets = ChoiceSetLog::Recorded(Vec::new());
        forecast
    }
}

#[derive(Debug)]
pub struct Replay {
    simulation: Simulation,
}

impl Replay {
    /// Replays from `start` the changes that `forecast` has recorded since. `extra` routes are laid
    /// out too, though no learner uses them; the routes returned have their flows.
    pub fn new(start: &Simulation, forecast: Simulation, extra: &Routes) -> (Self, Routes) {
        let ChoiceSetLog::Recorded(log) = forecast.choice_sets else {
            unreachable!("a forecast records")
        };
        let mut routes = forecast.learners.routes.scaled(|_| 0.0);
        routes.absorb(extra, 1.0);
        let mut simulation = start.forecast(forecast.world);
        let populations = &simulation.world.populations;
        simulation.learners.blocks.par_iter_mut().zip(&routes.blocks).enumerate().for_each(
            |(index, (learners, block))| {
                let known = learners.choices.clone();
                learners.rearrange(populations, block, &[]);
                let mut first_days = learners.choices.table();
                for (local, slot) in learners.choices.slots() {
                    slot.values_mut(&mut first_days)
                        .skip(known.route_count(local))
                        .for_each(|day| *day = f64::MAX);
                }
                for (first_day, changes) in (start.day + 1..).zip(&log) {
                    for change in &changes[index] {
                        let Some(slot) = learners.choices.slot(change.local as usize) else {
                            continue;
                        };
                        let day = &mut first_days[slot.rows().start + change.route as usize].0
                            [slot.lane()];
                        *day = day.min(first_day as f64);
                    }
                }
                learners.first_days = Some(first_days);
            },
        );
        simulation.learners.routes = routes.clone();
        simulation.choice_sets = ChoiceSetLog::Replayed(start.day, log);
        simulation.enter_phase();
        (Self { simulation }, routes)
    }

    /// The layout of each block.
    pub fn layouts(&self) -> Vec<Arc<ChoiceLayout>> {
        self.simulation.learners.blocks.iter().map(|learners| learners.choices.clone()).collect()
    }

    pub fn recruit(&mut self, shares: &[f64]) {
        self.simulation.recruit(shares);
    }

    pub fn traffic(&mut self, active: f64, controlled: &[f64]) -> Traffic {
        let selfish = self.simulation.selfish_flows(active);
        Traffic { selfish: Vec::new(), ..self.simulation.traffic(selfish, Some(controlled)) }
    }

    pub fn advance(&mut self, traffic: &Traffic) {
        self.simulation.learn(traffic);
    }

    pub fn save(&self, snapshot: &mut Snapshot) {
        snapshot.0.resize_with(self.simulation.learners.blocks.len(), Vec::new);
        snapshot.0.par_iter_mut().zip(&self.simulation.learners.blocks).for_each(
            |(saved, learners)| {
                saved.resize_with(learners.groups.len(), LearnerState::default);
                saved
                    .iter_mut()
                    .zip(&learners.groups)
                    .for_each(|(saved, group)| saved.clone_from(&group.state));
            },
        );
    }

    pub fn restore(&mut self, day: usize, snapshot: &Snapshot) {
        self.simulation.turn_to(day);
        self.simulation.learners.blocks.par_iter_mut().zip(&snapshot.0).for_each(
            |(learners, saved)| {
                learners.undo.clear();
                learners
                    .groups
                    .iter_mut()
                    .zip(saved)
                    .for_each(|(group, saved)| group.state.clone_from(saved));
            },
        );
    }

    /// Restores the previous day from `before`, its morning's state, which is overwritten. Pulls
    /// `gradient` back through that day's learning, and returns the gradient in its link costs.
    pub fn step_back(
        &mut self,
        traffic: &Traffic,
        before: &mut Snapshot,
        gradient: &mut Snapshot,
    ) -> Vec<f64> {
        let simulation = &mut self.simulation;
        simulation.turn_to(simulation.day - 1);
        let Simulation { world, classes, day, draws, choice_sets, learners, .. } = simulation;
        let perceptions =
            Perceptions::new(world, classes, (*day, *draws), traffic, &learners.routes);
        let (feedback, changes) = (perceptions.feedback(), choice_sets.replayed(*day));
        let blocks =
            learners.blocks.par_iter_mut().zip(&mut before.0).zip(&mut gradient.0).enumerate();
        let parts = blocks.map(|(block, ((learners, before), gradient))| {
            learners.step_back(
                &feedback,
                changes.map_or(&[], |changes| &changes[block]),
                before,
                gradient,
            )
        });
        sum_of(parts.collect::<Vec<_>>())
    }

    /// Adds a gradient in today's link flows to that in the state.
    pub fn pull_back_flows(&mut self, by_flow: &[f64], active: f64, gradient: &mut Snapshot) {
        (self.simulation.learners.blocks.par_iter_mut().zip(&mut gradient.0))
            .for_each(|(learners, gradient)| learners.pull_back_flows(by_flow, active, gradient));
    }

    /// After [`Self::pull_back_flows`]: per bundle of a block, the gradient in the fraction of each
    /// pair that leaves its own split for `steered`.
    pub fn recruitment_gradient(&self, block: usize, steered: &[Lanes]) -> Vec<Lanes> {
        self.simulation.learners.blocks[block].recruitment_gradient(steered)
    }
}
