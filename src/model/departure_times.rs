//! When a table says that its trips leave.

use rustc_hash::FxHashMap;

use super::network::NodeId;
use crate::support::error::Error;

/// When some trips leave.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum When {
    /// Evenly from one time to another, which may be the same.
    Between([f64; 2]),
    /// In one of the equal periods that the time of departures is cut into, counted from 1.
    Period(u32),
}

/// Each pair's trips by time of departure.
#[derive(Debug, Clone, Default)]
pub struct DepartureTimes {
    pub by_pair: FxHashMap<(NodeId, NodeId), Vec<(When, f64)>>,
    /// Why the times cannot be used, if they cannot. The static model does not mind.
    pub fault: Option<Error>,
}

impl DepartureTimes {
    /// The highest number of a period.
    pub fn period_count(&self) -> u32 {
        let number =
            |(when, _): &(When, f64)| if let When::Period(number) = when { *number } else { 0 };
        self.by_pair.values().flatten().map(number).max().unwrap_or(0)
    }
}
