//! The roads: nodes and directed links, in the order and under the names that the input gave.

pub(crate) mod crs;
mod edit;
mod junction_edits;
mod junctions;
pub mod signal;
mod turns;
pub mod units;

use std::borrow::Cow;

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use crate::model::delay::Delay;
use crate::support::error::{Result, error, non_negative};
pub use junctions::{DummyLinks, Junctions, Side};
pub use turns::{Bans, LaneUse, LinkId};
use units::Units;

/// A node's position in its network.
pub type NodeId = NodeIndex<u32>;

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
    /// The id of the zone whose trips start and end here.
    pub zone: Option<String>,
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
    /// What else the input says of it.
    pub road: Option<Box<Road>>,
}

impl Link {
    /// A link with no length and no toll.
    pub fn new(delay: Delay) -> Self {
        Self { delay, length: 0.0, toll: 0.0, road: None }
    }
}

/// What a link is like on the ground.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Road {
    /// The input's own id, if links are not just numbered.
    pub id: Option<String>,
    /// The street's name.
    pub name: String,
    /// The kind of road.
    pub class: String,
    /// The number of lanes, as a mean over its length.
    pub lanes: Option<f64>,
    /// The turns that each lane at its head allows, from the left, if the input says.
    pub turn_lanes: Vec<LaneUse>,
    /// Whether only trips that start or end on such roads may use it.
    pub is_destination_only: bool,
    /// The points between its two nodes.
    pub shape: Vec<[f64; 2]>,
    /// The OpenStreetMap ways that it runs along.
    pub ways: Vec<i64>,
    /// The parts of its length on which its lanes, its speed and its capacity are defaults.
    pub defaulted: [f64; 3],
}

impl Road {
    /// Its ways' ids, separated by spaces.
    pub fn way_ids(&self) -> String {
        self.ways.iter().map(i64::to_string).collect::<Vec<_>>().join(" ")
    }
}

/// A road network. Every way of adding to it checks what is added.
#[derive(Debug, Clone, Default)]
pub struct Network {
    graph: DiGraph<Node, Link>,
    nodes_by_name: FxHashMap<String, NodeId>,
    links_by_name: FxHashMap<String, LinkId>,
    zones_by_name: FxHashMap<String, NodeId>,
    /// Whether it had zones, but its trips were given by node.
    pub(crate) has_forgotten_zones: bool,
    bans: Bans,
    junctions: Junctions,
    /// What its numbers mean.
    pub units: Units,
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
            return Err(error!(Limit: "the network passes the limit of {SIZE_LIMIT} nodes"));
        }
        let node = self.graph.add_node(Node {
            name: name.into(),
            position: None,
            passable: true,
            zone: None,
        });
        self.nodes_by_name.insert(name.into(), node);
        Ok(node)
    }

    /// Adds a link. Parallel links and loops are allowed.
    pub fn add_link(&mut self, from: NodeId, to: NodeId, link: Link) -> Result<LinkId> {
        non_negative("length", link.length)?;
        non_negative("toll", link.toll)?;
        if self.link_count() >= SIZE_LIMIT {
            return Err(error!(Limit: "the network passes the limit of {SIZE_LIMIT} links"));
        }
        if let Some(id) = link.road.as_ref().and_then(|road| road.id.clone()) {
            if self.links_by_name.contains_key(&id) {
                return Err(error!("link {id:?} is listed twice"));
            }
            self.links_by_name.insert(id, LinkId::new(self.link_count()));
        }
        self.junctions.dummy_links.take();
        Ok(self.graph.add_edge(from, to, link))
    }

    /// Gives a node coordinates.
    pub fn place(&mut self, node: NodeId, position: [f64; 2]) -> Result<()> {
        if let Some(bad) = position.iter().find(|coordinate| !(-1e15..1e15).contains(*coordinate)) {
            return Err(error!(
                "a coordinate must be a finite number of moderate size, but is {bad:e}"
            ));
        }
        self.graph[node].position = Some(position);
        Ok(())
    }

    /// Says where the vehicles in each lane at a link's head may go, from the left.
    pub fn set_turn_lanes(&mut self, link: LinkId, lanes: Vec<LaneUse>) {
        self.graph[link].road.get_or_insert_default().turn_lanes = lanes;
    }

    /// Takes the coordinates from every node.
    pub(crate) fn forget_positions(&mut self) {
        self.graph.node_weights_mut().for_each(|node| node.position = None);
    }

    /// Lets routes start and end at a node, but not pass through it.
    pub fn forbid_passing(&mut self, node: NodeId) {
        self.graph[node].passable = false;
    }

    /// Lets routes pass through a node, or not.
    pub(crate) fn set_passable(&mut self, node: NodeId, is_passable: bool) {
        self.graph[node].passable = is_passable;
    }

    /// Forbids routes to take these links one after another.
    pub fn ban(&mut self, links: Vec<LinkId>) -> Result<()> {
        if !(2..=100).contains(&links.len())
            || links.windows(2).any(|turn| self.ends(turn[0]).1 != self.ends(turn[1]).0)
        {
            return Err(error!(
                "a ban needs from 2 to 100 links, each starting where the one before it ends"
            ));
        }
        self.bans.add(links);
        Ok(())
    }

    /// Lets a node stand for a zone.
    pub fn add_zone(&mut self, name: &str, node: NodeId) {
        self.zones_by_name.insert(name.into(), node);
        self.graph[node].zone = Some(name.into());
    }

    /// Makes every name that of a node, for trips that are given by node.
    pub(crate) fn forget_zones(&mut self) {
        self.has_forgotten_zones |= !self.zones_by_name.is_empty();
        self.zones_by_name.clear();
        self.graph.node_weights_mut().for_each(|node| node.zone = None);
    }

    /// The node of this name.
    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        self.nodes_by_name.get(name).copied()
    }

    /// The node of this name, or an error that names it.
    pub fn node(&self, name: &str) -> Result<NodeId> {
        self.find_node(name).ok_or_else(|| error!("unknown node {name:?}: no link touches it"))
    }

    /// The node of the zone of this name.
    pub fn find_zone(&self, name: &str) -> Option<NodeId> {
        self.zones_by_name.get(name).copied()
    }

    /// An end of trips: the zone of this name, or else the node.
    pub fn place_named(&self, name: &str) -> Result<NodeId> {
        self.find_zone(name).map_or_else(|| self.node(name), Ok)
    }

    /// The link that the input gave this id.
    pub(crate) fn find_link(&self, id: &str) -> Option<LinkId> {
        self.links_by_name.get(id).copied()
    }

    /// The link that results and messages call by this name.
    pub fn link(&self, name: &str) -> Result<LinkId> {
        if !self.links_by_name.is_empty() {
            return self
                .links_by_name
                .get(name)
                .copied()
                .ok_or_else(|| error!("unknown link {name:?}"));
        }
        let number = name.parse().ok().filter(|number| (1..=self.link_count()).contains(number));
        number.map(|number: usize| LinkId::new(number - 1)).ok_or_else(|| {
            error!("unknown link {name}: links are numbered from 1 to {}", self.link_count())
        })
    }

    /// The network as a petgraph graph.
    pub fn graph(&self) -> &DiGraph<Node, Link> {
        &self.graph
    }

    /// What routes may not do.
    pub fn bans(&self) -> &Bans {
        &self.bans
    }

    /// The nodes that stand for zones.
    pub fn zones(&self) -> std::vec::IntoIter<NodeId> {
        self.graph
            .node_indices()
            .filter(|&node| self.graph[node].zone.is_some())
            .collect::<Vec<_>>()
            .into_iter()
    }

    /// The input's own id for a node.
    pub fn name(&self, node: NodeId) -> &str {
        &self.graph[node].name
    }

    /// What a node is called as an end of trips: its zone's id, or else its own.
    pub fn zone_name(&self, node: NodeId) -> &str {
        self.graph[node].zone.as_deref().unwrap_or(self.name(node))
    }

    /// The id of a link in results and messages: the input's own, or else its row, from 1.
    pub fn link_name(&self, link: LinkId) -> Cow<'_, str> {
        self.road(link)
            .id
            .as_deref()
            .map_or_else(|| (link.index() + 1).to_string().into(), Cow::from)
    }

    /// A link's id as one word in a list, with what would break the list or start a formula
    /// written as in a URL.
    pub fn link_word(&self, link: LinkId) -> String {
        let escaped = |(position, symbol): (usize, char)| match symbol {
            ' ' | ',' | '"' | '%' | '\t' | '\n' | '\r' => format!("%{:02X}", symbol as u32),
            '=' | '+' | '-' | '@' if position == 0 => format!("%{:02X}", symbol as u32),
            _ => symbol.into(),
        };
        let name = self.link_name(link);
        if name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            name.into()
        } else {
            name.char_indices().map(escaped).collect()
        }
    }

    /// The inverse of [`Self::link_word`]. It also takes an id as it is.
    pub fn link_of_word(&self, word: &str) -> Result<LinkId> {
        let Some((start, rest)) = word.split_once('%') else { return self.link(word) };
        let unescaped = |part: &str| {
            let (code, rest) = part.split_at_checked(2)?;
            Some(format!("{}{rest}", char::from(u8::from_str_radix(code, 16).ok()?)))
        };
        let rest: Option<String> = rest.split('%').map(unescaped).collect();
        rest.and_then(|rest| self.link(&format!("{start}{rest}")).ok())
            .map_or_else(|| self.link(word), Ok)
    }

    /// A route as its links' words, separated by spaces.
    pub fn route_words(&self, links: impl IntoIterator<Item = LinkId>) -> String {
        links.into_iter().map(|link| self.link_word(link)).collect::<Vec<_>>().join(" ")
    }

    /// What is known of a link's road, which may be nothing.
    pub fn road(&self, link: LinkId) -> &Road {
        static UNKNOWN: Road = Road {
            id: None,
            name: String::new(),
            class: String::new(),
            lanes: None,
            turn_lanes: Vec::new(),
            is_destination_only: false,
            shape: Vec::new(),
            ways: Vec::new(),
            defaulted: [0.0; 3],
        };
        self.graph[link].road.as_deref().unwrap_or(&UNKNOWN)
    }

    /// A link's tail and head.
    pub fn ends(&self, link: LinkId) -> (NodeId, NodeId) {
        let edge = &self.graph.raw_edges()[link.index()];
        (edge.source(), edge.target())
    }

    /// Every pair of a link into a node and a link out of it.
    pub(crate) fn turns_at(&self, node: NodeId) -> Vec<[LinkId; 2]> {
        let mut turns: Vec<_> = (self.graph.edges_directed(node, Incoming))
            .flat_map(|into| self.graph.edges(node).map(move |out| [into.id(), out.id()]))
            .collect();
        turns.sort_unstable();
        turns
    }

    /// The points along a link, from its tail to its head; none unless both are placed.
    pub fn line_of(&self, link: LinkId) -> Vec<[f64; 2]> {
        self.line(self.ends(link).into(), &self.road(link).shape)
    }

    pub(crate) fn line(&self, ends: [NodeId; 2], shape: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let ends = self.graph[ends[0]].position.zip(self.graph[ends[1]].position);
        ends.map_or_else(Vec::new, |(from, to)| [&[from], shape, &[to]].concat())
    }

    /// Whether any node has coordinates.
    pub fn is_placed(&self) -> bool {
        self.graph.node_weights().any(|node| node.position.is_some())
    }

    /// Maps coordinates to a plane in which distances are in proportion to those on the ground.
    pub fn plane(&self) -> impl Fn([f64; 2]) -> [f64; 2] + use<> {
        let latitudes: Vec<_> =
            self.graph.node_weights().filter_map(|node| Some(node.position?[1])).collect();
        let is_in_degrees = self.units.is_geographic() && !latitudes.is_empty();
        let squeeze = if is_in_degrees {
            crate::math::vector::mean(&latitudes).to_radians().cos()
        } else {
            1.0
        };
        move |[x, y]| [x * squeeze, y]
    }

    /// Per link that is placed, its direction at its tail and at its head, in degrees anticlockwise.
    pub(crate) fn headings(&self) -> Vec<Option<[f64; 2]>> {
        let plane = self.plane();
        let heading = |[from, to]: [[f64; 2]; 2]| {
            let [from, to] = [from, to].map(&plane);
            (to[1] - from[1]).atan2(to[0] - from[0]).to_degrees()
        };
        let of_link = |link: LinkId| {
            let mut line = self.line_of(link);
            line.dedup();
            Some([heading(*line.first_chunk()?), heading(*line.last_chunk()?)])
        };
        self.graph.edge_indices().map(of_link).collect()
    }

    /// Whether a turn goes back to the node that it came from.
    pub(crate) fn is_u_turn(&self, [from, to]: [LinkId; 2]) -> bool {
        self.ends(from).0 == self.ends(to).1
    }

    /// The length of all links together, if its unit is known.
    pub fn kilometres(&self) -> Option<f64> {
        Some(
            self.graph.edge_weights().fold(0.0, |sum, link| sum + link.length)
                * self.units.metres?
                / 1000.0,
        )
    }

    /// The two ends of a route, or why it cannot be driven.
    pub fn follow(&self, route: &[LinkId]) -> Result<(NodeId, NodeId)> {
        let (Some(&first), Some(&last)) = (route.first(), route.last()) else {
            return Err(error!("a route has no links"));
        };
        let mut state = self.bans.after(None, first).flatten();
        for (&before, &after) in route.iter().zip(&route[1..]) {
            let junction = self.ends(before).1;
            let next = self
                .bans
                .after(state, after)
                .filter(|_| junction == self.ends(after).0 && self.graph[junction].passable);
            state = next.ok_or_else(|| {
                error!(
                    "a route cannot go from {} to {}",
                    self.describe(before),
                    self.describe(after)
                )
            })?;
        }
        Ok((self.ends(first).0, self.ends(last).1))
    }

    /// A link in words, for a message.
    pub(crate) fn describe(&self, link: LinkId) -> String {
        let (from, to) = self.ends(link);
        format!("link {} ({} -> {})", self.link_name(link), self.name(from), self.name(to))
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

/// A turn that bends by less than this many degrees goes straight on.
pub(crate) const THROUGH_DEGREES: f64 = 35.0;

/// See [`Network::headings`].
pub(crate) type Headings = [Option<[f64; 2]>];

/// How many degrees a turn bends to the left.
pub(crate) fn bend(headings: &Headings, [from, to]: [LinkId; 2]) -> Option<f64> {
    let change = headings[to.index()]?[0] - headings[from.index()]?[1];
    Some((change + 180.0).rem_euclid(360.0) - 180.0)
}

/// The longer side of the box around some points, unless they are all one.
pub(crate) fn extent(points: impl Iterator<Item = [f64; 2]> + Clone) -> Option<f64> {
    let side = |axis: usize| {
        let along = points.clone().map(|point| point[axis]);
        along.clone().fold(f64::MIN, f64::max) - along.fold(f64::MAX, f64::min)
    };
    Some(side(0).max(side(1))).filter(|&side| side > 0.0)
}
