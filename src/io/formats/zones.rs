//! The node that stands for each zone, and whether routes may pass through it.

use std::path::Path;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use rustc_hash::{FxHashMap, FxHashSet};

use super::notes::{Notes, option, unsettled};
use crate::math::vector::distance;
use crate::model::network::{Network, NodeId};
use crate::support::error::Result;

const KEY: &str = "network.through_zones";

/// Whether a facility type is that of a link between a zone and the roads.
pub fn is_connector(facility: &str) -> bool {
    let facility = facility.to_lowercase();
    ["connector", "connectors", "zone_connector", "external_station_connector"]
        .contains(&&*facility)
        || facility.contains("centroid")
}

/// Each zone's name and nodes, in the order of the files.
#[derive(Default)]
pub struct ZoneNodes {
    zones: Vec<(String, Vec<NodeId>)>,
    by_name: FxHashMap<String, usize>,
}

impl ZoneNodes {
    pub fn add(&mut self, zone: &str, node: NodeId) {
        let position = *self.by_name.entry(zone.into()).or_insert_with(|| {
            self.zones.push((zone.into(), Vec::new()));
            self.zones.len() - 1
        });
        self.zones[position].1.push(node);
    }

    /// Gives the zones in `other` its nodes, in place of any that they had.
    pub fn replace_with(&mut self, other: Self) {
        for (zone, nodes) in other.zones {
            self.by_name.get(&zone).inspect(|&&position| self.zones[position].1.clear());
            nodes.into_iter().for_each(|node| self.add(&zone, node));
        }
    }

    /// A zone's trips use its centroid, or the node with its id, or else its most central node
    /// in the largest strongly connected part.
    pub fn add_to(self, network: &mut Network, file: &Path, notes: &mut Notes) {
        let mut guessed = 0;
        let has_choice = self.zones.iter().any(|(_, nodes)| nodes.len() > 1);
        let parts = if has_choice { kosaraju_scc(network.graph()) } else { Vec::new() };
        let connected: FxHashSet<_> =
            parts.into_iter().max_by_key(Vec::len).into_iter().flatten().collect();
        for (zone, mut nodes) in self.zones {
            let graph = network.graph();
            let is_linked = |&node: &NodeId| graph.neighbors_undirected(node).next().is_some();
            if nodes.iter().any(is_linked) {
                nodes.retain(is_linked);
            }
            let evidence = |&node: &NodeId| {
                (!graph[node].passable, graph[node].name == zone, connected.contains(&node))
            };
            let position = |&node: &NodeId| graph[node].position.unwrap_or_default();
            let centre = [0, 1].map(|axis| {
                nodes.iter().map(|node| position(node)[axis]).sum::<f64>() / nodes.len() as f64
            });
            let nearness = |node: &NodeId| -distance(&position(node), &centre);
            let Some(best) = nodes.iter().max_by(|a, b| {
                evidence(a).cmp(&evidence(b)).then(nearness(a).total_cmp(&nearness(b)))
            }) else {
                continue;
            };
            guessed += usize::from(nodes.len() > 1 && matches!(evidence(best), (false, false, _)));
            network.add_zone(&zone, *best);
        }
        if guessed > 0 {
            notes.warn(file, format!(
                "{guessed} zones have several nodes and no centroid, so their trips use their most central node"
            ));
        }
    }
}

/// Whether a route could enter a node from one neighbour and leave it for another.
fn can_be_crossed(network: &Network, node: NodeId) -> bool {
    let neighbours = |way| network.graph().neighbors_directed(node, way);
    network.graph()[node].passable
        && neighbours(Incoming).any(|from| neighbours(Outgoing).any(|to| from != to))
}

/// Whether nodes are numbered as models number their centroids: below all other nodes. Unless
/// `may_touch`, no link may join two of them either, as it does where zones are plain junctions.
fn look_like_centroids(network: &Network, nodes: &FxHashSet<NodeId>, may_touch: bool) -> bool {
    let graph = network.graph();
    let number = |node: NodeId| network.name(node).parse::<u64>().ok();
    let highest = nodes.iter().try_fold(0, |highest, &node| Some(number(node)?.max(highest)));
    let mut others = graph.node_indices().filter(|node| !nodes.contains(node));
    let touches = |&node: &NodeId| graph.neighbors(node).any(|other| nodes.contains(&other));
    nodes.len() < network.node_count()
        && highest
            .is_some_and(|highest| others.all(|node| number(node).is_some_and(|id| id > highest)))
        && (may_touch || !nodes.iter().any(touches))
}

/// Closes to through traffic the zones that a file does not mark as centroids, but lays out as
/// such. `is_taplite` says that the file follows TAPLite, which never passes the first nodes.
pub fn close_centroids(network: &mut Network, is_taplite: bool, file: &Path, notes: &mut Notes) {
    let zones: FxHashSet<_> = network.zones().collect();
    let has_own_ids = zones.iter().all(|&zone| network.zone_name(zone) == network.name(zone));
    let come_first = has_own_ids && look_like_centroids(network, &zones, is_taplite);
    let has_only_connectors = |zone: NodeId| {
        let mut links = [Incoming, Outgoing]
            .into_iter()
            .flat_map(|way| network.graph().edges_directed(zone, way));
        links.all(|link| link.weight().road.as_ref().is_some_and(|road| is_connector(&road.class)))
    };
    let centroids: Vec<_> =
        zones.into_iter().filter(|&zone| come_first || has_only_connectors(zone)).collect();
    let count = centroids.iter().filter(|&&zone| can_be_crossed(network, zone)).count();
    if count > 0 {
        notes.warn(file, format!(
            "{count} zones are laid out as centroids, so no route passes through them; to allow that, use {}",
            option(KEY, "true")
        ));
    }
    centroids.into_iter().for_each(|zone| network.forbid_passing(zone));
}

/// Refuses to guess whether the ends of trips are centroids, in a table that has no zones.
pub fn check_trip_ends(network: &Network, ends: &FxHashSet<NodeId>) -> Result<()> {
    let count = ends.iter().filter(|&&end| can_be_crossed(network, end)).count();
    if count > 2 && look_like_centroids(network, ends, false) {
        let doubt = "the trips' ends look like centroids, but the table does not say whether routes may pass through them";
        return Err(unsettled(doubt, KEY, "false"));
    }
    Ok(())
}
