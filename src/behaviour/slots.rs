//! Learners whose routes sit in a fixed number of slots, and whose costs come per route.
//!
//! This serves loaders on which a route's cost is no plain sum of link costs.

use super::losses::LossTable;
use super::population::Population;
use super::state::{Change, LearnerState};
use crate::math::lanes::Lanes;
use crate::math::random::Draws;
use crate::model::cost::CLOSED;
use crate::routing::{ChoiceLayout, PairSlot};

/// How many routes a cell can know at once.
pub const SLOTS: usize = 8;

/// Each population's state on some cells, such as pairs in periods.
#[derive(Debug, Clone)]
pub struct Slots {
    choices: ChoiceLayout,
    state: Vec<LearnerState>,
}

impl Slots {
    pub fn new(populations: &[Population], cells: usize) -> Self {
        let choices = ChoiceLayout::blank(cells, SLOTS);
        Self {
            state: populations
                .iter()
                .map(|population| LearnerState::zeroed(&choices, &*population.learner.forward))
                .collect(),
            choices,
        }
    }

    fn seat(&self, cell: usize) -> PairSlot {
        self.choices.seat(cell).expect("every cell has a seat")
    }

    /// Gives a cell's first slots shares in proportion to `weights`.
    pub fn start(&mut self, populations: &[Population], cell: usize, weights: &[f64]) {
        let (seat, total) = (self.seat(cell), weights.iter().sum::<f64>());
        for (state, population) in self.state.iter_mut().zip(populations) {
            (0..SLOTS).for_each(|slot| {
                state.set(
                    &*population.learner.forward,
                    seat,
                    slot,
                    weights.get(slot).map_or(0.0, |weight| weight / total),
                )
            });
        }
    }

    pub fn share(&self, population: usize, cell: usize, slot: usize) -> f64 {
        self.state[population].of(self.seat(cell)).nth(slot).unwrap_or(0.0)
    }

    /// One day's step. The costs, without noise and with any, are per cell and slot, and infinite
    /// for an empty slot. `block` tells these cells' draws from others'.
    pub fn learn(
        &mut self,
        member: usize,
        population: &Population,
        (costs, observed): (&[f64], Option<&[f64]>),
        (draws, day, block): (Draws, usize, usize),
    ) {
        let lay_out = |values: &[f64], table: &mut [Lanes]| {
            for (cell, seat) in self.choices.seated() {
                seat.values_mut(table)
                    .zip(&values[cell * SLOTS..])
                    .for_each(|(entry, value)| *entry = value.min(CLOSED));
            }
        };
        let (mut losses, state) = (LossTable::default(), &mut self.state[member]);
        losses.fill(&self.choices, state, (costs, observed), population.losses, None, lay_out);
        losses.sample(&self.choices, state, population, (draws, day), (member, block));
        population.learner.forward.step_all(
            &self.choices,
            &mut state.table,
            &losses.values,
            population.rate.on(day),
        );
    }

    /// Makes a slot for a new route, and gives it a share. With all slots filled, it takes that of
    /// the least used route, unless that has more than the newcomer would.
    pub fn admit(
        &mut self,
        populations: &[Population],
        cell: usize,
        filled: usize,
        share: f64,
    ) -> Option<usize> {
        let seat = self.seat(cell);
        let slot = if filled < SLOTS {
            filled
        } else {
            LearnerState::least_used(self.state.iter(), seat, share)?
        };
        for (state, population) in self.state.iter_mut().zip(populations) {
            state.change(
                &*population.learner.forward,
                seat,
                Change { local: cell as u32, route: slot as u32, share },
                None,
            );
        }
        Some(slot)
    }
}
