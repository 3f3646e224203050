//! Learning rates from observed choices.
//!
//! From shares `x` and losses `ℓ`, Hedge predicts shares in proportion to `x exp(-ηℓ)`. The
//! Kullback-Leibler divergence of the next day's shares from that prediction is convex in `η`, so
//! its minimum is where its slope is zero. Summing it over the days, with `η = scale * t^-decay`,
//! gives the scale and the decay; each day then counts by how much it can tell.

use serde::{Deserialize, Serialize};

use crate::math::roots::root;

/// Decays are tried in steps of a quarter over this range, and the best is refined.
const DECAY_QUARTERS: std::ops::RangeInclusive<i32> = -8..=16;
/// A rate this many times the inverse of the spread of the losses counts as unbounded.
const LARGEST_RATE: f64 = 1e15;

/// One player's routes on one day.
#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    /// The day, counted from 1.
    pub day: u64,
    /// Per route, in rising order of a number that identifies it: that number, its share and its loss.
    pub routes: Vec<(usize, f64, f64)>,
}

/// What one day says of the rate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Estimate {
    /// The best rate, which is negative if the player moved towards higher losses.
    Rate(f64),
    /// The player moved wholly to the best or the worst route, which no finite rate predicts.
    Unbounded,
    /// Every rate predicts the same: one route was in use, or all had the same loss.
    Uninformative,
    /// The next day has other routes.
    RoutesChanged,
}

/// One player's rates.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// The rate on day 1, if the days determine one.
    pub scale: Option<f64>,
    /// How fast the rate falls, if at least two days tell anything.
    pub decay: Option<f64>,
    /// How many days went into these.
    pub days_used: usize,
    /// How many did not, for want of information or because the routes changed.
    pub days_skipped: usize,
    /// How many days have a negative estimate.
    pub negative_days: usize,
    /// On how many days a route with no share was taken up. Hedge cannot do that, so the route
    /// is left out of that day.
    pub zero_share_days: usize,
    /// Each day but the last, with its own estimate.
    #[serde(skip)]
    pub days: Vec<(u64, Estimate)>,
}

/// A move from one day's shares to the next.
struct Move {
    day: f64,
    /// Per route in use: the logarithm of its share, and its loss above the next day's mean.
    routes: Vec<(f64, f64)>,
}

impl Move {
    /// The divergence up to a constant, and its slope in the rate.
    fn divergence(&self, rate: f64) -> (f64, f64) {
        let logits = self.routes.iter().map(|(log_share, loss)| log_share - rate * loss);
        let top = logits.clone().fold(f64::MIN, f64::max);
        let (mut total, mut moment) = (0.0, 0.0);
        for (logit, (_, loss)) in logits.zip(&self.routes) {
            let weight = (logit - top).exp();
            total += weight;
            moment += weight * loss;
        }
        (top + total.ln(), -moment / total)
    }

    fn spread(&self) -> f64 {
        self.routes.iter().map(|route| route.1.abs()).fold(0.0, f64::max)
    }
}

/// Fits one player's choices, which must be on consecutive days.
pub fn fit(choices: &[Choice]) -> Fit {
    let (mut fit, mut moves) = (Fit::default(), Vec::new());
    for (today, tomorrow) in choices.iter().zip(choices.iter().skip(1)) {
        let both = || today.routes.iter().zip(&tomorrow.routes);
        if today.routes.len() != tomorrow.routes.len() || both().any(|(a, b)| a.0 != b.0) {
            fit.days.push((today.day, Estimate::RoutesChanged));
            continue;
        }
        fit.zero_share_days += usize::from(both().any(|(a, b)| a.1 == 0.0 && b.1 > 0.0));
        let used = || both().filter(|(a, _)| a.1 > 0.0);
        // Measuring from the busiest route keeps the digits of small shares.
        let base = used().max_by(|a, b| a.1.1.total_cmp(&b.1.1)).map_or(0.0, |(a, _)| a.2);
        let kept: f64 = used().map(|(_, b)| b.1).sum();
        if kept == 0.0 || used().all(|(a, _)| a.2 == base) {
            fit.days.push((today.day, Estimate::Uninformative));
            continue;
        }
        let mean = used().map(|(a, b)| b.1 * (a.2 - base)).sum::<f64>() / kept;
        let step = Move {
            day: today.day as f64,
            routes: used().map(|(a, _)| (a.1.ln(), a.2 - base - mean)).collect(),
        };
        let rate = best_scale(std::slice::from_ref(&step), &[1.0]);
        fit.negative_days +=
            usize::from(rate.map_or_else(|| step.divergence(0.0).1 > 0.0, |rate| rate < 0.0));
        fit.days.push((today.day, rate.map_or(Estimate::Unbounded, Estimate::Rate)));
        moves.push(step);
    }
    (fit.days_used, fit.days_skipped) = (moves.len(), fit.days.len() - moves.len());
    fit.decay = if moves.len() > 1 { best_decay(&moves) } else { None };
    fit.scale = best_scale(&moves, &factors(&moves, fit.decay.unwrap_or(0.0)));
    fit
}

fn factors(moves: &[Move], decay: f64) -> Vec<f64> {
    moves.iter().map(|step| step.day.powf(-decay)).collect()
}

/// The best scale for rates that are these multiples of it, if it is finite.
fn best_scale(moves: &[Move], factors: &[f64]) -> Option<f64> {
    let slope = |scale: f64| {
        moves
            .iter()
            .zip(factors)
            .map(|(step, factor)| factor * step.divergence(scale * factor).1)
            .sum::<f64>()
    };
    let direction = -slope(0.0).signum();
    let overshoots = |step: &Move| step.routes.iter().any(|route| direction * route.1 < 0.0);
    if !moves.iter().any(overshoots) {
        return None;
    }
    let unit = 1.0
        / moves
            .iter()
            .zip(factors)
            .map(|(step, factor)| factor * step.spread())
            .fold(0.0, f64::max);
    let reaches = std::iter::successors(Some(1.0), |reach| Some(4.0 * reach))
        .take_while(|&reach| reach < LARGEST_RATE);
    let far =
        reaches.map(|reach| direction * reach * unit).find(|&far| direction * slope(far) > 0.0)?;
    root(|fraction| slope(fraction * far), 0.0, 1.0).map(|fraction| fraction * far)
}

fn best_decay(moves: &[Move]) -> Option<f64> {
    // The least divergence at a decay, and its slope in the decay.
    let profile = |decay: f64| {
        let factors = factors(moves, decay);
        let scale = best_scale(moves, &factors)?;
        Some(moves.iter().zip(factors).fold((0.0, 0.0), |sum, (step, factor)| {
            let (value, slope) = step.divergence(scale * factor);
            (sum.0 + value, sum.1 - slope * scale * factor * step.day.ln())
        }))
    };
    let tried = DECAY_QUARTERS
        .map(|quarters| f64::from(quarters) / 4.0)
        .filter_map(|decay| Some((decay, profile(decay)?)));
    let (best, (_, slope)) = tried.min_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    let beside = best - 0.25 * slope.signum();
    root(
        |decay| profile(decay).map_or(0.0, |profile| profile.1),
        best.min(beside),
        best.max(beside),
    )
    .or(Some(best))
}
