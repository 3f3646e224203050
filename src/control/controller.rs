//! Carries out a policy, one day at a time.

use super::plan::Plan;
use super::policy::{Morning, Policy};
use super::settings::Control;
use crate::equilibrium::Target;
use crate::math::random::Draws;
use crate::routing::Routes;
use crate::simulation::{Routing, Settled, Simulation, Traffic};
use crate::support::error::Result;

/// Why a planner may unwrap a day of one of its own policies.
pub(super) const BUILT_IN: &str = "built-in policies do not fail";

/// Carries out a plan in a simulation.
pub struct Controller {
    control: Control,
    plan: Plan,
    /// Absent if nobody is routed.
    policy: Option<Box<dyn Policy>>,
    /// The latest day, with its controlled flows.
    latest: Option<(usize, Traffic, Routes)>,
}

impl Controller {
    /// Takes the plan's recruits out of the simulation's populations, for a policy to route.
    pub fn with_policy(
        simulation: &mut Simulation,
        control: &Control,
        plan: Plan,
        policy: Box<dyn Policy>,
    ) -> Self {
        simulation.recruit(&plan.shares);
        if policy.observes_externalities() {
            simulation.measure_externalities();
        }
        Self { policy: Some(policy), ..Self::idle(control, plan) }
    }

    /// Leaves the recruits to learn like everyone else.
    pub(super) fn idle(control: &Control, plan: Plan) -> Self {
        Self { control: control.clone(), plan, policy: None, latest: None }
    }

    /// The plan as it now stands.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The controlled flows of the latest day, unless nobody is routed.
    pub fn routes(&self) -> Option<&Routes> {
        self.latest.as_ref().map(|latest| &latest.2)
    }

    /// The fraction of the recruits that follows the policy on a day.
    pub fn active_on(&self, day: usize) -> f64 {
        self.control.compliance * self.plan.activity_on(day)
    }

    /// Routes today's recruits, and returns the whole day's traffic.
    pub fn travel(&mut self, simulation: &mut Simulation) -> Result<Traffic> {
        let Some(policy) = &mut self.policy else { return Ok(simulation.travel(None)) };
        let day = simulation.day();
        let is_same_phase = simulation.world().timeline.on(day).first_day < day;
        let (yesterday, previous) = self.latest.take().map(|latest| (latest.1, latest.2)).unzip();
        let mut routes = policy.route(Morning {
            simulation,
            control: &self.control,
            plan: &mut self.plan,
            yesterday: yesterday.as_ref(),
            previous: previous.filter(|_| is_same_phase),
        })?;
        drop(yesterday);
        let (active, max_detour) = (self.active_on(day), self.control.max_detour);
        let traffic = simulation.travel(Some(Routing { active, routes: &mut routes, max_detour }));
        self.latest = Some((day, traffic.clone(), routes));
        Ok(traffic)
    }

    /// Holds the latest day's controlled flows, and lets everyone else reach their equilibrium on
    /// the whole network. The simulation must not have advanced since that day.
    pub fn settle(
        &self,
        simulation: &mut Simulation,
        target: Target,
        draws: &[Draws],
    ) -> Vec<Settled> {
        let active = self.latest.as_ref().map_or(0.0, |latest| self.active_on(latest.0));
        let max_detour = self.control.max_detour;
        let mut routes = self.routes().cloned();
        let routing = routes.as_mut().map(|routes| Routing { active, routes, max_detour });
        simulation.settle(routing, target, draws)
    }
}
