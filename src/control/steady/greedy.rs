//! Minimises each day's total cost, given that day's selfish flow.

use super::{is_small, stake};
use crate::control::policy::{Morning, Policy};
use crate::equilibrium::{Class, Problem, Target, solve_from};
use crate::model::cost::Objective;
use crate::routing::Routes;
use crate::support::error::Result;

/// On a large demand, a day may cost this part of the gap from equilibrium to optimum too much.
const LARGE_ACCURACY: f64 = 5e-5;

pub struct Greedy {
    /// The gap to which each day is solved.
    pub gap: f64,
}

impl Default for Greedy {
    /// That gap is far below a hundredth of a point of its score.
    fn default() -> Self {
        Self { gap: 1e-7 }
    }
}

impl Policy for Greedy {
    fn route(&mut self, mut morning: Morning) -> Result<Routes> {
        let (active, previous) = (morning.active(), morning.previous.take());
        let selfish = morning.simulation.selfish_flows(active);
        let background = morning.simulation.total_flows(&selfish, None);
        let (world, conditions) = (morning.simulation.world(), morning.simulation.conditions());
        let start = previous.unwrap_or_else(|| {
            let mut routes = conditions.optimum.main_routes();
            routes.absorb(&conditions.union(), 0.0);
            routes
        });
        let problem = Problem::new(&conditions.costs, Objective::System).beside(&background);
        let problem = Problem { discover: world.discover, ..problem };
        let surcharge = morning.plan.later_costs.get(morning.simulation.day() - 1).cloned();
        let start = vec![Class { routes: start.carrying(0.0, morning.volume()), surcharge }];
        let enough = LARGE_ACCURACY * stake(conditions) / conditions.equilibrium_cost;
        let gap = if is_small(world) { self.gap } else { self.gap.max(enough) };
        let mut solution = solve_from(&world.game, problem, start, Target::gap(gap), |_| {});
        Ok(solution.classes.swap_remove(0).routes)
    }
}
