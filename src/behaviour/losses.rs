//! From route costs to the losses that a rule is given.

use multiversion::multiversion;
use rand_distr::{Distribution, StandardUniform};

use super::population::{Losses, Population};
use super::state::LearnerState;
use crate::math::lanes::Lanes;
use crate::math::random::{Draws, Purpose};
use crate::model::cost::{CLOSED, is_closed};
use crate::routing::ChoiceLayout;

/// A pair whose mean cost is below this counts as free, and stays put under relative losses.
const LEAST_MEAN: f64 = 1e-100;
/// Relative losses are cut off here, well below that of a closed route.
const MOST_LOSS: f64 = 1e150;

/// The costs of the learners' known routes, however the loader arrives at them.
pub trait RouteCosts: Sync {
    /// Fills `table` with the costs of a block's routes. `scratch` is working space.
    fn lay_out(
        &self,
        block: usize,
        choices: &ChoiceLayout,
        scratch: &mut Vec<f64>,
        table: &mut [Lanes],
    );
}

/// A table of losses, and the space to compute it in.
#[derive(Debug, Clone, Default)]
pub struct LossTable {
    pub values: Vec<Lanes>,
    /// Per bundle, what costs were multiplied by.
    scales: Vec<Lanes>,
    /// Per bundle, the noise-free mean loss.
    pub means: Vec<Lanes>,
}

impl LossTable {
    /// From costs without noise and with any, which `lay_out` turns into a value per route.
    /// `barred` gives each route's first day, and today: a route is closed until then.
    pub fn fill(
        &mut self,
        choices: &ChoiceLayout,
        state: &LearnerState,
        (costs, observed): (&dyn RouteCosts, Option<&dyn RouteCosts>),
        unit: Losses,
        barred: Option<(&[Lanes], usize)>,
        mut lay_out: impl FnMut(&dyn RouteCosts, &mut [Lanes]),
    ) {
        self.values.resize(choices.row_count(), Lanes::ZERO);
        lay_out(costs, &mut self.values);
        measure_means(self, choices, state, unit);
        if let Some(observed) = observed {
            lay_out(observed, &mut self.values);
        }
        rescale(self, choices, barred);
    }

    /// For a bandit, replaces the losses by an unbiased estimate from sampled routes, as in Exp3
    /// (Auer et al., 2002). A route that is not drawn gets the pair's mean. One that is drawn also
    /// gets its difference from the mean, divided by its chance.
    pub fn sample(
        &mut self,
        choices: &ChoiceLayout,
        state: &LearnerState,
        population: &Population,
        (draws, day): (Draws, usize),
        (member, block): (usize, usize),
    ) {
        let Some(bandit) = population.bandit else { return };
        let stream = &mut draws.substream(
            day,
            Purpose::BanditSamples,
            ((member as u64) << 32) + block as u64,
        );
        // Per open route: where its chance ends, and how many draws it has.
        let mut tickets: Vec<(f64, f64)> = Vec::new();
        for (_, slot) in choices.slots() {
            let open = slot.values(&self.values).filter(|&loss| !is_closed(loss)).count();
            let chance =
                |share: f64| (1.0 - bandit.exploration) * share + bandit.exploration / open as f64;
            let routes = state.of(slot).zip(slot.values(&self.values));
            tickets.clear();
            tickets.extend(routes.filter(|route| !is_closed(route.1)).scan(
                0.0,
                |end, (share, _)| {
                    *end += chance(share);
                    Some((*end, 0.0))
                },
            ));
            for _ in 0..bandit.samples {
                let draw: f64 = StandardUniform.sample(stream);
                let drawn = tickets.partition_point(|ticket| ticket.0 <= draw);
                tickets[drawn.min(open - 1)].1 += 1.0 / bandit.samples as f64;
            }
            let mean = self.means[slot.bundle()].0[slot.lane()];
            let routes = state.of(slot).zip(slot.values_mut(&mut self.values));
            for ((share, loss), ticket) in routes.filter(|route| !is_closed(*route.1)).zip(&tickets)
            {
                *loss = mean + (*loss - mean) * ticket.1 / chance(share);
            }
        }
    }

    /// Turns a gradient in noise-free losses into that in route costs, and adds what reaches the
    /// shares through their mean.
    pub fn pullback(
        &self,
        choices: &ChoiceLayout,
        state: &LearnerState,
        unit: Losses,
        by_loss: &mut [Lanes],
        by_state: &mut LearnerState,
    ) {
        if unit == Losses::Relative {
            pull_back_relative(self, choices, state, by_loss, by_state);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn measure_means(
    table: &mut LossTable,
    choices: &ChoiceLayout,
    state: &LearnerState,
    unit: Losses,
) {
    table.scales.clear();
    table.means.clear();
    for rows in choices.bundles() {
        let mean = Lanes::dot(state.shares(&rows), &table.values[rows]);
        let scale = match unit {
            Losses::Relative => (Lanes::ONE / mean).where_positive(mean - LEAST_MEAN),
            Losses::Absolute => Lanes::ONE,
        };
        table.scales.push(scale);
        table.means.push(mean * scale);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn rescale(table: &mut LossTable, choices: &ChoiceLayout, barred: Option<(&[Lanes], usize)>) {
    for (rows, &scale) in choices.bundles().zip(&table.scales) {
        for row in rows {
            let mut cost = table.values[row];
            if let Some((first_days, today)) = barred {
                cost += Lanes::splat(CLOSED).where_positive(first_days[row] - today as f64);
            }
            let loss = (cost * scale).min(Lanes::splat(MOST_LOSS));
            table.values[row] =
                loss.zip(cost, |loss, cost| if is_closed(cost) { CLOSED } else { loss });
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn pull_back_relative(
    table: &LossTable,
    choices: &ChoiceLayout,
    state: &LearnerState,
    by_loss: &mut [Lanes],
    by_state: &mut LearnerState,
) {
    for (rows, &scale) in choices.bundles().zip(&table.scales) {
        let (shares, by_shares) = (state.shares(&rows), by_state.shares_mut(&rows));
        let (losses, by_loss) = (&table.values[rows.clone()], &mut by_loss[rows]);
        let open = |loss: Lanes| loss.map(|loss| if is_closed(loss) { 0.0 } else { loss });
        let mut along = Lanes::ZERO;
        for (&loss, &by_loss) in losses.iter().zip(&*by_loss) {
            along += by_loss * open(loss);
        }
        for route in 0..losses.len() {
            by_shares[route] -= along * open(losses[route]);
            by_loss[route] = (by_loss[route] - along * shares[route]) * scale;
        }
    }
}
