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

mod agenda;
mod checksum;
#[doc(hidden)]
pub mod cli;
pub mod control;
pub mod cost;
pub mod delay;
pub mod demand;
pub mod equilibrium;
mod error;
mod estimation;
pub mod formats;
pub mod game;
mod gravity;
pub mod lanes;
pub mod learning;
pub mod network;
mod play;
pub mod players;
pub mod progress;
#[cfg(feature = "python")]
mod python;
pub mod random;
pub mod report;
mod roots;
pub mod routing;
pub mod scenario;
mod simplex;
pub mod study;
pub mod table;
mod threads;
mod vector;
pub mod vehicles;

pub use error::{Error, Result};
