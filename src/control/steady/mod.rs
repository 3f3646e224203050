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
use crate::simulation::{Conditions, World};
use crate::support::error::Result;
use crate::support::progress::Progress;

/// Completes a plan that has its first shares and its activity.
pub fn plan(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Result<Plan> {
    if matches!(control.policy, PolicyName::Optimal | PolicyName::Mpc | PolicyName::Stackelberg) {
        let bound = bound::settled_bound(world, control, &plan);
        control.log.record(|work| work.gap_closed_settled_bound = bound);
    }
    Ok(match control.policy {
        PolicyName::MinShare => least_share::solve(world)?.plan(world, 0.0),
        PolicyName::Stackelberg => stackelberg::optimise(world, control, plan, progress),
        PolicyName::Optimal | PolicyName::Mpc => optimal::optimise(world, control, plan, progress),
        // The simple policies take only the recruits of the best plan.
        PolicyName::Scale | PolicyName::Llf | PolicyName::Greedy if control.ceiling().is_some() => {
            Plan { advice: None, ..lasting::optimise(world, control, &plan, progress).0 }
        }
        _ => plan,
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
