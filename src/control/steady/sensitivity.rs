//! The result of a gradient pass over a plan.

/// A total cost, and how it changes with each part of the plan.
#[derive(Debug, Clone, Default)]
pub struct Sensitivity {
    /// The cost of all trips, summed over the days, with any penalty on detours.
    pub cost: f64,
    /// Per day and link, by the controlled flow.
    pub by_flow: Vec<Vec<f64>>,
    /// Per pair, by its recruited share; empty unless asked for.
    pub by_share: Vec<f64>,
    /// Per day, by the activity; empty unless asked for.
    pub by_activity: Vec<f64>,
    /// Per route, the mean penalty of its trips for passing the limit on detours, if there is one.
    pub by_route: Vec<f64>,
}
