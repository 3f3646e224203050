//! How learning is going: distances, regret, oscillation and recovery.

use crate::equilibrium::has_unique_split;
use crate::math::vector::{distance, dot, mean, sum_of};
use crate::simulation::{Conditions, RunningMeans, Simulation, Traffic, World};

/// Flows that move by less than this fraction a day count as still.
const STILL: f64 = 1e-4;
/// Flows that move by more than this fraction a day are circling if they end up this near where
/// they began, as a part of the way that they went.
const RESTLESS: f64 = 0.05;
const CIRCLING: f64 = 0.3;
/// Departures are far from their equilibrium above this gap, and have moved away from it if the gap
/// has grown by this factor.
const FAR: f64 = 0.1;
const RECEDED: f64 = 1.25;
/// Recovery is when this much of the jump in the potential is left.
const RECOVERED: f64 = 0.05;

/// Measures the columns that `diagnostics` adds to `days.csv`.
#[derive(Debug, Clone)]
pub struct Diagnostics {
    /// Whether the equilibrium's route flows are unique in every phase.
    is_unique: bool,
    has_vehicles: bool,
    populations: usize,
}

impl Diagnostics {
    pub fn new(world: &World) -> Self {
        let is_unique = world.timeline.phases().iter().all(|phase| {
            let Conditions { costs, equilibrium, .. } = &*phase.conditions;
            !world.has_vehicles()
                && equilibrium.classes.len() == 1
                && world.populations[0].sees_link_costs()
                && has_unique_split(&world.game, costs, &equilibrium.link_flows)
        });
        Self { is_unique, has_vehicles: world.has_vehicles(), populations: world.populations.len() }
    }

    pub fn names(&self) -> Vec<String> {
        let distance = if self.is_unique { "bregman_distance" } else { "flow_distance" };
        let regrets = (1..=self.populations).map(|population| format!("regret_{population}"));
        let average = (!self.has_vehicles).then(|| "average_gap".into());
        [distance.into()].into_iter().chain(average).chain(regrets).collect()
    }

    /// Today's values, in the order of the names. Those that need a search are left out unless
    /// `may_search`.
    pub fn measure(
        &self,
        simulation: &Simulation,
        traffic: &Traffic,
        means: &RunningMeans,
        may_search: bool,
    ) -> Vec<f64> {
        let mut values = vec![match self.is_unique {
            true => bregman_distance(simulation),
            false => distance(&traffic.link_flows, &simulation.conditions().equilibrium.link_flows),
        }];
        if may_search {
            values.extend(means.average_gap(simulation));
            values.extend(means.regrets(simulation));
        }
        values
    }
}

/// The divergence of the equilibrium's split from the learners', under the first population's
/// rule, as a mean over trips. It is infinite while a route of the equilibrium is unknown.
fn bregman_distance(simulation: &Simulation) -> f64 {
    let (Conditions { equilibrium, volumes, .. }, populations) =
        (simulation.conditions(), &simulation.world().populations);
    let mut current = simulation.selfish_routes(&(0..populations.len()).collect::<Vec<_>>());
    current.absorb(&equilibrium.classes[0].routes, 0.0);
    let mut target = current.clone().scaled(|_| 0.0);
    target.absorb(&equilibrium.classes[0].routes, 1.0);
    let [current, target] = [current, target].map(|routes| routes.carrying(0.0, |_| 1.0));
    let mut total = 0.0;
    for (current, target) in current.blocks.iter().zip(&target.blocks) {
        for (pair, (current, target)) in
            current.pairs().zip(current.by_pair().zip(target.by_pair()))
        {
            let terms = target
                .iter()
                .zip(current)
                .map(|(a, b)| populations[0].learner.divergence(a.flow, b.flow));
            total += volumes[pair] * terms.sum::<f64>();
        }
    }
    total / volumes.iter().sum::<f64>()
}

/// The exponents at which the theory of stochastic mirror descent has the expected potential gap
/// and, for a strongly convex potential, the expected Bregman distance fall.
pub fn theoretical_slopes(world: &World) -> [Option<f64>; 2] {
    let decays = || world.populations.iter().map(|population| population.rate.decay);
    let applies = !world.has_vehicles() && decays().all(|decay| 0.0 < decay && decay < 1.0);
    let slowest = |exponent: fn(f64) -> f64| {
        decays().map(exponent).reduce(f64::min).filter(|_| applies).map(|least| -least)
    };
    [slowest(|decay| decay.min(1.0 - decay)), slowest(|decay| decay)]
}

/// Watches whether the learners' flows swing back and forth over the last quarter of the days.
#[derive(Debug, Default)]
pub struct OscillationTest {
    flows: Vec<f64>,
    last_move: Vec<f64>,
    /// Sums over the days of the squared flows, the squared moves, and successive moves' products.
    size: f64,
    motion: f64,
    persistence: f64,
    /// On vehicles, the motion that rounding to whole cars explains: one car on each link in use.
    rounding: f64,
    /// The first flows, and the length of the path from there.
    first: Vec<f64>,
    path: f64,
}

impl OscillationTest {
    pub fn add(&mut self, world: &World, day: usize, by_population: &[Vec<f64>]) {
        if 4 * day < 3 * world.days {
            return;
        }
        if world.timeline.on(day).first_day == day {
            *self = Self::default();
        }
        let flows = sum_of(by_population);
        let step: Vec<_> = flows.iter().zip(&self.flows).map(|(new, old)| new - old).collect();
        if !self.last_move.is_empty() {
            self.size += dot(&flows, &flows);
            self.motion += dot(&step, &step);
            if world.has_vehicles() {
                self.rounding += flows.iter().filter(|&&flow| flow > 0.0).count() as f64;
            }
            self.persistence += dot(&step, &self.last_move);
        }
        self.path += dot(&step, &step).sqrt();
        if self.first.is_empty() {
            self.first.clone_from(&flows);
        }
        (self.flows, self.last_move) = (flows, step);
    }

    /// Whether successive moves point in opposite ways, or go round a longer cycle, if there have been two to compare.
    pub fn oscillates(&self, world: &World) -> Option<bool> {
        // Noise alone can make them correlate by as much as -0.5, so it raises the bar.
        let bar = if world.is_noisy() { -0.7 } else { -0.2 };
        let motion = self.motion - self.rounding;
        let is_moving = motion > STILL * STILL * self.size;
        let is_circling = !world.populations.iter().any(|population| population.is_random())
            && motion > RESTLESS * RESTLESS * self.size
            && distance(&self.flows, &self.first) < CIRCLING * self.path;
        (self.size > 0.0)
            .then_some(is_circling || (is_moving && self.persistence < bar * self.motion))
    }
}

/// Whether learners who choose their departures circle round the equilibrium, given their gaps on
/// the days of the last phase. Their peak swings too slowly to show from one day to the next, and
/// can leave every link's daily flow as it is. So they circle if they end far from the equilibrium,
/// and further than they have been.
pub fn departures_circle(gaps: &[Option<f64>]) -> Option<bool> {
    let (earlier, last_quarter) = gaps.split_at(3 * gaps.len() / 4);
    let nearest =
        earlier.iter().flatten().copied().reduce(f64::min).filter(|_| last_quarter.len() >= 3)?;
    let late: Vec<_> = last_quarter.iter().flatten().copied().collect();
    (!late.is_empty()).then(|| mean(&late) > FAR.max(RECEDED * nearest))
}

/// The days after a change until nearly all the jump in the potential gap is gone. `before` is the
/// gap on the eve of the change, and `after` on each day of the new phase.
pub fn recovery_days(before: f64, after: &[f64]) -> Option<usize> {
    let (peak_day, &peak) = after.iter().enumerate().rev().max_by(|a, b| a.1.total_cmp(b.1))?;
    if peak <= before {
        return Some(0);
    }
    (peak_day..after.len()).find(|&day| after[day] <= before + RECOVERED * (peak - before))
}
