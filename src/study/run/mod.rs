//! The main job: learning, and a policy against it.

pub mod diagnostics;
pub mod job;
pub mod replication;
pub mod score;
mod vehicle_run;
