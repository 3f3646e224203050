//! The main job: learning, and a policy against it.
//!
//! `job` sets a study up, `replication` is the day loop, and `findings` turns what that measured
//! into a record, with the help of the other files.

mod benchmarks;
mod daily_table;
mod diagnostics;
mod elastic;
mod findings;
pub mod job;
mod last_day;
mod learning;
mod planner;
mod replication;
mod scoring;
mod settling;
mod shifts;
mod signal_tuning;
mod trip_costs;
mod uncertainty;
mod vehicles;
