//! Made-up trips for a network that has none: a gravity model between its streets.
//!
//! Only the layout and the lengths of the roads are used, and random draws go by the names of
//! nodes. So the trips stay the same when a capacity, a speed or a class of road is edited.

use std::collections::BTreeMap;

use petgraph::Direction::{Incoming, Outgoing};
use rand_chacha::rand_core::Rng;
use rand_distr::{Distribution, StandardNormal};

use crate::math::random::{Draws, Purpose};
use crate::math::vector::mean;
use crate::model::cost::{CostFactors, LinkCosts};
use crate::model::demand::DemandBuilder;
use crate::model::network::{DummyLinks, Network, NodeId, extent};
use crate::routing::{Router, Routes};
use crate::support::error::{Result, error};

/// By default, if every trip took its shortest way, the busiest link would have this many vehicles
/// an hour. That congests a city, and leaves it flowing.
const USUAL_PEAK_FLOW: f64 = 1650.0;
/// A small map would need more trips for that than its side streets can take. Per directed kilometre.
const MOST_TRIPS_PER_KM: f64 = 55.0;
/// Searches take time by the origin, and routes take memory by the pair, so both are bounded.
const MOST_ORIGINS: [f64; 2] = [200.0, 2000.0];
/// Between those two bounds, the most origins are one for this many junctions.
const JUNCTIONS_PER_ORIGIN: f64 = 100.0;
const DESTINATIONS_PER_ORIGIN: usize = 100;
/// A network with more zones than this is treated as one without.
const MOST_ZONES: usize = 6000;
/// Appeal falls by a factor of e over this part of the mean distance between places.
const REACH: f64 = 0.6;
/// The standard deviation of the logarithm of each place's random size.
const UNEVENNESS: f64 = 0.4;

/// A number of trips that suits a network's size and shape, if its lengths have a unit.
pub fn usual_trips(network: &Network) -> Option<f64> {
    let most = MOST_TRIPS_PER_KM * network.kilometres()?;
    let congesting = busiest_share(network).map_or(most, |share| USUAL_PEAK_FLOW / share);
    Some(congesting.min(most).round().max(1.0))
}

/// The share of all trips that the busiest link carries, if they take their shortest ways.
fn busiest_share(network: &Network) -> Option<f64> {
    let demand = trips(network, CostFactors::default(), 1.0, 1).ok()?.build(1.0).ok()?;
    let free_turns = DummyLinks::none(network.link_count());
    let (lengths, mut routes) = (lengths(network), Routes::empty(&demand, &free_turns));
    Router::with_turns(network, &demand, &free_turns).discover(&demand, &mut routes, &lengths);
    routes.set_flows(|pair, only| only[0].flow = demand.pairs()[pair].trips);
    routes.link_flows().into_iter().reduce(f64::max)
}

fn lengths(network: &Network) -> Vec<f64> {
    network.graph().edge_weights().map(|link| link.length).collect()
}

/// A node where trips may start or end.
#[derive(Clone, Copy)]
struct Place {
    node: NodeId,
    /// Its position in a random order.
    rank: u64,
    homes: f64,
    jobs: f64,
}

/// `total` trips. Each origin sends its part to its destinations by their jobs and their nearness.
/// The `factors` count only on a network without lengths, where nearness is by free-flow cost.
pub fn trips(
    network: &Network,
    factors: CostFactors,
    total: f64,
    seed: u64,
) -> Result<DemandBuilder> {
    let (origins, destinations, per_origin) = ends(network, seed)?;
    let mut candidates = DemandBuilder::default();
    for origin in &origins {
        let first = destinations.partition_point(|place| place.rank < origin.rank);
        for to in destinations[first..].iter().chain(&destinations[..first]).take(per_origin) {
            candidates.add(origin.node, to.node, to.jobs)?;
        }
    }
    let candidates = candidates.build(1.0)?;
    let mut lengths = lengths(network);
    if lengths.iter().all(|&length| length == 0.0) {
        lengths = LinkCosts::new(network, factors)?.free_flow();
    }
    let distances =
        Router::with_turns(network, &candidates, &DummyLinks::none(network.link_count()))
            .distances(&candidates, &lengths);
    let reached: Vec<_> = distances.iter().copied().filter(|far| far.is_finite()).collect();
    if reached.is_empty() {
        return Err(error!(
            "the network is too small for synthetic trips: no two zones are connected"
        ));
    }
    let reach = (REACH * mean(&reached)).max(f64::MIN_POSITIVE);

    let homes: BTreeMap<_, _> = origins.iter().map(|place| (place.node, place.homes)).collect();
    let mut weights = Vec::with_capacity(distances.len());
    for pairs in candidates.by_origin() {
        let appeal =
            |pair: usize| candidates.pairs()[pair].trips * (-distances[pair] / reach).exp();
        let per_appeal =
            homes[&candidates.pairs()[pairs.start].origin] / pairs.clone().map(appeal).sum::<f64>();
        weights.extend(
            pairs.map(|pair| if per_appeal.is_finite() { per_appeal * appeal(pair) } else { 0.0 }),
        );
    }
    let (mut demand, per_weight) = (DemandBuilder::default(), total / weights.iter().sum::<f64>());
    candidates.pairs().iter().zip(weights).try_for_each(|(pair, weight)| {
        demand.add(pair.origin, pair.destination, per_weight * weight)
    })?;
    Ok(demand)
}

/// The origins, the destinations in the order of their ranks, and how many of those each origin
/// serves. A network's own zones all serve each other. Without zones, any junction is a destination.
fn ends(network: &Network, seed: u64) -> Result<(Vec<Place>, Vec<Place>, usize)> {
    let place = |node: NodeId| {
        let name = crc32fast::hash(network.name(node).as_bytes());
        let mut random =
            Draws { seed, replication: 0 }.substream(0, Purpose::ZoneSizes, name.into());
        let [homes, jobs] = [(); 2]
            .map(|()| StandardNormal.sample(&mut random))
            .map(|draw: f64| (UNEVENNESS * draw).exp());
        Place { node, rank: random.next_u64(), homes, jobs }
    };
    let (origins, mut destinations, per_origin) =
        if (2..=MOST_ZONES).contains(&network.zones().len()) {
            let zones: Vec<_> = network.zones().map(place).collect();
            (zones.clone(), zones, usize::MAX)
        } else {
            let junctions: Vec<_> = network.graph().node_indices().map(place).collect();
            (origins_on_a_grid(network, &junctions)?, junctions, DESTINATIONS_PER_ORIGIN)
        };
    destinations.sort_by_key(|place| place.rank);
    Ok((origins, destinations, per_origin))
}

/// One junction for the homes of each cell of a grid. It is the one with the most ways out, so that
/// the cell's trips do not all squeeze down one lane.
fn origins_on_a_grid(network: &Network, junctions: &[Place]) -> Result<Vec<Place>> {
    let (graph, plane) = (network.graph(), network.plane());
    let placed: Vec<_> = (junctions.iter())
        .filter_map(|place| Some((place, plane(graph[place.node].position?))))
        .collect();
    let Some(extent) = extent(placed.iter().map(|junction| junction.1)) else {
        return Err(error!("synthetic trips need a network with zones or with coordinates"));
    };
    let count = placed.len() as f64;
    let most = (count / JUNCTIONS_PER_ORIGIN).clamp(MOST_ORIGINS[0], MOST_ORIGINS[1]);
    let wanted = (4.0 * count.sqrt()).min(most).min(count) as usize;
    let mut cells: BTreeMap<[i64; 2], Vec<&Place>> = BTreeMap::new();
    for side in std::iter::successors(Some(extent), |side| Some(side / 1.15)).take(60) {
        cells.clear();
        placed.iter().for_each(|(place, point)| {
            cells.entry(point.map(|at| (at / side).floor() as i64)).or_default().push(place)
        });
        if cells.len() >= wanted {
            break;
        }
    }
    let origin = |cell: &Vec<&Place>| {
        let ways = |place: &Place| {
            [Outgoing, Incoming].map(|side| graph.edges_directed(place.node, side).count())
        };
        let best = cell.iter().max_by_key(|place| (ways(place), place.rank))?;
        Some(Place { homes: best.homes * cell.len() as f64, ..**best })
    };
    Ok(cells.values().filter_map(origin).collect())
}
