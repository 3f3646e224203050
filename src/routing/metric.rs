//! The hierarchy under one set of link costs: what each step costs, and what it stands for.

use std::array::from_fn;
use std::hint::select_unpredictable;

use multiversion::multiversion;
use petgraph::Directed;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::GraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::graph::ArcLinks;
use super::hierarchy::{Hierarchy, Rank, Step};
use crate::model::cost::is_closed;

/// The cheapest way to take a step.
#[derive(Debug, Clone, Copy)]
pub enum Way {
    Closed,
    Link(ArcLinks),
    /// Down to a lower vertex, and up again.
    Via(Step, Step),
}

pub struct Metric<'a> {
    pub hierarchy: &'a Hierarchy,
    /// Per edge, the cost of its step up and of its step down.
    costs: Vec<[f64; 2]>,
    /// Likewise each step's way: the two edges at the bottom of its best triangle, in the high and
    /// the low half, or else `LINK` and its place among the steps that are arcs.
    ways: Vec<[u64; 2]>,
    /// Rank after rank, the steps down to it that can be taken, and where each rank's begin. Among
    /// turns, which are all one-way, that is only half of them.
    falls: Vec<(Rank, f64)>,
    first_fall: Vec<u32>,
    /// The steps along links that lie on a cycle so cheap that it hides in a path's rounding error.
    pub on_free_cycles: FxHashSet<usize>,
}

/// No edge has this number.
const LINK: u32 = u32::MAX;
const NO_WAY: u64 = u64::MAX;

impl<'a> Metric<'a> {
    pub fn new(hierarchy: &'a Hierarchy, link_costs: &[f64]) -> Self {
        let mut costs = vec![[f64::INFINITY; 2]; hierarchy.upper.len()];
        let mut ways = vec![[NO_WAY; 2]; costs.len()];
        for (arc, &(links, step)) in (0..).zip(&hierarchy.link_steps) {
            let cost = &mut costs.as_flattened_mut()[step.index()];
            if links.cost(link_costs) < *cost {
                *cost = links.cost(link_costs);
                ways.as_flattened_mut()[step.index()] = u64::from(LINK) << 32 | arc;
            }
        }
        add_triangles(hierarchy, &mut costs, &mut ways);
        let (mut falls, mut first_fall, mut count) = (vec![(0, 0.0); costs.len()], vec![0], 0);
        for edges in hierarchy.ranks().map(|rank| hierarchy.edges_above(rank)) {
            for (&upper, &[_, cost]) in hierarchy.upper[edges.clone()].iter().zip(&costs[edges]) {
                falls[count] = (upper, cost);
                count += usize::from(cost < f64::INFINITY);
            }
            first_fall.push(count as u32);
        }
        let on_free_cycles = on_free_cycles(hierarchy, link_costs);
        Self { hierarchy, costs, ways, falls, first_fall, on_free_cycles }
    }

    /// The steps down to a vertex that can be taken, each with its upper end and its cost.
    #[inline(always)]
    pub fn falls_to(&self, rank: Rank) -> &[(Rank, f64)] {
        let [first, end] = [0, 1].map(|next| self.first_fall[rank as usize + next] as usize);
        &self.falls[first..end]
    }

    pub fn step_count(&self) -> usize {
        2 * self.costs.len()
    }

    #[inline(always)]
    pub fn cost(&self, step: Step) -> f64 {
        self.costs.as_flattened()[step.index()]
    }

    /// A vertex's edges to higher ranks, each with its upper end and its costs up and down.
    #[inline(always)]
    pub fn edges_above(&self, rank: Rank) -> impl Iterator<Item = (usize, Rank, [f64; 2])> {
        let edges = self.hierarchy.edges_above(rank);
        let ends = self.hierarchy.upper[edges.clone()].iter().zip(&self.costs[edges.clone()]);
        edges.zip(ends).map(|(edge, (&upper, &costs))| (edge, upper, costs))
    }

    #[inline]
    pub fn way(&self, step: Step) -> Way {
        let way = self.ways.as_flattened()[step.index()];
        let (near, far) = ((way >> 32) as u32, way as u32 as usize);
        match near {
            LINK if way == NO_WAY => Way::Closed,
            LINK => Way::Link(self.hierarchy.link_steps[far].0),
            _ if step.is_down() => Way::Via(Step::down(far), Step::up(near as usize)),
            _ => Way::Via(Step::down(near as usize), Step::up(far)),
        }
    }
}

/// Each triangle of a bottom, a middle and a top vertex offers a way between the last two.
#[multiversion(targets("x86_64+avx2"))]
fn add_triangles(hierarchy: &Hierarchy, costs: &mut [[f64; 2]], ways: &mut [[u64; 2]]) {
    let mut edge_to = vec![0u32; hierarchy.ranks().len()];
    for middle in hierarchy.ranks() {
        let sides = hierarchy.edges_above(middle);
        for (side, &top) in (0..).zip(&hierarchy.upper[sides.clone()]) {
            edge_to[top as usize] = side;
        }
        let (below, own) = costs[..sides.end].split_at_mut(sides.start);
        let ways = &mut ways[sides];
        for &near in &hierarchy.edges_from_below[middle as usize] {
            let [climb, fall] = below[near as usize];
            if climb == f64::INFINITY && fall == f64::INFINITY {
                continue;
            }
            let fars = near as usize + 1..hierarchy.edges_above(hierarchy.lower[near as usize]).end;
            let ends = hierarchy.upper[fars.clone()].iter().zip(&below[fars.clone()]);
            for (both, (&top, far)) in (u64::from(near) << 32 | fars.start as u64..).zip(ends) {
                let side = edge_to[top as usize] as usize;
                let (offer, known, way) = ([fall + far[0], climb + far[1]], own[side], ways[side]);
                // Which way is cheaper cannot be predicted, so this has no branch.
                ways[side] = from_fn(|d| select_unpredictable(offer[d] < known[d], both, way[d]));
                own[side] = from_fn(|d| if offer[d] < known[d] { offer[d] } else { known[d] });
            }
        }
    }
}

fn on_free_cycles(hierarchy: &Hierarchy, link_costs: &[f64]) -> FxHashSet<usize> {
    let longest_path: f64 = link_costs.iter().filter(|&&cost| !is_closed(cost)).sum();
    let mut free = GraphMap::<Rank, Step, Directed, FxBuildHasher>::default();
    for &(link, step) in &hierarchy.link_steps {
        if link.cost(link_costs) <= 1e-13 * longest_path
            && hierarchy.passable[hierarchy.lower[step.edge()] as usize]
        {
            let [tail, head] = hierarchy.ends(step);
            free.add_edge(tail, head, step);
        }
    }
    let parts = kosaraju_scc(&free).into_iter().enumerate();
    let part_of: FxHashMap<_, _> =
        parts.flat_map(|(part, ranks)| ranks.into_iter().map(move |rank| (rank, part))).collect();
    let cycling = free.all_edges().filter(|(tail, head, _)| part_of[tail] == part_of[head]);
    cycling.map(|(.., step)| step.index()).collect()
}
