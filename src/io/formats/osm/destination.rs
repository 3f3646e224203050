//! Keeps through traffic off roads that are for destinations only.
//!
//! The *core* is the largest strongly connected part of the other roads. What lies off it falls
//! into *areas*, which meet the core at *gates*. An area with one gate leads nowhere. An area with
//! more is left out, unless a trip starts or ends in it. Then anyone may drive in, but the only
//! ways out are links from each trip end to the gates, which no route may turn onto.

use std::collections::BTreeMap;

use petgraph::Direction::Incoming;
use petgraph::algo::dijkstra;
use petgraph::unionfind::UnionFind;
use petgraph::visit::{EdgeFiltered, EdgeRef};

use super::simplify::{copy_node, joined, largest_part};
use crate::model::delay::DelayFunction;
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::Result;

/// A trip end gets links to so many of its nearest ways out.
const EXIT_LIMIT: usize = 8;

#[derive(Default)]
struct Area {
    links: Vec<LinkId>,
    gates: Vec<NodeId>,
    trip_ends: Vec<NodeId>,
}

/// The areas that a route could pass through, among the links that are `kept`.
fn open_areas(network: &Network, kept: &[bool], is_needed: &dyn Fn(&str) -> bool) -> Vec<Area> {
    let is_public = |link: LinkId| kept[link.index()] && !network.road(link).is_destination_only;
    let links = || network.graph().edge_indices().filter(|link| kept[link.index()]);
    if links().all(is_public) {
        return Vec::new();
    }
    let (core, mut is_core) = (largest_part(network, is_public), vec![false; network.node_count()]);
    for link in links().filter(|link| core[link.index()]) {
        is_core[network.ends(link).0.index()] = true;
    }
    let inner = |link: LinkId| {
        <[NodeId; 2]>::from(network.ends(link)).into_iter().filter(|end| !is_core[end.index()])
    };
    let mut parts = UnionFind::new(network.node_count());
    for link in links() {
        let (tail, head) = network.ends(link);
        if inner(link).count() == 2 {
            parts.union(tail.index(), head.index());
        }
    }
    let mut areas: BTreeMap<_, Area> = BTreeMap::new();
    for link in links().filter(|&link| !is_public(link) || inner(link).next().is_some()) {
        // A link straight from gate to gate is an area of its own.
        let key =
            inner(link).next().map_or((1, link.index()), |node| (0, parts.find_mut(node.index())));
        let (area, (tail, head)) = (areas.entry(key).or_default(), network.ends(link));
        area.links.push(link);
        area.gates.extend([tail, head].into_iter().filter(|end| is_core[end.index()]));
        area.trip_ends.extend(inner(link).filter(|&node| is_needed(network.name(node))));
    }
    for nodes in areas.values_mut().flat_map(|area| [&mut area.gates, &mut area.trip_ends]) {
        nodes.sort_unstable();
        nodes.dedup();
    }
    areas.into_values().filter(|area| area.gates.len() > 1).collect()
}

/// Leaves out of `kept` the areas that would only carry through traffic. Returns their length, and
/// whether any others need [`close_to_through_traffic`].
pub fn drop_unused(
    network: &Network,
    kept: &mut [bool],
    is_needed: &dyn Fn(&str) -> bool,
) -> (f64, bool) {
    let (unused, used): (Vec<_>, Vec<_>) = open_areas(network, kept, is_needed)
        .into_iter()
        .partition(|area| area.trip_ends.is_empty());
    let links = || unused.iter().flat_map(|area| &area.links);
    links().for_each(|link| kept[link.index()] = false);
    (links().map(|&link| network.graph()[link].length).sum(), !used.is_empty())
}

/// Replaces the areas' links to their gates with links from their trip ends.
pub fn close_to_through_traffic(
    network: &Network,
    is_needed: &dyn Fn(&str) -> bool,
) -> Result<Network> {
    let (graph, mut is_kept) = (network.graph(), vec![true; network.link_count()]);
    let mut exits = Vec::new();
    for area in open_areas(network, &is_kept, is_needed) {
        let is_gate = |node| area.gates.binary_search(&node).is_ok();
        let (outward, inner): (Vec<LinkId>, Vec<_>) =
            area.links.iter().partition(|&&link| is_gate(network.ends(link).1));
        outward.iter().for_each(|link| is_kept[link.index()] = false);
        exits.extend(
            area.trip_ends.iter().flat_map(|&end| ways_out(network, end, &inner, &outward)),
        );
    }

    let mut closed = Network::default();
    closed.units = network.units;
    let mut add = |chain: &[LinkId]| {
        let from = copy_node(network, network.ends(chain[0]).0, &mut closed)?;
        let to = copy_node(network, network.ends(chain[chain.len() - 1]).1, &mut closed)?;
        closed.add_link(from, to, joined(network, chain)?)
    };
    let copy = |link: LinkId| is_kept[link.index()].then(|| add(&[link])).transpose();
    let copies = graph.edge_indices().map(copy).collect::<Result<Vec<_>>>()?;
    let new_exits = exits.iter().map(|chain| add(chain)).collect::<Result<Vec<_>>>()?;
    for &exit in &new_exits {
        let arriving = closed.graph().edges_directed(closed.ends(exit).0, Incoming);
        let arriving: Vec<_> = arriving.map(|link| link.id()).collect();
        arriving.into_iter().try_for_each(|link| closed.ban(vec![link, exit]))?;
    }
    for ban in network.bans().sequences() {
        let Some(rest) =
            ban[1..].iter().map(|link| copies[link.index()]).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let leaving = exits.iter().zip(&new_exits).filter(|(chain, _)| chain.last() == ban.first());
        for first in copies[ban[0].index()].into_iter().chain(leaving.map(|(_, &exit)| exit)) {
            closed.ban([&[first], &rest[..]].concat())?;
        }
    }
    Ok(closed)
}

/// The fastest chains of `inner` links from a node to the nearest of the `outward` ones, and along those.
fn ways_out(
    network: &Network,
    start: NodeId,
    inner: &[LinkId],
    outward: &[LinkId],
) -> Vec<Vec<LinkId>> {
    // No link is free, so that following the times backwards cannot go round in a circle.
    let time = |link: LinkId| network.graph()[link].delay.at(0.0).value + 1e-9;
    let is_inner = |link: LinkId| inner.binary_search(&link).is_ok();
    let area = EdgeFiltered::from_fn(network.graph(), |link| is_inner(link.id()));
    let times = dijkstra(&area, start, None, |link| time(link.id()));
    let after = |link: LinkId| Some((times.get(&network.ends(link).0)? + time(link), link));
    let sooner = |a: &(f64, LinkId), b: &(f64, LinkId)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    let before = |&link: &LinkId| {
        let tail = Some(network.ends(link).0).filter(|&tail| tail != start)?;
        let arriving = network.graph().edges_directed(tail, Incoming).map(|link| link.id());
        Some(arriving.filter(|&link| is_inner(link)).filter_map(after).min_by(sooner)?.1)
    };
    let mut lasts: Vec<_> = outward.iter().copied().filter_map(after).collect();
    lasts.sort_by(sooner);
    let chain = |&(_, last): &(f64, LinkId)| {
        let mut chain: Vec<_> = std::iter::successors(Some(last), before).collect();
        chain.reverse();
        chain
    };
    lasts.iter().take(EXIT_LIMIT).map(chain).collect()
}
