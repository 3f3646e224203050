//! Optimises a plan over the days, against learners who also find new routes.
//!
//! A pass forecasts the plan in the simulator, holds the routes and the nights on which they
//! enter, and descends on that model. The next pass sees the routes that the new plan leads to.

use std::ops::Range;

use super::levers::{Budget, Levers, Pricing};
use super::mirror::Descent;
use super::model::{Forecast, Model};
use super::{Control, Plan};
use crate::learning::{Simulation, World};
use crate::progress::Progress;
use crate::vector::{add_scaled, dot};

/// How many passes there are at most when routes are being discovered.
const PASSES: usize = 4;
/// A descent stops when it gains less than this part of the price of anarchy.
const TOLERANCE: f64 = 5e-5;
/// Passes stop when one gains less than this part.
const PASS_TOLERANCE: f64 = 5e-4;
/// A revised plan is near its best already, and gets this part of the usual gradients.
const REVISION_EFFORT: usize = 8;

struct Planner<'a> {
    start: &'a Simulation,
    world: &'a World,
    control: &'a Control,
    days: Range<usize>,
}

/// Optimises everything that the control leaves open, from the morning of day 1.
pub fn optimise(
    start: &Simulation,
    control: &Control,
    mut plan: Plan,
    progress: &dyn Progress,
) -> Plan {
    let world = start.world();
    let planner = Planner { start, world, control, days: 1..world.days + 1 };
    let passes = if world.discover { PASSES } else { 1 };
    let mut best: Option<(f64, Plan)> = None;
    for pass in 0..=passes {
        let forecast = Forecast::new(start, control, &plan, planner.days.clone());
        let cost = forecast.cost
            + planner.outlays(&plan).map(|(activity, outlay)| activity * outlay).sum::<f64>();
        let gain = best.as_ref().map_or(f64::INFINITY, |best| best.0 - cost);
        if std::env::var("V").is_ok() {
            eprintln!(
                "pass {pass} closed {:.3} routes {}",
                100.0 * (world.mean(|c| c.equilibrium_cost) * world.days as f64 - cost)
                    / planner.stake(),
                plan.advice.as_ref().unwrap().routes.count()
            );
        } //DBG
        if gain > 0.0 {
            best = Some((cost, plan.clone()));
        }
        if pass == passes || gain.abs() < PASS_TOLERANCE * planner.stake() {
            break;
        }
        let report = |done: f64| progress.update("plan", (pass as f64 + done) / passes as f64);
        planner.pass(
            forecast,
            &mut plan,
            control.iterations,
            control.ceiling(),
            pass + 1 < passes,
            report,
        );
    }
    progress.update("plan", 1.0);
    best.map_or(plan, |best| best.1)
}

/// Optimises the routes and the activity of the days ahead again. The recruits stay.
pub fn revise(start: &Simulation, control: &Control, mut plan: Plan) -> Plan {
    let world = start.world();
    let end = control.look_ahead.map_or(usize::MAX, |days| start.day().saturating_add(days));
    let planner = Planner { start, world, control, days: start.day()..end.min(world.days + 1) };
    let forecast = Forecast::new(start, control, &plan, planner.days.clone());
    let gradients =
        (control.iterations * control.replan_every.min(REVISION_EFFORT)).div_ceil(REVISION_EFFORT);
    planner.pass(forecast, &mut plan, gradients, None, false, |_| {});
    plan
}

impl Planner<'_> {
    /// What selfish routing costs over the days, or a small stand-in where it costs nothing.
    fn stake(&self) -> f64 {
        let daily = self
            .world
            .mean(|day| (day.equilibrium_cost - day.optimum_cost).max(1e-6 * day.equilibrium_cost));
        (daily * self.days.len() as f64).max(f64::MIN_POSITIVE)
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

    fn pass(
        &self,
        forecast: Forecast,
        plan: &mut Plan,
        max_gradients: usize,
        ceiling: Option<f64>,
        explore: bool,
        report: impl Fn(f64),
    ) {
        let Self { start, world, control, .. } = *self;
        let mut model = Model::after(forecast, start, control, plan, self.days.clone());
        let first_step = crate::knob("STEP", 2.0) / control.share.clamp(0.02, 1.0);
        let daily_stake = self.stake() / self.days.len() as f64;
        let levers = Levers {
            days: self.days.clone(),
            budget: ceiling.map(|ceiling| Budget {
                conditions: world.on(1),
                share: control.share,
                ceiling,
            }),
            pricing: control.price.map(|_| Pricing {
                most_activity: &control.activity,
                unit: crate::knob("UNIT", 10.0) * first_step * daily_stake,
            }),
        };
        let descent = Descent {
            first_step,
            max_gradients,
            tolerance: TOLERANCE * self.stake(),
            bounded: levers.bounded(),
        };
        let (mut gradients, mut least_cost, mut best_by_flow) = (0, f64::INFINITY, Vec::new());
        let best = descent.run(levers.read(plan), |point| {
            levers.write(point, plan);
            let mut sensitivity =
                model.sensitivity(plan, levers.budget.is_some() || levers.pricing.is_some());
            for ((activity, outlay), slope) in self.outlays(plan).zip(&mut sensitivity.by_activity)
            {
                sensitivity.cost += activity * outlay;
                *slope += outlay;
            }
            let slope = levers.slope(&sensitivity);
            if sensitivity.cost < least_cost {
                (least_cost, best_by_flow) = (sensitivity.cost, sensitivity.by_flow);
            }
            gradients += 1;
            report(gradients as f64 / max_gradients as f64);
            slope
        });
        levers.write(&best, plan);
        if let Some(advice) = plan.advice.as_mut().filter(|_| explore) {
            // The days are searched in a few stretches, each on its mean gradient.
            let length = best_by_flow.len().div_ceil(crate::knob("STRETCH", 3.0) as usize).max(1);
            for (day, stretch) in self.days.clone().step_by(length).zip(best_by_flow.chunks(length))
            {
                let mut mean = vec![0.0; advice.routes.link_count()];
                stretch.iter().for_each(|gradient| {
                    add_scaled(&mut mean, 1.0 / stretch.len() as f64, gradient)
                });
                advice.explore(&world.game, &world.on(day).costs, &mean);
            }
        }
    }
}
