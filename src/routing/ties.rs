//! Lists every route that ties with its pair's shortest, where a search gives only one.
//!
//! An arc is *tight* if it lies on a shortest path from the origin. The tight arcs that lead to
//! the origin's destinations are its *bush*, and the paths through the bush are the tied routes.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::hierarchy::{Hierarchy, Rank};
use super::metric::Metric;
use super::routes::{Route, Routes};
use super::segments::{Segment, Segments};
use super::sweep::{Tree, for_each_origin_from};
use crate::model::demand::Demand;
use crate::model::network::LinkId;

/// The most tied routes that are listed for one pair. A grid of equal blocks has billions.
const PAIR_LIMIT: usize = 1000;
/// All the pairs together may have this many each, and `SPARE_ROUTES` more.
const MEAN_LIMIT: usize = 4;
const SPARE_ROUTES: usize = 50_000;

/// An arc, as seen from its head.
#[derive(Clone, Copy)]
struct InArc {
    tail: Rank,
    link: LinkId,
}

/// Adds, with no flow, every route whose arcs are all within `tolerance` of tight. It gives up if
/// those are too many to list.
pub fn add_tied_routes(
    hierarchy: &Hierarchy,
    demand: &Demand,
    routes: &mut Routes,
    link_costs: &[f64],
    tolerance: f64,
) -> Option<()> {
    let metric = Metric::new(hierarchy, link_costs);
    let mut arcs_into = vec![Vec::new(); hierarchy.ranks().len()];
    for &(link, step) in &hierarchy.link_steps {
        let [tail, head] = hierarchy.ends(step);
        arcs_into[head as usize].push(InArc { tail, link });
    }
    // Whether the total passes the limit does not depend on the order in which threads add to it.
    let (total, limit) = (AtomicUsize::new(0), MEAN_LIMIT * demand.pairs().len() + SPARE_ROUTES);
    let is_within_limit = || total.load(Relaxed) <= limit;
    let fingerprints = routes.link_fingerprints();

    routes.blocks.par_iter_mut().for_each(|block| {
        let mut bush = Bush::new(&arcs_into, link_costs, tolerance);
        let (known, costs) = (block.sums(&fingerprints), block.sums(link_costs));
        let (pairs, mut tied, mut local) = (&demand.pairs()[block.pairs()], Vec::new(), 0);
        for_each_origin_from(&metric, 0, pairs, is_within_limit, |tree, pairs| {
            bush.clear(tree.root);
            for pair in pairs {
                let end = hierarchy.end_at(pair.destination);
                let count = bush.count_paths(tree, end);
                let weight = if count > PAIR_LIMIT { limit + 1 } else { count };
                let most = tree.distance(end) + tolerance;
                let listed = block.of(local).iter().filter(|route| costs.along(route) <= most);
                if count > 1
                    && total.fetch_add(weight, Relaxed) + weight <= limit
                    && listed.count() != count
                {
                    bush.for_each_path(tree.root, end, |arcs| {
                        let fingerprint =
                            arcs.iter().map(|arc| fingerprints[arc.link.index()]).sum();
                        if block.of(local).iter().all(|route| known.along(route) != fingerprint) {
                            let halves = store(arcs, &mut block.segments);
                            tied.push((local, Route { halves, flow: 0.0 }));
                        }
                    });
                }
                local += 1;
            }
        });
        block.append(&tied);
    });
    is_within_limit().then_some(())
}

/// Stores a path, given from its last arc to its first. It is cut at its highest vertex, and so are
/// its parts in turn, which gives the same segments as a search does.
fn store(arcs: &[InArc], segments: &mut Segments) -> [Segment; 2] {
    // The parts after the current arc, the nearest last, each with the vertex where it begins.
    let mut later: Vec<(Rank, Segment)> = Vec::new();
    for (index, arc) in arcs.iter().enumerate() {
        let is_first = index + 1 == arcs.len();
        let mut part = Segment::link(arc.link);
        while later.len() > usize::from(is_first)
            && let Some((_, next)) = later.pop_if(|(start, _)| is_first || *start < arc.tail)
        {
            part = segments.join(part, next);
        }
        later.push((arc.tail, part));
    }
    [later.pop(), later.pop()].map(|half| half.map_or(segments.empty(), |(_, part)| part))
}

#[derive(Clone, Default)]
struct BushVertex {
    /// The root from which it was last visited.
    root: Option<Rank>,
    /// How many paths reach it. Zero while it is being visited, which cuts cycles of no cost.
    paths: usize,
    /// Its part of the bush's arcs.
    arcs: Range<usize>,
}

struct Bush<'a> {
    arcs_into: &'a [Vec<InArc>],
    link_costs: &'a [f64],
    tolerance: f64,
    vertices: Vec<BushVertex>,
    arcs: Vec<InArc>,
    stack: Vec<Rank>,
}

impl<'a> Bush<'a> {
    fn new(arcs_into: &'a [Vec<InArc>], link_costs: &'a [f64], tolerance: f64) -> Self {
        let vertices = vec![BushVertex::default(); arcs_into.len()];
        Self { arcs_into, link_costs, tolerance, vertices, arcs: Vec::new(), stack: Vec::new() }
    }

    fn clear(&mut self, root: Rank) {
        self.arcs.clear();
        self.vertices[root as usize] = BushVertex { root: Some(root), paths: 1, arcs: 0..0 };
    }

    /// Extends the bush to `end` by a depth-first search against the arcs.
    fn count_paths(&mut self, tree: &Tree, end: Rank) -> usize {
        let root = Some(tree.root);
        let mut dead_ends = Vec::new();
        let mut next = Some(end).filter(|&end| self.vertices[end as usize].root != root);
        loop {
            if let Some(vertex) = next {
                let (first, most) = (self.arcs.len(), tree.distance(vertex) + self.tolerance);
                self.arcs.extend(self.arcs_into[vertex as usize].iter().filter(|arc| {
                    tree.distance(arc.tail) + self.link_costs[arc.link.index()] <= most
                }));
                self.vertices[vertex as usize] =
                    BushVertex { root, paths: 0, arcs: first..self.arcs.len() };
                self.stack.push(vertex);
            }
            let Some(&vertex) = self.stack.last() else { break };
            let arcs = self.vertices[vertex as usize].arcs.clone();
            let mut tails = self.arcs[arcs.clone()].iter().map(|arc| arc.tail);
            next = tails.find(|&tail| self.vertices[tail as usize].root != root);
            if next.is_some() {
                continue;
            }
            let (mut paths, mut kept) = (0usize, arcs.start);
            for arc in arcs.clone() {
                let through = self.vertices[self.arcs[arc].tail as usize].paths;
                self.arcs[kept] = self.arcs[arc];
                (paths, kept) = (paths.saturating_add(through), kept + usize::from(through > 0));
            }
            self.vertices[vertex as usize] = BushVertex { root, paths, arcs: arcs.start..kept };
            dead_ends.extend(self.stack.pop().filter(|_| paths == 0));
        }
        // These are reached only through a vertex that was still being visited.
        dead_ends.into_iter().for_each(|vertex| self.vertices[vertex as usize].root = None);
        self.vertices[end as usize].paths
    }

    /// Calls `visit` with the arcs of each path to `end`, from the last to the first.
    fn for_each_path(&self, root: Rank, end: Rank, mut visit: impl FnMut(&[InArc])) {
        let mut path = Vec::new();
        let ways_into = |vertex: Rank, depth: usize| {
            self.arcs[self.vertices[vertex as usize].arcs.clone()].iter().map(move |&a| (depth, a))
        };
        let mut untried: Vec<_> = ways_into(end, 0).collect();
        while let Some((depth, arc)) = untried.pop() {
            path.truncate(depth);
            path.push(arc);
            if arc.tail == root {
                visit(&path)
            } else {
                untried.extend(ways_into(arc.tail, depth + 1))
            }
        }
    }
}
