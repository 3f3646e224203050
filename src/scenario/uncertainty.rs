//! `[uncertainty]`.

use serde::{Deserialize, Serialize};

use crate::support::error::{Keyed, error};

const DRAW_LIMIT: usize = 10_000;

/// The ranges of the factors by which the inputs may be wrong, and how often to draw them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct UncertaintySection {
    /// How many times the study is repeated.
    pub draws: usize,
    /// Multiplies all trips.
    pub demand: [f64; 2],
    /// Multiplies all capacities.
    pub capacity: [f64; 2],
    /// Multiplies all learning rates.
    pub rate: [f64; 2],
}

impl Default for UncertaintySection {
    fn default() -> Self {
        Self { draws: 20, demand: [1.0; 2], capacity: [1.0; 2], rate: [1.0; 2] }
    }
}

impl UncertaintySection {
    /// Each range with its key.
    pub fn ranges(&self) -> [(&'static str, [f64; 2]); 3] {
        [("demand", self.demand), ("capacity", self.capacity), ("rate", self.rate)]
    }

    pub(super) fn check(&self) -> Keyed<()> {
        for (key, [low, high]) in self.ranges() {
            if !(0.001 <= low && low <= high && high <= 1000.0) {
                return Err((
                    key,
                    error!(
                        "{key} is a range of factors from 0.001 to 1000, the lower first, such as [0.9, 1.1]"
                    ),
                ));
            }
        }
        if self.ranges().iter().all(|(_, [low, high])| low == high) {
            return Err((
                "",
                error!("give a range for demand, capacity or rate, such as demand = [0.9, 1.1]"),
            ));
        }
        if !(2..=DRAW_LIMIT).contains(&self.draws) {
            return Err((
                "draws",
                error!("draws must be from 2 to the limit of {DRAW_LIMIT}, but is {}", self.draws),
            ));
        }
        Ok(())
    }
}
