//! Routes the recruits, one day at a time.

use super::routing_plan::PlanEvaluator;
use super::{Control, Plan, Policy, horizon};
use crate::equilibrium::{Problem, Solution, Target, limit_detours, solve_from};
use crate::model::cost::Objective;
use crate::routing::Routes;
use crate::simulation::{Conditions, Simulation, Traffic};

/// `greedy` solves each day to this gap, which is far below a hundredth of a point of its score.
const GREEDY_GAP: f64 = 1e-7;

/// Carries out a plan in a simulation.
#[derive(Debug)]
pub struct Controller {
    control: Control,
    plan: Plan,
    evaluator: Option<PlanEvaluator>,
    pub(super) greedy_gap: f64,
    /// The latest day's controlled flows.
    routes: Option<Routes>,
}

impl Controller {
    /// Takes the plan's recruits out of the simulation's populations.
    pub fn new(simulation: &mut Simulation, control: &Control, plan: Plan) -> Self {
        match control.policy {
            Policy::None => {}
            Policy::Tolls => simulation.charge_tolls(),
            _ => simulation.recruit(&plan.shares),
        }
        Self {
            control: control.clone(),
            plan,
            evaluator: None,
            greedy_gap: GREEDY_GAP,
            routes: None,
        }
    }

    /// The plan as it now stands.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The controlled flows of the latest day, unless the policy routes nobody.
    pub fn routes(&self) -> Option<&Routes> {
        self.routes.as_ref()
    }

    /// The fraction of the recruits that follows the advice on a day.
    pub fn active_on(&self, day: usize) -> f64 {
        self.control.compliance * self.plan.activity_on(day)
    }

    /// Routes today's recruits, and returns the whole day's traffic.
    pub fn travel(&mut self, simulation: &mut Simulation) -> Traffic {
        let day = simulation.day();
        if self.control.policy == Policy::Mpc
            && self.plan.advice.is_some()
            && day > 1
            && (day - 1).is_multiple_of(self.control.replan_every)
        {
            self.plan = horizon::revise(simulation, &self.control, self.plan.clone());
            (self.evaluator, self.routes) = (None, None);
        }
        if matches!(self.control.policy, Policy::None | Policy::Tolls) {
            return simulation.uncontrolled_traffic();
        }
        let selfish = simulation.selfish_flows(self.active_on(day));
        let background = simulation.total_flows(&selfish, None);
        let mut routes = self.route(simulation, &background);
        if let Some(limit) = self.control.max_detour {
            let problem =
                Problem::new(&simulation.conditions().costs, Objective::User).beside(&background);
            limit_detours(&simulation.world().game, problem, &mut routes, limit);
        }
        simulation.traffic(selfish, Some(&self.routes.insert(routes).link_flows()))
    }

    fn route(&mut self, simulation: &Simulation, background: &[f64]) -> Routes {
        let (day, world, conditions) =
            (simulation.day(), simulation.world(), simulation.conditions());
        let active = self.active_on(day);
        let volume = |pair: usize| active * self.plan.shares[pair] * conditions.volumes[pair];
        let yesterday = self.routes.take().filter(|_| world.timeline.on(day).first_day < day);
        if let Some(advice) = &self.plan.advice {
            let evaluator = self.evaluator.get_or_insert_with(|| PlanEvaluator::new(advice));
            let mut routes = yesterday.unwrap_or_else(|| advice.routes.clone());
            evaluator.split(advice, day, &conditions.costs);
            evaluator.write(&mut routes, volume);
            return routes;
        }
        let optimum = || conditions.optimum.routes().into_owned();
        match self.control.policy {
            Policy::Llf => costliest_first(conditions, volume),
            Policy::Scale => optimum().carrying(0.0, volume),
            _ => {
                let start = yesterday.unwrap_or_else(|| {
                    let mut routes = optimum();
                    routes.absorb(&conditions.union(), 0.0);
                    routes
                });
                let problem = Problem::new(&conditions.costs, Objective::System).beside(background);
                let problem = Problem { discover: world.discover, ..problem };
                let start = vec![start.carrying(0.0, volume).into()];
                solve_from(&world.game, problem, start, Target::gap(self.greedy_gap), |_| {})
                    .classes
                    .swap_remove(0)
                    .routes
            }
        }
    }

    /// Holds the latest day's controlled flows, and lets everyone else reach their equilibrium on
    /// the whole network. The simulation must not have advanced since that day.
    pub fn settle(&self, simulation: &Simulation, target: Target) -> Solution {
        let held = self.routes.as_ref().map(Routes::link_flows);
        let problem = Problem::new(&simulation.conditions().costs, Objective::User);
        let problem = Problem { background: held.as_deref(), ..problem };
        solve_from(&simulation.world().game, problem, simulation.selfish_classes(), target, |_| {})
    }
}

/// The optimum's routes, filled up to its flows from the costliest down.
fn costliest_first(conditions: &Conditions, volume: impl Fn(usize) -> f64 + Sync) -> Routes {
    let mut routes = conditions.optimum.routes().into_owned();
    routes.set_flows_by(
        &conditions.costs.at(&conditions.optimum.link_flows),
        |pair, routes, costs| {
            routes.sort_by(|a, b| costs.along(b).total_cmp(&costs.along(a)));
            let mut left = volume(pair);
            for route in routes {
                route.flow = route.flow.min(left);
                left -= route.flow;
            }
        },
    );
    routes
}
