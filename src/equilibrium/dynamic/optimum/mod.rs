//! The dynamic system optimum: the routes with the least total cost on queues.
//!
//! At the optimum, each vehicle takes a route of least marginal cost, which is its own cost plus
//! its externality (Peeta and Mahmassani, 1995). [`solve`] descends towards that from the
//! equilibrium. The cost has kinks and local minima, so the result is the best that was found, and
//! [`lower_bound`] says how far off it can be. Where there is such a bound, the routes of its
//! linear program are tried too. Where departures are chosen, `queue_pricing` gives the start.

mod average;
mod bound;
mod moves;
mod queue_pricing;
mod rounding;
mod step;

use super::{Iteration, Problem, Solution, mean_trip_seconds};
use crate::support::error::Result;
use crate::vehicles::{Fleet, LinkPeriods, NetworkLoading};
pub use average::AverageExternalities;
pub use bound::lower_bound;
pub use moves::Move;
pub use step::{Limits, MarginalRouting, Step, usual_loadings};

/// The best routes that were found.
#[derive(Debug, Clone)]
pub struct Optimum {
    /// The routes and their loading. Its gaps are in marginal costs, estimated from a sample.
    pub solution: Solution,
    /// The averaged externalities, in seconds, or where departures are chosen the equilibrium's
    /// queueing times. As tolls, they make those routes an equilibrium.
    pub externalities: LinkPeriods,
    /// Their [`lower_bound`], if every vehicle might move and there was no limit on detours.
    pub lower_bound: Option<f64>,
}

/// Re-routes the vehicles of a fleet, which is best at its equilibrium, to lower the total cost.
/// Returns the best fleet that was loaded and kept the limits, which at worst is the one given.
/// Those that may not move keep their routes. `on_progress` hears how far along it is, from 0 to 1.
pub fn solve(
    problem: &Problem,
    mut fleet: Fleet,
    limits: Limits,
    on_progress: impl Fn(f64),
) -> Result<Optimum> {
    let loadings = usual_loadings(&fleet);
    let mut routing = MarginalRouting::new(problem, &fleet);
    let is_free = limits.may_move.is_none() && limits.max_detour.is_none();
    let mut tolls = None;
    let (mut best, mut history) = (None::<((usize, f64), Solution)>, Vec::new());
    for count in 1..=loadings {
        let ((loading, profiles), externalities) = problem.load_with_adjoint(&fleet)?;
        let score = score(problem, &fleet, &loading);
        let mean_trip_seconds = mean_trip_seconds(&fleet, &loading);
        let better = best.as_ref().is_none_or(|best| score < best.0).then(|| fleet.clone());

        routing.externalities.observe(&externalities);
        let Step { relative_gap, keeps_detour_limit, .. } =
            routing.step(&mut fleet, &profiles, limits);
        history.push(Iteration { loading: count, mean_trip_seconds, relative_gap });
        if let Some(fleet) = better.filter(|_| keeps_detour_limit || count == 1) {
            let history = Vec::new();
            best = Some((
                score,
                Solution { fleet, loading, profiles, relative_gap, loadings, history },
            ));
        }
        if let Some((_, first)) =
            best.as_ref().filter(|_| count == 1 && is_free && fleet.chooses_departures())
        {
            fleet.clone_from(&first.fleet);
            let start =
                tolls.insert(queue_pricing::wait_at_home(problem, &mut fleet, &first.loading));
            routing.externalities = AverageExternalities::new(start.clone());
        }
        on_progress(count as f64 / loadings as f64);
        if routing.is_at_rest() {
            break;
        }
    }
    let (least, mut solution) = best.expect("the first loading is always kept");
    solution.loadings = history.len();
    solution.history = history;

    let (lower_bound, rounded) =
        is_free.then(|| bound::relax(problem, &solution)).flatten().unzip();
    if let Some(fleet) = rounded {
        let (loading, profiles) = problem.load(&fleet)?;
        solution.loadings += 1;
        if score(problem, &fleet, &loading) < least {
            let relative_gap = routing.step(&mut fleet.clone(), &profiles, limits).relative_gap;
            solution = Solution { fleet, loading, profiles, relative_gap, ..solution };
        }
    }
    on_progress(1.0);
    let externalities = tolls.unwrap_or_else(|| routing.externalities.mean().clone());
    Ok(Optimum { solution, externalities, lower_bound })
}

/// The less the better. Leaving a vehicle on the road at the end of the day is never a saving.
fn score(problem: &Problem, fleet: &Fleet, loading: &NetworkLoading) -> (usize, f64) {
    let unfinished = loading.arrivals.iter().filter(|arrival| arrival.is_infinite()).count();
    (unfinished, total_cost(problem, fleet, loading))
}

/// What the optimum minimises, in the network's unit of time: each vehicle's time, its schedule cost, and the toll and
/// distance terms of its class, by its size. [`Problem::tolls`] only move money, and do not count.
pub fn total_cost(problem: &Problem, fleet: &Fleet, loading: &NetworkLoading) -> f64 {
    let of_vehicle = |(index, vehicle): (usize, &crate::vehicles::Vehicle)| {
        let end_s = loading.arrivals[index].min(loading.end_s);
        let seconds = (end_s - vehicle.depart_s).max(0.0) + fleet.schedule_cost_s(index, end_s);
        let per_link = &problem.classes[usize::from(vehicle.class)].per_link;
        let entered = fleet.links(vehicle.route).take(loading.entries(index).len());
        let fixed: f64 = entered.map(|link| per_link[link.index()]).sum();
        f64::from(vehicle.size) * (seconds / problem.roads.seconds + fixed)
    };
    fleet.vehicles.iter().enumerate().map(of_vehicle).sum()
}
