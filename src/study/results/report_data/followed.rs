//! The route shares of a few pairs, day by day.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::network::LinkId;
use crate::simulation::{Conditions, Observation, Simulation, Traffic, World};

const PAIR_LIMIT: usize = 4;
const POPULATION_LIMIT: usize = 4;
/// The most routes of a pair that are drawn.
const ROUTE_LIMIT: usize = 6;
/// Every day is followed up to this many from either end of a run. Days that were spread over the
/// whole of it could turn a quick cycle into a slow one.
const DAYS_FROM_AN_END: usize = 1000;

/// One population's routes between two zones.
#[derive(Debug, Clone, Serialize)]
pub struct FollowedPair {
    /// Counted from 1.
    population: usize,
    origin: String,
    destination: String,
    /// On vehicles, when the period of departure starts.
    departure_s: Option<f64>,
    /// The most used first.
    routes: Vec<FollowedRoute>,
}

/// A route on the days on which it was known and open.
#[derive(Debug, Clone, Default, Serialize)]
struct FollowedRoute {
    links: Vec<usize>,
    days: Vec<usize>,
    shares: Vec<f32>,
    losses: Vec<f32>,
}

#[derive(Debug, Default)]
pub struct Follower {
    pairs: Vec<usize>,
    /// By pair and population, and then by links.
    routes: BTreeMap<(usize, usize), BTreeMap<Vec<LinkId>, FollowedRoute>>,
}

impl Follower {
    /// Follows the first of the `observed` pairs, or else the most contested, or the busiest.
    pub fn new(world: &World, observed: &[usize]) -> Self {
        let mut pairs = match observed {
            [] => contested_pairs(world.on(1), PAIR_LIMIT),
            _ => observed.iter().copied().take(PAIR_LIMIT).collect(),
        };
        if pairs.is_empty() {
            pairs = world.game.demand().busiest(PAIR_LIMIT);
        }
        pairs.sort_unstable();
        Self { pairs, routes: BTreeMap::new() }
    }

    pub fn add(&mut self, simulation: &mut Simulation, traffic: &Traffic) {
        let (day, last) = (simulation.day(), simulation.world().days);
        if self.pairs.is_empty() || day > DAYS_FROM_AN_END && day + DAYS_FROM_AN_END <= last {
            return;
        }
        let seen = simulation.observe(traffic, &self.pairs).into_iter();
        for Observation { population, pair, links, share, loss } in
            seen.filter(|seen| seen.population < POPULATION_LIMIT)
        {
            let route =
                self.routes.entry((pair, population)).or_default().entry(links).or_default();
            if route.days.last() != Some(&day) {
                route.days.push(day);
                route.shares.push(0.0);
                route.losses.push(loss as f32);
            }
            // A route that is taken at several times has their shares together, and their mean loss.
            let last = route.days.len() - 1;
            route.shares[last] += share as f32;
            route.losses[last] += (loss as f32 - route.losses[last]) * share as f32
                / route.shares[last].max(f32::MIN_POSITIVE);
        }
    }

    pub fn pairs(&self, world: &World) -> Vec<FollowedPair> {
        let (network, demand) = (world.game.network(), world.game.demand());
        let followed = |(&(pair, population), routes): (
            &(usize, usize),
            &BTreeMap<Vec<LinkId>, FollowedRoute>,
        )| {
            let usage = |route: &FollowedRoute| route.shares.iter().sum::<f32>();
            let mut routes: Vec<_> = routes.iter().collect();
            routes.sort_by(|a, b| usage(b.1).total_cmp(&usage(a.1)));
            let with_links = |(links, route): (&Vec<LinkId>, &FollowedRoute)| FollowedRoute {
                links: links.iter().map(|link| link.index()).collect(),
                ..route.clone()
            };
            let period = demand.od_period(pair).period.index() as f64;
            FollowedPair {
                population: population + 1,
                origin: network.zone_name(demand.pairs()[pair].origin).into(),
                destination: network.zone_name(demand.pairs()[pair].destination).into(),
                departure_s: demand
                    .periods()
                    .filter(|_| world.populations[0].departure_choice.is_none())
                    .map(|periods| period * periods.length.0),
                routes: routes.into_iter().take(ROUTE_LIMIT).map(with_links).collect(),
            }
        };
        self.routes.iter().map(followed).collect()
    }
}

/// The pairs with the most trips off their main route at the equilibrium, or else at the optimum.
pub(crate) fn contested_pairs(conditions: &Conditions, count: usize) -> Vec<usize> {
    let solved = [conditions.equilibrium.routes(), conditions.optimum.routes()];
    let [first, second] = solved.each_ref().map(|routes| {
        routes.blocks.iter().flat_map(|block| block.by_pair()).map(|routes| {
            let flows = routes.iter().map(|route| route.flow);
            flows.clone().sum::<f64>() - flows.fold(0.0, f64::max)
        })
    });
    let mut pairs: Vec<_> =
        first.zip(second).zip(0..).filter(|(off, _)| *off > (0.0, 0.0)).collect();
    pairs.sort_by(|(a, _), (b, _)| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    pairs.into_iter().take(count).map(|(_, pair)| pair).collect()
}
