//! A first trip table from households and jobs: a gravity model, balanced to each zone's trip ends
//! by Furness's method. It is the same in both directions, and only its proportions count, since a
//! fit scales it to the counts.

use petgraph::visit::EdgeRef;

use crate::math::vector::{dot, mean};
use crate::model::cost::{CostFactors, LinkCosts};
use crate::model::delay::DelayFunction;
use crate::model::demand::{Demand, DemandBuilder};
use crate::model::network::{LinkId, Network, NodeId};
use crate::routing::Router;
use crate::support::error::{Result, error};

/// The vehicle trips that a household makes in a peak hour, which is a tenth of a day's.
const TRIPS_PER_HOUSEHOLD: f64 = 0.7;
/// The part of the trip ends that is at jobs. The rest is at homes.
const AT_JOBS: f64 = 0.45;
/// Without a figure of its own, an external station sends this part of its road's capacity.
const STATION_LOAD: f64 = 0.4;
/// Appeal falls by a factor of e over this part of the mean cost between zones.
const REACH: f64 = 0.5;
/// The appeal of driving through, between the two largest stations.
const THROUGH_APPEAL: f64 = 3.0;
const BALANCINGS: usize = 30;
const ZONE_LIMIT: usize = 6000;

/// What starts and ends trips at one node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Zone {
    pub node: NodeId,
    pub households: f64,
    pub jobs: f64,
    /// At an external station, the vehicles that enter.
    pub entering: Option<f64>,
}

/// The nodes whose links are all external connectors, each with the traffic that suits its road.
pub fn external_stations(network: &Network) -> Vec<Zone> {
    let graph = network.graph();
    let class_has = |link: LinkId, word| network.road(link).class.to_lowercase().contains(word);
    let station = |node: NodeId| {
        let mut links = graph.edges(node).peekable();
        links.peek()?;
        let is_external = links.all(|link| class_has(link.id(), "external"));
        let roads = graph.neighbors(node).flat_map(|next| graph.edges(next));
        let roads = roads
            .filter(|road| !class_has(road.id(), "connector") && !class_has(road.id(), "external"));
        let capacity = roads.filter_map(|road| road.weight().delay.capacity()).reduce(f64::max)?;
        let entering = Some(STATION_LOAD * capacity);
        is_external.then_some(Zone { node, households: 0.0, jobs: 0.0, entering })
    };
    graph.node_indices().filter_map(station).collect()
}

/// The trips of some `hours` between the zones that are connected.
pub fn trips(
    network: &Network,
    factors: CostFactors,
    zones: &[Zone],
    hours: f64,
) -> Result<Demand> {
    let count = zones.len();
    if count > ZONE_LIMIT {
        return Err(
            error!(Limit: "{count} zones pass the limit of {ZONE_LIMIT} for a gravity model"),
        );
    }
    let ends = trip_ends(zones, hours);
    let mut ring = DemandBuilder::default();
    for (zone, next) in zones.iter().zip(zones.iter().cycle().skip(1)) {
        ring.add(zone.node, next.node, 1.0)?;
    }
    let nodes: Vec<_> = zones.iter().map(|zone| zone.node).collect();
    let (link_costs, unused) = (
        LinkCosts::new(network, factors)?.free_flow(),
        vec![[0.0; 3]; network.dummy_links().total()],
    );
    let [costs, ..] = Router::new(network, &ring.build(1.0)?).skims(&nodes, &link_costs, &unused);
    let reached: Vec<_> = costs.iter().copied().filter(|&cost| cost > 0.0).collect();
    if reached.is_empty() {
        return Err(error!("no two zones are connected"));
    }
    let reach = REACH * mean(&reached);
    let largest = zones.iter().filter_map(|zone| zone.entering).fold(f64::MIN_POSITIVE, f64::max);

    // A trip through a station has come far already, so the way within the area deters it less.
    let appeal = |(cell, &cost): (usize, &f64)| match [cell / count, cell % count]
        .map(|zone| zones[zone].entering)
    {
        _ if cost.is_nan() || cell / count == cell % count => 0.0,
        [None, None] => (-cost / reach).exp(),
        [Some(from), Some(to)] => {
            THROUGH_APPEAL * from * to / largest.powi(2) * f64::from(cost > reach)
        }
        _ => (-0.5 * cost / reach).exp(),
    };
    let mut table: Vec<_> = costs.iter().enumerate().map(appeal).collect();
    let factor = |wanted: f64, sum: f64| if sum > 0.0 { wanted / sum } else { 0.0 };
    let (mut rows, mut columns) = (vec![0.0; count], ends.clone());
    for _ in 0..BALANCINGS {
        let mut sums = vec![0.0; count];
        for (origin, cells) in table.chunks(count).enumerate() {
            rows[origin] = factor(ends[origin], dot(cells, &columns));
            crate::math::vector::add_scaled(&mut sums, rows[origin], cells);
        }
        columns = ends.iter().zip(sums).map(|(&wanted, sum)| factor(wanted, sum)).collect();
    }
    let mut demand = DemandBuilder::default();
    for (cell, appeal) in table.drain(..).enumerate() {
        let (origin, destination) = (cell / count, cell % count);
        demand.add(
            nodes[origin],
            nodes[destination],
            rows[origin] * appeal * columns[destination],
        )?;
    }
    demand.build(1.0)
}

/// The trips that start at each zone, which are also those that end there.
fn trip_ends(zones: &[Zone], hours: f64) -> Vec<f64> {
    let (households, jobs) =
        zones.iter().fold((0.0, 0.0), |sums, zone| (sums.0 + zone.households, sums.1 + zone.jobs));
    let total = TRIPS_PER_HOUSEHOLD * hours * if households > 0.0 { households } else { jobs };
    let at_jobs = if households == 0.0 {
        1.0
    } else if jobs == 0.0 {
        0.0
    } else {
        AT_JOBS
    };
    let part = |own: f64, all: f64| if own > 0.0 { own / all } else { 0.0 };
    let of_zone = |zone: &Zone| {
        let share =
            (1.0 - at_jobs) * part(zone.households, households) + at_jobs * part(zone.jobs, jobs);
        total * share + zone.entering.unwrap_or(0.0)
    };
    zones.iter().map(of_zone).collect()
}
