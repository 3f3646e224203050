//! The revisions, simulated exactly in continuous time.
//!
//! All clocks are pooled into one that ticks at the rate of the head count, and a tick falls on a
//! group in proportion to its size. Under the standard clock it then falls on a player. Under the
//! modified clock all occupied strategies ring equally often, so it falls on a strategy, and is
//! lost if that is empty.

use rand_chacha::rand_core::{Rng, SeedableRng};
use rand_distr::{Distribution, Exp1, StandardUniform};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::response::{Clock, Response};
use super::state::{PotentialGame, State};
use crate::math::random::{Draws, Purpose};

/// A player's change of strategy.
#[derive(Debug)]
pub struct Step<'a, G> {
    /// When it happened.
    pub time: f64,
    /// The strategy that it left.
    pub from: usize,
    /// The strategy that it took.
    pub to: usize,
    /// The game after it.
    pub state: &'a State<G>,
}

/// A game in play.
#[derive(Debug, Clone)]
pub struct Chain<G> {
    pub(super) state: State<G>,
    response: Response,
    /// A revision takes three draws, which from ChaCha would be a tenth of its cost.
    stream: Xoshiro256PlusPlus,
    time: f64,
    revisions: u64,
    odds: Vec<f64>,
}

impl<G: PotentialGame> Chain<G> {
    /// A chain at time zero.
    pub fn new(state: State<G>, response: Response, draws: Draws) -> Self {
        let stream = Xoshiro256PlusPlus::from_rng(&mut draws.substream(0, Purpose::Players, 0));
        Self { state, response, stream, time: 0.0, revisions: 0, odds: Vec::new() }
    }

    /// The game as it stands.
    pub fn state(&self) -> &State<G> {
        &self.state
    }

    /// How far it has run.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// How many clocks have rung, whether or not their players moved.
    pub fn revisions(&self) -> u64 {
        self.revisions
    }

    /// Runs to the time `end`, or until `stops` says so after a move. Returns whether it said so.
    pub fn run(&mut self, end: f64, mut stops: impl FnMut(Step<G>) -> bool) -> bool {
        if self.state.census().players() == 0 {
            self.time = self.time.max(end);
            return false;
        }
        let mean_wait = 1.0 / self.state.census().players() as f64;
        loop {
            let wait: f64 = Exp1.sample(&mut self.stream);
            let time = self.time + wait * mean_wait;
            // Clocks have no memory, so a tick beyond the end can be forgotten.
            if time >= end {
                self.time = self.time.max(end);
                return false;
            }
            self.time = time;
            if let Some((from, to)) = self.tick()
                && stops(Step { time, from, to, state: &self.state })
            {
                return true;
            }
        }
    }

    #[inline]
    fn tick(&mut self) -> Option<(usize, usize)> {
        let census = self.state.census();
        let needs_no_player = self.response.clock == Clock::Modified && census.groups().len() == 1;
        let rank = if needs_no_player { 0 } else { below(&mut self.stream, census.players()) };
        let (group, rank) = census.group_at(rank);
        let strategies = census.strategies(group);
        let from = match self.response.clock {
            Clock::Standard => census.strategy_at(group, rank),
            Clock::Modified => {
                strategies.start + below(&mut self.stream, strategies.len() as u64) as usize
            }
        };
        if census.counts()[from] == 0 {
            return None;
        }
        self.revisions += 1;
        if strategies.len() == 1 {
            return None;
        }
        let fraction: f64 = StandardUniform.sample(&mut self.stream);
        let mark = fraction * self.response.odds(&mut self.state, (group, from), &mut self.odds);
        let (mut to, mut passed) = (strategies.start, 0.0);
        for odds in &self.odds[..strategies.len() - 1] {
            passed += odds;
            to += usize::from(passed <= mark);
        }
        (to != from).then(|| {
            self.state.shift(from, to);
            (from, to)
        })
    }
}

/// A whole number below `count`. Each one's chance is within 2⁻⁶⁴ of even.
#[inline]
pub(super) fn below(stream: &mut impl Rng, count: u64) -> u64 {
    ((u128::from(stream.next_u64()) * u128::from(count)) >> 64) as u64
}
