//! Sequences of links that no route may contain.
//!
//! What a route may do next depends on the longest start of a ban that it has just driven. Each
//! such start is a *state*, and searches have a vertex for it beside its node's own.

use rustc_hash::{FxHashMap, FxHashSet};

/// A link's position in its network.
pub type LinkId = petgraph::graph::EdgeIndex<u32>;

/// Where the vehicles in one lane may go at the head of its link.
#[derive(Debug, Clone, PartialEq)]
pub enum LaneUse {
    /// As its arrows show, which is how OpenStreetMap's `turn:lanes` gives it.
    Arrows {
        /// To the left.
        left: bool,
        /// Straight on.
        through: bool,
        /// To the right.
        right: bool,
    },
    /// Onto these links, which is how GMNS's movements give it.
    Onto(Vec<LinkId>),
}

/// The position of a ban's start in [`Bans::states`], or `None` after no such start.
pub type State = Option<usize>;

/// A network's banned turns and banned longer manoeuvres.
#[derive(Debug, Clone, Default)]
pub struct Bans {
    sequences: Vec<Vec<LinkId>>,
    is_banned: FxHashSet<Vec<LinkId>>,
    states: Vec<Vec<LinkId>>,
    by_start: FxHashMap<Vec<LinkId>, usize>,
}

impl Bans {
    pub(super) fn add(&mut self, links: Vec<LinkId>) {
        for start in (1..links.len()).map(|length| &links[..length]) {
            self.by_start.entry(start.to_vec()).or_insert_with(|| {
                self.states.push(start.to_vec());
                self.states.len() - 1
            });
        }
        if self.is_banned.insert(links.clone()) {
            self.sequences.push(links);
        }
    }

    /// Every ban, each of two or more links.
    pub fn sequences(&self) -> &[Vec<LinkId>] {
        &self.sequences
    }

    /// The links that lead to each state.
    pub(crate) fn states(&self) -> &[Vec<LinkId>] {
        &self.states
    }

    /// The state after taking a link, or `None` if that completes a ban.
    pub(crate) fn after(&self, state: State, link: LinkId) -> Option<State> {
        let Some(state) = state else { return Some(self.by_start.get(&[link][..]).copied()) };
        let driven = [&self.states[state][..], &[link]].concat();
        let mut endings = (0..driven.len()).map(|skipped| &driven[skipped..]);
        let is_allowed = !endings.clone().any(|ending| self.is_banned.contains(ending));
        is_allowed.then(|| endings.find_map(|ending| self.by_start.get(ending).copied()))
    }
}
