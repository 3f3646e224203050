//! Planners and policies for vehicles.
//!
//! They all steer by marginal costs: a route's measured time, plus the externalities that the
//! event engine's adjoint gives.

mod descent;
mod marginal;
mod marginal_costs;
mod planner;
mod recruiting;
mod search;

pub use descent::Descent;
pub use marginal::Marginal;
pub use planner::plan;
