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
/// The wait for green of a vehicle that comes at any time counts as this many measured ones.
const PRIOR_VEHICLES: f32 = 5.0;
/// At a signal, or where a road gives way, this much of a delay may be luck: the moment in the cycle,
/// or a gap. It is averaged with that of so many bins on either side.
const LUCK_S: f32 = 30.0;
const SMOOTHED_BINS: usize = 7;
/// A shorter delay is only rounding.
const LEAST_DELAY_S: f64 = 1e-3;
/// When a link that is closed for good is taken to open, which keeps every cost finite.
const NEVER_S: f64 = 4.0 * TIME_LIMIT;

/// The time from entering a link to entering the next, by turn and by time of entry, and the wait
/// to start on each link. Between the minutes it runs in straight lines, and nobody overtakes.
///
/// A turn that nobody made in a minute takes as long as the quickest turn that shares its queue, or
/// else the link's free time. On top of that, each turn has a constant: its penalty, and its mean wait
/// for green over the day. Nobody can time a trip to meet one green, so that wait is not kept by the minute.
#[derive(Debug, Clone)]
pub struct TravelTimeProfiles {
    pub(super) turns: Arc<TurnGraph>,
    /// The links, and then the queue at the origin of each.
    places: Vec<Place>,
    /// Place after place, and exit after exit, the delay in each bin of the place's span.
    delays: Vec<f32>,
    /// Per turn of the roads, its constant. It is empty if none has any.
    constants: Vec<f32>,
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
    /// The turn of its first exit. An origin has that of the start of a trip, which has no constant.
    first_turn: u32,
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

/// One vehicle's stay in a place. It is taken to have `left` sooner by its penalty and its `red`.
struct Stay {
    place: usize,
    exit: usize,
    entered: f64,
    left: f64,
    red: f64,
}

impl TravelTimeProfiles {
    /// The times on an empty network. A closed link is waited for.
    pub fn free_flow(turns: &Arc<TurnGraph>, roads: &Roadways, incidents: &[Incident]) -> Self {
        let mut places = vec![Place::default(); 2 * turns.link_count()];
        for (link, place) in places[..turns.link_count()].iter_mut().enumerate() {
            place.free_time = roads.free_time(LinkId::new(link));
            place.first_turn = roads.turn_queues.exits(link as u32).start;
        }
        let rules = &roads.rules;
        let constant = |turn: u32| {
            (rules.penalty_s(turn) + rules.greens(turn).map_or(0.0, |own| own.mean_wait_s())) as f32
        };
        let has_constants = rules.has_penalties() || rules.has_signals();
        let count = if has_constants { roads.turn_queues.count() as u32 } else { 0 };
        let constants = (0..count).map(constant).collect();
        let mut closures: Vec<_> =
            incidents.iter().copied().filter(|incident| incident.factor == 0.0).collect();
        closures.sort_by(|a, b| a.from_s.total_cmp(&b.from_s));
        closures.iter().for_each(|closure| places[closure.link.index()].is_ever_closed = true);
        Self { turns: turns.clone(), places, delays: Vec::new(), constants, closures }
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
        let spans = |vehicles| profiles.delayed_spans(roads, fleet, loading, vehicles);
        let (first, second) = rayon::join(|| spans(halves[0].clone()), || spans(halves[1].clone()));
        profiles.lay_out(first.into_iter().zip(second).map(|(a, b)| union(a, b)));

        let totals = |vehicles| profiles.totals(roads, fleet, loading, vehicles);
        let (mut sums, more) =
            rayon::join(|| totals(halves[0].clone()), || totals(halves[1].clone()));
        sums.par_iter_mut().zip(more).with_min_len(1 << 16).for_each(|(sum, more)| {
            *sum = [sum[0] + more[0], sum[1] + more[1]];
        });
        (0..profiles.places.len()).for_each(|place| profiles.fill(place, roads, &sums));
        let reds = (0..).zip(&mut profiles.constants).zip(&sums[profiles.delays.len()..]);
        for ((turn, constant), &[count, red]) in reds {
            let penalty = roads.rules.penalty_s(turn) as f32;
            *constant =
                penalty + (red + PRIOR_VEHICLES * (*constant - penalty)) / (count + PRIOR_VEHICLES);
        }
        profiles
    }

    /// `self = keep * self + weight * other`, where `keep + weight = 1`. The closures become those
    /// of `other`.
    pub fn blend(&mut self, keep: f64, weight: f64, other: &Self) {
        let mut blended = Self {
            turns: other.turns.clone(),
            places: other.places.clone(),
            delays: Vec::new(),
            constants: (self.constants.iter().zip(&other.constants))
                .map(|(own, new)| own + weight as f32 * (new - own))
                .collect(),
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
        let (place, exit) = (self.link(link), self.turns.exit(next));
        let least = place.free_time + f64::from(self.constant(place, exit));
        let left = entry_s + least + self.delay(place, exit, entry_s);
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

    #[inline(always)]
    pub(super) fn constant(&self, place: &Place, exit: usize) -> f32 {
        self.constants.get(place.first_turn as usize + exit).copied().unwrap_or(0.0)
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
        roads: &Roadways,
        fleet: &Fleet,
        loading: &NetworkLoading,
        vehicles: Range<usize>,
        mut visit: impl FnMut(Stay),
    ) {
        let stay = |place: usize, exit: usize, entered: f64, left: f64| {
            if self.constants.is_empty() {
                return Stay { place, exit, entered, left, red: 0.0 };
            }
            let Place { first_turn, free_time, .. } = self.places[place];
            let turn = first_turn + exit as u32;
            let penalty = roads.rules.penalty_s(turn);
            let red = roads.rules.red_s(turn, entered + free_time + penalty);
            Stay { place, exit, entered, left: left - penalty - red, red }
        };
        for index in vehicles {
            let vehicle = &fleet.vehicles[index];
            let mut links = fleet.links(vehicle.route);
            let Some(mut link) = links.next() else { continue };
            let (mut place, mut exit, mut entered) =
                (self.turns.link_count() + link.index(), ARRIVAL, vehicle.depart_s);
            for &left in loading.entries(index).iter().take_while(|entry| entry.is_finite()) {
                visit(stay(place, exit, entered, left));
                let next = links.next();
                (place, exit, entered) = (link.index(), self.turns.exit(next), left);
                link = next.unwrap_or(link);
            }
            if entered <= loading.end_s {
                let left = loading.arrivals[index].min(loading.end_s);
                visit(stay(place, exit, entered, left));
            }
        }
    }

    /// Per place, the bins from just before the first delay until the last one has run out.
    fn delayed_spans(
        &self,
        roads: &Roadways,
        fleet: &Fleet,
        loading: &NetworkLoading,
        vehicles: Range<usize>,
    ) -> Vec<Range<u32>> {
        let mut extremes = vec![[f64::INFINITY, f64::MIN]; self.places.len()];
        self.for_each_stay(roads, fleet, loading, vehicles, |stay| {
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

    /// Per cell of the delays, how many vehicles entered, and their delays added up. With signals,
    /// the same follows per turn for the waits for green.
    fn totals(
        &self,
        roads: &Roadways,
        fleet: &Fleet,
        loading: &NetworkLoading,
        vehicles: Range<usize>,
    ) -> Vec<[f32; 2]> {
        let turns = if roads.rules.has_signals() { self.constants.len() } else { 0 };
        let mut totals = vec![[0.0; 2]; self.delays.len() + turns];
        self.for_each_stay(roads, fleet, loading, vehicles, |stay| {
            let place = &self.places[stay.place];
            if turns > 0 {
                let [count, sum] =
                    &mut totals[self.delays.len() + place.first_turn as usize + stay.exit];
                (*count, *sum) = (*count + 1.0, *sum + stay.red as f32);
            }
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
        let first_turn = self.places[index].first_turn;
        let is_controlled = |exit: usize| roads.rules.control(first_turn + exit as u32).is_some();
        if bins > 0 && (0..exits).any(is_controlled) {
            let cells = offset..offset + exits * bins;
            return fill_smoothly(&mut self.delays[cells.clone()], &totals[cells], &queues);
        }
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

/// Sets the delays of a link with a signal or a duty to give way. `queues` has each exit's queue.
/// The vehicles of a turn's whole queue together count as one more of its own.
fn fill_smoothly(delays: &mut [f32], totals: &[[f32; 2]], queues: &[usize]) {
    let bins = delays.len() / queues.len();
    let mut near = vec![[0.0; 2]; totals.len()];
    for (near, totals) in near.chunks_mut(bins).zip(totals.chunks(bins)) {
        for (bin, &[count, sum]) in totals.iter().enumerate().filter(|own| own.1[0] > 0.0) {
            let (first, luck) = (bin.saturating_sub(SMOOTHED_BINS), sum.min(count * LUCK_S));
            for (other, near) in
                near.iter_mut().enumerate().take(bin + SMOOTHED_BINS + 1).skip(first)
            {
                let weight = 1.0 - bin.abs_diff(other) as f32 / (SMOOTHED_BINS + 1) as f32;
                *near = [near[0] + weight * count, near[1] + weight * luck];
            }
        }
    }
    // The first bin and the last stay without delay, as they do on any link.
    for bin in 1..bins - 1 {
        let mean = |exit: usize| totals[exit * bins + bin][1] / totals[exit * bins + bin][0];
        for (exit, &queue) in queues.iter().enumerate() {
            let (mut pooled, mut quickest) = ([0.0; 2], f32::NAN);
            for other in (0..queues.len()).filter(|&other| queues[other] == queue) {
                pooled = [0, 1].map(|part| pooled[part] + near[other * bins + bin][part]);
                quickest = quickest.min(mean(other));
            }
            let (cell, usual) = (exit * bins + bin, pooled[1] / pooled[0].max(1.0));
            let luck = (near[cell][1] + usual) / (near[cell][0] + 1.0);
            let rest = (mean(exit).max(quickest) - LUCK_S).max(0.0);
            delays[cell] = (luck + rest).max(delays[cell - 1] - BIN_S as f32);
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
