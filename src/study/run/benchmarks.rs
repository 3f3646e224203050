//! The equilibrium and the optimum in a run's summary.

use crate::equilibrium::{Solution, Target, dynamic};
use crate::model::time::NetworkTime;
use crate::simulation::{Conditions, DynamicSolution, QueueLoader, World};
use crate::study::results::summary::{Solved, SolvedOnVehicles, Summary};

/// Whether the equilibrium's and the optimum's costs cover every trip to its end.
pub fn are_complete(conditions: &Conditions) -> bool {
    conditions
        .dynamic
        .as_ref()
        .is_none_or(|solved| solved.equilibrium.unfinished + solved.optimum.unfinished == 0)
}

/// The target with the gap that counts as reached under some conditions.
pub fn accepted(target: Target, world: &World, conditions: &Conditions) -> Target {
    let on_vehicles = QueueLoader::of(world.timeline.loader()).zip(conditions.dynamic.as_ref());
    on_vehicles.map_or(target, |(loader, solved)| {
        let DynamicSolution { fleet, mean_trip_seconds, .. } = &solved.equilibrium;
        dynamic::accepted(target, loader.roads(), fleet, *mean_trip_seconds)
    })
}

/// Checks every phase's, and describes those of the last day.
pub fn describe(summary: &mut Summary, world: &World, target: Target) {
    for phase in world.timeline.phases() {
        let when = if phase.first_day > 1 {
            format!(" from day {}", phase.first_day)
        } else {
            String::new()
        };
        let target = accepted(target, world, &phase.conditions);
        let Conditions { equilibrium, optimum, dynamic, .. } = &*phase.conditions;
        summary.check_gap(&format!("the equilibrium{when}"), equilibrium.relative_gap, target);
        // On vehicles the optimum is the best that was found, and has no gap to reach.
        if dynamic.is_none() {
            summary.check_gap(&format!("the optimum{when}"), optimum.relative_gap, target);
        } else if !are_complete(&phase.conditions) {
            summary.converged = false;
            summary.warnings.push(format!(
                "the equilibrium or the optimum{when} leaves vehicles on the road when the day ends"
            ));
        }
    }
    let last = world.on(world.days);
    if !are_complete(last) {
        return;
    }
    let [equilibrium, optimum] = match &last.dynamic {
        None => {
            [&last.equilibrium, &last.optimum].map(|solution| Solved::new(solution, &last.costs))
        }
        Some(dynamic) => {
            let mut optimum =
                on_vehicles(world, &last.optimum, &dynamic.optimum, last.optimum_cost);
            optimum.on_vehicles.iter_mut().for_each(|found| {
                (found.best_found, found.lower_bound) = (true, dynamic.lower_bound)
            });
            [
                on_vehicles(world, &last.equilibrium, &dynamic.equilibrium, last.equilibrium_cost),
                optimum,
            ]
        }
    };
    (summary.equilibrium, summary.optimum) = (Some(equilibrium), Some(optimum));
    summary.price_of_anarchy =
        Some(if last.optimum_cost > 0.0 { last.equilibrium_cost / last.optimum_cost } else { 1.0 });
}

fn on_vehicles(
    world: &World,
    solution: &Solution,
    vehicles: &DynamicSolution,
    total_cost: f64,
) -> Solved {
    let cars: f64 = vehicles.fleet.vehicles.iter().map(|vehicle| f64::from(vehicle.size)).sum();
    let unit = world.game.network().units.time().expect("vehicles have a unit of time");
    Solved {
        relative_gap: solution.relative_gap,
        beckmann_objective: None,
        total_cost,
        rounds: solution.rounds,
        routes: solution.routes().count(),
        on_vehicles: Some(SolvedOnVehicles {
            loadings: solution.rounds,
            mean_trip_seconds: vehicles.mean_trip_seconds,
            mean_schedule_cost_seconds: vehicles.mean_schedule_cost_seconds,
            mean_cost_seconds: unit
                .seconds(NetworkTime(total_cost / cars.max(f64::MIN_POSITIVE)))
                .0,
            forced: vehicles.forced,
            best_found: false,
            lower_bound: None,
        }),
    }
}
