//! The limit on detours, as a penalty in the planner's objective.
//!
//! A controlled trip pays `WEIGHT v² / (v + SOFTNESS scale)`, where `v` is what its route costs
//! above the limit, and `scale` is its pair's usual cost. What little is left over the limit is
//! moved on the day.

use super::sensitivity::Sensitivity;
use crate::control::plan::Plan;
use crate::control::routing_plan::{BlockEvaluator, PlanEvaluator};
use crate::control::settings::Control;
use crate::math::lanes::Lanes;
use crate::math::vector::sum_of;
use crate::simulation::World;

const WEIGHT: f64 = 10.0;
const SOFTNESS: f64 = 0.01;

/// Sums the penalty over days.
pub struct DetourPenalty {
    limit: f64,
    blocks: Vec<BlockPenalty>,
}

/// Per route, summed over the days.
struct BlockPenalty {
    flows: Vec<Lanes>,
    penalties: Vec<Lanes>,
}

impl DetourPenalty {
    /// There is none without a limit. Nor is there on a sample, whose routes' weights are not its
    /// own to change.
    pub fn of(control: &Control, world: &World, evaluator: &PlanEvaluator) -> Option<Self> {
        let limit = control.max_detour.filter(|_| !world.is_sample())?;
        let empty = |block: &BlockEvaluator| BlockPenalty {
            flows: block.choices.table(),
            penalties: block.choices.table(),
        };
        Some(Self { limit, blocks: evaluator.blocks.iter().map(empty).collect() })
    }

    /// Adds the day that the evaluator has split, and returns the gradient in its link costs.
    pub fn add_day(
        &mut self,
        evaluator: &PlanEvaluator,
        link_costs: &[f64],
        active: f64,
    ) -> Vec<f64> {
        let (limit, mut scratch) = (self.limit, Vec::new());
        sum_of(self.blocks.iter_mut().zip(&evaluator.blocks).map(|(sums, block)| {
            let (mut costs, mut by_cost) = (block.choices.table(), block.choices.table());
            block.choices.sum_along(link_costs, &mut scratch, &mut costs);
            for (bundle, rows) in block.choices.bundles().enumerate() {
                let least = Lanes::least(&costs[rows.clone()]);
                let scale = Lanes::ONE / block.inverse_scales[bundle].max(Lanes::splat(1e-100));
                let (soft, mut total_slope) = (scale * SOFTNESS, Lanes::ZERO);
                for row in rows.clone() {
                    // Capped, as a closed route is over the limit by no end.
                    let over = (costs[row] - least * limit).max(Lanes::ZERO).min(scale * 1e3);
                    let (part, flow) =
                        (over / (over + soft), block.shares[row] * (active * WEIGHT));
                    let flow = flow * block.volumes.choosing[bundle];
                    sums.flows[row] += flow / WEIGHT;
                    sums.penalties[row] += flow * over * part;
                    by_cost[row] = flow * part * (Lanes::splat(2.0) - part);
                    total_slope += by_cost[row];
                }
                // The limit rises with the cost of the first of the cheapest routes.
                for row in rows {
                    let others = total_slope.where_positive(costs[row] - least);
                    by_cost[row] -= (total_slope - others) * limit;
                    total_slope = others;
                }
            }
            block.choices.load(&by_cost, &mut scratch).to_vec()
        }))
    }

    /// Adds the penalty and its gradients in the shares and the weights, and returns the penalty.
    pub fn add_to(self, result: &mut Sensitivity, evaluator: &PlanEvaluator, plan: &Plan) -> f64 {
        let (mut total, routing) = (0.0, plan.routing());
        let blocks = self.blocks.iter().zip(&evaluator.blocks).zip(&routing.routes.blocks);
        for ((sums, evaluator), block) in blocks {
            for (local, pair) in block.pairs().enumerate() {
                let Some(slot) = evaluator.choices.slot(local) else {
                    result.by_route.push(0.0);
                    continue;
                };
                let routes = slot.values(&sums.penalties).zip(slot.values(&sums.flows));
                result.by_route.extend(routes.map(|(paid, flow)| paid / flow.max(1e-300)));
                let paid: f64 = slot.values(&sums.penalties).sum();
                if let Some(slope) = result.by_share.get_mut(pair) {
                    *slope += paid / plan.shares[pair].max(1e-300);
                }
                total += paid;
            }
        }
        result.cost += total;
        total
    }
}
