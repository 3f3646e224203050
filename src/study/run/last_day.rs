//! The last day of a replication, and its tables of links and pairs.

use rayon::prelude::*;

use crate::io::table::Table;
use crate::model::demand::Demand;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::simulation::{QueueLoader, Simulation, Traffic, World, driven};
use crate::study::results::{equity, tables, vehicle_tables};

/// Routes and costs are those of whole pairs, with all their periods together.
#[derive(Debug)]
pub struct LastDay {
    pub traffic: Traffic,
    pub selfish: Routes,
    pub controlled: Option<Routes>,
    /// Per pair, the mean cost of its selfish trips, of its controlled ones, and of all.
    pub mean_costs: [Vec<Option<f64>>; 3],
    /// Per pair and period, at the links' own costs.
    least_costs: Vec<f64>,
    pub detours: Vec<(f64, f64)>,
    /// How many routes the learners know.
    pub known_routes: usize,
}

/// Each controlled route or vehicle: its cost as a multiple of the least, and its trips.
pub fn detours(
    world: &World,
    day: usize,
    traffic: &Traffic,
    controlled: &Routes,
    least: &[f64],
) -> Vec<(f64, f64)> {
    match &traffic.vehicles {
        Some(driven) => {
            driven.detours(world.game.network()).iter().map(|detour| (detour.ratio, 1.0)).collect()
        }
        None => equity::detours(controlled, &traffic.link_costs, least, &world.on(day).volumes)
            .collect(),
    }
}

impl LastDay {
    pub fn new(
        simulation: &Simulation,
        traffic: Traffic,
        controlled: Option<&Routes>,
        least_costs: Vec<f64>,
        detours: Vec<(f64, f64)>,
    ) -> Self {
        let (world, known_routes) = (simulation.world(), simulation.route_count());
        let demand = world.game.demand();
        // Per class: its routes, and per pair its cars and their total cost.
        let (selfish, controlled, sums): (_, _, [Vec<[f64; 2]>; 2]) = match &traffic.vehicles {
            Some(day) => {
                let pairs: Vec<_> =
                    day.pairs.iter().map(|&own| demand.od_period(own as usize).pair.0).collect();
                let size = (demand.whole(), world.game.network().dummy_links());
                let routes = |class| {
                    driven::routes_of(size, (&day.fleet, &pairs), |own| own.is_controlled == class)
                };
                let by_period = day.costs_by_pair(demand.pairs().len());
                let sums = [0, 1].map(|class| {
                    let [cars, cost] =
                        [0, 1].map(|part| demand.over_periods(|own| by_period[own][class][part]));
                    cars.into_iter().zip(cost).map(Into::into).collect()
                });
                (routes(false), controlled.map(|_| routes(true)), sums)
            }
            None => {
                let selfish =
                    simulation.selfish_routes(&Vec::from_iter(0..world.populations.len()));
                let sums = |routes: &Routes| {
                    routes.map_pairs(&traffic.link_costs, |_, routes, costs| {
                        routes.iter().fold([0.0; 2], |[cars, cost], route| {
                            [cars + route.flow, cost + route.flow * costs.along(route)]
                        })
                    })
                };
                let sums = [
                    sums(&selfish),
                    controlled.map_or_else(|| vec![[0.0; 2]; demand.pairs().len()], sums),
                ];
                (selfish, controlled.cloned(), sums)
            }
        };
        let mean = |[cars, cost]: [f64; 2]| (cars > 0.0).then(|| cost / cars);
        let all =
            sums[0].iter().zip(&sums[1]).map(|(a, b)| mean([a[0] + b[0], a[1] + b[1]])).collect();
        let [by_selfish, by_controlled] = sums.map(|sums| sums.into_iter().map(mean).collect());
        let mean_costs = [by_selfish, by_controlled, all];
        Self { traffic, selfish, controlled, mean_costs, least_costs, detours, known_routes }
    }

    /// Under the policy `none` on the static model, the recruits learn like everyone else, so
    /// theirs is a part of each flow. `share` gives that part for each pair.
    pub fn attribute(&mut self, world: &World, share: impl Fn(usize) -> f64 + Sync) {
        let controlled = self.selfish.clone().scaled(&share);
        self.selfish = self.selfish.clone().scaled(|pair| 1.0 - share(pair));
        let [selfish_costs, controlled_costs, _] = &mut self.mean_costs;
        [*selfish_costs, *controlled_costs] =
            [&self.selfish, &controlled].map(|routes| routes.mean_costs(&self.traffic.link_costs));
        self.detours = detours(world, world.days, &self.traffic, &controlled, &self.least_costs);
        self.controlled = Some(controlled);
    }

    /// `baseline` is the same day without control.
    pub fn links(&self, world: &World, baseline: Option<&Self>) -> Table {
        let (conditions, traffic) = (world.on(world.days), &self.traffic);
        let controlled = self.controlled.as_ref().map(Routes::link_flows);
        let mut table = tables::links(
            &world.game,
            &traffic.link_flows,
            controlled.as_deref(),
            &traffic.link_costs,
        )
        .numbers("equilibrium_flow", conditions.equilibrium.link_flows.iter().copied())
        .numbers("optimum_flow", conditions.optimum.link_flows.iter().copied());
        // On vehicles the tolls change over the day, and have a table of their own.
        if conditions.dynamic.is_none() {
            table = table.numbers(
                "marginal_toll",
                conditions.costs.externalities(&conditions.optimum.link_flows),
            );
        }
        if let Some(none) = baseline {
            table = table.numbers("none_flow", none.traffic.link_flows.iter().copied());
        }
        let (network, costs) = (world.game.network(), &conditions.costs);
        let table = table.with_roads(network);
        match traffic.vehicles.as_ref().zip(QueueLoader::of(world.timeline.loader())) {
            Some((day, loader)) => {
                let log = day.log(loader.roads());
                let load = vehicle_tables::peak_load(network, loader.roads(), &log);
                tables::with_load(table, network, costs, load)
            }
            None => tables::with_steady_load(table, network, costs),
        }
    }

    /// `recruited` has each pair's share, of which a fraction is controlled on the last day.
    pub fn pairs(
        &self,
        (world, whole): (&World, &Game),
        baseline: &Self,
        recruited: Option<(&[f64], f64)>,
    ) -> Table {
        let (conditions, demand) = (world.on(world.days), world.game.demand());
        let mean = |values: &dyn Fn(usize) -> Option<f64>| {
            mean_over_periods(demand, &conditions.trips, values)
        };
        let (shares, active) = recruited.unwrap_or((&[], 0.0));
        let shares = mean(&|pair| Some(shares.get(pair).copied().unwrap_or(0.0)));
        let [equilibrium, optimum] = conditions.mean_costs().map(|costs| mean(&|pair| costs[pair]));
        let [selfish, controlled, all] = &self.mean_costs;
        let table = match &self.traffic.vehicles {
            None => tables::pairs(whole, &conditions.trips, |pair| {
                active * shares[pair].unwrap_or(0.0) * conditions.trips[pair]
            }),
            Some(_) => self.vehicle_pairs((world, whole), baseline),
        };
        table
            .numbers("recruited_share", shares.iter().map(|share| share.unwrap_or(0.0)))
            .numbers("cost_before", baseline.mean_costs[2].iter().copied())
            .numbers("cost_after", all.iter().copied())
            .numbers("selfish_cost_after", selfish.iter().copied())
            .numbers("controlled_cost_after", controlled.iter().copied())
            .numbers("shortest_cost_after", mean(&|pair| Some(self.least_costs[pair])))
            .numbers("equilibrium_cost", equilibrium)
            .numbers("optimum_cost", optimum)
    }

    /// The pairs with their vehicles, and those vehicles' mean times on the road.
    fn vehicle_pairs(&self, (world, whole): (&World, &Game), baseline: &Self) -> Table {
        let demand = world.game.demand();
        // Per pair, for the selfish and for the controlled: the vehicles and their seconds.
        let sums = |day: &Self| {
            let mut sums = vec![[[0.0; 2]; 2]; whole.demand().pairs().len()];
            if let Some(driven) = &day.traffic.vehicles {
                for ((vehicle, &pair), arrival) in
                    driven.fleet.vehicles.iter().zip(&driven.pairs).zip(&driven.loading.arrivals)
                {
                    let own = &mut sums[demand.od_period(pair as usize).pair.index()]
                        [usize::from(vehicle.is_controlled)];
                    *own = [own[0] + 1.0, own[1] + arrival - vehicle.depart_s];
                }
            }
            sums
        };
        let mean_seconds = |classes: &[[f64; 2]]| {
            let [vehicles, seconds] =
                [0, 1].map(|part| classes.iter().map(|own| own[part]).sum::<f64>());
            Some(seconds / vehicles).filter(|mean| mean.is_finite())
        };
        let (own, today, usual) = (
            sums(self),
            &world.on(world.days).trips,
            demand.over_periods(|pair| demand.pairs()[pair].trips),
        );
        // Events change a pair's trips by the same factor in all its periods.
        let factors = demand
            .over_periods(|pair| today[pair])
            .into_iter()
            .zip(usual)
            .map(|(today, usual)| if usual > 0.0 { today / usual } else { 1.0 });
        let trips: Vec<_> = whole
            .demand()
            .pairs()
            .iter()
            .zip(factors)
            .map(|(pair, factor)| pair.trips * factor)
            .collect();
        let table = tables::pairs(whole, &trips, |pair| own[pair][1][0])
            .numbers("vehicles", own.iter().map(|classes| classes[0][0] + classes[1][0]))
            .numbers("trip_seconds", own.iter().map(|classes| mean_seconds(classes)))
            .numbers("selfish_trip_seconds", own.iter().map(|classes| mean_seconds(&classes[..1])))
            .numbers(
                "controlled_trip_seconds",
                own.iter().map(|classes| mean_seconds(&classes[1..])),
            );
        match std::ptr::eq(self, baseline) {
            true => table,
            false => table.numbers(
                "none_trip_seconds",
                sums(baseline).iter().map(|classes| mean_seconds(classes)),
            ),
        }
    }
}

/// Per whole pair, the mean of a value over those of its periods that have one, weighted by trips.
fn mean_over_periods(
    demand: &Demand,
    trips: &[f64],
    value: &dyn Fn(usize) -> Option<f64>,
) -> Vec<Option<f64>> {
    if demand.periods().is_none() {
        return (0..trips.len()).map(value).collect();
    }
    let totals = demand.over_periods(|pair| value(pair).map_or(0.0, |value| value * trips[pair]));
    let weights = demand.over_periods(|pair| value(pair).map_or(0.0, |_| trips[pair]));
    totals
        .into_iter()
        .zip(weights)
        .map(|(total, weight)| (weight > 0.0).then(|| total / weight))
        .collect()
}
