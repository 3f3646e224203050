//! The settled cost of one day's plan, and a descent on it.
//!
//! The settled cost has a kink wherever a selfish route falls in or out of use, and its minima
//! sit on such kinks. So the descent is on a smooth lower bound. Let `W(θ)` be the least value of
//! `θ total cost + (1 - θ) potential` that the selfish trips can reach beside the controlled ones.
//! The bound is `(W(θ) - (1 - θ) W(0)) / θ`. Its gradient is a difference between the prices at two
//! equilibria, and as the smoothing `θ` shrinks it becomes the settled cost and its sensitivity.

use super::detours::DetourPenalty;
use super::mirror::Descent;
use super::sensitivity::Sensitivity;
use super::stake;
use super::variables::{Budget, DecisionVariables};
use crate::control::plan::Plan;
use crate::control::routing_plan::{PlanEvaluator, RoutingPlan};
use crate::control::settings::Control;
use crate::equilibrium::{Class, Problem, Target, solve_from, with_surcharge};
use crate::math::vector::{add_scaled, dot};
use crate::model::cost::{Objective, is_closed};
use crate::simulation::{Conditions, UserClass, World};

/// A descent stops when it gains less than this part of the gap from equilibrium to optimum.
const TOLERANCE: f64 = 1e-4;
/// The equilibria's excess cost may be this part of that gap, times `θ`, which divides their error.
const ACCURACY: f64 = 1e-4;
/// The bound's curvature grows as `1/θ`, so the first step is this multiple of `θ`.
const FIRST_STEP: f64 = 10.0;

/// What a descent may change, besides the guide of its day.
#[derive(Clone, Copy, PartialEq)]
pub enum Freedom {
    /// Nothing, since other days share the rest.
    GuideOnly,
    /// The routes and their weights, and the recruits if they are to be chosen.
    WholePlan,
}

pub struct SettledCost<'a> {
    world: &'a World,
    control: &'a Control,
    /// Those of the last day.
    conditions: &'a Conditions,
    /// The day whose guide the plan settles on.
    day: usize,
    user_classes: Vec<UserClass>,
    /// The latest selfish flows at `θ = 0` and at the current `θ`, to start the next solves from.
    responses: [Vec<Class>; 2],
}

/// The selfish trips' response at one `θ`, and the parts of `W(θ)`'s gradient.
struct Response {
    total_cost: f64,
    value: f64,
    link_prices: Vec<f64>,
    /// Per pair, the price of all its trips on their best routes, if that was asked for.
    pair_prices: Vec<f64>,
}

impl<'a> SettledCost<'a> {
    pub fn new(world: &'a World, control: &'a Control, day: usize) -> Self {
        let conditions = world.on(world.days);
        let responses = [(); 2].map(|()| conditions.equilibrium.classes.clone());
        let user_classes = UserClass::of(&world.populations);
        Self { world, control, conditions, day, user_classes, responses }
    }

    /// Descends at each smoothing in turn, with so many gradients at most. Returns the least
    /// settled cost on the way, with its plan. `report` hears of each smoothing's end.
    pub fn minimise(
        &mut self,
        mut plan: Plan,
        freedom: Freedom,
        smoothings: &[f64],
        max_gradients: usize,
        report: impl Fn(),
    ) -> (f64, Plan) {
        let Self { world, control, conditions, day, .. } = *self;
        let is_free = freedom == Freedom::WholePlan;
        let ceiling = control.ceiling().filter(|_| is_free);
        let variables = DecisionVariables {
            frees_weights: is_free && control.max_detour.is_some(),
            budget: ceiling.map(|ceiling| Budget {
                conditions,
                days: 1.0,
                share: control.share,
                ceiling,
            }),
            ..DecisionVariables::guide_of(day)
        };
        let mut best = (f64::INFINITY, plan.clone());
        for &smoothing in smoothings {
            if is_free {
                plan.routing_mut().weight_new_routes();
            }
            let mut evaluator = PlanEvaluator::new(plan.routing());
            let descent = Descent {
                first_step: FIRST_STEP * smoothing,
                max_gradients,
                tolerance: TOLERANCE * stake(conditions),
                log: &control.log,
            };
            let sensitivity_of = |plan: &Plan| {
                if variables.frees_weights {
                    evaluator.set_weights(plan.routing());
                }
                let (cost, sensitivity) =
                    self.sensitivity(plan, &mut evaluator, smoothing, ceiling.is_some());
                if cost < best.0 {
                    best = (cost, plan.clone());
                }
                sensitivity
            };
            let reached = variables.descend(&mut plan, descent, |_| {}, sensitivity_of);
            if is_free {
                plan.routing_mut().explore(&world.game, &conditions.costs, &reached.by_flow[0]);
            }
            report();
        }
        best
    }

    /// The plan with the guide that brings its controlled link flows nearest to a target.
    pub fn imitate(&self, mut plan: Plan, target: &[f64]) -> Plan {
        let Self { world, control, conditions, day, .. } = *self;
        plan.routing_mut().guides[day - 1].fill(0.0);
        let mut evaluator = PlanEvaluator::new(plan.routing());
        evaluator.set_volumes(plan.routing(), |pair| plan.shares[pair] * conditions.volumes[pair]);
        // Missing a link's flow by all the recruits then costs about as much as a trip.
        let trips = conditions.volumes.iter().sum::<f64>() * dot(&plan.shares, &conditions.volumes);
        let stiffness = conditions.equilibrium_cost / trips.max(1e-100);
        let misfit = |plan: &Plan| {
            evaluator.split(plan.routing(), day, &conditions.costs);
            let mut misses =
                evaluator.link_flows(control.compliance * plan.activity_on(world.days));
            add_scaled(&mut misses, -1.0, target);
            let by_flow: Vec<_> = misses.iter().map(|miss| stiffness * miss).collect();
            let cost = 0.5 * dot(&misses, &by_flow);
            Sensitivity { cost, by_flow: vec![by_flow], ..Sensitivity::default() }
        };
        let (max_gradients, tolerance) = (control.iterations, 1e-3 * TOLERANCE * stake(conditions));
        let descent = Descent { first_step: 2.0, max_gradients, tolerance, log: &control.log };
        DecisionVariables::guide_of(day).descend(&mut plan, descent, |_| {}, misfit);
        plan
    }

    /// The settled cost, and the bound with its gradient. Both include the penalty on detours.
    pub fn sensitivity(
        &mut self,
        plan: &Plan,
        evaluator: &mut PlanEvaluator,
        smoothing: f64,
        with_recruits: bool,
    ) -> (f64, Sensitivity) {
        let Self { world, control, conditions, day, .. } = *self;
        let routing: &RoutingPlan = plan.routing();
        let active = control.compliance * plan.activity_on(world.days);
        evaluator.set_volumes(routing, |pair| plan.shares[pair] * conditions.volumes[pair]);
        evaluator.split(routing, day, &conditions.costs);
        let mut held = evaluator.link_flows(active);
        add_scaled(&mut held, 1.0, conditions.unsampled.as_deref().unwrap_or_default());

        let [mut exact, mut smooth] = std::mem::take(&mut self.responses);
        let gap = ACCURACY * smoothing * stake(conditions) / conditions.equilibrium_cost;
        let respond =
            |classes, theta| self.respond(classes, theta, plan, &held, gap, with_recruits);
        let (at_zero, at_theta) =
            rayon::join(|| respond(&mut exact, 0.0), || respond(&mut smooth, smoothing));
        self.responses = [exact, smooth];

        let bound = |(&at_theta, &at_zero): (&f64, &f64)| match is_closed(at_zero) {
            true => 0.0,
            false => (at_theta - (1.0 - smoothing) * at_zero) / smoothing,
        };
        let by_flow: Vec<_> =
            at_theta.link_prices.iter().zip(&at_zero.link_prices).map(bound).collect();
        let mut by_share = Vec::new();
        if with_recruits {
            let controlled = evaluator.means(routing, &by_flow);
            let selfish = at_theta.pair_prices.iter().zip(&at_zero.pair_prices).map(bound);
            by_share = (controlled.iter().zip(&conditions.volumes).zip(selfish))
                .map(|((controlled, volume), selfish)| active * (controlled * volume - selfish))
                .collect();
        }
        let cost = bound((&at_theta.value, &at_zero.value));
        let mut result =
            Sensitivity { cost, by_flow: vec![by_flow], by_share, ..Sensitivity::default() };
        let mut penalty = 0.0;
        if let Some(mut detours) = DetourPenalty::of(control, world, evaluator) {
            detours.add_day(evaluator, &at_zero.link_prices, active);
            penalty = detours.add_to(&mut result, evaluator, plan);
        }
        (at_zero.total_cost + penalty, result)
    }

    /// Solves for selfish trips that give the weight `theta` to the total cost.
    fn respond(
        &self,
        classes: &mut Vec<Class>,
        theta: f64,
        plan: &Plan,
        held: &[f64],
        gap: f64,
        with_pair_prices: bool,
    ) -> Response {
        let Self { world, control, conditions, .. } = *self;
        let Conditions { costs, trips, .. } = conditions;
        let active = control.compliance * plan.activity_on(world.days);
        let volume = |user_class: &UserClass, pair: usize| {
            trips[pair] * user_class.weight(&world.populations, pair)
        };
        let start = std::mem::take(classes).into_iter().zip(&self.user_classes).map(
            |(class, user_class)| Class {
                routes: class.routes.carrying(0.0, |pair| {
                    volume(user_class, pair) * (1.0 - active * plan.shares[pair]).max(0.0)
                }),
                surcharge: user_class
                    .surcharge(costs, None)
                    .map(|own| own.iter().map(|term| (1.0 - theta) * term).collect()),
            },
        );
        let problem = Problem::new(costs, Objective::Mixed(theta)).beside(held);
        let target = Target { gap: gap.max(1e-13), max_rounds: 100 };
        let solution = solve_from(&world.game, problem, start.collect(), target, |_| {});

        let link_prices = costs.prices(problem.objective, &solution.link_flows);
        let mut pair_prices = vec![0.0; trips.len()];
        for (class, user_class) in
            solution.classes.iter().zip(&self.user_classes).filter(|_| with_pair_prices)
        {
            let least = world
                .game
                .shortest_costs(&with_surcharge(&link_prices, class.surcharge.as_deref()));
            for (pair, (total, least)) in pair_prices.iter_mut().zip(least).enumerate() {
                *total += least * volume(user_class, pair);
            }
        }
        let total_cost = dot(&solution.link_flows, &costs.at(&solution.link_flows));
        let value = solution.potential(costs)
            + theta * (total_cost - costs.potential(&solution.link_flows));
        *classes = solution.classes;
        Response { total_cost, value, link_prices, pair_prices }
    }
}
