//! Learning rates from observed choices, under Hedge with a rate of `scale * day^-decay`.

mod likelihood;

use serde::{Deserialize, Serialize};

use likelihood::{Move, RouteMove, best_decay, best_scale, bound, margins};

/// Hedge never takes up an empty route. Where a player does, or could, it counts as having this
/// share, much as under the ε-entropy rule.
pub const EMPTY_ROUTE_SHARE: f64 = 0.01;
/// A decay is given only if its interval reaches no further than this to either side.
const DECAY_MARGIN_LIMIT: f64 = 1.0;

/// One player's routes on one day.
#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    /// The day, counted from 1.
    pub day: u64,
    /// Per route, in rising order of a number that identifies it: that number, its share and its loss.
    pub routes: Vec<(usize, f64, f64)>,
    /// Whether the player chose these shares that day. If that is not known, shares that repeat the
    /// day before's exactly count as not chosen.
    pub moved: Option<bool>,
}

/// What one day says of the rate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Estimate {
    /// The best rate, which is negative if the player moved towards higher losses.
    Rate(f64),
    /// The player moved wholly to the best or the worst route, which no finite rate predicts.
    Unbounded,
    /// Every rate predicts the same, since the routes had the same loss.
    Uninformative,
    /// The next day has other routes.
    RoutesChanged,
    /// The player made no choice on the next day.
    NoMove,
}

/// One player's rates. A `_low` and a `_high` are the ends of a 95% interval, or alone a 95% bound.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fit {
    /// The rate on day 1, or on every day if there is no decay.
    pub scale: Option<f64>,
    /// The least that the scale may be.
    pub scale_low: Option<f64>,
    /// The most that the scale may be.
    pub scale_high: Option<f64>,
    /// How fast the rate falls, if the days determine that.
    pub decay: Option<f64>,
    /// The least that the decay may be.
    pub decay_low: Option<f64>,
    /// The most that the decay may be.
    pub decay_high: Option<f64>,
    /// Why a figure is missing. It is empty if none is.
    pub note: String,
    /// How many days went into these.
    pub days_used: usize,
    /// How many did not, for want of a move or of information, or because the routes changed.
    pub days_skipped: usize,
    /// How many days have a negative estimate.
    pub negative_days: usize,
    /// On how many days an empty route counted as having [`EMPTY_ROUTE_SHARE`].
    pub zero_share_days: usize,
    /// Each day but the last, with its own estimate.
    #[serde(skip)]
    pub days: Vec<(u64, Estimate)>,
}

/// Fits one player's choices, which must be on consecutive days.
pub fn fit(choices: &[Choice]) -> Fit {
    let (mut fit, mut moves) = (Fit::default(), Vec::new());
    for (today, tomorrow) in choices.iter().zip(choices.iter().skip(1)) {
        let estimate = move_between(today, tomorrow).map(|(step, has_empty_route)| {
            let rate = best_scale(std::slice::from_ref(&step), 0.0);
            fit.zero_share_days += usize::from(has_empty_route);
            fit.negative_days +=
                usize::from(rate.map_or_else(|| step.divergence(0.0).1 > 0.0, |rate| rate < 0.0));
            moves.push(step);
            rate.map_or(Estimate::Unbounded, Estimate::Rate)
        });
        fit.days.push((today.day, estimate.unwrap_or_else(|skipped| skipped)));
    }
    (fit.days_used, fit.days_skipped) = (moves.len(), fit.days.len() - moves.len());
    fit.note = fit.estimate(&moves).into();
    fit
}

/// The move, and whether an empty route was given a share in it; or why there is none to learn from.
fn move_between(today: &Choice, tomorrow: &Choice) -> Result<(Move, bool), Estimate> {
    let both = || today.routes.iter().zip(&tomorrow.routes);
    if today.routes.len() != tomorrow.routes.len() || both().any(|(a, b)| a.0 != b.0) {
        return Err(Estimate::RoutesChanged);
    }
    // Measuring from the busiest route keeps the digits of small shares.
    let base = both().max_by(|a, b| a.1.1.total_cmp(&b.1.1)).map_or(0.0, |(a, _)| a.2);
    if both().all(|(a, _)| a.2 == base) {
        return Err(Estimate::Uninformative);
    }
    if !tomorrow.moved.unwrap_or_else(|| both().any(|(a, b)| a.1 != b.1)) {
        return Err(Estimate::NoMove);
    }
    let has_empty_route = both().any(|(a, b)| a.1 == 0.0 && b.1 > 0.0)
        || both().filter(|(a, _)| a.1 > 0.0).all(|(a, _)| a.2 == base)
            && both().any(|(a, _)| a.1 == 0.0);
    let mean: f64 = both().map(|(a, b)| b.1 * (a.2 - base)).sum();
    let routes = both().filter(|(a, _)| a.1 > 0.0 || has_empty_route).map(|(a, b)| RouteMove {
        log_share: if a.1 > 0.0 { a.1 } else { EMPTY_ROUTE_SHARE }.ln(),
        next_share: b.1,
        loss: a.2 - base - mean,
    });
    Ok((Move { day: today.day as f64, routes: routes.collect() }, has_empty_route))
}

impl Fit {
    /// Fills in what the moves determine, and says why the rest is missing.
    fn estimate(&mut self, moves: &[Move]) -> &'static str {
        if moves.is_empty() {
            let has = |estimate| self.days.iter().any(|day| day.1 == estimate);
            return match (has(Estimate::NoMove), has(Estimate::Uninformative)) {
                (true, _) => "no rate: made no move after seeing the losses",
                (_, true) => "no rate: the routes had equal losses",
                _ => "no rate: no two days in a row have the same routes",
            };
        }
        let with_margins = |decay: Option<f64>| {
            let scale = best_scale(moves, decay.unwrap_or(0.0))?;
            Some((scale, decay, margins(moves, scale, decay)))
        };
        let decay = if moves.len() > 1 { best_decay(moves) } else { None };
        let decaying = decay.and_then(|decay| with_margins(Some(decay)));
        let decaying = decaying.filter(|(.., margins)| margins[1] <= DECAY_MARGIN_LIMIT);
        let Some((scale, decay, margins)) = decaying.or_else(|| with_margins(None)) else {
            return if moves.iter().map(|step| step.divergence(0.0).1).sum::<f64>() <= 0.0 {
                self.scale_low = bound(moves, 1.0);
                "a lower bound: always put everything on the best route"
            } else {
                self.scale_high = bound(moves, -1.0);
                "an upper bound: always put everything on the worst route"
            };
        };
        let sides = [0.0, -1.0, 1.0];
        [self.scale, self.scale_low, self.scale_high] =
            sides.map(|side| Some(scale + side * margins[0]));
        [self.decay, self.decay_low, self.decay_high] =
            sides.map(|side| Some(decay? + side * margins[1]));
        if decay.is_some() { "" } else { "a constant rate: the moves do not determine a decay" }
    }
}
