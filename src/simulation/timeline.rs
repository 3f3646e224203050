//! Which conditions hold on which days.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::conditions::{Conditions, DayInputs};
use super::event::Event;
use super::loader::Loader;
use super::steady::SteadyLoader;
use crate::behaviour::Population;
use crate::equilibrium::Target;
use crate::model::cost::is_closed;
use crate::routing::game::{Game, check_magnitudes, name_pairs};
use crate::support::error::{Error, Result, error};
use crate::support::progress::{Progress, Silent};

/// A run of days with the same conditions.
#[derive(Debug, Clone)]
pub struct Phase {
    /// Its first day.
    pub first_day: usize,
    /// The day that learning rates count as their first.
    pub rates_start: usize,
    /// Whether any event holds during it.
    pub has_events: bool,
    /// What holds during it.
    pub conditions: Arc<Conditions>,
}

/// The phases of a run, in order. The first starts on day 1.
#[derive(Debug, Clone)]
pub struct Timeline {
    loader: Arc<dyn Loader>,
    phases: Vec<Phase>,
    /// What they were solved to.
    target: Target,
}

impl Timeline {
    /// Checks that on every day each pair has a route and no cost can overflow. An error comes with
    /// the position of the latest event to have begun.
    pub fn check(
        game: &Game,
        events: &[Event],
        days: usize,
    ) -> std::result::Result<(), (usize, Error)> {
        for day in first_days(events, days) {
            let holding = || (0..events.len()).filter(|&index| events[index].holds_on(day));
            let Some(latest) = holding().max_by_key(|&index| events[index].first_day) else {
                continue;
            };
            check_conditions(game, &apply(game, holding().map(|index| &events[index])))
                .map_err(|cause| (latest, error!("from day {day}, {cause}")))?;
        }
        Ok(())
    }

    /// [`Self::solve_on`] the static model.
    pub fn solve(
        game: &Game,
        populations: &[Population],
        events: &[Event],
        days: usize,
        target: Target,
        progress: &dyn Progress,
    ) -> Self {
        Self::solve_on(Arc::new(SteadyLoader), game, populations, events, days, target, progress)
    }

    /// Solves the conditions that occur within `days`. The events must pass [`Self::check`]. Only
    /// the populations' shares, pairs, values of time and vehicle sizes matter here.
    pub fn solve_on(
        loader: Arc<dyn Loader>,
        game: &Game,
        populations: &[Population],
        events: &[Event],
        days: usize,
        target: Target,
        progress: &dyn Progress,
    ) -> Self {
        let holding = |day| events.iter().filter(move |event| event.holds_on(day));
        let mut phases: Vec<Phase> = Vec::new();
        for first_day in first_days(events, days) {
            let earlier =
                phases.iter().find(|phase| holding(phase.first_day).eq(holding(first_day)));
            let conditions = earlier.map(|phase| phase.conditions.clone()).unwrap_or_else(|| {
                let inputs = apply(game, holding(first_day));
                Arc::new(loader.solve(game, populations, inputs, target, progress))
            });
            let restarts = |event: &Event| {
                event.restarts_rates && event.turning_days().any(|day| day == first_day)
            };
            let carried = phases.last().filter(|_| !events.iter().any(restarts));
            let rates_start = carried.map_or(first_day, |phase| phase.rates_start);
            let has_events = holding(first_day).next().is_some();
            phases.push(Phase { first_day, rates_start, has_events, conditions });
        }
        Self { loader, phases, target }
    }

    /// The conditions of one day, on every day.
    pub(crate) fn held_from(&self, day: usize) -> Self {
        self.holding(self.on(day).conditions.clone())
    }

    /// These conditions, on every day.
    pub(crate) fn holding(&self, conditions: Arc<Conditions>) -> Self {
        let phases = vec![Phase { first_day: 1, rates_start: 1, has_events: false, conditions }];
        Self { phases, ..self.clone() }
    }

    /// The same phases, with other conditions in those that have events.
    pub(crate) fn map_events(&self, change: impl Fn(&Arc<Conditions>) -> Arc<Conditions>) -> Self {
        let mut changed = self.clone();
        for (index, phase) in self.phases.iter().enumerate().filter(|own| own.1.has_events) {
            let earlier = self.phases[..index]
                .iter()
                .position(|other| Arc::ptr_eq(&other.conditions, &phase.conditions));
            changed.phases[index].conditions = earlier.map_or_else(
                || change(&phase.conditions),
                |same| changed.phases[same].conditions.clone(),
            );
        }
        changed
    }

    /// The same phases under other conditions.
    pub(crate) fn map(&self, change: impl Fn(&Conditions) -> Conditions) -> Self {
        let changed =
            |phase: &Phase| Phase { conditions: Arc::new(change(&phase.conditions)), ..*phase };
        Self { phases: self.phases.iter().map(changed).collect(), ..self.clone() }
    }

    /// The same phases in another game, given how each one's inputs change.
    pub(super) fn solve_again(
        &self,
        game: &Game,
        populations: &[Population],
        inputs: impl Fn(&Conditions) -> DayInputs,
    ) -> Self {
        self.map(|own| self.loader.solve(game, populations, inputs(own), self.target, &Silent))
    }

    /// The loader that they were solved on.
    pub fn loader(&self) -> &dyn Loader {
        &*self.loader
    }

    /// All the phases.
    pub fn phases(&self) -> &[Phase] {
        &self.phases
    }

    /// The phase that a day is in.
    pub fn on(&self, day: usize) -> &Phase {
        &self.phases[self.phases.partition_point(|phase| phase.first_day <= day.max(1)) - 1]
    }
}

fn first_days(events: &[Event], days: usize) -> BTreeSet<usize> {
    events
        .iter()
        .flat_map(Event::turning_days)
        .filter(|day| (1..=days).contains(day))
        .chain([1])
        .collect()
}

fn apply<'a>(game: &Game, events: impl Iterator<Item = &'a Event>) -> DayInputs {
    let mut inputs = DayInputs::of(game);
    events.for_each(|event| event.apply(&mut inputs));
    inputs
}

fn check_conditions(game: &Game, DayInputs { costs, trips, .. }: &DayInputs) -> Result<()> {
    check_magnitudes(game.network(), costs, trips.iter().sum())?;
    let distances = game.demand().pairs().iter().zip(game.shortest_costs(&costs.free_flow()));
    let stranded: Vec<_> = distances.filter(|pair| is_closed(pair.1)).map(|pair| *pair.0).collect();
    if !stranded.is_empty() {
        let pairs = name_pairs(game.network(), &stranded);
        return Err(error!("closed links leave no route for {pairs}"));
    }
    Ok(())
}
