//! The roads: nodes and directed links, in the order and under the names that the input gave.

use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use rustc_hash::FxHashMap;

use crate::delay::Delay;
use crate::error::{Result, error, non_negative};

/// A node's position in its network.
pub type NodeId = NodeIndex<u32>;
/// A link's position in its network.
pub type LinkId = EdgeIndex<u32>;

/// The most nodes, and the most links, that a network may have.
pub const SIZE_LIMIT: usize = 20_000_000;

/// A junction or a zone.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// The input's own id.
    pub name: String,
    /// Coordinates, in the input's own units.
    pub position: Option<[f64; 2]>,
    /// Whether routes may pass through, and not only start or end here.
    pub passable: bool,
}

/// One direction of a road.
#[derive(Debug, Clone)]
pub struct Link {
    /// Travel time by flow.
    pub delay: Delay,
    /// Length, in the input's own unit.
    pub length: f64,
    /// Toll, in the input's own unit.
    pub toll: f64,
}

impl Link {
    /// A link with no length and no toll.
    pub fn new(delay: Delay) -> Self {
        Self { delay, length: 0.0, toll: 0.0 }
    }
}

/// A road network. Every way of adding to it checks what is added.
#[derive(Debug, Clone, Default)]
pub struct Network {
    graph: DiGraph<Node, Link>,
    by_name: FxHashMap<String, NodeId>,
}

impl Network {
    /// The node of this name, which is added if it is new.
    pub fn add_node(&mut self, name: &str) -> Result<NodeId> {
        if let Some(node) = self.find_node(name) {
            return Ok(node);
        }
        if name.trim().is_empty() {
            return Err(error!("a node's name is empty"));
        }
        if self.node_count() >= SIZE_LIMIT {
            return Err(error!("the network passes the limit of {SIZE_LIMIT} nodes"));
        }
        let node = self.graph.add_node(Node { name: name.into(), position: None, passable: true });
        self.by_name.insert(name.into(), node);
        Ok(node)
    }

    /// Adds a link. Parallel links and loops are allowed.
    pub fn add_link(&mut self, from: NodeId, to: NodeId, link: Link) -> Result<LinkId> {
        non_negative("length", link.length)?;
        non_negative("toll", link.toll)?;
        if self.link_count() >= SIZE_LIMIT {
            return Err(error!("the network passes the limit of {SIZE_LIMIT} links"));
        }
        Ok(self.graph.add_edge(from, to, link))
    }

    /// Gives a node coordinates.
    pub fn place(&mut self, node: NodeId, position: [f64; 2]) -> Result<()> {
        if let Some(bad) = position.iter().find(|coordinate| !coordinate.is_finite()) {
            return Err(error!("a coordinate must be a finite number, but is {bad}"));
        }
        self.graph[node].position = Some(position);
        Ok(())
    }

    /// Lets routes start and end at a node, but not pass through it.
    pub fn forbid_passing(&mut self, node: NodeId) {
        self.graph[node].passable = false;
    }

    /// The node of this name.
    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        self.by_name.get(name).copied()
    }

    /// The node of this name, or an error that names it.
    pub fn node(&self, name: &str) -> Result<NodeId> {
        self.find_node(name).ok_or_else(|| error!("unknown node {name:?}: no link touches it"))
    }

    /// The network as a petgraph graph.
    pub fn graph(&self) -> &DiGraph<Node, Link> {
        &self.graph
    }

    /// The input's own id for a node.
    pub fn name(&self, node: NodeId) -> &str {
        &self.graph[node].name
    }

    /// The id of a link in results and messages: its row in the input, from 1.
    pub fn link_number(&self, link: LinkId) -> usize {
        link.index() + 1
    }

    /// The link that results and messages call by this number.
    pub fn link(&self, number: usize) -> Result<LinkId> {
        let count = self.link_count();
        let link = (1..=count).contains(&number).then(|| LinkId::new(number - 1));
        link.ok_or_else(|| error!("unknown link {number}: links are numbered from 1 to {count}"))
    }

    /// A link's tail and head.
    pub fn ends(&self, link: LinkId) -> (NodeId, NodeId) {
        let edge = &self.graph.raw_edges()[link.index()];
        (edge.source(), edge.target())
    }

    /// The two ends of a route, or why it cannot be driven.
    pub fn follow(&self, route: &[LinkId]) -> Result<(NodeId, NodeId)> {
        let (Some(&first), Some(&last)) = (route.first(), route.last()) else {
            return Err(error!("a route has no links"));
        };
        for (&before, &after) in route.iter().zip(&route[1..]) {
            let junction = self.ends(before).1;
            if junction != self.ends(after).0 || !self.graph[junction].passable {
                return Err(error!(
                    "a route cannot go from {} to {}",
                    self.describe(before),
                    self.describe(after)
                ));
            }
        }
        Ok((self.ends(first).0, self.ends(last).1))
    }

    /// A link in words, for a message.
    pub(crate) fn describe(&self, link: LinkId) -> String {
        let (from, to) = self.ends(link);
        format!("link {} ({} -> {})", self.link_number(link), self.name(from), self.name(to))
    }

    /// How many nodes there are.
    pub fn node_count(&self) -> usize {
        self.graph.node_count()
    }

    /// How many links there are.
    pub fn link_count(&self) -> usize {
        self.graph.edge_count()
    }
}
