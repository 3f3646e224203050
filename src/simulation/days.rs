//! One day after another: populations travel, see the costs, learn, and find new routes.

use std::sync::Arc;

use super::conditions::Conditions;
use super::costs::DayCosts;
use super::loader::{Choices, Loader, Routing, Settled};
use super::perception::Perceptions;
use super::steady;
use super::traffic::Traffic;
use super::user_class::{ChargedClass, UserClass};
use super::world::{Start, World};
use crate::behaviour::choice_set::ChoiceSetUpdate;
use crate::behaviour::learners::Learners;
use crate::behaviour::state::Change;
use crate::equilibrium::Target;
use crate::math::random::Draws;
use crate::routing::Routes;
use crate::support::error::Result;

/// Under noise, searches run on a moving average of the costs, with this weight on the latest day.
const LATEST_WEIGHT: f64 = 0.1;

/// Where the changes to the choice sets come from. They are listed per day and block.
#[derive(Debug, Clone)]
pub(super) enum ChoiceSetLog {
    /// From each day's searches.
    Live,
    /// Likewise, and they are kept.
    Recorded(Vec<Vec<Vec<Change>>>),
    /// From an earlier run that began on this day. Nothing is searched.
    Replayed(usize, Vec<Vec<Vec<Change>>>),
}

/// Learning populations, advanced a day at a time on the loader of their world.
///
/// Each day, take the traffic from [`Self::travel`], and pass it to [`Self::advance`].
#[derive(Debug, Clone)]
pub struct Simulation {
    pub(super) world: Arc<World>,
    pub(super) draws: Draws,
    pub(super) day: usize,
    pub(super) learners: Learners,
    pub(super) classes: Vec<ChargedClass>,
    pub(super) choice_sets: ChoiceSetLog,
    pub(super) is_tolled: bool,
    /// Each pair's trips, once they have answered their cost. Only settling heeds them.
    pub(super) answered: Option<Vec<f64>>,
    pub(crate) measures_externalities: bool,
    /// Per class, the costs that it searches on under noise.
    smoothed: Vec<Option<DayCosts>>,
}

impl Simulation {
    /// The morning of day 1.
    pub fn new(world: Arc<World>, draws: Draws) -> Self {
        let classes = UserClass::of(&world.populations);
        let by_class = world.first_shares(&classes);
        let mut shares = vec![&by_class[0]; world.populations.len()];
        for (class, routes) in classes.iter().zip(&by_class) {
            class.members.iter().for_each(|&member| shares[member] = routes);
        }
        let mut simulation = Self {
            learners: Learners::new(&world.populations, &shares),
            smoothed: vec![None; classes.len()],
            classes: classes
                .into_iter()
                .map(|class| ChargedClass { class, surcharge: None })
                .collect(),
            world,
            draws,
            day: 1,
            choice_sets: ChoiceSetLog::Live,
            is_tolled: false,
            answered: None,
            measures_externalities: false,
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
        self.learners.recruited = Some(shares.to_vec());
        self.enter_phase();
    }

    /// Charges the first-best tolls from now on. Travellers see them, but they are no cost.
    pub fn charge_tolls(&mut self) {
        self.is_tolled = true;
        self.enter_phase();
    }

    /// From now on, each day on vehicles also measures what a car costs the others.
    pub fn measure_externalities(&mut self) {
        self.measures_externalities = true;
    }

    /// Today's traffic, with the recruits routed or left to choose like the rest.
    pub fn travel(&mut self, routing: Option<Routing>) -> Traffic {
        let traffic = self.trial(routing);
        self.with_class_costs(traffic)
    }

    /// The same, for a planner who tries a routing out. Nobody can learn from it.
    pub(crate) fn trial(&mut self, routing: Option<Routing>) -> Traffic {
        let (loader, choices) = self.choices(routing.as_ref());
        loader.load(choices, routing)
    }

    /// Today's traffic if nobody is controlled.
    pub fn uncontrolled_traffic(&mut self) -> Traffic {
        self.travel(None)
    }

    /// Holds a routing, and lets everyone else reach today's equilibrium on the whole network. On
    /// vehicles that is done once for each of `draws`, which decide the times of departure.
    pub fn settle(
        &mut self,
        routing: Option<Routing>,
        target: Target,
        draws: &[Draws],
    ) -> Vec<Settled> {
        let (loader, choices) = self.choices(routing.as_ref());
        loader.settle(choices, routing, target, draws)
    }

    fn choices(&mut self, routing: Option<&Routing>) -> (&dyn Loader, Choices<'_>) {
        self.learners.active = routing.map_or(0.0, |routing| routing.active);
        let world = &*self.world;
        let choices = Choices {
            game: &world.game,
            populations: &world.populations,
            classes: &self.classes,
            learners: &mut self.learners,
            conditions: world.on(self.day),
            trips: self.answered.as_ref().unwrap_or(&world.on(self.day).trips),
            start: (world.start == Start::Equilibrium).then(|| world.on(1)),
            draws: self.draws,
            is_tolled: self.is_tolled,
            measures_externalities: self.measures_externalities,
        };
        (world.timeline.loader(), choices)
    }

    /// Each population's link flows today, when a fraction `active` of the recruits is controlled.
    /// On vehicles these are the expected flows.
    pub fn selfish_flows(&mut self, active: f64) -> Vec<Vec<f64>> {
        self.learners.active = active;
        self.learners.link_flows()
    }

    /// Today's traffic on the static model, from link flows in place of routes.
    pub fn traffic(&self, selfish: Vec<Vec<f64>>, controlled: Option<&[f64]>) -> Traffic {
        self.with_class_costs(steady::traffic(self.conditions(), selfish, controlled))
    }

    /// On the static model, each link's flow.
    pub(crate) fn total_flows(&self, selfish: &[Vec<f64>], controlled: Option<&[f64]>) -> Vec<f64> {
        steady::total_flows(self.conditions(), selfish, controlled)
    }

    fn with_class_costs(&self, traffic: Traffic) -> Traffic {
        Traffic { by_class: self.class_costs(&traffic.costs()), ..traffic }
    }

    /// Per class, the costs as it sees them, ready for the known routes.
    pub(super) fn class_costs(&self, costs: &DayCosts) -> Vec<DayCosts> {
        (0..self.classes.len()).map(|class| self.seen_by(class, costs)).collect()
    }

    fn seen_by(&self, class: usize, costs: &DayCosts) -> DayCosts {
        let charged = &self.classes[class];
        let mut seen = costs.surcharged(charged.surcharge.as_deref()).of_class(class);
        if let Some(dynamic) = self.conditions().dynamic.as_ref().filter(|_| self.is_tolled) {
            seen = seen.charged(dynamic.externalities.clone(), 1.0 / charged.class.value_of_time);
        }
        seen.for_routes(&self.learners.routes)
    }

    /// Each pair's least cost in some traffic, as the planner counts costs.
    pub(crate) fn least_costs(&self, traffic: &Traffic) -> Vec<f64> {
        traffic.costs().for_routes(&self.learners.routes).least(&self.world.game)
    }

    /// Whether the first class sees the very costs that the planner counts.
    pub(crate) fn first_class_sees_own_costs(&self) -> bool {
        self.classes[0].surcharge.is_none() && !self.is_tolled
    }

    /// Lets everyone learn from today's traffic, and moves on to tomorrow.
    ///
    /// If looking for new routes happened to measure them, returns today's least cost of each
    /// pair, per value of time.
    pub fn advance(&mut self, traffic: &Traffic) -> Result<Option<Vec<Vec<f64>>>> {
        if self.world.populations.iter().any(|population| population.learner.is_continuous) {
            self.integrate(traffic)?;
        }
        Ok(self.learn(traffic))
    }

    /// [`Self::advance`] for rules that take one step a day, which cannot fail.
    pub(crate) fn learn(&mut self, traffic: &Traffic) -> Option<Vec<Vec<f64>>> {
        let Self { world, classes, learners, .. } = self;
        let perceptions =
            Perceptions::new(world, classes, (self.day, self.draws), traffic, &learners.routes);
        let replayed = self.choice_sets.replayed(self.day);
        learners.step(&world.populations, &perceptions.feedback(), self.draws, replayed);
        if matches!(self.choice_sets, ChoiceSetLog::Replayed(..)) {
            self.turn_to(self.day + 1);
            return None;
        }

        let phase_ends = world.timeline.on(self.day + 1).first_day == self.day + 1;
        let mut least_costs = Vec::new();
        let searches = self.smoothed.iter_mut().zip(&*classes).zip(&traffic.by_class).enumerate();
        for (index, ((smoothed, charged), costs)) in
            searches.filter(|_| world.discover && !phase_ends)
        {
            let routes = &mut learners.routes;
            if let Some(latest) = perceptions.mean_observed(&charged.class.members) {
                let smoothed = smoothed.get_or_insert_with(|| latest.clone());
                smoothed.blend(LATEST_WEIGHT, &latest);
                smoothed.searchable().for_routes(routes).discover(&world.game, routes);
            } else if index == 0 {
                least_costs.push(costs.discover(&world.game, routes));
            } else {
                // The classes before it may have added routes.
                least_costs.push(costs.clone().for_routes(routes).discover(&world.game, routes));
            }
        }
        self.turn_to(self.day + 1);
        let phase_change = phase_ends.then(|| self.prepare_for_phase(traffic));
        self.update_choice_sets(
            phase_change.as_ref().map(|costs| costs.each_ref().map(Vec::as_slice)),
        );
        (least_costs.len() == self.classes.len()).then_some(least_costs)
    }

    /// Makes routes known that suit the phase that begins today. Returns the link costs of
    /// yesterday's traffic, in its own phase and in the new one.
    fn prepare_for_phase(&mut self, yesterday: &Traffic) -> [Vec<f64>; 2] {
        let before = yesterday.costs();
        let after = before.under(&self.conditions().costs, &yesterday.link_flows);
        if self.world.discover {
            for class in 0..self.classes.len() {
                self.seen_by(class, &after).discover(&self.world.game, &mut self.learners.routes);
            }
        } else {
            self.learners.routes.absorb(&self.world.on(self.day).union(), 0.0);
        }
        self.smoothed.fill(None);
        [before.per_link, after.per_link]
    }

    fn update_choice_sets(&mut self, phase_change: Option<[&[f64]; 2]>) {
        let world = &*self.world;
        let update = ChoiceSetUpdate {
            populations: &world.populations,
            entry_share: world.entry_share(self.day),
            may_forget: world.discover && world.is_noisy(),
            phase_change,
        };
        let changes = match world.discover || phase_change.is_some() {
            true => self.learners.update_choice_sets(update, &world.on(self.day).trips),
            false => vec![Vec::new(); self.learners.blocks.len()],
        };
        if let ChoiceSetLog::Recorded(log) = &mut self.choice_sets {
            log.push(changes);
        }
    }

    pub(super) fn turn_to(&mut self, day: usize) {
        let phase_start = |day| self.world.timeline.on(day).first_day;
        let is_new_phase = phase_start(day) != phase_start(self.day);
        self.day = day;
        if is_new_phase {
            self.enter_phase();
        }
    }

    /// Works out what stays the same through the current phase.
    pub(super) fn enter_phase(&mut self) {
        let Conditions { costs, trips, optimum, elastic_optimum, dynamic, .. } =
            self.world.on(self.day);
        let has_link_tolls = self.is_tolled && dynamic.is_none();
        let best_flows =
            elastic_optimum.as_ref().map_or(&optimum.link_flows, |best| &best.link_flows);
        let tolls = has_link_tolls.then(|| costs.externalities(best_flows));
        for charged in &mut self.classes {
            charged.surcharge = charged.class.surcharge(costs, tolls.as_deref());
        }
        self.learners.set_volumes(&self.world.populations, trips);
    }

    /// The cars that some populations put on each pair today, outside control.
    pub(super) fn selfish_volumes(&self, members: &[usize]) -> Vec<f64> {
        let (trips, all) = (&self.conditions().trips, &self.world.populations);
        let volume = |pair, member: usize| self.learners.selfish_volume(&all[member], trips, pair);
        (0..trips.len())
            .map(|pair| members.iter().map(|&member| volume(pair, member)).sum())
            .collect()
    }

    /// The known routes, with the uncontrolled flows of some populations on the latest day travelled.
    pub fn selfish_routes(&self, members: &[usize]) -> Routes {
        self.learners.route_flows(&self.world.populations, members, &self.conditions().trips)
    }

    /// How many routes the learners know.
    pub fn route_count(&self) -> usize {
        self.learners.routes.count()
    }

    /// A copy whose drivers behave as in another world, which may differ only in its populations'
    /// rates and noise.
    pub(crate) fn in_world(&self, world: Arc<World>) -> Self {
        Self { world, ..self.clone() }
    }
}

impl ChoiceSetLog {
    /// The changes after a day, if they are replayed and there are any.
    pub(super) fn replayed(&self, day: usize) -> Option<&Vec<Vec<Change>>> {
        match self {
            Self::Replayed(first_day, log) => log.get(day - first_day),
            _ => None,
        }
    }
}
