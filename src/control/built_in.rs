//! From a policy's name to its planner, and to the object that carries it out.

use super::controller::Controller;
use super::open_loop::{FollowPlan, LargestLatencyFirst, Scale};
use super::plan::Plan;
use super::policy::Policy;
use super::settings::{Control, PolicyName, Recruit};
use super::{queues, steady};
use crate::simulation::{Simulation, World};
use crate::support::error::Result;
use crate::support::progress::Progress;

/// Decides everything that the policy decides before day 1.
pub fn plan(world: &World, control: &Control, progress: &dyn Progress) -> Result<Plan> {
    control.check_against(&world.game, &world.populations)?;
    let shares = match &control.recruit {
        Recruit::ByPair(shares) => shares.clone(),
        Recruit::Uniform | Recruit::Optimal { .. } => {
            vec![control.share; world.game.demand().pairs().len()]
        }
    };
    let plan = Plan { activity: control.activity.clone(), ..Plan::recruiting(shares) };
    match world.has_vehicles() {
        true => Ok(queues::plan(world, control, plan, progress)),
        false => steady::plan(world, control, plan, progress),
    }
}

impl Controller {
    /// Sets a simulation up for the built-in policy that the control names.
    pub fn new(simulation: &mut Simulation, control: &Control, plan: Plan) -> Self {
        let has_vehicles = simulation.world().has_vehicles();
        let policy: Box<dyn Policy> = match (plan.stand_in.unwrap_or(control.policy), has_vehicles)
        {
            (PolicyName::None | PolicyName::Custom, _) => return Self::idle(control, plan),
            (PolicyName::Tolls, _) => {
                simulation.charge_tolls();
                return Self::idle(control, plan);
            }
            (PolicyName::Mpc, false) if plan.advice.is_some() => {
                Box::new(steady::ModelPredictive::default())
            }
            (PolicyName::Mpc, true) => Box::new(queues::Descent::predictive(control)),
            _ if plan.advice.is_some() => Box::new(FollowPlan::default()),
            (PolicyName::Scale, _) => Box::new(Scale),
            (PolicyName::Llf, _) => Box::new(LargestLatencyFirst),
            (PolicyName::Marginal, true) => Box::new(queues::Marginal::default()),
            (_, true) => Box::new(queues::Descent::greedy()),
            (_, false) => Box::new(steady::Greedy::default()),
        };
        Self::with_policy(simulation, control, plan, policy)
    }
}
