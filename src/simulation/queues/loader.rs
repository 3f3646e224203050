//! Loads a day's choices as vehicles.

use std::any::Any;
use std::sync::Arc;

use super::departures::{Timing, Travellers};
use super::{detour_limit, dispatch, driven, traffic};
use crate::behaviour::Population;
use crate::equilibrium::dynamic::{ClassCosts, Problem};
use crate::equilibrium::with_surcharge;
use crate::math::random::Draws;
use crate::model::cost::LinkCosts;
use crate::model::time::{Seconds, TimeUnit};
use crate::model::timing::Shifts;
use crate::routing::game::Game;
use crate::simulation::loader::{Choices, Loader, Routing};
use crate::simulation::traffic::Traffic;
use crate::simulation::user_class::UserClass;
use crate::support::error::{Result, error};
use crate::vehicles::{Incident, Roadways, Settings, TurnGraph};

pub(super) const WITHIN_LIMITS: &str = "the day's length was checked when the loader was made";

/// Loads whole vehicles.
#[derive(Debug)]
pub struct QueueLoader {
    roads: Roadways,
    turns: Arc<TurnGraph>,
    pub(super) timing: Timing,
    /// Those of the first replication, on whose departures the equilibrium is solved.
    pub(super) draws: Draws,
}

impl QueueLoader {
    /// Checks that a network and its populations can be simulated as vehicles.
    pub fn new(
        game: &Game,
        settings: &Settings,
        populations: &[Population],
        seed: u64,
    ) -> Result<Self> {
        if populations.iter().any(|population| population.learner.is_continuous) {
            return Err(error!(
                Unsupported: "replicator-ode follows costs that change smoothly with the shares, which whole vehicles do not give; use replicator or hedge"
            ));
        }
        let chooses = |population: &Population| population.departure_choice.is_some();
        if populations.iter().any(chooses) && !populations.iter().all(chooses) {
            return Err(
                error!(Unsupported: "either all populations choose their departures, or none does"),
            );
        }
        let roads = Roadways::new(game.network(), settings)?;
        roads.end_after(settings.duration_s)?;
        let turns = Arc::new(TurnGraph::new(game.network()));
        let timing = Timing::new(game, settings.departures, populations);
        Ok(Self { roads, turns, timing, draws: Draws { seed, replication: 0 } })
    }

    /// The same, where the recruits and the optimum may shift departures.
    pub fn with_shifts(mut self, shifts: Shifts) -> Self {
        self.timing.shifts = shifts;
        self
    }

    /// How far the recruits' departures may be shifted.
    pub fn shifts(&self) -> Shifts {
        self.timing.shifts
    }

    /// A loader as this one, if that is what it is.
    pub fn of(loader: &dyn Loader) -> Option<&Self> {
        (loader as &dyn Any).downcast_ref()
    }

    /// The links, as vehicles meet them.
    pub fn roads(&self) -> &Roadways {
        &self.roads
    }

    /// The network's unit of time.
    pub fn unit(&self) -> TimeUnit {
        TimeUnit(Seconds(self.roads.seconds))
    }

    /// What the dynamic solvers need to know of a day without tolls.
    pub(crate) fn problem<'a>(
        &'a self,
        game: &'a Game,
        incidents: &'a [Incident],
        classes: &'a [ClassCosts],
        draws: Draws,
    ) -> Problem<'a> {
        let Self { roads, turns, .. } = self;
        Problem { network: game.network(), turns, roads, incidents, classes, tolls: None, draws }
    }

    /// What each class of the populations pays besides time.
    pub(crate) fn class_costs(populations: &[Population], costs: &LinkCosts) -> Vec<ClassCosts> {
        let of_class = |class: &UserClass| ClassCosts {
            per_link: class
                .with_bans(&with_surcharge(costs.fixed(), class.surcharge(costs, None).as_deref())),
            toll_weight: 1.0 / class.value_of_time,
        };
        UserClass::of(populations).iter().map(of_class).collect()
    }

    /// The same as the planner counts it, which is alike for every class but for its bans.
    pub(crate) fn planner_costs(populations: &[Population], costs: &LinkCosts) -> Vec<ClassCosts> {
        let of_class = |class: &UserClass| ClassCosts {
            per_link: class.with_bans(costs.fixed()),
            toll_weight: 1.0,
        };
        UserClass::of(populations).iter().map(of_class).collect()
    }

    /// The day's vehicles on their routes, leaving at the times that `draws` decide.
    pub(super) fn vehicles(
        &self,
        choices: &Choices,
        routing: Option<&Routing>,
        draws: Draws,
    ) -> Travellers {
        let Choices { game, trips, populations, .. } = choices;
        let mut travellers =
            Travellers::new(game.demand(), trips, populations, &self.timing, draws);
        let controlled = routing.map(|routing| &*routing.routes);
        dispatch::assign(&mut travellers, choices, controlled, self.timing.shifts.max_s);
        travellers
    }

    fn drive(&self, choices: &Choices, travellers: Travellers) -> Traffic {
        let fleet = &travellers.fleet;
        let problem = self.problem(choices.game, &choices.conditions.incidents, &[], choices.draws);
        let (measured, externalities) = if choices.measures_externalities {
            let (measured, externalities) = problem.load_with_adjoint(fleet).expect(WITHIN_LIMITS);
            (measured, Some(externalities))
        } else {
            (problem.load(fleet).expect(WITHIN_LIMITS), None)
        };
        let day = (choices.game, &choices.conditions.costs, choices.populations);
        traffic::add_up((&self.roads, &self.timing), day, travellers, measured, externalities)
    }

    /// See [`detour_limit::keep`].
    pub(super) fn keep_limit(
        &self,
        choices: &Choices,
        members: &[u16],
        traffic: &mut Traffic,
        limit: (f64, usize),
    ) -> bool {
        detour_limit::keep(traffic, choices.game.network(), limit, |fleet, pairs| {
            self.drive(choices, Travellers { fleet, pairs: pairs.into(), members: members.into() })
        })
    }

    /// Drives a day, and keeps its limit on detours.
    pub(super) fn load_day(&self, choices: Choices, routing: Option<Routing>) -> Traffic {
        let travellers = self.vehicles(&choices, routing.as_ref(), choices.draws);
        let members = travellers.members.clone();
        let mut traffic = self.drive(&choices, travellers);
        let repairs = match choices.draws.is_for_planning() {
            true => detour_limit::MOST_TRIAL_REPAIRS,
            false => detour_limit::MOST_REPAIRS,
        };
        if let Some(Routing { routes, max_detour: Some(limit), .. }) = routing
            && self.keep_limit(&choices, &members, &mut traffic, (limit, repairs))
            && let Some(day) = &traffic.vehicles
        {
            let size = (choices.game.demand(), routes.dummy_links());
            let mut taken =
                driven::routes_of(size, (&day.fleet, &day.pairs), |vehicle| vehicle.is_controlled);
            taken.drop_unused();
            routes.set_flows(|_, routes| routes.iter_mut().for_each(|route| route.flow = 0.0));
            routes.absorb(&taken, 1.0);
        }
        traffic
    }
}
