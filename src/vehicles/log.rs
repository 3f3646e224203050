//! What is measured of each link in each period.

use std::ops::Range;

use super::fleet::Fleet;
use super::link_periods::period_start;
use super::loading::NetworkLoading;
use super::roadways::Roadways;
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

/// Measures by place: the links, and then the queues of vehicles that wait to start on each.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Log {
    /// When the first period begins: at 0, unless some vehicle left before that.
    pub start_s: f64,
    /// The length of a period.
    pub period_s: f64,
    link_count: usize,
    /// Period after period.
    cells: Vec<Measured>,
}

impl Log {
    /// Adds up a loading of this fleet. Vehicles that never arrived count until the end of the day.
    pub fn new(roads: &Roadways, fleet: &Fleet, loading: &NetworkLoading) -> Self {
        // A fixed split keeps the sums the same at any number of threads.
        let count = fleet.vehicles.len();
        let start_s = period_start(fleet.start_s(), roads.settings.period_s);
        let half = |vehicles| Self::of(roads, (fleet, loading), start_s, vehicles);
        let (mut log, other) = rayon::join(|| half(0..count / 2), || half(count / 2..count));
        log.cells.resize(log.cells.len().max(other.cells.len()), Measured::default());
        for (sum, part) in log.cells.iter_mut().zip(other.cells) {
            sum.entered += part.entered;
            sum.seconds += part.seconds;
            sum.queued_seconds += part.queued_seconds;
        }
        log
    }

    fn of(
        roads: &Roadways,
        (fleet, loading): (&Fleet, &NetworkLoading),
        start_s: f64,
        vehicles: Range<usize>,
    ) -> Self {
        let (period_s, link_count) = (roads.settings.period_s, roads.link_count());
        let mut log = Self { start_s, period_s, link_count, cells: Vec::new() };
        for (index, vehicle) in vehicles.clone().zip(&fleet.vehicles[vehicles]) {
            let links = fleet.links(vehicle.route);
            let Some(first) = links.clone().next().filter(|_| vehicle.depart_s <= loading.end_s)
            else {
                continue;
            };
            let mut stay = (link_count + first.index(), vehicle.depart_s, vehicle.depart_s);
            let on_bpr = loading.ready_times(index);
            let mut onward = links.clone().skip(1);
            for (step, (link, &entered)) in links.zip(loading.entries(index)).enumerate() {
                log.add(stay, entered);
                let ready = on_bpr.map_or(entered + roads.free_time(link), |ready| ready[step]);
                stay = (link.index(), entered, ready + roads.penalty_s(link, onward.next()));
            }
            log.add(stay, loading.arrivals[index].min(loading.end_s));
        }
        log
    }

    /// How many periods had traffic, or came before one that had.
    pub fn periods(&self) -> usize {
        self.cells.len() / (2 * self.link_count)
    }

    /// When a period begins.
    pub fn start_of(&self, period: usize) -> f64 {
        self.start_s + period as f64 * self.period_s
    }

    /// The same measures, in periods that begin at an earlier or a later time.
    pub fn starting_at(&self, start_s: f64) -> Self {
        let cells =
            2 * self.link_count * ((start_s - self.start_s).abs() / self.period_s).round() as usize;
        let [added, dropped] = if start_s < self.start_s { [cells, 0] } else { [0, cells] };
        let kept = self.cells.iter().copied().skip(dropped);
        let cells = std::iter::repeat_n(Measured::default(), added).chain(kept).collect();
        Self { start_s, cells, ..*self }
    }

    fn get(&self, place: usize, period: usize) -> Measured {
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
    fn cell(&mut self, place: usize, period: u32) -> &mut Measured {
        let (width, period) = (2 * self.link_count, period as usize);
        if self.cells.len() <= period * width {
            self.cells.resize((period + 1) * width, Measured::default());
        }
        &mut self.cells[period * width + place]
    }

    /// Counts a vehicle that entered a place, and could have left it at `ready`.
    #[inline(always)]
    fn add(&mut self, (place, entered, ready): (usize, f64, f64), left: f64) {
        let (length, [entered, ready, left]) =
            (self.period_s, [entered, ready, left].map(|time| time - self.start_s));
        let (period, queued) = ((entered / length) as u32, (left - ready).max(0.0));
        let is_within = left < f64::from(period + 1) * length;
        let cell = self.cell(place, period);
        (cell.entered, cell.seconds) = (cell.entered + 1.0, cell.seconds + (left - entered));
        if is_within {
            cell.queued_seconds += queued;
        } else if queued > 0.0 {
            for period in (ready / length) as u32..=(left / length) as u32 {
                let start = f64::from(period) * length;
                self.cell(place, period).queued_seconds +=
                    left.min(start + length) - ready.max(start);
            }
        }
    }
}
