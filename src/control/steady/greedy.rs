//! Minimises each day's total cost, given that day's selfish flow.

use super::{is_small, stake};
use crate::control::open_loop::{LargestLatencyFirst, Scale};
use crate::control::policy::{Morning, Policy};
use crate::equilibrium::{Class, Problem, Target, solve_from};
use crate::math::vector::dot;
use crate::model::cost::Objective;
use crate::routing::Routes;
use crate::simulation::Routing;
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
        let Class { routes, surcharge } = solution.classes.swap_remove(0);
        match surcharge.filter(|_| morning.control.max_detour.is_some()) {
            Some(later_costs) => best_within_limit(morning, routes, &later_costs),
            None => Ok(routes),
        }
    }
}

/// A limit on detours moves some of the flow afterwards, and can leave another policy's routes the
/// better ones. So a planner's feedback takes whichever of the three then costs least.
fn best_within_limit(morning: Morning, own: Routes, later_costs: &[f64]) -> Result<Routes> {
    let (active, max_detour) = (morning.active(), morning.control.max_detour);
    let Morning { simulation, control, plan, yesterday, .. } = morning;
    let mut candidates = vec![own];
    for rival in [&mut LargestLatencyFirst as &mut dyn Policy, &mut Scale] {
        candidates.push(rival.route(Morning {
            simulation,
            control,
            plan,
            yesterday,
            previous: None,
        })?);
    }
    let priced = |mut routes: Routes| {
        let traffic = simulation.trial(Some(Routing { active, routes: &mut routes, max_detour }));
        (traffic.total_cost() + dot(&traffic.link_flows, later_costs), routes)
    };
    let best = candidates.into_iter().map(priced).min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.expect("there are three").1)
}
