//! Lets the trips answer their costs, on either loader.
//!
//! A pair's cost is what its cheapest route costs an uncontrolled driver, tolls included. Its trips
//! grow alike in all its periods, and the new ones are uncontrolled.

use std::sync::Arc;

use super::conditions::{Conditions, DayInputs};
use super::costs::DayCosts;
use super::days::Simulation;
use super::loader::Settled;
use super::steady::STEADY_BALANCE;
use super::timeline::Timeline;
use super::world::{Start, World};
use crate::equilibrium::Target;
use crate::math::random::Draws;
use crate::model::elasticity::{Elasticity, Pivot};
use crate::support::progress::Progress;

/// On vehicles, demand is balanced to this part of the trips, in at most so many settlings.
const VEHICLE_BALANCE: (f64, usize) = (2e-3, 12);

/// What came of the trips' answer to their costs.
#[derive(Debug, Clone, Copy)]
pub struct NewTrips {
    /// The total cost before they answered.
    pub fixed_cost: f64,
    /// How many more cars travel, and what their trips are worth. Both can be negative.
    pub cars: f64,
    pub benefit: f64,
    /// By what part the trips are still off those that their costs call for.
    pub imbalance: f64,
}

impl Simulation {
    /// Settles the traffic and the trips together. `settle` settles a simulation with given trips.
    pub(crate) fn settle_elastic(
        &self,
        elasticity: Elasticity,
        settle: impl FnMut(&mut Self) -> Settled,
    ) -> (Settled, NewTrips) {
        let (_, settled, new_trips) =
            self.answer(elasticity, &self.costs_without_control(), settle);
        (settled, new_trips)
    }

    /// Each whole pair's cost at today's equilibrium.
    fn costs_without_control(&self) -> Vec<f64> {
        let mut untolled = self.clone();
        untolled.is_tolled = false;
        untolled.enter_phase();
        untolled.pair_costs(&self.conditions().costs_at_equilibrium())
    }

    /// Each whole pair's least cost, as a mean over its periods and its classes.
    fn pair_costs(&self, costs: &DayCosts) -> Vec<f64> {
        let (world, Conditions { trips, volumes, .. }) = (&self.world, self.conditions());
        let mut paid = vec![0.0; trips.len()];
        for (charged, costs) in self.classes.iter().zip(self.class_costs(costs)) {
            for (pair, least) in costs.least(&world.game).into_iter().enumerate() {
                let cars = trips[pair] * charged.class.weight(&world.populations, pair);
                paid[pair] += if cars > 0.0 { cars * least } else { 0.0 };
            }
        }
        let [paid, cars] =
            [&paid, volumes].map(|values| world.game.demand().over_periods(|pair| values[pair]));
        paid.iter()
            .zip(cars)
            .map(|(paid, cars)| if cars > 0.0 { paid / cars } else { 0.0 })
            .collect()
    }

    /// Today's trips are those that would be made at the `reference` costs. Returns the trips that
    /// are made, with their traffic.
    fn answer(
        &self,
        elasticity: Elasticity,
        reference: &[f64],
        mut settle: impl FnMut(&mut Self) -> Settled,
    ) -> (Vec<f64>, Settled, NewTrips) {
        let (demand, Conditions { trips, volumes, .. }) =
            (self.world.game.demand(), self.conditions());
        let cars = demand.over_periods(|pair| volumes[pair]);
        let controlled =
            demand.over_periods(|pair| volumes[pair] * self.learners.controlled_share(pair));
        let pivot = |pair: usize| Pivot {
            trips: cars[pair],
            cost: reference[pair],
            captive: controlled[pair] / cars[pair].max(f64::MIN_POSITIVE),
        };
        let (pivots, mut fixed_cost): (Vec<_>, _) = ((0..cars.len()).map(pivot).collect(), None);
        let limits = if self.world.has_vehicles() { VEHICLE_BALANCE } else { STEADY_BALANCE };
        let (growth, (trips, settled, costs), imbalance) =
            elasticity.balance(&pivots, limits, |growth| {
                let (mut grown, growth) = (self.clone(), demand.in_each_period(growth));
                let trips: Vec<_> =
                    trips.iter().zip(&growth).map(|(trips, growth)| trips * growth).collect();
                // The recruits stay as many as they were.
                for (share, growth) in grown.learners.recruited.iter_mut().flatten().zip(&growth) {
                    *share =
                        (*share / growth).min(1.0 / self.learners.active.max(f64::MIN_POSITIVE));
                }
                grown.answered = Some(trips.clone());
                let settled = settle(&mut grown);
                fixed_cost.get_or_insert(settled.total_cost);
                let costs = self
                    .pair_costs(&settled.traffic.as_ref().expect("settling gives traffic").costs());
                (costs.clone(), (trips, settled, costs))
            });

        // Whole vehicles differ a little from the trips, and each of those is worth what it costs.
        let mut driven: Vec<_> =
            cars.iter().zip(&growth).map(|(cars, growth)| cars * growth).collect();
        if let Some(day) = settled.traffic.as_ref().and_then(|traffic| traffic.vehicles.as_ref()) {
            let sums = day.costs_by_pair(trips.len());
            driven = demand.over_periods(|pair| sums[pair][0][0] + sums[pair][1][0]);
        }
        let benefit = |pair: usize| {
            elasticity.benefit(&pivots[pair], growth[pair])
                + (driven[pair] - cars[pair] * growth[pair]) * costs[pair]
        };
        let new_trips = NewTrips {
            fixed_cost: fixed_cost.unwrap_or(settled.total_cost),
            cars: driven.iter().sum::<f64>() - cars.iter().sum::<f64>(),
            benefit: (0..cars.len()).map(benefit).sum(),
            imbalance,
        };
        (trips, settled, new_trips)
    }
}

/// The timeline in which each phase has the trips that its events leave. The demand's own trips are
/// those that are made on a day without events.
pub fn answer_events(
    world: &World,
    (target, draws): (Target, Draws),
    progress: &dyn Progress,
) -> Timeline {
    let World { game, populations, timeline, .. } = world;
    let has_events = timeline.phases().iter().any(|phase| phase.has_events);
    let Some(elasticity) = game.demand().elasticity().filter(|_| has_events) else {
        return timeline.clone();
    };
    let solve =
        |inputs| Arc::new(timeline.loader().solve(game, populations, inputs, target, progress));
    let simulation = |conditions: Arc<Conditions>| {
        let held = World {
            timeline: timeline.holding(conditions),
            start: Start::Equilibrium,
            ..world.clone()
        };
        Simulation::new(Arc::new(held), draws)
    };
    let plain = timeline.phases().iter().find(|phase| !phase.has_events);
    let plain = plain.map_or_else(|| solve(DayInputs::of(game)), |phase| phase.conditions.clone());
    let reference = simulation(plain).costs_without_control();
    timeline.map_events(|conditions| {
        let settle = |own: &mut Simulation| own.settle(None, target, &[draws]).swap_remove(0);
        let (trips, ..) = simulation(conditions.clone()).answer(elasticity, &reference, settle);
        solve(DayInputs {
            costs: conditions.costs.clone(),
            trips,
            incidents: conditions.incidents.clone(),
        })
    })
}
