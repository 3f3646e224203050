//! Volume, delay and queue by turn.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::assigned::{Assigned, Driven};
use crate::io::table::Table;
use crate::model::delay::DelayFunction;
use crate::model::network::{LinkId, Network};
use crate::routing::{RouteBlock, Routes};

/// A shorter wait is only rounding.
const ROUNDING_S: f64 = 1e-6;

/// Per link, the few that follow it, each with its vehicles and their seconds of waiting.
struct Tally(Vec<Vec<(LinkId, [f64; 2])>>);

impl Tally {
    fn new(network: &Network) -> Self {
        Self(vec![Vec::new(); network.link_count()])
    }

    fn add(&mut self, [from, to]: [LinkId; 2], [vehicles, seconds]: [f64; 2]) {
        match self.0[from.index()].iter_mut().find(|turn| turn.0 == to) {
            Some((_, sums)) => *sums = [sums[0] + vehicles, sums[1] + seconds],
            None => self.0[from.index()].push((to, [vehicles, seconds])),
        }
    }

    fn of_routes(network: &Network, routes: &Routes) -> Vec<Self> {
        let of_block = |block: &RouteBlock| {
            let (mut tally, mut walker) = (Self::new(network), block.walker());
            for route in block.routes.iter().filter(|route| route.flow > 0.0) {
                let mut last = None;
                walker.for_each_link(route, |link| {
                    last.replace(link).inspect(|&from| tally.add([from, link], [route.flow, 0.0]));
                });
            }
            tally
        };
        routes.blocks.par_iter().map(of_block).collect()
    }

    fn of_vehicles(network: &Network, Driven { roads, fleet, loading, .. }: Driven) -> Self {
        let mut tally = Self::new(network);
        for (index, vehicle) in fleet.vehicles.iter().enumerate() {
            let links = fleet.links(vehicle.route);
            for ((from, to), times) in
                links.clone().zip(links.skip(1)).zip(loading.entries(index).windows(2))
            {
                let least = roads.free_time(from) + roads.penalty_s(from, Some(to));
                let wait_s = Some(times[1] - times[0] - least).filter(|&own| own > ROUNDING_S);
                tally.add([from, to], [1.0, wait_s.unwrap_or(0.0)]);
            }
        }
        tally
    }
}

/// A row for every turn that has any vehicles. Its delay is its penalty, and its wait: the time on
/// the link before it above that link's free-flow time. Its queue is the mean number who wait, by
/// Little's law, over the time in which the trips leave.
pub fn table(assigned: &Assigned) -> Table {
    let network = assigned.game.network();
    let tallies = match assigned.driven {
        Some(day) => vec![Tally::of_vehicles(network, day)],
        None => Tally::of_routes(network, &assigned.routes),
    };
    let mut turns = BTreeMap::<_, [f64; 2]>::new();
    for (from, onward) in
        tallies.into_iter().flat_map(|own| network.graph().edge_indices().zip(own.0))
    {
        for (to, [vehicles, seconds]) in onward {
            let sums = turns.entry((network.ends(from).1, from, to)).or_default();
            *sums = [sums[0] + vehicles, sums[1] + seconds];
        }
    }
    let wait_s = |(&(_, from, _), sums): (&(_, LinkId, _), &[f64; 2])| {
        if assigned.driven.is_some() {
            return Some(sums[1] / sums[0]);
        }
        let time = assigned.costs.delay(from.index()).at(assigned.link_flows[from.index()]).value;
        Some((time - network.graph()[from].delay.at(0.0).value) * network.units.seconds?)
    };
    let waits_s: Vec<_> = turns.iter().map(wait_s).collect();
    let penalties = network.junctions().penalties_s();
    let penalties_s =
        || turns.keys().map(|own| penalties.get(&[own.1, own.2]).copied().unwrap_or(0.0));
    let span_s =
        assigned.driven.map_or(network.capacity_period_s(), |day| day.roads.settings.duration_s);
    Table::default()
        .nodes("node", turns.keys().map(|turn| turn.0))
        .links("from_link", turns.keys().map(|turn| turn.1))
        .links("to_link", turns.keys().map(|turn| turn.2))
        .numbers("flow", turns.values().map(|sums| sums[0]))
        .numbers("penalty_s", penalties_s())
        .numbers(
            "delay_s",
            waits_s.iter().zip(penalties_s()).map(|(wait, own)| Some((*wait)? + own)),
        )
        .numbers(
            "queue",
            waits_s
                .iter()
                .zip(turns.values())
                .map(|(wait, sums)| Some((*wait)? * sums[0] / span_s)),
        )
}
