//! The cheapest route of each of many trips.

use std::sync::Mutex;

use rayon::prelude::*;

use super::profiles::BIN_S;
use super::tree::{Tree, WIDTH};
use super::valuation::Valuation;
use crate::model::cost::is_closed;
use crate::model::network::{LinkId, NodeId};

/// A route is clearly cheaper than another if it costs less than this fraction of it.
const CLEARLY: f64 = 1.0 - 1e-5;
/// A tree for a nearby departure reaches this far past a trip's bound, as costs change in between.
const REACH: f64 = 1.1;

/// A trip that looks for a route.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct TripQuery {
    pub origin: NodeId,
    pub destination: NodeId,
    pub depart_s: f64,
    /// The cost to beat, such as that of its present route. It may be infinite.
    pub bound: f64,
}

type Found = (f64, Option<Vec<LinkId>>);

impl Valuation<'_> {
    /// For each trip, its least cost, which is at most its bound, and the route if that is clearly
    /// cheaper than the bound. The trips of one origin should be adjacent.
    ///
    /// Where an origin's trips leave more than twice a minute, routes are found for every half
    /// minute, and each trip tries those on either side of it at its own departure.
    pub fn search(&self, trips: &[TripQuery]) -> Vec<(f64, Option<Vec<LinkId>>)> {
        self.search_every(BIN_S / 2.0, trips)
    }

    /// The same, with routes found for departures `spacing_s` apart; at 0, for each trip's own.
    pub fn search_every(
        &self,
        spacing_s: f64,
        trips: &[TripQuery],
    ) -> Vec<(f64, Option<Vec<LinkId>>)> {
        let mut found: Vec<Found> = trips.iter().map(|trip| (trip.bound, None)).collect();
        let (mut rest, idle_trees) = (&mut found[..], Mutex::new(Vec::new()));
        let origins: Vec<_> = trips
            .chunk_by(|a, b| a.origin == b.origin)
            .map(|trips| (trips, rest.split_off_mut(..trips.len()).unwrap_or_default()))
            .collect();
        origins.into_par_iter().with_max_len(1).for_each(|(trips, found)| {
            let idle = idle_trees.lock().ok().and_then(|mut trees| trees.pop());
            let mut tree = idle.unwrap_or_else(|| Tree::new(*self));
            let origin = trips[0].origin;
            let needs_u_turn = (self.profiles.turns)
                .needs_u_turn(origin, |link| !is_closed(self.per_link[link.index()]));
            let (mut forward, mut turning) = (Vec::new(), Vec::new());
            for (index, trip) in trips.iter().enumerate().filter(|(_, trip)| trip.bound > 0.0) {
                if trip.destination == origin {
                    found[index] = (0.0, Some(Vec::new()));
                } else {
                    if needs_u_turn(trip.destination) { &mut turning } else { &mut forward }
                        .push(index);
                }
            }
            for (members, with_u_turns) in [(forward, false), (turning, true)] {
                let probes = probes(trips, &members, spacing_s);
                self.answer(&mut tree, trips, &probes, with_u_turns, found);
            }
            if let Ok(mut trees) = idle_trees.lock() {
                trees.push(tree);
            }
        });
        found
    }

    /// Grows the trees of one origin's probes, and gives each trip the best route among them.
    fn answer(
        &self,
        tree: &mut Tree,
        trips: &[TripQuery],
        probes: &[Probe],
        with_u_turns: bool,
        found: &mut [Found],
    ) {
        let by_departure: Vec<_> = probes.chunk_by(|a, b| a.depart_s == b.depart_s).collect();
        let (mut route, mut asked) = (Vec::new(), Vec::new());
        for lanes in by_departure.chunks(WIDTH) {
            let origin = trips[lanes[0][0].trip].origin;
            let starts = self.profiles.turns.starts(origin).iter();
            let per_second = starts.map(|&link| self.per_second[link as usize]).fold(0.0, f64::max);
            let (mut departures, mut limits) = ([0.0; WIDTH], [0.0_f32; WIDTH]);
            asked.clear();
            for (lane, probes) in lanes.iter().enumerate() {
                departures[lane] = probes[0].depart_s as f32;
                for probe in *probes {
                    let trip = &trips[probe.trip];
                    let shift_s = (trip.depart_s - probe.depart_s).abs();
                    let limit = if shift_s > 0.0 {
                        REACH * trip.bound + shift_s * per_second
                    } else {
                        trip.bound
                    };
                    limits[lane] = limits[lane].max(limit as f32);
                    asked.push((trip.destination, probe.trip as u32, lane as u8));
                }
            }
            tree.grow(origin, &departures, &limits, with_u_turns);
            asked.sort_unstable();
            for asked in asked.chunk_by(|a, b| a.0 == b.0) {
                let arrival = tree.arrival(asked[0].0);
                let mut tried = (u32::MAX, Vec::new());
                for &(_, index, lane) in asked {
                    let (trip, found) = (&trips[index as usize], &mut found[index as usize]);
                    let (lane, to_beat) = (usize::from(lane), found.0.min(CLEARLY * trip.bound));
                    let is_own_departure = lanes[lane][0].depart_s == trip.depart_s;
                    let most = if is_own_departure { to_beat } else { f64::INFINITY };
                    if f64::from(arrival.cost[lane]) >= most {
                        continue;
                    }
                    tree.trace(&arrival, lane, &mut route);
                    if (index, &route) == (tried.0, &tried.1) {
                        continue;
                    }
                    let cost = self.cost_of(&route, trip.depart_s);
                    if cost < to_beat {
                        *found = (cost, Some(route.clone()));
                    }
                    tried.0 = index;
                    std::mem::swap(&mut tried.1, &mut route);
                }
            }
        }
    }
}

/// A departure whose route a trip will try.
#[derive(Clone, Copy)]
struct Probe {
    depart_s: f64,
    trip: usize,
}

/// The trips' own departures, or the multiples of the spacing around them if those are fewer. They
/// are in the order of time.
fn probes(trips: &[TripQuery], members: &[usize], spacing_s: f64) -> Vec<Probe> {
    let mut own: Vec<_> =
        members.iter().map(|&trip| Probe { depart_s: trips[trip].depart_s, trip }).collect();
    own.sort_unstable_by_key(|probe| probe.depart_s.abs().to_bits());
    if spacing_s == 0.0 {
        return own;
    }
    let step_of = |probe: &Probe| (probe.depart_s / spacing_s) as u64;
    let mut spaced = Vec::with_capacity(2 * own.len());
    for between in own.chunk_by(|a, b| step_of(a) == step_of(b)) {
        for step in [step_of(&between[0]), step_of(&between[0]) + 1] {
            let depart_s = step as f64 * spacing_s;
            spaced.extend(between.iter().map(|probe| Probe { depart_s, ..*probe }));
        }
    }
    let departures = |probes: &[Probe]| probes.chunk_by(|a, b| a.depart_s == b.depart_s).count();
    if departures(&spaced) < departures(&own) { spaced } else { own }
}
