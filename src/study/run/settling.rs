//! Settles a replication after its last day, on as many draws as its saving needs.
//!
//! On vehicles a settled cost depends on when exactly they leave. So their departures are drawn again
//! until the saving's interval is narrow enough (sequential sampling; Chow and Robbins, 1965).

use rayon::prelude::*;

use crate::control::Controller;
use crate::equilibrium::Target;
use crate::math::random::Draws;
use crate::math::vector::mean;
use crate::scenario::Scenario;
use crate::simulation::{NewTrips, Settled, Simulation, World};
use crate::study::results::statistics::paired;
use crate::study::results::summary::Interval;

/// The first draws, in all the replications together, are within these bounds. Small fleets are
/// noisier and cheaper, so they get as many as make up the given number of vehicles.
const FIRST_DRAWS: [usize; 2] = [3, 12];
const FIRST_VEHICLES: f64 = 200_000.0;
const MOST_DRAWS: usize = 48;
/// A saving is well known if its interval is narrower than this part of it.
const NARROW: f64 = 1.0 / 3.0;
/// A saving below this part of the cost is smaller than the error of an equilibrium on vehicles.
pub const NEGLIGIBLE: f64 = 0.005;

/// A replication as it stood on its last day.
pub struct Settler {
    simulation: Simulation,
    controller: Option<Controller>,
    target: Target,
    /// The next draws to settle on, and the step to those after, which no other replication has.
    next: Draws,
    step: u64,
}

impl Settler {
    /// The first settling is on the replication's own draws.
    pub fn new(
        simulation: Simulation,
        controller: Option<Controller>,
        scenario: &Scenario,
        own: Draws,
    ) -> Self {
        let (target, step) = (scenario.equilibrium, scenario.replications as u64);
        Self { simulation, controller, target, next: own, step }
    }

    /// With elastic demand, each comes with the trips' answer.
    pub fn settle(&mut self, count: usize) -> Vec<(Settled, Option<NewTrips>)> {
        let mut draws = Vec::new();
        for _ in 0..count {
            draws.push(self.next);
            self.next.replication += self.step;
        }
        let Self { simulation, controller, target, .. } = self;
        let settle = |simulation: &mut Simulation, draws: &[Draws]| match &*controller {
            Some(controller) => controller.settle(simulation, *target, draws),
            None => simulation.settle(None, *target, draws),
        };
        let Some(elasticity) = simulation.world().game.demand().elasticity() else {
            return settle(simulation, &draws).into_iter().map(|settled| (settled, None)).collect();
        };
        // The static model settles alike on every draw.
        draws.truncate(if simulation.world().has_vehicles() { count } else { 1 });
        let answered = |&draws: &Draws| {
            let (settled, new_trips) =
                simulation.settle_elastic(elasticity, |own| settle(own, &[draws]).swap_remove(0));
            (settled, Some(new_trips))
        };
        draws.par_iter().with_max_len(1).map(answered).collect()
    }
}

/// How many draws each replication settles on at first.
pub fn first_draws(world: &World, replications: usize) -> usize {
    let vehicles: f64 = world.on(world.days).trips.iter().sum();
    let wanted = ((FIRST_VEHICLES / vehicles) as usize).clamp(FIRST_DRAWS[0], FIRST_DRAWS[1]);
    wanted.div_ceil(replications)
}

/// How many more to make now, given the settled costs with control and without.
pub fn further_draws(with: &[f64], without: &[f64]) -> usize {
    let saving = paired(without, with);
    let is_worth_knowing = saving.high.is_some_and(|high| high >= NEGLIGIBLE * mean(without));
    if is_narrow(saving) || !is_worth_knowing {
        return 0;
    }
    with.len().div_ceil(2).min(MOST_DRAWS.saturating_sub(with.len()))
}

pub fn is_narrow(saving: Interval) -> bool {
    saving.high.zip(saving.low).is_some_and(|(high, low)| high - low <= NARROW * saving.mean.abs())
}
