//! How far travellers' departures are free: chosen by themselves, or shifted by a planner.

use serde::{Deserialize, Serialize};

use crate::support::error::{AtKey, Keyed, error, non_negative};

/// A day lasts this long, unless it is given an end.
const DAY_S: f64 = 86_400.0;
/// No second of schedule cost counts for more than this many of travel.
const COST_LIMIT: f64 = 1000.0;

/// Travellers choose when to leave, as in Vickrey (1969). These are the keys of `[departure_choice]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DepartureChoice {
    /// Their wished arrivals are spread evenly from the first time to the second.
    pub arrive_s: [f64; 2],
    /// The cost of a second early, in seconds of travel.
    #[serde(default = "usual_early")]
    pub early: f64,
    /// The same for a second late.
    #[serde(default = "usual_late")]
    pub late: f64,
}

fn usual_early() -> f64 {
    0.5
}

fn usual_late() -> f64 {
    2.0
}

impl DepartureChoice {
    /// The first value that is out of range, with its key, on a day that may have an end.
    pub(crate) fn check(&self, end_s: Option<f64>) -> Keyed<()> {
        let ([first, last], end_s) = (self.arrive_s, end_s.unwrap_or(DAY_S));
        if let Some(time) = self.arrive_s.into_iter().find(|time| !(0.0..=end_s).contains(time)) {
            let cause = error!(
                "the wished arrival {time} in arrive_s is outside the day, which runs from 0 to {end_s} s"
            );
            return Err(("arrive_s", cause));
        }
        if first > last {
            return Err((
                "arrive_s",
                error!(
                    "arrive_s is the first wished arrival and then the last, but {first} is after {last}"
                ),
            ));
        }
        check_cost("early", self.early)?;
        check_cost("late", self.late)?;
        if self.early >= 1.0 {
            return Err((
                "early",
                error!(
                    "early must be below 1, but is {}: if arriving early cost as much as travelling, drivers would rather queue, and there is no equilibrium",
                    self.early
                ),
            ));
        }
        Ok(())
    }

    /// The time from the first wished arrival to the last.
    pub fn span_s(&self) -> f64 {
        self.arrive_s[1] - self.arrive_s[0]
    }
}

/// How a planner may move the recruits' departures. By default it may not.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Shifts {
    /// A recruit may be asked to leave this much earlier or later.
    pub max_s: f64,
    /// What a second of that costs, in seconds of travel, where departures are otherwise fixed.
    pub cost: f64,
}

impl Shifts {
    /// The first value that is out of range, with its key.
    pub(crate) fn check(&self) -> Keyed<()> {
        if non_negative("max_shift_s", self.max_s).at("max_shift_s")? > DAY_S {
            return Err(("max_shift_s", error!(Limit: "max_shift_s passes the limit of {DAY_S}")));
        }
        check_cost("shift_cost", self.cost)
    }
}

/// Checks a schedule cost per second.
pub(crate) fn check_cost(key: &'static str, cost: f64) -> Keyed<()> {
    match cost {
        0.0..=COST_LIMIT => Ok(()),
        ..0.0 => Err((key, error!("{key} is a cost, so it cannot be negative, but is {cost}"))),
        _ => Err((key, error!("{key} must be a number up to {COST_LIMIT}, but is {cost}"))),
    }
}
