//! Made-up trips for a network that has none: zones on a grid, and a gravity model between them.

use std::collections::BTreeMap;

use petgraph::Direction::{Incoming, Outgoing};
use rand_distr::{Distribution, StandardNormal};

use crate::math::random::{Draws, Purpose};
use crate::model::cost::{CostFactors, LinkCosts};
use crate::model::delay::DelayFunction;
use crate::model::demand::DemandBuilder;
use crate::model::network::{Network, NodeId};
use crate::routing::Router;
use crate::support::error::{Result, error};

/// The default number of trips in the peak hour, per directed kilometre of road.
const TRIPS_PER_KM: f64 = 25.0;
const MOST_ZONES: f64 = 600.0;
/// Appeal falls by a factor of e over this part of the mean cost between zones.
const REACH: f64 = 0.6;
/// The standard deviation of the logarithm of each zone's random size.
const UNEVENNESS: f64 = 0.4;

/// A number of trips that suits a network's size, if its lengths have a unit.
pub fn usual_trips(network: &Network) -> Option<f64> {
    Some((TRIPS_PER_KM * network.kilometres()?).round().max(1.0))
}

#[derive(Clone, Copy)]
struct Zone {
    node: NodeId,
    /// Homes follow the number of junctions, and jobs the capacity of the roads.
    homes: f64,
    jobs: f64,
}

/// `total` trips. Each zone sends its part to the others by their jobs and their nearness.
pub fn trips(
    network: &Network,
    factors: CostFactors,
    total: f64,
    seed: u64,
) -> Result<DemandBuilder> {
    let mut zones = zones(network)?;
    let mut normals =
        StandardNormal.sample_iter(Draws { seed, replication: 0 }.stream(0, Purpose::ZoneSizes));
    for size in zones.iter_mut().flat_map(|zone| [&mut zone.homes, &mut zone.jobs]) {
        *size *= normals.next().map_or(1.0, |draw: f64| (UNEVENNESS * draw).exp());
    }
    let mut everywhere = DemandBuilder::default();
    for (from, to) in zones.iter().flat_map(|from| zones.iter().map(move |to| (from, to))) {
        everywhere.add(from.node, to.node, to.jobs)?;
    }
    let everywhere = everywhere.build(1.0)?;
    let costs = Router::new(network, &everywhere)?
        .distances(&everywhere, &LinkCosts::new(network, factors)?.free_flow());
    let reached: Vec<_> = costs.iter().copied().filter(|cost| cost.is_finite()).collect();
    if reached.is_empty() {
        return Err(error!(
            "the network is too small for synthetic trips: no two zones are connected"
        ));
    }
    let reach = (REACH * crate::math::vector::mean(&reached)).max(f64::MIN_POSITIVE);

    let homes: BTreeMap<_, _> = zones.iter().map(|zone| (zone.node, zone.homes)).collect();
    let mut weights = Vec::with_capacity(costs.len());
    for pairs in everywhere.by_origin() {
        let appeal = |pair: usize| everywhere.pairs()[pair].trips * (-costs[pair] / reach).exp();
        let per_appeal =
            homes[&everywhere.pairs()[pairs.start].origin] / pairs.clone().map(appeal).sum::<f64>();
        weights.extend(
            pairs.map(|pair| if per_appeal.is_finite() { per_appeal * appeal(pair) } else { 0.0 }),
        );
    }
    let (mut demand, per_weight) = (DemandBuilder::default(), total / weights.iter().sum::<f64>());
    everywhere.pairs().iter().zip(weights).try_for_each(|(pair, weight)| {
        demand.add(pair.origin, pair.destination, per_weight * weight)
    })?;
    Ok(demand)
}

/// The network's own zones if it has any, and otherwise the best-served junction of each cell of a
/// grid, so that a zone's trips do not all squeeze down one lane.
fn zones(network: &Network) -> Result<Vec<Zone>> {
    let graph = network.graph();
    let capacity = |node: NodeId| {
        let of_side = |side| {
            graph
                .edges_directed(node, side)
                .map(|link| link.weight().delay.capacity().unwrap_or(1.0))
                .sum::<f64>()
        };
        of_side(Incoming).min(of_side(Outgoing))
    };
    if network.zones().len() > 1 && network.zones().len() as f64 <= 10.0 * MOST_ZONES {
        return Ok(network.zones().map(|node| Zone { node, homes: 1.0, jobs: 1.0 }).collect());
    }
    let plane = network.plane();
    let placed: Vec<_> = graph
        .node_indices()
        .filter_map(|node| Some((node, plane(graph[node].position?))))
        .collect();
    let Some(extent) = crate::model::network::extent(placed.iter().map(|node| node.1)) else {
        return Err(error!("synthetic trips need a network with zones or with coordinates"));
    };
    let wanted = (1.5 * (placed.len() as f64).sqrt())
        .clamp(10.0, MOST_ZONES)
        .min(placed.len() as f64) as usize;
    let mut cells: BTreeMap<[i64; 2], Vec<NodeId>> = BTreeMap::new();
    for side in std::iter::successors(Some(extent), |side| Some(side / 1.15)).take(60) {
        cells.clear();
        placed.iter().for_each(|(node, point)| {
            cells.entry(point.map(|at| (at / side).floor() as i64)).or_default().push(*node)
        });
        if cells.len() >= wanted {
            break;
        }
    }
    let zone = |nodes: &Vec<NodeId>| {
        let node = *nodes.iter().max_by(|&&a, &&b| capacity(a).total_cmp(&capacity(b)))?;
        Some(Zone {
            node,
            homes: nodes.len() as f64,
            jobs: nodes.iter().map(|&node| capacity(node)).sum(),
        })
    };
    Ok(cells.values().filter_map(zone).collect())
}
