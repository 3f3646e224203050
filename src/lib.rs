//! x
mod checksum;
pub mod cli;
pub mod control;
pub mod cost;
pub mod delay;
pub mod demand;
pub mod equilibrium;
mod error;
pub mod estimation;
pub mod formats;
pub mod game;
pub mod lanes;
pub mod learning;
pub mod network;
pub mod progress;
pub mod random;
pub mod report;
mod roots;
pub mod routing;
pub mod scenario;
mod simplex;
pub mod study;
mod vector;
pub use error::{Error, Result};
#[doc(hidden)]
pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
} //DBG
