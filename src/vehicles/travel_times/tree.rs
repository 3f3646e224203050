//! Cheapest routes from one origin, for sixteen times of departure at once.
//!
//! The search corrects labels, in roughly the order of their costs (Dial's buckets). Each label has
//! a lane per departure, and the lanes move through the arithmetic together. It is exact where cost
//! is time, since nobody overtakes. With charges that change over the day, it can miss a dearer
//! start that would have met a lower charge.

use multiversion::multiversion;

use super::profiles::{BIN_S, Place, TravelTimeProfiles};
use super::turns::ARRIVAL;
use super::valuation::Valuation;
use crate::model::cost::is_closed;
use crate::model::network::{LinkId, NodeId};

/// How many departures are searched together.
pub(super) const WIDTH: usize = 16;
const BUCKETS: usize = 256;
/// The parent of a route's first link, and the bucket of a vertex that is in none.
const NONE: u32 = u32::MAX;
/// The parent in a lane that has not been reached.
const UNREACHED: u32 = NONE - 1;

pub(super) type PerDeparture = [f32; WIDTH];

/// The cheapest way found to enter a link.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Label {
    cost: PerDeparture,
    entry_s: PerDeparture,
    parent: [u32; WIDTH],
}

/// The cheapest way to a destination.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// Infinite where it is not reached within the limit.
    pub cost: PerDeparture,
    pub time_s: PerDeparture,
    last: [u32; WIDTH],
}

/// One search at a time, in memory that is used again.
pub(super) struct Tree<'a> {
    valuation: Valuation<'a>,
    /// A label means nothing unless its vertex is marked with the number of this search.
    labels: Vec<Label>,
    marks: Vec<u32>,
    search: u32,
    frontier: Frontier,
}

/// The vertices whose labels have improved since they were last scanned.
struct Frontier {
    buckets: Vec<Vec<u32>>,
    bucket_of: Vec<u32>,
    buckets_per_cost: f32,
    current: u32,
    waiting: usize,
}

impl Frontier {
    #[inline(always)]
    fn add(&mut self, vertex: u32, cost: f32) {
        let bucket = ((cost * self.buckets_per_cost) as u32)
            .clamp(self.current, self.current + BUCKETS as u32 - 1);
        let known = &mut self.bucket_of[vertex as usize];
        if bucket < *known {
            self.waiting += usize::from(*known == NONE);
            *known = bucket;
            self.buckets[bucket as usize % BUCKETS].push(vertex);
        }
    }
}

impl<'a> Tree<'a> {
    pub fn new(valuation: Valuation<'a>) -> Self {
        let Valuation { profiles, per_second, per_link, .. } = valuation;
        let free_cost =
            |link| profiles.link(LinkId::new(link)).free_time * per_second[link] + per_link[link];
        let mut costs: Vec<_> = (0..profiles.turns.link_count())
            .step_by(profiles.turns.link_count() / 256 + 1)
            .map(free_cost)
            .filter(|&cost| cost > 0.0 && !is_closed(cost))
            .collect();
        costs.sort_by(f64::total_cmp);
        let (median, count) = (costs.get(costs.len() / 2), profiles.turns.vertex_count());
        let unreached = Label { cost: [0.0; WIDTH], entry_s: [0.0; WIDTH], parent: [NONE; WIDTH] };
        Self {
            valuation,
            labels: vec![unreached; count],
            marks: vec![0; count],
            search: 0,
            frontier: Frontier {
                buckets: vec![Vec::new(); BUCKETS],
                bucket_of: vec![NONE; count],
                buckets_per_cost: median.map_or(1.0, |median| (1.0 / median) as f32),
                current: 0,
                waiting: 0,
            },
        }
    }

    /// Finds, for each departure, every link that can be entered for less than its limit.
    pub fn grow(
        &mut self,
        origin: NodeId,
        departures: &PerDeparture,
        limits: &PerDeparture,
        with_u_turns: bool,
    ) {
        grow(self, origin, departures, limits, with_u_turns);
    }

    pub fn arrival(&self, destination: NodeId) -> Arrival {
        arrival(self, destination)
    }

    /// Replaces `route` by that of one departure, which must have reached its destination.
    pub fn trace(&self, arrival: &Arrival, lane: usize, route: &mut Vec<LinkId>) {
        route.clear();
        let mut vertex = arrival.last[lane];
        while vertex != NONE {
            route.push(self.valuation.profiles.turns.link(vertex));
            vertex = self.labels[vertex as usize].parent[lane];
        }
        route.reverse();
    }

    /// The cost so far of those who have entered a link, with all that it costs besides its time.
    #[inline(always)]
    fn cost_on_entry(&self, link: LinkId, label: &Label) -> PerDeparture {
        let fixed = self.valuation.per_link[link.index()] as f32;
        let mut cost = each(|i| label.cost[i] + fixed);
        if let Some((charges, weight)) = self.valuation.charges {
            let (values, per_second) = (charges.of(link), (1.0 / charges.period_s) as f32);
            // Periods are counted from 1 here, and 0 stands for any time before them.
            let before = (charges.start_s - charges.period_s) as f32;
            let positions = each(|i| (label.entry_s[i] - before) * per_second);
            let (period, _) = whole_parts(&positions, values.len() as f32 + 1.0);
            let mut charge = [0.0; WIDTH];
            for i in 0..WIDTH {
                charge[i] = *values.get(period[i].wrapping_sub(1) as usize).unwrap_or(&0.0);
            }
            cost = each(|i| cost[i] + (weight * charge[i]) as f32);
        }
        cost
    }

    /// Offers a vertex the way from `from`, which takes this long unless the vertex is closed.
    #[inline(always)]
    fn relax(&mut self, vertex: u32, from: &Label, mut seconds: PerDeparture, per_second: f32) {
        let profiles = self.valuation.profiles;
        let link = profiles.turns.link(vertex);
        if profiles.link(link).is_ever_closed {
            for (seconds, entry_s) in seconds.iter_mut().zip(from.entry_s) {
                let ready = f64::from(entry_s + *seconds);
                *seconds += (profiles.once_open(link, ready) - ready) as f32;
            }
        }
        let label = &mut self.labels[vertex as usize];
        let cost: PerDeparture = each(|i| from.cost[i] + seconds[i] * per_second);
        let known = label.cost;
        if (0..WIDTH).fold(false, |wins, i| wins | (cost[i] < known[i])) {
            *label = Label {
                cost: select(&cost, &known, cost, known),
                entry_s: select(
                    &cost,
                    &known,
                    each(|i| from.entry_s[i] + seconds[i]),
                    label.entry_s,
                ),
                parent: select(&cost, &known, from.parent, label.parent),
            };
            // The cheapest lane sets the order, improved or not, so that all go on in one wave.
            let is_reached = |i: usize| label.parent[i] != UNREACHED;
            let reached = each(|i| if is_reached(i) { label.cost[i] } else { f32::INFINITY });
            self.frontier.add(vertex, least(reached));
        }
    }

    /// A vertex's costs. Those that this search has not yet set start at the limits.
    #[inline(always)]
    fn known_cost(&mut self, vertex: u32, limits: &PerDeparture) -> PerDeparture {
        let label = &mut self.labels[vertex as usize];
        if std::mem::replace(&mut self.marks[vertex as usize], self.search) != self.search {
            (label.cost, label.parent) = (*limits, [UNREACHED; WIDTH]);
        }
        label.cost
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn grow(
    tree: &mut Tree,
    origin: NodeId,
    departures: &PerDeparture,
    limits: &PerDeparture,
    with_u_turns: bool,
) {
    let Valuation { profiles, per_second, .. } = tree.valuation;
    (tree.search, tree.frontier.current) = (tree.search + 1, 0);
    let start = Label { cost: [0.0; WIDTH], entry_s: *departures, parent: [NONE; WIDTH] };
    for &vertex in profiles.turns.starts(origin) {
        let link = profiles.turns.link(vertex);
        let wait = Clocks::new(profiles.origin(link), departures).seconds(profiles, ARRIVAL);
        tree.known_cost(vertex, limits);
        tree.relax(vertex, &start, wait, per_second[link.index()] as f32);
    }
    let mut batch = Vec::new();
    while tree.frontier.waiting > 0 {
        let current = tree.frontier.current;
        std::mem::swap(&mut batch, &mut tree.frontier.buckets[current as usize % BUCKETS]);
        tree.frontier.current += u32::from(batch.is_empty());
        for vertex in batch.drain(..) {
            if tree.frontier.bucket_of[vertex as usize] != current {
                continue;
            }
            tree.frontier.bucket_of[vertex as usize] = NONE;
            tree.frontier.waiting -= 1;
            let (link, label) = (profiles.turns.link(vertex), &tree.labels[vertex as usize]);
            let cost = tree.cost_on_entry(link, label);
            let from = Label { cost, entry_s: label.entry_s, parent: [vertex; WIDTH] };
            let (place, per_second) = (profiles.link(link), per_second[link.index()] as f32);
            let (clocks, free_cost) =
                (Clocks::new(place, &from.entry_s), place.free_time as f32 * per_second);
            for turn in profiles.turns.turns(vertex, with_u_turns) {
                // Most turns lose even without their delay, which is dearer to look up.
                let known = tree.known_cost(turn.to, limits);
                if (0..WIDTH).fold(false, |wins, i| wins | (cost[i] + free_cost < known[i])) {
                    let seconds = clocks.seconds(profiles, turn.exit as usize);
                    tree.relax(turn.to, &from, seconds, per_second);
                }
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn arrival(tree: &Tree, destination: NodeId) -> Arrival {
    let Valuation { profiles, per_second, .. } = tree.valuation;
    let mut best =
        Arrival { cost: [f32::INFINITY; WIDTH], time_s: [0.0; WIDTH], last: [NONE; WIDTH] };
    for &vertex in profiles.turns.ends(destination) {
        if tree.marks[vertex as usize] != tree.search {
            continue;
        }
        let (link, label) = (profiles.turns.link(vertex), &tree.labels[vertex as usize]);
        let seconds = Clocks::new(profiles.link(link), &label.entry_s).seconds(profiles, ARRIVAL);
        let (on_entry, per_second) =
            (tree.cost_on_entry(link, label), per_second[link.index()] as f32);
        let cost = each(|i| {
            let cost = on_entry[i] + seconds[i] * per_second;
            if label.parent[i] == UNREACHED { f32::INFINITY } else { cost }
        });
        best = Arrival {
            cost: select(&cost, &best.cost, cost, best.cost),
            time_s: select(&cost, &best.cost, each(|i| label.entry_s[i] + seconds[i]), best.time_s),
            last: select(&cost, &best.cost, [vertex; WIDTH], best.last),
        };
    }
    best
}

/// Where the times of entry fall among a place's bins.
struct Clocks<'a> {
    place: &'a Place,
    bin: [u32; WIDTH],
    beyond: PerDeparture,
}

impl<'a> Clocks<'a> {
    #[inline(always)]
    fn new(place: &'a Place, entry_s: &PerDeparture) -> Self {
        let (first, last) = (place.start() as f32, place.bins as f32 - 1.0);
        let position: PerDeparture = each(|i| {
            let position = entry_s[i] * (1.0 / BIN_S) as f32 - first;
            lesser(if position > 0.0 { position } else { 0.0 }, last)
        });
        let (bin, whole) = whole_parts(&position, last - 1.0);
        Self { place, bin, beyond: each(|i| position[i] - whole[i]) }
    }

    /// How long it takes to leave by an exit.
    #[inline(always)]
    fn seconds(&self, profiles: &TravelTimeProfiles, exit: usize) -> PerDeparture {
        let free_time = self.place.free_time as f32 + profiles.constant(self.place, exit);
        if self.place.bins == 0 {
            return [free_time; WIDTH];
        }
        let delays = profiles.delays(self.place, exit);
        let (mut around, last) = ([[0.0; 2]; WIDTH], delays.len().saturating_sub(2));
        for (around, &bin) in around.iter_mut().zip(&self.bin) {
            *around = *delays[(bin as usize).min(last)..].first_chunk().unwrap_or(&[0.0; 2]);
        }
        each(|i| free_time + (around[i][0] + self.beyond[i] * (around[i][1] - around[i][0])))
    }
}

/// The whole parts of numbers, from 0 to `most`, as integers and as numbers. A whole number may give
/// the one below it.
#[inline(always)]
fn whole_parts(numbers: &PerDeparture, most: f32) -> ([u32; WIDTH], PerDeparture) {
    /// Adding this leaves the nearest integer in the low bits, which is quicker than a cast.
    const ROUNDER: f32 = (1 << 23) as f32;
    let rounded = each(|i| {
        let below = lesser(numbers[i] - 0.5, most);
        ROUNDER + if below > 0.0 { below } else { 0.0 }
    });
    (each(|i| rounded[i].to_bits() - ROUNDER.to_bits()), each(|i| rounded[i] - ROUNDER))
}

/// A value per lane. The standard library's `from_fn` is not always inlined, and then not vectorised.
#[inline(always)]
fn each<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; WIDTH] {
    let mut values = [T::default(); WIDTH];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// `new` in the lanes where `cost` is below `known`, and `old` in the others.
#[inline(always)]
fn select<T: Copy + Default>(
    cost: &PerDeparture,
    known: &PerDeparture,
    new: [T; WIDTH],
    old: [T; WIDTH],
) -> [T; WIDTH] {
    each(|i| {
        let (new, old) = (new[i], old[i]);
        if cost[i] < known[i] { new } else { old }
    })
}

#[inline(always)]
fn lesser(first: f32, second: f32) -> f32 {
    if first < second { first } else { second }
}

/// The least of costs. Their bits sort as they do, and integers may be compared in any order.
#[inline(always)]
fn least(costs: PerDeparture) -> f32 {
    f32::from_bits(costs.iter().fold(u32::MAX, |least, cost| least.min(cost.to_bits())))
}
