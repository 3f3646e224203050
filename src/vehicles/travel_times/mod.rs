//! Travel times by turn and time of day, and the cheapest routes on them.
//!
//! `profiles` measures the times from a loading, `valuation` turns them into the cost of a trip,
//! and `search` finds cheaper routes by growing `tree`s over the graph of `turns`.
//! `departures` finds the best times to leave.

mod departures;
mod profiles;
mod search;
mod tree;
mod turns;
mod valuation;

pub use departures::{BestDeparture, DepartureQuery};
pub use profiles::TravelTimeProfiles;
pub use search::TripQuery;
pub use turns::TurnGraph;
pub use valuation::Valuation;
