//! Whole jobs, from their inputs to a [`Record`] of everything that they found.

mod analysis;
mod calibrate;
mod compare;
mod dynamic_equilibrium;
mod equilibrium;
mod fit;
mod inspect;
mod players;
mod results;
mod run;
mod simulate;
mod stepper;
mod sweep;

pub use calibrate::{DEFAULT_FOLDS, calibrate};
pub(crate) use compare::NOTICEABLE_CHANGE;
pub use compare::compare;
pub use dynamic_equilibrium::{VehicleOptions, dynamic_equilibrium};
pub use equilibrium::{equilibrium, equilibrium_of};
pub use fit::fit;
pub(crate) use inspect::{Inspection, inspect};
pub use results::record::{Record, RouteFlows};
pub(crate) use results::report_data::contested_pairs;
pub use results::report_data::{Lead, ReportData, SweepRun, SweepRuns};
pub use results::summary::{self, Summary};
pub use run::job::{Extensions, run, run_with};
pub use simulate::simulate;
pub(crate) use simulate::simulate_with_counts;
pub use stepper::{Observed, ObservedPeriods, Stepper};
pub use sweep::{Finished, JobBundle, Journal, Shard, ShardResults, Sweep, Worker, merge};
