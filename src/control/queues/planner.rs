//! Plans on vehicles: proposes candidates, tries each in the simulator, and keeps the best.
//!
//! The gradient through queues is one-sided and noisy, so no plan is trusted on its word. The
//! trials run on departures that no plan was made on and that no score is measured on.

use std::sync::Arc;

use rayon::prelude::*;

use super::search::{self, Search};
use crate::control::controller::{BUILT_IN, Controller};
use crate::control::log::Candidate;
use crate::control::plan::Plan;
use crate::control::settings::{Control, PolicyName};
use crate::equilibrium::Target;
use crate::equilibrium::dynamic::DEPARTURE_LOADINGS;
use crate::math::random::Draws;
use crate::math::vector::dot;
use crate::simulation::{Simulation, Start, Traffic, World};
use crate::support::progress::{Counter, Progress};

/// A trial lasts as many days as make up this many trips, but no fewer than the least.
const TRIAL_TRIPS: f64 = 300_000.0;
const LEAST_TRIAL_DAYS: usize = 3;
/// Small fleets are noisier, so they are tried on as many draws as make up this many vehicles.
const TRIAL_VEHICLES: f64 = 30_000.0;
const MOST_TRIAL_DRAWS: usize = 4;
/// The loadings that a trial spends on settling.
const TRIAL_SETTLING: usize = 10;
/// With a price, a plan is also tried with only these parts of its recruits controlled.
const LEVELS: [f64; 2] = [0.5, 0.25];

/// Completes a plan that has its first shares and its activity.
pub fn plan(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
    // A plan is the same on every day, and is made for the conditions of the last.
    let lasting = Arc::new(World {
        timeline: world.timeline.held_from(world.days),
        start: Start::Equilibrium,
        ..world.clone()
    });
    let search = Search { world, lasting: &lasting, control, first: &plan };
    match control.policy {
        PolicyName::MinShare => search::misfits(&search),
        PolicyName::Optimal | PolicyName::Mpc | PolicyName::Stackelberg => {
            let candidates = candidates(control, search.run(progress));
            choose(world, &lasting, control, candidates, progress)
        }
        // The simple policies take only the recruits of a plan.
        policy if policy.routes_trips() && control.ceiling().is_some() => {
            Plan { advice: None, ..search.run(progress).swap_remove(0).1 }
        }
        _ => plan,
    }
}

/// No control, the plans that the search found, and the simpler policies on the same recruits.
fn candidates(control: &Control, mut plans: Vec<(String, Plan)>) -> Vec<(String, Plan)> {
    let first = plans[0].1.clone();
    for level in LEVELS.into_iter().filter(|_| control.price.is_some()) {
        let activity = first.activity.iter().map(|most| level * most).collect();
        plans.push((
            format!("{}, for {level} of the recruits", plans[0].0),
            Plan { activity, ..first.clone() },
        ));
    }
    let simpler: &[_] = match control.policy {
        // Those that change their routes from day to day would make it no constant plan.
        PolicyName::Stackelberg => &[PolicyName::None, PolicyName::Scale],
        _ => &[PolicyName::None, PolicyName::Scale, PolicyName::Marginal],
    };
    let stand_in = |&policy: &PolicyName| {
        (policy.to_string(), Plan { advice: None, stand_in: Some(policy), ..first.clone() })
    };
    simpler.iter().map(stand_in).chain(plans).collect()
}

fn choose(
    world: &World,
    lasting: &Arc<World>,
    control: &Control,
    mut candidates: Vec<(String, Plan)>,
    progress: &dyn Progress,
) -> Plan {
    let vehicles: f64 = lasting.on(1).trips.iter().sum();
    let days = match control.policy {
        PolicyName::Stackelberg => 1,
        _ => ((TRIAL_TRIPS / vehicles) as usize).max(LEAST_TRIAL_DAYS).min(world.days),
    };
    // A trial that cannot cover all the days keeps to the conditions of the last.
    let mut tried = if days == world.days { world.clone() } else { World::clone(lasting) };
    for population in &mut tried.populations {
        population.rate = control.assumed_rate.unwrap_or(population.rate);
    }
    let (tried, draws) =
        (Arc::new(tried), ((TRIAL_VEHICLES / vehicles) as usize).clamp(1, MOST_TRIAL_DRAWS));
    let counter = Counter::new(progress, "trials", candidates.len() * draws);
    let run = |index: usize| {
        let mut plan = candidates[index / draws].1.clone();
        if days < world.days {
            plan.activity = vec![plan.activity_on(world.days)];
        }
        let cost = trial(&tried, control, plan, days, Draws::for_planning(1 + index % draws));
        counter.count();
        cost
    };
    let costs: Vec<_> =
        (0..candidates.len() * draws).into_par_iter().with_max_len(1).map(run).collect();
    let mean =
        |costs: &[Option<f64>]| Some(costs.iter().copied().sum::<Option<f64>>()? / draws as f64);
    let costs: Vec<_> = costs.chunks(draws).map(mean).collect();
    // Of equals the first wins, and no control comes first.
    let cost = |index: usize| costs[index].unwrap_or(f64::INFINITY);
    let best = (0..costs.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0);
    control.log.record(|work| {
        let tried = candidates
            .iter()
            .zip(&costs)
            .map(|((name, _), &cost)| Candidate { name: name.clone(), cost });
        work.candidates.extend(tried);
        work.chosen = Some(candidates[best].0.clone());
    });
    candidates.swap_remove(best).1
}

/// A plan's cost per day, price included, unless it leaves vehicles on the road. For `stackelberg`
/// that is the settled cost, and otherwise halfway between that and the mean over the days.
fn trial(
    world: &Arc<World>,
    control: &Control,
    plan: Plan,
    days: usize,
    draws: Draws,
) -> Option<f64> {
    let mut simulation = Simulation::new(world.clone(), draws);
    let price = control.price.filter(|_| plan.stand_in != Some(PolicyName::None)).unwrap_or(0.0);
    let outlay =
        |day: usize| price * plan.activity_on(day) * dot(&plan.shares, &world.on(day).trips);
    // `mpc` is tried by the plan that it starts from.
    let following = Control { policy: PolicyName::Optimal, ..control.clone() };
    let mut controller = Controller::new(&mut simulation, &following, plan.clone());
    let complete = |traffic: &Traffic| {
        traffic.vehicles.as_ref().filter(|day| day.unfinished() == 0).map(|day| day.total_cost())
    };
    let mut total = 0.0;
    for day in 1..=days {
        let traffic = controller.travel(&mut simulation).expect(BUILT_IN);
        total += complete(&traffic)? + outlay(day);
        if day < days {
            simulation.learn(&traffic);
        }
    }
    let is_chosen = world.populations[0].departure_choice.is_some();
    let max_rounds = if is_chosen { DEPARTURE_LOADINGS } else { TRIAL_SETTLING };
    let settled = controller.settle(&mut simulation, Target { gap: 0.0, max_rounds }, &[draws]);
    let settled = complete(settled[0].traffic.as_ref()?)? + outlay(days);
    Some(if control.policy == PolicyName::Stackelberg {
        settled
    } else {
        0.5 * (settled + total / days as f64)
    })
}
