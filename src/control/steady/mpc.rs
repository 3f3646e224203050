//! Model predictive control: optimises the days ahead again, from the observed state.

use super::horizon::Planner;
use crate::control::open_loop::FollowPlan;
use crate::control::policy::{Morning, Policy};
use crate::routing::Routes;
use crate::support::error::Result;

/// Learning slows down, so plans for all the days that remain can grow rarer. They are apart by
/// this part of the days since conditions last changed, and their number grows as a logarithm.
const SPACING: usize = 6;

#[derive(Default)]
pub struct ModelPredictive {
    follower: FollowPlan,
    days_since_plan: usize,
    /// The first plan's split on the last day. It is what lasts, so it is never revised.
    last_day: Option<Routes>,
}

impl Policy for ModelPredictive {
    fn route(&mut self, mut morning: Morning) -> Result<Routes> {
        let (day, world, control) =
            (morning.simulation.day(), morning.simulation.world(), morning.control);
        let last_day = self.last_day.get_or_insert_with(|| {
            let routing = morning.plan.routing_mut();
            let lasting = routing.lasting.take().map_or_else(|| routing.clone(), |own| *own);
            lasting.splits(world.days, &world.on(world.days).costs)
        });
        if day == world.days && control.price.is_none() {
            return Ok(last_day.clone().carrying(0.0, morning.volume()));
        }
        let unchanged = day.saturating_sub(world.timeline.on(day).first_day);
        let spacing = if control.look_ahead.is_some() { 0 } else { unchanged / SPACING };
        if day <= world.days && self.days_since_plan >= control.replan_every.max(spacing) {
            Planner::revise(morning.simulation, control, morning.plan, self.days_since_plan);
            (self.follower, self.days_since_plan, morning.previous) = Default::default();
        }
        self.days_since_plan += 1;
        self.follower.route(morning)
    }
}
