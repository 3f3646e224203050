//! From vehicles back to routes with flows.

use std::sync::Arc;

use crate::model::demand::Demand;
use crate::model::network::{DummyLinks, LinkId};
use crate::routing::Routes;
use crate::vehicles::{Fleet, Vehicle};

/// The routes that some vehicles take, in order of first use, and each vehicle's among them.
pub fn distinct_routes(fleet: &Fleet, vehicles: &[Vehicle]) -> (Vec<Vec<LinkId>>, Vec<usize>) {
    let mut routes: Vec<(u32, Vec<LinkId>)> = Vec::new();
    let mut position = |&Vehicle { route, .. }: &Vehicle| {
        let is_it = |known: &(u32, Vec<LinkId>)| {
            known.0 == route || fleet.links(route).eq(known.1.iter().copied())
        };
        routes.iter().position(is_it).unwrap_or_else(|| {
            routes.push((route, fleet.links(route).collect()));
            routes.len() - 1
        })
    };
    let positions = vehicles.iter().map(&mut position).collect();
    (routes.into_iter().map(|route| route.1).collect(), positions)
}

/// Every route that is driven, with the cars on it among the vehicles that count. `pairs` has each
/// vehicle's pair in the demand, in rising order. A pair without vehicles has no route.
pub fn routes_of(
    (demand, dummies): (&Demand, &Arc<DummyLinks>),
    (fleet, pairs): (&Fleet, &[u32]),
    counts: impl Fn(&Vehicle) -> bool + Sync,
) -> Routes {
    Routes::listed(demand, dummies, |pair| {
        let [first, end] =
            [pair, pair + 1].map(|pair| pairs.partition_point(|&own| (own as usize) < pair));
        let vehicles = &fleet.vehicles[first..end];
        let (routes, positions) = distinct_routes(fleet, vehicles);
        let mut listed: Vec<_> = routes.into_iter().map(|links| (links, 0.0)).collect();
        for (vehicle, position) in vehicles.iter().zip(positions).filter(|own| counts(own.0)) {
            listed[position].1 += f64::from(vehicle.size);
        }
        listed
    })
}
