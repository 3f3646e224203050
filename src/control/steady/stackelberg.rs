//! One constant plan that minimises the settled cost.
//!
//! The settled cost has a kink wherever a selfish route falls in or out of use, and its minima
//! sit on such kinks. So the descent is on a smooth lower bound. Let `W(θ)` be the least value of
//! `θ total cost + (1 - θ) potential` that the selfish trips can reach beside the controlled ones.
//! The bound is `(W(θ) - (1 - θ) W(0)) / θ`. Its gradient is a difference between the prices at two
//! equilibria, and as `θ` shrinks it becomes the settled cost and its sensitivity.
//!
//! The problem is not convex. So it is started from the least-share plan, scaled to the budget,
//! and from the end of a plan against learners, each at more than one `θ`.

use super::adjoint::Sensitivity;
use super::mirror::Descent;
use super::variables::{Budget, DecisionVariables};
use super::{horizon, least_share};
use crate::behaviour::Population;
use crate::control::plan::Plan;
use crate::control::routing_plan::PlanEvaluator;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::Control;
use crate::equilibrium::{Class, Problem, Target, solve_from, with_surcharge};
use crate::math::vector::{add_scaled, dot};
use crate::model::cost::{Objective, is_closed};
use crate::simulation::{Conditions, Start, UserClass, World};
use crate::support::progress::Progress;

/// The values of `θ`, in turn.
const SMOOTHING: [f64; 6] = [0.5, 0.25, 0.1, 0.04, 0.01, 0.002];
/// A descent stops when it gains less than this part of the price of anarchy.
const TOLERANCE: f64 = 1e-4;
/// Equilibria are solved to this gap times `θ`, since their error is divided by `θ`.
const GAP: f64 = 1e-7;

/// The days over which one of the starts is optimised against learners.
const REHEARSAL_DAYS: usize = 100;
/// The weight that a start gives to routes other than its own.
const SPREAD: f64 = 0.05;

/// `plan` holds the shares and the activity to start from.
pub fn optimise(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
    let conditions = world.on(world.days);
    let mut search = Search {
        world,
        control,
        conditions,
        user_classes: UserClass::of(&world.populations),
        responses: [(); 2].map(|()| conditions.equilibrium.classes.clone()),
        best: (f64::INFINITY, plan.clone()),
    };
    let spread = RoutingPlan::near_optimum(world, control.max_detour);
    let spread_out = |mut plan: Plan| {
        plan.advice.iter_mut().for_each(|advice| advice.routes.absorb(&spread.routes, SPREAD));
        plan
    };
    let mut starts = Vec::new();
    if let Some(ceiling) = control.ceiling() {
        // The exact plan is only a start here, so a network beyond its reach makes do without.
        let sufficient = least_share::solve(world).unwrap_or_else(|cause| {
            control.log.record(|work| work.failed_starts.push(format!("the least share: {cause}")));
            least_share::misfits(world)
        });
        let mut start =
            Plan { activity: plan.activity.clone(), ..sufficient.plan(world, control.share) };
        let is_unhindered = ceiling == 1.0
            && control.compliance * start.activity_on(world.days) == 1.0
            && control.max_detour.is_none()
            && world.populations.iter().all(|population| population.value_of_time == 1.0);
        if is_unhindered && sufficient.share <= control.share {
            return start;
        }
        let shrink = (control.share / sufficient.share).min(1.0);
        start.shares.iter_mut().for_each(|share| *share *= shrink);
        starts.extend([0, 2].map(|skipped| (spread_out(start.clone()), skipped)));
    } else {
        starts.push((Plan { advice: Some(spread.clone()), ..plan.clone() }, 0));
    }
    let learnt = end_of_horizon(world, control, plan, progress);
    starts.extend([(spread_out(learnt.clone()), 2), (learnt, 4)]);

    let stages = starts.len() * SMOOTHING.len();
    for (index, (mut plan, skipped)) in starts.into_iter().enumerate() {
        for (stage, &smoothing) in SMOOTHING.iter().enumerate().skip(skipped) {
            progress.update("settle", (index * SMOOTHING.len() + stage) as f64 / stages as f64);
            search.descend(&mut plan, smoothing);
        }
    }
    progress.update("settle", 1.0);
    search.best.1
}

/// The last day of the best plan against default learners, who are near their equilibrium by then.
fn end_of_horizon(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
    let Population { learner, rate, losses, .. } = Population::default();
    let default =
        |group: &Population| Population { learner: learner.clone(), rate, losses, ..group.clone() };
    let rehearsal = World {
        game: world.game.clone(),
        timeline: world.timeline.held_from(world.days),
        populations: world.populations.iter().map(default).collect(),
        start: Start::Equilibrium,
        discover: true,
        days: REHEARSAL_DAYS,
    };
    let activity = vec![plan.activity_on(world.days)];
    let mut learnt =
        horizon::optimise(&rehearsal, control, Plan { activity, ..plan.clone() }, progress);
    let costs = &world.on(world.days).costs;
    let routes = learnt.advice.take().map(|advice| advice.splits(REHEARSAL_DAYS, costs));
    let advice = routes.map_or_else(
        || RoutingPlan::near_optimum(world, control.max_detour),
        |routes| RoutingPlan::constant(world, routes),
    );
    Plan { shares: learnt.shares, advice: Some(advice), ..plan }
}

struct Search<'a> {
    world: &'a World,
    control: &'a Control,
    conditions: &'a Conditions,
    user_classes: Vec<UserClass>,
    /// The latest selfish flows at `θ = 0` and at the current `θ`, to start the next solves from.
    responses: [Vec<Class>; 2],
    /// The least settled cost seen, and its plan.
    best: (f64, Plan),
}

/// The selfish trips' response at one `θ`, and the parts of `W(θ)`'s gradient.
struct Response {
    total_cost: f64,
    value: f64,
    link_prices: Vec<f64>,
    /// Per pair, the price of all its selfish trips on their best routes, without control.
    pair_prices: Vec<f64>,
}

impl Search<'_> {
    fn descend(&mut self, plan: &mut Plan, smoothing: f64) {
        let Self { world, control, conditions, .. } = *self;
        let Some(advice) = &mut plan.advice else { return };
        advice.welcome_newcomers();
        advice.bar_detours(world, control.max_detour);
        let mut evaluator = PlanEvaluator::new(advice);
        let budget =
            control.ceiling().map(|ceiling| Budget { conditions, share: control.share, ceiling });
        let variables = DecisionVariables { days: 1..2, budget, pricing: None };
        let descent = Descent {
            first_step: 10.0 * smoothing,
            max_gradients: control.iterations,
            tolerance: TOLERANCE * (conditions.equilibrium_cost - conditions.optimum_cost).abs(),
            log: &control.log,
        };
        let best = variables.descend(
            plan,
            descent,
            |_| {},
            |plan| self.sensitivity(plan, &mut evaluator, smoothing),
        );
        if let Some(advice) = &mut plan.advice {
            advice.explore(&world.game, &conditions.costs, &best.by_flow[0]);
        }
    }

    fn sensitivity(
        &mut self,
        plan: &Plan,
        evaluator: &mut PlanEvaluator,
        smoothing: f64,
    ) -> Sensitivity {
        let Self { world, control, conditions, .. } = *self;
        let advice = plan.advice.as_ref().expect("only plans with advice are optimised");
        let active = control.compliance * plan.activity_on(world.days);
        evaluator.set_volumes(advice, |pair| plan.shares[pair] * conditions.volumes[pair]);
        evaluator.split(advice, 1, &conditions.costs);
        let held = evaluator.link_flows(active);

        let [mut exact, mut smooth] = std::mem::take(&mut self.responses);
        let respond = |classes, regard| self.respond(classes, regard, plan, &held, GAP * smoothing);
        let (at_zero, at_theta) =
            rayon::join(|| respond(&mut exact, 0.0), || respond(&mut smooth, smoothing));
        self.responses = [exact, smooth];
        if at_zero.total_cost < self.best.0 {
            self.best = (at_zero.total_cost, plan.clone());
        }

        let bound = |(at_theta, at_zero): (&f64, &f64)| {
            if is_closed(*at_zero) {
                0.0
            } else {
                (at_theta - (1.0 - smoothing) * at_zero) / smoothing
            }
        };
        let by_flow: Vec<_> =
            at_theta.link_prices.iter().zip(&at_zero.link_prices).map(bound).collect();
        let mut by_share = Vec::new();
        if control.ceiling().is_some() {
            let mut routes = advice.routes.clone();
            evaluator.write(&mut routes, |pair| conditions.volumes[pair]);
            let steered = routes.map_pairs(&by_flow, |_, routes, slopes| {
                routes.iter().map(|route| route.flow * slopes.along(route)).sum::<f64>()
            });
            let selfish = at_theta.pair_prices.iter().zip(&at_zero.pair_prices).map(bound);
            by_share = steered
                .iter()
                .zip(selfish)
                .map(|(steered, selfish)| active * (steered - selfish))
                .collect();
        }
        Sensitivity {
            cost: bound((&at_theta.value, &at_zero.value)),
            by_flow: vec![by_flow],
            by_share,
            by_activity: Vec::new(),
        }
    }

    /// Solves for selfish trips that weigh the total cost by `regard`.
    fn respond(
        &self,
        classes: &mut Vec<Class>,
        regard: f64,
        plan: &Plan,
        held: &[f64],
        gap: f64,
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
                    .map(|own| own.iter().map(|term| (1.0 - regard) * term).collect()),
            },
        );
        let problem = Problem::new(costs, Objective::Mixed(regard)).beside(held);
        let solution = solve_from(&world.game, problem, start.collect(), Target::gap(gap), |_| {});

        let link_prices = costs.prices(problem.objective, &solution.link_flows);
        let mut pair_prices = vec![0.0; trips.len()];
        for (class, user_class) in
            solution.classes.iter().zip(&self.user_classes).filter(|_| control.ceiling().is_some())
        {
            let least = world
                .game
                .shortest_costs(&with_surcharge(&link_prices, class.surcharge.as_deref()));
            let totals: Vec<_> = least
                .iter()
                .enumerate()
                .map(|(pair, least)| least * volume(user_class, pair))
                .collect();
            add_scaled(&mut pair_prices, 1.0, &totals);
        }
        let total_cost = dot(&solution.link_flows, &costs.at(&solution.link_flows));
        let value = solution.potential(costs)
            + regard * (total_cost - costs.potential(&solution.link_flows));
        *classes = solution.classes;
        Response { total_cost, value, link_prices, pair_prices }
    }
}
