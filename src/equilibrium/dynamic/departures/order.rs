//! The order in which a pair's vehicles leave, which is that of their wished arrivals.

use crate::equilibrium::dynamic::ClassCosts;
use crate::equilibrium::dynamic::travellers::Traveller;
use crate::math::GOLDEN;
use crate::vehicles::{Fleet, Roadways, Valuation, Vehicle};

/// How many partners a vehicle tries to trade with in a step.
const TRADES: usize = 16;

/// How long each link would take to carry its vehicles at capacity.
pub fn busy_times(roads: &Roadways, fleet: &Fleet) -> Vec<f64> {
    let mut busy_s = vec![0.0; roads.link_count()];
    for vehicle in &fleet.vehicles {
        for link in fleet.links(vehicle.route) {
            busy_s[link.index()] += f64::from(vehicle.size) * roads.headway(link);
        }
    }
    busy_s
}

/// Spreads each pair's departures so that the busiest link of its route would just carry them. On
/// one bottleneck that is the optimum, and anywhere it is a start without gridlock.
pub fn spread(roads: &Roadways, fleet: &mut Fleet, travellers: &[Traveller]) {
    let busy_s = busy_times(roads, fleet);
    let wishes = || fleet.schedules.iter().filter_map(|schedule| schedule.arrive_s);
    let span_s = wishes().fold(f64::MIN, f64::max) - wishes().fold(f64::MAX, f64::min);
    for (pair, number) in travellers.chunk_by(Traveller::shares_pair).zip(0..) {
        let route = fleet.links(fleet.vehicles[pair[0].index()].route);
        let needed_s = route.map(|link| busy_s[link.index()]).fold(span_s, f64::max);
        let phase = (0.5 + f64::from(number) * GOLDEN).fract();
        for (rank, traveller) in pair.iter().enumerate() {
            let schedule = fleet.schedules[traveller.index()];
            let (place, early) =
                ((rank as f64 + phase) / pair.len() as f64, schedule.share_early());
            let [earliest, latest] = schedule.shift_limits(f64::INFINITY);
            fleet.vehicles[traveller.index()].depart_s =
                (schedule.base_s + (place - early) * (needed_s - span_s)).clamp(earliest, latest);
        }
    }
}

/// Gives a pair's earliest trip to whoever wishes to arrive first, and so on, among the selfish
/// vehicles. That changes nothing on the roads, and never raises their schedule costs.
pub fn sort(fleet: &mut Fleet, travellers: &[Traveller]) {
    let (mut members, mut trips) = (Vec::new(), Vec::new());
    for pair in travellers.chunk_by(Traveller::shares_pair) {
        members.clear();
        members.extend(
            pair.iter().map(Traveller::index).filter(|&one| !fleet.vehicles[one].is_controlled),
        );
        members.sort_by_key(|&one| fleet.vehicles[one].size.to_bits());
        let size = |one: usize| fleet.vehicles[one].size.to_bits();
        trips.clear();
        trips.extend(
            members
                .iter()
                .map(|&one| (size(one), fleet.vehicles[one].depart_s, fleet.vehicles[one].route)),
        );
        trips.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for (&one, &(_, depart_s, route)) in members.iter().zip(&trips) {
            (fleet.vehicles[one].depart_s, fleet.vehicles[one].route) = (depart_s, route);
        }
    }
}

/// Lets vehicles that differ only in their wishes trade their trips wherever that lowers their schedule costs
/// together. At an equilibrium no such trade is left.
pub fn trade(
    fleet: &mut Fleet,
    travellers: &[Traveller],
    (classes, valuation): (&[ClassCosts], Valuation),
    step: usize,
) {
    let kinds: Vec<_> =
        classes.iter().map(|own| classes.iter().position(|other| other == own)).collect();
    let kind = |vehicle: &Vehicle| (vehicle.size, kinds[usize::from(vehicle.class)]);
    let mut by_ends: Vec<_> =
        travellers.iter().filter(|one| !fleet.vehicles[one.index()].is_controlled).collect();
    by_ends.sort_by_key(|one| (one.origin, one.destination));
    let pairs = by_ends.chunk_by(|a, b| (a.origin, a.destination) == (b.origin, b.destination));
    for pair in pairs.filter(|pair| pair[0].class != pair[pair.len() - 1].class) {
        let vehicles = pair.iter().map(|one| &fleet.vehicles[one.index()]);
        let mut arrivals: Vec<_> =
            vehicles.map(|one| valuation.trip(fleet.links(one.route), one.depart_s).1).collect();
        for pass in step * TRADES..(step + 1) * TRADES {
            let stride = ((pass as f64 * GOLDEN).fract() * pair.len() as f64) as usize;
            for (first, second) in
                (0..pair.len()).map(|first| (first, (first + stride) % pair.len()))
            {
                let [a, b] = [first, second].map(|member| pair[member].index());
                let (own, other) = (fleet.vehicles[a], fleet.vehicles[b]);
                let cost =
                    |one: usize, member: usize| fleet.schedules[one].cost_s(0.0, arrivals[member]);
                let gain = cost(a, first) + cost(b, second) - cost(a, second) - cost(b, first);
                if gain > 0.0 && kind(&own) == kind(&other) {
                    fleet.vehicles[a] = Vehicle { class: own.class, ..other };
                    fleet.vehicles[b] = Vehicle { class: other.class, ..own };
                    arrivals.swap(first, second);
                }
            }
        }
    }
}
