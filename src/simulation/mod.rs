//! Steps populations through their days.

mod continuous;
mod departures;
mod event;
mod gap;
mod learners;
mod observation;
mod perception;
mod regret;
mod replay;
mod sample;
mod timeline;
mod vehicle_days;
mod vehicle_detours;
mod vehicle_learners;
mod world;

pub use event::{Effect, Event};
pub use gap::GapTerms;
pub use learners::{Simulation, Traffic};
pub use observation::Observation;
pub(crate) use perception::link_normals;
pub(crate) use regret::RunningMeans;
pub(crate) use replay::{Replay, Snapshot};
pub(crate) use sample::Sample;
pub(crate) use timeline::UserClass;
pub use timeline::{Conditions, Phase, Timeline};
pub(crate) use vehicle_days::{Guidance, Travelled, VehicleSimulation};
pub(crate) use world::check_shares;
pub use world::{Start, World};
