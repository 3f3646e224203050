//! A scenario's days, stepped by a controller of your own, on either loader.

use std::sync::Arc;

use super::results::vehicle_tables::link_time;
use super::run::job::{Extensions, Study};
use crate::control::Recruit;
use crate::math::random::Draws;
use crate::model::delay::DelayFunction;
use crate::model::network::LinkId;
use crate::model::time::Seconds;
use crate::routing::game::name_pairs;
use crate::routing::{Routes, merged};
use crate::scenario::Scenario;
use crate::simulation::{QueueLoader, Routing, Simulation, Traffic, World};
use crate::support::error::{Result, error};
use crate::support::progress::{Progress, Silent};

/// Controlled flows may miss their pair's demand by this fraction.
const TOLERANCE: f64 = 1e-6;

/// One day on the roads.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observed {
    /// All the flow on each link.
    pub link_flows: Vec<f64>,
    /// Each link's cost, or on vehicles its mean over the day.
    pub link_costs: Vec<f64>,
    /// The cost of all trips together.
    pub total_cost: f64,
}

/// The same day by time of entry. Each list has all the links in the first period, then in the
/// next. Times are in the network's unit.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ObservedPeriods {
    /// How many periods there are: on vehicles, those of `period_s` in twice `duration_s`, and on
    /// the static model, one.
    pub periods: usize,
    /// The mean number of vehicles that queue on a link, or to start on it. Steady flows have none.
    pub queues: Vec<f64>,
    /// The time that a link takes.
    pub times: Vec<f64>,
    /// The time that one more car on it costs the others.
    pub externalities: Vec<f64>,
}

/// A scenario whose recruits are routed from outside, over the routes of the equilibrium and of
/// the optimum, and any that you add. Its `[control]` says who is recruited; the policy is not used.
///
/// Flows and weights are given per route, or per period of departure and route, period after period.
pub struct Stepper {
    world: Arc<World>,
    shares: Vec<f64>,
    /// Those of whole pairs.
    routes: Routes,
    /// The same routes, for each period of each pair.
    by_period: Routes,
    draws: Draws,
    simulation: Simulation,
    last: (Observed, Option<Traffic>),
}

impl Stepper {
    /// The morning of day 1, on the scenario's own seed.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        Self::with_progress(scenario, &Silent)
    }

    /// The same, telling how far the equilibria have got.
    pub fn with_progress(scenario: &Scenario, progress: &dyn Progress) -> Result<Self> {
        Self::extended(scenario, Extensions::default(), progress)
    }

    /// The same, with a game or rules of your own.
    pub fn extended(
        scenario: &Scenario,
        mut extensions: Extensions,
        progress: &dyn Progress,
    ) -> Result<Self> {
        if scenario.players.is_some() {
            return Err(scenario.at(
                "players",
                error!(Unsupported: "finite players have no days to step through"),
            ));
        }
        if scenario.shifts().max_s > 0.0 {
            let cause = error!(Unsupported: "a controller of your own gives flows on routes, and cannot shift departures");
            return Err(scenario.at("control.max_shift_s", cause));
        }
        let inputs = extensions.take_inputs(scenario)?;
        let study = Study::extended(scenario, &inputs, extensions)?;
        let control = study.controlled.as_ref().map(|controlled| &controlled.control);
        if control.is_some_and(|control| control.ceiling().is_some()) {
            let cause =
                error!(Unsupported: "a controller of your own needs uniform or listed recruits");
            return Err(scenario.at("control.recruit", cause));
        }
        let world = study.world(study.solve(progress).0);
        let shares = match control.map(|control| (&control.recruit, control.share)) {
            Some((Recruit::ByPair(shares), _)) => shares.clone(),
            other => vec![other.map_or(0.0, |(_, share)| share); world.game.demand().pairs().len()],
        };
        let mut known = world.on(1).union();
        world
            .timeline
            .phases()
            .iter()
            .for_each(|phase| known.absorb(&phase.conditions.union(), 0.0));
        let draws = Draws { seed: scenario.seed, replication: 0 };
        let mut stepper = Self {
            simulation: Simulation::new(world.clone(), draws),
            routes: over_periods(&world, known.clone()),
            by_period: known,
            last: Default::default(),
            world,
            shares,
            draws,
        };
        stepper.spread_routes();
        stepper.reset(None)?;
        Ok(stepper)
    }

    /// Goes back to the morning of day 1, on another seed if one is given. Added routes stay.
    pub fn reset(&mut self, seed: Option<u64>) -> Result<()> {
        self.draws.seed = seed.unwrap_or(self.draws.seed);
        self.simulation = Simulation::new(self.world.clone(), self.draws);
        self.simulation.recruit(&self.shares);
        self.simulation.measure_externalities();
        let mut link_costs = self.world.on(1).costs.free_flow();
        link_costs.truncate(self.world.game.network().link_count());
        self.last = (
            Observed { link_flows: vec![0.0; link_costs.len()], link_costs, total_cost: 0.0 },
            None,
        );
        Ok(())
    }

    /// What is being simulated.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The day that is about to be travelled, counted from 1.
    pub fn day(&self) -> usize {
        self.simulation.day()
    }

    /// How many periods of departure there are.
    pub fn periods(&self) -> usize {
        self.world.game.demand().periods().map_or(1, |periods| periods.count)
    }

    /// The routes on offer, for whole pairs. Controlled flows follow their order, pair after pair.
    pub fn routes(&self) -> &Routes {
        &self.routes
    }

    /// Offers one more route, after its pair's others, and returns its position among all routes.
    /// Those after it move up by one. A route that is on offer already keeps its place.
    pub fn add_route(&mut self, links: &[LinkId]) -> Result<usize> {
        let (network, demand) = (self.world.game.network(), self.world.game.demand().whole());
        let ends = network.follow(links)?;
        let pair = demand
            .pairs()
            .iter()
            .position(|pair| (pair.origin, pair.destination) == ends)
            .ok_or_else(|| {
            error!(
                "there are no trips from {} to {}",
                network.zone_name(ends.0),
                network.zone_name(ends.1)
            )
        })?;
        let known = self.routes.of_pair(pair);
        let place = known.iter().position(|route| route.0 == links).unwrap_or_else(|| {
            self.routes.extend(|other| (other == pair).then(|| (links.to_vec(), 0.0)));
            known.len()
        });
        self.spread_routes();
        Ok(self.spans().nth(pair).map_or(0, |span| span.start) + place)
    }

    /// Offers each pair's routes in all its periods.
    fn spread_routes(&mut self) {
        let demand = self.world.game.demand();
        let of_pair = |own: usize| self.routes.of_pair(demand.od_period(own).pair.index());
        self.by_period = match demand.periods() {
            Some(_) => Routes::listed(demand, self.routes.dummy_links(), of_pair),
            None => self.routes.clone(),
        };
    }

    /// Per pair, the positions of its routes.
    fn spans(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.routes.blocks.iter().flat_map(|block| block.by_pair()).scan(0, |end, routes| {
            *end += routes.len();
            Some(*end - routes.len()..*end)
        })
    }

    /// The routes on offer, with all the flow that today's optimum puts on each.
    pub fn optimum(&self) -> Routes {
        let mut routes = self.routes.clone().scaled(|_| 0.0);
        let optimum = self.world.on(self.day()).optimum.routes().into_owned();
        routes.absorb(&over_periods(&self.world, optimum), 1.0);
        routes
    }

    /// The same flows for each period of departure, period after period.
    pub fn optimum_by_period(&self) -> Vec<f64> {
        let mut routes = self.by_period.clone().scaled(|_| 0.0);
        routes
            .absorb(&self.world.on(self.day()).optimum.routes().into_owned().without_shifts(), 1.0);
        let (demand, count) = (self.world.game.demand(), self.routes.count());
        let (spans, mut flows) = (Vec::from_iter(self.spans()), vec![0.0; self.periods() * count]);
        for (own, routes) in routes.blocks.iter().flat_map(|block| block.by_pair()).enumerate() {
            let of = demand.od_period(own);
            let row = &mut flows[of.period.index() * count..][spans[of.pair.index()].clone()];
            row.iter_mut().zip(routes).for_each(|(flow, route)| *flow = route.flow);
        }
        flows
    }

    /// The day that was last travelled, or before the first, the empty roads.
    pub fn observe(&self) -> &Observed {
        &self.last.0
    }

    /// The same day, period by period.
    pub fn observe_periods(&self) -> ObservedPeriods {
        let links = || self.world.game.network().graph().edge_indices();
        let Some(loader) = QueueLoader::of(self.world.timeline.loader()) else {
            let (costs, flows) = (&self.world.on(self.day() - 1).costs, &self.last.0.link_flows);
            let times = links()
                .map(|link| costs.delay(link.index()).at(flows[link.index()]).value)
                .collect();
            let (queues, externalities) = (vec![0.0; flows.len()], costs.externalities(flows));
            return ObservedPeriods { periods: 1, queues, times, externalities };
        };
        let (roads, day) =
            (loader.roads(), self.last.1.as_ref().and_then(|traffic| traffic.vehicles.as_ref()));
        let period_s = roads.settings.period_s;
        let periods = (2.0 * roads.settings.duration_s / period_s).ceil() as usize;
        let each = |value: &dyn Fn(LinkId, usize) -> f64| -> Vec<f64> {
            (0..periods).flat_map(|period| links().map(move |link| value(link, period))).collect()
        };
        let in_unit = |seconds: f64| loader.unit().network_time(Seconds(seconds)).0;
        let log = day.map(|day| day.log(roads).starting_at(0.0));
        let (log, externalities) = (log.as_ref(), day.and_then(|day| day.externalities.as_ref()));
        ObservedPeriods {
            periods,
            queues: each(&|link, period| {
                log.map_or(0.0, |log| {
                    log.on(link, period).queued_seconds + log.before(link, period).queued_seconds
                }) / period_s
            }),
            times: each(&|link, period| {
                in_unit(log.map_or(roads.free_time(link), |log| {
                    link_time(roads, log, link, period..period + 1).1
                }))
            }),
            externalities: each(&|link, period| {
                in_unit(
                    externalities
                        .map_or(0.0, |seconds| seconds.at(link, (period as f64 + 0.5) * period_s)),
                )
            }),
        }
    }

    /// The total of a value per link, such as its cost, along each route.
    pub fn along_routes(&self, per_link: &[f64]) -> Result<Vec<f64>> {
        let links = self.world.game.network().link_count();
        if per_link.len() != links {
            return Err(error!("there are {links} links, but {} values", per_link.len()));
        }
        let dummies = vec![0.0; self.routes.link_count() - links];
        Ok(self.routes.per_route(&[per_link, &dummies].concat(), |_, total| total).concat())
    }

    /// What the turn penalties along each route add to the costs of its links. On vehicles it is
    /// zero, since they are spent on the links.
    pub fn route_penalties(&self) -> Vec<f64> {
        let (network, mut costs) = (self.world.game.network(), self.world.game.costs().free_flow());
        let on_links = if self.world.has_vehicles() { costs.len() } else { network.link_count() };
        costs[..on_links].fill(0.0);
        self.routes.per_route(&costs, |_, total| total).concat()
    }

    /// Flows that split each pair's controlled demand over its open routes in proportion to their
    /// weights, or evenly where those are all zero.
    pub fn split(&self, weights: &[f64]) -> Result<Vec<f64>> {
        let demand = self.demand_for("weights", weights)?;
        let (links, costs) = (self.world.game.network().graph(), &self.world.on(self.day()).costs);
        let closed: Vec<_> = links.edge_indices().map(|link| costs.closes(link).into()).collect();
        let closures = self.along_routes(&closed)?;
        let (mut flows, mut demand) = (vec![0.0; weights.len()], demand.into_iter());
        for (weights, flows) in weights.chunks(closures.len()).zip(flows.chunks_mut(closures.len()))
        {
            for (span, demand) in self.spans().zip(&mut demand) {
                let open = || span.clone().filter(|&route| closures[route] == 0.0);
                // Dividing by the largest keeps the total finite.
                let largest = open().map(|route| weights[route]).fold(0.0, f64::max);
                let weight =
                    |route: usize| if largest > 0.0 { weights[route] / largest } else { 1.0 };
                let total: f64 = open().map(weight).sum();
                open().for_each(|route| flows[route] = demand * weight(route) / total);
            }
        }
        Ok(flows)
    }

    /// What each pair's controlled flows must add up to today.
    pub fn controlled_demand(&self) -> Vec<f64> {
        let volumes = &self.world.on(self.day()).volumes;
        self.world.game.demand().over_periods(|pair| volumes[pair] * self.shares[pair])
    }

    /// The same for each period of departure, period after period.
    pub fn controlled_demand_by_period(&self) -> Vec<f64> {
        let (demand, volumes) = (self.world.game.demand(), &self.world.on(self.day()).volumes);
        let pairs = demand.whole().pairs().len();
        let mut amounts = vec![0.0; self.periods() * pairs];
        for (own, (volume, share)) in volumes.iter().zip(&self.shares).enumerate() {
            let of = demand.od_period(own);
            amounts[of.period.index() * pairs + of.pair.index()] = volume * share;
        }
        amounts
    }

    /// Travels one day with controlled flows, or with the recruits left to learn like the rest.
    pub fn step(&mut self, flows: Option<&[f64]>) -> Result<&Observed> {
        flows.map(|flows| self.assign(flows)).transpose()?;
        let routing = Routing { active: 1.0, routes: &mut self.by_period, max_detour: None };
        let traffic = self.simulation.travel(flows.map(|_| routing));
        self.simulation.advance(&traffic)?;
        let links = self.world.game.network().link_count();
        let [link_flows, link_costs] =
            [&traffic.link_flows, &traffic.link_costs].map(|all| all[..links].to_vec());
        self.last =
            (Observed { link_flows, link_costs, total_cost: traffic.total_cost() }, Some(traffic));
        Ok(&self.last.0)
    }

    /// Checks values per route, or per period and route, and returns the demand in the same form.
    fn demand_for(&self, name: &str, values: &[f64]) -> Result<Vec<f64>> {
        let (routes, periods) = (self.routes.count(), self.periods());
        if ![routes, periods * routes].contains(&values.len()) {
            let each =
                if periods > 1 { format!(" in each of {periods} periods") } else { String::new() };
            return Err(error!("there are {routes} routes{each}, but {} {name}", values.len()));
        }
        if let Some(bad) = values.iter().position(|value| !(0.0..f64::INFINITY).contains(value)) {
            let (route, value) = (bad % routes, values[bad]);
            return Err(error!(
                "{name} must be finite and not negative, but that of route {route} is {value}"
            ));
        }
        Ok(if values.len() == routes {
            self.controlled_demand()
        } else {
            self.controlled_demand_by_period()
        })
    }

    fn assign(&mut self, flows: &[f64]) -> Result<()> {
        let (due, spans): (_, Vec<_>) = (self.demand_for("flows", flows)?, self.spans().collect());
        let (game, conditions) = (&self.world.game, self.world.on(self.day()));
        let (rows, demand): (Vec<_>, _) =
            (flows.chunks(self.routes.count()).collect(), game.demand());
        for (index, due) in due.iter().enumerate() {
            let (period, pair) = (index / spans.len(), index % spans.len());
            let total: f64 = rows[period][spans[pair].clone()].iter().sum();
            if (total - due).abs() > TOLERANCE * due {
                let pair = name_pairs(game.network(), &demand.whole().pairs()[pair..=pair]);
                let when = if rows.len() > 1 {
                    format!(" in period {}", period + 1)
                } else {
                    String::new()
                };
                return Err(error!(
                    "the controlled flows of {pair}{when} add up to {total}, not to its controlled demand of {due}"
                ));
            }
        }
        self.by_period.set_flows(|own, routes| {
            let of = demand.od_period(own);
            let row = rows.get(of.period.index()).unwrap_or(&rows[0]);
            let given = &row[spans[of.pair.index()].clone()];
            // Flows for the whole day are shared out among a pair's periods.
            let is_shared =
                rows.len() == 1 && demand.periods().is_some() && due[of.pair.index()] > 0.0;
            let part = if is_shared {
                conditions.volumes[own] * self.shares[own] / due[of.pair.index()]
            } else {
                1.0
            };
            routes.iter_mut().zip(given).for_each(|(route, flow)| route.flow = part * flow);
        });
        let mut closed = game
            .network()
            .graph()
            .edge_indices()
            .filter(|&link| conditions.costs.closes(link))
            .peekable();
        let loaded = closed.peek().map(|_| self.by_period.link_flows()).unwrap_or_default();
        closed.find(|link| loaded[link.index()] > 0.0).map_or(Ok(()), |link| {
            Err(error!(
                "{} is closed today, but has controlled flow",
                game.network().describe(link)
            ))
        })
    }
}

/// Routes by pair and period, as those of whole pairs. A pair without vehicles gets its shortest.
fn over_periods(world: &World, routes: Routes) -> Routes {
    let (game, demand) = (&world.game, world.game.demand());
    if demand.periods().is_none() {
        return routes;
    }
    let shortest = game.whole().all_or_nothing(&game.costs().free_flow()).scaled(|_| 0.0);
    Routes::listed(demand.whole(), routes.dummy_links(), |pair| {
        let merged = merged(demand.periods_of(pair).flat_map(|own| routes.of_pair(own)));
        if merged.is_empty() { shortest.of_pair(pair) } else { merged }
    })
}
