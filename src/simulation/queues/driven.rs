//! From vehicles back to routes with flows.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::departures::of_pair;
use crate::model::demand::Demand;
use crate::model::network::{DummyLinks, LinkId};
use crate::routing::{Routes, Shift};
use crate::vehicles::{Fleet, Vehicle};

/// The routes that some vehicles take, in order of first use, and each vehicle's among them. With
/// `by_shift`, a route is listed once for each shift of departure that it is taken with.
pub fn distinct_routes(
    fleet: &Fleet,
    vehicles: Range<usize>,
    by_shift: bool,
) -> (Vec<(Vec<LinkId>, Shift)>, Vec<usize>) {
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
    let mut positions: Vec<_> =
        fleet.vehicles[vehicles.clone()].iter().map(&mut position).collect();
    if !by_shift || fleet.schedules.is_empty() {
        return (routes.into_iter().map(|route| (route.1, 0)).collect(), positions);
    }
    let (mut shifted, mut known) = (Vec::new(), FxHashMap::default());
    for (position, vehicle) in positions.iter_mut().zip(vehicles) {
        let shift =
            (fleet.vehicles[vehicle].depart_s - fleet.schedules[vehicle].base_s).round() as Shift;
        *position = *known.entry((*position, shift)).or_insert_with(|| {
            shifted.push((routes[*position].1.clone(), shift));
            shifted.len() - 1
        });
    }
    (shifted, positions)
}

/// Every route that is driven, with the cars on it among the vehicles that count. `pairs` has each
/// vehicle's pair in the demand, in rising order. A pair without vehicles has no route. Only in a
/// demand by period do the routes have shifts.
pub fn routes_of(
    (demand, dummies): (&Demand, &Arc<DummyLinks>),
    (fleet, pairs): (&Fleet, &[u32]),
    counts: impl Fn(&Vehicle) -> bool + Sync,
) -> Routes {
    let mut all = Routes::empty(demand, dummies);
    all.extend_shifted(|pair| {
        let vehicles = of_pair(pairs, pair);
        let (routes, positions) =
            distinct_routes(fleet, vehicles.clone(), demand.periods().is_some());
        let mut listed: Vec<_> =
            routes.into_iter().map(|(links, shift)| (links, shift, 0.0)).collect();
        for (vehicle, position) in
            fleet.vehicles[vehicles].iter().zip(positions).filter(|own| counts(own.0))
        {
            listed[position].2 += f64::from(vehicle.size);
        }
        listed
    });
    all
}
