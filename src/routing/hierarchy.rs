//! Ranks the vertices and adds the shortcuts that any link costs could need.
//!
//! Vertices are removed in order of fewest neighbours, and the neighbours of each are joined to
//! one another. Every shortest path then has a twin that only climbs in rank and then only falls.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::graph::{SearchGraph, Vertex};
use crate::model::network::{LinkId, NodeId};
use crate::support::error::{Result, error};

/// Road networks stay far below this many neighbours; work grows with its cube.
const NEIGHBOUR_LIMIT: usize = 3000;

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
    /// Per rank, the edges that reach it from a vertex that routes can pass through.
    pub edges_from_below: Vec<Vec<u32>>,
    /// Per rank, whether routes can pass through it.
    pub passable: Vec<bool>,
    /// The steps that are single links.
    pub link_steps: Vec<(LinkId, Step)>,
    /// Searches between the given ends never meet a rank below this.
    pub lowest_searched: Rank,
    start: Vec<Rank>,
    end: Vec<Rank>,
}

impl Hierarchy {
    /// A hierarchy for searches that start and end at the given vertices.
    pub fn new(graph: &SearchGraph, ends: impl Iterator<Item = Vertex>) -> Result<Self> {
        let passable = passable_vertices(graph);
        let (mut order, mut above) = contract(graph, &passable)?;

        // Moving the searched vertices to the top keeps every edge's direction.
        let mut searched = vec![false; graph.vertex_count];
        ends.for_each(|vertex| searched[vertex as usize] = true);
        for &vertex in &order {
            if searched[vertex as usize] {
                above[vertex as usize].iter().for_each(|&next| searched[next as usize] = true);
            }
        }
        order.sort_by_key(|&vertex| searched[vertex as usize]);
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
            start: ranks_of(&graph.start),
            end: ranks_of(&graph.end),
        };
        for (lower, &vertex) in (0..).zip(&order) {
            let mut uppers = std::mem::take(&mut above[vertex as usize]);
            uppers.iter_mut().for_each(|next| *next = rank[*next as usize]);
            uppers.sort_unstable();
            for upper in uppers {
                if passable[vertex as usize] {
                    hierarchy.edges_from_below[upper as usize].push(hierarchy.upper.len() as u32);
                }
                hierarchy.lower.push(lower);
                hierarchy.upper.push(upper);
            }
            hierarchy.first_edge.push(hierarchy.upper.len() as u32);
        }
        hierarchy.link_steps = (graph.arcs.iter())
            .map(|arc| (arc.link, hierarchy.step(rank[arc.from as usize], rank[arc.to as usize])))
            .collect();
        Ok(hierarchy)
    }

    fn step(&self, from: Rank, to: Rank) -> Step {
        let edges = self.edges_above(from.min(to));
        let edge = edges.start + self.upper[edges].partition_point(|&upper| upper < from.max(to));
        if from < to { Step::up(edge) } else { Step::down(edge) }
    }

    pub fn ranks(&self) -> Range<Rank> {
        0..self.edges_from_below.len() as Rank
    }

    #[inline]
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

/// The order of removal, and each vertex's neighbours when it was removed.
fn contract(graph: &SearchGraph, passable: &[bool]) -> Result<(Vec<Vertex>, Vec<Vec<Vertex>>)> {
    // Vertices that cannot be passed go first, and need no shortcuts.
    let vertices = 0..graph.vertex_count as Vertex;
    let (mut order, rest): (Vec<_>, Vec<_>) = vertices.partition(|&v| !passable[v as usize]);
    let mut neighbours = vec![Vec::new(); graph.vertex_count];
    for arc in &graph.arcs {
        for (here, there) in [(arc.from, arc.to), (arc.to, arc.from)] {
            if passable[there as usize] || (!passable[here as usize] && here < there) {
                neighbours[here as usize].push(there);
            }
        }
    }
    for list in &mut neighbours {
        list.sort_unstable();
        list.dedup();
    }

    // Ties go to the vertex with the fewest levels beneath it, which keeps the hierarchy shallow.
    let mut level = vec![0u32; graph.vertex_count];
    let mut queue: BinaryHeap<_> =
        rest.iter().map(|&v| Reverse((neighbours[v as usize].len() as u32, 0, v))).collect();
    let mut marked = vec![false; graph.vertex_count];
    while let Some(Reverse((degree, queued_level, vertex))) = queue.pop() {
        // A vertex is queued anew whenever its neighbours change, so most entries are stale.
        let current = vertex as usize;
        if level[current] != queued_level || neighbours[current].len() != degree as usize {
            continue;
        }
        if degree as usize > NEIGHBOUR_LIMIT {
            return Err(error!(
                "the network is too densely connected for a road network: searching it needs more \
                 than the limit of {NEIGHBOUR_LIMIT} shortcuts at one node"
            ));
        }
        level[current] = u32::MAX;
        order.push(vertex);
        let clique = std::mem::take(&mut neighbours[current]);
        clique.iter().for_each(|&member| marked[member as usize] = true);
        for &member in &clique {
            let list = &mut neighbours[member as usize];
            list.retain(|&other| other != vertex && !marked[other as usize]);
            list.extend(clique.iter().filter(|&&other| other != member));
            let member_level = &mut level[member as usize];
            *member_level = (*member_level).max(queued_level + 1);
            queue.push(Reverse((list.len() as u32, *member_level, member)));
        }
        clique.iter().for_each(|&member| marked[member as usize] = false);
        neighbours[current] = clique;
    }
    Ok((order, neighbours))
}
