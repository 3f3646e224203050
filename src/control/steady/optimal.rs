//! The `optimal` policy from start to end: recruits, a plan for the days, its last day, and trials.
//!
//! The objective is the mean cost of the days plus the settled cost of the last day's plan, which
//! is the terminal cost. A large demand is planned on a sample of its pairs.

use super::horizon::{Planner, Scope, first_routing, later_costs};
use super::is_small;
use super::settled::{Freedom, SettledCost};
use super::trials::{Goal, Trials};
use crate::behaviour::Population;
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::{Control, PolicyName};
use crate::simulation::{Conditions, Sample, Start, World};
use crate::support::progress::{Counter, Progress};

/// Unless the demand is small, recruits are chosen on so many days, or on half as many if it is
/// sampled. They are then improved for the settled cost at these smoothings. Both take all the pairs.
const RECRUITING_DAYS: usize = 10;
const RECRUITING_SMOOTHINGS: [f64; 2] = [0.2, 0.05];
/// The smoothings at which the last day is then improved.
const LAST_DAY_SMOOTHINGS: [f64; 3] = [0.1, 0.02, 0.004];
/// The part of the usual gradients that each of those smoothings gets.
const SETTLING_EFFORT: f64 = 0.15;

fn sample_size(world: &World, control: &Control) -> usize {
    control.sample.unwrap_or((world.game.demand().pairs().len() / 50).max(5000))
}

/// Whether the demand is large enough to be planned on a sample.
pub fn is_sampled(world: &World, control: &Control) -> bool {
    world.game.demand().pairs().len() > 2 * sample_size(world, control)
}

pub fn recruiting_days(world: &World, control: &Control) -> usize {
    RECRUITING_DAYS / (1 + usize::from(is_sampled(world, control)))
}

/// Optimises everything that the control leaves open.
pub fn optimise(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
    let is_sampled = is_sampled(world, control);
    let recruits_first = control.ceiling().is_some() && (is_sampled || !is_small(world));
    let plan = match recruits_first {
        true => recruit(world, control, &plan, progress),
        false => Plan { advice: Some(first_routing(world, control, &plan)), ..plan },
    };
    if recruits_first && !needs_routes(control) && control.price.is_none() {
        return plan;
    }
    if !is_sampled {
        return improve(world, control, plan, progress);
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
    let part = improve(&sample.world(world, first_flows), control, part, progress);
    let whole = plan.advice.zip(part.advice);
    let advice = whole.map(|(whole, RoutingPlan { guides, .. })| RoutingPlan { guides, ..whole });
    Plan { shares: plan.shares, advice, ..part }
}

/// The simple policies take only the recruits.
fn needs_routes(control: &Control) -> bool {
    matches!(control.policy, PolicyName::Optimal | PolicyName::Mpc)
}

/// A plan for some days of the last day's conditions, against learners of the default kind.
pub fn rehearse(
    world: &World,
    control: &Control,
    plan: &Plan,
    days: usize,
    progress: &dyn Progress,
) -> Plan {
    let Population { learner, rate, losses, .. } = Population::default();
    let default =
        |group: &Population| Population { learner: learner.clone(), rate, losses, ..group.clone() };
    let rehearsal = World {
        game: world.game.clone(),
        timeline: world.timeline.held_from(world.days),
        populations: world.populations.iter().map(default).collect(),
        start: Start::Equilibrium,
        discover: world.discover || control.policy == PolicyName::Stackelberg,
        days,
    };
    let activity = vec![plan.activity_on(world.days)];
    let control =
        &Control { activity: activity.clone(), price: None, assumed_rate: None, ..control.clone() };
    let mut plan = Plan { activity, ..plan.clone() };
    plan.advice = Some(first_routing(&rehearsal, control, &plan));
    Planner::search(&rehearsal, control, plan, Scope::Recruits, progress)
}

/// A plan with recruits, whose days are those of a short rehearsal, drawn out.
fn recruit(world: &World, control: &Control, plan: &Plan, progress: &dyn Progress) -> Plan {
    let days = recruiting_days(world, control);
    let mut plan = rehearse(world, control, plan, days, progress).with_activity_of(plan);
    plan.routing_mut().give_guides(days);
    let counter = Counter::new(progress, "recruit", RECRUITING_SMOOTHINGS.len());
    let gradients = (SETTLING_EFFORT * control.iterations as f64).ceil() as usize;
    let mut settled = SettledCost::new(world, control, days);
    (_, plan) =
        settled.minimise(plan, Freedom::WholePlan, &RECRUITING_SMOOTHINGS, gradients, || {
            counter.count()
        });
    // The rehearsal knew only the last day's trips and roads.
    let shrink = (control.share / plan.share_of(&world.on(1).trips)).min(1.0);
    plan.shares.iter_mut().for_each(|share| *share *= shrink);
    let routing = plan.routing_mut();
    routing.add_last_resorts(world);
    routing.give_guides(days);
    let last = routing.guides.split_off(days - 1);
    routing.guides.truncate(world.days - 1);
    routing.give_guides(world.days - 1);
    routing.guides.extend(last);
    plan
}

/// The best plan found from one that has routes, unless a simple policy does better.
fn improve(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
    // Only a plan from `recruit` has guides yet.
    let rehearsed = plan.routing().guides.last().cloned();
    let scope = if rehearsed.is_some() { Scope::Routes } else { Scope::LastingRecruits };
    let plan = Planner::search(world, control, plan, scope, progress);
    if !needs_routes(control) {
        return plan;
    }
    let mut trials = Trials::new(world, control, &plan, Goal::Days);
    let mut lasting = plan.clone();
    lasting.routing_mut().give_guides(world.days);
    if let Some(guide) = rehearsed.clone() {
        lasting.routing_mut().guides[world.days - 1] = guide;
    }
    // A sample would only spoil a last day that was made on all the pairs.
    if control.price.is_none() && !(rehearsed.is_some() && world.is_sample()) {
        lasting = settle_last_day(world, control, lasting, &trials);
    }
    let feedback = || Plan {
        advice: None,
        stand_in: Some(PolicyName::Greedy),
        later_costs: later_costs(world, control, plan.clone()),
        ..plan.clone()
    };

    // In order of preference, until one holds its own.
    let _ = (control.price.is_none() && trials.add("plan that lasts", lasting))
        || trials.add("plan", plan.clone())
        || trials.add("greedy with the plan's later costs", feedback());
    trials.winner().unwrap_or(plan)
}

/// Moves the last day's guide to the least settled cost found.
fn settle_last_day(world: &World, control: &Control, plan: Plan, trials: &Trials) -> Plan {
    let gradients = (SETTLING_EFFORT * control.iterations as f64).ceil() as usize;
    let mut settled = SettledCost::new(world, control, world.days);
    // The end of a plan can be a poor local minimum, so a small demand also starts from the last
    // day of the best simple policy.
    let simple = is_small(world).then(|| trials.best_simple_routes()).flatten();
    let simple = simple.map(|routes| settled.imitate(plan.clone(), &routes.link_flows()));
    let mut descend =
        |start| settled.minimise(start, Freedom::GuideOnly, &LAST_DAY_SMOOTHINGS, gradients, || {});
    let first = descend(plan);
    simple.map(descend).filter(|second| second.0 < first.0).unwrap_or(first).1
}
