//! Banned turns: `movement.csv`, and `banned_path.csv` for the longer bans that it cannot hold.

use std::collections::BTreeMap;

use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::links::{BACK, CarUses};
use crate::io::formats::table::Table;
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::Result;

/// Every pair of a link into a node and a link out of it.
pub fn turns_at(network: &Network, node: NodeId) -> Vec<[LinkId; 2]> {
    let graph = network.graph();
    let mut turns: Vec<_> = graph
        .edges_directed(node, Incoming)
        .flat_map(|into| graph.edges(node).map(move |out| [into.id(), out.id()]))
        .collect();
    turns.sort_unstable();
    turns
}

/// At a node that the table lists, only its movements for cars are allowed.
pub fn read_movements(text: &str, car_uses: &CarUses, network: &mut Network) -> Result<()> {
    let table = Table::new(text, &[&["node_id"], &["ib_link_id"], &["ob_link_id"]])?;
    let (node, into, out) = (
        table.column(&["node_id"])?,
        table.column(&["ib_link_id"])?,
        table.column(&["ob_link_id"])?,
    );
    let uses = table.optional(&["allowed_uses"])?;
    let mut allowed: BTreeMap<NodeId, FxHashSet<[LinkId; 2]>> = BTreeMap::new();
    table.for_each_row(|row| {
        // Links that cars cannot use are not in the network, and nor are their movements.
        let directions = |id: &str| {
            [id.to_owned(), format!("{id}{BACK}")]
                .into_iter()
                .filter_map(|id| network.link(&id).ok())
                .collect::<Vec<_>>()
        };
        let (node, ins, outs) =
            (network.node(row.id(node)?)?, directions(row.id(into)?), directions(row.id(out)?));
        if !ins.is_empty() && !outs.is_empty() {
            let is_for_cars = row.given(uses).is_none_or(|uses| car_uses.allow(row.cell(uses)));
            let turns = ins.iter().flat_map(|&into| outs.iter().map(move |&out| [into, out]));
            allowed.entry(node).or_default().extend(turns.filter(|_| is_for_cars));
        }
        Ok(())
    })?;
    for (node, allowed) in allowed {
        turns_at(network, node)
            .into_iter()
            .filter(|turn| !allowed.contains(turn))
            .try_for_each(|turn| network.ban(turn.to_vec()))?;
    }
    Ok(())
}

/// Consecutive rows with one `path_id` are the links of one ban.
pub fn read_banned_paths(text: &str, network: &mut Network) -> Result<()> {
    let table = Table::new(text, &[&["path_id"], &["link_id"]])?;
    let (path, link, mut rows) =
        (table.column(&["path_id"])?, table.column(&["link_id"])?, Vec::new());
    table.for_each_row(|row| {
        rows.push((row.id(path)?.to_owned(), network.link(row.id(link)?)?, row.line));
        Ok(())
    })?;
    (rows.chunk_by(|a, b| a.0 == b.0)).try_for_each(|rows| {
        network
            .ban(rows.iter().map(|row| row.1).collect())
            .map_err(|error| error.on_line(rows[0].2))
    })
}
