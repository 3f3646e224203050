//! The order in which vertices are contracted, and where contraction stops paying.
//!
//! Vertices are removed in order of fewest neighbours (the minimum degree rule), and the neighbours
//! of each are joined by shortcuts. On a road network that goes on to the last vertex. On a graph
//! without small separators the shortcuts would cost more than they save, so the rest is left as a
//! *core* for a plain search.
//!
//! Among turns, the two directions of a street are removed together. That is quicker to work out,
//! and leaves fewer shortcuts that a route could take.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{SearchGraph, Vertex};

/// The work of one batch of searches on an edge of the core. The unit is a triangle of shortcuts,
/// each of which is visited once per set of link costs.
const CORE_EDGE_WORK: f64 = 40.0;
/// A core is left only if that divides the work by this much.
const CORE_ADVANTAGE: f64 = 2.0;

pub struct Contraction {
    /// The vertices that were removed, in order, and then the core.
    pub order: Vec<Vertex>,
    /// How many were removed.
    pub removed: usize,
    /// Per vertex, its neighbours later in the order.
    pub above: Vec<Vec<Vertex>>,
}

impl Contraction {
    /// The contraction that makes so many batches of searches cheapest.
    pub fn new(graph: &SearchGraph, passable: &[bool], batches: usize) -> Self {
        let mut leaders: Vec<_> = (0..graph.vertex_count as Vertex).collect();
        let (mut followers, mut passable) = (vec![None; leaders.len()], passable.to_vec());
        for &[first, second] in &graph.twins {
            if passable[first as usize] && passable[second as usize] {
                (leaders[second as usize], followers[first as usize]) = (first, Some(second));
                passable[second as usize] = false;
            }
        }
        let ends = graph.arcs.iter().map(|arc| [arc.from, arc.to].map(|end| leaders[end as usize]));
        let edges: Vec<_> = ends.filter(|[from, to]| from != to).collect();
        let merged = Self::of_edges(&edges, &passable, batches);
        if graph.twins.is_empty() {
            return merged;
        }

        let both = |&vertex: &Vertex| [vertex].into_iter().chain(followers[vertex as usize]);
        let leading = |&&vertex: &&Vertex| leaders[vertex as usize] == vertex;
        let above = (0..).zip(&leaders).map(|(vertex, &leader): (Vertex, _)| {
            let twin = followers[vertex as usize].into_iter();
            twin.chain(merged.above[leader as usize].iter().flat_map(both)).collect()
        });
        Self {
            order: merged.order.iter().filter(leading).flat_map(both).collect(),
            removed: merged.order[..merged.removed].iter().filter(leading).flat_map(both).count(),
            above: above.collect(),
        }
    }

    fn of_edges(edges: &[[Vertex; 2]], passable: &[bool], batches: usize) -> Self {
        let (mut triangles, mut least_work, mut best_stop) = (0.0, f64::INFINITY, 0);
        let whole = contract(edges, passable, |removed, degree, edges_left| {
            let work = triangles + CORE_EDGE_WORK * (batches * edges_left) as f64;
            // The last few vertices of any graph are cheap either way.
            if work < least_work && edges_left > degree * degree {
                (least_work, best_stop) = (work, removed);
            }
            let degree = degree as f64;
            triangles += 0.5 * degree * degree;
            // Every vertex left has this many neighbours or more, which bounds the work to come.
            triangles + degree.powi(3) / 6.0 <= CORE_ADVANTAGE * least_work
        });
        if whole.removed == passable.len() {
            return whole;
        }
        contract(edges, passable, |removed, _, _| removed < best_stop)
    }
}

/// Removes vertices while `goes_on` agrees. It is given how many have been removed, the degree of
/// the next, and how many edges are left.
fn contract(
    edges: &[[Vertex; 2]],
    passable: &[bool],
    mut goes_on: impl FnMut(usize, usize, usize) -> bool,
) -> Contraction {
    // Vertices that cannot be passed go first, and need no shortcuts.
    let vertices = 0..passable.len() as Vertex;
    let (mut order, mut rest): (Vec<_>, Vec<_>) = vertices.partition(|&v| !passable[v as usize]);
    let mut neighbours = vec![Vec::new(); passable.len()];
    for &[from, to] in edges {
        for (here, there) in [(from, to), (to, from)] {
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
    const REMOVED: u32 = u32::MAX;
    let mut level = vec![0u32; passable.len()];
    let mut queue: BinaryHeap<_> =
        rest.iter().map(|&v| Reverse((neighbours[v as usize].len() as u32, 0, v))).collect();
    let mut edge_ends: usize = rest.iter().map(|&v| neighbours[v as usize].len()).sum();
    let mut marked = vec![false; passable.len()];
    while let Some(Reverse((degree, queued_level, vertex))) = queue.pop() {
        // A vertex is queued anew whenever its neighbours change, so most entries are stale.
        let current = vertex as usize;
        if level[current] != queued_level || neighbours[current].len() != degree as usize {
            continue;
        }
        if !goes_on(order.len(), degree as usize, edge_ends / 2) {
            break;
        }
        level[current] = REMOVED;
        order.push(vertex);
        let clique = std::mem::take(&mut neighbours[current]);
        edge_ends -= clique.len();
        clique.iter().for_each(|&member| marked[member as usize] = true);
        for &member in &clique {
            let list = &mut neighbours[member as usize];
            edge_ends -= list.len();
            list.retain(|&other| other != vertex && !marked[other as usize]);
            list.extend(clique.iter().filter(|&&other| other != member));
            edge_ends += list.len();
            let member_level = &mut level[member as usize];
            *member_level = (*member_level).max(queued_level + 1);
            queue.push(Reverse((list.len() as u32, *member_level, member)));
        }
        clique.iter().for_each(|&member| marked[member as usize] = false);
        neighbours[current] = clique;
    }

    let removed = order.len();
    rest.retain(|&vertex| level[vertex as usize] != REMOVED);
    rest.iter().for_each(|&vertex| neighbours[vertex as usize].retain(|&other| other > vertex));
    order.append(&mut rest);
    Contraction { order, removed, above: neighbours }
}
