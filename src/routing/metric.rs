//! The hierarchy under one set of link costs: what each step costs, and what it stands for.

use std::hint::select_unpredictable;

use petgraph::Directed;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::GraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::hierarchy::{Hierarchy, Rank, Step};
use crate::model::cost::is_closed;
use crate::model::network::LinkId;

/// The cheapest way to take a step.
#[derive(Debug, Clone, Copy)]
pub enum Way {
    Closed,
    Link(LinkId),
    /// Down to a lower vertex, and up again.
    Via(Step, Step),
}

pub struct Metric<'a> {
    pub hierarchy: &'a Hierarchy,
    /// Per step.
    pub costs: Vec<f64>,
    /// Per step.
    pub ways: Vec<Way>,
    /// The steps along links that lie on a cycle so cheap that it hides in a path's rounding error.
    pub on_free_cycles: FxHashSet<usize>,
}

impl<'a> Metric<'a> {
    pub fn new(hierarchy: &'a Hierarchy, link_costs: &[f64]) -> Self {
        let mut costs = vec![f64::INFINITY; 2 * hierarchy.upper.len()];
        let mut ways = vec![Way::Closed; costs.len()];
        for &(link, step) in &hierarchy.link_steps {
            if link_costs[link.index()] < costs[step.index()] {
                costs[step.index()] = link_costs[link.index()];
                ways[step.index()] = Way::Link(link);
            }
        }

        // Per step, the two edges at the bottom of its best triangle, or zero.
        let mut vias = vec![0u64; costs.len()];
        let mut edge_to = vec![0u32; hierarchy.ranks().len()];
        for middle in hierarchy.ranks() {
            for edge in hierarchy.edges_above(middle) {
                edge_to[hierarchy.upper[edge] as usize] = edge as u32;
            }
            // Each triangle of a bottom, this vertex and a top offers a way between the last two.
            for &near in &hierarchy.edges_from_below[middle as usize] {
                let near = near as usize;
                let (climb, fall) =
                    (costs[Step::up(near).index()], costs[Step::down(near).index()]);
                for far in near + 1..hierarchy.edges_above(hierarchy.lower[near]).end {
                    let side = edge_to[hierarchy.upper[far] as usize] as usize;
                    let both = (near as u64) << 32 | far as u64;
                    // Which way is cheaper cannot be predicted, so this has no branch.
                    for (step, offer) in [
                        (Step::up(side), fall + costs[Step::up(far).index()]),
                        (Step::down(side), costs[Step::down(far).index()] + climb),
                    ] {
                        let (cost, via) = (&mut costs[step.index()], &mut vias[step.index()]);
                        *via = select_unpredictable(offer < *cost, both, *via);
                        *cost = if offer < *cost { offer } else { *cost };
                    }
                }
            }
        }
        for (step, (way, via)) in (0..).zip(ways.iter_mut().zip(vias)).filter(|own| own.1.1 != 0) {
            let (near, far) = ((via >> 32) as usize, via as u32 as usize);
            let [first, second] = if Step(step).is_down() { [far, near] } else { [near, far] };
            *way = Way::Via(Step::down(first), Step::up(second));
        }

        Self { hierarchy, costs, ways, on_free_cycles: on_free_cycles(hierarchy, link_costs) }
    }
}

fn on_free_cycles(hierarchy: &Hierarchy, link_costs: &[f64]) -> FxHashSet<usize> {
    let longest_path: f64 = link_costs.iter().filter(|&&cost| !is_closed(cost)).sum();
    let mut free = GraphMap::<Rank, Step, Directed, FxBuildHasher>::default();
    for &(link, step) in &hierarchy.link_steps {
        if link_costs[link.index()] <= 1e-13 * longest_path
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
