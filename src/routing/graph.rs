//! The graph that searches run on. Rules about where routes may go are built into its shape.

use petgraph::visit::EdgeRef;

use super::order::CanonicalOrder;
use crate::model::network::{LinkId, Network, NodeId};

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
    /// The vertices are the nodes in their `order`, then the states of the bans, then a vertex to arrive at for each
    /// node that may not be passed or that has states. Nothing leaves those last.
    pub fn new(network: &Network, order: &CanonicalOrder) -> Self {
        let (graph, bans) = (network.graph(), network.bans());
        let state_nodes: Vec<NodeId> =
            bans.states().iter().map(|links| network.ends(links[links.len() - 1]).1).collect();
        let mut needs_end: Vec<_> = graph.node_weights().map(|node| !node.passable).collect();
        state_nodes.iter().for_each(|node| needs_end[node.index()] = true);
        let mut vertex_count = network.node_count() + state_nodes.len();
        let start: Vec<Vertex> = order.node_places.clone();
        let mut end = start.clone();
        let mut arrivals: Vec<_> = (0..start.len()).filter(|&node| needs_end[node]).collect();
        arrivals.sort_by_key(|&node| start[node]);
        for node in arrivals {
            end[node] = vertex_count as Vertex;
            vertex_count += 1;
        }

        let vertex = |node: NodeId, state: Option<usize>| {
            state.map_or(start[node.index()], |state| (start.len() + state) as Vertex)
        };
        let from_nodes = order.links.iter().map(|&link| (None, link));
        let from_states = state_nodes
            .iter()
            .enumerate()
            .flat_map(|(state, &node)| graph.edges(node).map(move |link| (Some(state), link.id())));
        let mut arcs = Vec::with_capacity(network.link_count());
        for (state, link) in from_nodes.chain(from_states) {
            let Some(next) = bans.after(state, link) else { continue };
            let (tail, head) = network.ends(link);
            let from = vertex(tail, state);
            let onward = graph[head].passable.then(|| vertex(head, next));
            let arrival = needs_end[head.index()].then(|| end[head.index()]);
            arcs.extend(onward.into_iter().chain(arrival).filter(|&to| to != from).map(|to| Arc {
                from,
                to,
                link,
            }));
        }
        Self { vertex_count, arcs, start, end }
    }
}
