//! Traffic network simulation with optimal control.
//!
//! [`study`] runs whole jobs from a [`scenario`], and [`report`] writes their results. For finer
//! work, [`formats`] reads a [`game`], [`equilibrium`] solves it, [`learning`] steps through its
//! days, and [`control`] plans against that learning.
//!
//! ```
//! use wardrop::{progress::Silent, scenario::Scenario, study};
//!
//! let scenario = Scenario::read("scenarios/pigou.toml".as_ref(), &["control.share=0.25".into()])?;
//! let score = study::run(&scenario, &Silent)?.summary.control.unwrap();
//! assert!((score.gap_closed_settled.unwrap() - 0.75).abs() < 1e-3);
//! # Ok::<(), wardrop::Error>(())
//! ```

// Some helpers serve only the command or the game.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod apps;
mod behaviour;
mod calibration;
pub mod control;
pub mod equilibrium;
mod io;
mod math;
mod model;
pub mod players;
pub mod report;
pub mod routing;
pub mod scenario;
mod simulation;
pub mod study;
mod support;
pub mod vehicles;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use apps::cli;
pub use io::{formats, table};
pub use math::{lanes, random};
pub use model::{class, cost, delay, demand, elasticity, network, periods, time, timing};
pub use routing::game;
pub use support::error::{Error, ErrorKind, Result};
pub use support::progress;

/// Populations that learn their routes day by day: their rules, and the days that they live through.
pub mod learning {
    pub use crate::behaviour::*;
    pub use crate::simulation::*;
}
