//! Optimises a plan over the days, against learners who also find new routes.
//!
//! A pass forecasts the plan in the simulator, holds the routes and the days on which they
//! enter, and descends on that model. The next pass sees the routes that the new plan leads to.

use std::ops::Range;
use std::sync::Arc;

use super::adjoint::{Forecast, Model, Sensitivity};
use super::greedy::Greedy;
use super::mirror::Descent;
use super::variables::{Budget, DecisionVariables, Pricing};
use crate::control::controller::{BUILT_IN, Controller};
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::{Control, PolicyName};
use crate::math::random::Draws;
use crate::math::vector::{add_scaled, dot};
use crate::simulation::{Conditions, Sample, Simulation, Start, World};
use crate::support::progress::Progress;

/// When routes are being discovered, the part of the usual gradients that each pass gets.
const PASS_EFFORTS: [f64; 4] = [0.3, 0.4, 0.6, 1.0];
/// A sample's advice gains no routes, so it needs fewer passes.
const SAMPLE_EFFORTS: [f64; 2] = [0.6, 0.8];
/// The first advice is then what `greedy` does on so many days, which finds most of the routes that
/// a plan needs, and this much of the optimum's.
const GREEDY_DAYS: usize = 4;
const OPTIMUM_WEIGHT: f64 = 0.05;
/// The gap to which those days are solved.
const ROUGH_GAP: f64 = 1e-4;
/// Larger demands get fewer gradients, down to a fifth, as the rest buy them a tenth of a point.
/// Choosing recruits gains whole points from more, so it keeps at least half.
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

#[derive(Clone)]
struct Planner<'a> {
    start: &'a Simulation,
    world: &'a World,
    control: &'a Control,
    days: Range<usize>,
    /// The ceiling on each pair's share, if recruits are to be chosen.
    ceiling: Option<f64>,
    /// Routes that look longer than this multiple of the shortest get no weight.
    bar: Option<f64>,
}

/// Optimises everything that the control leaves open. The plan has no advice only if `greedy` is
/// forecast to do better.
pub fn optimise(world: &World, control: &Control, mut plan: Plan, progress: &dyn Progress) -> Plan {
    let advice = first_advice(world, control, &plan);
    let size = control.sample.unwrap_or((plan.shares.len() / 50).max(5000));
    // A share that is chosen for one pair says nothing about another.
    if plan.shares.len() <= 2 * size || control.ceiling().is_some() {
        return improve(world, control, Plan { advice: Some(advice), ..plan }, progress);
    }
    let mean_share = plan.share_of(&world.on(1).trips).max(1e-9);
    let importance = |(pair, scale): (usize, &f64)| {
        let volumes = world.timeline.phases().iter().map(|phase| phase.conditions.volumes[pair]);
        // The recruits count as much as everyone together, however few they are.
        let amount = volumes.fold(0.0, f64::max) * (1.0 + plan.shares[pair] / mean_share);
        // A pair's cost stands for the number of links that it loads.
        (amount * scale.sqrt()).max(f64::MIN_POSITIVE)
    };
    let importance: Vec<_> = advice.scales.iter().enumerate().map(importance).collect();
    let sample = Sample::draw(&world.game, &importance, size);
    control.log.record(|work| work.sample = Some(sample.pick(&plan.shares).len()));
    let outset = |conditions: &Conditions| {
        let steered = |pair: usize| control.compliance * plan.shares[pair];
        let mut routes =
            conditions.equilibrium.routes().into_owned().scaled(|pair| 1.0 - steered(pair));
        let advised = advice.clone().splits(1, &conditions.costs);
        routes.absorb(&advised.scaled(|pair| steered(pair) * conditions.volumes[pair]), 1.0);
        routes
    };
    let part = Plan {
        shares: sample.pick(&plan.shares),
        activity: plan.activity.clone(),
        advice: Some(advice.within(&sample)),
        stand_in: None,
    };
    let part = improve(&sample.world(world, outset), control, part, progress);
    plan.advice = part.advice.map(|RoutingPlan { guides, .. }| RoutingPlan { guides, ..advice });
    Plan { activity: part.activity, stand_in: part.stand_in, ..plan }
}

fn first_morning(world: &World, control: &Control) -> Simulation {
    Simulation::new(Arc::new(control.believed(world)), Draws::default())
}

fn first_advice(world: &World, control: &Control, plan: &Plan) -> RoutingPlan {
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

/// The best plan found from one that has advice.
fn improve(world: &World, control: &Control, plan: Plan, progress: &dyn Progress) -> Plan {
    let start = &first_morning(world, control);
    let (days, ceiling, bar) = (1..world.days + 1, control.ceiling(), control.max_detour);
    let planner = Planner { start, world, control, days, ceiling, bar };
    let mut candidates = vec![planner.search(plan, progress)];
    // The model does not know the detour limit, which is enforced on the day. Barring long routes
    // picks recruits who can do good within it, but it may pay to let the day trim their routes.
    if bar.is_some() && !world.is_sample() {
        let unbarred = Planner { ceiling: None, bar: None, ..planner.clone() };
        candidates.push(unbarred.search(candidates[0].1.clone(), progress));
    }
    // There, and after a start far from equilibrium, the model can be so far out that deciding
    // on the day does better than any plan.
    if bar.is_some() || world.start == Start::FreeFlow {
        let on_the_day =
            Plan { advice: None, stand_in: Some(PolicyName::Greedy), ..candidates[0].1.clone() };
        candidates.push((planner.priced(&planner.forecast(&on_the_day), &on_the_day), on_the_day));
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    candidates.swap_remove(0).1
}

/// Optimises the routes and the activity of the days ahead again. The recruits stay.
pub fn revise(start: &Simulation, control: &Control, mut plan: Plan) -> Plan {
    let world = start.world();
    let end = control.look_ahead.map_or(usize::MAX, |days| start.day().saturating_add(days));
    let days = start.day()..end.min(world.days + 1);
    let planner = Planner { start, world, control, days, ceiling: None, bar: None };
    let mut model = planner.model(planner.forecast(&plan), &mut plan);
    let effort = (REVISION_EFFORT * control.replan_every as f64).min(1.0);
    planner.descend(&mut model, &mut plan, effort, control.price.is_some(), |_| {});
    plan
}

impl Planner<'_> {
    /// The best plan of all passes, with its cost as forecast.
    fn search(&self, mut plan: Plan, progress: &dyn Progress) -> (f64, Plan) {
        let efforts = match (self.world.discover, self.world.is_sample()) {
            (true, false) => &PASS_EFFORTS[..],
            (true, true) => &SAMPLE_EFFORTS,
            (false, _) => &[1.0],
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
            if pass + 1 < efforts.len() && !self.world.is_sample() {
                self.explore(&mut plan, &sensitivity.by_flow);
            }
        }
        progress.update("plan", 1.0);
        best
    }

    fn forecast(&self, plan: &Plan) -> Forecast {
        Forecast::new(self.start, self.control, plan, self.days.clone())
    }

    fn priced(&self, forecast: &Forecast, plan: &Plan) -> f64 {
        forecast.cost + self.outlays(plan).map(|(activity, outlay)| activity * outlay).sum::<f64>()
    }

    fn model(&self, forecast: Forecast, plan: &mut Plan) -> Model {
        let control = Control { max_detour: self.bar, ..self.control.clone() };
        Model::after(forecast, self.start, &control, plan, Model::TAPE_BUDGET)
    }

    /// What selfish routing costs on a mean day, or a small stand-in where it costs nothing.
    fn daily_stake(&self) -> f64 {
        let stake = self
            .world
            .mean(|day| (day.equilibrium_cost - day.optimum_cost).max(1e-6 * day.equilibrium_cost));
        stake.max(f64::MIN_POSITIVE)
    }

    /// A gain too small to go on for. Small demands are cheap, and get more digits.
    fn tolerance(&self) -> f64 {
        let pairs = self.world.game.demand().pairs().len() as f64;
        (1e-12 * pairs * pairs).clamp(2e-6, 1.5e-3) * self.daily_stake() * self.days.len() as f64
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
        let variables = DecisionVariables {
            days: self.days.clone(),
            budget: self.ceiling.map(|ceiling| Budget {
                conditions: world.on(1),
                share: control.share,
                ceiling,
            }),
            pricing: frees_activity.then_some(Pricing { most_activity: &control.activity, unit }),
        };
        let least = if self.ceiling.is_some() { 0.5 } else { 0.2 };
        let thrift = (THOROUGH_PAIRS / world.game.demand().pairs().len() as f64).clamp(least, 1.0);
        let max_gradients = (thrift * effort * control.iterations as f64).ceil().max(2.0) as usize;
        variables.descend(
            plan,
            Descent { first_step, max_gradients, tolerance: self.tolerance(), log: &control.log },
            report,
            |plan| {
                let mut sensitivity =
                    model.sensitivity(plan, self.ceiling.is_some() || frees_activity);
                for (day, (activity, outlay)) in self.outlays(plan).enumerate() {
                    sensitivity.cost += activity * outlay;
                    sensitivity
                        .by_activity
                        .get_mut(day)
                        .into_iter()
                        .for_each(|slope| *slope += outlay);
                }
                sensitivity
            },
        )
    }

    fn explore(&self, plan: &mut Plan, by_flow: &[Vec<f64>]) {
        let Some(advice) = &mut plan.advice else { return };
        let length = by_flow.len().div_ceil(STRETCHES);
        for (day, stretch) in self.days.clone().step_by(length).zip(by_flow.chunks(length)) {
            let mut mean = vec![0.0; advice.routes.link_count()];
            stretch
                .iter()
                .for_each(|gradient| add_scaled(&mut mean, 1.0 / stretch.len() as f64, gradient));
            advice.explore(&self.world.game, &self.world.on(day).costs, &mean);
        }
    }
}
