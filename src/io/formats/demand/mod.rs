//! Trips from tables and matrices, and finding their ends on the network.

mod csv;
mod omx;

use std::path::Path;

use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::FxHashMap;

use super::source::DemandSource;
use super::text::{extension, parse_file};
use crate::model::demand::{DemandBuilder, PAIR_LIMIT};
use crate::model::network::units::metres_between;
use crate::model::network::{Network, NodeId, extent};
use crate::support::error::{Error, Result, error, non_negative};

/// A point further than this from every node is not on the network.
const SNAP_LIMIT_METRES: f64 = 2000.0;
/// The same where coordinates have no known unit, as a part of the network's extent.
const SNAP_LIMIT_FRACTION: f64 = 0.2;

/// How a file names the ends of its trips.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Naming {
    /// By zone, or by node if there is no such zone.
    #[default]
    Either,
    /// By zone, if the network has any.
    Zones,
    Nodes,
    Points,
}

struct End {
    name: String,
    point: Option<[f64; 2]>,
    /// Where the file first has trips for it.
    line: Option<usize>,
}

/// Trips whose ends are still as the file names them.
#[derive(Default)]
pub struct Unplaced {
    naming: Naming,
    ends: Vec<End>,
    by_name: FxHashMap<String, u32>,
    cells: Vec<([u32; 2], f64)>,
    pub is_synthetic: bool,
}

/// Reads a file of trips, unless it is in TNTP's format.
pub fn read(path: &Path, source: &DemandSource) -> Result<Option<Unplaced>> {
    match extension(path).as_str() {
        "omx" | "h5" => omx::read(path, source).map(Some).map_err(|error| error.in_file(path)),
        "csv" | "tsv" => {
            parse_file(path, |text| csv::read(text, source.matrix.as_deref())).map(Some)
        }
        _ => Ok(None),
    }
}

impl Unplaced {
    fn end(&mut self, name: &str, point: Option<[f64; 2]>, line: Option<usize>) -> u32 {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            self.by_name.insert(name.into(), self.ends.len() as u32);
            self.ends.push(End { name: name.into(), point, line });
            self.ends.len() as u32 - 1
        })
    }

    /// `ends` is called only for a cell that has trips.
    fn add(&mut self, trips: f64, ends: impl FnOnce(&mut Self) -> [u32; 2]) -> Result<()> {
        if non_negative("the number of trips", trips)? > 0.0 {
            if self.cells.len() >= PAIR_LIMIT {
                return Err(error!(Limit: "the demand passes the limit of {PAIR_LIMIT} pairs"));
            }
            let ends = ends(self);
            self.cells.push((ends, trips));
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.ends.iter().map(|end| end.name.as_str())
    }

    /// With `skip`, an end that is not on the network becomes a node that no link touches.
    pub fn place(self, network: &mut Network, skip: bool) -> Result<DemandBuilder> {
        if self.cells.is_empty() {
            return Err(error!("the file has no trips"));
        }
        if matches!(self.naming, Naming::Nodes | Naming::Points) {
            network.forget_zones();
        }
        let snapper = (self.naming == Naming::Points).then(|| Snapper::new(network)).transpose()?;
        let by_zone = self.naming == Naming::Zones && network.zones().len() > 0;
        let found: Vec<_> = (self.ends.iter())
            .map(|end| match (end.point, &snapper) {
                (Some(point), Some(snapper)) => snapper.snap(network, point),
                _ if by_zone => network
                    .find_zone(&end.name)
                    .ok_or_else(|| error!("unknown zone {:?}", end.name)),
                _ => network.place_named(&end.name),
            })
            .collect();
        let mut nodes = Vec::with_capacity(found.len());
        for (end, node) in self.ends.iter().zip(found) {
            nodes.push(match node {
                Ok(node) => node,
                Err(_) if skip => network.add_node(&format!("{} (unknown)", end.name))?,
                Err(cause) => {
                    let cause = error!("{cause}. To leave such trips out and count them, use --skip-unreachable (in a scenario, demand.skip_unreachable = true)");
                    return Err(Error { line: end.line, ..cause });
                }
            });
        }
        let mut demand = DemandBuilder::default();
        self.cells.iter().try_for_each(|&([from, to], trips)| {
            demand.add(nodes[from as usize], nodes[to as usize], trips)
        })?;
        Ok(demand)
    }
}

struct Snapper {
    nodes: RTree<GeomWithData<[f64; 2], NodeId>>,
    plane: Box<dyn Fn([f64; 2]) -> [f64; 2]>,
    extent: f64,
}

impl Snapper {
    fn new(network: &Network) -> Result<Self> {
        let (graph, plane) = (network.graph(), network.plane());
        let linked =
            graph.node_indices().filter(|&node| graph.neighbors_undirected(node).next().is_some());
        let nodes: Vec<_> = linked
            .filter_map(|node| Some(GeomWithData::new(plane(graph[node].position?), node)))
            .collect();
        let extent = extent(nodes.iter().map(|node| *node.geom()))
            .ok_or_else(|| error!("trips are given by coordinates, but the network has none"))?;
        Ok(Self { nodes: RTree::bulk_load(nodes), plane: Box::new(plane), extent })
    }

    fn snap(&self, network: &Network, point: [f64; 2]) -> Result<NodeId> {
        let is_near = |&node: &NodeId| {
            let position = network.graph()[node].position.unwrap_or(point);
            match network.units.is_geographic() {
                true => metres_between(point, position) <= SNAP_LIMIT_METRES,
                false => {
                    crate::math::vector::distance(&point, &position)
                        <= SNAP_LIMIT_FRACTION * self.extent
                }
            }
        };
        let nearest = self.nodes.nearest_neighbor((self.plane)(point)).map(|node| node.data);
        nearest.filter(is_near).ok_or_else(|| {
            error!(
                "the point ({}, {}) is far from every node; are longitude and latitude swapped?",
                point[0], point[1]
            )
        })
    }
}
