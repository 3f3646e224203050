//! The cheapest route of each of many trips.

use std::hash::Hasher;
use std::sync::Mutex;

use rayon::prelude::*;
use rustc_hash::{FxHashSet, FxHasher};

use super::profiles::BIN_S;
use super::tree::{Tree, WIDTH};
use super::valuation::Valuation;
use crate::math::floor;
use crate::model::cost::is_closed;
use crate::model::network::{LinkId, Network, NodeId};
use crate::vehicles::{Fleet, Vehicle};

/// A route is clearly cheaper than another if it costs less than this fraction of it.
const CLEARLY: f64 = 1.0 - 1e-5;
/// A tree for a nearby departure reaches this far past a trip's bound, as costs change in between.
const REACH: f64 = 1.1;
/// The bounds on the spacing of the departures in a rough search.
const ROUGH_SPACING_S: [f64; 2] = [240.0, 480.0];

/// A trip that looks for a route.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct TripQuery {
    pub origin: NodeId,
    pub destination: NodeId,
    pub depart_s: f64,
    /// The cost to beat, such as that of its present route. It may be infinite.
    pub bound: f64,
    /// The hash of its present route, which need not be costed again.
    present: Option<u64>,
}

impl TripQuery {
    /// A trip between an origin and a destination.
    pub fn new((origin, destination): (NodeId, NodeId), depart_s: f64, bound: f64) -> Self {
        Self { origin, destination, depart_s, bound, present: None }
    }
}

/// The positions of those of an origin's trips that can share a tree.
pub(super) struct Group {
    pub members: Vec<usize>,
    pub with_u_turns: bool,
}

type Found = (f64, Option<Vec<LinkId>>);

impl Valuation<'_> {
    /// Asks for a route that is cheaper than a vehicle's own.
    pub fn query(&self, network: &Network, fleet: &Fleet, vehicle: &Vehicle) -> TripQuery {
        let (links, depart_s) = (fleet.links(vehicle.route), vehicle.depart_s);
        let (first, last) = (links.clone().next(), links.clone().next_back());
        let ends =
            first.zip(last).map(|(first, last)| (network.ends(first).0, network.ends(last).1));
        let bound = self.cost_along(links.clone(), depart_s);
        TripQuery {
            present: Some(hash(links)),
            ..TripQuery::new(ends.unwrap_or_default(), depart_s, bound)
        }
    }

    /// For each trip, its least cost, which is at most its bound, and the route if that is clearly
    /// cheaper than the bound. The trips of one origin should be adjacent.
    ///
    /// Where an origin's trips leave more than twice a minute, routes are found for every half
    /// minute, and each trip tries those on either side of it at its own departure.
    pub fn search(&self, trips: &[TripQuery]) -> Vec<(f64, Option<Vec<LinkId>>)> {
        self.search_every(BIN_S / 2.0, trips)
    }

    /// The same, with routes found for departures four minutes apart, or up to eight if that lets one
    /// tree serve the whole day. It finds most of what there is to gain, at a fraction of the cost.
    pub fn search_roughly(&self, trips: &[TripQuery]) -> Vec<(f64, Option<Vec<LinkId>>)> {
        let times = || trips.iter().map(|trip| trip.depart_s);
        let span = times().fold(0.0, f64::max) - times().fold(0.0, f64::min);
        let ([least, most], covering) =
            (ROUGH_SPACING_S, (span / (WIDTH - 1) as f64).floor() + 1.0);
        self.search_every(covering.clamp(least, most), trips)
    }

    /// The same, with routes found for departures `spacing_s` apart; at 0, for each trip's own.
    pub fn search_every(
        &self,
        spacing_s: f64,
        trips: &[TripQuery],
    ) -> Vec<(f64, Option<Vec<LinkId>>)> {
        let mut found: Vec<Found> = trips.iter().map(|trip| (trip.bound, None)).collect();
        for (trip, found) in trips.iter().zip(&mut found) {
            if trip.bound > 0.0 && trip.destination == trip.origin {
                *found = (0.0, Some(Vec::new()));
            }
        }
        self.by_origin(
            trips,
            |trip| trip,
            &mut found,
            |tree, trips, group, found| {
                for batch in batches(trips, &group.members, spacing_s) {
                    self.answer(tree, trips, &batch, group.with_u_turns, found);
                }
            },
        );
        found
    }

    /// Lets `answer` fill in the results of each origin's trips, with a tree to work in.
    pub(super) fn by_origin<Q: Sync, R: Send>(
        &self,
        trips: &[Q],
        query: impl Fn(&Q) -> &TripQuery + Sync,
        mut results: &mut [R],
        answer: impl Fn(&mut Tree, &[Q], &Group, &mut [R]) + Sync,
    ) {
        let origins: Vec<_> = trips
            .chunk_by(|a, b| query(a).origin == query(b).origin)
            .map(|trips| (trips, results.split_off_mut(..trips.len()).unwrap_or_default()))
            .collect();
        let idle_trees = Mutex::new(Vec::new());
        origins.into_par_iter().with_max_len(1).for_each(|(trips, results)| {
            let idle = idle_trees.lock().ok().and_then(|mut trees| trees.pop());
            let mut tree = idle.unwrap_or_else(|| Tree::new(*self));
            let origin = query(&trips[0]).origin;
            let needs_u_turn = (self.profiles.turns)
                .needs_u_turn(origin, |link| !is_closed(self.per_link[link.index()]));
            let mut groups =
                [false, true].map(|with_u_turns| Group { members: Vec::new(), with_u_turns });
            for (index, trip) in trips.iter().map(&query).enumerate() {
                if trip.bound > 0.0 && trip.destination != origin {
                    groups[usize::from(needs_u_turn(trip.destination))].members.push(index);
                }
            }
            for group in groups.iter().filter(|group| !group.members.is_empty()) {
                answer(&mut tree, trips, group, results);
            }
            if let Ok(mut trees) = idle_trees.lock() {
                trees.push(tree);
            }
        });
    }

    /// Grows the trees of a batch of departures, and gives each trip the best route among them.
    fn answer(
        &self,
        tree: &mut Tree,
        trips: &[TripQuery],
        Batch { departures, probes }: &Batch,
        with_u_turns: bool,
        found: &mut [Found],
    ) {
        let origin = trips[0].origin;
        let starts = self.profiles.turns.starts(origin).iter();
        let per_second = starts.map(|&link| self.per_second[link as usize]).fold(0.0, f64::max);
        let mut limits = [0.0_f32; WIDTH];
        for &(trip, lane) in probes {
            let TripQuery { depart_s, bound, .. } = trips[trip];
            let shift_s = (depart_s - departures[lane]).abs();
            let limit = if shift_s > 0.0 { REACH * bound + shift_s * per_second } else { bound };
            limits[lane] = limits[lane].max(limit as f32);
        }
        tree.grow(origin, &departures.map(|time| time as f32), &limits, with_u_turns);

        let mut routes: [Vec<LinkId>; WIDTH] = Default::default();
        for probes in probes.chunk_by(|a, b| trips[a.0].destination == trips[b.0].destination) {
            let arrival = tree.arrival(trips[probes[0].0].destination);
            let (mut hashes, mut tried) = ([None; WIDTH], (usize::MAX, 0));
            for &(index, lane) in probes {
                let (trip, found) = (&trips[index], &mut found[index]);
                let to_beat = found.0.min(CLEARLY * trip.bound);
                let most = if departures[lane] == trip.depart_s { to_beat } else { f64::INFINITY };
                if f64::from(arrival.cost[lane]) >= most {
                    continue;
                }
                let route = &mut routes[lane];
                let hash = *hashes[lane].get_or_insert_with(|| {
                    tree.trace(&arrival, lane, route);
                    hash(route.iter().copied())
                });
                if trip.present == Some(hash) || tried == (index, hash) {
                    continue;
                }
                tried = (index, hash);
                let cost = self.cost_of(route, trip.depart_s);
                if cost < to_beat {
                    *found = (cost, Some(route.clone()));
                }
            }
        }
    }
}

fn hash(links: impl Iterator<Item = LinkId>) -> u64 {
    let mut hasher = FxHasher::default();
    links.for_each(|link| hasher.write_usize(link.index()));
    hasher.finish()
}

/// Departures that are searched together.
#[derive(Default)]
struct Batch {
    departures: [f64; WIDTH],
    /// Each trip that will try the route of one of them, and which.
    probes: Vec<(usize, usize)>,
}

/// The trips' own departures, or the multiples of the spacing around them if those are fewer.
fn batches(trips: &[TripQuery], members: &[usize], spacing_s: f64) -> Vec<Batch> {
    // Adding zero makes a negative zero positive.
    let times = || members.iter().map(|&trip| trips[trip].depart_s + 0.0);
    let mut steps = FxHashSet::default();
    if spacing_s > 0.0 {
        steps.extend(times().map(|time| floor(time / spacing_s)));
        steps.extend(steps.clone().into_iter().map(|step| step + 1));
    }
    let mut own = FxHashSet::default();
    let are_fewer = times().all(|time| {
        own.insert(time.to_bits());
        spacing_s == 0.0 || own.len() <= steps.len()
    });
    let mut departures: Vec<_> = match are_fewer {
        true => own.into_iter().map(f64::from_bits).collect(),
        false => steps.into_iter().map(|step| step as f64 * spacing_s).collect(),
    };
    departures.sort_unstable_by(f64::total_cmp);

    let batch = |times: &[f64]| {
        let mut batch = Batch::default();
        batch.departures[..times.len()].copy_from_slice(times);
        batch
    };
    let mut batches: Vec<_> = departures.chunks(WIDTH).map(batch).collect();
    for (&trip, time) in members.iter().zip(times()) {
        let after = departures.partition_point(|&searched| searched <= time).max(1);
        for position in after - 1..(after + usize::from(!are_fewer)).min(departures.len()) {
            batches[position / WIDTH].probes.push((trip, position % WIDTH));
        }
    }
    batches
}
