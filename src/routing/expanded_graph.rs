//! Every shortest path from an origin, where a search gives only one.

use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::graph::SearchGraph;
use super::order::CanonicalOrder;
use crate::model::network::{LinkId, Network, NodeId};

/// The search graph, in a form that can be walked both ways, with one link or dummy link on each arc.
pub struct ExpandedGraph {
    pub graph: DiGraph<(), LinkId>,
    search: SearchGraph,
}

impl ExpandedGraph {
    /// A path ties with the shortest if it is longer by no more than this fraction.
    pub const TOLERANCE: f64 = 1e-8;

    pub fn new(network: &Network) -> Self {
        Self::in_order(network, &CanonicalOrder::new(network))
    }

    /// The same, for a search that has no ties to break. Its first vertices are the nodes, in order.
    pub fn unsorted(network: &Network) -> Self {
        Self::in_order(network, &CanonicalOrder::of_input(network))
    }

    fn in_order(network: &Network, order: &CanonicalOrder) -> Self {
        let search = SearchGraph::new(network, order, network.dummy_links());
        let mut graph = DiGraph::with_capacity(search.vertex_count, search.arcs.len());
        (0..search.vertex_count).for_each(|_| _ = graph.add_node(()));
        // Per vertex, where its empty arc leads, if it has one.
        let mut arrivals = vec![None; search.vertex_count];
        for arc in search.arcs.iter().filter(|arc| arc.links.iter().next().is_none()) {
            arrivals[arc.from as usize] = Some(arc.to);
        }
        for arc in &search.arcs {
            let Some(link) = arc.links.iter().last() else { continue };
            let mut from = NodeIndex::from(arc.from);
            if let Some(dummy) = arc.links.iter().next().filter(|&first| first != link) {
                let turned = graph.add_node(());
                graph.add_edge(std::mem::replace(&mut from, turned), turned, dummy);
            }
            for to in [arc.to].into_iter().chain(arrivals[arc.to as usize]) {
                graph.add_edge(from, to.into(), link);
            }
        }
        Self { graph, search }
    }

    pub fn start_of(&self, origin: NodeId) -> NodeIndex {
        self.search.start[origin.index()].into()
    }

    pub fn end_at(&self, destination: NodeId) -> NodeIndex {
        self.search.end[destination.index()].into()
    }

    /// Per arc, whether it lies on a shortest path from the origin.
    pub fn tight_arcs(&self, origin: NodeId, link_costs: &[f64]) -> Vec<bool> {
        let distances = dijkstra(&self.graph, self.start_of(origin), None, |arc| {
            link_costs[arc.weight().index()]
        });
        (self.graph.edge_references())
            .map(|arc| match (distances.get(&arc.source()), distances.get(&arc.target())) {
                (Some(before), Some(after)) => {
                    before + link_costs[arc.weight().index()] <= after * (1.0 + Self::TOLERANCE)
                }
                _ => false,
            })
            .collect()
    }
}
