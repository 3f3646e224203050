//! Populations that learn their routes day by day.
//!
//! A [`World`] holds what is given, and a [`Simulation`] steps through its days. The work of a
//! day is done per block of pairs by a `crowd`, where each forward step has its pullback beside
//! it; `replay` strings those together for the planner.

mod continuous;
mod crowd;
mod event;
mod gauge;
mod habits;
mod losses;
mod observation;
mod population;
mod renewal;
mod replay;
mod rule;
pub mod rules;
mod sample;
mod simulation;
mod slots;
mod tally;
mod timeline;
mod views;
mod world;

pub use event::{Effect, Event};
pub use gauge::Gauge;
pub use observation::Observation;
pub use population::{Bandit, Losses, NoiseModel, Population, Rate};
pub(crate) use replay::{Replay, Snapshot};
pub use rule::{Differentiable, Gradient, Learner, Rule, Taken};
pub(crate) use sample::Sample;
pub use simulation::{Simulation, Traffic};
pub(crate) use slots::{SLOTS, Slots};
pub(crate) use tally::Tally;
pub(crate) use timeline::Outlook;
pub use timeline::{Conditions, Phase, Timeline};
pub(crate) use views::link_normals;
pub(crate) use world::check_shares;
pub use world::{Start, World};
