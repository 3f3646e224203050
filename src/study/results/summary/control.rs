//! What control and tuned signals save, and who pays for it.

use serde::{Deserialize, Serialize};

use crate::control::{PlannerWork, PolicyName};

/// A mean over replications, with its 95% confidence interval if there are several.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub mean: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// A policy against no control on the same draws. If any trip in either did not finish, all that
/// rests on a cost is absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub policy: PolicyName,
    pub share: f64,
    pub mean_share: f64,
    /// The share on the last day, which is held while the others settle.
    #[serde(default)]
    pub settled_share: f64,
    #[serde(default)]
    pub compliance: f64,
    pub gap_closed: Option<f64>,
    pub gap_closed_settled: Option<f64>,
    pub mean_total_cost: Option<f64>,
    pub settled_total_cost: Option<f64>,
    /// The mean daily cost with the price of control added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_priced_cost: Option<f64>,
    pub none: Baseline,
    /// `gap_closed` less that of `none`, on the same draws.
    pub over_none: Option<Interval>,
    /// Per trip of all, over the days, in the network's unit.
    pub cost_saved: Option<Interval>,
    /// The same in seconds, where the unit of time is known.
    pub seconds_saved: Option<Interval>,
    /// Per trip of all, once settled, in the network's unit.
    pub cost_saved_settled: Option<Interval>,
    /// The same in seconds, with the ends of its 95% interval, and for all trips in hours.
    pub seconds_saved_settled: Option<f64>,
    pub seconds_saved_settled_low: Option<f64>,
    pub seconds_saved_settled_high: Option<f64>,
    pub vehicle_hours_saved_settled: Option<f64>,
    #[serde(flatten)]
    pub fairness: Fairness,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planner: Option<PlannerWork>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub departures: Option<DepartureScore>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elastic: Option<ElasticScore>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub gap_closed: Option<f64>,
    pub gap_closed_settled: Option<f64>,
    pub mean_total_cost: Option<f64>,
    pub settled_total_cost: Option<f64>,
}

/// Who pays for a policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Fairness {
    pub detour: Option<Detours>,
    pub selfish: Option<ClassOutcome>,
    pub controlled: Option<ClassOutcome>,
}

/// Controlled trips' costs as multiples of their pair's shortest.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Detours {
    pub mean: f64,
    pub p95: f64,
    #[serde(default)]
    pub p99: f64,
    pub worst: f64,
    /// Absent unless every day was measured.
    pub worst_on_any_day: Option<f64>,
}

/// How a class fares against no control: on the last day, or on vehicles over the days.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ClassOutcome {
    pub trips: f64,
    pub mean_cost_before: f64,
    pub mean_cost_after: f64,
    pub share_gaining: f64,
    pub share_losing: f64,
}

/// Where departures can move: a trip's cost once settled, in its two parts, and who is shifted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DepartureScore {
    pub mean_trip_seconds: f64,
    pub mean_schedule_cost_seconds: f64,
    pub none_mean_trip_seconds: f64,
    pub none_mean_schedule_cost_seconds: f64,
    pub earlier: Option<Shifted>,
    pub later: Option<Shifted>,
}

/// The recruits who are asked to shift one way, in the first settled loading. All but the first two
/// are in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shifted {
    pub trips: usize,
    pub share_losing: f64,
    pub mean_shift_s: f64,
    pub largest_shift_s: f64,
    pub mean_schedule_cost_s: f64,
    /// The mean cost of such a trip without control, and with it.
    pub mean_cost_before_s: f64,
    pub mean_cost_after_s: f64,
}

/// What elastic demand does to the settled saving, which is then one of welfare.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ElasticScore {
    pub elasticity: f64,
    /// In cars, against no control. It is negative if trips are given up.
    pub new_trips: f64,
    /// What those are worth to the people who make them.
    pub new_trips_benefit: f64,
    /// The saving per trip if the trips stayed as they were.
    pub cost_saved_fixed_trips: f64,
    /// The part of that saving which is lost, where there is one.
    pub taken_back: Option<f64>,
}

/// What tuning the signals' green splits saves, beside what routing does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SignalTuning {
    pub signals_changed: usize,
    pub largest_change_s: f64,
    /// A trip's cost once settled, with the signals as they are and no control.
    pub settled_mean_cost: Option<f64>,
    /// Each is absent if it was not tried, or if some trip did not finish.
    pub signals: Option<Lever>,
    pub routing: Option<Lever>,
    pub both: Option<Lever>,
}

/// What a lever saves a trip, against the signals as they are and no control.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Lever {
    pub cost_saved_settled: Interval,
    pub seconds_saved_settled: Option<f64>,
    pub draws: usize,
}
