//! What is measured of each link in each period.

use crate::network::LinkId;

/// Sums for one link and period.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Measured {
    /// The vehicles that entered.
    pub entered: f64,
    /// Their time on the link.
    pub seconds: f64,
    /// The time spent queueing on it during the period, whoever by.
    pub queued_seconds: f64,
    /// The integral over the period of the delay that one more entering vehicle would cause.
    pub(super) harm: f64,
}

/// Measures of the links, and then of the queues of vehicles that wait to start on each.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Log {
    /// The length of a period.
    pub period_s: f64,
    link_count: usize,
    /// Period after period.
    cells: Vec<Measured>,
}

impl Log {
    pub(super) fn new(link_count: usize, period_s: f64) -> Self {
        Self { period_s, link_count, cells: Vec::new() }
    }

    /// How many periods had traffic, or came before one that had.
    pub fn periods(&self) -> usize {
        self.cells.len() / (2 * self.link_count)
    }

    pub(super) fn get(&self, place: usize, period: usize) -> Measured {
        self.cells.get(period * 2 * self.link_count + place).copied().unwrap_or_default()
    }

    /// A link's measures.
    pub fn on(&self, link: LinkId, period: usize) -> Measured {
        self.get(link.index(), period)
    }

    /// Those of the vehicles that wait at their origin to start on a link.
    pub fn before(&self, link: LinkId, period: usize) -> Measured {
        self.get(self.link_count + link.index(), period)
    }

    #[inline(always)]
    fn cell(&mut self, place: usize, period: usize) -> &mut Measured {
        let width = 2 * self.link_count;
        if period * width >= self.cells.len() {
            self.cells.resize((period + 1) * width, Measured::default());
        }
        &mut self.cells[period * width + place]
    }

    /// Calls `add` with each period that some time overlaps, and the ends of the overlap.
    #[inline(always)]
    fn over(&mut self, place: usize, [from, to]: [f64; 2], add: impl Fn(&mut Measured, f64, f64)) {
        let length = self.period_s;
        for period in (from / length) as usize..=(to / length) as usize {
            let start = period as f64 * length;
            add(self.cell(place, period), from.max(start), to.min(start + length));
        }
    }

    /// A vehicle that could have left at `ready`.
    #[inline(always)]
    pub(super) fn add_passage(&mut self, place: usize, entered: f64, ready: f64, left: f64) {
        let cell = self.cell(place, (entered / self.period_s) as usize);
        cell.entered += 1.0;
        cell.seconds += left - entered;
        if left > ready {
            self.over(place, [ready, left], |cell, from, to| cell.queued_seconds += to - from);
        }
    }

    /// A time during which a link was entered at capacity. One more vehicle delays each later one
    /// by a headway, which adds up to the time that is left.
    pub(super) fn add_busy_spell(&mut self, place: usize, start: f64, end: f64) {
        self.over(place, [start, end], |cell, from, to| {
            cell.harm += (to - from) * (end - from.midpoint(to))
        });
    }
}
