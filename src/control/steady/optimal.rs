//! The `optimal` policy from start to end: recruits, a plan for the days, its last day, and trials.
//!
//! The recruits and the last day are those that cost least once settled, which is the terminal
//! cost. The days before are then planned for their own cost, on a sample if the demand is large.

use super::horizon::{Planner, first_routing, has_terminal_cost, later_costs};
use super::trials::{Goal, Trials};
use super::{is_small, lasting};
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::{Control, PolicyName};
use crate::simulation::{Conditions, Sample, World};
use crate::support::progress::Progress;

fn sample_size(world: &World, control: &Control) -> usize {
    control.sample.unwrap_or((world.game.demand().pairs().len() / 50).max(5000))
}

/// Optimises everything that the control leaves open.
pub fn optimise(world: &World, control: &Control, mut plan: Plan, progress: &dyn Progress) -> Plan {
    let is_sampled = world.game.demand().pairs().len() > 2 * sample_size(world, control);
    // With given recruits the last day gains little, and on a large demand it would take longest.
    let lasts = has_terminal_cost(world, control);
    if control.ceiling().is_some() || (lasts && !is_sampled) {
        plan = lasting::optimise(world, control, &plan, progress).0;
    }
    let last_day = plan.advice.take().filter(|_| lasts);
    plan.advice = Some(first_routing(world, control, &plan));
    if !is_sampled {
        return improve(world, control, plan, last_day, progress);
    }

    let routing = plan.routing();
    let mean_share = plan.share_of(&world.on(1).trips).max(1e-9);
    let importance = |(pair, scale): (usize, &f64)| {
        let volumes = world.timeline.phases().iter().map(|phase| phase.conditions.volumes[pair]);
        // The recruits count as much as everyone together, however few they are.
        let amount = volumes.fold(0.0, f64::max) * (1.0 + plan.shares[pair] / mean_share);
        // A pair's cost stands for the number of links that it loads.
        (amount * scale.sqrt()).max(f64::MIN_POSITIVE)
    };
    let importance: Vec<_> = routing.scales.iter().enumerate().map(importance).collect();
    let sample = Sample::draw(&world.game, &importance, sample_size(world, control));
    let part = Plan {
        shares: sample.pick(&plan.shares),
        advice: Some(routing.within(&sample)),
        ..Plan::recruiting(Vec::new()).with_activity_of(&plan)
    };
    control.log.record(|work| work.sample = Some(part.shares.len()));
    let first_flows = |conditions: &Conditions| {
        let controlled = |pair: usize| control.compliance * plan.shares[pair];
        let mut routes =
            conditions.equilibrium.routes().into_owned().scaled(|pair| 1.0 - controlled(pair));
        let advised = routing.clone().splits(1, &conditions.costs);
        routes.absorb(&advised.scaled(|pair| controlled(pair) * conditions.volumes[pair]), 1.0);
        routes
    };
    let part = improve(&sample.world(world, first_flows), control, part, None, progress);
    let whole = plan.advice.zip(part.advice);
    let advice = whole.map(|(whole, RoutingPlan { guides, .. })| {
        RoutingPlan { guides, ..whole }.ending_with(last_day, world.days)
    });
    Plan { shares: plan.shares, advice, ..part }
}

/// The best plan found from one that has routes, unless a simple policy does better.
fn improve(
    world: &World,
    control: &Control,
    plan: Plan,
    last_day: Option<RoutingPlan>,
    progress: &dyn Progress,
) -> Plan {
    let plan = Planner::search(world, control, plan, progress);
    let mut trials = Trials::new(world, control, &plan, Goal::Days);
    let lasting = |last_day| {
        let advice = plan.routing().clone().ending_with(Some(last_day), world.days);
        Plan { advice: Some(advice), ..plan.clone() }
    };
    let feedback = |later_costs| Plan {
        advice: None,
        stand_in: Some(PolicyName::Greedy),
        later_costs,
        ..plan.clone()
    };

    // The search for what lasts finds a local optimum, which a simple policy can beat.
    let simple =
        last_day.as_ref().filter(|_| is_small(world)).and_then(|_| trials.best_simple_routes());
    let mut holds = last_day.is_some_and(|own| trials.add("plan that lasts", lasting(own)));
    if let Some(routes) = simple {
        let last_day = RoutingPlan::constant(world, routes);
        holds |= trials.add("plan that ends like a simple policy", lasting(last_day));
    }
    if !holds || is_small(world) {
        holds |= trials.add("plan", plan.clone());
    }
    if !holds {
        holds = trials.add(
            "greedy with the plan's later costs",
            feedback(later_costs(world, control, plan.clone())),
        );
    }
    if !holds && control.max_detour.is_some() {
        let none = vec![vec![0.0; plan.routing().routes.link_count()]; world.days];
        trials.add("each day's best simple policy", feedback(none));
    }
    trials.winner().unwrap_or(plan)
}
