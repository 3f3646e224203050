//! The trips that a fit may change, and their terms.

use rustc_hash::FxHashMap;

use super::covariance::Covariance;
use crate::calibration::counts::Crossings;

/// A cell's variance grows as this power of its trips. Poisson's law would give 1, but small cells
/// are less well known than that.
const VARIANCE_POWER: f64 = 0.6;
/// The spread of the term that all cells share, as a part of a zone's. Every count shows it, so it
/// needs little, and more would crowd out the zones' terms.
const COMMON_SPREAD: f64 = 0.15;
/// No step changes a shared term by more than this, since the linear model holds only nearby.
const LONGEST_STEP: f64 = 1.0;
/// The least logarithm of a factor, which keeps every cell above zero.
const LEAST_TERM: f64 = -20.0;
/// A table counts as symmetric if the two directions differ by less than this part of its trips.
const ASYMMETRY: f64 = 0.1;

/// Each is one cell, or the two directions of a pair together.
pub struct Unknowns {
    prior: Vec<f64>,
    /// Of each one's own term, up to a common factor.
    variances: Vec<f64>,
    /// The groups that each shares a term with, besides group 0, which has them all.
    groups: Vec<[u32; 2]>,
    group_count: usize,
    /// Each one's cells, with their parts of its trips. Empty if each is one cell.
    cells: Vec<[(usize, f64); 2]>,
    shared: Vec<f64>,
    own: Vec<f64>,
    trips: Vec<f64>,
    /// Of the trips, in the own term.
    slopes: Vec<f64>,
}

impl Unknowns {
    fn new(prior: Vec<f64>, groups: Vec<[u32; 2]>, cells: Vec<[(usize, f64); 2]>) -> Self {
        let variance =
            |&trips: &f64| if trips > 0.0 { trips.powf(VARIANCE_POWER - 1.0) } else { 0.0 };
        Self {
            variances: prior.iter().map(variance).collect(),
            group_count: 1 + groups.as_flattened().iter().max().map_or(0, |&last| last as usize),
            shared: vec![0.0; prior.len()],
            own: vec![0.0; prior.len()],
            trips: prior.clone(),
            slopes: prior.clone(),
            prior,
            groups,
            cells,
        }
    }

    /// One per cell. `ends` are each cell's origin and destination, numbered from 0, if it has them.
    pub fn one_way(prior: &[f64], ends: &[[u32; 2]]) -> Self {
        let groups = ends.iter().map(|[origin, destination]| [1 + 2 * origin, 2 + 2 * destination]);
        Self::new(prior.into(), groups.collect(), Vec::new())
    }

    /// One for both directions of each pair, as suits a day's table, if the prior is symmetric.
    pub fn two_way(prior: &[f64], ends: &[[u32; 2]]) -> Option<Self> {
        let places: FxHashMap<_, _> = ends.iter().zip(0..).collect();
        let (mut totals, mut groups, mut cells, mut difference) =
            (Vec::new(), Vec::new(), Vec::new(), 0.0);
        for (cell, &[origin, destination]) in ends.iter().enumerate() {
            let back = places.get(&[destination, origin]).copied();
            if back.is_none_or(|back| cell < back) {
                let (there, again) = (prior[cell], back.map_or(0.0, |back| prior[back]));
                let total = there + again;
                difference += (there - again).abs();
                totals.push(total);
                groups.push([1 + origin, 1 + destination]);
                cells.push([(cell, there / total), (back.unwrap_or(cell), again / total)]);
            }
        }
        (difference < ASYMMETRY * totals.iter().sum::<f64>())
            .then(|| Self::new(totals, groups, cells))
    }

    pub fn is_two_way(&self) -> bool {
        !self.cells.is_empty()
    }

    /// From the crossings of the cells to their own.
    pub fn crossings(&self, of_cells: Crossings) -> Crossings {
        if self.is_two_way() { of_cells.merged(&self.cells) } else { of_cells }
    }

    /// The trips of each of `count` cells.
    pub fn cell_trips(&self, count: usize) -> Vec<f64> {
        let mut all = if self.is_two_way() { vec![0.0; count] } else { self.trips.clone() };
        for (cells, trips) in self.cells.iter().zip(&self.trips) {
            cells.iter().for_each(|&(cell, part)| all[cell] += part * trips);
        }
        all
    }

    /// Each with the spread of its term.
    fn groups_of(&self, unknown: usize) -> impl Iterator<Item = (usize, f64)> {
        let own = self.groups.get(unknown).into_iter().flatten();
        [(0, COMMON_SPREAD)].into_iter().chain(own.map(|&group| (group as usize, 1.0)))
    }

    /// The covariance that the own terms give the counts in the rows `used`.
    pub fn own_covariance(&self, crossings: &Crossings, used: &[usize]) -> Covariance {
        Covariance::of_cells(crossings, used, |unknown| {
            self.slopes[unknown] * self.variances[unknown]
        })
    }

    /// The same for the shared terms.
    pub fn shared_covariance(&self, crossings: &Crossings, used: &[usize]) -> Covariance {
        Covariance::of_groups(crossings, used, &self.trips, self.group_count, |unknown| {
            self.groups_of(unknown)
        })
    }

    /// The linear model about the present trips: the covariance of the counts in the rows `used`,
    /// with its two parts multiplied by `weights`, and those counts' misfits where all terms are zero.
    pub fn tangent(
        &self,
        (crossings, counts, used): (&Crossings, &[f64], &[usize]),
        weights: [f64; 2],
    ) -> (Covariance, Vec<f64>) {
        let mut covariance = self.own_covariance(crossings, used).scaled(weights[0]);
        if weights[1] > 0.0 {
            covariance.add(weights[1], &self.shared_covariance(crossings, used));
        }
        let at_zero =
            |at: usize| self.trips[at] * (1.0 - self.shared[at]) - self.slopes[at] * self.own[at];
        let flows = crossings.flows(&Vec::from_iter((0..self.trips.len()).map(at_zero)));
        (covariance, used.iter().map(|&row| counts[row] - flows[row]).collect())
    }

    /// Goes a part of the way to the terms that some multipliers give. `pulls` has each unknown's
    /// total of those over the counts that a trip passes.
    pub fn step(&mut self, pulls: &[f64], [own_weight, shared_weight]: [f64; 2], part: f64) {
        let mut by_group = vec![0.0; self.group_count];
        for (at, pull) in pulls.iter().enumerate() {
            for (group, spread) in self.groups_of(at) {
                by_group[group] += shared_weight * spread * self.trips[at] * pull;
            }
        }
        for (at, pull) in pulls.iter().enumerate() {
            let goal: f64 =
                self.groups_of(at).map(|(group, spread)| spread * by_group[group]).sum();
            self.shared[at] += part * (goal - self.shared[at]).clamp(-LONGEST_STEP, LONGEST_STEP);
            self.own[at] += part * (own_weight * self.variances[at] * pull - self.own[at]);
            self.slopes[at] =
                self.prior[at] * (self.shared[at] + self.own[at].clamp(LEAST_TERM, 0.0)).exp();
            self.trips[at] = self.slopes[at] * (1.0 + self.own[at].max(0.0));
        }
    }
}
