//! A scenario's days, stepped by a controller of your own, on either loader.

use std::sync::Arc;

use super::run::{Inputs, Study};
use super::vehicle_tables;
use crate::control::Recruit;
use crate::error::{Result, error};
use crate::learning::{Simulation, World};
use crate::progress::Silent;
use crate::random::Draws;
use crate::routing::Routes;
use crate::scenario::{Scenario, Traffic};
use crate::vehicles::{Guidance, VehicleSimulation};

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

impl Loading for (VehicleSimulation, Traffic) {
    fn recruit(&mut self, shares: &[f64]) {
        self.0.recruit(shares);
    }

    fn step(&mut self, controlled: Option<&Routes>) -> Result<Observed> {
        let (incidents, simulation) = (self.1.incidents_on(self.0.day()), &mut self.0);
        let travelled = simulation.travel(
            controlled.map_or(Guidance::Nobody, |routes| Guidance::Routes(routes, 1.0)),
            &incidents,
        )?;
        simulation.advance(&travelled, &incidents);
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
    traffic: Option<Traffic>,
    shares: Vec<f64>,
    routes: Routes,
    draws: Draws,
    day: usize,
    loading: Box<dyn Loading>,
}

impl Stepper {
    /// The morning of day 1, on the scenario's own seed.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        let study = Study::new(scenario, &Inputs::read(scenario)?)?;
        let world = study.world(study.solve(&Silent).0);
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
        Ok(Self { world, traffic: study.traffic, shares, routes, draws, day: 1, loading })
    }

    /// Goes back to the morning of day 1, on another seed if one is given.
    pub fn reset(&mut self, seed: Option<u64>) -> Result<()> {
        self.draws.seed = seed.unwrap_or(self.draws.seed);
        (self.loading, self.day) =
            (start(&self.world, self.traffic.as_ref(), &self.shares, self.draws)?, 1);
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

    /// What each pair's controlled flows must add up to today.
    pub fn controlled_demand(&self) -> Vec<f64> {
        let on_vehicles = self.traffic.as_ref().map(|_| self.world.game.demand().trips());
        let volumes = on_vehicles.as_ref().unwrap_or(&self.world.on(self.day).volumes);
        volumes.iter().zip(&self.shares).map(|(volume, share)| volume * share).collect()
    }

    /// Travels one day with a flow on each route, or with the recruits left to learn like the rest.
    pub fn step(&mut self, flows: Option<&[f64]>) -> Result<Observed> {
        flows.map(|flows| self.assign(flows)).transpose()?;
        let observed = self.loading.step(flows.map(|_| &self.routes))?;
        self.day += 1;
        Ok(observed)
    }

    fn assign(&mut self, flows: &[f64]) -> Result<()> {
        if flows.len() != self.routes.count() {
            return Err(error!(
                "there are {} routes, but {} flows",
                self.routes.count(),
                flows.len()
            ));
        }
        if let Some(route) = flows.iter().position(|flow| !(0.0..f64::INFINITY).contains(flow)) {
            return Err(error!(
                "flows must be finite and not negative, but that of route {route} is {}",
                flows[route]
            ));
        }
        let routes = self.routes.blocks.iter_mut().flat_map(|block| &mut block.routes);
        routes.zip(flows).for_each(|(route, &flow)| route.flow = flow);
        let (game, costs) = (&self.world.game, &self.world.on(self.day).costs);
        let by_pair = self.routes.blocks.iter().flat_map(|block| block.by_pair());
        for (pair, (routes, demand)) in by_pair.zip(self.controlled_demand()).enumerate() {
            let total: f64 = routes.iter().map(|route| route.flow).sum();
            if (total - demand).abs() > TOLERANCE * demand {
                let pair =
                    crate::game::name_pairs(game.network(), &game.demand().pairs()[pair..=pair]);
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

fn start(
    world: &Arc<World>,
    traffic: Option<&Traffic>,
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
