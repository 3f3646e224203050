//! The parts of an answer, and the rule for what a measured saving allows it to claim.

use crate::model::network::units::{TIME, size_of};
use crate::report::words::{CostUnits, Listing, Text, Unit, text};
use crate::study::summary::{Interval, Summary};

/// A saving below this fraction of a trip's cost is the solvers' rounding.
const NEGLIGIBLE: f64 = 1e-6;

/// A question, and the sentences that answer it.
#[derive(Debug)]
pub struct Finding {
    pub title: &'static str,
    pub sentences: Vec<Text>,
}

impl Finding {
    /// None if no sentence applies.
    pub fn of(
        title: &'static str,
        sentences: impl IntoIterator<Item = Option<Text>>,
    ) -> Option<Self> {
        let sentences: Vec<_> = sentences.into_iter().flatten().collect();
        (!sentences.is_empty()).then_some(Self { title, sentences })
    }
}

/// What a job found, in words.
#[derive(Debug, Default)]
pub struct Answer {
    pub headline: Text,
    /// What must be read with the headline.
    pub qualifiers: Vec<Text>,
    pub findings: Vec<Finding>,
    /// Tables, each with its title.
    pub listings: Vec<(&'static str, Listing)>,
}

/// What can be said of a saving.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Saves,
    Harms,
    /// Its interval has zero inside.
    Unclear,
    Nothing,
}

impl Verdict {
    /// Of a saving per trip, in a run with this summary.
    pub fn of(saving: Interval, summary: &Summary) -> Self {
        let total = summary.equilibrium.map_or(0.0, |solved| solved.total_cost);
        let trips = summary.trips.map_or(1.0, |trips| trips.assigned);
        let least = NEGLIGIBLE * total / trips.max(f64::MIN_POSITIVE);
        match [saving.low, saving.high].map(|end| end.unwrap_or(saving.mean)) {
            [low, _] if low > least => Self::Saves,
            [_, high] if high < -least => Self::Harms,
            [low, high] if -least <= low && high <= least => Self::Nothing,
            _ => Self::Unclear,
        }
    }
}

/// " (95% interval a to b)", if there is one.
pub fn with_interval(interval: Interval, unit: Unit) -> Text {
    text![unit.ends(interval).map(|ends| format!(" (95% interval {ends})"))]
}

/// The same saving, seen as a cost.
pub fn negated(Interval { mean, low, high }: Interval) -> Interval {
    Interval { mean: -mean, low: high.map(|end| -end), high: low.map(|end| -end) }
}

/// Whether chance shapes a run's days, and it has only one replication of them.
pub fn is_one_draw(summary: &Summary) -> bool {
    summary.learning.as_ref().is_some_and(|learning| learning.random && learning.replications == 1)
}

/// The units for a job's costs.
pub fn units_of(summary: &Summary) -> CostUnits {
    let name = summary.network.as_ref().and_then(|network| network.time_unit.as_deref());
    CostUnits::new(name.and_then(|name| size_of(TIME, name).ok()))
}
