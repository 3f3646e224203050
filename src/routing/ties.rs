//! Lists every route that ties with its pair's shortest, where a search gives only one.
//!
//! An arc is *tight* if it lies on a shortest path from the origin. The tight arcs that lead to
//! the origin's destinations are its *bush*, and the paths through the bush are the tied routes.

use std::num::Wrapping;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::block::Route;
use super::graph::ArcLinks;
use super::hierarchy::{Hierarchy, Rank};
use super::metric::Metric;
use super::routes::Routes;
use super::segments::{Segment, Segments};
use super::sweep::{Tree, for_each_origin_from};
use crate::model::demand::Demand;

/// The most tied routes that are listed for one pair. A grid of equal blocks has billions.
const PAIR_LIMIT: usize = 1000;
/// All the pairs together may have this many each, and `SPARE_ROUTES` more.
const MEAN_LIMIT: usize = 4;
const SPARE_ROUTES: usize = 50_000;

/// An arc, as seen from its head.
#[derive(Clone, Copy)]
struct InArc {
    tail: Rank,
    link: ArcLinks,
    cost: f64,
}

/// The arcs, by their heads.
struct InArcs {
    /// Per vertex, where its arcs begin.
    starts: Vec<u32>,
    arcs: Vec<InArc>,
}

impl InArcs {
    fn new(hierarchy: &Hierarchy, link_costs: &[f64]) -> Self {
        let mut starts = vec![0; hierarchy.ranks().len() + 1];
        let ends = || hierarchy.link_steps.iter().map(|&(link, step)| (link, hierarchy.ends(step)));
        ends().for_each(|(_, [_, head])| starts[head as usize] += 1);
        (1..starts.len()).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let mut arcs =
            vec![InArc { tail: 0, link: ArcLinks::new(None, None), cost: 0.0 }; ends().len()];
        for (link, [tail, head]) in ends().rev() {
            starts[head as usize] -= 1;
            arcs[starts[head as usize] as usize] =
                InArc { tail, link, cost: link.cost(link_costs) };
        }
        Self { starts, arcs }
    }

    fn span(&self, head: Rank) -> Range<usize> {
        self.starts[head as usize] as usize..self.starts[head as usize + 1] as usize
    }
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
    let arcs_into = InArcs::new(hierarchy, link_costs);
    // Whether the total passes the limit does not depend on the order in which threads add to it.
    let (total, limit) = (AtomicUsize::new(0), MEAN_LIMIT * demand.pairs().len() + SPARE_ROUTES);
    let is_within_limit = || total.load(Relaxed) <= limit;
    let fingerprints = routes.link_fingerprints();

    routes.blocks.par_iter_mut().for_each(|block| {
        let mut bush = Bush::new(&arcs_into, tolerance);
        let (known, costs) = (block.totals(&fingerprints), block.totals(link_costs));
        let mut later = Vec::new();
        let (pairs, mut tied, mut local) = (&demand.pairs()[block.pairs()], Vec::new(), 0);
        for_each_origin_from(&metric, 0, pairs, is_within_limit, |tree, pairs| {
            bush.clear(tree.root);
            for pair in pairs {
                let end = hierarchy.end_at(pair.destination);
                let count = bush.count_paths(tree, end);
                let weight = if count > PAIR_LIMIT { limit + 1 } else { count };
                let most = tree.distance(end) + tolerance;
                let listed = costs[block.span(local)].iter().filter(|&&cost| cost <= most);
                if count > 1
                    && total.fetch_add(weight, Relaxed) + weight <= limit
                    && listed.count() != count
                {
                    let known = &known[block.span(local)];
                    bush.for_each_path(end, &fingerprints, |arcs, fingerprint| {
                        if !known.contains(&fingerprint) {
                            let halves = store(arcs, &mut block.segments, &mut later);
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
///
/// `later` is working space: the parts after the current arc, the nearest last, each with the
/// vertex where it begins.
fn store(
    arcs: &[InArc],
    segments: &mut Segments,
    later: &mut Vec<(Rank, Segment)>,
) -> [Segment; 2] {
    for (index, arc) in arcs.iter().enumerate() {
        let is_first = index + 1 == arcs.len();
        let mut part = segments.of_arc(arc.link);
        while later.len() > usize::from(is_first)
            && let Some((_, next)) = later.pop_if(|(start, _)| is_first || *start < arc.tail)
        {
            part = segments.join(part, next);
        }
        later.push((arc.tail, part));
    }
    [later.pop(), later.pop()].map(|half| half.map_or(segments.empty(), |(_, part)| part))
}

#[derive(Clone, Copy)]
struct BushVertex {
    /// The root from which it was last visited.
    root: Rank,
    /// How many paths reach it. Zero while it is being visited, which cuts cycles of no cost.
    paths: u32,
    /// Where its part of the bush's arcs begins and ends.
    arcs: [u32; 2],
}

impl BushVertex {
    const UNVISITED: Self = Self { root: Rank::MAX, paths: 0, arcs: [0; 2] };

    fn arcs(self) -> Range<usize> {
        self.arcs[0] as usize..self.arcs[1] as usize
    }
}

struct Bush<'a> {
    arcs_into: &'a InArcs,
    tolerance: f64,
    vertices: Vec<BushVertex>,
    /// Each vertex has the room that it has in `arcs_into`, and its tight arcs come first.
    arcs: Vec<InArc>,
    stack: Vec<Rank>,
    path: Vec<InArc>,
    /// The arcs that a listing has still to try, each with the length and the fingerprint of the
    /// path after it.
    untried: Vec<(usize, Wrapping<u64>, InArc)>,
}

impl<'a> Bush<'a> {
    fn new(arcs_into: &'a InArcs, tolerance: f64) -> Self {
        Self {
            arcs_into,
            tolerance,
            vertices: vec![BushVertex::UNVISITED; arcs_into.starts.len()],
            arcs: arcs_into.arcs.clone(),
            stack: Vec::new(),
            path: Vec::new(),
            untried: Vec::new(),
        }
    }

    fn clear(&mut self, root: Rank) {
        self.vertices[root as usize] = BushVertex { root, paths: 1, arcs: [0; 2] };
    }

    /// Extends the bush to `end` by a depth-first search against the arcs.
    fn count_paths(&mut self, tree: &Tree, end: Rank) -> usize {
        let (root, mut dead_ends) = (tree.root, Vec::new());
        let (vertices, tight) = (&mut self.vertices[..], &mut self.arcs[..]);
        let mut next = Some(end).filter(|&end| vertices[end as usize].root != root);
        loop {
            if let Some(vertex) = next {
                let all = self.arcs_into.span(vertex);
                let (mut kept, most) = (all.start, tree.distance(vertex) + self.tolerance);
                for arc in &self.arcs_into.arcs[all.clone()] {
                    tight[kept] = *arc;
                    kept += usize::from(tree.distance(arc.tail) + arc.cost <= most);
                }
                let arcs = [all.start as u32, kept as u32];
                vertices[vertex as usize] = BushVertex { root, paths: 0, arcs };
                self.stack.push(vertex);
            }
            let Some(&vertex) = self.stack.last() else { break };
            let arcs = vertices[vertex as usize].arcs();
            let mut tails = tight[arcs.clone()].iter().map(|arc| arc.tail);
            next = tails.find(|&tail| vertices[tail as usize].root != root);
            if next.is_some() {
                continue;
            }
            let (mut paths, mut kept) = (0u32, arcs.start);
            for arc in arcs.clone() {
                let through = vertices[tight[arc].tail as usize].paths;
                tight[kept] = tight[arc];
                (paths, kept) = (paths.saturating_add(through), kept + usize::from(through > 0));
            }
            vertices[vertex as usize] =
                BushVertex { root, paths, arcs: [arcs.start as u32, kept as u32] };
            self.stack.pop();
            if paths == 0 {
                dead_ends.push(vertex);
            }
        }
        // These are reached only through a vertex that was still being visited.
        dead_ends.into_iter().for_each(|vertex| vertices[vertex as usize].root = Rank::MAX);
        vertices[end as usize].paths as usize
    }

    /// Calls `visit` with the arcs of each path to a vertex, from the last to the first, and its fingerprint.
    fn for_each_path(
        &mut self,
        mut vertex: Rank,
        fingerprints: &[Wrapping<u64>],
        mut visit: impl FnMut(&[InArc], Wrapping<u64>),
    ) {
        let Self { path, untried, .. } = self;
        let mut sum = Wrapping(0);
        path.clear();
        loop {
            let arc = match &self.arcs[self.vertices[vertex as usize].arcs()] {
                [others @ .., last] => {
                    others.iter().for_each(|&other| untried.push((path.len(), sum, other)));
                    *last
                }
                // Only the root has no arc into it.
                [] => {
                    visit(path, sum);
                    let Some((length, earlier, arc)) = untried.pop() else { return };
                    path.truncate(length);
                    sum = earlier;
                    arc
                }
            };
            path.push(arc);
            sum = arc.link.iter().fold(sum, |sum, link| sum + fingerprints[link.index()]);
            vertex = arc.tail;
        }
    }
}
