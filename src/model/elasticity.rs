//! Demand that answers its cost.
//!
//! With elasticity e, a pair that makes D₀ trips at cost c₀ makes D = D₀ (c / c₀)^−e at cost c. The
//! trips are worth the area under the inverse of that curve, so the new ones are worth
//!
//! ```text
//! c₀ D₀ ((D / D₀)^(1 − 1/e) − 1) / (1 − 1/e)
//! ```
//!
//! Welfare is what the trips are worth, less what they cost.

use crate::support::error::{Result, error};

const LIMIT: f64 = 10.0;
/// The part of a step that is taken stays within these.
const RELAXATION: [f64; 2] = [0.02, 1.0];
/// A step that leaves this part of the pairs' errors has stalled.
const STALLED: f64 = 0.8;

/// By how many per cent the trips fall when their cost rises by one per cent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Elasticity(f64);

/// A pair's trips and their cost, at the point that its demand curve passes through.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pivot {
    pub trips: f64,
    pub cost: f64,
    /// The part of those trips that is made whatever it costs.
    pub captive: f64,
}

impl Elasticity {
    /// Trips never rise with their cost, so either sign means the same. Zero is no elasticity.
    pub fn new(value: f64) -> Result<Option<Self>> {
        match value.abs() {
            0.0 => Ok(None),
            size @ ..=LIMIT => Ok(Some(Self(size))),
            _ => Err(error!("the elasticity must be from -{LIMIT} to {LIMIT}, but is {value}")),
        }
    }

    /// Its size.
    pub fn size(self) -> f64 {
        self.0
    }

    /// What a pair's trips are worth when multiplied by `growth`, above what they were.
    pub(crate) fn benefit(self, pivot: &Pivot, growth: f64) -> f64 {
        let (power, log) = (1.0 - 1.0 / self.0, growth.ln());
        pivot.cost * pivot.trips * if power == 0.0 { log } else { (power * log).exp_m1() / power }
    }

    /// Finds the factors on the pairs' trips at which they are what their costs call for, by a
    /// fixed-point iteration on the logarithms with Aitken's relaxation (Irons and Tuck, 1969).
    ///
    /// `solve` gives each pair's cost under some factors, and anything else. It is called at most
    /// `rounds` times. Returns its last factors and result, and by what part their total is off.
    pub(crate) fn balance<T>(
        self,
        pivots: &[Pivot],
        (tolerance, rounds): (f64, usize),
        mut solve: impl FnMut(&[f64]) -> (Vec<f64>, T),
    ) -> (Vec<f64>, T, f64) {
        let total: f64 = pivots.iter().map(|pivot| pivot.trips).sum();
        let mean = |a: &[f64], b: &[f64]| -> f64 {
            pivots.iter().zip(a).zip(b).map(|((pivot, a), b)| pivot.trips / total * a * b).sum()
        };
        let (mut growth, mut last) = (vec![1.0; pivots.len()], Vec::new());
        let mut relaxation = 1.0 / (1.0 + self.0);
        for round in 1.. {
            let (costs, result) = solve(&growth);
            let residual = |((pivot, cost), growth): ((&Pivot, f64), &f64)| {
                let wanted =
                    if pivot.cost * cost > 0.0 { (cost / pivot.cost).powf(-self.0) } else { 1.0 };
                (wanted.max(pivot.captive).max(f64::MIN_POSITIVE) / growth).ln()
            };
            let residuals: Vec<_> = pivots.iter().zip(costs).zip(&growth).map(residual).collect();
            let [spread, earlier] = [&residuals, &last].map(|own| mean(own, own).sqrt());
            let error = mean(&residuals, &vec![1.0; pivots.len()]).abs();
            // Whole vehicles leave each pair a little off, in no one direction.
            let is_noise = error <= tolerance && round > 1 && spread > STALLED * earlier;
            if spread <= tolerance || is_noise || round >= rounds {
                return (growth, result, error);
            }
            let change: Vec<_> = residuals.iter().zip(&last).map(|(new, old)| new - old).collect();
            if mean(&change, &change) > 0.0 {
                relaxation *= -mean(&last, &change) / mean(&change, &change);
                relaxation = relaxation.clamp(RELAXATION[0], RELAXATION[1]);
            }
            for (growth, residual) in growth.iter_mut().zip(&residuals) {
                *growth *= (relaxation * residual).clamp(-1.0, 1.0).exp();
            }
            last = residuals;
        }
        unreachable!("the rounds are limited")
    }
}
