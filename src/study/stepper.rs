//! A scenario's days, stepped by a controller of your own, on either loader.

use std::sync::Arc;

use super::results::vehicle_tables;
use crate::control::Recruit;
use crate::math::random::Draws;
use crate::routing::Routes;
use crate::scenario::{Scenario, VehicleSetup};
use crate::simulation::{Guidance, VehicleSimulation};
use crate::simulation::{Simulation, World};
use crate::study::run::job::{Inputs, Study};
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

/// A way of turning routes into experienced costs, with populations that learn from those.
pub trait Loading: Send + Sync {
    /// Sets the share of each pair that is controlled on days that have controlled flows.
    fn recruit(&mut self, shares: &[f64]);

    /// Travels one day, lets everyone learn from it, and moves on to the next.
    fn step(&mut self, controlled: Option<&Routes>) -> Result<Observed>;
}

impl Loading for Simulation {
    fn recruit(&mut self, shares: &[f64]) {
        Simulation::recruit(self, shares);
    }

    fn step(&mut self, controlled: Option<&Routes>) -> Result<Observed> {
        let selfish = self.selfish_flows(controlled.is_some().into());
        let traffic = self.traffic(selfish, controlled.map(Routes::link_flows).as_deref());
        self.advance(&traffic)?;
        Ok(Observed {
            total_cost: traffic.total_cost(),
            link_flows: traffic.link_flows,
            link_costs: traffic.link_costs,
        })
    }
}

impl Loading for (VehicleSimulation, VehicleSetup) {
    fn recruit(&mut self, shares: &[f64]) {
        self.0.recruit(shares);
    }

    fn step(&mut self, controlled: Option<&Routes>) -> Result<Observed> {
        let (incidents, simulation) = (self.1.incidents_on(self.0.day()), &mut self.0);
        let travelled = simulation.travel(
            controlled.map_or(Guidance::Nobody, |routes| Guidance::Routes(routes, 1.0)),
            &incidents,
        )?;
        simulation.advance(&simulation.profiles(&travelled, &incidents));
        let (game, roadways) = (&simulation.world().game, simulation.roadways());
        let (link_flows, link_costs) =
            vehicle_tables::flows_and_costs(game, roadways, &travelled.day.log);
        Ok(Observed {
            link_flows,
            link_costs,
            total_cost: vehicle_tables::total_cost(game, roadways, &travelled),
        })
    }
}

/// A scenario whose recruits are routed from outside, over the routes of the equilibrium and of
/// the optimum. Its `[control]` says who is recruited; the policy is not used.
pub struct Stepper {
    world: Arc<World>,
    traffic: Option<VehicleSetup>,
    shares: Vec<f64>,
    routes: Routes,
    draws: Draws,
    day: usize,
    loading: Box<dyn Loading>,
    last: Observed,
}

impl Stepper {
    /// The morning of day 1, on the scenario's own seed.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        Self::with_progress(scenario, &Silent)
    }

    /// The same, telling how far the equilibria have got.
    pub fn with_progress(scenario: &Scenario, progress: &dyn Progress) -> Result<Self> {
        if scenario.players.is_some() {
            return Err(scenario.at(
                "players",
                error!(Unsupported: "finite players have no days to step through"),
            ));
        }
        let study = Study::new(scenario, &Inputs::read(scenario)?)?;
        let world = study.world(study.solve(progress).0);
        let pairs = world.game.demand().pairs().len();
        let shares = match study.controlled.map(|controlled| controlled.control) {
            None => vec![0.0; pairs],
            Some(control) => match control.recruit {
                Recruit::ByPair(shares) => shares,
                Recruit::Uniform => vec![control.share; pairs],
                Recruit::Optimal { .. } => {
                    return Err(scenario.at(
                        "control.recruit",
                        error!("a controller of your own needs uniform or listed recruits"),
                    ));
                }
            },
        };
        let mut routes = world.on(1).union();
        world
            .timeline
            .phases()
            .iter()
            .for_each(|phase| routes.absorb(&phase.conditions.union(), 0.0));
        let draws = Draws { seed: scenario.seed, replication: 0 };
        let loading = start(&world, study.traffic.as_ref(), &shares, draws)?;
        let last = empty_roads(&world);
        Ok(Self { world, traffic: study.traffic, shares, routes, draws, day: 1, loading, last })
    }

    /// Goes back to the morning of day 1, on another seed if one is given.
    pub fn reset(&mut self, seed: Option<u64>) -> Result<()> {
        self.draws.seed = seed.unwrap_or(self.draws.seed);
        (self.loading, self.day) =
            (start(&self.world, self.traffic.as_ref(), &self.shares, self.draws)?, 1);
        self.last = empty_roads(&self.world);
        Ok(())
    }

    /// What is being simulated.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The day that is about to be travelled, counted from 1.
    pub fn day(&self) -> usize {
        self.day
    }

    /// The routes on offer. Controlled flows follow their order, pair after pair.
    pub fn routes(&self) -> &Routes {
        &self.routes
    }

    /// The routes on offer, with all the flow that today's optimum puts on each.
    pub fn optimum(&self) -> Routes {
        let mut routes = self.routes.clone().scaled(|_| 0.0);
        for class in &self.world.on(self.day).optimum.classes {
            routes.absorb(&class.routes, 1.0);
        }
        routes
    }

    /// The day that was last travelled, or before the first, the empty roads.
    pub fn observe(&self) -> &Observed {
        &self.last
    }

    /// The total of a value per link, such as its cost, along each route.
    pub fn along_routes(&self, per_link: &[f64]) -> Result<Vec<f64>> {
        let links = self.world.game.network().link_count();
        if per_link.len() != links {
            return Err(error!("there are {links} links, but {} values", per_link.len()));
        }
        let totals = self.routes.blocks.iter().flat_map(|block| {
            let sums = block.sums(per_link);
            block.routes.iter().map(move |route| sums.along(route))
        });
        Ok(totals.collect())
    }

    /// Flows that split each pair's controlled demand over its open routes in proportion to a
    /// weight per route, or evenly where those are all zero.
    pub fn split(&self, weights: &[f64]) -> Result<Vec<f64>> {
        self.check_per_route("weights", weights)?;
        let (links, costs) = (self.world.game.network().graph(), &self.world.on(self.day).costs);
        let closed: Vec<_> = links.edge_indices().map(|link| costs.closes(link).into()).collect();
        let closures = self.along_routes(&closed)?;
        let mut flows = Vec::with_capacity(weights.len());
        let by_pair = self.routes.blocks.iter().flat_map(|block| block.by_pair());
        for (routes, demand) in by_pair.zip(self.controlled_demand()) {
            let span = flows.len()..flows.len() + routes.len();
            let open = || span.clone().filter(|&route| closures[route] == 0.0);
            // Dividing by the largest keeps the total finite.
            let largest = open().map(|route| weights[route]).fold(0.0, f64::max);
            let weight = |route: usize| if largest > 0.0 { weights[route] / largest } else { 1.0 };
            let total: f64 = open().map(weight).sum();
            flows.resize(span.end, 0.0);
            open().for_each(|route| flows[route] = demand * weight(route) / total);
        }
        Ok(flows)
    }

    /// What each pair's controlled flows must add up to today.
    pub fn controlled_demand(&self) -> Vec<f64> {
        let on_vehicles = self.traffic.as_ref().map(|_| self.world.game.demand().trips());
        let volumes = on_vehicles.as_ref().unwrap_or(&self.world.on(self.day).volumes);
        volumes.iter().zip(&self.shares).map(|(volume, share)| volume * share).collect()
    }

    /// Travels one day with a flow on each route, or with the recruits left to learn like the rest.
    pub fn step(&mut self, flows: Option<&[f64]>) -> Result<&Observed> {
        flows.map(|flows| self.assign(flows)).transpose()?;
        self.last = self.loading.step(flows.map(|_| &self.routes))?;
        self.day += 1;
        Ok(&self.last)
    }

    fn check_per_route(&self, name: &str, values: &[f64]) -> Result<()> {
        let routes = self.routes.count();
        if values.len() != routes {
            return Err(error!("there are {routes} routes, but {} {name}", values.len()));
        }
        let bad = values.iter().position(|value| !(0.0..f64::INFINITY).contains(value));
        bad.map_or(Ok(()), |route| {
            let value = values[route];
            Err(error!(
                "{name} must be finite and not negative, but that of route {route} is {value}"
            ))
        })
    }

    fn assign(&mut self, flows: &[f64]) -> Result<()> {
        self.check_per_route("flows", flows)?;
        let routes = self.routes.blocks.iter_mut().flat_map(|block| &mut block.routes);
        routes.zip(flows).for_each(|(route, &flow)| route.flow = flow);
        let (game, costs) = (&self.world.game, &self.world.on(self.day).costs);
        let by_pair = self.routes.blocks.iter().flat_map(|block| block.by_pair());
        for (pair, (routes, demand)) in by_pair.zip(self.controlled_demand()).enumerate() {
            let total: f64 = routes.iter().map(|route| route.flow).sum();
            if (total - demand).abs() > TOLERANCE * demand {
                let pair = crate::routing::game::name_pairs(
                    game.network(),
                    &game.demand().pairs()[pair..=pair],
                );
                return Err(error!(
                    "the controlled flows of {pair} add up to {total}, not to its controlled demand of {demand}"
                ));
            }
        }
        let mut closed =
            game.network().graph().edge_indices().filter(|&link| costs.closes(link)).peekable();
        let loaded = closed.peek().map(|_| self.routes.link_flows()).unwrap_or_default();
        closed.find(|link| loaded[link.index()] > 0.0).map_or(Ok(()), |link| {
            Err(error!(
                "{} is closed today, but has controlled flow",
                game.network().describe(link)
            ))
        })
    }
}

fn empty_roads(world: &World) -> Observed {
    let link_costs = world.on(1).costs.free_flow();
    Observed { link_flows: vec![0.0; link_costs.len()], link_costs, total_cost: 0.0 }
}

fn start(
    world: &Arc<World>,
    traffic: Option<&VehicleSetup>,
    shares: &[f64],
    draws: Draws,
) -> Result<Box<dyn Loading>> {
    let mut loading: Box<dyn Loading> = match traffic {
        Some(traffic) => Box::new((
            VehicleSimulation::new(world.clone(), traffic.roadways.clone(), draws, false)?,
            traffic.clone(),
        )),
        None => Box::new(Simulation::new(world.clone(), draws)),
    };
    loading.recruit(shares);
    Ok(loading)
}
