//! The static model: steady flows, priced by each link's delay function.

use super::conditions::{Conditions, DayInputs, ElasticOptimum};
use super::loader::{Choices, Loader, Routing, Settled};
use super::traffic::Traffic;
use super::user_class::{ChargedClass, UserClass};
use crate::behaviour::Population;
use crate::equilibrium::{
    Class, Problem, Solution, Target, limit_detours, solve_from, solve_most_likely,
};
use crate::math::random::Draws;
use crate::math::vector::sum_of;
use crate::model::cost::{LinkCosts, Objective};
use crate::model::elasticity::{Elasticity, Pivot};
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::support::progress::Progress;

/// Elastic demand is balanced to this part of the trips, in at most so many solves.
pub(super) const STEADY_BALANCE: (f64, usize) = (1e-7, 200);

/// Loads steady flows.
#[derive(Debug, Clone, Copy)]
pub struct SteadyLoader;

/// Each link's flow: that of the populations, of the controlled, and of any pairs left out.
pub(super) fn total_flows(
    conditions: &Conditions,
    selfish: &[Vec<f64>],
    controlled: Option<&[f64]>,
) -> Vec<f64> {
    let mut flows = sum_of(selfish.iter().map(Vec::as_slice).chain(controlled));
    for (flow, rest) in flows.iter_mut().zip(conditions.unsampled.iter().flatten()) {
        *flow = (*flow + rest).max(0.0);
    }
    flows
}

pub(super) fn traffic(
    conditions: &Conditions,
    selfish: Vec<Vec<f64>>,
    controlled: Option<&[f64]>,
) -> Traffic {
    let link_flows = total_flows(conditions, &selfish, controlled);
    let link_costs = conditions.costs.at(&link_flows);
    Traffic { selfish, link_flows, link_costs, ..Traffic::default() }
}

impl SteadyLoader {
    /// The equilibrium, with a class for those who see the same costs, or the optimum. `start` has
    /// a route for each pair.
    pub(crate) fn solve_for(
        objective: Objective,
        (game, populations, inputs): (&Game, &[Population], &DayInputs),
        start: Routes,
        target: Target,
        progress: &dyn Progress,
    ) -> Solution {
        let DayInputs { costs, trips, .. } = inputs;
        let (stage, classes) = if objective == Objective::System {
            let volumes = inputs.volumes(populations);
            ("optimum", vec![start.carrying(0.0, |pair| volumes[pair]).into()])
        } else {
            let class = |(class, routes): (&UserClass, Routes)| Class {
                routes: routes.carrying(0.0, |pair| trips[pair] * class.weight(populations, pair)),
                surcharge: class.surcharge(costs, None),
            };
            let classes = UserClass::of(populations);
            ("equilibrium", classes.iter().zip(vec![start; classes.len()]).map(class).collect())
        };
        let report = |done| progress.update(stage, done);
        solve_most_likely(game, Problem::new(costs, objective), classes, target, report)
    }
}

/// At the optimum of welfare, each pair makes the trips that are worth their marginal cost.
fn elastic_optimum(
    game: &Game,
    (costs, volumes): (&LinkCosts, &[f64]),
    [equilibrium, optimum]: [&Solution; 2],
    elasticity: Elasticity,
    target: Target,
) -> ElasticOptimum {
    let least = |objective, flows: &[f64]| game.shortest_costs(&costs.prices(objective, flows));
    let pivot = |(&trips, cost): (&f64, f64)| Pivot { trips, cost, captive: 0.0 };
    let pivots: Vec<_> =
        volumes.iter().zip(least(Objective::User, &equilibrium.link_flows)).map(pivot).collect();
    let mut routes = optimum.main_routes();
    let (growth, link_flows, _) = elasticity.balance(&pivots, STEADY_BALANCE, |growth| {
        let start = routes.clone().carrying(0.0, |pair| growth[pair] * volumes[pair]);
        let mut solution = solve_from(
            game,
            Problem::new(costs, Objective::System),
            vec![start.into()],
            target,
            |_| {},
        );
        routes = solution.classes.swap_remove(0).routes;
        (least(Objective::System, &solution.link_flows), solution.link_flows)
    });
    let benefit: f64 =
        pivots.iter().zip(growth).map(|(pivot, growth)| elasticity.benefit(pivot, growth)).sum();
    ElasticOptimum { net_cost: costs.total(&link_flows) - benefit, link_flows }
}

impl Loader for SteadyLoader {
    fn solve(
        &self,
        game: &Game,
        populations: &[Population],
        inputs: DayInputs,
        target: Target,
        progress: &dyn Progress,
    ) -> Conditions {
        let volumes = inputs.volumes(populations);
        let start = game.all_or_nothing(&inputs.costs.free_flow());
        let run = |objective| {
            Self::solve_for(
                objective,
                (game, populations, &inputs),
                start.clone(),
                target,
                progress,
            )
        };
        let (equilibrium, optimum) =
            rayon::join(|| run(Objective::User), || run(Objective::System));
        let elastic_optimum = game.demand().elasticity().map(|elasticity| {
            elastic_optimum(
                game,
                (&inputs.costs, &volumes),
                [&equilibrium, &optimum],
                elasticity,
                target,
            )
        });
        let DayInputs { costs, trips, incidents } = inputs;
        Conditions {
            elastic_optimum,
            equilibrium_cost: costs.total(&equilibrium.link_flows),
            optimum_cost: costs.total(&optimum.link_flows),
            least_potential: Some(equilibrium.potential(&costs)),
            costs,
            trips,
            volumes,
            incidents,
            unsampled: None,
            equilibrium,
            optimum,
            dynamic: None,
        }
    }

    fn load(&self, choices: Choices, routing: Option<Routing>) -> Traffic {
        let Choices { game, conditions, learners, .. } = choices;
        let selfish = learners.link_flows();
        let controlled = routing.map(|Routing { routes, max_detour, .. }| {
            if let Some(limit) = max_detour {
                let others = total_flows(conditions, &selfish, None);
                let problem = Problem::new(&conditions.costs, Objective::User).beside(&others);
                limit_detours(game, problem, routes, limit);
            }
            routes.link_flows()
        });
        traffic(conditions, selfish, controlled.as_deref())
    }

    fn settle(
        &self,
        choices: Choices,
        routing: Option<Routing>,
        target: Target,
        _: &[Draws],
    ) -> Vec<Settled> {
        let Choices { game, populations, classes, conditions, trips, learners, is_tolled, .. } =
            choices;
        let settled = |flows: &[f64], relative_gap| {
            let traffic = Traffic {
                link_flows: flows.into(),
                link_costs: conditions.costs.at(flows),
                ..Traffic::default()
            };
            vec![Settled { total_cost: traffic.total_cost(), relative_gap, traffic: Some(traffic) }]
        };
        if routing.is_none() && !is_tolled && trips == conditions.trips {
            return settled(&conditions.equilibrium.link_flows, 0.0);
        }
        let class = |ChargedClass { class, surcharge }: &ChargedClass| Class {
            routes: learners.route_flows(populations, &class.members, trips),
            surcharge: surcharge.clone(),
        };
        let held = routing.map(|routing| routing.routes.link_flows());
        let problem = Problem::new(&conditions.costs, Objective::User);
        let problem = Problem { background: held.as_deref(), ..problem };
        let solution =
            solve_from(game, problem, classes.iter().map(class).collect(), target, |_| {});
        settled(&solution.link_flows, solution.relative_gap)
    }
}
