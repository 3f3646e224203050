//! Every vehicle, within the day, event by event.
//!
//! `engine` drives a [`Fleet`] over [`Roadways`], and measures them in a [`Log`]. Around it,
//! [`VehicleSimulation`] lets populations learn from day to day. Times here are in seconds.

mod departures;
mod engine;
mod fleet;
mod learners;
mod log;
mod roadways;
mod search;
mod simulation;
mod timetable;

pub use engine::{Day, drive};
pub use fleet::{Fleet, Rounding, Vehicle};
pub use log::{Log, Measured};
pub(crate) use roadways::TIME_LIMIT;
pub use roadways::{Departures, Incident, LinkModel, Roadways, Settings};
pub use simulation::{Guidance, Travelled, VehicleSimulation};
