//! Finds the links that a count at a place stands on.

use rstar::RTree;
use rstar::primitives::{GeomWithData, Line};

use crate::io::formats::table::{Column, Row};
use crate::io::formats::text::unexpected;
use crate::io::formats::vocabulary::is_one_of;
use crate::io::formats::zones::is_connector;
use crate::model::network::crs::{Projection, could_be_degrees, metres_between};
use crate::model::network::{LinkId, Network, extent};
use crate::support::error::{Result, error};

/// A counter stands within this distance of its road, and of the other carriageway.
const REACH_METRES: f64 = 60.0;
/// The same as a part of the network's extent, where coordinates have no known unit.
const REACH_FRACTION: f64 = 0.005;
/// A link runs the way of a bearing if they differ by less. A "northbound" road may wind this far.
const BEARING_TOLERANCE: f64 = 67.5;
/// The way back along the same road differs from straight back by less than this.
const OPPOSITE_TOLERANCE: f64 = 30.0;

const COMPASS: [&str; 8] = [
    "n nb north northbound",
    "ne neb northeast northeastbound",
    "e eb east eastbound",
    "se seb southeast southeastbound",
    "s sb south southbound",
    "sw swb southwest southwestbound",
    "w wb west westbound",
    "nw nwb northwest northwestbound",
];

/// Degrees clockwise from north, from a number or a point of the compass.
pub fn bearing(row: &Row, column: Column) -> Result<f64> {
    let cell = row.cell(column);
    let named =
        COMPASS.iter().position(|names| is_one_of(cell, names)).map(|point| 45.0 * point as f64);
    let degrees =
        named.or_else(|| row.coordinate(column).ok()).filter(|degrees| degrees.abs() <= 360.0);
    degrees.ok_or_else(|| {
        unexpected(column.name, "degrees from north, or a direction such as NB", cell)
    })
}

/// The straight pieces of every road, on a plane.
pub struct RoadIndex {
    pieces: RTree<GeomWithData<Line<[f64; 2]>, LinkId>>,
    projection: Option<Projection>,
    /// Whether the counts' places are longitude and latitude, whatever the network's system is.
    are_degrees: bool,
    /// Metres per degree along each axis, or 1 without a known system.
    scales: [f64; 2],
    reach: f64,
}

impl RoadIndex {
    pub fn new(network: &Network, places: &[[f64; 2]]) -> Result<Self> {
        let mut positions =
            network.graph().raw_nodes().iter().filter_map(|node| node.weight.position);
        let side = extent(positions.clone()).ok_or_else(|| {
            error!("counts are given by place, but the network has no coordinates")
        })?;
        let projection = network.units.epsg.and_then(Projection::of_code);
        let anchor =
            projection.as_ref().and_then(|own| positions.find_map(|point| own.to_degrees(point)));
        let per_degree = |[x, y]: [f64; 2]| {
            [[x + 0.01, y], [x, y + 0.01]].map(|to| 100.0 * metres_between([x, y], to))
        };
        let mut index = Self {
            pieces: RTree::new(),
            are_degrees: places.iter().copied().all(could_be_degrees),
            scales: anchor.map_or([1.0; 2], per_degree),
            reach: anchor.map_or(REACH_FRACTION * side, |_| REACH_METRES),
            projection: projection.filter(|_| anchor.is_some()),
        };
        let mut pieces = Vec::new();
        for link in
            network.graph().edge_indices().filter(|&link| !is_connector(&network.road(link).class))
        {
            let line: Vec<_> = network
                .line_of(link)
                .into_iter()
                .filter_map(|point| index.flat(point, false))
                .collect();
            let own = line.windows(2).filter(|ends| ends[0] != ends[1]);
            pieces.extend(own.map(|ends| GeomWithData::new(Line::new(ends[0], ends[1]), link)));
        }
        index.pieces = RTree::bulk_load(pieces);
        Ok(index)
    }

    fn flat(&self, point: [f64; 2], is_degrees: bool) -> Option<[f64; 2]> {
        let point = self
            .projection
            .as_ref()
            .filter(|_| !is_degrees)
            .map_or(Some(point), |own| own.to_degrees(point))?;
        Some([0, 1].map(|axis| point[axis] * self.scales[axis]))
    }

    /// The nearest link that runs the way of the bearing, and if asked, the nearest that runs back.
    pub fn links_at(
        &self,
        place: [f64; 2],
        bearing: Option<f64>,
        has_both_directions: bool,
    ) -> Vec<LinkId> {
        let nearest = |wanted: Option<f64>, tolerance: f64| {
            let near = self
                .pieces
                .nearest_neighbor_iter_with_distance_2(self.flat(place, self.are_degrees)?);
            let mut near =
                near.take_while(|(_, squared)| *squared <= self.reach.powi(2)).map(|(piece, _)| {
                    let Line { from, to } = piece.geom();
                    (piece.data, (to[0] - from[0]).atan2(to[1] - from[1]).to_degrees())
                });
            near.find(|(_, own)| {
                wanted.is_none_or(|wanted| {
                    ((own - wanted + 180.0).rem_euclid(360.0) - 180.0).abs() < tolerance
                })
            })
        };
        let ahead = nearest(bearing, BEARING_TOLERANCE);
        let back = ahead
            .filter(|_| has_both_directions)
            .and_then(|(_, own)| nearest(Some(own + 180.0), OPPOSITE_TOLERANCE));
        ahead.into_iter().chain(back).map(|found| found.0).collect()
    }
}
