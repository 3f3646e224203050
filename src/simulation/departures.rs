//! From amounts of trips to vehicles with times.

use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Poisson, StandardUniform};

use crate::math::random::{Draws, Purpose};
use crate::vehicles::Departures;
use crate::vehicles::Rounding;

/// Steps of this size fill the unit interval evenly however soon they stop.
const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// One day's draws. They do not depend on anyone's routes, so policies can be compared on them.
pub struct Dispatcher {
    kind: Departures,
    times: ChaCha8Rng,
    choices: ChaCha8Rng,
    rounding: Rounding,
}

impl Dispatcher {
    pub fn new(kind: Departures, draws: Draws, day: usize) -> Self {
        let mut times = draws.stream(day, Purpose::Departures);
        let rounding = Rounding { carried: StandardUniform.sample(&mut times) };
        Self { kind, times, choices: draws.stream(day, Purpose::RouteChoices), rounding }
    }

    /// Calls `send` for each vehicle of a pair and period, with how far into the period it leaves
    /// and a number that picks its route, both from 0 to 1.
    pub fn dispatch(&mut self, trips: f64, mut send: impl FnMut(f64, f64)) {
        let count = match self.kind {
            Departures::Even => self.rounding.take(trips),
            Departures::Poisson => {
                Poisson::new(trips).map_or(0.0, |law| law.sample(&mut self.times)) as usize
            }
        };
        if count == 0 {
            return;
        }
        let [phase, mut pick]: [f64; 2] =
            [&mut self.times, &mut self.choices].map(|stream| StandardUniform.sample(stream));
        for index in 0..count {
            pick = (pick + GOLDEN).fract();
            match self.kind {
                Departures::Even => send((index as f64 + phase) / count as f64, pick),
                Departures::Poisson => send(StandardUniform.sample(&mut self.times), pick),
            }
        }
    }
}
