//! One constant plan that minimises the settled cost.

use super::trials::{Goal, Trials};
use super::{lasting, least_share, stake};
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::Control;
use crate::simulation::World;
use crate::support::progress::Progress;

/// A plan that leaves a part of the gap between these two may have the recruits to close it all.
const NEARLY_OPTIMAL: [f64; 2] = [1e-3, 0.05];

/// `plan` holds the shares and the activity to start from.
pub fn optimise(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
    let (plan, cost) = lasting::optimise(world, control, &plan, progress);
    let last = world.on(world.days);
    let left = (cost - last.optimum_cost) / stake(last);
    if (NEARLY_OPTIMAL[0]..NEARLY_OPTIMAL[1]).contains(&left)
        && let Some(exact) = from_least_share(world, control, &plan)
    {
        return exact;
    }
    let mut trials = Trials::new(world, control, &plan, Goal::Settled);
    if !trials.add("plan", plan.clone())
        && let Some(routes) = trials.best_simple_routes()
    {
        let advice = Some(RoutingPlan::constant(world, routes));
        trials.add("the last day of a simple policy", Plan { advice, ..plan.clone() });
    }
    trials.winner().unwrap_or(plan)
}

/// The least-share plan, if the budget and the other limits allow it.
fn from_least_share(world: &World, control: &Control, plan: &Plan) -> Option<Plan> {
    let is_unhindered = control.ceiling() == Some(1.0)
        && control.compliance * plan.activity_on(world.days) == 1.0
        && control.max_detour.is_none()
        && world.populations.iter().all(|population| population.sees_link_costs());
    let least = is_unhindered.then(|| least_share::solve(world))?.inspect_err(|cause| {
        control.log.record(|work| work.failed_starts.push(format!("the least share: {cause}")))
    });
    let least = least.ok().filter(|least| least.share <= control.share)?;
    Some(least.plan(world, control.share).with_activity_of(plan))
}
