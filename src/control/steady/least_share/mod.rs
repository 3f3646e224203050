//! The least controlled share that makes the optimum an equilibrium (after Sharon et al., 2018).
//!
//! At the optimum's link flows, selfish trips may use only routes of least cost and least
//! marginal cost, and controlled trips any of least marginal cost. A linear program puts as many
//! trips as it can in the first class. Its flows are per origin and link, so every tied route is
//! admitted. `bush` leaves only the flows that are free to vary, and `program` solves for them.

mod bush;
mod program;

use rayon::prelude::*;

use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::equilibrium::{Problem, Target, solve_from};
use crate::math::vector::weighted_mean;
use crate::model::cost::Objective;
use crate::routing::{ExpandedGraph, Routes};
use crate::simulation::World;
use crate::support::error::{Result, error};
use bush::{Bush, Optimum};

/// Ties can be told from near-ties only at a gap this small.
const GAP: f64 = 1e-13;
/// A gap that rounding stops the solver at is still good enough up to here.
const WORST_GAP: f64 = 1e-11;
/// The most origins times links. Beyond it, finding the ties is slow and they are far too many.
const SIZE_LIMIT: usize = 30_000_000;

pub struct LeastShare {
    /// Of all trips.
    pub share: f64,
    /// The share of each pair.
    shares: Vec<f64>,
    /// Each class's routes, with flows as fractions of their pairs.
    controlled: Routes,
    selfish: Routes,
}

/// Solves for the conditions of the last day.
pub fn solve(world: &World) -> Result<LeastShare> {
    let (game, conditions) = (&*world.game, world.on(world.days));
    let (pairs, link_count) = (game.demand().pairs(), game.network().link_count());
    let origins: Vec<_> = game.demand().by_origin().collect();
    if origins.len() * link_count > SIZE_LIMIT {
        return Err(error!(
            Limit: "the network is past the reach of min-share: {} origins times {link_count} links passes the limit of {SIZE_LIMIT}",
            origins.len()
        ));
    }
    let problem = Problem::new(&conditions.costs, Objective::System);
    let solution =
        solve_from(game, problem, conditions.optimum.classes.clone(), Target::gap(GAP), |_| {});
    if solution.relative_gap > WORST_GAP {
        return Err(error!(
            Numerical: "min-share needs the optimum to a gap of {WORST_GAP:e}, but reached {:.1e}",
            solution.relative_gap
        ));
    }

    let optimum = Optimum {
        ties: ExpandedGraph::new(game.network()),
        pairs,
        volumes: &conditions.volumes,
        trips: &conditions.trips,
        routes: &solution.classes[0].routes,
        link_flows: &solution.link_flows,
        costs: conditions.costs.at(&solution.link_flows),
        marginal_costs: conditions.costs.prices(Objective::System, &solution.link_flows),
    };
    let bushes: Vec<_> = origins.into_par_iter().map(|pairs| Bush::new(&optimum, pairs)).collect();
    let values = program::solve(&bushes, &solution.link_flows)?;
    let by_pair: Vec<_> = bushes
        .par_iter()
        .zip(&values)
        .flat_map_iter(|(bush, values)| bush.routes(values))
        .collect();
    let shares: Vec<_> = by_pair.iter().map(|pair| pair.controlled_share).collect();
    Ok(LeastShare {
        share: weighted_mean(&shares, &conditions.trips),
        controlled: Routes::listed(game.demand(), game.network().dummy_links(), |pair| {
            by_pair[pair].controlled.clone()
        }),
        selfish: Routes::listed(game.demand(), game.network().dummy_links(), |pair| {
            by_pair[pair].selfish.clone()
        }),
        shares,
    })
}

impl LeastShare {
    /// Its plan. If `share` is more than it needs, the other recruits keep their selfish routes.
    pub fn plan(&self, world: &World, share: f64) -> Plan {
        let extra =
            if share > self.share { (share - self.share) / (1.0 - self.share) } else { 0.0 };
        let mut routes = self.controlled.clone();
        routes.absorb(&self.selfish, extra);
        routes.drop_unused();
        let shares = self.shares.iter().map(|share| share + extra * (1.0 - share)).collect();
        Plan { advice: Some(RoutingPlan::constant(world, routes)), ..Plan::recruiting(shares) }
    }
}
