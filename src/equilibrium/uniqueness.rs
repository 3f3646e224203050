//! Whether an equilibrium's route flows are the only ones that give its link costs.

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use crate::model::cost::{LinkCosts, Objective};
use crate::routing::ExpandedGraph;
use crate::routing::game::Game;

/// Larger networks are not examined: overlapping pairs all but always make their splits ambiguous.
const LINK_LIMIT: usize = 200;
/// An origin with more tied paths than this has dependent ones, or a free cycle.
const PATH_LIMIT: usize = 5000;

/// The split is unique if no exchange of flow between tied routes leaves the flow of every
/// congestible link as it is, that is, if the routes' differences are linearly independent.
pub fn has_unique_split(game: &Game, costs: &LinkCosts, link_flows: &[f64]) -> bool {
    if link_flows.len() > LINK_LIMIT {
        return false;
    }
    let (ties, prices) = (ExpandedGraph::new(game.network()), costs.at(link_flows));
    let congests = |link: usize| costs.price(Objective::User, link, link_flows[link]).1 > 0.0;
    let mut basis: Vec<(usize, Vec<f64>)> = Vec::new();
    for pairs in game.demand().by_origin().map(|pairs| &game.demand().pairs()[pairs]) {
        let tight = ties.tight_arcs(pairs[0].origin, &prices);
        let mut paths: Vec<(NodeIndex, Vec<f64>)> =
            vec![(ties.start_of(pairs[0].origin), vec![0.0; prices.len()])];
        let mut extended = 0;
        while let Some((end, uses)) = paths.get(extended).cloned() {
            for arc in ties.graph.edges(end).filter(|arc| tight[arc.id().index()]) {
                let mut uses = uses.clone();
                uses[arc.weight().index()] += f64::from(congests(arc.weight().index()));
                paths.push((arc.target(), uses));
            }
            extended += 1;
            if paths.len() > PATH_LIMIT {
                return false;
            }
        }
        for pair in pairs {
            let mut routes = paths
                .iter()
                .filter(|path| path.0 == ties.end_at(pair.destination))
                .map(|path| &path.1);
            let Some(first) = routes.next() else { continue };
            for route in routes {
                if !extend_basis(&mut basis, route.iter().zip(first).map(|(a, b)| a - b).collect())
                {
                    return false;
                }
            }
        }
    }
    true
}

/// Adds a vector to a basis in echelon form, unless it depends on it.
fn extend_basis(basis: &mut Vec<(usize, Vec<f64>)>, mut vector: Vec<f64>) -> bool {
    for (pivot, row) in &*basis {
        let factor = -vector[*pivot] / row[*pivot];
        crate::math::vector::add_scaled(&mut vector, factor, row);
    }
    let pivot = vector.iter().position(|value| value.abs() > 1e-6);
    basis.extend(pivot.map(|pivot| (pivot, vector)));
    pivot.is_some()
}
