//! The rates that best explain some moves, and how sure they are.
//!
//! From shares `x` and losses `ℓ`, Hedge predicts shares in proportion to `x exp(-ηℓ)`. The
//! Kullback-Leibler divergence of the next day's shares from that prediction is convex in `η`, so
//! its minimum is where its slope is zero. Summed over the days, it is the negative quasi-likelihood
//! of a fractional multinomial logit (Papke and Wooldridge, 1996), whose intervals are used here.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::math::roots::root;

/// Decays are tried in steps of a quarter over this range, and the best is refined.
const DECAY_QUARTERS: std::ops::RangeInclusive<i32> = -8..=16;
/// A rate this many times the inverse of the spread of the losses counts as unbounded.
const LARGEST_RATE: f64 = 1e15;
/// The chance that an interval or a bound misses the truth.
const RISK: f64 = 0.05;
/// From this many degrees of freedom, Student's law is taken as normal.
const NORMAL_FROM_FREEDOM: f64 = 1e4;

/// One route's part in a move.
pub struct RouteMove {
    pub log_share: f64,
    pub next_share: f64,
    /// Its loss above the mean loss of the next shares.
    pub loss: f64,
}

/// A move from one day's shares to the next.
pub struct Move {
    pub day: f64,
    pub routes: Vec<RouteMove>,
}

impl Move {
    /// The divergence up to a constant, and its slope in the rate.
    pub fn divergence(&self, rate: f64) -> (f64, f64) {
        let logits = self.routes.iter().map(|route| route.log_share - rate * route.loss);
        let top = logits.clone().fold(f64::MIN, f64::max);
        let (mut total, mut moment) = (0.0, 0.0);
        for (logit, route) in logits.zip(&self.routes) {
            let weight = (logit - top).exp();
            total += weight;
            moment += weight * route.loss;
        }
        (top + total.ln(), -moment / total)
    }

    /// The divergence's slope and curvature in the rate, and Pearson's χ² of the next shares.
    fn residuals(&self, rate: f64) -> [f64; 3] {
        let (log_total, slope) = self.divergence(rate);
        self.routes.iter().fold([slope, 0.0, 0.0], |[_, curvature, pearson], route| {
            let predicted = (route.log_share - rate * route.loss - log_total).exp();
            let miss = (route.next_share - predicted).powi(2) / predicted.max(f64::MIN_POSITIVE);
            [slope, curvature + predicted * (route.loss + slope).powi(2), pearson + miss]
        })
    }

    fn spread(&self) -> f64 {
        self.routes.iter().map(|route| route.loss.abs()).fold(0.0, f64::max)
    }
}

fn factors(moves: &[Move], decay: f64) -> Vec<f64> {
    moves.iter().map(|step| step.day.powf(-decay)).collect()
}

/// The summed divergence at rates that are these multiples of a scale, and its slope in the scale.
fn total(moves: &[Move], factors: &[f64], scale: f64) -> (f64, f64) {
    moves.iter().zip(factors).fold((0.0, 0.0), |sum, (step, factor)| {
        let (value, slope) = step.divergence(scale * factor);
        (sum.0 + value, sum.1 + factor * slope)
    })
}

/// The root of a rising function of the scale, sought outwards from zero.
fn crossing(moves: &[Move], factors: &[f64], rising: impl Fn(f64) -> f64) -> Option<f64> {
    let spreads = moves.iter().zip(factors).map(|(step, factor)| factor * step.spread());
    let (direction, unit) = (-rising(0.0).signum(), 1.0 / spreads.fold(0.0, f64::max));
    let reaches = std::iter::successors(Some(1.0), |reach| Some(4.0 * reach))
        .take_while(|&reach| reach < LARGEST_RATE);
    let far =
        reaches.map(|reach| direction * reach * unit).find(|&far| direction * rising(far) > 0.0)?;
    root(|fraction| rising(fraction * far), 0.0, 1.0).map(|fraction| fraction * far)
}

/// The best scale at a decay, if it is finite.
pub fn best_scale(moves: &[Move], decay: f64) -> Option<f64> {
    let factors = factors(moves, decay);
    let slope = |scale: f64| total(moves, &factors, scale).1;
    let direction = -slope(0.0).signum();
    let overshoots = |step: &Move| step.routes.iter().any(|route| direction * route.loss < 0.0);
    moves.iter().any(overshoots).then(|| crossing(moves, &factors, slope))?
}

/// The best decay, if it lies within the search.
pub fn best_decay(moves: &[Move]) -> Option<f64> {
    // The least divergence at a decay, and its slope in the decay.
    let profile = |decay: f64| {
        let scale = best_scale(moves, decay)?;
        Some(moves.iter().zip(factors(moves, decay)).fold((0.0, 0.0), |sum, (step, factor)| {
            let (value, slope) = step.divergence(scale * factor);
            (sum.0 + value, sum.1 - slope * scale * factor * step.day.ln())
        }))
    };
    let tried = DECAY_QUARTERS
        .map(|quarters| f64::from(quarters) / 4.0)
        .filter_map(|decay| Some((decay, profile(decay)?)));
    let (best, (_, slope)) = tried.min_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    let beside = best - 0.25 * slope.signum();
    let slope = |decay| profile(decay).map_or(0.0, |profile| profile.1);
    let decay = root(slope, best.min(beside), best.max(beside))?;
    let [first, last] = [DECAY_QUARTERS.start(), DECAY_QUARTERS.end()].map(|&end| f64::from(end));
    (first < 4.0 * decay && 4.0 * decay < last).then_some(decay)
}

/// Half the widths of the 95% intervals of the best scale and, if one was fitted, the best decay.
///
/// Each variance is the larger of two estimates. The model's own, scaled by Pearson's dispersion,
/// is steady with few moves. The HC3 sandwich (MacKinnon and White, 1985) holds when some days are
/// noisier than others.
pub fn margins(moves: &[Move], scale: f64, decay: Option<f64>) -> [f64; 2] {
    // Per move: the rate's gradient in the two parameters, and the residuals.
    let of_move = |(step, factor): (&Move, f64)| {
        let by_decay = decay.map_or(0.0, |_| -scale * factor * step.day.ln());
        ([factor, by_decay], step.residuals(scale * factor))
    };
    let terms: Vec<_> =
        moves.iter().zip(factors(moves, decay.unwrap_or(0.0))).map(of_move).collect();
    let information = |i: usize, j: usize| -> f64 {
        terms
            .iter()
            .map(|(gradient, [_, curvature, _])| curvature * gradient[i] * gradient[j])
            .sum()
    };
    let (a, b, c) =
        (information(0, 0), information(0, 1), decay.map_or(1.0, |_| information(1, 1)));
    let inverse = [[c, -b], [-b, a]].map(|row| row.map(|entry| entry / (a * c - b * b)));

    let mut sandwich = [0.0; 2];
    for &(gradient, [slope, curvature, _]) in &terms {
        let influence = inverse.map(|row| row[0] * gradient[0] + row[1] * gradient[1]);
        let leverage = curvature * (influence[0] * gradient[0] + influence[1] * gradient[1]);
        // A move that alone fixes a parameter leaves no residual to learn from.
        if leverage < 1.0 - 1e-6 {
            for (sum, influence) in sandwich.iter_mut().zip(influence) {
                *sum += (influence * slope / (1.0 - leverage)).powi(2);
            }
        }
    }
    let free_shares: usize = moves.iter().map(|step| step.routes.len() - 1).sum();
    let freedom = free_shares as f64 - if decay.is_some() { 2.0 } else { 1.0 };
    // Shares vary most when all goes to one random route, which is a dispersion of 1.
    let is_all_in = |step: &Move| step.routes.iter().any(|route| route.next_share == 1.0);
    let (dispersion, freedom) = if freedom < 1.0 || moves.iter().all(is_all_in) {
        (1.0, f64::INFINITY)
    } else {
        ((terms.iter().map(|(_, [.., pearson])| pearson).sum::<f64>() / freedom).min(1.0), freedom)
    };
    let quantile = match StudentsT::new(0.0, 1.0, freedom) {
        Ok(law) if freedom < NORMAL_FROM_FREEDOM => law.inverse_cdf(1.0 - RISK / 2.0),
        _ => Normal::standard().inverse_cdf(1.0 - RISK / 2.0),
    };
    [0, 1].map(|at| quantile * (dispersion * inverse[at][at]).max(sandwich[at]).sqrt())
}

/// For moves that all went wholly to the best routes (a `direction` of 1) or to the worst (-1): the
/// constant rate at which drawing each day's route from Hedge's prediction would do so only 5% of
/// the time.
pub fn bound(moves: &[Move], direction: f64) -> Option<f64> {
    let log_chosen = |step: &Move| {
        let chosen = step.routes.iter().filter(|route| direction * route.loss <= 0.0);
        chosen.map(|route| route.log_share.exp()).sum::<f64>().ln()
    };
    let (factors, least) = (factors(moves, 0.0), moves.iter().map(log_chosen).sum::<f64>());
    crossing(moves, &factors, |rate| {
        direction * (least - total(moves, &factors, rate).0 - RISK.ln())
    })
}
