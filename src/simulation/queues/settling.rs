//! Holds the recruits' routes while the other vehicles find their equilibrium.

use rayon::prelude::*;

use super::departures::Travellers;
use super::detour_limit::MOST_TRIAL_REPAIRS;
use super::loader::{QueueLoader, WITHIN_LIMITS};
use super::{dispatch, traffic};
use crate::equilibrium::Target;
use crate::equilibrium::dynamic::{self, Problem};
use crate::math::random::Draws;
use crate::simulation::loader::{Choices, Routing, Settled};
use crate::vehicles::Fleet;

/// Settling spends this many loadings, with control and without, so that the two compare.
const SETTLING_LOADINGS: usize = 16;

impl QueueLoader {
    pub(super) fn settle_day(
        &self,
        choices: Choices,
        routing: Option<Routing>,
        target: Target,
        draws: &[Draws],
    ) -> Vec<Settled> {
        let choices = Choices { measures_externalities: false, ..choices };
        let Choices { game, populations, conditions, .. } = choices;
        let classes = Self::class_costs(populations, &conditions.costs);
        let tolls = conditions
            .dynamic
            .as_ref()
            .filter(|_| choices.is_tolled)
            .map(|solved| &*solved.externalities);
        let limit = routing.as_ref().and_then(|routing| routing.max_detour);
        // Detours change as the others move, so a limit on them is restored now and then.
        let stages = if limit.is_some() { 3 } else { 1 };
        let loadings = Target {
            gap: 0.0,
            max_rounds: match populations[0].departure_choice {
                // Each stage shakes the departures up, and needs all its loadings to calm them.
                Some(_) => target.max_rounds.min(dynamic::DEPARTURE_LOADINGS),
                None => target.max_rounds.min(SETTLING_LOADINGS).div_ceil(stages),
            },
        };
        let settle = |&draws: &Draws| {
            let problem =
                Problem { tolls, ..self.problem(game, &conditions.incidents, &classes, draws) };
            let mut travellers = self.vehicles(&choices, routing.as_ref(), draws);
            // Learners who choose their departures may have circled far from any equilibrium.
            if let Some(solved) =
                conditions.dynamic.as_ref().filter(|_| travellers.fleet.chooses_departures())
            {
                dispatch::return_to_usual(&mut travellers, solved);
            }
            let Travellers { mut fleet, pairs, members } = travellers;
            for stage in 1.. {
                let solved =
                    dynamic::solve(&problem, fleet, dynamic::Start::Warm, loadings, |_| {})
                        .expect(WITHIN_LIMITS);
                let travellers = Travellers {
                    fleet: solved.fleet,
                    pairs: pairs.clone(),
                    members: members.clone(),
                };
                let day = (game, &conditions.costs, populations);
                let mut traffic = traffic::add_up(
                    (self.roads(), &self.timing),
                    day,
                    travellers,
                    (solved.loading, solved.profiles),
                    None,
                );
                limit.inspect(|&limit| {
                    _ = self.keep_limit(
                        &choices,
                        &members,
                        &mut traffic,
                        (limit, MOST_TRIAL_REPAIRS),
                    )
                });
                if stage == stages {
                    let (total_cost, relative_gap) = (traffic.total_cost(), solved.relative_gap);
                    return Settled { total_cost, relative_gap, traffic: Some(traffic) };
                }
                fleet = Fleet::clone(&traffic.vehicles.expect("this loader has vehicles").fleet);
            }
            unreachable!("the last stage returns")
        };
        draws.par_iter().with_max_len(1).map(settle).collect()
    }
}
