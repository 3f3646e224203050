//! The job of a scenario with `[players]`.

mod job;
mod law;
mod network;

pub use job::run;
