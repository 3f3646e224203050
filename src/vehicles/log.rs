//! What is measured of each link in each period.

use crate::model::network::LinkId;

/// Sums for one link and period.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Measured {
    /// The vehicles that entered.
    pub entered: f64,
    /// Their time on the link.
    pub seconds: f64,
    /// The time spent queueing on it during the period, whoever by.
    pub queued_seconds: f64,
}

/// Measures by site: the links, and then the queues of vehicles that wait to start on each.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Log {
    /// The length of a period.
    pub period_s: f64,
    link_count: usize,
    /// Period after period.
    cells: Vec<Measured>,
    /// The period of the latest entry, in which nearly everything is measured: its start and its
    /// end, and where its cells begin.
    latest: [f64; 2],
    latest_row: usize,
}

impl Log {
    pub(super) fn new(link_count: usize, period_s: f64) -> Self {
        Self { period_s, link_count, ..Self::default() }
    }

    /// How many periods had traffic, or came before one that had.
    pub fn periods(&self) -> usize {
        self.cells.len() / (2 * self.link_count)
    }

    fn get(&self, site: usize, period: usize) -> Measured {
        self.cells.get(period * 2 * self.link_count + site).copied().unwrap_or_default()
    }

    /// A link's measures.
    pub fn on(&self, link: LinkId, period: usize) -> Measured {
        self.get(link.index(), period)
    }

    /// Those of the vehicles that wait at their origin to start on a link.
    pub fn before(&self, link: LinkId, period: usize) -> Measured {
        self.get(self.link_count + link.index(), period)
    }

    /// Where a period's cells begin.
    fn row(&mut self, period: usize) -> usize {
        let width = 2 * self.link_count;
        self.cells.resize(self.cells.len().max((period + 1) * width), Measured::default());
        period * width
    }

    #[cold]
    fn turn_to(&mut self, now: f64) {
        let period = (now / self.period_s) as usize;
        self.latest_row = self.row(period);
        self.latest = [period, period + 1].map(|count| count as f64 * self.period_s);
    }

    /// Shares a wait out among the periods that it overlaps.
    #[cold]
    fn add_long_wait(&mut self, site: usize, from: f64, to: f64) {
        let length = self.period_s;
        for period in (from / length) as usize..=(to / length) as usize {
            let (start, row) = (period as f64 * length, self.row(period));
            self.cells[row + site].queued_seconds += to.min(start + length) - from.max(start);
        }
    }

    /// Counts a vehicle in, and returns the cell. Entries must come in order of time.
    #[inline(always)]
    pub(super) fn enter(&mut self, site: usize, now: f64) -> u32 {
        if now >= self.latest[1] {
            self.turn_to(now);
        }
        let cell = self.latest_row + site;
        self.cells[cell].entered += 1.0;
        cell as u32
    }

    /// Counts out a vehicle that could have left at `ready`.
    #[inline(always)]
    pub(super) fn leave(&mut self, site: usize, cell: u32, [entered, ready, now]: [f64; 3]) {
        self.cells[cell as usize].seconds += now - entered;
        if self.latest[0] <= ready && now < self.latest[1] {
            self.cells[self.latest_row + site].queued_seconds += now - ready;
        } else if ready < now {
            self.add_long_wait(site, ready, now);
        }
    }
}
