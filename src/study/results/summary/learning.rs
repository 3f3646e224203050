//! How the learners or the players fared.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::players::Clock;

/// Costs are absent if they would leave out the rest of a trip that did not finish.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Learning {
    pub days: usize,
    pub replications: usize,
    /// Whether chance shapes the days, so that each replication is one draw.
    #[serde(default)]
    pub random: bool,
    pub final_relative_gap: f64,
    /// That of the uncontrolled trips alone, if there are any.
    pub final_selfish_gap: Option<f64>,
    pub final_total_cost: Option<f64>,
    pub mean_total_cost: Option<f64>,
    pub routes: usize,
    /// Absent if the run is too short to tell.
    pub oscillates: Option<bool>,
    /// Absent on vehicles, which have no potential at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub common_potential: Option<bool>,
    /// By column of `days.csv`.
    pub slopes: BTreeMap<String, Slope>,
    pub phases: Vec<PhaseSummary>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Slope {
    pub fitted: Option<f64>,
    pub theoretical: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PhaseSummary {
    pub first_day: usize,
    pub equilibrium_cost: Option<f64>,
    pub optimum_cost: Option<f64>,
    pub recovery_days: Option<usize>,
}

/// An `_error` is half the width of its figure's 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Players {
    pub count: u64,
    pub weight: f64,
    pub routes: usize,
    pub clock: Clock,
    /// `None` stands for best response.
    pub beta: Option<f64>,
    pub duration: f64,
    pub revisions: u64,
    pub changes: u64,
    pub change_rate: f64,
    pub mean_count: f64,
    pub mean_potential: f64,
    pub mean_potential_error: Option<f64>,
    pub best_potential: f64,
    pub mean_distance: f64,
    pub mean_distance_error: Option<f64>,
    pub mean_total_cost: f64,
    pub mean_total_cost_error: Option<f64>,
    pub dynamic_price_of_anarchy: Option<f64>,
    pub epsilon: f64,
    pub time_to_epsilon: Option<f64>,
    pub sufficient_beta: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<ExactLaw>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ExactLaw {
    pub states: usize,
    pub mean_potential: f64,
    pub mixing_time: Option<f64>,
}
