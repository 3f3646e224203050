//! What each turn took at each time of a day that has been driven.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::turns::{ARRIVAL, TurnGraph};
use crate::model::network::LinkId;
use crate::vehicles::{EARLIEST_S, Fleet, Incident, NetworkLoading, Roadways, TIME_LIMIT};

/// Times are measured at every multiple of this, from the vehicles that entered nearest to it.
pub(super) const BIN_S: f64 = 60.0;
/// The bin of time 0. Those before it are for vehicles that leave earlier.
const ZERO_BIN: f64 = 2.0 - EARLIEST_S / BIN_S;
/// A shorter delay is only rounding.
const LEAST_DELAY_S: f64 = 1e-3;
/// When a link that is closed for good is taken to open, which keeps every cost finite.
const NEVER_S: f64 = 4.0 * TIME_LIMIT;

/// The time from entering a link to entering the next, by turn and by time of entry, and the wait
/// to start on each link. Between the minutes it runs in straight lines, and nobody overtakes.
///
/// A turn that nobody made in a minute takes as long as the quickest turn that shares its queue, or
/// else the link's free time.
#[derive(Debug, Clone)]
pub struct TravelTimeProfiles {
    pub(super) turns: Arc<TurnGraph>,
    /// The links, and then the queue at the origin of each.
    places: Vec<Place>,
    /// Place after place, and exit after exit, the delay in each bin of the place's span.
    delays: Vec<f32>,
    /// In the order of their starts.
    closures: Vec<Incident>,
}

/// Delays are kept only for the span of bins in which there are any, and a bin either side.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Place {
    pub free_time: f64,
    offset: usize,
    first_bin: u32,
    /// None, or at least two.
    pub bins: u32,
    pub is_ever_closed: bool,
}

impl Place {
    /// When its span begins, in bins from time 0.
    #[inline(always)]
    pub fn start(&self) -> f64 {
        f64::from(self.first_bin) - ZERO_BIN
    }

    fn span(&self) -> Range<u32> {
        self.first_bin..self.first_bin + self.bins
    }
}

/// One vehicle's stay in a place.
struct Stay {
    place: usize,
    exit: usize,
    entered: f64,
    left: f64,
}

impl TravelTimeProfiles {
    /// The times on an empty network. A closed link is waited for.
    pub fn free_flow(turns: &Arc<TurnGraph>, roads: &Roadways, incidents: &[Incident]) -> Self {
        let mut places = vec![Place::default(); 2 * turns.link_count()];
        for (link, place) in places[..turns.link_count()].iter_mut().enumerate() {
            place.free_time = roads.free_time(LinkId::new(link));
        }
        let mut closures: Vec<_> =
            incidents.iter().copied().filter(|incident| incident.factor == 0.0).collect();
        closures.sort_by(|a, b| a.from_s.total_cmp(&b.from_s));
        closures.iter().for_each(|closure| places[closure.link.index()].is_ever_closed = true);
        Self { turns: turns.clone(), places, delays: Vec::new(), closures }
    }

    /// The times that a fleet met. A vehicle that never arrived counts until the end of the day.
    pub fn measure(
        turns: &Arc<TurnGraph>,
        roads: &Roadways,
        incidents: &[Incident],
        fleet: &Fleet,
        loading: &NetworkLoading,
    ) -> Self {
        let mut profiles = Self::free_flow(turns, roads, incidents);
        // A fixed split keeps the sums the same at any number of threads.
        let half = fleet.vehicles.len() / 2;
        let halves = [0..half, half..fleet.vehicles.len()];
        let spans = |vehicles| profiles.delayed_spans(fleet, loading, vehicles);
        let (first, second) = rayon::join(|| spans(halves[0].clone()), || spans(halves[1].clone()));
        profiles.lay_out(first.into_iter().zip(second).map(|(a, b)| union(a, b)));

        let totals = |vehicles| profiles.totals(fleet, loading, vehicles);
        let (mut sums, more) =
            rayon::join(|| totals(halves[0].clone()), || totals(halves[1].clone()));
        sums.par_iter_mut().zip(more).with_min_len(1 << 16).for_each(|(sum, more)| {
            *sum = [sum[0] + more[0], sum[1] + more[1]];
        });
        (0..profiles.places.len()).for_each(|place| profiles.fill(place, roads, &sums));
        profiles
    }

    /// `self = keep * self + weight * other`, where `keep + weight = 1`. The closures become those
    /// of `other`.
    pub fn blend(&mut self, keep: f64, weight: f64, other: &Self) {
        let mut blended = Self {
            turns: other.turns.clone(),
            places: other.places.clone(),
            delays: Vec::new(),
            closures: other.closures.clone(),
        };
        blended
            .lay_out(self.places.iter().zip(&other.places).map(|(a, b)| union(a.span(), b.span())));
        for (part, share) in [(&*self, keep as f32), (other, weight as f32)] {
            for (index, place) in part.places.iter().enumerate().filter(|(_, place)| place.bins > 0)
            {
                let into = blended.places[index];
                for exit in 0..part.exit_count(index) {
                    let start = into.offset
                        + exit * into.bins as usize
                        + (place.first_bin - into.first_bin) as usize;
                    let cells = blended.delays[start..].iter_mut().zip(part.delays(place, exit));
                    cells.for_each(|(cell, delay)| *cell += share * delay);
                }
            }
        }
        *self = blended;
    }

    /// When a vehicle that sets out on a link at `depart_s` enters it.
    #[inline(always)]
    pub fn start(&self, link: LinkId, depart_s: f64) -> f64 {
        self.once_open(link, depart_s + self.delay(self.origin(link), ARRIVAL, depart_s))
    }

    /// When a vehicle that enters a link at `entry_s` enters the next, or arrives if there is none.
    #[inline(always)]
    pub fn cross(&self, link: LinkId, next: Option<LinkId>, entry_s: f64) -> f64 {
        let place = self.link(link);
        let left = entry_s + place.free_time + self.delay(place, self.turns.exit(next), entry_s);
        next.map_or(left, |next| self.once_open(next, left))
    }

    /// The first time from `now` on at which a link is open.
    #[inline(always)]
    pub(super) fn once_open(&self, link: LinkId, now: f64) -> f64 {
        if !self.link(link).is_ever_closed {
            return now;
        }
        self.closures.iter().filter(|closure| closure.link == link).fold(now, |now, closure| {
            if (closure.from_s..closure.to_s).contains(&now) {
                closure.to_s.min(NEVER_S)
            } else {
                now
            }
        })
    }

    #[inline(always)]
    pub(super) fn link(&self, link: LinkId) -> &Place {
        &self.places[link.index()]
    }

    #[inline(always)]
    pub(super) fn origin(&self, link: LinkId) -> &Place {
        &self.places[self.places.len() / 2 + link.index()]
    }

    /// An exit's delay in each bin of its place's span.
    #[inline(always)]
    pub(super) fn delays(&self, place: &Place, exit: usize) -> &[f32] {
        &self.delays[place.offset + exit * place.bins as usize..][..place.bins as usize]
    }

    #[inline(always)]
    fn delay(&self, place: &Place, exit: usize, entry_s: f64) -> f64 {
        let position = entry_s * (1.0 / BIN_S) - place.start();
        if !(position >= 0.0 && position < f64::from(place.bins) - 1.0) {
            return 0.0;
        }
        let bin = position as u32;
        let cell = place.offset + exit * place.bins as usize + bin as usize;
        let (before, after) = (f64::from(self.delays[cell]), f64::from(self.delays[cell + 1]));
        before + (position - f64::from(bin)) * (after - before)
    }

    fn exit_count(&self, place: usize) -> usize {
        if place < self.turns.link_count() { self.turns.exit_count(place) } else { 1 }
    }

    /// Makes room for the places' spans, with no delay in them.
    fn lay_out(&mut self, spans: impl Iterator<Item = Range<u32>>) {
        let mut cells = 0;
        for (index, span) in spans.enumerate() {
            let exits = self.exit_count(index);
            let place = &mut self.places[index];
            (place.offset, place.first_bin, place.bins) = (cells, span.start, span.len() as u32);
            cells += exits * span.len();
        }
        self.delays = vec![0.0; cells];
    }

    #[inline(always)]
    fn for_each_stay(
        &self,
        fleet: &Fleet,
        loading: &NetworkLoading,
        vehicles: Range<usize>,
        mut visit: impl FnMut(Stay),
    ) {
        for index in vehicles {
            let vehicle = &fleet.vehicles[index];
            let mut links = fleet.links(vehicle.route);
            let Some(mut link) = links.next() else { continue };
            let (mut place, mut exit, mut entered) =
                (self.turns.link_count() + link.index(), ARRIVAL, vehicle.depart_s);
            for &left in loading.entries(index).iter().take_while(|entry| entry.is_finite()) {
                visit(Stay { place, exit, entered, left });
                let next = links.next();
                (place, exit, entered) = (link.index(), self.turns.exit(next), left);
                link = next.unwrap_or(link);
            }
            if entered <= loading.end_s {
                let left = loading.arrivals[index].min(loading.end_s);
                visit(Stay { place, exit, entered, left });
            }
        }
    }

    /// Per place, the bins from just before the first delay until the last one has run out.
    fn delayed_spans(
        &self,
        fleet: &Fleet,
        loading: &NetworkLoading,
        vehicles: Range<usize>,
    ) -> Vec<Range<u32>> {
        let mut extremes = vec![[f64::INFINITY, f64::MIN]; self.places.len()];
        self.for_each_stay(fleet, loading, vehicles, |stay| {
            let delay_end = stay.left - self.places[stay.place].free_time;
            let is_delayed = delay_end - stay.entered > LEAST_DELAY_S;
            let [from, to] = &mut extremes[stay.place];
            *from = if is_delayed && stay.entered < *from { stay.entered } else { *from };
            *to = if is_delayed && delay_end > *to { delay_end } else { *to };
        });
        let span = |[from, to]: [f64; 2]| {
            if from < to { bin_of(from).saturating_sub(1)..bin_of(to) + 3 } else { 0..0 }
        };
        extremes.into_iter().map(span).collect()
    }

    /// Per cell of the delays, how many vehicles entered, and their delays added up.
    fn totals(
        &self,
        fleet: &Fleet,
        loading: &NetworkLoading,
        vehicles: Range<usize>,
    ) -> Vec<[f32; 2]> {
        let mut totals = vec![[0.0; 2]; self.delays.len()];
        self.for_each_stay(fleet, loading, vehicles, |stay| {
            let place = &self.places[stay.place];
            let bin = bin_of(stay.entered).wrapping_sub(place.first_bin);
            if bin < place.bins {
                let [count, sum] =
                    &mut totals[place.offset + stay.exit * place.bins as usize + bin as usize];
                *count += 1.0;
                *sum += (stay.left - stay.entered - place.free_time).max(0.0) as f32;
            }
        });
        totals
    }

    /// Sets a place's delays from the totals.
    fn fill(&mut self, index: usize, roads: &Roadways, totals: &[[f32; 2]]) {
        let Place { offset, bins, .. } = self.places[index];
        let (bins, exits) = (bins as usize, self.exit_count(index));
        // Per exit, the exit whose queue it waits in.
        let queues: Vec<_> = if bins > 0 && index < self.turns.link_count() {
            let turns = roads.turn_queues.exits(index as u32);
            let queue = |turn| (roads.turn_queues.queue(turn) - turns.start) as usize;
            turns.clone().take(exits).map(queue).collect()
        } else {
            vec![0; exits]
        };
        let mut quickest = vec![f32::NAN; exits];
        for bin in 0..bins {
            // The mean over no vehicles is NaN, which `min` and `max` pass over.
            let cell = |exit: usize| offset + exit * bins + bin;
            let mean = |exit: usize| totals[cell(exit)][1] / totals[cell(exit)][0];
            quickest.fill(f32::NAN);
            for (exit, &queue) in queues.iter().enumerate() {
                quickest[queue] = quickest[queue].min(mean(exit));
            }
            for (exit, &queue) in queues.iter().enumerate() {
                let earlier = if bin > 0 { self.delays[cell(exit) - 1] } else { 0.0 };
                let delay = mean(exit).max(quickest[queue]).max(0.0);
                self.delays[cell(exit)] = delay.max(earlier - BIN_S as f32);
            }
        }
    }
}

#[inline(always)]
fn bin_of(time_s: f64) -> u32 {
    (time_s * (1.0 / BIN_S) + (ZERO_BIN + 0.5)) as u32
}

fn union(first: Range<u32>, second: Range<u32>) -> Range<u32> {
    match (first.is_empty(), second.is_empty()) {
        (true, _) => second,
        (_, true) => first,
        _ => first.start.min(second.start)..first.end.max(second.end),
    }
}
