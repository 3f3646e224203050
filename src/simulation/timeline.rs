//! The conditions on each day, with the equilibrium and the optimum that they are judged by.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::event::Event;
use crate::behaviour::population::Population;
use crate::equilibrium::{Class, Problem, Solution, Target, solve_from};
use crate::model::cost::{LinkCosts, Objective, is_closed};
use crate::routing::Routes;
use crate::routing::game::{Game, check_magnitudes, name_pairs};
use crate::support::error::{Error, Result, error};
use crate::support::progress::Progress;

/// The costs and the demand under one set of events.
#[derive(Debug)]
pub struct Conditions {
    /// The links' cost functions.
    pub costs: LinkCosts,
    /// Each pair's trips.
    pub trips: Vec<f64>,
    /// Each pair's trips, counted in cars.
    pub volumes: Vec<f64>,
    /// If the pairs are a sample, the link flows that stand for the rest. They can be negative.
    pub(crate) unsampled: Option<Vec<f64>>,
    /// The user equilibrium, with a class per value of time.
    pub equilibrium: Solution,
    /// The system optimum.
    pub optimum: Solution,
    /// The total cost at the equilibrium.
    pub equilibrium_cost: f64,
    /// The total cost at the optimum.
    pub optimum_cost: f64,
    /// The potential at the equilibrium, which is its least.
    pub least_potential: f64,
}

impl Conditions {
    /// The routes of the equilibrium and of the optimum, with no flow.
    pub(crate) fn union(&self) -> Routes {
        let mut union = self.equilibrium.routes().into_owned().scaled(|_| 0.0);
        union.absorb(&self.optimum.routes(), 0.0);
        union
    }
}

/// A run of days with the same conditions.
#[derive(Debug, Clone)]
pub struct Phase {
    /// Its first day.
    pub first_day: usize,
    /// The day that learning rates count as their first.
    pub rates_start: usize,
    /// What holds during it.
    pub conditions: Arc<Conditions>,
}

/// Populations with the same value of time. They search together and share an equilibrium class.
#[derive(Debug, Clone)]
pub(crate) struct UserClass {
    pub value_of_time: f64,
    pub members: Vec<usize>,
}

impl UserClass {
    pub fn of(populations: &[Population]) -> Vec<Self> {
        let mut user_classes: Vec<Self> = Vec::new();
        for (index, &Population { value_of_time, .. }) in populations.iter().enumerate() {
            match user_classes
                .iter_mut()
                .find(|user_class| user_class.value_of_time == value_of_time)
            {
                Some(user_class) => user_class.members.push(index),
                None => user_classes.push(Self { value_of_time, members: vec![index] }),
            }
        }
        user_classes
    }

    /// The cars that its members put on the road per trip of one pair.
    pub fn weight(&self, populations: &[Population], pair: usize) -> f64 {
        self.members.iter().map(|&member| populations[member].weight(pair)).sum()
    }

    /// What its members see on each link on top of its cost, when `tolls` are charged too.
    pub fn surcharge(&self, costs: &LinkCosts, tolls: Option<&[f64]>) -> Option<Vec<f64>> {
        let of_link = |(link, &fixed): (usize, &f64)| {
            let charged = fixed + tolls.map_or(0.0, |tolls| tolls[link]);
            if is_closed(fixed) { 0.0 } else { charged / self.value_of_time - fixed }
        };
        (self.value_of_time != 1.0 || tolls.is_some())
            .then(|| costs.fixed().iter().enumerate().map(of_link).collect())
    }
}

/// The phases of a run, in order. The first starts on day 1.
#[derive(Debug, Clone)]
pub struct Timeline {
    phases: Vec<Phase>,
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
            let (costs, trips) = apply(game, holding().map(|index| &events[index]));
            check_conditions(game, &costs, &trips)
                .map_err(|cause| (latest, error!("from day {day}, {cause}")))?;
        }
        Ok(())
    }

    /// Solves the conditions that occur within `days`. The events must pass [`Self::check`]. Only
    /// the populations' shares, pairs, values of time and vehicle sizes matter here.
    pub fn solve(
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
                let (costs, trips) = apply(game, holding(first_day));
                Arc::new(solve(game, populations, costs, trips, target, progress))
            });
            let restarts = |event: &Event| {
                event.restarts_rates && event.turning_days().any(|day| day == first_day)
            };
            let carried = phases.last().filter(|_| !events.iter().any(restarts));
            let rates_start = carried.map_or(first_day, |phase| phase.rates_start);
            phases.push(Phase { first_day, rates_start, conditions });
        }
        Self { phases }
    }

    /// The conditions of one day, on every day.
    pub(crate) fn held_from(&self, day: usize) -> Self {
        Self { phases: vec![Phase { first_day: 1, rates_start: 1, ..self.on(day).clone() }] }
    }

    /// The same phases under other conditions.
    pub(crate) fn map(&self, change: impl Fn(&Conditions) -> Conditions) -> Self {
        let changed =
            |phase: &Phase| Phase { conditions: Arc::new(change(&phase.conditions)), ..*phase };
        Self { phases: self.phases.iter().map(changed).collect() }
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

fn apply<'a>(game: &Game, events: impl Iterator<Item = &'a Event>) -> (LinkCosts, Vec<f64>) {
    let (mut costs, mut trips) = (game.costs().clone(), game.demand().trips());
    events.for_each(|event| event.apply(&mut costs, &mut trips));
    (costs, trips)
}

fn check_conditions(game: &Game, costs: &LinkCosts, trips: &[f64]) -> Result<()> {
    check_magnitudes(game.network(), costs, trips.iter().sum())?;
    let distances = game.demand().pairs().iter().zip(game.shortest_costs(&costs.free_flow()));
    let stranded: Vec<_> = distances.filter(|pair| is_closed(pair.1)).map(|pair| *pair.0).collect();
    if !stranded.is_empty() {
        let pairs = name_pairs(game.network(), &stranded);
        return Err(error!("closed links leave no route for {pairs}"));
    }
    Ok(())
}

fn solve(
    game: &Game,
    populations: &[Population],
    costs: LinkCosts,
    trips: Vec<f64>,
    target: Target,
    progress: &dyn Progress,
) -> Conditions {
    let cars_per_trip = |pair| populations.iter().map(|group| group.weight(pair)).sum::<f64>();
    let volumes: Vec<_> = (0..trips.len()).map(|pair| trips[pair] * cars_per_trip(pair)).collect();
    let start = game.all_or_nothing(&costs.free_flow());
    let class = |user_class: &UserClass| Class {
        routes: start
            .clone()
            .carrying(0.0, |pair| trips[pair] * user_class.weight(populations, pair)),
        surcharge: user_class.surcharge(&costs, None),
    };
    let classes = UserClass::of(populations).iter().map(class).collect();
    let everyone = vec![start.carrying(0.0, |pair| volumes[pair]).into()];
    let run = |objective, classes, stage| {
        let report = |done| progress.update(stage, done);
        solve_from(game, Problem::new(&costs, objective), classes, target, report)
    };
    let (equilibrium, optimum) = rayon::join(
        || run(Objective::User, classes, "equilibrium"),
        || run(Objective::System, everyone, "optimum"),
    );
    let [equilibrium_cost, optimum_cost] =
        [&equilibrium, &optimum].map(|s| costs.total(&s.link_flows));
    let least_potential = equilibrium.potential(&costs);
    Conditions {
        costs,
        trips,
        volumes,
        unsampled: None,
        equilibrium,
        optimum,
        equilibrium_cost,
        optimum_cost,
        least_potential,
    }
}
