//! The choice of when to leave, within a step towards the equilibrium.
//!
//! Moving vehicles to their best departures alone circles round the equilibrium of even one
//! bottleneck (Iryo, 2008): a vehicle that joins a queue delays all who follow, and none who came
//! before. So a vehicle's excess cost, above that of its best departure, is split in two:
//!
//! - The part that it shares with all who pass its bottleneck at the same time says that the queue
//!   is too long there, or too short. `levelling` mends that, and keeps their order.
//! - The rest is its own. It may `jump` to a better time, if the predicted queues leave a gain.
//!
//! Jumps shake the queues, so they grow rarer as the steps go by. Where a bottleneck's users meet
//! no other, `bottlenecks` gives its queue exactly. `order` has the moves that need no loading.

pub(super) mod bottlenecks;
mod jumps;
mod levelling;
pub(super) mod order;

use rand_distr::{Distribution, StandardUniform};
use rayon::prelude::*;

use super::Problem;
use super::response::Response;
use super::waits::Wait;
use crate::math::random::Purpose;
use crate::vehicles::{DepartureQuery, EARLIEST_S, Fleet, NetworkLoading, TripQuery, Valuation};

/// How many steps it takes for the jumps to die down.
pub const STEPS: usize = 60;
/// They begin to after this many, at this rate, until this part of them is left.
const FULL_STEPS: usize = 15;
const COOLING: f64 = 0.07;
const COLDEST: f64 = 0.03;
/// The chance of a jump is this times the part of its cost that is a vehicle's own excess, at most.
const EAGERNESS: f64 = 6.0;
const MOST_CHANCE: f64 = 0.3;
/// A vehicle whose best departure is this near goes this part of the way there, and does not jump.
const NEAR_S: f64 = 120.0;
const NEAR_STEP: f64 = 0.5;

/// At a bottleneck that is solved exactly, this part of the step is taken, and jumps are this much rarer.
const EXACT_STEP: f64 = 0.7;
const EXACT_HEAT: f64 = 0.3;

/// What a selfish vehicle pays, and would at its best departure. Costs are in seconds.
pub(super) struct Offer {
    vehicle: usize,
    trip: TripQuery,
    /// On its own route and on the cheapest, at its present departure.
    pub own_s: f64,
    present_s: f64,
    pub best_s: f64,
    best_depart_s: f64,
    /// What its trip really cost, above what the measured times give for it.
    unmeasured_s: f64,
}

impl Offer {
    fn excess_s(&self) -> f64 {
        self.present_s - self.best_s
    }
}

/// The offers to some vehicles of one class, whose `trips` ask for routes.
pub(super) fn offers(
    (valuation, seconds): (Valuation, f64),
    (fleet, loading): (&Fleet, Option<&NetworkLoading>),
    (vehicles, trips): (&[usize], &[TripQuery]),
    spacing_s: f64,
) -> Vec<Offer> {
    let query = |(&vehicle, trip): (&usize, &TripQuery)| {
        let (schedule, mut trip) = (fleet.schedules[vehicle], *trip);
        let arrive_s = valuation.trip(fleet.links(fleet.vehicles[vehicle].route), trip.depart_s).1;
        trip.bound += schedule.cost_s(trip.depart_s, arrive_s) / seconds;
        let cost_s = |arrive_s| arrive_s + schedule.cost_s(trip.depart_s, arrive_s);
        let real_s =
            loading.map_or(arrive_s, |loading| loading.arrivals[vehicle].min(loading.end_s));
        (
            DepartureQuery::new(trip, schedule, f64::INFINITY, 1.0 / seconds),
            cost_s(real_s) - cost_s(arrive_s),
        )
    };
    let (queries, unmeasured): (Vec<_>, Vec<_>) = vehicles.par_iter().zip(trips).map(query).unzip();
    let found = valuation.best_departures((spacing_s, 1.0 / seconds), &queries);
    let offer = |index: usize| Offer {
        vehicle: vehicles[index],
        trip: queries[index].trip,
        own_s: seconds * queries[index].trip.bound,
        present_s: seconds * found[index].present_cost,
        best_s: seconds * found[index].cost,
        best_depart_s: found[index].depart_s,
        unmeasured_s: unmeasured[index],
    };
    (0..vehicles.len()).map(offer).collect()
}

/// How freely vehicles move in a step, from 1 down to nearly 0.
pub(super) fn heat(steps: usize) -> f64 {
    (-COOLING * steps.saturating_sub(FULL_STEPS) as f64).exp().max(COLDEST)
}

/// Changes the selfish vehicles' departures. `exact` has any shifts from `bottlenecks`, and `valuation` gives that of a class.
pub(super) fn step<'a>(
    (problem, steps): (&Problem, usize),
    fleet: &mut Fleet,
    (offers, waits, exact): (&[Offer], &[Wait], &[Option<f64>]),
    valuation: impl Fn(u16) -> Valuation<'a>,
    response: &mut Response,
) {
    let heat = heat(steps);
    let mut random = problem.draws.substream(steps, Purpose::RouteChoices, 3);
    let mut draw = || -> f64 { StandardUniform.sample(&mut random) };
    let (mut due, mut jumps, mut shifts) = (draw(), Vec::new(), Vec::new());
    for (offer, shared) in offers.iter().zip(levelling::shared_excess(offers, waits, problem.roads))
    {
        let (wait_s, excess_s) = (waits[offer.vehicle].total_s, offer.excess_s());
        let own_s = (excess_s - shared.excess_s.min(wait_s)).clamp(0.0, excess_s);
        let (distance_s, mut shift_s) =
            (offer.best_depart_s - offer.trip.depart_s, shared.shift_s(wait_s));
        let exact = exact.get(offer.vehicle).copied().flatten();
        if distance_s.abs() < NEAR_S {
            shift_s += NEAR_STEP * heat.powf(0.25) * distance_s * own_s / excess_s.max(1e-9);
        } else {
            // Levelling cannot help one that would pay too much even without its queue.
            let heat = if exact.is_some() {
                EXACT_HEAT * heat
            } else if wait_s > excess_s {
                heat
            } else {
                1.0
            };
            due += heat * (EAGERNESS * own_s / offer.best_s).min(MOST_CHANCE);
        }
        if due >= 1.0 {
            due -= 1.0;
            jumps.push(jumps::near_best(offer, &fleet.schedules[offer.vehicle], draw()));
        }
        shifts.push(exact.map_or(shift_s, |shift_s| EXACT_STEP * shift_s));
    }
    jumps::make(fleet, jumps, (valuation, problem.roads.seconds), response);
    for (offer, shift_s) in offers.iter().zip(shifts) {
        let depart_s = &mut fleet.vehicles[offer.vehicle].depart_s;
        if *depart_s == offer.trip.depart_s {
            *depart_s = (*depart_s + shift_s).max(EARLIEST_S);
        }
    }
}
