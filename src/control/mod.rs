//! Routing a share of the trips centrally, while the rest learn.
//!
//! [`plan`] decides before day 1 whatever a policy decides in advance, on the loader that it will
//! run on: `steady` holds the static model's planners, and `queues` those for vehicles. A
//! [`Controller`] then asks a [`Policy`] for the recruits' routes each morning.

mod built_in;
mod controller;
mod log;
mod open_loop;
mod plan;
mod policy;
mod queues;
mod routing_plan;
mod schedule;
mod settings;
pub(crate) mod signals;
mod steady;

pub use built_in::plan;
pub use controller::Controller;
pub use log::{Candidate, PlannerLog, PlannerWork, Stop};
pub use plan::Plan;
pub use policy::{Morning, Policy};
pub use routing_plan::RoutingPlan;
pub use settings::{Control, PolicyName, Recruit};
pub use steady::{Model, Sensitivity};
