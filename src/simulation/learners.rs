//! The day loop: populations travel, see the costs, learn, and find new routes.

use std::sync::Arc;

use rayon::prelude::*;

use super::perception::{Stance, Views};
use super::timeline::{Conditions, UserClass};
use super::world::World;
use crate::behaviour::block::LearnerBlock;
use crate::behaviour::choice_set::ChoiceSetUpdate;
use crate::behaviour::state::Change;
use crate::equilibrium::{Class, with_surcharge};
use crate::math::random::Draws;
use crate::math::vector::{add_scaled, sum_of};
use crate::routing::{RouteBlock, Routes};
use crate::support::error::Result;

/// Under noise, searches run on costs of which this part is the latest day's.
const NEWS_WEIGHT: f64 = 0.1;

/// One day on the roads.
#[derive(Debug, Clone, Default)]
pub struct Traffic {
    /// Per population, its uncontrolled flow on each link.
    pub selfish: Vec<Vec<f64>>,
    /// All the flow on each link.
    pub link_flows: Vec<f64>,
    /// Each link's cost, without noise.
    pub link_costs: Vec<f64>,
}

impl Traffic {
    /// The cost of all trips together.
    pub fn total_cost(&self) -> f64 {
        crate::math::vector::dot(&self.link_flows, &self.link_costs)
    }
}

/// Per night and block, the changes to the shares of known routes.
pub(crate) type Script = Vec<Vec<Vec<Change>>>;

/// Where overnight changes come from.
#[derive(Debug, Clone)]
pub(crate) enum ChoiceSetLog {
    Live,
    Recorded(Script),
    /// They are those of an earlier run from this day on, and nothing is searched.
    Replayed(usize, Script),
}

/// Learning populations, advanced a day at a time.
///
/// Each day, take [`Self::selfish_flows`], add any controlled flows with [`Self::traffic`], and
/// pass the result to [`Self::advance`].
#[derive(Debug, Clone)]
pub struct Simulation {
    pub(crate) world: Arc<World>,
    pub(crate) draws: Draws,
    pub(crate) day: usize,
    pub(crate) routes: Routes,
    pub(crate) crowds: Vec<LearnerBlock>,
    pub(crate) stances: Vec<Stance>,
    pub(crate) nights: ChoiceSetLog,
    recruited: Option<Vec<f64>>,
    /// The fraction of the recruits that is controlled today.
    pub(crate) active: f64,
    is_tolled: bool,
    /// Per user class, the costs that it searches on under noise.
    smoothed: Vec<Option<Vec<f64>>>,
}

impl Simulation {
    /// The morning of day 1.
    pub fn new(world: Arc<World>, draws: Draws) -> Self {
        let user_classes = UserClass::of(&world.populations);
        let mut shares = world.first_shares(&user_classes);
        let crowd = |block: usize| {
            let mut blocks = vec![&shares[0].blocks[block]; world.populations.len()];
            for (user_class, routes) in user_classes.iter().zip(&shares) {
                user_class
                    .members
                    .iter()
                    .for_each(|&member| blocks[member] = &routes.blocks[block]);
            }
            LearnerBlock::new(&world.populations, &blocks)
        };
        let mut simulation = Self {
            crowds: (0..shares[0].blocks.len()).into_par_iter().map(crowd).collect(),
            routes: shares.swap_remove(0),
            smoothed: vec![None; user_classes.len()],
            stances: user_classes
                .into_iter()
                .map(|user_class| Stance { user_class, surcharge: None })
                .collect(),
            world,
            draws,
            day: 1,
            nights: ChoiceSetLog::Live,
            recruited: None,
            active: 0.0,
            is_tolled: false,
        };
        simulation.enter_phase();
        simulation
    }

    /// What is being simulated.
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    /// The day that is about to be travelled, counted from 1.
    pub fn day(&self) -> usize {
        self.day
    }

    /// Today's costs and demand.
    pub fn conditions(&self) -> &Conditions {
        self.world.on(self.day)
    }

    /// Sets the share of each pair that leaves the populations when control is fully active.
    pub fn recruit(&mut self, shares: &[f64]) {
        self.recruited = Some(shares.to_vec());
        self.enter_phase();
    }

    /// Charges each link's first-best toll from now on. Travellers see it, but it is no cost.
    pub fn charge_tolls(&mut self) {
        self.is_tolled = true;
        self.enter_phase();
    }

    /// Each population's link flows today, when a fraction `active` of the recruits is controlled.
    pub fn selfish_flows(&mut self, active: f64) -> Vec<Vec<f64>> {
        self.active = active;
        let of_population = |population| {
            let parts =
                self.crowds.par_iter_mut().map(|crowd| crowd.link_flows(population, active));
            sum_of(parts.collect::<Vec<_>>())
        };
        (0..self.world.populations.len()).map(of_population).collect()
    }

    /// Today's traffic, with controlled link flows if there are any.
    pub fn traffic(&self, selfish: Vec<Vec<f64>>, controlled: Option<&[f64]>) -> Traffic {
        let link_flows = self.total_flows(&selfish, controlled);
        Traffic { link_costs: self.conditions().costs.at(&link_flows), link_flows, selfish }
    }

    pub(crate) fn total_flows(&self, selfish: &[Vec<f64>], controlled: Option<&[f64]>) -> Vec<f64> {
        let mut flows = sum_of(selfish.iter().map(Vec::as_slice).chain(controlled));
        for (flow, rest) in flows.iter_mut().zip(self.conditions().unsampled.iter().flatten()) {
            *flow = (*flow + rest).max(0.0);
        }
        flows
    }

    /// Today's traffic if nobody is controlled.
    pub fn uncontrolled_traffic(&mut self) -> Traffic {
        let selfish = self.selfish_flows(0.0);
        self.traffic(selfish, None)
    }

    /// Lets everyone learn from today's traffic, and moves on to tomorrow.
    ///
    /// If looking for new routes happened to measure them, returns today's least cost of each
    /// pair, per value of time.
    pub fn advance(&mut self, traffic: &Traffic) -> Result<Option<Vec<Vec<f64>>>> {
        if self.world.populations.iter().any(|population| population.learner.is_continuous) {
            self.integrate(traffic)?;
        }
        Ok(self.learn(&traffic.link_flows, &traffic.link_costs))
    }

    pub(crate) fn learn(
        &mut self,
        link_flows: &[f64],
        link_costs: &[f64],
    ) -> Option<Vec<Vec<f64>>> {
        let views = Views::new(&self.world, &self.stances, self.day, self.draws, link_costs);
        let lessons = views.lessons();
        let replayed = self.nights.replayed(self.day);
        self.crowds.par_iter_mut().enumerate().for_each(|(block, crowd)| {
            for (population, lesson) in lessons.iter().enumerate() {
                if !lesson.population.learner.is_continuous {
                    crowd.observe(population, lesson, self.draws, block);
                    crowd.step(population, lesson);
                }
            }
            crowd.apply(&self.world.populations, replayed.map_or(&[], |night| &night[block]));
        });
        if matches!(self.nights, ChoiceSetLog::Replayed(..)) {
            self.turn_to(self.day + 1);
            return None;
        }

        let is_turning = self.world.timeline.on(self.day + 1).first_day == self.day + 1;
        let mut least_costs = Vec::new();
        for (user_class, smoothed) in
            self.smoothed.iter_mut().enumerate().filter(|_| self.world.discover && !is_turning)
        {
            let game = &self.world.game;
            let Some(news) = views.mean_observed(user_class) else {
                least_costs.push(game.discover(&mut self.routes, &views.costs[user_class]));
                continue;
            };
            let smoothed = smoothed.get_or_insert_with(|| news.clone());
            smoothed.iter_mut().for_each(|cost| *cost *= 1.0 - NEWS_WEIGHT);
            add_scaled(smoothed, NEWS_WEIGHT, &news);
            game.discover(
                &mut self.routes,
                &smoothed.iter().map(|cost| cost.max(0.0)).collect::<Vec<_>>(),
            );
        }
        self.turn_to(self.day + 1);
        let tomorrow = is_turning.then(|| self.prepare_for_phase(link_flows));
        self.renew(tomorrow.as_deref().map(|tomorrow| [link_costs, tomorrow]));
        (least_costs.len() == self.stances.len()).then_some(least_costs)
    }

    /// Makes routes known that suit the phase that begins today, and returns the link costs that
    /// yesterday's flows would have in it.
    fn prepare_for_phase(&mut self, link_flows: &[f64]) -> Vec<f64> {
        let conditions = self.world.on(self.day);
        let costs = conditions.costs.at(link_flows);
        if self.world.discover {
            for stance in &self.stances {
                self.world.game.discover(
                    &mut self.routes,
                    &with_surcharge(&costs, stance.surcharge.as_deref()),
                );
            }
        } else {
            self.routes.absorb(&conditions.union(), 0.0);
        }
        self.smoothed.fill(None);
        costs
    }

    fn renew(&mut self, turn: Option<[&[f64]; 2]>) {
        let populations = &self.world.populations;
        let renewal = ChoiceSetUpdate {
            populations,
            entry_share: self.world.entry_share(self.day),
            may_forget: self.world.discover
                && populations.iter().any(|population| population.is_random()),
            turn,
        };
        let trips = &self.world.on(self.day).trips;
        let blocks = self.crowds.par_iter_mut().zip(&mut self.routes.blocks);
        let renew = |(crowd, block): (&mut LearnerBlock, &mut RouteBlock)| {
            let changes = renewal.apply(crowd, block)?;
            crowd.set_volumes(populations, block, trips, self.recruited.as_deref());
            Some(changes)
        };
        let night = match self.world.discover || turn.is_some() {
            true => blocks.map(renew).map(Option::unwrap_or_default).collect(),
            false => vec![Vec::new(); blocks.len()],
        };
        if let ChoiceSetLog::Recorded(script) = &mut self.nights {
            script.push(night);
        }
    }

    pub(crate) fn turn_to(&mut self, day: usize) {
        let phase_start = |day| self.world.timeline.on(day).first_day;
        let is_new_phase = phase_start(day) != phase_start(self.day);
        self.day = day;
        if is_new_phase {
            self.enter_phase();
        }
    }

    /// Works out what stays the same through the current phase.
    pub(crate) fn enter_phase(&mut self) {
        let Conditions { costs, trips, optimum, .. } = self.world.on(self.day);
        let tolls = self.is_tolled.then(|| costs.externalities(&optimum.link_flows));
        for stance in &mut self.stances {
            stance.surcharge = stance.user_class.surcharge(costs, tolls.as_deref());
        }
        self.crowds.par_iter_mut().zip(&self.routes.blocks).for_each(|(crowd, block)| {
            crowd.set_volumes(&self.world.populations, block, trips, self.recruited.as_deref());
        });
    }

    /// The cars that one population puts on one pair today, outside control.
    fn selfish_volume(&self, trips: &[f64], population: usize, pair: usize) -> f64 {
        let controlled = self.recruited.as_ref().map_or(0.0, |shares| self.active * shares[pair]);
        trips[pair] * self.world.populations[population].weight(pair) * (1.0 - controlled)
    }

    /// The cars that some populations put on each pair today, outside control.
    pub(crate) fn selfish_volumes(&self, populations: &[usize]) -> Vec<f64> {
        let trips = &self.conditions().trips;
        let of_pair =
            |pair| populations.iter().map(|&member| self.selfish_volume(trips, member, pair)).sum();
        (0..trips.len()).map(of_pair).collect()
    }

    /// The known routes, with the flows of some populations that [`Self::selfish_flows`] last gave.
    pub fn selfish_routes(&self, populations: &[usize]) -> Routes {
        let (mut routes, trips) = (self.routes.clone(), &self.conditions().trips);
        routes.set_flows(|pair, routes| {
            let (block, local) = self.routes.locate(pair);
            let crowd = &self.crowds[block];
            routes.iter_mut().for_each(|route| route.flow = 0.0);
            for &population in populations {
                let volume = self.selfish_volume(trips, population, pair);
                let Some(seat) = crowd.choices.seat(local) else {
                    routes[0].flow += volume;
                    continue;
                };
                let shares = crowd.groups[population].state.of(seat);
                routes
                    .iter_mut()
                    .zip(shares)
                    .for_each(|(route, share)| route.flow += volume * share);
            }
        });
        routes
    }

    /// Today's uncontrolled flows as the equilibrium solver takes them.
    pub(crate) fn selfish_classes(&self) -> Vec<Class> {
        let class = |stance: &Stance| Class {
            routes: self.selfish_routes(&stance.user_class.members),
            surcharge: stance.surcharge.clone(),
        };
        self.stances.iter().map(class).collect()
    }
}

impl ChoiceSetLog {
    /// The changes after a day, if they are replayed and there are any.
    pub(crate) fn replayed(&self, day: usize) -> Option<&Vec<Vec<Change>>> {
        match self {
            Self::Replayed(first_day, script) => script.get(day - first_day),
            _ => None,
        }
    }
}
