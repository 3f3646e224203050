//! The graph that searches run on. Rules about where routes may go are built into its shape.

use petgraph::visit::EdgeRef;

use crate::network::{LinkId, Network};

pub type Vertex = u32;

#[derive(Debug, Clone, Copy)]
pub struct Arc {
    pub from: Vertex,
    pub to: Vertex,
    /// The link that a route uses by taking this arc.
    pub link: LinkId,
}

#[derive(Debug)]
pub struct SearchGraph {
    pub vertex_count: usize,
    pub arcs: Vec<Arc>,
    /// Per node, the vertex where its trips start.
    pub start: Vec<Vertex>,
    /// Per node, the vertex where trips to it end.
    pub end: Vec<Vertex>,
}

impl SearchGraph {
    /// A node that may not be passed becomes two vertices: one to leave and one to arrive at.
    pub fn new(network: &Network) -> Self {
        let mut vertex_count = network.node_count();
        let start: Vec<Vertex> = (0..vertex_count as Vertex).collect();
        let mut end = start.clone();
        for (vertex, node) in end.iter_mut().zip(network.graph().node_weights()) {
            if !node.passable {
                *vertex = vertex_count as Vertex;
                vertex_count += 1;
            }
        }
        let arcs = (network.graph().edge_references())
            .filter(|link| link.source() != link.target())
            .map(|link| Arc {
                from: start[link.source().index()],
                to: end[link.target().index()],
                link: link.id(),
            })
            .collect();
        Self { vertex_count, arcs, start, end }
    }
}
