//! Optimises a plan over the days, against learners who also find new routes.
//!
//! A pass forecasts the plan in the simulator, holds the routes and the days on which they
//! enter, and descends on that model. The next pass sees the routes that the new plan leads to.

use std::ops::Range;
use std::sync::Arc;

use super::adjoint::{Forecast, Model};
use super::greedy::Greedy;
use super::mirror::Descent;
use super::sensitivity::Sensitivity;
use super::variables::{Budget, DecisionVariables, Pricing};
use super::{is_small, stake};
use crate::control::controller::{BUILT_IN, Controller};
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::Control;
use crate::math::random::Draws;
use crate::math::vector::{add_scaled, dot};
use crate::model::cost::{Objective, is_closed};
use crate::simulation::{Conditions, Simulation, World};
use crate::support::progress::Progress;

/// When routes are being discovered, the part of the usual gradients that each pass gets.
const PASS_EFFORTS: [f64; 4] = [0.3, 0.4, 0.6, 1.0];
/// A sample's advice gains no routes, so it needs fewer passes.
const SAMPLE_EFFORTS: [f64; 2] = [0.6, 0.8];
/// The least gain, as a part of the gap, that a descent on a sample goes on for. Smaller ones fit
/// the sample, and leave the whole demand's score as it is.
const SAMPLE_TOLERANCE: f64 = 1e-3;
/// Chosen recruits leave the days little to gain over `greedy`, and only a small demand tries for all of it.
const RECRUITED_EFFORTS: [f64; 2] = [0.25, 0.25];
/// With discovery, the first advice is what `greedy` does on so many days, which finds most of the routes that
/// a plan needs, and this much of the optimum's.
const GREEDY_DAYS: usize = 4;
const OPTIMUM_WEIGHT: f64 = 0.05;
/// The gap to which those days are solved.
const ROUGH_GAP: f64 = 1e-4;
/// Larger demands get fewer gradients, down to a fifth, as the rest buy them a tenth of a point.
const THOROUGH_PAIRS: f64 = 10_000.0;
/// Passes stop when one gains less than this many times the tolerance of a descent.
const PASS_TOLERANCE: f64 = 3.0;
/// The days are searched for better routes in this many stretches, each on its mean gradient.
const STRETCHES: usize = 3;
/// The effort of a descent from a plan that is near its best already.
const REVISION_EFFORT: f64 = 0.125;
/// The benefit of control is not concave in its share, so with a price these constant activities
/// are compared before each day's is freed.
const LEVELS: [f64; 12] = [1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.04, 0.0];

/// A day's gradient is steep if it passes this multiple of the dearest link's marginal cost at day 1's
/// optimum.
const STEEP: f64 = 1.5;

pub struct Planner<'a> {
    start: &'a Simulation,
    world: &'a World,
    control: &'a Control,
    days: Range<usize>,
    /// The ceiling on each pair's share, if recruits are to be chosen.
    ceiling: Option<f64>,
}

/// Whether the last day is planned for what lasts. It is not if a price may end control at any time,
/// or if the plan must keep to fixed routes, which those who settle do not.
pub fn has_terminal_cost(world: &World, control: &Control) -> bool {
    control.price.is_none() && world.discover
}

fn first_morning(world: &World, control: &Control) -> Simulation {
    Simulation::new(Arc::new(control.believed(world)), Draws::default())
}

/// Routes to start from, which are mostly those that `greedy` takes on the first days.
pub fn first_routing(world: &World, control: &Control, plan: &Plan) -> RoutingPlan {
    let mut advice = RoutingPlan::near_optimum(world, control.max_detour);
    if world.discover {
        let mut simulation = first_morning(world, control);
        // A smaller share takes other routes, so these days span the levels of a roll-out.
        let mut levels: Vec<_> = (1..=world.days).map(|day| plan.activity_on(day)).collect();
        levels.retain(|&level| level > 0.0);
        let level = |day| levels.get((2 * day + 1) * levels.len() / (2 * GREEDY_DAYS)).copied();
        let activity = (0..GREEDY_DAYS).filter_map(level).collect();
        let plan = Plan { activity, advice: None, ..plan.clone() };
        let mut controller = Controller::with_policy(
            &mut simulation,
            control,
            plan,
            Box::new(Greedy { gap: ROUGH_GAP }),
        );
        for _ in 0..GREEDY_DAYS {
            let traffic = controller.travel(&mut simulation).expect(BUILT_IN);
            simulation.learn(&traffic);
            let splits = controller.routes().map(|routes| routes.clone().carrying(0.0, |_| 1.0));
            splits.inspect(|splits| {
                advice.routes.absorb(splits, 1.0 / OPTIMUM_WEIGHT / GREEDY_DAYS as f64)
            });
        }
        advice.routes = advice.routes.carrying(0.0, |_| 1.0);
        advice.bar_detours(world, control.max_detour);
    }
    advice
}

/// Per day and link, what one more controlled car costs on later days under a plan.
pub fn later_costs(world: &World, control: &Control, mut plan: Plan) -> Vec<Vec<f64>> {
    Model::new(&first_morning(world, control), control, &mut plan, Model::TAPE_BUDGET)
        .later_costs(&plan)
}

impl Planner<'_> {
    /// The best plan of all passes, from one that has routes.
    pub fn search(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
        // Otherwise the recruits stay those of the plan that lasts.
        let ceiling =
            control.ceiling().filter(|_| !has_terminal_cost(world, control) && is_small(world));
        let (start, days) = (&first_morning(world, control), 1..world.days + 1);
        Planner { start, world, control, days, ceiling }.run_passes(plan, progress)
    }

    /// Optimises the routes and the activity of the days ahead again, in a plan that is so many
    /// days old. The recruits stay.
    pub fn revise(start: &Simulation, control: &Control, plan: &mut Plan, age: usize) {
        let world = start.world();
        let end = control.look_ahead.map_or(usize::MAX, |days| start.day().saturating_add(days));
        let days = start.day()..end.min(world.days + 1);
        let planner = Planner { start, world, control, days, ceiling: None };
        let mut model = planner.model(planner.forecast(plan), plan);
        let effort = (REVISION_EFFORT * age.min(2 * control.replan_every) as f64).min(1.0);
        planner.descend(&mut model, plan, effort, control.price.is_some(), |_| {});
    }

    fn run_passes(&self, mut plan: Plan, progress: &dyn Progress) -> Plan {
        let efforts = match (self.world.discover, self.world.is_sample()) {
            (false, _) => &[1.0][..],
            (true, true) => &SAMPLE_EFFORTS,
            (true, false) if self.control.ceiling().is_some() && !is_small(self.world) => {
                &RECRUITED_EFFORTS
            }
            (true, false) => &PASS_EFFORTS,
        };
        let first_priced = self.control.price.map(|_| efforts.len() / 2);
        let mut best = (f64::INFINITY, plan.clone());
        for pass in 0..=efforts.len() {
            let forecast = self.forecast(&plan);
            let cost = self.priced(&forecast, &plan);
            let has_stalled = (best.0 - cost).abs() < PASS_TOLERANCE * self.tolerance();
            if cost < best.0 {
                best = (cost, plan.clone());
            }
            if pass == efforts.len()
                || (has_stalled && first_priced.is_none_or(|first| pass > first))
            {
                break;
            }
            let mut model = self.model(forecast, &mut plan);
            if first_priced == Some(pass) {
                self.choose_level(&mut model, &mut plan);
            }
            let report =
                |done: f64| progress.update("plan", (pass as f64 + done) / efforts.len() as f64);
            let is_priced = first_priced.is_some_and(|first| pass >= first);
            let sensitivity = self.descend(&mut model, &mut plan, efforts[pass], is_priced, report);
            if pass + 1 < efforts.len() && self.world.discover && !self.world.is_sample() {
                self.explore(&mut plan, &sensitivity.by_flow);
            }
        }
        progress.update("plan", 1.0);
        best.1
    }

    fn forecast(&self, plan: &Plan) -> Forecast {
        Forecast::new(self.start, self.control, plan, self.days.clone())
    }

    fn priced(&self, forecast: &Forecast, plan: &Plan) -> f64 {
        forecast.cost + self.outlays(plan).map(|(activity, outlay)| activity * outlay).sum::<f64>()
    }

    fn model(&self, forecast: Forecast, plan: &mut Plan) -> Model {
        Model::after(forecast, self.start, self.control, plan, Model::TAPE_BUDGET)
    }

    fn daily_stake(&self) -> f64 {
        self.world.mean(stake)
    }

    /// A gain too small to go on for. Small demands are cheap, and get more digits.
    fn tolerance(&self) -> f64 {
        let pairs = self.world.game.demand().pairs().len() as f64;
        let part = (1e-12 * pairs * pairs).clamp(2e-6, 1.5e-3);
        let part = if self.world.is_sample() { part.max(SAMPLE_TOLERANCE) } else { part };
        part * self.daily_stake() * self.days.len() as f64
    }

    /// Per day, if there is a price: the activity, and what full activity would cost.
    fn outlays(&self, plan: &Plan) -> impl Iterator<Item = (f64, f64)> {
        let days = self
            .control
            .price
            .into_iter()
            .flat_map(|price| self.days.clone().map(move |day| (day, price)));
        days.scan(0.0, |recruits, (day, price)| {
            if day == self.days.start || self.world.timeline.on(day).first_day == day {
                *recruits = dot(&plan.shares, &self.world.on(day).trips);
            }
            Some((plan.activity_on(day), price * *recruits))
        })
    }

    fn choose_level(&self, model: &mut Model, plan: &mut Plan) {
        let (mut least, mut trial) = (f64::INFINITY, plan.clone());
        for level in LEVELS {
            trial.activity = self.control.activity.iter().map(|most| level * most).collect();
            let effort = if level == 1.0 { 0.5 } else { 2.0 * REVISION_EFFORT };
            let cost = self.descend(model, &mut trial, effort, false, |_| {}).cost;
            if cost < least {
                (least, *plan) = (cost, trial.clone());
            }
        }
    }

    /// Moves a plan to the best point found, and returns the sensitivity there, price included.
    fn descend(
        &self,
        model: &mut Model,
        plan: &mut Plan,
        effort: f64,
        frees_activity: bool,
        report: impl Fn(f64),
    ) -> Sensitivity {
        let Self { world, control, .. } = *self;
        // The less of a pair is steered, the further its split can move before costs respond.
        // Chosen recruits fill their pairs to the ceiling.
        let first_step = 2.0 / control.ceiling().unwrap_or(control.share).clamp(0.02, 1.0);
        let unit = 3.0 * first_step * self.daily_stake();
        let Conditions { costs, optimum, .. } = world.on(1);
        let prices = costs.prices(Objective::System, &optimum.link_flows);
        let dearest = prices.into_iter().filter(|&price| !is_closed(price)).fold(0.0, f64::max);
        let variables = DecisionVariables {
            days: self.days.clone(),
            steepest: STEEP * dearest,
            frees_weights: control.max_detour.is_some() && !world.is_sample(),
            budget: self.ceiling.map(|ceiling| Budget {
                conditions: world.on(1),
                days: self.days.len() as f64,
                share: control.share,
                ceiling,
            }),
            pricing: frees_activity.then_some(Pricing { most_activity: &control.activity, unit }),
        };
        let thrift = (THOROUGH_PAIRS / world.game.demand().pairs().len() as f64).clamp(0.2, 1.0);
        let max_gradients = (thrift * effort * control.iterations as f64).ceil().max(2.0) as usize;
        let descent =
            Descent { first_step, max_gradients, tolerance: self.tolerance(), log: &control.log };
        variables.descend(plan, descent, report, |plan| {
            let mut total = model.sensitivity(plan, self.ceiling.is_some() || frees_activity);
            for (day, (activity, outlay)) in self.outlays(plan).enumerate() {
                total.cost += activity * outlay;
                total.by_activity.get_mut(day).into_iter().for_each(|slope| *slope += outlay);
            }
            total
        })
    }

    fn explore(&self, plan: &mut Plan, by_flow: &[Vec<f64>]) {
        let Plan { advice: Some(advice), shares, .. } = plan else { return };
        let length = by_flow.len().div_ceil(STRETCHES);
        for (day, stretch) in self.days.clone().step_by(length).zip(by_flow.chunks(length)) {
            let mut mean = vec![0.0; advice.routes.link_count()];
            stretch
                .iter()
                .for_each(|gradient| add_scaled(&mut mean, 1.0 / stretch.len() as f64, gradient));
            advice.explore(&self.world.game, &self.world.on(day).costs, &mean);
        }
        advice.drop_idle(|pair| self.ceiling.is_none() && shares[pair] == 0.0);
    }
}
