//! The balance between the prior and the counts, chosen by cross-validation over whole sites. The
//! routes are held fixed here, which makes each trial one linear solve.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::covariance::Covariance;
use crate::math::vector::sum_of;

pub const FOLDS: usize = 5;
/// Few counts give a noisy choice, so they are dealt into folds again, for up to so many
/// predictions in all.
pub const TRIALS: usize = 600;
pub const MOST_DEALINGS: usize = 5;
/// The values that are tried, from those that change the prior least.
const COUNT_VARIANCES: [f64; 10] = [10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0001];
const ZONE_SHARES: [f64; 4] = [0.0, 0.25, 0.8, 0.99];
/// A bolder balance is taken only if it lowers the squared error on held-out counts by this much.
/// Factors by zone must do better still, since they also move the trips that pass no count.
const WORTH_TRUSTING: f64 = 0.002;
const WORTH_SHARING: f64 = 0.04;

/// Where the misfit at the counts is taken to come from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    /// The variance of a count's own error, as a multiple of the prior's at the mean count.
    pub count_variance: f64,
    /// The part of the prior's variance that whole zones share, and is not each cell's own.
    pub zone_share: f64,
    /// Whether the two directions of each pair change by the same factor.
    pub symmetric: bool,
}

impl Balance {
    /// What the covariances of the cells and of the groups are multiplied by.
    pub(super) fn weights(self, parts: &[Covariance; 2]) -> [f64; 2] {
        let shares = [1.0 - self.zone_share, self.zone_share];
        [0, 1].map(|part| {
            Some(shares[part] / parts[part].mean_variance())
                .filter(|w| w.is_finite())
                .unwrap_or(0.0)
        })
    }

    /// The balance to use, after its squared error. `misfits` are the counts less the prior's flows,
    /// and each of `dealings` has every count's fold.
    pub(super) fn choose(
        parts: &[Covariance; 2],
        misfits: &[f64],
        dealings: &[Vec<usize>],
        symmetric: bool,
    ) -> (f64, Self) {
        let best_for = |&zone_share: &f64| {
            let balance = Self { zone_share, count_variance: 0.0, symmetric };
            let [cells, groups] = balance.weights(parts);
            let mut covariance = parts[0].clone().scaled(cells);
            covariance.add(groups, &parts[1]);
            balance.reconsidered(&covariance, misfits, dealings)
        };
        let (errors, balances): (Vec<_>, Vec<_>) = ZONE_SHARES.par_iter().map(best_for).unzip();
        let chosen = first_near_least(&errors, WORTH_SHARING);
        (errors[chosen], balances[chosen])
    }

    /// The same with only the counts' variance open, given the covariance that the rest makes.
    pub(super) fn reconsidered(
        self,
        covariance: &Covariance,
        misfits: &[f64],
        dealings: &[Vec<usize>],
    ) -> (f64, Self) {
        let trials = dealings.iter().flat_map(|folds| (0..FOLDS).map(move |fold| (folds, fold)));
        let errors =
            sum_of(trials.map(|(folds, fold)| {
                held_out_errors(covariance, misfits, |row| folds[row] == fold)
            }));
        let chosen = first_near_least(&errors, WORTH_TRUSTING);
        (errors[chosen], Self { count_variance: COUNT_VARIANCES[chosen], ..self })
    }
}

fn first_near_least(errors: &[f64], margin: f64) -> usize {
    let least = errors.iter().copied().fold(f64::INFINITY, f64::min);
    errors.iter().position(|&error| error <= (1.0 + margin) * least).unwrap_or(0)
}

/// For each variance of the counts, the squared error of predicting one fold from the others.
fn held_out_errors(
    covariance: &Covariance,
    misfits: &[f64],
    is_held_out: impl Fn(usize) -> bool,
) -> Vec<f64> {
    let (held_out, used): (Vec<_>, Vec<_>) = (0..misfits.len()).partition(|&row| is_held_out(row));
    if held_out.is_empty() || used.is_empty() {
        return vec![0.0; COUNT_VARIANCES.len()];
    }
    let (system, right) =
        (covariance.among(&used), Vec::from_iter(used.iter().map(|&row| misfits[row])));
    let (mut multipliers, mut per_count) = (vec![0.0; used.len()], vec![0.0; misfits.len()]);
    let error = |&variance: &f64| {
        system.solve(variance, &right, &mut multipliers);
        used.iter().zip(&multipliers).for_each(|(&row, &value)| per_count[row] = value);
        let predicted = covariance.times(&per_count);
        held_out.iter().map(|&row| (predicted[row] - misfits[row]).powi(2)).sum()
    };
    COUNT_VARIANCES.iter().map(error).collect()
}
