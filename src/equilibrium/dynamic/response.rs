//! How travel times would answer if some vehicles changed their routes.
//!
//! Around a measured loading, each link's inflow gate is taken as a point queue (Vickrey, 1969), and
//! so is each turn onto a congested link. Added vehicles first use up a queue's spare capacity, and
//! the rest delay all who follow, by Lindley's (1952) recursion. Removed ones shorten it until it is
//! empty. A turn's capacity is its measured flow while it queues, and otherwise the share that the
//! merge would give it. The model is rough, but it stops everyone taking the same way round a queue.

use super::Problem;
use super::waits::SAME_QUEUE_S;
use crate::model::delay::DelayFunction;
use crate::model::network::LinkId;
use crate::vehicles::{Fleet, LinkModel, NetworkLoading, Valuation};

const BIN_S: f64 = 60.0;
/// Bins are widened on a day that would have more links times bins than this.
const MOST_CELLS: f64 = 1e7;
/// The model runs on for this long after the last arrival, and at most this long after the last
/// departure.
const AFTER_ARRIVALS_S: f64 = 1200.0;
const AFTER_DEPARTURES_S: f64 = 7200.0;
/// A turn is queueing if this many cars wait at it on average, and its next link is congested if
/// this many do.
const QUEUEING_CARS: f32 = 1.5;
const CONGESTED_CARS: f32 = 4.0;
/// A gate is saturated within this fraction of its capacity.
const SLACK: f32 = 0.02;
/// No turn is taken to serve its cars further apart than this.
const LONGEST_HEADWAY_S: f32 = 30.0;
/// A queue that has spilled back is counted again at the link before, so each counts for less.
const SPILLBACK_WEIGHT: f32 = 0.5;

/// Those who entered a link, or made a turn, within a bin.
#[derive(Clone, Copy, Default)]
struct Counts {
    cars: f32,
    /// Their waits to do so, added up; and the same with their waits further back in that queue, and
    /// with those at the link's head if its exit is narrower than its entry, as at a signal.
    wait_s: f32,
    whole_wait_s: f32,
}

/// A point queue within a bin. Amounts are in cars.
#[derive(Clone, Copy, Default)]
struct Cell {
    spare: f32,
    /// The most that it can shrink by.
    queued: f32,
    headway_s: f32,
    added: f32,
    /// How much longer it is than it was measured.
    growth: f32,
}

/// Where a link's queues lie among the rows. Row 0 stands for any queue that has not changed.
#[derive(Clone, Copy, Default)]
struct Rows {
    gate: u32,
    /// The first of its turns: the start of a trip, and then one from each link that leads to it.
    turns: u32,
    /// Its own position among the turns onto the next link.
    approach: u32,
}

/// A vehicle's entry onto a link.
#[derive(Clone, Copy)]
struct Entry {
    link: LinkId,
    turn: u32,
    time_s: f64,
}

/// The changes of delay that the moves so far are expected to cause.
pub(super) struct Response<'a> {
    problem: Problem<'a>,
    start_s: f64,
    bin_s: f64,
    bins: usize,
    /// Link after link, bin after bin.
    inflows: Vec<Counts>,
    rows: Vec<Rows>,
    /// Row after row, bin after bin.
    cells: Vec<Cell>,
    extra_s: Vec<f32>,
    /// How much of its growth a queue carries into the next bin.
    persistence: f32,
    entries: [Vec<Entry>; 2],
}

impl<'a> Response<'a> {
    /// Around a loading of this fleet.
    pub fn new(problem: &Problem<'a>, fleet: &Fleet, loading: &NetworkLoading) -> Self {
        let (roads, links) = (problem.roads, problem.roads.link_count());
        let departures = || fleet.vehicles.iter().map(|vehicle| vehicle.depart_s);
        let start_s = departures().reduce(f64::min).unwrap_or(0.0);
        let last_arrival = loading.arrivals.iter().copied().fold(start_s, f64::max);
        let end_s = (last_arrival + AFTER_ARRIVALS_S)
            .min(departures().fold(start_s, f64::max) + AFTER_DEPARTURES_S);
        let bin_s = BIN_S.max((end_s - start_s) * links as f64 / MOST_CELLS);
        let bins = ((end_s - start_s) / bin_s) as usize + 2;
        let mut approaches = vec![Vec::new(); problem.network.node_count()];
        let rows = problem.network.graph().edge_indices().map(|link| {
            let at_head = &mut approaches[problem.network.ends(link).1.index()];
            at_head.push(link);
            Rows { approach: at_head.len() as u32, ..Rows::default() }
        });
        let is_bpr = roads.settings.link_model == LinkModel::Bpr;
        let mut response = Self {
            problem: *problem,
            start_s,
            bin_s,
            bins,
            inflows: Vec::new(),
            rows: rows.collect(),
            cells: vec![Cell::default(); bins],
            extra_s: vec![0.0; bins],
            persistence: if is_bpr { (-bin_s / roads.settings.window_s).exp() as f32 } else { 1.0 },
            entries: Default::default(),
        };
        response.inflows = response.count(fleet, loading, links, |_, link| Some(link.index()));
        if !is_bpr {
            response.add_turn_queues(fleet, loading, &approaches);
        }
        response
    }

    /// A trip's cost and its arrival, with the delays that the moves so far add or take away.
    pub fn trip(&self, valuation: &Valuation, route: &[LinkId], depart_s: f64) -> (f64, f64) {
        let (mut extra_s, mut charges) = (0.0, 0.0);
        let arrival = self.follow(valuation, route, depart_s, |entry| {
            let (bin, beyond) = self.position(entry.time_s);
            for row in [self.rows[entry.link.index()].gate, entry.turn] {
                let around = &self.extra_s[row as usize * self.bins + bin..][..2];
                extra_s += around[0] + beyond * (around[1] - around[0]);
            }
            charges += valuation.on_entry(entry.link, entry.time_s);
        });
        let arrive_s = arrival + f64::from(extra_s);
        ((arrive_s - depart_s) / self.problem.roads.seconds + charges, arrive_s)
    }

    /// Takes so many cars off one route, and puts so many on another.
    pub fn shift(&mut self, valuation: &Valuation, depart_s: f64, moves: [(&[LinkId], f32); 2]) {
        let mut entries = std::mem::take(&mut self.entries);
        for (entries, (route, cars)) in entries.iter_mut().zip(moves) {
            entries.clear();
            if cars > 0.0 {
                self.follow(valuation, route, depart_s, |entry| entries.push(entry));
            }
        }
        let ([off, on], [(_, removed), (_, added)]) = (&entries, moves);
        let shared = off.iter().zip(on).take_while(|(off, on)| off.link == on.link).count();
        let parts =
            [(&on[..shared], added - removed), (&off[shared..], -removed), (&on[shared..], added)];
        for (entries, cars) in parts.into_iter().filter(|part| part.1 != 0.0) {
            for entry in entries {
                let gate = self.gate_row(entry.link);
                for row in [gate, entry.turn].into_iter().filter(|&row| row > 0) {
                    self.add(row as usize, entry.time_s, cars);
                }
            }
        }
        self.entries = entries;
    }

    /// Visits a route's entries at their measured times, and returns its arrival.
    #[inline(always)]
    fn follow(
        &self,
        valuation: &Valuation,
        route: &[LinkId],
        depart_s: f64,
        mut visit: impl FnMut(Entry),
    ) -> f64 {
        let (mut time_s, mut before) = (valuation.profiles.start(route[0], depart_s), None);
        for (step, &link) in route.iter().enumerate() {
            visit(Entry { link, turn: self.turn_row(before, link).unwrap_or(0) as u32, time_s });
            time_s = valuation.profiles.cross(link, route.get(step + 1).copied(), time_s);
            before = Some(link);
        }
        time_s
    }

    /// The bin before a time, and how far the time lies towards the next.
    #[inline(always)]
    fn position(&self, time_s: f64) -> (usize, f32) {
        let position = ((time_s - self.start_s) / self.bin_s).clamp(0.0, self.bins as f64 - 1.001);
        (position as u32 as usize, (position - f64::from(position as u32)) as f32)
    }

    #[inline(always)]
    fn turn_row(&self, before: Option<LinkId>, link: LinkId) -> Option<usize> {
        let first = self.rows[link.index()].turns;
        (first > 0).then(|| {
            (first + before.map_or(0, |before| self.rows[before.index()].approach)) as usize
        })
    }

    /// Adds cars to a queue. They delay only that part of their own bin which comes after them.
    fn add(&mut self, row: usize, time_s: f64, cars: f32) {
        let (bin, beyond) = self.position(time_s + self.bin_s / 2.0);
        let cells = &mut self.cells[row * self.bins..][..self.bins];
        cells[bin].added += cars * (1.0 - beyond);
        cells[bin + 1].added += cars * beyond;
        let mut growth = if bin > 0 { cells[bin - 1].growth } else { 0.0 };
        let later = cells[bin..].iter_mut().zip(&mut self.extra_s[row * self.bins + bin..]);
        for (step, (cell, extra_s)) in later.enumerate() {
            growth = self.persistence * growth + cell.added;
            growth = if growth > cell.spare {
                growth - cell.spare
            } else {
                growth.clamp(-cell.queued, 0.0)
            };
            if growth == cell.growth && step > 0 {
                break;
            }
            (cell.growth, *extra_s) = (growth, growth * cell.headway_s);
        }
    }

    /// Counts every entry onto a link in the row that `row_of` gives it, from the link before.
    fn count(
        &self,
        fleet: &Fleet,
        loading: &NetworkLoading,
        rows: usize,
        row_of: impl Fn(Option<LinkId>, LinkId) -> Option<usize>,
    ) -> Vec<Counts> {
        let mut counts = vec![Counts::default(); rows * self.bins];
        for (index, vehicle) in fleet.vehicles.iter().enumerate() {
            let (mut before, mut last_s, mut whole_wait_s) = (None, vehicle.depart_s, 0.0);
            let mut narrowing: Option<usize> = None;
            for (link, &entry_s) in fleet.links(vehicle.route).zip(loading.entries(index)) {
                let exit_s = |before| self.problem.roads.lone_exit_s(before, Some(link), last_s);
                let wait_s = (entry_s - before.map_or(last_s, exit_s)).max(0.0) as f32;
                whole_wait_s =
                    wait_s + if wait_s > SAME_QUEUE_S as f32 { whole_wait_s } else { 0.0 };
                if let Some(cell) = narrowing.take() {
                    counts[cell].whole_wait_s += vehicle.size * wait_s;
                }
                if let Some(row) = row_of(before, link) {
                    let bin = self.position(entry_s + self.bin_s / 2.0).0;
                    let roads = self.problem.roads;
                    narrowing = roads.narrows(link).then_some(row * self.bins + bin);
                    let counts = &mut counts[row * self.bins + bin];
                    counts.cars += vehicle.size;
                    counts.wait_s += vehicle.size * wait_s;
                    counts.whole_wait_s += vehicle.size * whole_wait_s;
                }
                (before, last_s) = (Some(link), entry_s);
            }
        }
        counts
    }

    fn inflow(&self, link: LinkId) -> &[Counts] {
        &self.inflows[link.index() * self.bins..][..self.bins]
    }

    /// A link's gate, which is set up when it is first needed. It is 0 if the link never delays.
    #[inline(always)]
    fn gate_row(&mut self, link: LinkId) -> u32 {
        let is_bpr = self.problem.roads.settings.link_model == LinkModel::Bpr;
        if self.rows[link.index()].gate == 0 && (is_bpr || self.problem.roads.headway(link) > 0.0) {
            let gate = self.gate(link);
            self.rows[link.index()].gate = (self.cells.len() / self.bins) as u32;
            self.cells.extend(gate);
            self.extra_s.resize(self.cells.len(), 0.0);
        }
        self.rows[link.index()].gate
    }

    fn gate(&self, link: LinkId) -> Vec<Cell> {
        let Problem { network, roads, incidents, .. } = self.problem;
        let incidents: Vec<_> = incidents
            .iter()
            .filter(|incident| incident.link == link && incident.factor > 0.0)
            .collect();
        let cell = |(bin, inflow): (usize, &Counts)| {
            let time_s = self.start_s + bin as f64 * self.bin_s;
            let factor: f64 = (incidents.iter())
                .filter(|incident| (incident.from_s..incident.to_s).contains(&time_s))
                .map(|incident| incident.factor)
                .product();
            if roads.settings.link_model == LinkModel::Bpr {
                // A car raises the recent inflow, and so the delay. An empty link is about to fill.
                let (delay, per_rate) =
                    (&network.graph()[link].delay, roads.settings.capacity_period_s / factor);
                let flow = f64::from(inflow.cars) / self.bin_s * per_rate;
                let slope = delay.at(flow.max(delay.capacity().unwrap_or(0.0) / 2.0)).slope;
                let headway_s = (slope * roads.seconds * per_rate / roads.settings.window_s) as f32;
                return Cell { queued: f32::MAX, headway_s, ..Cell::default() };
            }
            let headway_s = (roads.headway(link) / factor) as f32;
            let spare = (1.0 - SLACK) * self.bin_s as f32 / headway_s.max(1e-6) - inflow.cars;
            if spare >= 1.0 || inflow.whole_wait_s == 0.0 {
                return Cell { spare: spare.max(0.0), headway_s, ..Cell::default() };
            }
            let queued = inflow.whole_wait_s / inflow.cars.max(1.0) / headway_s;
            Cell { queued, headway_s, ..Cell::default() }
        };
        self.inflow(link).iter().enumerate().map(cell).collect()
    }

    /// Gives a row to each turn onto a link that is ever congested.
    fn add_turn_queues(
        &mut self,
        fleet: &Fleet,
        loading: &NetworkLoading,
        approaches: &[Vec<LinkId>],
    ) {
        let (Problem { network, roads, .. }, bins, bin_s) =
            (self.problem, self.bins, self.bin_s as f32);
        let waiting = |counts: &Counts| counts.wait_s / bin_s;
        let approaches = |link: LinkId| &approaches[network.ends(link).0.index()];
        let congested: Vec<_> = (network.graph().edge_indices())
            .filter(|&link| self.inflow(link).iter().any(|counts| waiting(counts) > CONGESTED_CARS))
            .collect();
        let mut rows = 1;
        for &link in &congested {
            self.rows[link.index()].turns = rows as u32;
            rows += 1 + approaches(link).len();
        }
        let counts = self.count(fleet, loading, rows, |before, link| self.turn_row(before, link));
        self.cells.resize(rows * bins, Cell::default());
        self.extra_s.resize(rows * bins, 0.0);

        // Per link and bin, whether vehicles queue to enter it though its gate has time to spare.
        let mut is_full = vec![false; self.inflows.len()];
        for &link in &congested {
            for (bin, (gate, inflow)) in self.gate(link).iter().zip(self.inflow(link)).enumerate() {
                is_full[link.index() * bins + bin] =
                    gate.spare > 0.0 && waiting(inflow) > CONGESTED_CARS;
            }
        }
        for link in congested {
            let first = self.rows[link.index()].turns as usize;
            let turns =
                || [None].into_iter().chain(approaches(link).iter().copied().map(Some)).enumerate();
            // A merge is shared by capacity. An origin or a connector is as wide as the link.
            let width = |before: Option<LinkId>| {
                let road = before.filter(|&road| roads.headway(road) * roads.free_time(road) > 0.0);
                1.0 / roads.headway(road.unwrap_or(link)).max(0.01) as f32
            };
            for bin in 0..bins {
                let (cell, inflow) =
                    (|turn: usize| (first + turn) * bins + bin, self.inflow(link)[bin]);
                let (mut is_congested, mut queued_width, mut queued_flow) = (false, 0.0, 0.0);
                for (turn, before) in
                    turns().filter(|turn| waiting(&counts[cell(turn.0)]) > QUEUEING_CARS)
                {
                    let own = &counts[cell(turn)];
                    // In a shared lane, a minor turn mostly waits for the others' sake.
                    let is_cause = before.is_none_or(|before| roads.has_turn_queues(before))
                        || own.cars > inflow.cars / 2.0
                        || !is_full[link.index() * bins + bin];
                    is_congested |= is_cause && waiting(own) > CONGESTED_CARS;
                    (queued_width, queued_flow) =
                        (queued_width + width(before), queued_flow + own.cars);
                }
                for (turn, before) in turns() {
                    let own = counts[cell(turn)];
                    let headway_at = |cars: f32| (bin_s / cars).min(LONGEST_HEADWAY_S);
                    self.cells[cell(turn)] = if waiting(&own) > QUEUEING_CARS {
                        let spills =
                            before.is_some_and(|before| is_full[before.index() * bins + bin]);
                        let headway_s =
                            headway_at(own.cars) * if spills { SPILLBACK_WEIGHT } else { 1.0 };
                        Cell {
                            queued: own.wait_s / own.cars / headway_s,
                            headway_s,
                            ..Cell::default()
                        }
                    } else if is_congested {
                        let share = width(before) / (queued_width + width(before));
                        let headway_s = headway_at(own.cars.max(share * (queued_flow + own.cars)));
                        let spare = (bin_s / headway_s - own.cars).max(0.0);
                        Cell { spare, headway_s, ..Cell::default() }
                    } else {
                        Cell { spare: f32::MAX, ..Cell::default() }
                    };
                }
            }
        }
    }
}
