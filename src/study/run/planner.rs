//! A run's policy, before and after its plan is made.

use super::replication::{Controlling, PolicyMaker};
use crate::control::{self, Control, Plan, PolicyName};
use crate::scenario::{Controlled, Scenario};
use crate::simulation::World;
use crate::study::results::summary::timed;
use crate::support::error::Result;
use crate::support::progress::Progress;

pub struct Planner {
    /// What the scenario asks for, until it has been planned.
    asked: Option<Controlled>,
    pub planned: Option<(Control, Plan)>,
    /// How long that took.
    pub seconds: Option<f64>,
}

impl Planner {
    pub fn new(asked: Option<Controlled>) -> Self {
        Self { asked, planned: None, seconds: None }
    }

    /// Whether a saved plan is to be replayed.
    pub fn is_replay(&self) -> bool {
        self.asked.as_ref().is_some_and(|asked| asked.replayed.is_some())
    }

    /// Whether the days may differ from those without control, as far as is known.
    pub fn may_act(&self) -> bool {
        let planned = self.planned.as_ref().map(|(own, plan)| plan.stand_in.unwrap_or(own.policy));
        let policy = planned.or(self.asked.as_ref().map(|asked| asked.control.policy));
        policy.is_some_and(|policy| policy != PolicyName::None)
    }

    /// Makes the plan, unless that is done.
    pub fn decide(
        &mut self,
        scenario: &Scenario,
        world: &World,
        progress: &dyn Progress,
    ) -> Result<()> {
        let Some(Controlled { control, replayed, .. }) = self.asked.take() else { return Ok(()) };
        let (plan, seconds) = timed(|| {
            let plan = replayed.map_or_else(|| control::plan(world, &control, progress), Ok)?;
            plan.advice.iter().try_for_each(|advice| advice.check_open(world, &plan.shares))?;
            Ok(plan)
        });
        let plan = plan.map_err(|error| scenario.at("control", error))?;
        (self.planned, self.seconds) = (Some((control, plan)), Some(seconds));
        Ok(())
    }

    pub fn controlling<'a>(&'a self, custom: Option<&'a PolicyMaker>) -> Option<Controlling<'a>> {
        self.planned.as_ref().map(|(control, plan)| Controlling { control, plan, custom })
    }
}
