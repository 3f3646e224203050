//! Reduces a network of road pieces to its connected core, with one link from junction to junction.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use petgraph::visit::EdgeRef;

use crate::model::delay::{Bpr, Delay};
use crate::model::network::{Link, LinkId, Network, NodeId, Road};
use crate::routing::ExpandedGraph;
use crate::support::error::Result;

/// Merges the chains among the `kept` links, except at the nodes whose names `is_needed`, and keeps
/// the largest part in which every link can be reached from every other.
pub fn simplify(
    mut network: Network,
    mut kept: Vec<bool>,
    is_needed: impl Fn(&str) -> bool,
) -> Result<Network> {
    // Merging removes places to turn round, which can cut off a link behind a banned turn.
    loop {
        let size = network.link_count();
        network = merge_chains(&network, &kept, &is_needed)?;
        if network.link_count() == size {
            return Ok(network);
        }
        kept = largest_part(&network, |_| true);
    }
}

/// Per link, whether it is in the longest strongly connected part of those that are usable, bans
/// included.
pub fn largest_part(network: &Network, is_usable: impl Fn(LinkId) -> bool) -> Vec<bool> {
    let mut graph = ExpandedGraph::unsorted(network).graph;
    graph.retain_edges(|graph, arc| is_usable(graph[arc]));
    let (mut part_of, parts) = (vec![0; graph.node_count()], kosaraju_scc(&graph));
    for (part, vertices) in parts.iter().enumerate() {
        vertices.iter().for_each(|vertex| part_of[vertex.index()] = part);
    }
    let inner = || {
        let arcs = graph
            .edge_references()
            .filter(|arc| part_of[arc.source().index()] == part_of[arc.target().index()]);
        arcs.map(|arc| (part_of[arc.source().index()], *arc.weight()))
    };
    let mut lengths = vec![0.0; parts.len()];
    inner().for_each(|(part, link)| lengths[part] += network.graph()[link].length);
    let largest = (0..parts.len()).max_by(|&a, &b| lengths[a].total_cmp(&lengths[b]));
    let mut kept = vec![false; network.link_count()];
    inner()
        .filter(|&(part, _)| Some(part) == largest)
        .for_each(|(_, link)| kept[link.index()] = true);
    // A loop has no arc of its own, and belongs with its node.
    for link in network.graph().edge_references().filter(|link| link.source() == link.target()) {
        kept[link.id().index()] |=
            is_usable(link.id()) && Some(part_of[link.source().index()]) == largest;
    }
    kept
}

/// Each link into a node with the one that continues it, if the node is no junction.
fn continuations(network: &Network, kept: &[bool], node: NodeId) -> Option<Vec<(LinkId, LinkId)>> {
    let graph = network.graph();
    let [ins, outs] = [Incoming, Outgoing].map(|way| {
        graph.edges_directed(node, way).filter(|link| kept[link.id().index()]).collect::<Vec<_>>()
    });
    let pairs = match (&ins[..], &outs[..]) {
        ([into], [out]) => vec![(into, out)],
        ([a, b], [c, d]) if (a.source(), b.source()) == (d.target(), c.target()) => {
            vec![(a, c), (b, d)]
        }
        ([a, b], [c, d]) if (a.source(), b.source()) == (c.target(), d.target()) => {
            vec![(a, d), (b, c)]
        }
        _ => return None,
    };
    let power = |link: &Link| link.delay.as_bpr().map(|bpr| bpr.power());
    let runs_on = pairs.iter().all(|(into, out)| {
        ![node, out.target()].contains(&into.source())
            && power(into.weight()).is_some()
            && power(into.weight()) == power(out.weight())
    });
    runs_on.then(|| pairs.iter().map(|(into, out)| (into.id(), out.id())).collect())
}

fn merge_chains(
    network: &Network,
    kept: &[bool],
    is_needed: impl Fn(&str) -> bool,
) -> Result<Network> {
    let graph = network.graph();
    let bans: Vec<_> = network
        .bans()
        .sequences()
        .iter()
        .filter(|ban| ban.iter().all(|link| kept[link.index()]))
        .collect();
    let mut stays: Vec<_> = graph.node_weights().map(|node| is_needed(&node.name)).collect();
    bans.iter()
        .flat_map(|ban| &ban[1..])
        .for_each(|&link| stays[network.ends(link).0.index()] = true);
    let mut next = vec![None; network.link_count()];
    for node in graph.node_indices() {
        match continuations(network, kept, node).filter(|_| !stays[node.index()]) {
            Some(pairs) => pairs.into_iter().for_each(|(into, out)| next[into.index()] = Some(out)),
            None => stays[node.index()] = true,
        }
    }

    let mut merged = Network::default();
    merged.units = network.units;
    let mut merged_into = vec![None; network.link_count()];
    // Chains start at the nodes that stay. Only a bare ring has none, and it is left as it is.
    for is_ring in [false, true] {
        for first in graph.edge_indices().filter(|link| kept[link.index()]) {
            if merged_into[first.index()].is_some()
                || !(is_ring || stays[network.ends(first).0.index()])
            {
                continue;
            }
            let chain: Vec<_> =
                std::iter::successors(Some(first), |link| next[link.index()].filter(|_| !is_ring))
                    .collect();
            let mut copy = |node| copy_node(network, node, &mut merged);
            let (from, to) =
                (copy(network.ends(first).0)?, copy(network.ends(chain[chain.len() - 1]).1)?);
            let link = merged.add_link(from, to, joined(network, &chain)?)?;
            chain.iter().for_each(|piece| merged_into[piece.index()] = Some(link));
        }
    }
    for ban in bans {
        merged.ban(ban.iter().filter_map(|link| merged_into[link.index()]).collect())?;
    }
    Ok(merged)
}

/// The node of the same name and position in another network, which is added if it is new.
pub fn copy_node(network: &Network, node: NodeId, other: &mut Network) -> Result<NodeId> {
    let copy = other.add_node(network.name(node))?;
    network.graph()[node].position.map_or(Ok(()), |position| other.place(copy, position))?;
    Ok(copy)
}

/// One link with the same travel time as a chain at every flow, and its narrowest capacity.
pub fn joined(network: &Network, chain: &[LinkId]) -> Result<Link> {
    let links = || chain.iter().map(|&link| &network.graph()[link]);
    if let [only] = chain {
        return Ok(network.graph()[*only].clone());
    }
    let length: f64 = links().map(|link| link.length).sum();
    let (mut road, mut names) = (Road::default(), Vec::new());
    for (&id, link) in chain.iter().zip(links()) {
        let Some(piece) = link.road.as_deref() else { continue };
        let weight = if length > 0.0 { link.length / length } else { 1.0 / chain.len() as f64 };
        road.shape.extend(network.graph()[network.ends(id).0].position.filter(|_| id != chain[0]));
        road.shape.extend(&piece.shape);
        road.ways.extend(&piece.ways);
        road.is_destination_only |= piece.is_destination_only;
        road.lanes = piece.lanes.map(|lanes| road.lanes.unwrap_or(0.0) + weight * lanes);
        crate::math::vector::add_scaled(&mut road.defaulted, weight, &piece.defaulted);
        for name in piece.name.split("; ").filter(|name| !name.is_empty()) {
            names.extend((!names.contains(&name)).then_some(name));
        }
    }
    road.ways.dedup();
    road.turn_lanes = network.road(chain[chain.len() - 1]).turn_lanes.clone();
    road.name = names.join("; ");
    let longest =
        links().max_by(|a, b| a.length.total_cmp(&b.length)).and_then(|link| link.road.as_deref());
    road.class = longest.map(|road| road.class.clone()).unwrap_or_default();
    let delay = Delay::Bpr(Bpr::in_series(
        &links().filter_map(|link| link.delay.as_bpr()).collect::<Vec<_>>(),
    )?);
    Ok(Link {
        delay,
        length,
        toll: links().map(|link| link.toll).sum(),
        road: Some(Box::new(road)),
    })
}
