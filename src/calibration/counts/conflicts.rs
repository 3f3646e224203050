//! Counts that no trips could all match, because vehicles neither appear nor vanish on the way.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Counts;
use super::fit::{GOOD_GEH, geh};
use crate::model::network::{LinkId, Network, NodeId};
use crate::routing::game::Game;

/// Counters err by about this fraction, so a smaller difference is no contradiction.
const COUNTING_ERROR: f64 = 0.1;

impl Counts {
    /// The lines of each set of counts that contradict each other.
    pub fn conflicts(&self, game: &Game) -> Vec<Vec<usize>> {
        let network = game.network();
        let pairs = game.demand().pairs().iter();
        let mut is_trip_end = vec![false; network.node_count()];
        pairs
            .flat_map(|pair| [pair.origin, pair.destination])
            .for_each(|node| is_trip_end[node.index()] = true);
        let junctions = || network.graph().node_indices().filter(|node| !is_trip_end[node.index()]);
        let stretch_of = stretches(network, junctions());
        let exceeds = |more: f64, less: f64, hours| {
            more > (1.0 + COUNTING_ERROR) * less && geh(more, less, hours) > GOOD_GEH
        };

        // Vehicles take time to drive along a stretch, so counts by period compare only on one link.
        let (mut conflicts, mut first_at) = (Vec::new(), FxHashMap::default());
        for count in &self.rows {
            let key =
                |link: &LinkId| count.span_s.map_or(stretch_of[link.index()], |_| link.index());
            let mut place: Vec<_> = count.links.iter().map(key).collect();
            place.sort_unstable();
            let first = *first_at
                .entry((place, count.span_s.map(|span| span.map(f64::to_bits))))
                .or_insert(count);
            let (a, b) = (first.vehicles, count.vehicles);
            if exceeds(a.max(b), a.min(b), self.hours_of(count)) {
                conflicts.push(vec![first.line, count.line]);
            }
        }

        // What is counted on one side of a junction cannot exceed the other side, if that is all counted.
        for node in junctions() {
            let [into, out] = [Incoming, Outgoing].map(|way| {
                let links = network.graph().edges_directed(node, way);
                let counts =
                    links.map(|link| first_at.get(&(vec![stretch_of[link.id().index()]], None)));
                counts.collect::<Vec<_>>()
            });
            let total = |side: &[Option<&&super::Count>]| {
                side.iter().flatten().map(|count| count.vehicles).sum()
            };
            let is_impossible = |some: &[_], all: &[Option<_>]| {
                all.iter().all(Option::is_some) && exceeds(total(some), total(all), self.hours)
            };
            if is_impossible(&into, &out) || is_impossible(&out, &into) {
                let mut lines: Vec<_> =
                    into.iter().chain(&out).flatten().map(|count| count.line).collect();
                lines.sort_unstable();
                lines.dedup();
                conflicts.push(lines);
            }
        }
        let mut seen = FxHashSet::default();
        conflicts.retain(|lines| seen.insert(lines.clone()));
        conflicts
    }
}

/// Per link, a number that it shares with the links that all its traffic comes from or goes on to.
fn stretches(network: &Network, junctions: impl Iterator<Item = NodeId>) -> Vec<usize> {
    let mut same = UnionFind::new(network.link_count());
    for node in junctions {
        let mut turns = network.turns_at(node);
        turns.retain(|&[from, to]| network.ends(from).0 != network.ends(to).1);
        for turn in &turns {
            if turns.iter().filter(|other| other[0] == turn[0] || other[1] == turn[1]).count() == 1
            {
                same.union(turn[0].index(), turn[1].index());
            }
        }
    }
    same.into_labeling()
}
