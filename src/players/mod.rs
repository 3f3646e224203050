//! Finitely many players, each of whom revises when an exponential clock rings.
//!
//! This is the logit response of Shah and Shin, "Dynamics in Congestion Games" (SIGMETRICS 2010).
//! A [`State`] is a [`PotentialGame`] with its [`Census`]. A [`Chain`] simulates it exactly,
//! [`Experiment`] measures a chain while players come and go, and [`Exact`] gives the laws of a
//! small game. [`Congestion`] is the game on a road network.
//!
//! ```
//! use wardrop::players::{Census, Chain, Clock, OfShares, Response, State};
//!
//! // The paper's second example: two peaks, with a valley where a third play the first strategy.
//! let peaks = OfShares(|x: &[f64]| (2.0 * x[0] - x[1]).abs());
//! let start = State::new(peaks, Census::new([vec![0, 30]])?);
//! let response = Response::new(Clock::Modified, 2.0)?;
//! let mut chain = Chain::new(start, response, Default::default());
//! assert!(chain.run(1e6, |step| step.state.census().counts()[0] == 30));
//! # Ok::<(), wardrop::Error>(())
//! ```

mod best;
mod census;
mod chain;
mod congestion;
mod exact;
mod experiment;
mod response;
mod state;
mod turnover;

pub use census::{Census, apportion};
pub use chain::{Chain, Step};
pub use congestion::{Congestion, Weight};
pub use exact::{Exact, kl_divergence, total_variation};
pub(crate) use experiment::check_duration;
pub use experiment::{Averages, Experiment, Sample, Trajectory};
pub use response::{Clock, Response, sufficient_beta};
pub use state::{OfShares, PotentialGame, State};
pub use turnover::Turnover;
