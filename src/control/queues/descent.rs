//! `greedy` and `mpc` on vehicles: a step down the marginal costs that were observed yesterday,
//! which is kept only if it does better in a trial of the days ahead.

use std::sync::Arc;

use rayon::prelude::*;

use super::marginal_costs::MarginalCosts;
use crate::control::open_loop::{FollowPlan, Scale};
use crate::control::policy::{Morning, Policy};
use crate::control::settings::Control;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::simulation::{DayCosts, Routing, Simulation};
use crate::support::error::Result;

/// The part of a route's flow that moves, per unit of relative gain: at first, and its bounds.
const FIRST_STEP: f64 = 0.5;
const STEPS: [f64; 2] = [0.05, 2.0];
/// What the step is multiplied by after a trial that it wins, and after one that it loses.
const GROWTH: [f64; 2] = [1.3, 0.6];
/// The days that `mpc` tries a step on, unless it is told otherwise. Each is a whole loading.
const LOOK_AHEAD: usize = 2;

pub struct Descent {
    look_ahead: usize,
    replan_every: usize,
    step: f64,
    costs: MarginalCosts,
}

impl Descent {
    /// Steps every day, and looks no further than that day.
    pub fn greedy() -> Self {
        Self { look_ahead: 1, replan_every: 1, step: FIRST_STEP, costs: MarginalCosts::default() }
    }

    /// Also forecasts how the others will learn from a step.
    pub fn predictive(control: &Control) -> Self {
        let look_ahead = control.look_ahead.unwrap_or(LOOK_AHEAD);
        Self { look_ahead, replan_every: control.replan_every, ..Self::greedy() }
    }

    /// The total cost of the days ahead, if the recruits keep to these routes.
    fn forecast(&self, mut simulation: Simulation, mut routes: Routes, morning: &Morning) -> f64 {
        let (active, max_detour) = (morning.active(), morning.control.max_detour);
        let (world, today) = (morning.simulation.world(), simulation.day());
        let phase = |day| world.timeline.on(day).first_day;
        let ahead = (today..=world.days)
            .take(self.look_ahead)
            .take_while(|&day| phase(day) == phase(today));
        let (mut cost, last) = (0.0, ahead.last().unwrap_or(today));
        for _ in today..last {
            let traffic =
                simulation.travel(Some(Routing { active, routes: &mut routes, max_detour }));
            cost += traffic.total_cost();
            simulation.learn(&traffic);
        }
        cost + simulation
            .trial(Some(Routing { active, routes: &mut routes, max_detour }))
            .total_cost()
    }
}

impl Policy for Descent {
    fn route(&mut self, mut morning: Morning) -> Result<Routes> {
        let observed = self.costs.observe(&morning);
        let (Some(costs), Some(previous)) = (observed, morning.previous.take()) else {
            return match morning.plan.advice {
                Some(_) => FollowPlan::default().route(morning),
                None => Scale.route(morning),
            };
        };
        let (world, control) = (morning.simulation.world(), morning.control);
        let current = previous.carrying(0.0, morning.volume());
        if !(morning.simulation.day() - 1).is_multiple_of(self.replan_every) {
            return Ok(current);
        }
        let stepped = step(
            &world.game,
            current.clone(),
            costs,
            self.step,
            (world.discover, control.max_detour),
        );
        let believed = Arc::new(control.believed(world));
        let forecast = |routes: &Routes| {
            let mut simulation = morning.simulation.in_world(believed.clone());
            simulation.measures_externalities = false;
            self.forecast(simulation, routes.clone(), &morning)
        };
        let (before, after) = rayon::join(|| forecast(&current), || forecast(&stepped));
        control.log.record(|work| work.gradients += 1);
        self.step = (self.step * GROWTH[usize::from(after >= before)]).clamp(STEPS[0], STEPS[1]);
        Ok(if after < before { stepped } else { current })
    }

    fn observes_externalities(&self) -> bool {
        true
    }
}

/// Moves flow towards each pair's route of least marginal cost, among those within the limit.
fn step(
    game: &Game,
    mut routes: Routes,
    [own, marginal]: [DayCosts; 2],
    size: f64,
    (discovers, max_detour): (bool, Option<f64>),
) -> Routes {
    if discovers {
        marginal.clone().for_routes(&routes).discover(game, &mut routes);
    }
    let least = max_detour.map(|_| own.clone().for_routes(&routes).least(game));
    routes.blocks.par_iter_mut().for_each(|block| {
        let (prices, costs) = (marginal.of_block(block), max_detour.map(|_| own.of_block(block)));
        for (local, pair) in block.pairs().enumerate() {
            let is_allowed = |&route: &usize| match (max_detour, &costs, &least) {
                (Some(limit), Some(costs), Some(least)) => costs[route] <= limit * least[pair],
                _ => true,
            };
            let allowed = block.span(local).filter(is_allowed);
            let Some(best) = allowed.min_by(|&a, &b| prices[a].total_cmp(&prices[b])) else {
                continue;
            };
            for route in block.span(local).filter(|&route| prices[route] > prices[best]) {
                let moved = block.routes[route].flow
                    * (size * (1.0 - prices[best] / prices[route])).min(1.0);
                block.routes[route].flow -= moved;
                block.routes[best].flow += moved;
            }
        }
    });
    if discovers {
        routes.drop_unused();
    }
    routes
}
