//! Planners and policies for the static model.

mod adjoint;
mod greedy;
mod horizon;
mod least_share;
mod mirror;
mod mpc;
mod stackelberg;
mod variables;

pub use adjoint::{Model, Sensitivity};
pub use greedy::Greedy;
pub use mpc::ModelPredictive;

use super::plan::Plan;
use super::settings::{Control, PolicyName};
use crate::simulation::World;
use crate::support::error::Result;
use crate::support::progress::Progress;

/// Completes a plan that has its first shares and its activity.
pub fn plan(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Result<Plan> {
    Ok(match control.policy {
        PolicyName::MinShare => least_share::solve(world)?.plan(world, 0.0),
        PolicyName::Stackelberg => stackelberg::optimise(world, control, plan, progress),
        PolicyName::Optimal | PolicyName::Mpc => horizon::optimise(world, control, plan, progress),
        // The simple policies take only the recruits of the best plan.
        _ if control.plans_against_learning() => Plan {
            advice: None,
            stand_in: None,
            ..horizon::optimise(world, control, plan, progress)
        },
        _ => plan,
    })
}
