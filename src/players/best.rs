//! The best potential that the present players can attain.
//!
//! Small games are searched in full. In others, a copy of the game is kept at a Nash equilibrium
//! by best responses. That is the best state on parallel links, and a lower bound elsewhere.

use super::state::{PotentialGame, State};

/// A game is searched in full if its states times its strategies are no more than this.
const SEARCHED: f64 = 20_000.0;
/// A move must gain this fraction of the prospect, so that rounding cannot make a cycle.
const LEAST_GAIN: f64 = 1e-12;

#[derive(Debug, Clone)]
pub struct Best<G> {
    state: State<G>,
    /// The groups that players have joined or left since they were last improved.
    disturbed: Vec<usize>,
    is_settled: bool,
    prospects: Vec<f64>,
}

impl<G: PotentialGame> Best<G> {
    pub fn near(guess: State<G>) -> Self {
        let mut best =
            Self { state: guess, disturbed: Vec::new(), is_settled: false, prospects: Vec::new() };
        best.settle();
        best
    }

    pub fn potential(&self) -> f64 {
        self.state.potential()
    }

    /// Follows a player who joins or leaves. [`Self::absorb_changes`] must follow the last.
    pub fn adjust(&mut self, group: usize, change: i64) {
        let census = self.state.census();
        let fullest = census.strategies(group).max_by_key(|&strategy| census.counts()[strategy]);
        self.state.adjust(group, fullest.expect("a group has a strategy"), change);
        if self.disturbed.last() != Some(&group) {
            self.disturbed.push(group);
        }
        // Keeps memory bounded when a crowd comes at once.
        if self.disturbed.len() > 2 * self.state.census().groups().len() {
            self.disturbed.sort_unstable();
            self.disturbed.dedup();
        }
        self.is_settled = false;
    }

    /// Improves only the groups that changed, which is quick enough to do after every change.
    pub fn absorb_changes(&mut self) {
        self.state.reweigh();
        while let Some(group) = self.disturbed.pop() {
            while self.improve(group) {}
        }
    }

    /// Improves all groups, and starts again from `rival` if that is better still.
    pub fn compare_with(&mut self, rival: &State<G>) {
        self.settle();
        if rival.potential() - self.potential() > LEAST_GAIN * self.potential().abs() {
            *self = Self::near(rival.clone());
        }
    }

    fn settle(&mut self) {
        if std::mem::replace(&mut self.is_settled, true) {
            return;
        }
        let census = self.state.census();
        let groups = census.groups();
        if census.log10_states() <= (SEARCHED / census.counts().len() as f64).log10() {
            self.state.clone().for_each_spread(|state| {
                if state.potential() > self.state.potential() {
                    self.state = state.clone();
                }
            });
        } else {
            while groups.clone().filter(|&group| self.improve(group)).count() > 0 {}
        }
    }

    /// Lets one player on each of a group's strategies respond best. Returns whether any moved.
    fn improve(&mut self, group: usize) -> bool {
        let (strategies, mut has_moved) = (self.state.census().strategies(group), false);
        for from in strategies.clone().filter(|_| strategies.len() > 1) {
            if self.state.census().counts()[from] == 0 {
                continue;
            }
            self.state.prospects(group, from, &mut self.prospects);
            let own = self.prospects[from - strategies.start];
            let options = strategies.clone().zip(&self.prospects);
            let better = options.filter(|option| option.1 - own > LEAST_GAIN * own.abs());
            if let Some((to, _)) = better.max_by(|a, b| a.1.total_cmp(b.1)) {
                self.state.shift(from, to);
                has_moved = true;
            }
        }
        has_moved
    }
}
