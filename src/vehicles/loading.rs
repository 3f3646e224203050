//! What became of a day's vehicles.

use std::ops::Range;

/// The outcome of driving a fleet.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NetworkLoading {
    /// Per vehicle, when it arrived; infinite if it was still under way at the end.
    pub arrivals: Vec<f64>,
    /// When the day ended for such vehicles.
    pub end_s: f64,
    /// How many times a vehicle was moved onto a full link to resolve gridlock.
    pub forced: u64,
    /// How many times a vehicle crossed a link.
    pub link_traversals: u64,
    /// Every time at which a link was entered, and per vehicle, where its own lie among them.
    pub(super) entry_times: Vec<f64>,
    pub(super) entry_spans: Vec<Range<u32>>,
    /// On `bpr` links, beside each entry, when the link's delay had run out.
    pub(super) ready_times: Vec<f64>,
}

impl NetworkLoading {
    /// When a vehicle entered each link of its route, as far as it got.
    pub fn entries(&self, vehicle: usize) -> &[f64] {
        let Range { start, end } = self.entry_spans[vehicle];
        &self.entry_times[start as usize..end as usize]
    }

    /// On `bpr` links, when a vehicle could have left each of those if none had been ahead of it.
    pub(super) fn ready_times(&self, vehicle: usize) -> Option<&[f64]> {
        let Range { start, end } = self.entry_spans[vehicle];
        self.ready_times.get(start as usize..end as usize)
    }
}
