//! Finds where on the roads each point of a trip lies, before chains are merged.

use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::FxHashMap;

use super::elements::{Place, Way};
use super::pieces::Pieces;
use super::tags::Access;
use crate::io::formats::roads::SNAP_LIMIT_METRES;
use crate::model::network::crs::metres_between;

/// Nodes are added to long straight stretches, so that none is further than this from the next.
const SPACING_METRES: f64 = 200.0;
/// Nobody stops on a motorway, so another road is taken if it is no more than this further away.
const MOTORWAY_METRES: f64 = 200.0;
/// The same for a scrap of road with no connection, such as a one-way street at the map's edge.
const CUT_OFF_METRES: f64 = 250.0;

/// The added nodes get negative ids, as new nodes do in editors.
pub fn subdivide(ways: &mut [Way], places: &mut FxHashMap<i64, Place>) {
    let mut id = ways.iter().flat_map(|way| &way.nodes).fold(0, |least, &id| id.min(least));
    for way in ways {
        let mut nodes = Vec::from_iter(way.nodes.first().copied());
        for ends in way.nodes.windows(2) {
            if let Some((from, to)) = places.get(&ends[0]).zip(places.get(&ends[1])) {
                let (from, to) = (from.position, to.position);
                let steps = (metres_between(from, to) / SPACING_METRES).ceil().min(100.0);
                for part in (1..steps as usize).map(|step| step as f64 / steps) {
                    let position = [0, 1].map(|axis| from[axis] + part * (to[axis] - from[axis]));
                    id = id.saturating_sub(1);
                    places.insert(id, Place { position, passage: Access::Open, has_signal: false });
                    nodes.push(id);
                }
            }
            nodes.push(ends[1]);
        }
        way.nodes = nodes;
    }
}

/// Each point's nearest node, if any is near. `kept` says which links have a connection.
pub fn nearest_nodes(
    points: &[[f64; 2]],
    ways: &[Way],
    places: &FxHashMap<i64, Place>,
    pieces: &Pieces,
    kept: &[bool],
) -> Vec<Option<i64>> {
    let mut handicaps = FxHashMap::<i64, f64>::default();
    for (origin, &is_kept) in pieces.origins.iter().zip(kept) {
        let way = &ways[origin.way];
        let handicap = CUT_OFF_METRES * f64::from(!is_kept)
            + MOTORWAY_METRES * f64::from(way.class.name.starts_with("motorway"));
        for id in
            way.nodes[origin.nodes.clone()].iter().filter(|id| places[id].passage != Access::Closed)
        {
            let least = handicaps.entry(*id).or_insert(handicap);
            *least = least.min(handicap);
        }
    }
    let squeeze =
        handicaps.keys().min().map_or(1.0, |id| places[id].position[1].to_radians().cos());
    let flat = |[x, y]: [f64; 2]| [x * squeeze, y];
    let node = |(id, handicap)| GeomWithData::new(flat(places[&id].position), (id, handicap));
    let tree = RTree::bulk_load(handicaps.into_iter().map(node).collect());
    let nearest = |&point: &[f64; 2]| {
        let mut best: Option<(f64, i64)> = None;
        for (id, handicap) in tree.nearest_neighbor_iter(flat(point)).map(|node| node.data) {
            let metres = metres_between(point, places[&id].position);
            if metres > SNAP_LIMIT_METRES || best.is_some_and(|best| metres >= best.0) {
                break;
            }
            best =
                best.filter(|best| best.0 <= metres + handicap).or(Some((metres + handicap, id)));
        }
        best.map(|best| best.1)
    };
    points.iter().map(nearest).collect()
}
