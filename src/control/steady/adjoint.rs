//! The planner's model: the total cost of a plan over the days, and its gradient by the adjoint.
//!
//! On day `t` the learners' state `x_t` and the controlled link flows `u_t` give the link flows
//! `f_t = F(x_t) + u_t` and the link costs `c_t = c(f_t)`. The learning step is
//! `x_{t+1} = G_t(x_t, c_t)`, and the objective is `J = Σ_t f_t · c_t`. With the costate
//! `λ_t = dJ/dx_t`, and `λ_{T+1} = 0`, the discrete adjoint runs from the last day to the first:
//!
//! ```text
//! μ_t = (∂G_t/∂c)ᵀ λ_{t+1}                 what dearer links do to later days
//! g_t = c_t + c'(f_t) ∘ (f_t + μ_t)        dJ/du_t: the marginal cost, now and later
//! λ_t = (∂G_t/∂x)ᵀ λ_{t+1} + (∂F/∂x)ᵀ g_t
//! ```
//!
//! [`Model::sensitivity`] does this: `Replay::step_back` gives the two terms in `G_t`, and
//! `Replay::pull_back_flows` the last.
//!
//! The forward pass is the simulator's own. The backward pass needs each morning's state: all are
//! kept if they fit, and otherwise those between checkpoints are worked out again.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::detours::DetourPenalty;
use super::sensitivity::Sensitivity;
use crate::control::controller::{BUILT_IN, Controller};
use crate::control::open_loop::FollowPlan;
use crate::control::plan::Plan;
use crate::control::routing_plan::PlanEvaluator;
use crate::control::settings::Control;
use crate::math::lanes::Lanes;
use crate::math::vector::add_scaled;
use crate::model::cost::{Objective, is_closed};
use crate::simulation::{Replay, Simulation, Snapshot, Traffic, World};

/// Some days of a run, with the routes that a forecast found in them.
#[derive(Debug)]
pub struct Model {
    world: Arc<World>,
    days: Range<usize>,
    control: Control,
    replay: Replay,
    evaluator: PlanEvaluator,
    /// The days from one checkpoint to the next.
    stride: usize,
    checkpoints: Vec<Snapshot>,
    tape: Vec<Snapshot>,
    gradient: Snapshot,
}

/// A noise-free run of a plan, from some morning on.
pub(super) struct Forecast {
    simulation: Simulation,
    /// The cost of all trips, summed over the days.
    pub cost: f64,
}

impl Forecast {
    pub fn new(start: &Simulation, control: &Control, plan: &Plan, days: Range<usize>) -> Self {
        let mut simulation = start.forecast(Arc::new(control.believed(start.world())));
        let policy = Box::new(FollowPlan::default());
        let mut controller =
            Controller::with_policy(&mut simulation, control, plan.clone(), policy);
        let mut cost = 0.0;
        for _ in days {
            let traffic = controller.travel(&mut simulation).expect(BUILT_IN);
            cost += traffic.total_cost();
            simulation.learn(&traffic);
        }
        Self { simulation, cost }
    }
}

impl Model {
    /// The memory, in bytes, that planners spend on keeping every morning's state.
    pub const TAPE_BUDGET: usize = 100 << 20;

    /// Models the days from the simulation's to the last, keeping every morning's state if they
    /// fit in `tape_budget` bytes. The plan must have advice, which is laid out anew to match; it
    /// may then change in anything but its routes.
    pub fn new(start: &Simulation, control: &Control, plan: &mut Plan, tape_budget: usize) -> Self {
        let forecast = Forecast::new(start, control, plan, start.day()..start.world().days + 1);
        Self::after(forecast, start, control, plan, tape_budget)
    }

    pub(super) fn after(
        forecast: Forecast,
        start: &Simulation,
        control: &Control,
        plan: &mut Plan,
        tape_budget: usize,
    ) -> Self {
        let days = start.day()..forecast.simulation.day();
        let world = forecast.simulation.world().clone();
        let (replay, routes) = Replay::new(start, forecast.simulation, &plan.routing().routes);
        plan.routing_mut().routes = routes;
        // A plan for a sample must keep to the routes that the whole demand's has.
        if !world.is_sample() {
            plan.routing_mut().weight_new_routes();
        }
        let mut first = Snapshot::default();
        replay.save(&mut first);
        let stride =
            if first.bytes() * days.len() <= tape_budget { days.len() } else { days.len().isqrt() };
        let mut checkpoints = vec![Snapshot::default(); days.len().div_ceil(stride)];
        checkpoints[0] = first.clone();
        Self {
            evaluator: PlanEvaluator::on(plan.routing(), replay.layouts()),
            control: control.clone(),
            tape: vec![Snapshot::default(); stride],
            gradient: first,
            world,
            days,
            replay,
            stride,
            checkpoints,
        }
    }

    /// The cost of all trips under a plan, summed over the days.
    pub fn cost(&mut self, plan: &Plan) -> f64 {
        self.forward(plan, false).iter().map(Traffic::total_cost).sum()
    }

    fn forward(&mut self, plan: &Plan, keep: bool) -> Vec<Traffic> {
        self.replay.restore(self.days.start, &self.checkpoints[0]);
        self.replay.recruit(&plan.shares);
        if self.control.max_detour.is_some() {
            self.evaluator.set_weights(plan.routing());
        }
        let last_stretch = self.checkpoints.len() - 1;
        let mut history = Vec::with_capacity(self.days.len());
        for (elapsed, day) in self.days.clone().enumerate() {
            let (stretch, offset) = (elapsed / self.stride, elapsed % self.stride);
            if keep && stretch == last_stretch {
                self.replay.save(&mut self.tape[offset]);
            } else if keep && offset == 0 && stretch > 0 {
                self.replay.save(&mut self.checkpoints[stretch]);
            }
            let conditions = self.world.on(day);
            if elapsed == 0 || self.world.timeline.on(day).first_day == day {
                self.evaluator.set_volumes(plan.routing(), |pair| {
                    plan.shares[pair] * conditions.volumes[pair]
                });
            }
            let active = self.control.compliance * plan.activity_on(day);
            self.evaluator.split(plan.routing(), day, &conditions.costs);
            let traffic = self.replay.traffic(active, &self.evaluator.link_flows(active));
            self.replay.advance(&traffic);
            history.push(traffic);
        }
        history
    }

    /// The cost and its gradient. That in the shares and the activity takes a third longer.
    pub fn sensitivity(&mut self, plan: &Plan, with_recruits: bool) -> Sensitivity {
        let history = self.forward(plan, true);
        let mut result = Sensitivity {
            cost: history.iter().map(Traffic::total_cost).sum(),
            by_flow: vec![Vec::new(); history.len()],
            ..Sensitivity::default()
        };
        let mut detours = DetourPenalty::of(&self.control, &self.world, &self.evaluator);
        let mut recruitment =
            with_recruits.then(|| RecruitmentGradient::new(&self.evaluator, plan));
        self.gradient.clear();
        for (stretch, traffics) in history.chunks(self.stride).enumerate().rev() {
            let first_day = self.days.start + stretch * self.stride;
            if stretch + 1 < self.checkpoints.len() {
                self.replay.restore(first_day, &self.checkpoints[stretch]);
                for (morning, traffic) in self.tape.iter_mut().zip(traffics) {
                    self.replay.save(morning);
                    self.replay.advance(traffic);
                }
            }
            for (offset, traffic) in traffics.iter().enumerate().rev() {
                let day = first_day + offset;
                let (costs, active) =
                    (&self.world.on(day).costs, self.control.compliance * plan.activity_on(day));
                let mut by_flow =
                    self.replay.step_back(traffic, &mut self.tape[offset], &mut self.gradient);
                if recruitment.is_some() || detours.is_some() {
                    self.evaluator.split(plan.routing(), day, costs);
                }
                if let Some(detours) = &mut detours {
                    if self.world.timeline.on(day + 1).first_day == day + 1 {
                        let volumes = &self.world.on(day).volumes;
                        self.evaluator
                            .set_volumes(plan.routing(), |pair| plan.shares[pair] * volumes[pair]);
                    }
                    let by_cost = detours.add_day(&self.evaluator, &traffic.link_costs, active);
                    add_scaled(&mut by_flow, 1.0, &by_cost);
                }
                for (link, (slot, &flow)) in by_flow.iter_mut().zip(&traffic.link_flows).enumerate()
                {
                    let (cost, slope) = costs.price(Objective::User, link, flow);
                    *slot = if is_closed(cost) { 0.0 } else { cost + slope * (flow + *slot) };
                }
                self.replay.pull_back_flows(&by_flow, active, &mut self.gradient);
                if let Some(recruitment) = &mut recruitment {
                    result.by_activity.push(
                        self.control.compliance
                            * recruitment.add_day(&self.replay, &self.evaluator, active),
                    );
                }
                result.by_flow[day - self.days.start] = by_flow;
            }
        }
        result.by_activity.reverse();
        result.by_share = recruitment
            .map_or_else(Vec::new, |recruitment| recruitment.by_share(&self.evaluator, plan));
        if let Some(detours) = detours {
            detours.add_to(&mut result, &self.evaluator, plan);
        }
        result
    }

    /// Per day and link, what one more controlled car costs on later days.
    pub(super) fn later_costs(&mut self, plan: &Plan) -> Vec<Vec<f64>> {
        let mut by_flow = self.sensitivity(plan, false).by_flow;
        let history = self.forward(plan, false);
        for ((gradient, traffic), day) in by_flow.iter_mut().zip(history).zip(self.days.clone()) {
            let today = self.world.on(day).costs.prices(Objective::System, &traffic.link_flows);
            for (slope, today) in gradient.iter_mut().zip(today) {
                *slope = if is_closed(today) { 0.0 } else { *slope - today };
            }
        }
        by_flow
    }

    /// The controlled link flows that a plan makes on a day.
    pub fn controlled_flows(&mut self, plan: &Plan, day: usize) -> Vec<f64> {
        let conditions = self.world.on(day);
        self.evaluator
            .set_volumes(plan.routing(), |pair| plan.shares[pair] * conditions.volumes[pair]);
        self.evaluator.split(plan.routing(), day, &conditions.costs);
        self.evaluator.link_flows(self.control.compliance * plan.activity_on(day))
    }
}

/// Sums what it is worth to hand trips over from learning to control.
struct RecruitmentGradient {
    /// Per block and bundle: the recruited shares, and the gradient in them so far.
    blocks: Vec<(Vec<Lanes>, Vec<Lanes>)>,
}

impl RecruitmentGradient {
    fn new(evaluator: &PlanEvaluator, plan: &Plan) -> Self {
        let blocks = evaluator.blocks.iter().map(|block| {
            (block.choices.by_bundle(|pair| plan.shares[pair]), block.choices.by_bundle(|_| 0.0))
        });
        Self { blocks: blocks.collect() }
    }

    /// Returns the gradient in the fraction of the recruits that is active that day.
    fn add_day(&mut self, replay: &Replay, evaluator: &PlanEvaluator, active: f64) -> f64 {
        let blocks = self.blocks.par_iter_mut().zip(&evaluator.blocks).enumerate();
        let parts = blocks.map(|(index, ((shares, totals), block))| {
            let today = replay.recruitment_gradient(index, &block.shares);
            totals.iter_mut().zip(&today).for_each(|(total, &value)| *total += value * active);
            Lanes::dot(shares, &today).0.iter().sum::<f64>()
        });
        parts.collect::<Vec<_>>().iter().sum()
    }

    fn by_share(self, evaluator: &PlanEvaluator, plan: &Plan) -> Vec<f64> {
        let mut by_share = vec![0.0; plan.shares.len()];
        let blocks = self.blocks.iter().zip(&evaluator.blocks).zip(&plan.routing().routes.blocks);
        for (((_, totals), evaluator), block) in blocks {
            for (local, slot) in evaluator.choices.slots() {
                by_share[block.pairs().start + local] = totals[slot.bundle()].0[slot.lane()];
            }
        }
        by_share
    }
}
