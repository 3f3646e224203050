//! Whole jobs, from their inputs to a [`Record`] of everything that they found.

mod course;
mod diagnostics;
mod exhibits;
mod fairness;
mod fitting;
mod inspect;
mod players;
mod players_field;
mod players_law;
mod record;
mod run;
mod score;
mod simulate;
mod solve;
mod statistics;
mod stepping;
pub mod summary;
mod sweep;
mod tables;
mod vehicle_run;
mod vehicle_tables;

pub use exhibits::Exhibits;
pub(crate) use exhibits::contested_pairs;
pub use fitting::fit;
pub use inspect::{Inspection, inspect};
pub use record::{Record, RouteFlows};
pub use run::run;
pub use simulate::simulate;
pub use solve::equilibrium;
pub use stepping::{Loading, Observed, Stepper};
pub use summary::Summary;
pub use sweep::{Finished, Journal, Sweep};
