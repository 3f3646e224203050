//! Planners and policies for the static model.

mod adjoint;
mod bound;
mod budget;
mod detours;
mod greedy;
mod horizon;
mod lasting;
mod least_share;
mod mirror;
mod mpc;
mod optimal;
mod sensitivity;
mod stackelberg;
mod trials;
mod variables;

pub use adjoint::Model;
pub use greedy::Greedy;
pub use mpc::ModelPredictive;
pub use sensitivity::Sensitivity;

use super::plan::Plan;
use super::settings::{Control, PolicyName};
use crate::simulation::{Conditions, SortedWorld, World};
use crate::support::error::Result;
use crate::support::progress::Progress;

/// Completes a plan that has its first shares and its activity.
pub fn plan(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Result<Plan> {
    let is_simple =
        matches!(control.policy, PolicyName::Scale | PolicyName::Llf | PolicyName::Greedy);
    let is_optimised =
        matches!(control.policy, PolicyName::Optimal | PolicyName::Mpc | PolicyName::Stackelberg);
    if is_optimised {
        let bound = bound::settled_bound(world, control, &plan);
        control.log.record(|work| work.gap_closed_settled_bound = bound);
    } else if control.policy != PolicyName::MinShare && !(is_simple && control.ceiling().is_some())
    {
        return Ok(plan);
    }
    let Some(sorted) = SortedWorld::of(world) else {
        return search(world, control, plan, progress);
    };
    let plan = Plan { shares: sorted.sort_pairs(&plan.shares), ..plan };
    let plan = search(&sorted.world, control, plan, progress)?;
    Ok(Plan {
        shares: sorted.restore_pairs(&plan.shares),
        advice: plan.advice.map(|advice| advice.restored(&sorted)),
        later_costs: sorted.restore_links(&plan.later_costs),
        ..plan
    })
}

fn search(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Result<Plan> {
    Ok(match control.policy {
        PolicyName::MinShare => least_share::solve(world)?.plan(world, 0.0),
        PolicyName::Stackelberg => stackelberg::optimise(world, control, plan, progress),
        PolicyName::Optimal | PolicyName::Mpc => optimal::optimise(world, control, plan, progress),
        // The simple policies take only the recruits of the best plan.
        _ => Plan { advice: None, ..lasting::optimise(world, control, &plan, progress).0 },
    })
}

/// What selfish routing costs on a day, or a small stand-in where it costs nothing.
fn stake(day: &Conditions) -> f64 {
    (day.equilibrium_cost - day.optimum_cost)
        .max(1e-6 * day.equilibrium_cost)
        .max(f64::MIN_POSITIVE)
}

/// Whether there are few enough pairs for a planner to take every care.
fn is_small(world: &World) -> bool {
    world.game.demand().pairs().len() <= 2000
}
