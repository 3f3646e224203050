//! Moves just enough flow that no route in use costs more than a multiple of the shortest.

use super::descent::{Comparer, Descent};
use super::{Problem, ROUND_REDUCTION};
use crate::routing::Routes;
use crate::routing::game::Game;

/// Flow leaves a route that is over the limit by this fraction, until it is at the limit.
const TOLERANCE: f64 = 0.005;
/// Every round lowers the Beckmann potential, and a few are enough; this only bounds the time.
const MAX_ROUNDS: usize = 1000;

/// Moves flow from routes that cost more than `limit` times their pair's shortest onto that one.
pub fn limit_detours(game: &Game, problem: Problem, routes: &mut Routes, limit: f64) {
    let mut comparer = Comparer::new(routes.link_count());
    let mut descent = Descent::new(game.order());
    for _ in 0..MAX_ROUNDS {
        let link_flows = problem.link_flows([&*routes]);
        let prices = problem.costs.at(&link_flows);
        game.discover(routes, &prices);
        let (mut variables, mut moves, mut is_within) = (Vec::new(), Vec::new(), true);
        for (home, block) in routes.blocks.iter().enumerate() {
            let costs = block.sums(&prices);
            for (local, known) in block.by_pair().enumerate() {
                let (cheapest, least) = costs.least(known);
                for (index, route) in known.iter().enumerate() {
                    // One that the last round left at the limit stays in play, however it was rounded.
                    let is_over = costs.along(route) > (1.0 - 1e-9) * limit * least;
                    if route.flow > 0.0 && index != cheapest && is_over {
                        is_within &= costs.along(route) <= (1.0 + TOLERANCE) * limit * least;
                        let ends = [index, cheapest].map(|at| block.span(local).start + at);
                        let mut variable = comparer.variable(block, ends, [route.flow, 0.0]);
                        variable.bonus = -(limit - 1.0) * least;
                        variables.push(variable);
                        moves.push((home, ends));
                    }
                }
            }
        }
        if is_within {
            return;
        }
        let shifts = descent.balance(problem, &link_flows, variables, ROUND_REDUCTION);
        for ((home, [from, to]), shift) in moves.into_iter().zip(shifts) {
            routes.blocks[home].routes[from].flow -= shift;
            routes.blocks[home].routes[to].flow += shift;
        }
    }
}
