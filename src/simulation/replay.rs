//! A noise-free run that can be repeated under other controls, and walked backwards.
//!
//! A forecast records when each route enters. The replay knows all those routes from the start
//! and lets them in on the same nights, so its cost is a smooth function of the control.

use std::sync::Arc;

use rayon::prelude::*;

use super::learners::{ChoiceSetLog, Simulation, Traffic};
use super::perception::Views;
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
    /// A copy that goes on in the world as a planner believes it to be, and records its nights.
    /// That world must have the same rules, and nothing random.
    pub(crate) fn forecast(&self, believed: Arc<World>) -> Self {
        let mut forecast = self.clone();
        (forecast.world, forecast.nights) = (believed, ChoiceSetLog::Recorded(Vec::new()));
        forecast
    }
}

#[derive(Debug)]
pub struct Replay {
    simulation: Simulation,
}

impl Replay {
    /// Replays from `start` the nights that `forecast` has recorded since. `extra` routes are laid
    /// out too, though no learner uses them; the routes returned have their flows.
    pub fn new(start: &Simulation, forecast: Simulation, extra: &Routes) -> (Self, Routes) {
        let ChoiceSetLog::Recorded(script) = forecast.nights else {
            unreachable!("a forecast records")
        };
        let mut routes = forecast.routes.scaled(|_| 0.0);
        routes.absorb(extra, 1.0);
        let mut simulation = start.forecast(forecast.world);
        let populations = &simulation.world.populations;
        simulation.crowds.par_iter_mut().zip(&routes.blocks).enumerate().for_each(
            |(index, (crowd, block))| {
                let known = crowd.choices.clone();
                crowd.rearrange(populations, block, &[]);
                let mut first_days = crowd.choices.table();
                for (local, seat) in crowd.choices.seated() {
                    seat.values_mut(&mut first_days)
                        .skip(known.route_count(local))
                        .for_each(|day| *day = f64::MAX);
                }
                for (morning, night) in (start.day + 1..).zip(&script) {
                    for change in &night[index] {
                        let Some(seat) = crowd.choices.seat(change.local as usize) else {
                            continue;
                        };
                        let day = &mut first_days[seat.rows().start + change.route as usize].0
                            [seat.lane()];
                        *day = day.min(morning as f64);
                    }
                }
                crowd.first_days = Some(first_days);
            },
        );
        simulation.routes = routes.clone();
        simulation.nights = ChoiceSetLog::Replayed(start.day, script);
        simulation.enter_phase();
        (Self { simulation }, routes)
    }

    /// The layout of each block.
    pub fn layouts(&self) -> Vec<Arc<ChoiceLayout>> {
        self.simulation.crowds.iter().map(|crowd| crowd.choices.clone()).collect()
    }

    pub fn recruit(&mut self, shares: &[f64]) {
        self.simulation.recruit(shares);
    }

    pub fn traffic(&mut self, active: f64, controlled: &[f64]) -> Traffic {
        let selfish = self.simulation.selfish_flows(active);
        Traffic { selfish: Vec::new(), ..self.simulation.traffic(selfish, Some(controlled)) }
    }

    pub fn advance(&mut self, traffic: &Traffic) {
        self.simulation.learn(&traffic.link_flows, &traffic.link_costs);
    }

    pub fn save(&self, snapshot: &mut Snapshot) {
        snapshot.0.resize_with(self.simulation.crowds.len(), Vec::new);
        snapshot.0.par_iter_mut().zip(&self.simulation.crowds).for_each(|(saved, crowd)| {
            saved.resize_with(crowd.groups.len(), LearnerState::default);
            saved
                .iter_mut()
                .zip(&crowd.groups)
                .for_each(|(saved, group)| saved.clone_from(&group.state));
        });
    }

    pub fn restore(&mut self, day: usize, snapshot: &Snapshot) {
        self.simulation.turn_to(day);
        self.simulation.crowds.par_iter_mut().zip(&snapshot.0).for_each(|(crowd, saved)| {
            crowd.undo.clear();
            crowd
                .groups
                .iter_mut()
                .zip(saved)
                .for_each(|(group, saved)| group.state.clone_from(saved));
        });
    }

    /// Goes back to yesterday morning, when state were as in `before`, which is left with
    /// anything. Takes `gradient` along, and returns the gradient in yesterday's link costs.
    pub fn step_back(
        &mut self,
        traffic: &Traffic,
        before: &mut Snapshot,
        gradient: &mut Snapshot,
    ) -> Vec<f64> {
        let simulation = &mut self.simulation;
        simulation.turn_to(simulation.day - 1);
        let Simulation { world, stances, day, draws, nights, crowds, .. } = simulation;
        let views = Views::new(world, stances, *day, *draws, &traffic.link_costs);
        let (lessons, night) = (views.lessons(), nights.replayed(*day));
        let blocks = crowds.par_iter_mut().zip(&mut before.0).zip(&mut gradient.0).enumerate();
        let parts = blocks.map(|(block, ((crowd, before), gradient))| {
            crowd.step_back(&lessons, night.map_or(&[], |night| &night[block]), before, gradient)
        });
        sum_of(parts.collect::<Vec<_>>())
    }

    /// Adds a gradient in today's link flows to that in the state.
    pub fn pull_back_flows(&mut self, by_flow: &[f64], active: f64, gradient: &mut Snapshot) {
        (self.simulation.crowds.par_iter_mut().zip(&mut gradient.0))
            .for_each(|(crowd, gradient)| crowd.pull_back_flows(by_flow, active, gradient));
    }

    /// After [`Self::pull_back_flows`]: per bundle of a block, the gradient in the fraction of each
    /// pair that leaves its own split for `steered`.
    pub fn handover_gradient(&self, block: usize, steered: &[Lanes]) -> Vec<Lanes> {
        self.simulation.crowds[block].handover_gradient(steered)
    }
}
