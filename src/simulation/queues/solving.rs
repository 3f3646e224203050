//! The equilibrium and the optimum of a day on vehicles, as the day loop needs them.

use std::sync::Arc;

use super::departures::{Travellers, by_pair};
use super::loader::{QueueLoader, WITHIN_LIMITS};
use super::{dispatch, driven, traffic};
use crate::behaviour::Population;
use crate::equilibrium::dynamic::optimum::{self, Limits, Optimum};
use crate::equilibrium::dynamic::{self, Problem};
use crate::equilibrium::{Class, Solution, Target};
use crate::model::cost::LinkCosts;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::simulation::conditions::{Conditions, DayInputs, DynamicSolution, DynamicSolutions};
use crate::simulation::user_class::UserClass;
use crate::support::progress::Progress;
use crate::vehicles::{Fleet, Vehicle};

impl QueueLoader {
    pub(super) fn solve_day(
        &self,
        game: &Game,
        populations: &[Population],
        inputs: DayInputs,
        target: Target,
        progress: &dyn Progress,
    ) -> Conditions {
        let volumes = inputs.volumes(populations);
        let DayInputs { costs, trips, incidents } = inputs;
        let shortest = game.all_or_nothing(&costs.free_flow());
        let mut travellers =
            Travellers::new(game.demand(), &trips, populations, &self.timing, self.draws);
        travellers.send_along(&shortest);

        let class_costs = Self::class_costs(populations, &costs);
        let problem = self.problem(game, &incidents, &class_costs, self.draws);
        let (fleet, report) =
            (std::mem::take(&mut travellers.fleet), |done| progress.update("equilibrium", done));
        let equilibrium = dynamic::solve(&problem, fleet, dynamic::Start::Cold, target, report)
            .expect(WITHIN_LIMITS);
        let planner_costs = Self::planner_costs(populations, &costs);
        let problem = Problem { classes: &planner_costs, ..problem };
        let (fleet, report) = (equilibrium.fleet.clone(), |done| progress.update("optimum", done));
        let max_shift_s =
            if fleet.chooses_departures() { f64::INFINITY } else { self.timing.shifts.max_s };
        let Optimum { solution: optimum, externalities, lower_bound } =
            optimum::solve(&problem, fleet, Limits { max_shift_s, ..Limits::default() }, report)
                .expect(WITHIN_LIMITS);

        let (day, classes) = ((game, &costs, populations), UserClass::of(populations));
        let everyone = [UserClass {
            value_of_time: 1.0,
            vehicles: None,
            departure_choice: None,
            members: (0..populations.len()).collect(),
        }];
        let ranks = ranks(trips.len(), &equilibrium.fleet, &travellers.pairs);
        let (equilibrium, optimum) = rayon::join(
            || self.summarise(day, &travellers, (equilibrium, &classes), &shortest),
            || self.summarise(day, &travellers, (optimum, &everyone), &shortest),
        );
        let dynamic = DynamicSolutions {
            equilibrium: equilibrium.1,
            optimum: optimum.1,
            externalities: Arc::new(externalities),
            lower_bound,
            pairs: travellers.pairs,
            ranks,
        };
        Conditions {
            costs,
            trips,
            volumes,
            incidents,
            unsampled: None,
            equilibrium: equilibrium.0,
            optimum: optimum.0,
            equilibrium_cost: equilibrium.2,
            optimum_cost: optimum.2,
            least_potential: None,
            elastic_optimum: None,
            dynamic: Some(dynamic),
        }
    }

    /// A solver's result as routes by pair and period, and as vehicles. `shortest` has a route for
    /// the pairs that have no vehicle today.
    fn summarise(
        &self,
        (game, costs, populations): (&Game, &LinkCosts, &[Population]),
        travellers: &Travellers,
        (solved, classes): (dynamic::Solution, &[UserClass]),
        shortest: &Routes,
    ) -> (Solution, DynamicSolution, f64) {
        let dynamic::Solution { fleet, loading, profiles, relative_gap, loadings, .. } = solved;
        let mean_trip_seconds = dynamic::mean_trip_seconds(&fleet, &loading);
        let mean_schedule_cost_seconds = dynamic::mean_schedule_cost_seconds(&fleet, &loading);
        let travellers = Travellers {
            fleet,
            pairs: travellers.pairs.clone(),
            members: travellers.members.clone(),
        };
        let traffic = traffic::add_up(
            (self.roads(), &self.timing),
            (game, costs, populations),
            travellers,
            (loading, profiles),
            None,
        );
        let day = Arc::into_inner(traffic.vehicles.expect("this loader has vehicles"))
            .expect("it was just made");
        let (demand, dummies) = (game.demand(), game.network().dummy_links());
        let class = |(index, class): (usize, &UserClass)| {
            let is_member =
                |vehicle: &Vehicle| classes.len() == 1 || usize::from(vehicle.class) == index;
            let mut routes =
                driven::routes_of((demand, dummies), (&day.fleet, &day.pairs), is_member);
            let is_idle = |pair: usize| day.pairs.binary_search(&(pair as u32)).is_err();
            routes.extend(|pair| {
                is_idle(pair).then(|| (shortest.of_pair(pair).swap_remove(0).0, 0.0))
            });
            Class { routes, surcharge: class.surcharge(costs, None) }
        };
        let classes = classes.iter().enumerate().map(class).collect();
        let solution = Solution {
            classes,
            link_flows: traffic.link_flows,
            relative_gap,
            rounds: loadings,
            has_most_likely_routes: false,
        };
        let mean = |[selfish, controlled]: [[f64; 2]; 2]| {
            let cars = selfish[0] + controlled[0];
            (cars > 0.0).then(|| (selfish[1] + controlled[1]) / cars)
        };
        let total_cost = day.total_cost();
        let by_vehicle = DynamicSolution {
            unfinished: day.unfinished(),
            forced: day.loading.forced,
            mean_trip_seconds,
            mean_schedule_cost_seconds,
            mean_costs: day.costs_by_pair(demand.pairs().len()).into_iter().map(mean).collect(),
            fleet: day.fleet,
            costs: day.costs,
        };
        (solution, by_vehicle, total_cost)
    }
}

/// See [`DynamicSolutions::ranks`].
fn ranks(pair_count: usize, fleet: &Fleet, pairs: &[u32]) -> Vec<Vec<u32>> {
    let mut ranks = vec![Vec::new(); pair_count];
    for (pair, own) in by_pair(pairs).filter(|(_, own)| own.len() > 1) {
        let (count, routes) = (own.len(), driven::distinct_routes(fleet, own, true).1);
        let (mut order, interleaved): (Vec<_>, _) =
            ((0..count).collect(), dispatch::interleaving(count));
        order.sort_unstable_by_key(|&vehicle| (routes[vehicle], interleaved(vehicle)));
        ranks[pair] = vec![0; count];
        order.into_iter().zip(0..).for_each(|(vehicle, rank)| ranks[pair][vehicle] = rank);
    }
    ranks
}
