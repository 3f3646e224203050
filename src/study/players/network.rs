//! Puts finite players on a network: their routes, their numbers and where they start.

use std::cell::Cell;

use crate::equilibrium::{Problem, Solution, Target, solve_from};
use crate::math::vector::add_scaled;
use crate::model::cost::Objective;
use crate::players::{Census, Congestion, State, Weight, apportion};
use crate::routing::Routes;
use crate::simulation::{Start, World};
use crate::support::error::Result;

/// The trips that are left to the players, beside those that are controlled.
pub struct PlayerNetwork<'a> {
    pub world: &'a World,
    /// The controlled flow on each link.
    pub background: Vec<f64>,
    /// Each pair's trips that are not controlled.
    pub volumes: Vec<f64>,
    /// The equilibrium of those trips on the whole network, with the background in its link flows.
    pub settled: Solution,
    /// The players' routes, with the flows of `settled`.
    pub routes: Routes,
    /// Per pair, where its routes begin among all routes.
    first_route: Vec<usize>,
}

impl<'a> PlayerNetwork<'a> {
    pub fn new(world: &'a World, controlled: Option<&Routes>, target: Target) -> Self {
        let conditions = world.on(1);
        let mut background = vec![0.0; conditions.costs.fixed().len()];
        let (mut volumes, mut settled) =
            (conditions.volumes.clone(), conditions.equilibrium.clone());
        if let Some(controlled) = controlled {
            background = controlled.link_flows();
            volumes = controlled.map_pairs(&background, |pair, routes, _| {
                let left = volumes[pair] - routes.iter().map(|route| route.flow).sum::<f64>();
                // A pair that is wholly controlled leaves only rounding.
                if left > 1e-12 * volumes[pair] { left } else { 0.0 }
            });
            let problem = Problem::new(&conditions.costs, Objective::User).beside(&background);
            let start = settled.routes().into_owned().carrying(0.0, |pair| volumes[pair]);
            settled = solve_from(&world.game, problem, vec![start.into()], target, |_| {});
        }
        let mut routes = conditions.union();
        routes.absorb(&settled.routes(), 1.0);
        let passed = Cell::new(0);
        let sizes = routes.map_pairs(&background, |_, routes, _| routes.len());
        let first_route = sizes.iter().map(|size| passed.replace(passed.get() + size)).collect();
        Self { world, background, volumes, settled, routes, first_route }
    }

    pub fn demand(&self) -> f64 {
        self.volumes.iter().sum()
    }

    /// `count` players, by largest remainder: first among the pairs, then among each pair's routes.
    pub fn census(&self, count: u64, start: Start) -> Result<Census> {
        let sizes = apportion(count, &self.volumes);
        let free_flow = self.world.on(1).costs.free_flow();
        Census::new(self.routes.map_pairs(&free_flow, |pair, routes, costs| {
            let shortest = costs.least(routes).0;
            let weight = |index: usize| match start {
                Start::FreeFlow => f64::from(index == shortest),
                Start::Equilibrium => routes[index].flow.max(0.0),
                Start::Uniform => 1.0,
            };
            apportion(sizes[pair], &(0..routes.len()).map(weight).collect::<Vec<_>>())
        }))
    }

    /// The game at its start, and at the rounded equilibrium.
    pub fn states(&self, count: u64, weight: Weight) -> Result<[State<Congestion>; 2]> {
        let routes = (&self.routes, self.volumes.len());
        let game =
            Congestion::new(&self.world.on(1).costs, routes, self.background.clone(), weight);
        let place =
            |start| self.census(count, start).map(|census| State::new(game.clone(), census));
        Ok([place(self.world.start)?, place(Start::Equilibrium)?])
    }

    /// The players' routes with these flows, which are in the order of the strategies.
    pub fn carrying(&self, flows: &[f64]) -> Routes {
        let mut routes = self.routes.clone();
        routes.set_flows(|pair, routes| {
            let flows = &flows[self.first_route[pair]..];
            routes.iter_mut().zip(flows).for_each(|(route, &flow)| route.flow = flow);
        });
        routes
    }

    /// Each link's flow, with the background.
    pub fn link_flows(&self, flows: &[f64]) -> Vec<f64> {
        let mut link_flows = self.carrying(flows).link_flows();
        add_scaled(&mut link_flows, 1.0, &self.background);
        link_flows
    }

    /// A bound on how fast the potential changes with the shares of all players on the routes: the
    /// demand, times the cost of the worst route when every link carries all that it could.
    pub fn lipschitz(&self) -> f64 {
        let (mut routes, demand) = (self.routes.clone(), self.demand());
        routes
            .set_flows(|pair, routes| routes.iter_mut().for_each(|r| r.flow = self.volumes[pair]));
        let mut most: Vec<_> = routes.link_flows().iter().map(|flow| flow.min(demand)).collect();
        add_scaled(&mut most, 1.0, &self.background);
        let worst = routes.map_pairs(&self.world.on(1).costs.at(&most), |_, routes, costs| {
            routes.iter().map(|route| costs.along(route)).fold(0.0, f64::max)
        });
        demand * worst.into_iter().fold(0.0, f64::max)
    }
}
