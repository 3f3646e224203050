//! A fleet that learns as drivers do, but from marginal costs in place of its own.

use super::marginal_costs::MarginalCosts;
use crate::behaviour::Population;
use crate::behaviour::block::Feedback;
use crate::behaviour::choice_set::ChoiceSetUpdate;
use crate::behaviour::learners::Learners;
use crate::control::policy::{Morning, Policy};
use crate::math::random::Draws;
use crate::routing::Routes;
use crate::support::error::Result;

/// The part of the first split that is spread evenly over the known routes.
const SPREAD: f64 = 0.02;
/// The most that a new route gets on its first day.
const ENTRY_CAP: f64 = 0.1;

/// It starts from the optimum's split, and does so again whenever the conditions change.
#[derive(Default)]
pub struct Marginal {
    costs: MarginalCosts,
    /// With the days that it has learnt from.
    fleet: Option<(Learners, usize)>,
}

impl Policy for Marginal {
    fn route(&mut self, morning: Morning) -> Result<Routes> {
        let (world, conditions) = (morning.simulation.world(), morning.simulation.conditions());
        let populations = [Population::default()];
        let (fleet, days) = match self.costs.observe(&morning).zip(self.fleet.take()) {
            Some(([_, marginal], (mut fleet, days))) => {
                let (costs, population, day) =
                    (marginal.for_routes(&fleet.routes), &populations[0], days + 1);
                let feedback = Feedback {
                    population,
                    costs: &costs,
                    observed: None,
                    day,
                    rate: population.rate.on(day),
                };
                fleet.step(&populations, &[feedback], Draws::default(), None);
                if world.discover {
                    costs.discover(&world.game, &mut fleet.routes);
                }
                let entry_share = (1.0 / (day + 1) as f64).min(ENTRY_CAP);
                let update = ChoiceSetUpdate {
                    populations: &populations,
                    entry_share,
                    may_forget: true,
                    phase_change: None,
                };
                fleet.update_choice_sets(update, &conditions.trips);
                (fleet, day)
            }
            None => {
                let mut routes = conditions.union();
                routes.absorb(&conditions.optimum.routes(), 1.0);
                (Learners::new(&populations, &[&routes.carrying(SPREAD, |_| 1.0)]), 0)
            }
        };
        let routes = fleet.route_flows(&populations, &[0], &conditions.trips);
        self.fleet = Some((fleet, days));
        Ok(routes.carrying(0.0, morning.volume()))
    }

    fn observes_externalities(&self) -> bool {
        true
    }
}
