//! Fits trips to counts through the equilibrium, and tests the fit on counts that it never saw.
//!
//! The estimator is generalised least squares (Cascetta, 1984), in turn with the assignment. A
//! cell's trips are its prior times two factors:
//!
//! ```text
//! trips = prior · exp(z) · growth(c)
//! ```
//!
//! `z` adds up one term for all cells, one for the cell's origin and one for its destination, and
//! `c` is the cell's own. `growth` is linear above zero and exponential below, so no cell explodes
//! or turns negative. The terms are as small as the counts allow, which puts them in the span of one
//! multiplier per count. Each Newton step therefore solves a system of that size, whatever the
//! number of cells: see `unknowns`. `balance` chooses how much to trust the counts.

mod balance;
mod covariance;
mod profile;
mod steady;
mod unknowns;

use rand_chacha::rand_core::Rng;
use rayon::prelude::*;

pub use balance::Balance;
pub use profile::ProfileAssignment;
pub use steady::SteadyAssignment;
use unknowns::Unknowns;

use super::counts::Crossings;
use crate::math::random::{Draws, Purpose};
use crate::math::vector::dot;
use crate::support::error::{Result, error};
use crate::support::progress::{Counter, Progress};

/// The most counts. Each fold holds a few square matrices of this size.
const COUNT_LIMIT: usize = 5000;
/// Before these steps, the trust in the counts is chosen again. At a prior that is far off, the
/// error of the linear model looks like error in the counts.
const RECONSIDERED: [usize; 2] = [2, 4];
/// How often a made-up prior is scaled to the counts, with a new equilibrium each time.
const SCALINGS: usize = 3;

/// A model of traffic that can be solved again as the trips change.
pub trait Assignment: Clone + Send + Sync {
    /// The part of each Newton step that is taken. Shorter ones damp the answer of the routes.
    const STEPS: &[f64];

    /// Solves for the equilibrium of these trips.
    fn crossings(&mut self, trips: &[f64]) -> Result<Crossings>;
}

/// The trips before the fit.
pub struct Prior {
    pub trips: Vec<f64>,
    /// Per cell of a trip table, its origin and its destination, numbered from 0.
    pub ends: Vec<[u32; 2]>,
    /// Whether only the trips' proportions mean anything.
    pub lacks_scale: bool,
}

/// Trips that were fitted to some of the counts.
pub struct Estimate {
    /// The prior, scaled if it lacked a scale, and what it makes of each count.
    pub prior: Vec<f64>,
    pub prior_flows: Vec<f64>,
    pub trips: Vec<f64>,
    pub flows: Vec<f64>,
    pub balance: Balance,
}

/// The fit to all the counts, and its test.
pub struct CrossValidated {
    pub estimate: Estimate,
    /// Per count, its fold from 0, and its flow when the trips are fitted to the other folds alone.
    pub folds: Vec<usize>,
    pub held_out: Vec<f64>,
}

/// Deals the sites into `count` folds at random, and returns the fold of each entry of `sites`.
fn deal(sites: &[usize], count: usize, seed: u64) -> Vec<usize> {
    let mut order = sites.to_vec();
    order.sort_unstable();
    order.dedup();
    let (mut fold_of, mut random) = (
        vec![0; order[order.len() - 1] + 1],
        Draws { seed, replication: 0 }.stream(0, Purpose::Folds),
    );
    order.sort_by_cached_key(|_| random.next_u64());
    order.iter().enumerate().for_each(|(place, &site)| fold_of[site] = place % count);
    sites.iter().map(|&site| fold_of[site]).collect()
}

/// What is to be fitted.
pub struct Problem<'a> {
    pub prior: &'a Prior,
    pub counts: &'a [f64],
    /// Per count, its site, from 0. A site is held out whole.
    pub sites: &'a [usize],
    pub seed: u64,
}

impl Problem<'_> {
    /// Fits all the counts, and each fold's complement. Every one of those fits scales its own
    /// prior and chooses its own balance, so that a held-out count has no say in its prediction.
    pub fn solve<A: Assignment>(
        &self,
        mut assignment: A,
        fold_count: usize,
        progress: &dyn Progress,
    ) -> Result<CrossValidated> {
        let site_count = self.sites.iter().max().map_or(0, |last| last + 1);
        if self.counts.len() > COUNT_LIMIT {
            return Err(
                error!(Limit: "{} counts pass the limit of {COUNT_LIMIT} for a fit", self.counts.len()),
            );
        }
        if site_count < 2 {
            return Err(error!(
                "a fit is tested on sites that it leaves out, so it needs counts at two sites or more"
            ));
        }
        let fold_count = fold_count.min(site_count);
        let folds = deal(self.sites, fold_count, self.seed);
        let first = assignment.crossings(&self.prior.trips)?;
        let counter = Counter::new(progress, "calibration", (fold_count + 1) * A::STEPS.len());
        let fit = |left_out: usize| {
            let used: Vec<_> = (0..folds.len()).filter(|&row| folds[row] != left_out).collect();
            self.fit(assignment.clone(), first.clone(), &used, &counter)
        };
        let fits = (0..fold_count + 1).into_par_iter().with_max_len(1).map(fit);
        let mut estimates = fits.collect::<Result<Vec<_>>>()?;
        let held_out = folds.iter().enumerate().map(|(row, &fold)| estimates[fold].flows[row]);
        let held_out = held_out.collect();
        Ok(CrossValidated { estimate: estimates.swap_remove(fold_count), folds, held_out })
    }

    /// Fits the counts in the rows `used`, given the equilibrium of the prior.
    fn fit<A: Assignment>(
        &self,
        mut assignment: A,
        mut crossings: Crossings,
        used: &[usize],
        counter: &Counter,
    ) -> Result<Estimate> {
        let pick = |per_count: &[f64]| used.iter().map(|&row| per_count[row]).collect::<Vec<_>>();
        let (counts, mut prior) = (pick(self.counts), self.prior.trips.clone());
        for _ in 0..if self.prior.lacks_scale { SCALINGS } else { 0 } {
            let flows = pick(&crossings.flows(&prior));
            let factor = dot(&flows, &counts) / dot(&flows, &flows);
            if factor.is_normal() {
                prior.iter_mut().for_each(|trips| *trips *= factor);
                crossings = assignment.crossings(&prior)?;
            }
        }
        let prior_flows = crossings.flows(&prior);
        let misfits: Vec<_> = used.iter().map(|&row| self.counts[row] - prior_flows[row]).collect();
        let sites: Vec<_> = used.iter().map(|&row| self.sites[row]).collect();
        let dealings = 1..=(balance::TRIALS / used.len()).clamp(1, balance::MOST_DEALINGS) as u64;
        let dealings: Vec<_> = dealings
            .map(|turn| deal(&sites, balance::FOLDS, self.seed.wrapping_add(turn)))
            .collect();
        let tried = |unknowns: Unknowns| {
            let crossings = unknowns.crossings(crossings.clone());
            let parts = [
                unknowns.own_covariance(&crossings, used),
                unknowns.shared_covariance(&crossings, used),
            ];
            let (error, balance) =
                Balance::choose(&parts, &misfits, &dealings, unknowns.is_two_way());
            (error, balance, balance.weights(&parts), unknowns, crossings)
        };
        let one_way = tried(Unknowns::one_way(&prior, &self.prior.ends));
        let two_way = Unknowns::two_way(&prior, &self.prior.ends).map(tried);
        let (_, mut balance, weights, mut unknowns, mut crossings) =
            two_way.filter(|own| own.0 < one_way.0).unwrap_or(one_way);

        let (mut multipliers, mut trips, mut flows) =
            (vec![0.0; used.len()], Vec::new(), Vec::new());
        for (step, &part) in A::STEPS.iter().enumerate() {
            let (covariance, misfits) = unknowns.tangent((&crossings, self.counts, used), weights);
            if RECONSIDERED.contains(&step) {
                balance = balance.reconsidered(&covariance, &misfits, &dealings).1;
            }
            covariance.solve(balance.count_variance, &misfits, &mut multipliers);
            let mut per_count = vec![0.0; self.counts.len()];
            used.iter().zip(&multipliers).for_each(|(&row, &value)| per_count[row] = value);
            unknowns.step(&crossings.along(&per_count), weights, part);
            trips = unknowns.cell_trips(prior.len());
            let of_cells = assignment.crossings(&trips)?;
            flows = of_cells.flows(&trips);
            crossings = unknowns.crossings(of_cells);
            counter.count();
        }
        Ok(Estimate { prior, prior_flows, trips, flows, balance })
    }
}
