//! How the choice sets change between days: new ones enter, and others close or are forgotten.

use super::block::LearnerBlock;
use super::population::Population;
use super::state::{Change, LearnerState};
use crate::model::cost::is_closed;
use crate::routing::RouteBlock;

/// Under noise, a pair with this many routes makes room for a new one by forgetting its least
/// used, if that has less than the newcomer's share. Route sets then stay bounded.
const MOST_ROUTES: usize = 8;

/// How the choice sets change between two days.
#[derive(Debug, Clone, Copy)]
pub struct ChoiceSetUpdate<'a> {
    pub populations: &'a [Population],
    /// The share with which a route enters.
    pub entry_share: f64,
    pub may_forget: bool,
    /// If a new phase begins, the link costs before and after.
    pub phase_change: Option<[&'a [f64]; 2]>,
}

impl ChoiceSetUpdate<'_> {
    /// Brings the learners up to date with their block of routes, which may have gained routes. Returns the changes
    /// made, other than forgetting, or `None` if its volumes still stand.
    pub fn apply(
        &self,
        learners: &mut LearnerBlock,
        block: &mut RouteBlock,
    ) -> Option<Vec<Change>> {
        if learners.fits(block) && self.phase_change.is_none() {
            return None;
        }
        let (mut lost, mut changes) = (Vec::new(), Vec::new());
        for (local, routes) in block.by_pair().enumerate() {
            let known = learners.choices.route_count(local);
            if known < routes.len() {
                let forgotten = self.least_used(learners, local);
                let shift = usize::from(forgotten.is_some());
                lost.extend(forgotten);
                // Those who take one route at one time queue behind each other, so few may try it.
                let most = if block.has_shifts() { 1.0 / routes.len() as f64 } else { 1.0 };
                let share = self.entry_share.min(most);
                changes.extend(
                    (known..routes.len())
                        .map(|route| Change { share, ..self.entry(local, route - shift) }),
                );
            }
        }
        if !lost.is_empty() {
            learners.apply(self.populations, &lost);
            let position =
                |change: &Change| block.span(change.local as usize).start + change.route as usize;
            let mut positions =
                lost.iter().map(position).collect::<Vec<_>>().into_iter().peekable();
            block.retain(|position, _| positions.next_if_eq(&position).is_none());
        }
        learners.rearrange(self.populations, block, &lost);
        learners.apply(self.populations, &changes);
        if let Some(costs) = self.phase_change {
            let reopened = self.closures_and_openings(learners, block, costs);
            learners.apply(self.populations, &reopened);
            changes.extend(reopened);
        }
        Some(changes)
    }

    fn entry(&self, local: usize, route: usize) -> Change {
        Change { local: local as u32, route: route as u32, share: self.entry_share }
    }

    fn least_used(&self, learners: &LearnerBlock, local: usize) -> Option<Change> {
        let slot = learners
            .choices
            .slot(local)
            .filter(|slot| self.may_forget && slot.route_count() >= MOST_ROUTES)?;
        let route = LearnerState::least_used(
            learners.groups.iter().map(|group| &group.state),
            slot,
            self.entry_share,
        )?;
        Some(Change { share: 0.0, ..self.entry(local, route) })
    }

    /// Empties the routes that close, and lets those that reopen enter as if they were new.
    fn closures_and_openings(
        &self,
        learners: &LearnerBlock,
        block: &RouteBlock,
        costs: [&[f64]; 2],
    ) -> Vec<Change> {
        let [before, after] = costs.map(|costs| block.sums(costs));
        let mut changes = Vec::new();
        for (local, slot) in learners.choices.slots() {
            let routes = block.of(local);
            let was_closed = |route: usize| is_closed(before.along(&routes[route]));
            let will_be_closed = |route: usize| is_closed(after.along(&routes[route]));
            let is_stuck = learners.groups.iter().any(|group| {
                group
                    .state
                    .of(slot)
                    .enumerate()
                    .all(|(route, share)| share == 0.0 || will_be_closed(route))
            });
            let fallback = is_stuck.then(|| after.least(routes).0);
            let entering = (0..routes.len()).filter(|&route| {
                !will_be_closed(route) && (was_closed(route) || fallback == Some(route))
            });
            changes.extend(entering.map(|route| self.entry(local, route)));
            let closing = (0..routes.len()).filter(|&route| will_be_closed(route));
            changes.extend(closing.map(|route| Change { share: 0.0, ..self.entry(local, route) }));
        }
        changes
    }
}
