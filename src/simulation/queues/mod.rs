//! The loader on vehicles: whole cars, driven through the queues by the event engine.
//!
//! `departures` makes the vehicles, `dispatch` gives each a route by the shares of its pair and
//! period, and `driven` turns vehicles back into such shares.

pub mod departures;
mod detour_limit;
mod detours;
mod dispatch;
pub mod driven;
mod loader;

pub use loader::QueueLoader;
