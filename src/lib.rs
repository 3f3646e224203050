//! x
pub mod cost;
pub mod delay;
pub mod demand;
pub mod equilibrium;
mod error;
pub mod formats;
pub mod game;
mod lanes;
pub mod network;
pub mod progress;
pub mod random;
pub mod routing;
mod simplex;
mod vector;
pub use error::{Error, Result};
