//! An equilibrium or an optimum.

use serde::{Deserialize, Serialize};

use crate::equilibrium::Solution;
use crate::model::cost::LinkCosts;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Solved {
    pub relative_gap: f64,
    /// Queues have no potential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub beckmann_objective: Option<f64>,
    pub total_cost: f64,
    pub rounds: usize,
    pub routes: usize,
    #[serde(flatten)]
    pub on_vehicles: Option<SolvedOnVehicles>,
}

impl Solved {
    pub(crate) fn new(solution: &Solution, costs: &LinkCosts) -> Self {
        Self {
            relative_gap: solution.relative_gap,
            beckmann_objective: Some(solution.potential(costs)),
            total_cost: costs.total(&solution.link_flows),
            rounds: solution.rounds,
            routes: solution.routes().count(),
            on_vehicles: None,
        }
    }
}

/// What an equilibrium or an optimum adds on vehicles.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SolvedOnVehicles {
    pub loadings: usize,
    pub mean_trip_seconds: f64,
    /// Absent where all departures are fixed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_schedule_cost_seconds: Option<f64>,
    pub mean_cost_seconds: f64,
    pub forced: u64,
    /// Whether this is an optimum, which on vehicles is only the best that was found.
    pub best_found: bool,
    /// No routing has a lower total cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_bound: Option<f64>,
}
