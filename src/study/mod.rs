//! Whole jobs, from their inputs to a [`Record`] of everything that they found.

mod course;
mod diagnostics;
mod fairness;
mod fitting;
mod inspect;
mod players;
mod players_field;
mod players_law;
mod record;
mod run;
mod score;
mod solve;
mod statistics;
pub mod summary;
mod sweep;
mod tables;

pub use fitting::fit;
pub use inspect::{Inspection, inspect};
pub use record::{Record, RouteFlows};
pub use run::run;
pub use solve::equilibrium;
pub use summary::Summary;
pub use sweep::{Finished, Journal, Sweep};
