//! One constant plan that minimises the settled cost.
//!
//! The problem has many local minima, so the descent starts from several plans, as far as the size
//! of the demand allows. The best ones tend to be the ends of plans against learners.

use super::settled::{Freedom, SettledCost};
use super::trials::{Goal, Trials};
use super::{is_small, least_share, optimal};
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::{Control, PolicyName};
use crate::simulation::World;
use crate::support::progress::{Counter, Progress};

/// The smoothings, in turn. A start that is known to be good skips the first few.
const SMOOTHINGS: [f64; 6] = [0.5, 0.25, 0.1, 0.04, 0.01, 0.002];
const ROUGH: usize = 0;
const GOOD: usize = 2;
/// The weight that a start gives to routes other than its own.
const SPREAD: f64 = 0.05;
/// One start is the end of a plan for so many days against default learners.
const REHEARSAL_DAYS: usize = 100;
/// A demand that is planned on a sample gets this part of the usual gradients.
const LARGE_EFFORT: f64 = 0.6;

/// `plan` holds the shares and the activity to start from.
pub fn optimise(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
    let (is_small, is_large) = (is_small(world), optimal::is_sampled(world, control));
    let near_optimum = RoutingPlan::near_optimum(world, control.max_detour);
    let spread_out = |mut plan: Plan| {
        plan.routing_mut().routes.absorb(&near_optimum.routes, SPREAD);
        plan
    };
    let last_day = |mut learnt: Plan, days: usize| {
        let routes = learnt.advice.take().map(|own| own.splits(days, &world.on(world.days).costs));
        let advice = routes.map(|routes| RoutingPlan::constant(world, routes));
        Plan { advice, ..learnt }.with_activity_of(&plan)
    };
    let mut starts = Vec::new();
    // The recruits that the simple policies have.
    let mut theirs = Plan { advice: Some(near_optimum.clone()), ..plan.clone() };
    if control.ceiling().is_some() {
        let (start, is_optimal) = from_least_share(world, control, &plan);
        if is_optimal {
            return start;
        }
        starts.extend(is_small.then(|| ("the least share", spread_out(start), GOOD)));
        let greedy = Control { policy: PolicyName::Greedy, price: None, ..control.clone() };
        if greedy.check_against(&world.game, &world.populations).is_ok() {
            theirs = optimal::optimise(world, &greedy, plan.clone(), progress);
            let start = last_day(theirs.clone(), world.days);
            starts.push(("the end of an optimal plan", spread_out(start.clone()), GOOD));
        }
        if !is_large || starts.is_empty() {
            let days =
                if is_large { optimal::recruiting_days(world, control) } else { REHEARSAL_DAYS };
            let learnt = optimal::rehearse(world, control, &plan, days, progress);
            starts.push(("a rehearsal", spread_out(last_day(learnt, days)), GOOD));
        }
    }
    let mut trials = Trials::new(world, control, &theirs, Goal::Settled);
    let simple = trials.best_simple_routes().map(|routes| Plan {
        advice: Some(RoutingPlan::constant(world, routes)),
        ..theirs.clone()
    });
    if is_small || starts.is_empty() {
        starts.extend(simple.clone().map(|start| ("a simple policy", spread_out(start), GOOD)));
    }
    if is_small || starts.is_empty() {
        starts.push(("the optimum", Plan { advice: Some(near_optimum), ..plan }, ROUGH));
    }

    let stages = starts.iter().map(|start| SMOOTHINGS.len() - start.2).sum();
    let counter = Counter::new(progress, "settle", stages);
    let gradients =
        (if is_large { LARGE_EFFORT } else { 1.0 } * control.iterations as f64).ceil() as usize;
    let mut settled = SettledCost::new(world, control, 1);
    let descend = |(name, start, skipped): (&'static str, Plan, usize)| {
        let (smoothings, report) = (&SMOOTHINGS[skipped..], || counter.count());
        let (cost, plan) =
            settled.minimise(start, Freedom::WholePlan, smoothings, gradients, report);
        (cost, name, plan)
    };
    let mut ends: Vec<_> = starts.into_iter().map(descend).collect();
    ends.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The day's repair of detours is in no model, so with a limit only trials can rank the plans.
    ends.truncate(if control.max_detour.is_some() { usize::MAX } else { 1 });
    let best = ends[0].2.clone();
    for (_, name, plan) in ends {
        trials.add(&format!("plan from {name}"), plan);
    }
    simple.map(|plan| trials.add("the last day of a simple policy", plan));
    trials.winner().unwrap_or(best)
}

/// The least-share plan, cut down to the budget if need be, and whether it reaches the optimum.
fn from_least_share(world: &World, control: &Control, plan: &Plan) -> (Plan, bool) {
    let rough = least_share::misfits(world);
    // The exact share takes a linear program, and in practice is over half of the rough one.
    let sufficient = match is_small(world) || rough.share < 2.0 * control.share {
        true => least_share::solve(world).unwrap_or_else(|cause| {
            control.log.record(|work| work.failed_starts.push(format!("the least share: {cause}")));
            rough
        }),
        false => rough,
    };
    let mut start = sufficient.plan(world, control.share).with_activity_of(plan);
    let is_unhindered = control.ceiling() == Some(1.0)
        && control.compliance * start.activity_on(world.days) == 1.0
        && control.max_detour.is_none()
        && world.populations.iter().all(|population| population.value_of_time == 1.0);
    let shrink = (control.share / sufficient.share).min(1.0);
    start.shares.iter_mut().for_each(|share| *share *= shrink);
    (start, is_unhindered && sufficient.share <= control.share)
}
