//! Searches and equilibria on random networks, against petgraph's Dijkstra.

use petgraph::algo::dijkstra;
use petgraph::visit::{EdgeFiltered, EdgeRef};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wardrop::cost::{CostFactors, Objective};
use wardrop::delay::{Bpr, Delay};
use wardrop::demand::DemandBuilder;
use wardrop::equilibrium::{Target, solve};
use wardrop::game::{Game, Unreachable};
use wardrop::network::{Link, Network};

use crate::common::{assert_all_near, assert_near};

/// With free links, loops, parallel links, zones that cannot be passed, and pairs without a route.
fn random_game(seed: u64, most_nodes: usize) -> Option<Game> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut below = |count: usize| random.next_u32() as usize % count;
    let mut network = Network::default();
    let nodes: Vec<_> = (0..3 + below(most_nodes))
        .map(|name| network.add_node(&name.to_string()).unwrap())
        .collect();
    for _ in 0..nodes.len() * (2 + below(3)) {
        let time = [0.0, 1.0, 2.0, below(1000) as f64 / 100.0][below(4)];
        let delay = Bpr::new(
            time,
            20.0 + below(100) as f64,
            [0.0, 0.15, 1.0][below(3)],
            [1.0, 2.5, 4.0][below(3)],
        );
        network
            .add_link(
                nodes[below(nodes.len())],
                nodes[below(nodes.len())],
                Link::new(Delay::Bpr(delay.unwrap())),
            )
            .unwrap();
    }
    nodes.iter().take(below(4)).for_each(|&zone| network.forbid_passing(zone));
    let mut demand = DemandBuilder::default();
    // On a large graph, a few trips leave most of it to a plain search.
    for _ in 0..if nodes.len() < 100 { nodes.len() * nodes.len() } else { 12 } {
        demand
            .add(
                nodes[below(nodes.len())],
                nodes[below(nodes.len())],
                below(100) as f64 / if nodes.len() < 100 { nodes.len() as f64 } else { 0.5 },
            )
            .unwrap();
    }
    Game::new(network, demand.build(1.0).unwrap(), CostFactors::default(), Unreachable::Skip).ok()
}

/// The least costs of the pairs that travel, and then of those that were skipped.
pub fn least_costs(game: &Game, prices: &[f64]) -> Vec<f64> {
    let graph = game.network().graph();
    let pairs = [game.demand().pairs(), game.demand().unreachable()].concat();
    let from_origin = |pairs: &[wardrop::demand::Pair]| {
        let origin = pairs[0].origin;
        let open = EdgeFiltered::from_fn(graph, |link| {
            link.source() == origin || graph[link.source()].passable
        });
        let reached = dijkstra(&open, origin, None, |link| prices[link.id().index()]);
        pairs
            .iter()
            .map(|pair| reached.get(&pair.destination).copied().unwrap_or(f64::INFINITY))
            .collect::<Vec<_>>()
    };
    pairs.chunk_by(|a, b| a.origin == b.origin).flat_map(from_origin).collect()
}

#[test]
fn random_networks_are_searched_and_solved_exactly() {
    let games: Vec<_> =
        (0..126).filter_map(|seed| random_game(seed, if seed < 120 { 70 } else { 2000 })).collect();
    assert!(games.len() > 100 && games.iter().any(|game| game.demand().pairs().len() > 2000));
    for game in &games {
        for objective in [Objective::User, Objective::System] {
            let solution = solve(game, objective, Target::default(), |_| {});
            let prices = game.costs().prices(objective, &solution.link_flows);
            let least = least_costs(game, &prices);
            let (least, skipped) = least.split_at(game.demand().pairs().len());
            assert!(skipped.iter().all(|cost| cost.is_infinite()));
            let longest = least.iter().copied().fold(1.0, f64::max);
            assert_all_near(&game.shortest_costs(&prices), least, 1e-12 * longest);

            let (mut flows, mut shortest) = (vec![0.0; prices.len()], 0.0);
            for (index, pair) in game.demand().pairs().iter().enumerate() {
                let routes = solution.classes[0].routes.of_pair(index);
                assert_near(routes.iter().map(|route| route.1).sum(), pair.trips, 1e-9);
                shortest += pair.trips * least[index];
                for (links, flow) in routes {
                    assert_eq!(game.network().follow(&links), Ok((pair.origin, pair.destination)));
                    let heads: std::collections::BTreeSet<_> =
                        links.iter().map(|&link| game.network().ends(link).1).collect();
                    assert!(
                        flow > 0.0 && heads.len() == links.len() && !heads.contains(&pair.origin)
                    );
                    links.iter().for_each(|link| flows[link.index()] += flow);
                }
            }
            assert_all_near(&flows, &solution.link_flows, 1e-8);
            let paid: f64 = flows.iter().zip(&prices).map(|(flow, price)| flow * price).sum();
            assert!(paid <= shortest * (1.0 + 1.01e-10), "gap {}", paid / shortest - 1.0);
        }
    }
}
