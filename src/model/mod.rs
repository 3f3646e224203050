//! The inputs, checked as they are built: roads, their costs, and trips.

pub mod class;
pub mod cost;
pub mod delay;
pub mod demand;
pub(crate) mod departure_times;
pub mod elasticity;
pub mod network;
pub mod periods;
pub mod time;
pub mod timing;
