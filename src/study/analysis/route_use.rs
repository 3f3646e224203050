//! Who uses a link, from the route flows.

use super::assigned::Assigned;
use crate::io::table::Table;
use crate::model::network::LinkId;

/// For each of some links, the pairs that use it, with their vehicles there.
pub fn select_link(Assigned { game, routes, .. }: &Assigned, links: &[LinkId]) -> Table {
    let (demand, mut rows) = (game.demand(), Vec::new());
    for &link in links {
        let mut is_selected = vec![0.0; routes.link_count()];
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
