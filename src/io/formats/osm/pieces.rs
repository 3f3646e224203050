//! Cuts ways into links wherever they meet, end, or reach a barrier.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::elements::{Place, Way};
use super::tags::Access;
use crate::io::formats::roads::Import;
use crate::model::network::units::{Units, WGS_84, metres_between};
use crate::model::network::{Link, LinkId, Network, NodeId, Road};
use crate::support::error::Result;

/// The part of a way that a link runs along.
pub struct Origin {
    /// The way's position among all ways, and its id.
    pub way: usize,
    pub way_id: i64,
    /// The positions of its nodes in the way.
    pub nodes: RangeInclusive<usize>,
    /// A number that it shares with the opposite direction.
    pub piece: usize,
}

pub struct Pieces {
    pub network: Network,
    /// Per link.
    pub origins: Vec<Origin>,
    pub by_way: FxHashMap<i64, Vec<LinkId>>,
    /// Per barrier, how many dead ends it has been made into.
    barriers: FxHashMap<i64, usize>,
}

pub fn cut(
    ways: &[Way],
    places: &FxHashMap<i64, Place>,
    is_inside: impl Fn([f64; 2]) -> bool,
    is_needed: impl Fn(&str) -> bool,
    import: &mut Import,
) -> Result<Pieces> {
    let mut visits = FxHashMap::<i64, u32>::default();
    ways.iter().flat_map(|way| &way.nodes).for_each(|node| *visits.entry(*node).or_default() += 1);
    let mut pieces = Pieces {
        network: Network::default(),
        origins: Vec::new(),
        by_way: FxHashMap::default(),
        barriers: FxHashMap::default(),
    };
    pieces.network.units = Units { seconds: Some(60.0), metres: Some(1000.0), epsg: Some(WGS_84) };
    let (mut drivable, mut outside, mut missing) = (0.0, 0.0, 0);
    for (index, way) in ways.iter().enumerate() {
        let directions = way.directions.iter().flatten().count() as f64;
        let (mut run, mut kilometres): (Vec<(usize, Place)>, _) = (Vec::new(), 0.0);
        for (at, ends) in way.nodes.windows(2).enumerate().filter(|(_, ends)| ends[0] != ends[1]) {
            let found = places.get(&ends[0]).zip(places.get(&ends[1]));
            let length =
                found.map_or(0.0, |(from, to)| metres_between(from.position, to.position) / 1000.0);
            let kept =
                found.filter(|(from, to)| is_inside(from.position) && is_inside(to.position));
            missing += usize::from(found.is_none());
            drivable += directions * length;
            match kept {
                Some((&from, &to)) => {
                    run.extend(run.is_empty().then_some((at, from)));
                    run.push((at + 1, to));
                    kilometres += length;
                }
                None => outside += directions * length,
            }
            if kept.is_none_or(|(_, to)| {
                to.passage == Access::Closed
                    || visits[&ends[1]] > 1
                    || is_needed(itoa::Buffer::new().format(ends[1]))
            }) {
                pieces.add(
                    index,
                    way,
                    &std::mem::take(&mut run),
                    std::mem::take(&mut kilometres),
                )?;
            }
        }
        pieces.add(index, way, &run, kilometres)?;
    }
    import.drivable_km = Some(drivable);
    import.drop_km("roads outside the clipped area", outside);
    import.drop_count("segments with a node that is not in the file", missing);
    import.drop_count(
        "ways with fewer than two nodes",
        ways.iter().filter(|way| way.nodes.len() < 2).count(),
    );
    import.drop_count(
        "passages through barriers",
        pieces.barriers.values().filter(|&&ends| ends > 1).count(),
    );
    Ok(pieces)
}

impl Pieces {
    /// Each road that reaches a barrier gets a dead end of its own: `ID`, `ID:2` and so on.
    fn node(&mut self, id: i64, place: Place) -> Result<NodeId> {
        let count = (place.passage == Access::Closed)
            .then(|| *self.barriers.entry(id).and_modify(|count| *count += 1).or_insert(1));
        let node = self.network.add_node(
            &count
                .filter(|&count| count > 1)
                .map_or(id.to_string(), |count| format!("{id}:{count}")),
        )?;
        self.network.place(node, place.position).map(|()| node)
    }

    /// `run` gives the position in the way of each of the piece's nodes.
    fn add(&mut self, index: usize, way: &Way, run: &[(usize, Place)], length: f64) -> Result<()> {
        let [first, between @ .., last] = run else { return Ok(()) };
        let mut ends =
            [self.node(way.nodes[first.0], first.1)?, self.node(way.nodes[last.0], last.1)?];
        let piece = self.origins.len();
        // Arrows on the road are for the junction at the end of the way.
        let ends_the_way = [last.0 + 1 == way.nodes.len(), first.0 == 0];
        let has_gate = run.iter().any(|(_, place)| place.passage == Access::Destination);
        let mut shape: Vec<_> = between.iter().map(|(_, place)| place.position).collect();
        for (direction, ends_the_way) in way.directions.iter().zip(ends_the_way) {
            if let Some(direction) = direction {
                let lanes = direction.lanes.unwrap_or(way.class.lanes);
                let road = Road {
                    turn_lanes: if ends_the_way {
                        direction.turn_lanes.clone()
                    } else {
                        Vec::new()
                    },
                    is_destination_only: has_gate || direction.access == Access::Destination,
                    id: None,
                    name: way.name.clone(),
                    class: way.class.name.into(),
                    lanes: Some(lanes),
                    shape: shape.clone(),
                    ways: vec![way.id],
                    defaulted: [direction.lanes.is_none(), direction.speed.is_none(), true]
                        .map(f64::from),
                };
                let delay =
                    way.class.delay(length, direction.speed.unwrap_or(way.class.speed), lanes)?;
                let link = self.network.add_link(
                    ends[0],
                    ends[1],
                    Link { delay, length, toll: 0.0, road: Some(Box::new(road)) },
                )?;
                self.by_way.entry(way.id).or_default().push(link);
                self.origins.push(Origin {
                    way: index,
                    way_id: way.id,
                    nodes: first.0..=last.0,
                    piece,
                });
            }
            ends.reverse();
            shape.reverse();
        }
        Ok(())
    }
}
