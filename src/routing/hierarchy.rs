//! Ranks the vertices and adds the shortcuts that any link costs could need.
//!
//! Every shortest path then has a twin that climbs in rank, crosses the core if there is one, and
//! falls again.

use std::cmp::Reverse;
use std::ops::Range;

use super::contraction::Contraction;
use super::graph::{ArcLinks, SearchGraph, Vertex};
use crate::model::network::NodeId;

/// A vertex's position in the hierarchy, lowest first.
pub type Rank = u32;

/// An edge of the hierarchy, taken in one direction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step(pub u32);

impl Step {
    pub fn up(edge: usize) -> Self {
        Self(2 * edge as u32)
    }

    pub fn down(edge: usize) -> Self {
        Self(2 * edge as u32 + 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn edge(self) -> usize {
        self.index() / 2
    }

    pub fn is_down(self) -> bool {
        self.0 % 2 == 1
    }
}

#[derive(Debug)]
pub struct Hierarchy {
    /// Per rank, where its edges to higher ranks begin. They are sorted by their upper end.
    first_edge: Vec<u32>,
    pub lower: Vec<Rank>,
    pub upper: Vec<Rank>,
    /// Per rank, the edges that reach it from a vertex that was contracted and that routes can pass.
    pub edges_from_below: Vec<Vec<u32>>,
    /// Per rank, whether routes can pass through it.
    pub passable: Vec<bool>,
    /// The steps that are single arcs.
    pub link_steps: Vec<(ArcLinks, Step)>,
    /// Searches between the given ends never meet a rank below this.
    pub lowest_searched: Rank,
    /// The lowest rank of the core, which is past the last if there is none.
    pub core: Rank,
    /// Per rank of the core, the steps that leave it within the core, and where they end.
    pub core_steps: Vec<Vec<(Step, Rank)>>,
    start: Vec<Rank>,
    end: Vec<Rank>,
}

impl Hierarchy {
    /// A hierarchy for so many batches of searches, which start and end at the given vertices.
    pub fn new(graph: &SearchGraph, ends: impl Iterator<Item = Vertex>, batches: usize) -> Self {
        let passable = passable_vertices(graph);
        let Contraction { mut order, removed, mut above } =
            Contraction::new(graph, &passable, batches);

        let mut searched = vec![false; graph.vertex_count];
        ends.chain(order[removed..].iter().copied())
            .for_each(|vertex| searched[vertex as usize] = true);
        for &vertex in &order {
            if searched[vertex as usize] {
                above[vertex as usize].iter().for_each(|&next| searched[next as usize] = true);
            }
        }
        // Any order will do that keeps every edge's direction. This one has the searched vertices on
        // top, and runs of vertices with equally many edges, whose loops the processor can predict.
        let mut depth = vec![0u32; graph.vertex_count];
        for &vertex in order[..removed].iter().rev() {
            let depths = above[vertex as usize].iter().map(|&next| depth[next as usize]);
            depth[vertex as usize] = 1 + depths.max().unwrap_or(0);
        }
        order[..removed].sort_by_cached_key(|&vertex| {
            let vertex = vertex as usize;
            (searched[vertex], Reverse(depth[vertex]), above[vertex].len() as u32)
        });
        let mut rank = vec![0; graph.vertex_count];
        (0..).zip(&order).for_each(|(position, &vertex)| rank[vertex as usize] = position);
        let ranks_of = |vertices: &[Vertex]| vertices.iter().map(|&v| rank[v as usize]).collect();

        let mut hierarchy = Self {
            first_edge: vec![0],
            lower: Vec::new(),
            upper: Vec::new(),
            edges_from_below: vec![Vec::new(); graph.vertex_count],
            passable: order.iter().map(|&vertex| passable[vertex as usize]).collect(),
            link_steps: Vec::new(),
            lowest_searched: searched.iter().filter(|&&searched| !searched).count() as Rank,
            core: removed as Rank,
            core_steps: vec![Vec::new(); order.len() - removed],
            start: ranks_of(&graph.start),
            end: ranks_of(&graph.end),
        };
        for (lower, &vertex) in (0..).zip(&order) {
            let mut uppers = std::mem::take(&mut above[vertex as usize]);
            uppers.iter_mut().for_each(|next| *next = rank[*next as usize]);
            uppers.sort_unstable();
            for upper in uppers {
                let edge = hierarchy.upper.len();
                if lower >= hierarchy.core {
                    hierarchy.core_steps[lower as usize - removed].push((Step::up(edge), upper));
                    hierarchy.core_steps[upper as usize - removed].push((Step::down(edge), lower));
                } else if passable[vertex as usize] {
                    hierarchy.edges_from_below[upper as usize].push(edge as u32);
                }
                hierarchy.lower.push(lower);
                hierarchy.upper.push(upper);
            }
            hierarchy.first_edge.push(hierarchy.upper.len() as u32);
        }
        hierarchy.link_steps = (graph.arcs.iter())
            .map(|arc| (arc.links, hierarchy.step(rank[arc.from as usize], rank[arc.to as usize])))
            .collect();
        hierarchy
    }

    fn step(&self, from: Rank, to: Rank) -> Step {
        let edges = self.edges_above(from.min(to));
        let edge = edges.start + self.upper[edges].partition_point(|&upper| upper < from.max(to));
        if from < to { Step::up(edge) } else { Step::down(edge) }
    }

    pub fn ranks(&self) -> Range<Rank> {
        0..self.edges_from_below.len() as Rank
    }

    #[inline(always)]
    pub fn edges_above(&self, rank: Rank) -> Range<usize> {
        self.first_edge[rank as usize] as usize..self.first_edge[rank as usize + 1] as usize
    }

    /// Where a step begins.
    #[inline]
    pub fn source(&self, step: Step) -> Rank {
        if step.is_down() { self.upper[step.edge()] } else { self.lower[step.edge()] }
    }

    /// Where a step begins and where it ends.
    pub fn ends(&self, step: Step) -> [Rank; 2] {
        [step, Step(step.0 ^ 1)].map(|step| self.source(step))
    }

    pub fn start_of(&self, origin: NodeId) -> Rank {
        self.start[origin.index()]
    }

    pub fn end_at(&self, destination: NodeId) -> Rank {
        self.end[destination.index()]
    }
}

/// Which vertices have both a way in and a way out.
fn passable_vertices(graph: &SearchGraph) -> Vec<bool> {
    let mut ways = vec![[false; 2]; graph.vertex_count];
    for arc in &graph.arcs {
        ways[arc.from as usize][0] = true;
        ways[arc.to as usize][1] = true;
    }
    ways.iter().map(|&[out, into]| out && into).collect()
}
