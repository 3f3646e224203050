//! Times signals against drivers who choose their routes: by Webster's method, or for the least cost.
//!
//! Both work on the static model. Webster's method takes the flows as given, so it rewards a busy
//! approach with green, which draws yet more traffic (Smith, 1979). Tuning follows the derivative of
//! the total cost `T` at the equilibrium, with the drivers' answer included (Tobin and Friesz, 1988):
//!
//! ```text
//! dT/dg = Σ_links ∂delay/∂g · (x + J e)
//! ```
//!
//! `x` are the flows, `e` the externalities, and `J` the derivative of the flows by the links' costs.
//! As `J` is symmetric, `J e` is how the flows move when drivers pay a small part of their
//! externality. So one more equilibrium gives the derivative by every green.

use crate::behaviour::Population;
use crate::equilibrium::{Solution, Target};
use crate::math::vector::add_scaled;
use crate::model::cost::{Objective, signal_delay};
use crate::model::delay::DelayFunction;
use crate::model::network::signal::{Signal, Timing};
use crate::routing::game::Game;
use crate::simulation::{DayInputs, SteadyLoader};
use crate::support::error::Result;
use crate::support::progress::{Progress, Silent};

const TARGET: Target = Target { gap: 1e-7, max_rounds: 200 };
/// Webster's plan and the flows answer each other this many times at most, or until no phase moves
/// by more than this.
const WEBSTER_ROUNDS: usize = 30;
const SETTLED_S: f64 = 0.05;
/// The part of the externality that drivers pay, and the change of a green, in the differences.
const SMALL_TOLL: f64 = 0.05;
const SMALL_SHIFT_S: f64 = 0.05;
/// A step moves no green by more than this part of its cycle.
const LARGEST_STEP: f64 = 0.1;
/// A step that saves less than this part of the cost is no better.
const LEAST_GAIN: f64 = 1e-6;

/// A game whose signals may be given other timings.
pub(crate) struct SignalDesign<'a> {
    game: &'a Game,
    populations: Vec<Population>,
    inputs: DayInputs,
}

impl<'a> SignalDesign<'a> {
    /// `load` multiplies the trips, to count them over the same time as the capacities.
    pub fn new(game: &'a Game, load: f64) -> Self {
        let mut inputs = DayInputs::of(game);
        inputs.trips.iter_mut().for_each(|trips| *trips *= load);
        Self { game, populations: Population::of_classes(game.demand()), inputs }
    }

    fn solve(
        &mut self,
        signals: &[Signal],
        objective: Objective,
        from: Option<&Solution>,
    ) -> Result<Solution> {
        self.inputs.costs.set_signals(self.game.network(), signals)?;
        let start = match from {
            Some(solution) => solution.routes().into_owned(),
            None => self.game.all_or_nothing(&self.inputs.costs.free_flow()),
        };
        let day = (self.game, &self.populations[..], &self.inputs);
        Ok(SteadyLoader::solve_for(objective, day, start, TARGET, &Silent))
    }

    /// The signals, with those that are left to Webster's method timed for the flows that they then
    /// bring about. The flows are averaged with the last, since the two can swing against each other.
    pub fn time_by_webster(mut self) -> Result<Vec<Signal>> {
        let network = self.game.network();
        let mut signals = network.junctions().signals().to_vec();
        let mut solution = self.solve(&signals, Objective::User, None)?;
        let mut flows = solution.link_flows.clone();
        for _ in 0..WEBSTER_ROUNDS {
            let before = signals.clone();
            for signal in
                signals.iter_mut().filter(|own| matches!(own.timing, Timing::Webster { .. }))
            {
                signal.time_by_webster(|link| {
                    network.saturation_flow(link).map_or(0.0, |most| flows[link.index()] / most)
                });
            }
            if largest_change_s(&before, &signals) < SETTLED_S {
                break;
            }
            solution = self.solve(&signals, Objective::User, Some(&solution))?;
            flows.iter_mut().for_each(|flow| *flow /= 2.0);
            add_scaled(&mut flows, 0.5, &solution.link_flows);
        }
        Ok(signals)
    }

    /// The signals with the green splits that make the equilibrium cheapest, as far as a descent
    /// from the present ones finds. Cycles, offsets and lost times stay.
    pub fn tune(
        mut self,
        min_green_s: f64,
        steps: usize,
        progress: &dyn Progress,
    ) -> Result<Vec<Signal>> {
        let mut signals = self.game.network().junctions().signals().to_vec();
        let mut solution = self.solve(&signals, Objective::User, None)?;
        let (mut cost, mut reach) = (self.inputs.costs.total(&solution.link_flows), 1.0);
        let mut directions = self.directions(&signals, &solution)?;
        for step in 0..steps {
            progress.update("signals", step as f64 / steps as f64);
            let moved =
                |(signal, own): (&Signal, &Vec<f64>)| stepped(signal, own, reach, min_green_s);
            let trial: Vec<_> = signals.iter().zip(&directions).map(moved).collect();
            if largest_change_s(&signals, &trial) < SETTLED_S {
                break;
            }
            let found = self.solve(&trial, Objective::User, Some(&solution))?;
            let trial_cost = self.inputs.costs.total(&found.link_flows);
            if trial_cost < (1.0 - LEAST_GAIN) * cost {
                (signals, solution, cost, reach) = (trial, found, trial_cost, 2.0 * reach);
                directions = self.directions(&signals, &solution)?;
            } else {
                reach /= 4.0;
            }
        }
        progress.update("signals", 1.0);
        Ok(signals)
    }

    /// Per signal and adjustable phase, the seconds that Newton's method would move to it from the
    /// other phases. The curvature is taken at fixed flows.
    fn directions(&mut self, signals: &[Signal], solution: &Solution) -> Result<Vec<Vec<f64>>> {
        let (network, flows) = (self.game.network(), &solution.link_flows);
        let tolled = self.solve(signals, Objective::Mixed(SMALL_TOLL), Some(solution))?.link_flows;
        let direction = |signal: &Signal, phases: &[usize], own: usize| {
            let shifted = |seconds: f64| {
                let mut signal = signal.clone();
                let part = seconds / phases.len() as f64;
                phases.iter().for_each(|&phase| signal.phases[phase].seconds -= part);
                signal.phases[own].seconds += seconds;
                signal
            };
            let shortest =
                phases.iter().map(|&own| signal.phases[own].seconds).fold(f64::MAX, f64::min);
            let shift_s = SMALL_SHIFT_S.min(shortest / 2.0);
            let (timings, mut slope, mut curvature) =
                ([-shift_s, 0.0, shift_s].map(shifted), 0.0, 0.0);
            for link in signal.approaches() {
                let flow = flows[link.index()];
                let delay =
                    |own| signal_delay(network, own, link).map(|delay| delay.at(flow).value);
                let [less, same, more] =
                    [delay(&timings[0])?, delay(&timings[1])?, delay(&timings[2])?];
                let weight = flow + (tolled[link.index()] - flow) / SMALL_TOLL;
                slope += weight * (more - less) / (2.0 * shift_s);
                curvature += flow * (more - 2.0 * same + less) / shift_s.powi(2);
            }
            Ok(if curvature > 0.0 { -slope / curvature } else { 0.0 })
        };
        let of_signal = |signal: &Signal| {
            let phases = signal.adjustable();
            phases.iter().map(|&own| direction(signal, &phases, own)).collect()
        };
        signals.iter().map(of_signal).collect()
    }
}

/// A signal after a step of so many times these seconds for each adjustable phase.
fn stepped(signal: &Signal, direction: &[f64], reach: f64, min_green_s: f64) -> Signal {
    let greens: Vec<_> =
        signal.adjustable().iter().map(|&own| signal.phases[own].seconds).collect();
    let (mut moved, largest) =
        (signal.clone(), direction.iter().fold(0.0, |most, own| own.abs().max(most)));
    if greens.len() > 1 && largest > 0.0 {
        // A short step is shorter than the largest too, or one that failed would be tried again.
        let scale = reach.min(reach.min(1.0) * LARGEST_STEP * signal.cycle_s() / largest);
        let wanted: Vec<_> =
            greens.iter().zip(direction).map(|(own, way)| own + scale * way).collect();
        moved.share_out(
            greens.iter().sum(),
            &wanted,
            greens.iter().copied().fold(min_green_s, f64::min),
        );
    }
    moved
}

/// The most that any phase's length differs by.
pub(crate) fn largest_change_s(before: &[Signal], after: &[Signal]) -> f64 {
    let phases = before.iter().zip(after).flat_map(|(a, b)| a.phases.iter().zip(&b.phases));
    phases.map(|(a, b)| (a.seconds - b.seconds).abs()).fold(0.0, f64::max)
}
