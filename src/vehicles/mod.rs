//! Every vehicle, within the day, event by event.
//!
//! `engine` drives a [`Fleet`] over [`Roadways`], and a [`Log`] adds the day up. Around it,
//! `simulation` lets populations learn from day to day. Times here are in seconds.

mod engine;
mod fleet;
mod link_periods;
mod loading;
mod log;
mod roadways;
mod schedule;
mod sites;
mod travel_times;
mod turn_queues;
mod turn_rules;

pub use engine::{drive, drive_with_externalities};
pub(crate) use fleet::Rounding;
pub use fleet::{Fleet, Vehicle};
pub use link_periods::LinkPeriods;
pub use loading::NetworkLoading;
pub use log::{Log, Measured};
pub use roadways::{Departures, Incident, LinkModel, Roadways, Settings};
pub(crate) use roadways::{EARLIEST_S, TIME_LIMIT};
pub use schedule::Schedule;
pub use travel_times::{
    BestDeparture, DepartureQuery, TravelTimeProfiles, TripQuery, TurnGraph, Valuation,
};
