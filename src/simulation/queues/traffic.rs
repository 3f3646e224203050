//! From a loading to a day's traffic: flows and costs by link and by vehicle.

use std::sync::Arc;

use super::departures::{Travellers, by_pair};
use crate::model::cost::LinkCosts;
use crate::model::network::LinkId;
use crate::routing::game::Game;
use crate::simulation::costs::DayCosts;
use crate::simulation::traffic::{Traffic, VehicleDay};
use crate::vehicles::{LinkPeriods, NetworkLoading, Roadways, TravelTimeProfiles, Vehicle};

/// Adds up a loading by link and by vehicle.
pub fn add_up(
    roads: &Roadways,
    (game, costs, populations): (&Game, &LinkCosts, usize),
    Travellers { fleet, pairs, members }: Travellers,
    (loading, profiles): (NetworkLoading, TravelTimeProfiles),
    externalities: Option<LinkPeriods>,
) -> Traffic {
    let (fixed, second) = (costs.fixed(), 1.0 / roads.seconds);
    let mut selfish = vec![vec![0.0; fixed.len()]; populations];
    // Per link, its cars and their seconds on it.
    let mut sums = vec![[0.0; 2]; fixed.len()];
    let mut trip_costs = Vec::with_capacity(fleet.vehicles.len());
    for (index, vehicle) in fleet.vehicles.iter().enumerate() {
        let (size, entries) = (f64::from(vehicle.size), loading.entries(index));
        let end = loading.arrivals[index].min(loading.end_s);
        let exits = entries.iter().skip(1).chain([&end]);
        let mut own = (!vehicle.is_controlled).then(|| &mut selfish[usize::from(members[index])]);
        let mut cost = (end - vehicle.depart_s).max(0.0) * second;
        for ((link, entry), exit) in fleet.links(vehicle.route).zip(entries).zip(exits) {
            let [cars, seconds] = &mut sums[link.index()];
            (*cars, *seconds) = (*cars + size, *seconds + size * (exit - entry));
            cost += fixed[link.index()];
            own.iter_mut().for_each(|flows| flows[link.index()] += size);
        }
        trip_costs.push(cost);
    }
    let link_cost = |(link, &[cars, seconds]): (LinkId, &[f64; 2])| {
        let time = if cars > 0.0 { seconds / cars } else { roads.free_time(link) };
        time * second + fixed[link.index()]
    };
    let mut link_costs: Vec<_> =
        game.network().graph().edge_indices().zip(&sums).map(link_cost).collect();
    // A turn's penalty is spent on the link before it, so the dummy links cost nothing here.
    link_costs.resize(fixed.len(), 0.0);
    let departures = mean_departures(game, &fleet.vehicles, &pairs);
    let costs = DayCosts::of_times(Arc::new(profiles), costs, second, departures.into());
    let (fleet, loading) = (Arc::new(fleet), Arc::new(loading));
    let day = VehicleDay { fleet, pairs, loading, trip_costs, externalities, costs };
    let link_flows = sums.iter().map(|sums| sums[0]).collect();
    Traffic { selfish, link_flows, link_costs, vehicles: Some(Arc::new(day)), by_class: Vec::new() }
}

/// Per pair, when its vehicles leave on average, or the middle of its period if it has none.
fn mean_departures(game: &Game, vehicles: &[Vehicle], pairs: &[u32]) -> Vec<f64> {
    let demand = game.demand();
    let periods = demand.periods().expect("vehicles need a demand by period");
    let middle = |pair| periods.time_in(demand.od_period(pair).period, 0.5).0;
    let mut times: Vec<_> = (0..demand.pairs().len()).map(middle).collect();
    for (pair, own) in by_pair(pairs) {
        times[pair] = vehicles[own.clone()].iter().map(|vehicle| vehicle.depart_s).sum::<f64>()
            / own.len() as f64;
    }
    times
}
