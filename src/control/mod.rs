//! Routing a share of the trips centrally, while the rest learn.
//!
//! [`plan`] decides before day 1 whatever a policy decides in advance, and a [`Controller`] then
//! routes the recruits day by day.

mod controller;
mod horizon;
mod least_share;
mod mirror;
mod model;
mod routing_plan;
mod settings;
mod stackelberg;
mod variables;

pub use controller::Controller;
pub use model::{Model, Sensitivity};
pub use routing_plan::RoutingPlan;
pub use settings::{Control, Policy, Recruit};

use crate::math::vector::weighted_mean;
use crate::simulation::World;
use crate::support::error::Result;
use crate::support::progress::Progress;

/// Who is controlled on which day, and how they are routed if that is decided in advance.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The share of each pair that is recruited.
    pub shares: Vec<f64>,
    /// Per day, the fraction of the recruits that is controlled. The last holds for later days.
    pub activity: Vec<f64>,
    /// The routes, unless the policy chooses them on the day.
    pub advice: Option<RoutingPlan>,
}

impl Plan {
    /// The recruits as a share of all trips, given each pair's.
    pub fn share_of(&self, trips: &[f64]) -> f64 {
        match self.shares.split_first() {
            Some((first, rest)) if rest.iter().all(|share| share == first) => *first,
            _ => weighted_mean(&self.shares, trips),
        }
    }

    /// The fraction of the recruits that is controlled on a day, counted from 1.
    pub fn activity_on(&self, day: usize) -> f64 {
        on_day(&self.activity, day).copied().unwrap_or(1.0)
    }
}

/// A day's entry in a list whose last entry holds for all later days.
fn on_day<T>(entries: &[T], day: usize) -> Option<&T> {
    entries.get(day - 1).or(entries.last())
}

/// Decides everything that the policy decides before day 1.
pub fn plan(world: &World, control: &Control, progress: &dyn Progress) -> Result<Plan> {
    control.check_against(&world.game, &world.populations)?;
    let shares = match &control.recruit {
        Recruit::ByPair(shares) => shares.clone(),
        Recruit::Uniform | Recruit::Optimal { .. } => {
            vec![control.share; world.game.demand().pairs().len()]
        }
    };
    let mut plan = Plan { shares, activity: control.activity.clone(), advice: None };
    if control.policy == Policy::MinShare {
        return Ok(least_share::solve(world)?.plan(world, 0.0));
    }
    if control.policy == Policy::Stackelberg {
        return Ok(stackelberg::optimise(world, control, plan, progress));
    }
    if control.plans_against_learning() {
        plan = horizon::optimise(world, control, plan, progress);
        plan.advice =
            plan.advice.filter(|_| matches!(control.policy, Policy::Optimal | Policy::Mpc));
    }
    Ok(plan)
}
