//! From a loading to a day's traffic: flows and costs by link and by vehicle.

use std::sync::Arc;

use super::departures::{Timing, Travellers, by_pair};
use crate::behaviour::Population;
use crate::model::cost::LinkCosts;
use crate::model::network::LinkId;
use crate::routing::game::Game;
use crate::simulation::costs::DayCosts;
use crate::simulation::traffic::{Traffic, VehicleDay};
use crate::simulation::user_class::UserClass;
use crate::vehicles::{Fleet, LinkPeriods, NetworkLoading, Roadways, Schedule, TravelTimeProfiles};

/// Adds up a loading by link and by vehicle.
pub fn add_up(
    (roads, timing): (&Roadways, &Timing),
    (game, costs, populations): (&Game, &LinkCosts, &[Population]),
    Travellers { fleet, pairs, members }: Travellers,
    (loading, profiles): (NetworkLoading, TravelTimeProfiles),
    externalities: Option<LinkPeriods>,
) -> Traffic {
    let (fixed, second) = (costs.fixed(), 1.0 / roads.seconds);
    let mut selfish = vec![vec![0.0; fixed.len()]; populations.len()];
    // Per link, its cars and their seconds on it.
    let mut sums = vec![[0.0; 2]; fixed.len()];
    let mut trip_costs = Vec::with_capacity(fleet.vehicles.len());
    for (index, vehicle) in fleet.vehicles.iter().enumerate() {
        let (size, entries) = (f64::from(vehicle.size), loading.entries(index));
        let end = loading.arrivals[index].min(loading.end_s);
        let exits = entries.iter().skip(1).chain([&end]);
        let mut own = (!vehicle.is_controlled).then(|| &mut selfish[usize::from(members[index])]);
        let mut cost =
            ((end - vehicle.depart_s).max(0.0) + fleet.schedule_cost_s(index, end)) * second;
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
    let schedules = mean_schedules((game, timing), populations, &fleet, &pairs);
    let costs = DayCosts::of_times(Arc::new(profiles), costs, second, schedules);
    let (fleet, loading) = (Arc::new(fleet), Arc::new(loading));
    let day = VehicleDay { fleet, pairs, loading, trip_costs, externalities, costs };
    let link_flows = sums.iter().map(|sums| sums[0]).collect();
    Traffic { selfish, link_flows, link_costs, vehicles: Some(Arc::new(day)), by_class: Vec::new() }
}

/// Per pair, the schedule of its mean vehicle, or of the middle of its period if it has none. Where
/// departures are chosen, each class has a list of its own.
fn mean_schedules(
    (game, timing): (&Game, &Timing),
    populations: &[Population],
    fleet: &Fleet,
    pairs: &[u32],
) -> Vec<Arc<[Schedule]>> {
    let (demand, is_chosen) = (game.demand(), fleet.chooses_departures());
    let of_class = |(class, index): (&UserClass, u16)| {
        let middle = |pair| timing.schedule(demand, (pair, 0.5), class.departure_choice);
        let mut schedules: Vec<_> = (0..demand.pairs().len()).map(middle).collect();
        let base_s = |one: usize| {
            fleet.schedules.get(one).map_or(fleet.vehicles[one].depart_s, |own| own.base_s)
        };
        for (pair, own) in by_pair(pairs) {
            let members = own.filter(|&one| !is_chosen || fleet.vehicles[one].class == index);
            let (count, total_s) =
                members.fold((0.0, 0.0), |sums, one| (sums.0 + 1.0, sums.1 + base_s(one)));
            if count > 0.0 {
                schedules[pair] = schedules[pair].based_at(total_s / count);
            }
        }
        schedules.into()
    };
    let classes = UserClass::of(populations);
    classes.iter().zip(0..).take(if is_chosen { classes.len() } else { 1 }).map(of_class).collect()
}
