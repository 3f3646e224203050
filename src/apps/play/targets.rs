//! What the class's cost is measured against. The seats keep to their own routes and all other
//! traffic stays put, so the class can reach both figures and cannot beat the optimum.

use serde::Serialize;

use super::board::Board;
use crate::model::cost::Objective;

const SWEEP_LIMIT: usize = 1000;
/// A seat is balanced once its routes' prices differ by less than this fraction.
const TOLERANCE: f64 = 1e-7;

/// Mean costs of the seats' trips.
#[derive(Debug, Serialize)]
pub struct Targets {
    /// When no trip could do better on another route.
    equilibrium: f64,
    /// The least that the seats can reach together.
    optimum: f64,
}

impl Targets {
    pub fn new(board: &Board) -> Self {
        Self { equilibrium: balanced_cost(board, false), optimum: balanced_cost(board, true) }
    }
}

/// Path equilibration (Dafermos and Sparrow, 1969): each seat in turn takes a Newton step from its
/// dearest used route to its cheapest. Seats that cooperate also count the delay that they cause
/// to each other.
fn balanced_cost(board: &Board, cooperate: bool) -> f64 {
    let price = |link: usize, flow: f64| {
        let own_part =
            if cooperate && flow > 0.0 { 1.0 - board.background[link] / flow } else { 0.0 };
        board.game.costs().price(Objective::Mixed(own_part), link, flow.max(0.0))
    };
    let mut splits: Vec<_> = board.seats.iter().map(|seat| seat.even_split()).collect();
    let mut flows = board.traffic(splits.iter()).link_flows;
    for _ in 0..SWEEP_LIMIT {
        let mut is_balanced = true;
        for (seat, shares) in board.seats.iter().zip(&mut splits) {
            let along =
                |route: &Vec<usize>| route.iter().map(|&link| price(link, flows[link]).0).sum();
            let prices: Vec<f64> = seat.with_dummies.iter().map(along).collect();
            let by_price = |a: &usize, b: &usize| prices[*a].total_cmp(&prices[*b]);
            let dearest = (0..prices.len()).filter(|&route| shares[route] > 0.0).max_by(by_price);
            let (Some(from), Some(to)) = (dearest, (0..prices.len()).min_by(by_price)) else {
                continue;
            };
            if prices[from] - prices[to] <= TOLERANCE * prices[to] {
                continue;
            }
            is_balanced = false;
            let only_on = |own: usize, other: usize| {
                seat.routes[own]
                    .iter()
                    .copied()
                    .filter(move |link| !seat.routes[other].contains(link))
            };
            let differing = only_on(from, to).chain(only_on(to, from));
            let slope: f64 = differing.map(|link| price(link, flows[link]).1).sum();
            // Half a step, since a full one can swing for ever where delays are steep.
            let moved =
                (0.5 * (prices[from] - prices[to]) / (slope * seat.trips)).min(shares[from]);
            shares[from] -= moved;
            shares[to] += moved;
            only_on(from, to).for_each(|link| flows[link] -= moved * seat.trips);
            only_on(to, from).for_each(|link| flows[link] += moved * seat.trips);
        }
        if is_balanced {
            break;
        }
    }
    board.mean_cost(&board.traffic(splits.iter()))
}
