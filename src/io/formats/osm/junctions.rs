//! A map's default junctions: penalties by angle, giving way by class, and Webster's plans.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::driving_side;
use super::elements::{Place, Way};
use crate::io::formats::classes::rank_of;
use crate::io::formats::roads::Import;
use crate::io::formats::source::NetworkSource;
use crate::model::network::signal::JUNCTION_METRES;
use crate::model::network::units::metres_between;
use crate::model::network::{Headings, LinkId, Network, NodeId, Side, THROUGH_DEGREES, bend};
use crate::support::error::Result;

/// The penalty of a turn towards the kerb, of one across the oncoming lanes, and of a U-turn.
const NEAR_SIDE_S: f64 = 3.0;
const FAR_SIDE_S: f64 = 7.0;
const U_TURN_S: f64 = 20.0;

pub fn add_defaults(
    network: &mut Network,
    (ways, places): (&[Way], &FxHashMap<i64, Place>),
    source: &NetworkSource,
    import: &mut Import,
) -> Result<()> {
    if !(source.has_signals() || source.has_turn_penalties() || source.has_giving_way()) {
        return Ok(());
    }
    let (side, reason) =
        source.drive_on.map_or_else(|| driving_side::find(ways, places), |own| (own, "as stated"));
    network.set_side(side);
    let headings = network.headings();
    if source.has_signals() {
        add_signals(network, &headings, places, import)?;
    }
    if source.has_turn_penalties() {
        add_penalties(network, &headings)?;
        let [near, far] = if side == Side::Left { ["left", "right"] } else { ["right", "left"] };
        let text = format!(
            "turn penalties: {NEAR_SIDE_S} s {near}, {FAR_SIDE_S} s {far} and {U_TURN_S} s back. Traffic keeps {near}, {reason}"
        );
        import
            .junction_defaults
            .extend((!network.junctions().penalties_s().is_empty()).then_some(text));
    }
    if source.has_giving_way() {
        add_giving_way(network, ways)?;
        let text = "giving way: to roundabouts and to roads of a higher class".into();
        import
            .junction_defaults
            .extend((!network.junctions().giving_way().is_empty()).then_some(text));
    }
    Ok(())
}

/// A bend in a road that offers no choice, and that no other joins, is no turn.
fn add_penalties(network: &mut Network, headings: &Headings) -> Result<()> {
    let far_side = if network.junctions().side() == Side::Right { 1.0 } else { -1.0 };
    for node in network.graph().node_indices() {
        let mut neighbours: Vec<_> = network.graph().neighbors_undirected(node).collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        for turn in network.turns_at(node) {
            let seconds = match bend(headings, turn).unwrap_or(0.0) * far_side {
                _ if network.is_u_turn(turn) => U_TURN_S,
                bend if bend.abs() <= THROUGH_DEGREES || neighbours.len() <= 2 => continue,
                bend if bend > 0.0 => FAR_SIDE_S,
                _ => NEAR_SIDE_S,
            };
            network.set_penalty(turn, seconds)?;
        }
    }
    Ok(())
}

/// Slip roads merge with a motorway or a trunk road at speed, and wait for no gap.
fn add_giving_way(network: &mut Network, ways: &[Way]) -> Result<()> {
    let circles: FxHashSet<_> =
        ways.iter().filter(|way| way.is_roundabout).map(|way| way.id).collect();
    let signalised: FxHashSet<_> =
        network.junctions().signals().iter().flat_map(|signal| signal.nodes.clone()).collect();
    for node in network.graph().node_indices().filter(|node| !signalised.contains(node)) {
        let rank = |link: LinkId| {
            let road = network.road(link);
            (!road.ways.last().is_some_and(|way| circles.contains(way)), rank_of(&road.class))
        };
        let Some(major) = network.links_into(node).into_iter().min_by_key(|&link| rank(link))
        else {
            continue;
        };
        let is_merge = |link: LinkId| {
            network.road(link).class.ends_with("_link")
                && rank(major).0
                && rank(major).1 < rank_of("primary")
        };
        let mut minor = network.turns_at(node);
        minor.retain(|turn| rank(turn[0]) > rank(major) && !is_merge(turn[0]));
        minor.into_iter().try_for_each(|turn| network.set_giving_way(turn, true))?;
    }
    Ok(())
}

fn add_signals(
    network: &mut Network,
    headings: &Headings,
    places: &FxHashMap<i64, Place>,
    import: &mut Import,
) -> Result<()> {
    let key = |point: &[f64; 2]| point.map(f64::to_bits);
    let lights: FxHashSet<_> = places
        .values()
        .filter(|place| place.has_signal)
        .map(|place| key(&place.position))
        .collect();
    if lights.is_empty() {
        return Ok(());
    }
    // Each light on a kept road, with the nodes that it stands just before.
    let mut found = BTreeMap::<_, Vec<NodeId>>::new();
    let mut is_signalised = vec![false; network.node_count()];
    for link in network.graph().edge_indices() {
        let (line, head) = (network.line_of(link), network.ends(link).1);
        for point in line.iter().skip(1).filter(|point| lights.contains(&key(point))) {
            let is_near = metres_between(*point, line[line.len() - 1]) <= JUNCTION_METRES;
            found.entry(key(point)).or_default().extend(is_near.then_some(head));
            is_signalised[head.index()] |= is_near;
        }
    }
    let mut junctions = UnionFind::new(network.node_count());
    for link in network.graph().edge_indices() {
        let [tail, head] = <[_; 2]>::from(network.ends(link)).map(NodeId::index);
        let is_short = 1000.0 * network.graph()[link].length <= JUNCTION_METRES;
        if is_short && is_signalised[tail] && is_signalised[head] {
            junctions.union(tail, head);
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for node in network.graph().node_indices().filter(|node| is_signalised[node.index()]) {
        groups.entry(junctions.find(node.index())).or_default().push(node);
    }
    network.set_default_saturation();
    for nodes in groups.into_values() {
        match network.default_signal(nodes.clone(), headings) {
            Some(signal) => network.add_signal(signal)?,
            None => nodes.iter().for_each(|node| is_signalised[node.index()] = false),
        }
    }
    let unused =
        found.values().filter(|nodes| !nodes.iter().any(|node| is_signalised[node.index()]));
    import.drop_count(
        "traffic signals with no cross traffic, such as those of crossings",
        unused.count(),
    );
    Ok(())
}
