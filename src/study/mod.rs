//! Whole jobs, from their inputs to a [`Record`] of everything that they found.

mod course;
mod diagnostics;
mod exhibits;
mod fairness;
mod fitting;
mod inspect;
mod record;
mod run;
mod score;
mod solve;
mod statistics;
pub mod summary;
mod sweep;
mod tables;

pub use exhibits::Exhibits;
pub(crate) use exhibits::contested_pairs;
pub use fitting::fit;
pub use inspect::{Inspection, inspect};
pub use record::{Record, RouteFlows};
pub use run::run;
pub use solve::equilibrium;
pub use summary::Summary;
pub use sweep::{Finished, Journal, Sweep};
