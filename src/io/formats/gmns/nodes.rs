//! `node.csv`, and the node that stands for each zone.

use rustc_hash::FxHashMap;

use crate::io::formats::table::Table;
use crate::math::vector::distance;
use crate::model::network::units::WGS_84;
use crate::model::network::{Network, NodeId};
use crate::support::error::{Result, error};

/// Each zone's name and nodes, in the order of the file.
#[derive(Default)]
pub struct Members(Vec<(String, Vec<NodeId>)>);

pub fn read(text: &str, network: &mut Network) -> Result<Members> {
    let table = Table::new(text, &[&["node_id"]])?;
    let (id, zone, kind) = (
        table.column(&["node_id"])?,
        table.optional(&["zone_id"])?,
        table.optional(&["node_type"])?,
    );
    let coordinates = table.optional(&["x_coord"])?.zip(table.optional(&["y_coord"])?);
    let (mut members, mut positions) = (Members::default(), FxHashMap::default());
    table.for_each_row(|row| {
        let name = row.id(id)?;
        if network.find_node(name).is_some() {
            return Err(error!("node {name:?} is listed twice"));
        }
        let node = network.add_node(name)?;
        if let Some((x, y)) =
            coordinates.filter(|&(x, y)| row.given(Some(x)).or(row.given(Some(y))).is_some())
        {
            network.place(node, [row.coordinate(x)?, row.coordinate(y)?])?;
        }
        if kind.is_some_and(|kind| row.cell(kind).eq_ignore_ascii_case("centroid")) {
            network.forbid_passing(node);
        }
        // Zone 0 stands for none, except on a node of that very name.
        if let Some(zone) = row
            .given(zone)
            .map(|zone| row.id(zone))
            .transpose()?
            .filter(|&zone| zone != "0" || name == "0")
        {
            let position = *positions.entry(zone.to_owned()).or_insert_with(|| {
                members.0.push((zone.into(), Vec::new()));
                members.0.len() - 1
            });
            members.0[position].1.push(node);
        }
        Ok(())
    })?;
    let mut placed = network.graph().node_weights().filter_map(|node| node.position).peekable();
    if placed.peek().is_some() && placed.all(|[x, y]| x.abs() <= 180.0 && y.abs() <= 90.0) {
        network.units.epsg.get_or_insert(WGS_84);
    }
    Ok(members)
}

impl Members {
    /// A zone's trips use its centroid, or the node with its id, or else its most central node.
    pub fn add_zones(self, network: &mut Network, warn: &mut impl FnMut(String)) {
        let mut guessed = 0;
        for (zone, mut nodes) in self.0 {
            let graph = network.graph();
            let is_linked = |&node: &NodeId| graph.neighbors_undirected(node).next().is_some();
            if nodes.iter().any(is_linked) {
                nodes.retain(is_linked);
            }
            let evidence = |&node: &NodeId| (!graph[node].passable, graph[node].name == zone);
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
            guessed += usize::from(nodes.len() > 1 && evidence(best) == (false, false));
            network.add_zone(&zone, *best);
        }
        if guessed > 0 {
            warn(format!(
                "{guessed} zones have several nodes and no centroid, so their trips use their most central node"
            ));
        }
    }
}
