//! Counts, classes, comparisons and uncertain inputs.

use serde::{Deserialize, Serialize};

pub use crate::calibration::counts::CountFit;
pub use crate::calibration::matrix::Balance;
use crate::scenario::UncertaintySection;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    #[serde(flatten)]
    pub fit: CountFit,
    pub sites: usize,
    /// The hours that a count without a period is taken to cover.
    pub hours: f64,
    pub by_volume: Vec<VolumeGroup>,
    pub screenlines: Vec<Screenline>,
    pub unmatched_lines: Vec<usize>,
    pub conflicting_lines: Vec<Vec<usize>>,
}

/// The counts from one size up to another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct VolumeGroup {
    pub from: f64,
    pub to: Option<f64>,
    #[serde(flatten)]
    pub fit: CountFit,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Screenline {
    pub name: String,
    #[serde(flatten)]
    pub fit: CountFit,
}

/// Where the trips came from before they were fitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PriorSource {
    Table,
    Zones,
    Map,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub held_out: CountFit,
    pub fitted: CountFit,
    pub prior: CountFit,
    pub trips_moved_percent: f64,
    pub prior_trips: f64,
    pub prior_source: PriorSource,
    pub folds: usize,
    pub balance: Balance,
    /// On vehicles, the part of the trips that leaves in each period.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Vec<f64>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassResults {
    pub name: String,
    pub trips: f64,
    pub controlled_trips: f64,
    pub mean_cost: Option<f64>,
    /// Without control.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_cost_before: Option<f64>,
    /// Of all its vehicles together, as are the tolls.
    pub distance: f64,
    pub tolls: f64,
}

/// A second result against a first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub a: ResultTotals,
    pub b: ResultTotals,
    pub same_demand: bool,
    pub on_vehicles: bool,
    /// By all trips together; with different demands, by the rule of a half.
    pub cost_saved: f64,
    pub trips_gaining: f64,
    pub trips_losing: f64,
    pub cost_gained: f64,
    pub cost_lost: f64,
    pub links_added: usize,
    pub links_removed: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ResultTotals {
    pub name: String,
    pub trips: f64,
    pub total_cost: f64,
    pub distance: f64,
}

/// The 5th, 50th and 95th percentiles of a figure over the draws.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub low: f64,
    pub median: f64,
    pub high: f64,
}

/// A figure is absent unless every draw has it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Uncertainty {
    #[serde(flatten)]
    pub inputs: UncertaintySection,
    pub equilibrium_cost: Option<Spread>,
    pub price_of_anarchy: Option<Spread>,
    pub cost_saved_settled: Option<Spread>,
    pub seconds_saved_settled: Option<Spread>,
    pub vehicle_hours_saved_settled: Option<Spread>,
    pub gap_closed_settled: Option<Spread>,
    pub cost_saved: Option<Spread>,
}
