//! The parts of a plan that are being optimised, as one point in the dual space.
//!
//! The point holds some days' guides, then the logarithm of each route's weight if detours are
//! limited, then a logit per pair if recruits are being chosen, then those days' activity if it is
//! priced.

use std::ops::Range;

use super::mirror::{Descent, Slope};
use super::sensitivity::Sensitivity;
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::schedule::on_day;
use crate::math::roots::root;
use crate::simulation::Conditions;

/// A share that is given starts no closer than this to 0 or to the ceiling, so that it can move.
const MARGIN: f64 = 1e-4;
/// Beyond this logit, a share is at its bound to within rounding.
const SATURATED: f64 = 40.0;
/// The logarithm of a weight stays above this, so that the weight stays above zero.
const LEAST_LOG_WEIGHT: f64 = -600.0;

pub struct DecisionVariables<'a> {
    pub days: Range<usize>,
    /// A day on which some link's gradient is greater than this takes a shorter step in proportion.
    /// A full step on an overloaded link would empty its routes beyond recall.
    pub steepest: f64,
    pub frees_weights: bool,
    pub budget: Option<Budget<'a>>,
    pub pricing: Option<Pricing<'a>>,
}

/// Shares are `ceiling / (1 + exp(level - logit))`, at the level that spends the budget.
pub struct Budget<'a> {
    pub conditions: &'a Conditions,
    /// How many days' costs the objective adds up.
    pub days: f64,
    pub share: f64,
    pub ceiling: f64,
}

pub struct Pricing<'a> {
    /// Each day's activity is its lever times its entry here.
    pub most_activity: &'a [f64],
    /// A gradient of this size moves a lever as far as a route's own cost moves its logit.
    pub unit: f64,
}

impl DecisionVariables<'_> {
    /// Moves a plan to the best point found, and returns the sensitivity there. `report` hears how
    /// far along the descent is, from 0 to 1.
    pub fn descend(
        &self,
        plan: &mut Plan,
        descent: Descent,
        report: impl Fn(f64),
        mut sensitivity_of: impl FnMut(&Plan) -> Sensitivity,
    ) -> Sensitivity {
        let bounded = self.pricing.as_ref().map_or(0, |_| self.days.len());
        let (mut gradients, mut best) = (0, None::<Sensitivity>);
        let point = descent.run(self.read(plan), bounded, |point| {
            self.write(point, plan);
            let sensitivity = sensitivity_of(plan);
            let slope = self.slope(&sensitivity, plan);
            if best.as_ref().is_none_or(|best| sensitivity.cost < best.cost) {
                best = Some(sensitivity);
            }
            gradients += 1;
            report(f64::from(gradients) / descent.max_gradients as f64);
            slope
        });
        self.write(&point, plan);
        best.unwrap_or_default()
    }

    /// The point that stands for a plan, which is given an entry of its own for each of the days.
    fn read(&self, plan: &mut Plan) -> Vec<f64> {
        let routing = plan.routing_mut();
        routing.give_guides(self.days.end - 1);
        let mut point = routing.guides[self.days.start - 1..self.days.end - 1].concat();
        if self.frees_weights {
            let routes = routing.routes.blocks.iter().flat_map(|block| &block.routes);
            point.extend(routes.map(|route| route.flow.ln().max(LEAST_LOG_WEIGHT)));
        }
        if let Some(budget) = &self.budget {
            let fills = plan
                .shares
                .iter()
                .map(|share| (share / budget.ceiling).clamp(MARGIN, 1.0 - MARGIN));
            point.extend(fills.map(|fill| (fill / (1.0 - fill)).ln()));
        }
        if let Some(pricing) = &self.pricing {
            plan.activity.resize(
                plan.activity.len().max(self.days.end - 1),
                plan.activity_on(self.days.end),
            );
            let lever = |day| (plan.activity_on(day) / pricing.most_on(day)).min(1.0);
            point.extend(self.days.clone().map(lever));
        }
        point
    }

    /// Sets a plan that has been through [`Self::read`] to a point.
    fn write(&self, mut point: &[f64], plan: &mut Plan) {
        let mut take = |count| point.split_off(..count).unwrap_or_default();
        let routing = plan.routing_mut();
        for guide in &mut routing.guides[self.days.start - 1..self.days.end - 1] {
            let links = guide.len();
            guide.copy_from_slice(take(links));
        }
        for block in routing.routes.blocks.iter_mut().filter(|_| self.frees_weights) {
            let logs = take(block.routes.len());
            for (route, log) in block.routes.iter_mut().zip(logs) {
                route.flow = log.max(LEAST_LOG_WEIGHT).exp();
            }
        }
        if let Some(budget) = &self.budget {
            plan.shares = budget.spend(take(plan.shares.len()));
        }
        if let Some(pricing) = &self.pricing {
            for (day, lever) in self.days.clone().zip(take(self.days.len())) {
                plan.activity[day - 1] = lever * pricing.most_on(day);
            }
        }
    }

    fn slope(&self, sensitivity: &Sensitivity, plan: &Plan) -> Slope {
        let mut direction = Vec::new();
        for gradient in &sensitivity.by_flow {
            let steepest = gradient.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
            // A guide lowers the logits that it is summed into, so it moves with the gradient.
            let factor = -(self.steepest / steepest).min(1.0);
            direction.extend(gradient.iter().map(|slope| factor * slope));
        }
        if self.frees_weights {
            let RoutingPlan { routes, scales, .. } = plan.routing();
            let pairs = routes.blocks.iter().flat_map(|block| block.by_pair()).zip(scales);
            let scales = pairs.flat_map(|(routes, scale)| routes.iter().map(move |_| scale));
            direction.extend(
                sensitivity.by_route.iter().zip(scales).map(|(price, scale)| price / scale),
            );
        }
        if let Some(Budget { conditions, days, .. }) = self.budget {
            // Every pair has the same unit, so that at the best point a recruit is worth the same everywhere.
            let trip_cost = conditions.equilibrium_cost / conditions.trips.iter().sum::<f64>();
            let unit = trip_cost * days;
            let per_recruit = |(slope, trips): (&f64, &f64)| {
                if trips * unit > 0.0 { slope / (trips * unit) } else { 0.0 }
            };
            direction.extend(sensitivity.by_share.iter().zip(&conditions.trips).map(per_recruit));
        }
        if let Some(pricing) = &self.pricing {
            let days = self.days.clone().zip(&sensitivity.by_activity);
            direction.extend(days.map(|(day, slope)| slope * pricing.most_on(day) / pricing.unit));
        }
        Slope { cost: sensitivity.cost, direction }
    }
}

impl Pricing<'_> {
    fn most_on(&self, day: usize) -> f64 {
        on_day(self.most_activity, day).copied().unwrap_or(1.0)
    }
}

impl Budget<'_> {
    fn spend(&self, logits: &[f64]) -> Vec<f64> {
        let trips = &self.conditions.trips;
        let wanted = self.share / self.ceiling * trips.iter().sum::<f64>();
        // Exponentials are most of the work, so each pair has only one, taken near the level.
        let mut ranked: Vec<_> = logits.iter().copied().zip(trips.iter().copied()).collect();
        let centre = weighted_quantile(&mut ranked, wanted);
        let odds: Vec<_> = logits.iter().map(|logit| (centre - logit).min(600.0).exp()).collect();
        let fills = |level: f64| {
            let factor = level.exp();
            odds.iter().map(move |odds| 1.0 / (1.0 + factor * odds))
        };
        let overspent =
            |level| fills(level).zip(trips).map(|(fill, trips)| fill * trips).sum::<f64>() - wanted;
        // There is no level if the budget is nothing, or all that the ceiling allows.
        root(overspent, -SATURATED, SATURATED).map_or_else(
            || vec![self.share; logits.len()],
            |level| fills(level).map(|fill| self.ceiling * fill).collect(),
        )
    }
}

/// The value at which the weights, added from the greatest value down, reach `wanted`.
fn weighted_quantile(mut entries: &mut [(f64, f64)], mut wanted: f64) -> f64 {
    while entries.len() > 1 {
        let middle = entries.len() / 2;
        entries.select_nth_unstable_by(middle, |a, b| b.0.total_cmp(&a.0));
        let (upper, lower) = entries.split_at_mut(middle);
        let weight: f64 = upper.iter().map(|entry| entry.1).sum();
        (entries, wanted) =
            if weight >= wanted { (upper, wanted) } else { (lower, wanted - weight) };
    }
    entries[0].0
}
