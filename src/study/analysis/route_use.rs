//! Who uses a link, and which way vehicles turn. Both come from the route flows.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::assigned::Assigned;
use crate::io::table::Table;
use crate::model::network::LinkId;
use crate::routing::RouteBlock;

/// For each of some links, the pairs that use it, with their vehicles there.
pub fn select_link(Assigned { game, routes, .. }: &Assigned, links: &[LinkId]) -> Table {
    let (demand, mut rows) = (game.demand(), Vec::new());
    for &link in links {
        let mut is_selected = vec![0.0; game.network().link_count()];
        is_selected[link.index()] = 1.0;
        let flows = routes.map_pairs(&is_selected, |_, routes, uses| {
            routes.iter().map(|route| route.flow * uses.along(route)).sum::<f64>()
        });
        rows.extend(
            flows
                .into_iter()
                .enumerate()
                .filter(|own| own.1 > 0.0)
                .map(|(pair, flow)| (link, pair, flow)),
        );
    }
    Table::default()
        .links("link_id", rows.iter().map(|row| row.0))
        .ends(demand, rows.iter().map(|row| row.1))
        .numbers("flow", rows.iter().map(|row| row.2))
}

/// The vehicles on every turn that has any.
pub fn turns(Assigned { game, routes, .. }: &Assigned) -> Table {
    let network = game.network();
    let of_block = |block: &RouteBlock| {
        // Per link, the few that follow it.
        let mut onward: Vec<Vec<(LinkId, f64)>> = vec![Vec::new(); network.link_count()];
        let mut walker = block.walker();
        for route in block.routes.iter().filter(|route| route.flow > 0.0) {
            let mut last = None;
            walker.for_each_link(route, |link| {
                let Some(from) = last.replace(link) else { return };
                match onward[from.index()].iter_mut().find(|turn| turn.0 == link) {
                    Some(turn) => turn.1 += route.flow,
                    None => onward[from.index()].push((link, route.flow)),
                }
            });
        }
        onward
    };
    let mut flows = BTreeMap::new();
    for onward in routes.blocks.par_iter().map(of_block).collect::<Vec<_>>() {
        for (from, turns) in network.graph().edge_indices().zip(onward) {
            turns.into_iter().for_each(|(to, flow)| {
                *flows.entry((network.ends(from).1, from, to)).or_insert(0.0) += flow
            });
        }
    }
    Table::default()
        .nodes("node", flows.keys().map(|turn| turn.0))
        .links("from_link", flows.keys().map(|turn| turn.1))
        .links("to_link", flows.keys().map(|turn| turn.2))
        .numbers("flow", flows.values().copied())
}
