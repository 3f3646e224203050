//! The policies that need no feedback, and so are the same on both loaders.

use rayon::prelude::*;

use super::policy::{Morning, Policy};
use super::routing_plan::PlanEvaluator;
use crate::routing::Routes;
use crate::simulation::Conditions;
use crate::support::error::Result;

/// Routes tie if their costs differ by less than this part.
const TIE: f64 = 1e-6;

/// Splits the recruits as at the optimum (SCALE, in Roughgarden's *Stackelberg Scheduling
/// Strategies*).
pub struct Scale;

impl Policy for Scale {
    fn route(&mut self, morning: Morning) -> Result<Routes> {
        let optimum = morning.simulation.conditions().optimum.routes().into_owned();
        Ok(optimum.carrying(0.0, morning.volume()))
    }
}

/// Fills the optimum's routes up to its flows, from the costliest down (largest latency first, in
/// the same paper). Routes that tie fill together, each in proportion to its flow.
pub struct LargestLatencyFirst;

impl Policy for LargestLatencyFirst {
    fn route(&mut self, morning: Morning) -> Result<Routes> {
        Ok(largest_latency_first(morning.simulation.conditions(), morning.volume()))
    }
}

/// Those flows, for so many cars on each pair.
pub fn largest_latency_first(
    conditions: &Conditions,
    volume: impl Fn(usize) -> f64 + Sync,
) -> Routes {
    let (mut routes, costs) =
        (conditions.optimum.routes().into_owned(), conditions.costs_at_optimum());
    routes.blocks.par_iter_mut().for_each(|block| {
        let (costs, mut order) = (costs.of_block(block), Vec::new());
        for (local, pair) in block.pairs().enumerate() {
            order.clear();
            order.extend(block.span(local));
            order.sort_by(|&a, &b| costs[b].total_cmp(&costs[a]));
            let mut left = volume(pair);
            for tied in order.chunk_by(|&a, &b| costs[a] <= (1.0 + TIE) * costs[b]) {
                let room: f64 = tied.iter().map(|&route| block.routes[route].flow).sum();
                let part = if room > left { left / room } else { 1.0 };
                tied.iter().for_each(|&route| block.routes[route].flow *= part);
                left = (left - room).max(0.0);
            }
        }
    });
    routes
}

/// Follows the routes that the plan has for each day.
#[derive(Default)]
pub struct FollowPlan {
    evaluator: Option<PlanEvaluator>,
}

impl Policy for FollowPlan {
    fn route(&mut self, mut morning: Morning) -> Result<Routes> {
        let previous = morning.previous.take();
        let advice = morning.plan.advice.as_ref().expect("only a plan with routes is followed");
        let (day, costs) = (morning.simulation.day(), &morning.simulation.conditions().costs);
        if let Some(lasting) = advice.lasting.as_ref().filter(|_| day > advice.guides.len()) {
            return Ok(lasting.clone().splits(day, costs).scaled(morning.volume()));
        }
        let evaluator = self.evaluator.get_or_insert_with(|| PlanEvaluator::new(advice));
        let mut routes = previous.unwrap_or_else(|| advice.routes.clone());
        evaluator.split(advice, day, costs);
        evaluator.write(&mut routes, morning.volume());
        Ok(routes)
    }
}
