//! Steps populations through their days, on either loader.
//!
//! A [`World`] holds what is given, and a [`Simulation`] steps through its days. Each day a
//! [`Loader`] turns everyone's choices into [`Traffic`]: `steady` by delay functions, and `queues`
//! vehicle by vehicle. The populations then learn from what they perceive of its costs.

mod conditions;
mod continuous;
mod costs;
mod days;
mod elastic;
mod event;
mod gap;
mod loader;
mod observation;
mod perception;
mod queues;
mod regret;
mod replay;
mod sample;
mod sorted;
mod steady;
mod timeline;
mod traffic;
mod user_class;
mod world;

pub use conditions::{Conditions, DayInputs, DynamicSolution, DynamicSolutions, ElasticOptimum};
pub(crate) use costs::DayCosts;
pub use days::Simulation;
pub(crate) use elastic::{NewTrips, answer_events};
pub use event::{Effect, Event};
pub use gap::GapTerms;
pub use loader::{Choices, Loader, Routing, Settled};
pub use observation::Observation;
pub use queues::QueueLoader;
pub(crate) use queues::{departures, driven, periods};
pub(crate) use regret::RunningMeans;
pub(crate) use replay::{Replay, Snapshot};
pub(crate) use sample::Sample;
pub(crate) use sorted::SortedWorld;
pub use steady::SteadyLoader;
pub use timeline::{Phase, Timeline};
pub use traffic::{Traffic, VehicleDay};
pub(crate) use user_class::UserClass;
pub(crate) use world::check_shares;
pub use world::{Start, World};
