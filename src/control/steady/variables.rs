//! The parts of a plan that are being optimised, as one point in the dual space.
//!
//! The point holds some days' guides, then a logit per pair if recruits are being chosen, then
//! those days' activity if it is priced.

use std::ops::Range;

use super::adjoint::Sensitivity;
use super::mirror::{Descent, Slope};
use crate::control::plan::Plan;
use crate::control::schedule::on_day;
use crate::math::roots::root;
use crate::simulation::Conditions;

/// A share that is given starts no closer than this to 0 or to the ceiling, so that it can move.
const MARGIN: f64 = 1e-4;
/// Beyond this logit, a share is at its bound to within rounding.
const SATURATED: f64 = 40.0;

pub struct DecisionVariables<'a> {
    pub days: Range<usize>,
    pub budget: Option<Budget<'a>>,
    pub pricing: Option<Pricing<'a>>,
}

/// Shares are `ceiling / (1 + exp(level - logit))`, at the level that spends the budget.
pub struct Budget<'a> {
    pub conditions: &'a Conditions,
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
            let slope = self.slope(&sensitivity);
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
        let mut point = Vec::new();
        if let Some(advice) = &mut plan.advice {
            let last = advice
                .guides
                .last()
                .cloned()
                .unwrap_or_else(|| vec![0.0; advice.routes.link_count()]);
            advice.guides.resize(advice.guides.len().max(self.days.end - 1), last);
            point = advice.guides[self.days.start - 1..self.days.end - 1].concat();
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
        if let Some(advice) = &mut plan.advice {
            for guide in &mut advice.guides[self.days.start - 1..self.days.end - 1] {
                let links = guide.len();
                guide.copy_from_slice(take(links));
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

    fn slope(&self, sensitivity: &Sensitivity) -> Slope {
        // A guide lowers the logits that it is summed into, so it moves with the gradient.
        let mut direction: Vec<_> =
            sensitivity.by_flow.iter().flatten().map(|slope| -slope).collect();
        if let Some(Budget { conditions, .. }) = self.budget {
            // Every pair has the same unit, so that at the best point a recruit is worth the same everywhere.
            let trip_cost = conditions.equilibrium_cost / conditions.trips.iter().sum::<f64>();
            let unit = trip_cost * self.days.len() as f64;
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
        let shares = |level: f64| {
            logits.iter().map(move |logit| self.ceiling / (1.0 + (level - logit).exp()))
        };
        let overspent = |level| {
            shares(level)
                .zip(&self.conditions.trips)
                .map(|(share, trips)| (share - self.share) * trips)
                .sum()
        };
        let low = logits.iter().copied().fold(f64::MAX, f64::min) - SATURATED;
        let high = logits.iter().copied().fold(f64::MIN, f64::max) + SATURATED;
        // There is no level if the budget is nothing, or all that the ceiling allows.
        root(overspent, low, high)
            .map_or_else(|| vec![self.share; logits.len()], |level| shares(level).collect())
    }
}
