//! Model predictive control: optimises the days ahead again, from the observed state.

use super::horizon;
use crate::control::open_loop::FollowPlan;
use crate::control::policy::{Morning, Policy};
use crate::routing::Routes;
use crate::support::error::Result;

#[derive(Default)]
pub struct ModelPredictive {
    follower: FollowPlan,
}

impl Policy for ModelPredictive {
    fn route(&mut self, mut morning: Morning) -> Result<Routes> {
        let elapsed = morning.simulation.day() - 1;
        if elapsed > 0 && elapsed.is_multiple_of(morning.control.replan_every) {
            *morning.plan =
                horizon::revise(morning.simulation, morning.control, morning.plan.clone());
            (self.follower, morning.previous) = Default::default();
        }
        self.follower.route(morning)
    }
}
