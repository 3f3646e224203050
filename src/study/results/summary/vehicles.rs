//! What the vehicles did.

use serde::{Deserialize, Serialize};

use super::control::{Fairness, Interval};
use crate::control::PolicyName;

/// The vehicles of the last day.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Events {
    pub vehicles: usize,
    pub arrived: usize,
    pub unfinished: usize,
    pub forced: u64,
    pub link_traversals: u64,
    /// Absent unless every vehicle arrived.
    pub mean_trip_seconds: Option<f64>,
    /// Likewise, and also where all departures are fixed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_schedule_cost_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all_days: Option<VehicleTotals>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled: Option<SettledVehicles>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<VehicleScore>,
}

/// Sums over every day and settled loading of every replication, with control and without.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct VehicleTotals {
    pub loadings: usize,
    pub vehicles: usize,
    pub unfinished: usize,
    pub forced: u64,
    pub loadings_with_unfinished: usize,
    pub loadings_with_forced: usize,
}

/// The first settled loading with control, which `settled_trips.csv` lists.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SettledVehicles {
    pub mean_trip_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_schedule_cost_seconds: Option<f64>,
    /// That of the uncontrolled vehicles.
    pub relative_gap: f64,
    /// How many such loadings the settled figures are the mean of.
    pub draws: usize,
}

/// A policy's effect over the days on the time on the road, which leaves out tolls and distance.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct VehicleScore {
    pub policy: PolicyName,
    pub share: f64,
    pub mean_trip_seconds: f64,
    pub none_mean_trip_seconds: f64,
    pub seconds_saved: Interval,
    #[serde(flatten)]
    pub fairness: Fairness,
}
