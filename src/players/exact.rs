//! The exact laws of a small game: stationary, by the paper's Lemmas 1 and 2, and at any time, by
//! uniformisation of the same ticks that the chain simulates.

use rustc_hash::FxHashMap;
use statrs::function::factorial::ln_factorial;

use super::census::Census;
use super::response::{Clock, Response};
use super::state::{PotentialGame, State};
use crate::math::simplex::softmax_weights;
use crate::math::vector::{add_scaled, dot};
use crate::support::error::{Result, error, non_negative, positive};

const STATE_LIMIT: f64 = 200_000.0;
/// The most states times moves from each.
const MOVE_LIMIT: f64 = 2e7;
/// The most moves that one question may follow.
const WORK_LIMIT: f64 = 2e9;
/// The ticks expected in one stride, few enough that `exp(-ticks)` is far from underflow.
const STRIDE: f64 = 400.0;
/// A law this close to the stationary one no longer changes.
const CONVERGED: f64 = 1e-12;

/// Every state of a game, with the chances of moving between them. A law is a chance per state.
#[derive(Debug, Clone)]
pub struct Exact {
    states: Vec<Vec<u64>>,
    potentials: Vec<f64>,
    stationary: Vec<f64>,
    /// The state before, the state after, and the chance of that at one tick.
    moves: Vec<(u32, u32, f64)>,
    tick_rate: f64,
}

impl Exact {
    /// Refuses, with its number of states, a game that is too large.
    pub fn check_size(census: &Census) -> Result<()> {
        let digits = census.log10_states();
        let states = 10_f64.powf(digits).round();
        let options: usize =
            census.groups().map(|group| census.strategies(group).len().pow(2)).sum();
        let limit = STATE_LIMIT.min((MOVE_LIMIT / options as f64).floor());
        if states <= limit {
            return Ok(());
        }
        let count =
            if digits < 12.0 { states.to_string() } else { format!("about 10^{digits:.1}") };
        Err(error!("the game has {count} states, and the limit for its exact law is {limit}"))
    }

    /// Lists all the states that the players of `state` could be in.
    pub fn new<G: PotentialGame>(state: &State<G>, response: Response) -> Result<Self> {
        Self::check_size(state.census())?;
        if response.beta.is_infinite() {
            return Err(error!("best response has no single stationary law; give a finite beta"));
        }
        let (mut states, mut potentials) = (Vec::new(), Vec::new());
        state.for_each_spread(|state| {
            states.push(state.census().counts().to_vec());
            potentials.push(state.potential());
        });
        let numbers: FxHashMap<_, _> = states.iter().map(Vec::as_slice).zip(0..).collect();
        let mut moves = Vec::new();
        state.for_each_spread(|state| list_moves(state, response, &numbers, &mut moves));

        let top = potentials.iter().copied().fold(f64::MIN, f64::max);
        let log_weight = |(counts, potential): (&Vec<u64>, &f64)| {
            let orders = counts.iter().filter(|_| response.clock == Clock::Standard);
            response.beta * (potential - top) - orders.map(|&n| ln_factorial(n)).sum::<f64>()
        };
        let mut stationary: Vec<_> = states.iter().zip(&potentials).map(log_weight).collect();
        let total = softmax_weights(1.0, &mut stationary);
        stationary.iter_mut().for_each(|chance| *chance /= total);
        let tick_rate = state.census().players() as f64;
        Ok(Self { states, potentials, stationary, moves, tick_rate })
    }

    /// Each state's head count on each strategy.
    pub fn states(&self) -> &[Vec<u64>] {
        &self.states
    }

    /// Each state's potential.
    pub fn potentials(&self) -> &[f64] {
        &self.potentials
    }

    /// The law that the chain tends to.
    pub fn stationary(&self) -> &[f64] {
        &self.stationary
    }

    /// The law that is sure of these head counts, if they are a state of the game.
    pub fn certainty(&self, counts: &[u64]) -> Option<Vec<f64>> {
        let law: Vec<_> = self.states.iter().map(|state| f64::from(state == counts)).collect();
        law.contains(&1.0).then_some(law)
    }

    /// The expected potential under a law.
    pub fn mean_potential(&self, law: &[f64]) -> f64 {
        dot(law, &self.potentials)
    }

    /// The expected head count on each strategy under a law.
    pub fn mean_counts(&self, law: &[f64]) -> Vec<f64> {
        let mean = |strategy: usize| {
            self.states.iter().zip(law).map(|(state, chance)| state[strategy] as f64 * chance).sum()
        };
        (0..self.states[0].len()).map(mean).collect()
    }

    /// What a law becomes after some time.
    pub fn evolve(&self, law: &[f64], time: f64) -> Result<Vec<f64>> {
        self.evolve_within(law, non_negative("the time", time)?, &mut { WORK_LIMIT })
    }

    /// When a law comes within `threshold` of the stationary one in total variation, to about four
    /// digits.
    pub fn mixing_time_from(&self, law: &[f64], threshold: f64) -> Result<f64> {
        self.mix_within(law.to_vec(), threshold, &mut { WORK_LIMIT })
    }

    /// The greatest such time from any state.
    pub fn mixing_time(&self, threshold: f64) -> Result<f64> {
        let mut budget = WORK_LIMIT;
        let mut starts = self.states.iter().filter_map(|counts| self.certainty(counts));
        starts.try_fold(0.0, |worst, law| {
            Ok(self.mix_within(law, threshold, &mut budget)?.max(worst))
        })
    }

    /// The distance never grows, so the step doubles until it is too long, and then halves.
    fn mix_within(&self, mut law: Vec<f64>, threshold: f64, budget: &mut f64) -> Result<f64> {
        positive("the threshold", threshold)?;
        let is_mixed = |law: &[f64]| total_variation(law, &self.stationary) <= threshold;
        if is_mixed(&law) {
            return Ok(0.0);
        }
        let (mut time, mut step, mut is_bracketed) = (0.0, 1.0 / self.tick_rate, false);
        while !is_bracketed || step > 2e-5 * time {
            let later = self.evolve_within(&law, step, budget)?;
            if is_mixed(&later) {
                is_bracketed = true;
            } else {
                (law, time) = (later, time + step);
            }
            step *= if is_bracketed { 0.5 } else { 2.0 };
        }
        Ok(time + 2.0 * step)
    }

    fn evolve_within(&self, law: &[f64], time: f64, budget: &mut f64) -> Result<Vec<f64>> {
        let (mut law, mut ticks_left) = (law.to_vec(), time * self.tick_rate);
        while ticks_left > 0.0 && total_variation(&law, &self.stationary) > CONVERGED {
            let expected = ticks_left.min(STRIDE);
            ticks_left -= expected;
            let mut ticked = std::mem::replace(&mut law, vec![0.0; self.states.len()]);
            let (mut ticks, mut chance) = (0.0, (-expected).exp());
            while ticks <= expected || chance > 1e-18 {
                add_scaled(&mut law, chance, &ticked);
                ticked = self.tick(&ticked);
                ticks += 1.0;
                chance *= expected / ticks;
                *budget -= (self.moves.len() + self.states.len()) as f64;
                if *budget < 0.0 {
                    return Err(error!(
                        Limit: "following the law of {} states that far passes the limit of {WORK_LIMIT:e} steps",
                        self.states.len()
                    ));
                }
            }
        }
        Ok(law)
    }

    fn tick(&self, law: &[f64]) -> Vec<f64> {
        let mut next = law.to_vec();
        for &(before, after, chance) in &self.moves {
            let moved = chance * law[before as usize];
            next[before as usize] -= moved;
            next[after as usize] += moved;
        }
        next
    }
}

fn list_moves<G: PotentialGame>(
    state: &mut State<G>,
    response: Response,
    numbers: &FxHashMap<&[u64], u32>,
    moves: &mut Vec<(u32, u32, f64)>,
) {
    let (mut census, mut odds) = (state.census().clone(), Vec::new());
    let before = numbers[census.counts()];
    for group in census.groups() {
        let strategies = census.strategies(group);
        for from in strategies.clone() {
            let rate = match (response.clock, census.counts()[from]) {
                (_, 0) => continue,
                (Clock::Standard, count) => count as f64,
                (Clock::Modified, _) => census.size(group) as f64 / strategies.len() as f64,
            };
            let total = response.odds(state, (group, from), &mut odds) * census.players() as f64;
            for (to, odds) in strategies.clone().zip(&odds).filter(|option| option.0 != from) {
                census.shift(from, to);
                moves.push((before, numbers[census.counts()], rate * odds / total));
                census.shift(to, from);
            }
        }
    }
}

/// The most by which two laws differ on the chance of any event.
pub fn total_variation(law: &[f64], other: &[f64]) -> f64 {
    law.iter().zip(other).map(|(p, q)| (p - q).abs()).sum::<f64>() / 2.0
}

/// The Kullback–Leibler divergence of a law from a reference, in nats.
pub fn kl_divergence(law: &[f64], reference: &[f64]) -> f64 {
    let terms = law.iter().zip(reference).filter(|term| *term.0 > 0.0);
    terms.map(|(p, q)| p * (p / q).ln()).sum::<f64>().max(0.0)
}
