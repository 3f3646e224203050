//! A symmetric potential game, and where its players stand.

use super::census::Census;

/// A game in which whoever changes strategy gains what a potential gains, and the potential
/// depends only on head counts. Only [`Self::potential`] is required. A game that keeps running
/// sums is told of every change, and can answer faster.
pub trait PotentialGame: Clone {
    /// What the players' moves tend to raise.
    fn potential(&self, census: &Census) -> f64;

    /// For each strategy of the group, the potential after one player moves there from `from`, up
    /// to a common constant.
    fn prospects(&mut self, census: &Census, group: usize, from: usize, prospects: &mut [f64]) {
        try_each(self, census, group, from, prospects);
    }

    /// Hears where everyone stands: at the start, and whenever the players' weight changes.
    fn reset(&mut self, _census: &Census) {}

    /// Hears that a player has moved within its group.
    fn shifted(&mut self, _from: usize, _to: usize) {}

    /// Hears that a player has joined (`change` is 1) or left (-1).
    fn adjusted(&mut self, _group: usize, _strategy: usize, _change: i64) {}

    /// What each player counts for.
    fn weight(&self, census: &Census) -> f64 {
        1.0 / census.players().max(1) as f64
    }

    /// The cost to everyone together. By default it is the potential, negated.
    fn total_cost(&self, census: &Census) -> f64 {
        -self.potential(census)
    }
}

/// Finds prospects by making each move in a copy of the game.
pub(super) fn try_each<G: PotentialGame>(
    game: &G,
    census: &Census,
    group: usize,
    from: usize,
    prospects: &mut [f64],
) {
    let (mut game, mut census, mut from) = (game.clone(), census.clone(), from);
    for (to, prospect) in census.strategies(group).zip(prospects) {
        census.shift(from, to);
        game.shifted(std::mem::replace(&mut from, to), to);
        *prospect = game.potential(&census);
    }
}

/// The game whose potential is this function of the fraction of all players on each strategy.
#[derive(Debug, Clone)]
pub struct OfShares<F>(pub F);

impl<F: Fn(&[f64]) -> f64 + Clone> PotentialGame for OfShares<F> {
    fn potential(&self, census: &Census) -> f64 {
        let players = census.players().max(1) as f64;
        self.0(&census.counts().iter().map(|&count| count as f64 / players).collect::<Vec<_>>())
    }
}

/// A game with its players in place.
#[derive(Debug, Clone)]
pub struct State<G> {
    game: G,
    census: Census,
    weight: f64,
}

impl<G: PotentialGame> State<G> {
    /// Puts the players into the game.
    pub fn new(mut game: G, census: Census) -> Self {
        game.reset(&census);
        Self { weight: game.weight(&census), game, census }
    }

    /// Where the players are.
    #[inline]
    pub fn census(&self) -> &Census {
        &self.census
    }

    /// The potential now.
    #[inline]
    pub fn potential(&self) -> f64 {
        self.game.potential(&self.census)
    }

    /// The total cost now.
    #[inline]
    pub fn total_cost(&self) -> f64 {
        self.game.total_cost(&self.census)
    }

    /// What each player counts for now.
    #[inline]
    pub fn weight(&self) -> f64 {
        self.weight
    }

    #[inline]
    pub(super) fn prospects(&mut self, group: usize, from: usize, prospects: &mut Vec<f64>) {
        prospects.resize(self.census.strategies(group).len(), 0.0);
        self.game.prospects(&self.census, group, from, prospects);
    }

    #[inline]
    pub(super) fn shift(&mut self, from: usize, to: usize) {
        self.census.shift(from, to);
        self.game.shifted(from, to);
    }

    /// One player joins or leaves. [`Self::reweigh`] must follow the last such change.
    pub(super) fn adjust(&mut self, group: usize, strategy: usize, change: i64) {
        self.census.adjust(group, strategy, change);
        self.game.adjusted(group, strategy, change);
    }

    pub(super) fn reweigh(&mut self) {
        let weight = self.game.weight(&self.census);
        if std::mem::replace(&mut self.weight, weight) != weight {
            self.game.reset(&self.census);
        }
    }

    /// Steps to the next way of spreading the players. From the first way, where everyone is on
    /// their group's first strategy, this visits all and returns false on coming back to it.
    fn next_spread(&mut self) -> bool {
        for group in self.census.groups() {
            let strategies = self.census.strategies(group);
            let Some(lowest) = strategies.clone().find(|&at| self.census.counts()[at] > 0) else {
                continue;
            };
            let has_next = lowest + 1 < strategies.end;
            if has_next {
                self.shift(lowest, lowest + 1);
            }
            self.gather(lowest, strategies.start);
            if has_next {
                return true;
            }
        }
        false
    }

    fn gather(&mut self, from: usize, to: usize) {
        while from != to && self.census.counts()[from] > 0 {
            self.shift(from, to);
        }
    }

    /// Visits every way of spreading each group over its strategies.
    pub(super) fn for_each_spread(&self, mut visit: impl FnMut(&mut Self)) {
        let mut state = self.clone();
        for strategies in self.census.groups().map(|group| self.census.strategies(group)) {
            strategies.clone().for_each(|from| state.gather(from, strategies.start));
        }
        visit(&mut state);
        while state.next_spread() {
            visit(&mut state);
        }
    }
}
