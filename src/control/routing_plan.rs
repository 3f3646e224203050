//! Routes for every day, stored as one number per day and link.
//!
//! A day's split of a pair is in proportion to `weight * exp(-guide / scale)`, where `weight` is
//! the route's, `guide` is that day's link values summed along the route, and `scale` is the
//! pair's. Mirror descent only ever adds link gradients to the guide, so nothing is lost, and
//! memory grows with days times links rather than days times routes.

use std::iter::repeat_n;
use std::sync::Arc;

use multiversion::multiversion;
use rayon::prelude::*;

use super::schedule::on_day;
use crate::math::lanes::Lanes;
use crate::math::simplex::softmax;
use crate::math::vector::{add_scaled, sum_of};
use crate::model::cost::{CLOSED, LinkCosts, is_closed};
use crate::routing::game::{Game, name_pairs};
use crate::routing::{ChoiceLayout, Route, Routes, Sums, Volumes};
use crate::simulation::{Sample, SortedWorld, World};
use crate::support::error::{Result, error};

/// The part of the first advice that is spread evenly, so that every route can gain flow.
const SPREAD: f64 = 0.1;
/// A route that is added to a plan starts with about this share.
const NEWCOMER_SHARE: f64 = 0.02;
/// Smaller shares are not worth advising, and vanish in the rounding of the rest.
const DUST: f64 = 1e-15;
/// The weight of a route that only matters when all the others are closed.
const LAST_RESORT: f64 = 1e-200;

/// How the recruits of each pair split over routes on each day.
#[derive(Debug, Clone)]
pub struct RoutingPlan {
    /// The routes, with their weights as flows.
    pub(crate) routes: Routes,
    /// Per day, a value per link. The last holds for later days; with none, the split is constant.
    pub guides: Vec<Vec<f64>>,
    /// Per pair.
    pub(crate) scales: Vec<f64>,
    /// A constant plan that takes over once the guides have run out.
    pub(crate) lasting: Option<Box<RoutingPlan>>,
}

impl RoutingPlan {
    /// How many routes it chooses among.
    pub fn route_count(&self) -> usize {
        self.routes.count()
    }

    /// Split in proportion to the flows of `routes`, on every day.
    pub(crate) fn constant(world: &World, routes: Routes) -> Self {
        let conditions = world.on(1);
        let costs =
            world.game.shortest_costs(&conditions.costs.at(&conditions.equilibrium.link_flows));
        let floor = (1e-6 * costs.iter().sum::<f64>() / costs.len() as f64).max(1e-100);
        let scales = costs.iter().map(|cost| cost.max(floor)).collect();
        let routes = routes.carrying(0.0, |_| 1.0);
        let mut plan = Self { routes, guides: Vec::new(), scales, lasting: None };
        plan.add_last_resorts(world);
        plan
    }

    /// Gives each pair a route that is open in each phase, with next to no weight.
    pub(crate) fn add_last_resorts(&mut self, world: &World) {
        if let phases @ [_, _, ..] = world.timeline.phases() {
            for phase in phases {
                self.routes.absorb(&phase.conditions.union().carrying(1.0, |_| 1.0), LAST_RESORT);
            }
        }
    }

    /// Mostly the optimum's split, with a little on every route of the equilibrium and the optimum.
    pub fn near_optimum(world: &World, max_detour: Option<f64>) -> Self {
        let mut routes = world.on(1).union();
        for phase in world.timeline.phases() {
            routes.absorb(&phase.conditions.union(), 0.0);
            routes.absorb(&phase.conditions.optimum.main_routes(), 1.0);
        }
        let mut advice = Self::constant(world, routes.carrying(SPREAD, |_| 1.0));
        advice.bar_detours(world, max_detour);
        advice
    }

    /// Gives each of so many days a guide of its own, which changes no split.
    pub(crate) fn give_guides(&mut self, days: usize) {
        let zero = || vec![0.0; self.routes.link_count()];
        let last = self.guides.last().cloned().unwrap_or_else(zero);
        self.guides.resize(self.guides.len().max(days), last);
    }

    /// The same plan, with any constant one in its place from a day on.
    pub(crate) fn ending_with(mut self, lasting: Option<Self>, day: usize) -> Self {
        if lasting.is_some() {
            self.give_guides(day - 1);
            self.guides.truncate(day - 1);
        }
        Self { lasting: lasting.map(Box::new), ..self }
    }

    /// Forgets the routes of the pairs that are idle, but for one each.
    pub(crate) fn drop_idle(&mut self, is_idle: impl Fn(usize) -> bool + Sync) {
        self.routes.blocks.par_iter_mut().for_each(|block| {
            let pairs = block.pairs().zip(block.by_pair());
            let kept: Vec<_> =
                pairs.flat_map(|(pair, own)| repeat_n(!is_idle(pair), own.len())).collect();
            block.retain(|route, _| kept[route]);
        });
    }

    /// The part that concerns a sample's pairs.
    pub(crate) fn within(&self, sample: &Sample) -> Self {
        let (routes, scales) = (sample.routes(&self.routes), sample.pick(&self.scales));
        Self { routes, guides: self.guides.clone(), scales, lasting: None }
    }

    /// A plan for a sorted world, as one for the world that it was made from.
    pub(crate) fn restored(&self, sorted: &SortedWorld) -> Self {
        Self {
            routes: sorted.restore_routes(&self.routes),
            guides: sorted.restore_links(&self.guides),
            scales: sorted.restore_pairs(&self.scales),
            lasting: self.lasting.as_ref().map(|own| Box::new(own.restored(sorted))),
        }
    }

    /// The routes with their shares on one day.
    pub(crate) fn splits(self, day: usize, costs: &LinkCosts) -> Routes {
        let mut evaluator = PlanEvaluator::new(&self);
        evaluator.split(&self, day, costs);
        let mut routes = self.routes;
        evaluator.write(&mut routes, |_| 1.0);
        routes
    }

    /// Checks that a pair that is recruited has an open route on every day.
    pub(crate) fn check_open(&self, world: &World, shares: &[f64]) -> Result<()> {
        for phase in world.timeline.phases() {
            let least =
                self.routes.map_pairs(phase.conditions.costs.fixed(), |_, routes, costs| {
                    costs.least(routes).1
                });
            if let Some(pair) =
                (0..least.len()).find(|&pair| is_closed(least[pair]) && shares[pair] > 0.0)
            {
                let pair =
                    name_pairs(world.game.network(), &world.game.demand().pairs()[pair..=pair]);
                return Err(error!(
                    "from day {}, every route that the plan has for {pair} is closed",
                    phase.first_day
                ));
            }
        }
        Ok(())
    }

    /// Takes the weight off routes that are over the limit at both the equilibrium and the optimum.
    pub(crate) fn bar_detours(&mut self, world: &World, limit: Option<f64>) {
        let Some(limit) = limit else { return };
        let mut allowed = self.routes.clone().scaled(|_| 0.0);
        for conditions in world.timeline.phases().iter().map(|phase| &phase.conditions) {
            for solution in [&conditions.equilibrium, &conditions.optimum] {
                allowed.set_flows_by(
                    &conditions.costs.at(&solution.link_flows),
                    |_, routes, costs| {
                        let most = limit * costs.least(routes).1;
                        routes
                            .iter_mut()
                            .filter(|route| costs.along(route) <= most)
                            .for_each(|route| route.flow = 1.0);
                    },
                );
            }
        }
        for (block, allowed) in self.routes.blocks.iter_mut().zip(&allowed.blocks) {
            block
                .routes
                .iter_mut()
                .zip(&allowed.routes)
                .for_each(|(route, allowed)| route.flow *= allowed.flow);
        }
    }

    /// Adds each pair's best route under a gradient in the link flows, with no weight yet.
    pub(crate) fn explore(&mut self, game: &Game, costs: &LinkCosts, gradient: &[f64]) {
        let price =
            |(&slope, &fixed): (&f64, &f64)| if is_closed(fixed) { CLOSED } else { slope.max(0.0) };
        game.discover(
            &mut self.routes,
            &gradient.iter().zip(costs.fixed()).map(price).collect::<Vec<_>>(),
        );
    }

    /// Gives each route without weight the one that makes its share small under the mean guide.
    pub(crate) fn weight_new_routes(&mut self) {
        let mut mean = vec![0.0; self.routes.link_count()];
        self.guides
            .iter()
            .for_each(|guide| add_scaled(&mut mean, 1.0 / self.guides.len() as f64, guide));
        self.routes.set_flows_by(&mean, |pair, routes, guide| {
            if routes.iter().all(|route| route.flow > 0.0) {
                return;
            }
            let pull = |route: &Route, guide: &Sums<f64>| -guide.along(route) / self.scales[pair];
            let top = routes
                .iter()
                .map(|route| route.flow.ln() + pull(route, guide))
                .fold(f64::MIN, f64::max);
            for route in routes.iter_mut().filter(|route| route.flow == 0.0) {
                route.flow = NEWCOMER_SHARE * (top - pull(route, guide)).clamp(-400.0, 0.0).exp();
            }
        });
    }
}

/// Advice laid out for working out a day's splits and flows.
#[derive(Debug, Clone)]
pub(crate) struct PlanEvaluator {
    pub blocks: Vec<BlockEvaluator>,
}

#[derive(Debug, Clone)]
pub(crate) struct BlockEvaluator {
    pub choices: Arc<ChoiceLayout>,
    pub shares: Vec<Lanes>,
    log_weights: Vec<Lanes>,
    pub inverse_scales: Vec<Lanes>,
    pub volumes: Volumes,
    by_route: Vec<Lanes>,
    by_segment: Vec<f64>,
}

impl PlanEvaluator {
    pub fn new(advice: &RoutingPlan) -> Self {
        Self::on(
            advice,
            advice
                .routes
                .blocks
                .par_iter()
                .map(|block| Arc::new(ChoiceLayout::new(block)))
                .collect(),
        )
    }

    /// `layouts` must be those of the advice's routes.
    pub fn on(advice: &RoutingPlan, layouts: Vec<Arc<ChoiceLayout>>) -> Self {
        let blocks = layouts.into_par_iter().map(|choices| BlockEvaluator {
            inverse_scales: choices.by_bundle(|pair| 1.0 / advice.scales[pair]),
            log_weights: choices.table(),
            shares: choices.table(),
            by_route: choices.table(),
            volumes: Volumes::default(),
            by_segment: Vec::new(),
            choices,
        });
        let mut evaluator = Self { blocks: blocks.collect() };
        evaluator.set_weights(advice);
        evaluator
    }

    /// Takes over the routes' weights, after they have changed.
    pub fn set_weights(&mut self, advice: &RoutingPlan) {
        self.blocks.par_iter_mut().zip(&advice.routes.blocks).for_each(|(evaluator, block)| {
            for (local, slot) in evaluator.choices.slots() {
                // Finite, so that an open route without weight still beats a closed one.
                let logs = block.of(local).iter().map(|route| route.flow.ln().max(-1e60));
                let cells = slot.values_mut(&mut evaluator.log_weights);
                cells.zip(logs).for_each(|(cell, log)| *cell = log);
            }
        });
    }

    /// Sets the cars that are steered on each pair when control is fully active.
    pub fn set_volumes(&mut self, advice: &RoutingPlan, volume: impl Fn(usize) -> f64 + Sync) {
        (self.blocks.par_iter_mut().zip(&advice.routes.blocks)).for_each(|(evaluator, block)| {
            evaluator.volumes = evaluator.choices.volumes(block, &volume)
        });
    }

    /// Works out a day's splits. They leave out routes that `costs` close.
    pub fn split(&mut self, advice: &RoutingPlan, day: usize, costs: &LinkCosts) {
        let guide = on_day(&advice.guides, day);
        let value = |(link, &fixed): (usize, &f64)| {
            if is_closed(fixed) { CLOSED } else { guide.map_or(0.0, |guide| guide[link]) }
        };
        let guide: Vec<_> = costs.fixed().iter().enumerate().map(value).collect();
        self.blocks.par_iter_mut().for_each(|block| {
            block.choices.sum_along(&guide, &mut block.by_segment, &mut block.by_route);
            split(block);
        });
    }

    /// The link flows of the latest splits.
    pub fn link_flows(&mut self, active: f64) -> Vec<f64> {
        let of_block = |block: &mut BlockEvaluator| {
            route_flows(block);
            let mut flows = block.choices.load(&block.by_route, &mut block.by_segment).to_vec();
            flows
                .iter_mut()
                .zip(&block.volumes.captive)
                .for_each(|(flow, captive)| *flow = active * (*flow + captive));
            flows
        };
        sum_of(self.blocks.par_iter_mut().map(of_block).collect::<Vec<_>>())
    }

    /// Puts the latest splits on `routes`, which must begin with the advice's own.
    pub fn write(&self, routes: &mut Routes, volume: impl Fn(usize) -> f64 + Sync) {
        routes.blocks.par_iter_mut().zip(&self.blocks).for_each(|(block, evaluator)| {
            let first_pair = block.pairs().start;
            block.set_flows(|pair, routes| {
                routes.iter_mut().for_each(|route| route.flow = 0.0);
                routes[0].flow = volume(pair);
                if let Some(slot) = evaluator.choices.slot(pair - first_pair) {
                    routes.iter_mut().zip(slot.values(&evaluator.shares)).for_each(
                        |(route, share)| {
                            route.flow = if share < DUST { 0.0 } else { volume(pair) * share }
                        },
                    );
                }
            });
        });
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn split(block: &mut BlockEvaluator) {
    for (rows, &inverse_scale) in block.choices.bundles().zip(&block.inverse_scales) {
        let logits = &mut block.by_route[rows.clone()];
        for (logit, &log_weight) in logits.iter_mut().zip(&block.log_weights[rows.clone()]) {
            *logit = log_weight - *logit * inverse_scale;
        }
        softmax(logits, &mut block.shares[rows]);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn route_flows(block: &mut BlockEvaluator) {
    for (rows, &volume) in block.choices.bundles().zip(&block.volumes.choosing) {
        for (flow, &share) in block.by_route[rows.clone()].iter_mut().zip(&block.shares[rows]) {
            *flow = share * volume;
        }
    }
}
