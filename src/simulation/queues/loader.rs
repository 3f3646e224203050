//! Solves, loads and settles days on vehicles.

use std::any::Any;
use std::sync::Arc;

use rayon::prelude::*;

use super::departures::{Travellers, by_pair};
use super::{detour_limit, dispatch, driven};
use crate::behaviour::Population;
use crate::equilibrium::dynamic::optimum::{self, Limits, Optimum};
use crate::equilibrium::dynamic::{self, ClassCosts, Problem};
use crate::equilibrium::{Class, Solution, Target, with_surcharge};
use crate::math::random::Draws;
use crate::model::cost::LinkCosts;
use crate::model::network::LinkId;
use crate::model::time::{Seconds, TimeUnit};
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::simulation::conditions::{Conditions, DayInputs, DynamicSolution, DynamicSolutions};
use crate::simulation::costs::DayCosts;
use crate::simulation::loader::{Choices, Loader, Routing, Settled};
use crate::simulation::traffic::{Traffic, VehicleDay};
use crate::simulation::user_class::UserClass;
use crate::support::error::{Result, error};
use crate::support::progress::Progress;
use crate::vehicles::{
    Fleet, Incident, LinkPeriods, NetworkLoading, Roadways, Settings, Vehicle, drive,
    drive_with_externalities,
};
use crate::vehicles::{TravelTimeProfiles, TurnGraph};

/// Settling spends this many loadings, with control and without, so that the two compare.
const SETTLING_LOADINGS: usize = 16;
const WITHIN_LIMITS: &str = "the day's length was checked when the loader was made";

/// Loads whole vehicles.
#[derive(Debug)]
pub struct QueueLoader {
    roads: Roadways,
    turns: Arc<TurnGraph>,
    /// Those of the first replication, on whose departures the equilibrium is solved.
    draws: Draws,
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
        let roads = Roadways::new(game.network(), settings)?;
        roads.end_after(settings.duration_s)?;
        let turns = Arc::new(TurnGraph::new(game.network()));
        Ok(Self { roads, turns, draws: Draws { seed, replication: 0 } })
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

    /// The gap at which an equilibrium counts as reached. A vehicle that moves shortens one queue
    /// and lengthens another by a whole headway, so where headways are long beside the trips, no
    /// routing has a small gap. The default target then gives way to two headways per trip; one
    /// that a user asked for stands.
    pub fn accepted(&self, game: &Game, target: Target) -> Target {
        if target.gap != dynamic::DEFAULT_TARGET.gap {
            return target;
        }
        let shortest = game.all_or_nothing(&game.costs().free_flow());
        let (mut headways, mut times) = (0.0, 0.0);
        for block in &shortest.blocks {
            let mut walker = block.walker();
            for route in &block.routes {
                let mut longest: f64 = 0.0;
                walker.for_each_link(route, |link| {
                    longest = longest.max(self.roads.headway(link));
                    times += route.flow * self.roads.free_time(link);
                });
                headways += route.flow * longest;
            }
        }
        Target { gap: target.gap.max((2.0 * headways / times).min(1.0)), ..target }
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
            per_link: with_surcharge(costs.fixed(), class.surcharge(costs, None).as_deref()).into(),
            toll_weight: 1.0 / class.value_of_time,
        };
        UserClass::of(populations).iter().map(of_class).collect()
    }

    /// The same as the planner counts it, which is alike for every class.
    pub(crate) fn planner_costs(populations: &[Population], costs: &LinkCosts) -> Vec<ClassCosts> {
        let alike = ClassCosts { per_link: costs.fixed().into(), toll_weight: 1.0 };
        vec![alike; UserClass::of(populations).len()]
    }

    /// The day's vehicles on their routes, leaving at the times that `draws` decide.
    fn vehicles(&self, choices: &Choices, routing: Option<&Routing>, draws: Draws) -> Travellers {
        let (demand, kind) = (choices.game.demand(), self.roads.settings.departures);
        let mut travellers =
            Travellers::new(demand, &choices.conditions.trips, choices.populations, kind, draws);
        dispatch::assign(&mut travellers, choices, routing.map(|routing| &*routing.routes));
        travellers
    }

    fn drive(&self, choices: &Choices, travellers: Travellers) -> Traffic {
        let (roads, fleet, incidents) =
            (&self.roads, &travellers.fleet, &choices.conditions.incidents);
        let (loading, externalities) = if choices.measures_externalities {
            let (loading, externalities) =
                drive_with_externalities(roads, incidents, fleet, roads.settings.period_s)
                    .expect(WITHIN_LIMITS);
            (loading, Some(externalities))
        } else {
            (drive(roads, incidents, fleet).expect(WITHIN_LIMITS), None)
        };
        let profiles = TravelTimeProfiles::measure(&self.turns, roads, incidents, fleet, &loading);
        let day = (choices.game, &choices.conditions.costs, choices.populations.len());
        self.traffic(day, travellers, (loading, profiles), externalities)
    }

    /// Adds up a loading by link and by vehicle.
    fn traffic(
        &self,
        (game, costs, populations): (&Game, &LinkCosts, usize),
        Travellers { fleet, pairs, members }: Travellers,
        (loading, profiles): (NetworkLoading, TravelTimeProfiles),
        externalities: Option<LinkPeriods>,
    ) -> Traffic {
        let (fixed, second) = (costs.fixed(), self.unit().network_time(Seconds(1.0)).0);
        let mut selfish = vec![vec![0.0; fixed.len()]; populations];
        // Per link, its cars and their seconds on it.
        let mut sums = vec![[0.0; 2]; fixed.len()];
        let mut trip_costs = Vec::with_capacity(fleet.vehicles.len());
        for (index, vehicle) in fleet.vehicles.iter().enumerate() {
            let (size, entries) = (f64::from(vehicle.size), loading.entries(index));
            let end = loading.arrivals[index].min(loading.end_s);
            let exits = entries.iter().skip(1).chain([&end]);
            let mut own =
                (!vehicle.is_controlled).then(|| &mut selfish[usize::from(members[index])]);
            let mut cost = (end - vehicle.depart_s).max(0.0) * second;
            for ((link, entry), exit) in fleet.links(vehicle.route).zip(entries).zip(exits) {
                let [cars, seconds] = &mut sums[link.index()];
                (*cars, *seconds) = (*cars + size, *seconds + size * (exit - entry));
                cost += fixed[link.index()];
                own.iter_mut().for_each(|flows| flows[link.index()] += size);
            }
            trip_costs.push(cost);
        }
        let link_cost = |(link, &[cars, seconds]): (LinkId, &[f64; 2])| {
            let time = if cars > 0.0 { seconds / cars } else { self.roads.free_time(link) };
            time * second + fixed[link.index()]
        };
        let link_costs = game.network().graph().edge_indices().zip(&sums).map(link_cost).collect();
        let departures = mean_departures(game, &fleet.vehicles, &pairs);
        let costs = DayCosts::of_times(Arc::new(profiles), costs, second, departures.into());
        let (fleet, loading) = (Arc::new(fleet), Arc::new(loading));
        let day = VehicleDay { fleet, pairs, loading, trip_costs, externalities, costs };
        let link_flows = sums.iter().map(|sums| sums[0]).collect();
        Traffic {
            selfish,
            link_flows,
            link_costs,
            vehicles: Some(Arc::new(day)),
            by_class: Vec::new(),
        }
    }

    /// See [`detour_limit::keep`].
    fn keep_limit(
        &self,
        choices: &Choices,
        members: &[u16],
        traffic: &mut Traffic,
        limit: f64,
    ) -> bool {
        detour_limit::keep(traffic, choices.game.demand(), limit, |fleet, pairs| {
            self.drive(choices, Travellers { fleet, pairs: pairs.into(), members: members.into() })
        })
    }

    /// A solver's result as routes by pair and period, and as vehicles. `shortest` has a route for
    /// the pairs that have no vehicle today.
    fn summarise(
        &self,
        (game, costs, populations): (&Game, &LinkCosts, &[Population]),
        travellers: &Travellers,
        (solved, classes): (dynamic::Solution, &[UserClass]),
        shortest: &Routes,
    ) -> (Solution, DynamicSolution, f64) {
        let dynamic::Solution { fleet, loading, profiles, relative_gap, loadings, .. } = solved;
        let mean_trip_seconds = dynamic::mean_trip_seconds(&fleet, &loading);
        let travellers = Travellers {
            fleet,
            pairs: travellers.pairs.clone(),
            members: travellers.members.clone(),
        };
        let traffic =
            self.traffic((game, costs, populations.len()), travellers, (loading, profiles), None);
        let day = Arc::into_inner(traffic.vehicles.expect("this loader has vehicles"))
            .expect("it was just made");
        let (demand, link_count) = (game.demand(), game.network().link_count());
        let class = |(index, class): (usize, &UserClass)| {
            let is_member =
                |vehicle: &Vehicle| classes.len() == 1 || usize::from(vehicle.class) == index;
            let mut routes =
                driven::routes_of((demand, link_count), (&day.fleet, &day.pairs), is_member);
            let is_idle = |pair: usize| day.pairs.binary_search(&(pair as u32)).is_err();
            routes.extend(|pair| {
                is_idle(pair).then(|| (shortest.of_pair(pair).swap_remove(0).0, 0.0))
            });
            Class { routes, surcharge: class.surcharge(costs, None) }
        };
        let classes = classes.iter().enumerate().map(class).collect();
        let solution = Solution {
            classes,
            link_flows: traffic.link_flows,
            relative_gap,
            rounds: loadings,
            has_most_likely_routes: false,
        };
        let mean = |[selfish, controlled]: [[f64; 2]; 2]| {
            let cars = selfish[0] + controlled[0];
            (cars > 0.0).then(|| (selfish[1] + controlled[1]) / cars)
        };
        let total_cost = day.total_cost();
        let by_vehicle = DynamicSolution {
            unfinished: day.unfinished(),
            forced: day.loading.forced,
            mean_trip_seconds,
            mean_costs: day.costs_by_pair(demand.pairs().len()).into_iter().map(mean).collect(),
            fleet: day.fleet,
            costs: day.costs,
        };
        (solution, by_vehicle, total_cost)
    }
}

impl Loader for QueueLoader {
    fn solve(
        &self,
        game: &Game,
        populations: &[Population],
        inputs: DayInputs,
        target: Target,
        progress: &dyn Progress,
    ) -> Conditions {
        let volumes = inputs.volumes(populations);
        let DayInputs { costs, trips, incidents } = inputs;
        let shortest = game.all_or_nothing(&costs.free_flow());
        let kind = self.roads.settings.departures;
        let mut travellers = Travellers::new(game.demand(), &trips, populations, kind, self.draws);
        travellers.send_along(&shortest);

        let class_costs = Self::class_costs(populations, &costs);
        let problem = self.problem(game, &incidents, &class_costs, self.draws);
        let (fleet, report) =
            (std::mem::take(&mut travellers.fleet), |done| progress.update("equilibrium", done));
        let equilibrium = dynamic::solve(&problem, fleet, dynamic::Start::Cold, target, report)
            .expect(WITHIN_LIMITS);
        let planner_costs = Self::planner_costs(populations, &costs);
        let problem = Problem { classes: &planner_costs, ..problem };
        let (fleet, report) = (equilibrium.fleet.clone(), |done| progress.update("optimum", done));
        let Optimum { solution: optimum, externalities, lower_bound } =
            optimum::solve(&problem, fleet, Limits::default(), optimum::DEFAULT_LOADINGS, report)
                .expect(WITHIN_LIMITS);

        let (day, classes) = ((game, &costs, populations), UserClass::of(populations));
        let everyone =
            [UserClass { value_of_time: 1.0, members: (0..populations.len()).collect() }];
        let ranks = ranks(trips.len(), &equilibrium.fleet, &travellers.pairs);
        let (equilibrium, optimum) = rayon::join(
            || self.summarise(day, &travellers, (equilibrium, &classes), &shortest),
            || self.summarise(day, &travellers, (optimum, &everyone), &shortest),
        );
        let dynamic = DynamicSolutions {
            equilibrium: equilibrium.1,
            optimum: optimum.1,
            externalities: Arc::new(externalities),
            lower_bound,
            pairs: travellers.pairs,
            ranks,
        };
        Conditions {
            costs,
            trips,
            volumes,
            incidents,
            unsampled: None,
            equilibrium: equilibrium.0,
            optimum: optimum.0,
            equilibrium_cost: equilibrium.2,
            optimum_cost: optimum.2,
            least_potential: None,
            dynamic: Some(dynamic),
        }
    }

    fn load(&self, choices: Choices, routing: Option<Routing>) -> Traffic {
        let travellers = self.vehicles(&choices, routing.as_ref(), choices.draws);
        let members = travellers.members.clone();
        let mut traffic = self.drive(&choices, travellers);
        if let Some(Routing { routes, max_detour: Some(limit), .. }) = routing
            && self.keep_limit(&choices, &members, &mut traffic, limit)
            && let Some(day) = &traffic.vehicles
        {
            let size = (choices.game.demand(), routes.link_count());
            let mut taken =
                driven::routes_of(size, (&day.fleet, &day.pairs), |vehicle| vehicle.is_controlled);
            taken.drop_unused();
            routes.set_flows(|_, routes| routes.iter_mut().for_each(|route| route.flow = 0.0));
            routes.absorb(&taken, 1.0);
        }
        traffic
    }

    fn settle(
        &self,
        choices: Choices,
        routing: Option<Routing>,
        target: Target,
        draws: &[Draws],
    ) -> Vec<Settled> {
        let choices = Choices { measures_externalities: false, ..choices };
        let Choices { game, populations, conditions, .. } = choices;
        let classes = Self::class_costs(populations, &conditions.costs);
        let tolls = conditions
            .dynamic
            .as_ref()
            .filter(|_| choices.is_tolled)
            .map(|solved| &*solved.externalities);
        let limit = routing.as_ref().and_then(|routing| routing.max_detour);
        // Detours change as the others move, so a limit on them is restored now and then.
        let stages = if limit.is_some() { 3 } else { 1 };
        let loadings = Target {
            gap: 0.0,
            max_rounds: target.max_rounds.min(SETTLING_LOADINGS).div_ceil(stages),
        };
        let settle = |&draws: &Draws| {
            let problem =
                Problem { tolls, ..self.problem(game, &conditions.incidents, &classes, draws) };
            let Travellers { mut fleet, pairs, members } =
                self.vehicles(&choices, routing.as_ref(), draws);
            for stage in 1.. {
                let solved =
                    dynamic::solve(&problem, fleet, dynamic::Start::Warm, loadings, |_| {})
                        .expect(WITHIN_LIMITS);
                let travellers = Travellers {
                    fleet: solved.fleet,
                    pairs: pairs.clone(),
                    members: members.clone(),
                };
                let day = (game, &conditions.costs, populations.len());
                let mut traffic =
                    self.traffic(day, travellers, (solved.loading, solved.profiles), None);
                limit
                    .inspect(|&limit| _ = self.keep_limit(&choices, &members, &mut traffic, limit));
                if stage == stages {
                    let (total_cost, relative_gap) = (traffic.total_cost(), solved.relative_gap);
                    return Settled { total_cost, relative_gap, traffic: Some(traffic) };
                }
                fleet = Fleet::clone(&traffic.vehicles.expect("this loader has vehicles").fleet);
            }
            unreachable!("the last stage returns")
        };
        draws.par_iter().with_max_len(1).map(settle).collect()
    }
}

/// Per pair, when its vehicles leave on average, or the middle of its period if it has none.
fn mean_departures(game: &Game, vehicles: &[Vehicle], pairs: &[u32]) -> Vec<f64> {
    let demand = game.demand();
    let periods = demand.periods().expect("vehicles need a demand by period");
    let middle = |pair| periods.time_in(demand.od_period(pair).period, 0.5).0;
    let mut times: Vec<_> = (0..demand.pairs().len()).map(middle).collect();
    for (pair, own) in by_pair(pairs) {
        times[pair] = vehicles[own.clone()].iter().map(|vehicle| vehicle.depart_s).sum::<f64>()
            / own.len() as f64;
    }
    times
}

/// See [`DynamicSolutions::ranks`].
fn ranks(pair_count: usize, fleet: &Fleet, pairs: &[u32]) -> Vec<Vec<u32>> {
    let mut ranks = vec![Vec::new(); pair_count];
    for (pair, own) in by_pair(pairs).filter(|(_, own)| own.len() > 1) {
        let (count, routes) = (own.len(), driven::distinct_routes(fleet, &fleet.vehicles[own]).1);
        let (mut order, interleaved): (Vec<_>, _) =
            ((0..count).collect(), dispatch::interleaving(count));
        order.sort_unstable_by_key(|&vehicle| (routes[vehicle], interleaved(vehicle)));
        ranks[pair] = vec![0; count];
        order.into_iter().zip(0..).for_each(|(vehicle, rank)| ranks[pair][vehicle] = rank);
    }
    ranks
}
