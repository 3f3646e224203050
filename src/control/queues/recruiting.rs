//! Searches for the recruits' routes, and for the recruits themselves, while the others answer.
//!
//! Each round loads the fleet with the adjoint. Some recruits then move to routes of lower marginal
//! cost, and some of the others to routes of lower cost to themselves. If recruits may be chosen,
//! those who would keep to their routes unasked are let go, and their places go to the vehicles
//! whose move saves most.

use rand_distr::{Distribution, StandardUniform};
use rayon::prelude::*;

use crate::control::log::{PlannerLog, Stop};
use crate::equilibrium::dynamic::{Problem, Rerouting};
use crate::math::random::Purpose;
use crate::model::network::LinkId;
use crate::vehicles::{
    Fleet, LinkPeriods, TravelTimeProfiles, TripQuery, Valuation, drive_with_externalities,
};

/// The weight of the latest loading in the mean externalities.
const LATEST_WEIGHT: f64 = 0.3;

/// What the search may do.
pub struct Limits<'a> {
    /// How many vehicles it may recruit. Without a budget, those that are controlled stay so.
    pub budget: Option<usize>,
    /// The most of any group that it may recruit.
    pub ceiling: f64,
    /// Per vehicle, its group: its pair and period. A group's vehicles are adjacent.
    pub groups: &'a [u32],
    /// No recruit's route may cost more than this multiple of its cheapest.
    pub max_detour: Option<f64>,
    /// Per link, the toll and distance terms that the planner counts.
    pub fixed_costs: &'a [f64],
    /// `control.iterations`: the most gradients to take.
    pub gradients: usize,
}

/// Fleets whose controlled vehicles are a plan, with their names. The first should settle best.
pub fn search(
    problem: &Problem,
    mut fleet: Fleet,
    limits: &Limits,
    log: &PlannerLog,
    report: impl Fn(f64),
) -> Vec<(String, Fleet)> {
    let Problem { network, turns, roads, incidents, draws, .. } = *problem;
    let rounds = limits.gradients.div_ceil(2);
    let per_second = vec![1.0 / roads.seconds; network.link_count()];
    let (mut others, mut externalities) = (Rerouting::new(problem, &fleet), None::<LinkPeriods>);
    let ends = |route: u32| {
        let links = fleet.links(route);
        (
            network.ends(links.clone().next().expect("a trip has links")).0,
            network.ends(links.last().expect("a trip has links")).1,
        )
    };
    let ends: Vec<_> = fleet.vehicles.iter().map(|vehicle| ends(vehicle.route)).collect();
    for round in 0..rounds {
        report(round as f64 / rounds as f64);
        let (loading, latest) =
            drive_with_externalities(roads, incidents, &fleet, roads.settings.period_s)
                .expect("the day's length was checked");
        let profiles = TravelTimeProfiles::measure(turns, roads, incidents, &fleet, &loading);
        let mean = externalities.get_or_insert_with(|| latest.clone());
        mean.blend(1.0 - LATEST_WEIGHT, LATEST_WEIGHT, &latest);
        let own = Valuation {
            profiles: &profiles,
            per_second: &per_second,
            per_link: limits.fixed_costs,
            charges: None,
        };
        let marginal = Valuation { charges: Some((mean, per_second[0])), ..own };
        let search =
            |valuation: &Valuation, vehicles: &[usize]| -> Vec<(f64, f64, Option<Vec<LinkId>>)> {
                let query = |&at: &usize| {
                    let (vehicle, (origin, destination)) = (&fleet.vehicles[at], ends[at]);
                    let bound = valuation.cost_along(fleet.links(vehicle.route), vehicle.depart_s);
                    TripQuery { origin, destination, depart_s: vehicle.depart_s, bound }
                };
                let queries: Vec<_> = vehicles.par_iter().map(query).collect();
                valuation
                    .search(&queries)
                    .into_iter()
                    .zip(queries)
                    .map(|((least, route), query)| (query.bound, least, route))
                    .collect()
            };
        let asked: Vec<_> = (0..ends.len())
            .filter(|&at| limits.budget.is_some() || fleet.vehicles[at].is_controlled)
            .collect();
        let step = 0.15 * (1.0 - round as f64 / rounds as f64);
        let mut random = draws.substream(round, Purpose::RouteChoices, 7);
        let mut moves: Vec<_> = (asked.iter().zip(search(&marginal, &asked)))
            .filter_map(|(&at, (cost, least, route))| {
                let draw: f64 = StandardUniform.sample(&mut random);
                route
                    .filter(|_| draw < step * (1.0 - least / cost))
                    .map(|route| (at, cost - least, route))
            })
            .collect();
        if let Some(limit) = limits.max_detour {
            let cheapest = search(&own, &moves.iter().map(|own| own.0).collect::<Vec<_>>());
            let mut cheapest = cheapest.into_iter();
            moves.retain(|(at, _, route)| {
                cheapest.next().is_some_and(|found| {
                    own.cost_of(route, fleet.vehicles[*at].depart_s) <= limit * found.1
                })
            });
        }
        let recruits: Vec<_> =
            (0..ends.len()).filter(|&at| fleet.vehicles[at].is_controlled).collect();
        let mut places = 0;
        if let Some(budget) = limits.budget {
            let is_idle: Vec<_> = search(&own, &recruits)
                .into_iter()
                .map(|(cost, least, _)| cost <= 1.002 * least)
                .collect();
            places = budget - recruits.len();
            for (&at, _) in recruits.iter().zip(is_idle).filter(|own| own.1 && round + 3 < rounds) {
                fleet.vehicles[at].is_controlled = false;
                places += 1;
            }
        }
        moves.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (at, _, route) in moves {
            if !fleet.vehicles[at].is_controlled {
                let group = limits.groups[at];
                let members = limits.groups.partition_point(|&own| own < group)
                    ..limits.groups.partition_point(|&own| own <= group);
                let recruited =
                    fleet.vehicles[members.clone()].iter().filter(|own| own.is_controlled).count();
                if places == 0 || (recruited + 1) as f64 > limits.ceiling * members.len() as f64 {
                    continue;
                }
                (fleet.vehicles[at].is_controlled, places) = (true, places - 1);
            }
            fleet.vehicles[at].route = fleet.add_route(&route);
        }
        others.step(&mut fleet, &loading, &profiles);
    }
    log.descent(rounds, Stop::GradientLimit);
    report(1.0);
    vec![("plan".into(), fleet)]
}
