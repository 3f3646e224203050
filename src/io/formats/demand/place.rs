//! Finds the ends of a table's trips on the network.

use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::trip_table::{Naming, TripTable};
use crate::io::formats::roads::{Roads, SNAP_LIMIT_METRES, Snapped};
use crate::math::vector::distance;
use crate::model::demand::DemandBuilder;
use crate::model::network::crs::{Projection, could_be_degrees, metres_between};
use crate::model::network::{Network, NodeId, extent};
use crate::support::error::{Error, Result, error};

/// Where coordinates have no known unit, a point may be this part of the network's extent from it.
const SNAP_LIMIT_FRACTION: f64 = 0.2;

/// Adds a table's trips to `demand`, each counting `weight` times, and returns their ends. With
/// `skip`, an end that is not on the network becomes a node that no link touches.
pub fn place(
    table: &TripTable,
    weight: f64,
    skip: bool,
    Roads { network, snapped, .. }: &mut Roads,
    demand: &mut DemandBuilder,
    warn: &mut dyn FnMut(String),
) -> Result<Vec<NodeId>> {
    if table.cells.is_empty() {
        return Err(error!("the file has no trips"));
    }
    if matches!(table.naming, Naming::Nodes | Naming::Points) {
        network.forget_zones();
    }
    let names = || table.ends.iter().map(|end| end.name.as_str());
    let has_zones = network.zones().len() > 0;
    let found: Vec<_> = match table.naming {
        Naming::Points => {
            let points = table.points();
            if snapped.is_empty() {
                *snapped = snap_to_nodes(network, &points)?;
            }
            snapped.iter().zip(points).map(|(&snapped, point)| node_of(snapped, point)).collect()
        }
        Naming::Zones if has_zones => names()
            .map(|name| network.find_zone(name).ok_or_else(|| error!("unknown zone {name:?}")))
            .collect(),
        Naming::Rows(count)
            if has_zones && names().any(|name| network.find_zone(name).is_none()) =>
        {
            let zones = zones_in_order(network, count)?;
            warn("the matrix has no lookup, so its rows are taken as the zones in the order of their ids".into());
            names().map(|row| Ok(zones[row.parse::<usize>().map_err(Error::new)? - 1])).collect()
        }
        _ => {
            let is_node = |name: &&str| {
                network.find_zone(name).is_none() && network.find_node(name).is_some()
            };
            let mut nodes = names().filter(is_node);
            if let Some(first) =
                nodes.next().filter(|_| names().any(|name| network.find_zone(name).is_some()))
            {
                let count = 1 + nodes.count();
                warn(format!(
                    "{count} ends such as {first:?} are no zones, and are taken as nodes"
                ));
            }
            names().map(|name| network.place_named(name)).collect()
        }
    };
    let mut nodes = Vec::with_capacity(found.len());
    for (end, node) in table.ends.iter().zip(found) {
        nodes.push(match node {
            Ok(node) => node,
            Err(_) if skip => network.add_node(&format!("{} (unknown)", end.name))?,
            Err(cause) => {
                let cause = error!("{cause}. To leave such trips out and count them, use --skip-unreachable (in a scenario, demand.skip_unreachable = true)");
                return Err(Error { line: end.line, ..cause });
            }
        });
    }
    for &([from, to], trips) in &table.cells {
        demand.add(nodes[from as usize], nodes[to as usize], weight * trips)?;
    }
    if let Some(fault) = &table.time_fault {
        demand.times().fault.get_or_insert(fault.clone());
    }
    for (&(ends, trips), &when) in table.cells.iter().zip(&table.times) {
        let [from, to] = ends.map(|end| nodes[end as usize]);
        demand.times().by_pair.entry((from, to)).or_default().push((when, weight * trips));
    }
    Ok(nodes)
}

fn zones_in_order(network: &Network, count: usize) -> Result<Vec<NodeId>> {
    let numbered =
        network.zones().map(|zone| Some((network.zone_name(zone).parse::<u64>().ok()?, zone)));
    let mut zones = numbered.collect::<Option<Vec<_>>>().filter(|zones| zones.len() == count).ok_or_else(|| {
        error!(
            "the matrix has no lookup, and its {count} rows do not match the network's {} zones; add a lookup with the zones' ids",
            network.zones().len()
        )
    })?;
    zones.sort_unstable();
    Ok(zones.into_iter().map(|zone| zone.1).collect())
}

fn node_of(snapped: Snapped, [x, y]: [f64; 2]) -> Result<NodeId> {
    match snapped {
        Snapped::At(node) => Ok(node),
        Snapped::CutOff => Err(error!(
            "the point ({x}, {y}) is unreachable: its road has no connection with the rest of the network"
        )),
        Snapped::FarAway => Err(error!(
            "the point ({x}, {y}) is far from the network; are longitude and latitude swapped?"
        )),
    }
}

/// Points are in the network's own coordinates, or in degrees if its system is a known one.
fn snap_to_nodes(network: &Network, points: &[[f64; 2]]) -> Result<Vec<Snapped>> {
    let projection = network.units.epsg.and_then(Projection::of_code);
    let are_degrees = points.iter().copied().all(could_be_degrees);
    let on_map = |point, is_degrees: bool| match &projection {
        Some(projection) if !is_degrees => projection.to_degrees(point),
        _ => Some(point),
    };
    let graph = network.graph();
    let nodes: Vec<_> = (graph.node_indices())
        .filter(|&node| graph.neighbors_undirected(node).next().is_some())
        .filter_map(|node| Some((node, on_map(graph[node].position?, false)?)))
        .collect();
    let extent = extent(nodes.iter().map(|node| node.1))
        .ok_or_else(|| error!("trips are given by coordinates, but the network has none"))?;
    let squeeze = if projection.is_some() { nodes[0].1[1].to_radians().cos() } else { 1.0 };
    let flat = |[x, y]: [f64; 2]| [x * squeeze, y];
    let tree =
        RTree::bulk_load(nodes.iter().map(|&node| GeomWithData::new(flat(node.1), node)).collect());
    let snap = |point| {
        let point = on_map(point, are_degrees)?;
        let (node, position) = tree.nearest_neighbor(flat(point))?.data;
        let is_near = match projection {
            Some(_) => metres_between(point, position) <= SNAP_LIMIT_METRES,
            None => distance(&point, &position) <= SNAP_LIMIT_FRACTION * extent,
        };
        is_near.then_some(Snapped::At(node))
    };
    Ok(points.iter().map(|&point| snap(point).unwrap_or(Snapped::FarAway)).collect())
}
