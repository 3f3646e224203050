//! The lines that links follow.

use std::path::Path;

use rustc_hash::FxHashMap;
use wkt::Wkt;

use super::link_row::LinkRow;
use crate::io::formats::notes::Notes;
use crate::io::formats::table::read_table;
use crate::io::formats::text::unexpected;
use crate::math::vector::distance;
use crate::model::network::Network;
use crate::support::error::Result;

pub type Line = Vec<[f64; 2]>;

/// GMNS's `geometry.csv`.
pub fn read(path: &Path, notes: &mut Notes) -> Result<FxHashMap<String, Line>> {
    read_table(path, &["geometry_id", "geometry"], notes, |table, _| {
        let (id, geometry) = (table.column("geometry_id")?, table.optional("geometry")?);
        let mut shapes = FxHashMap::default();
        table.for_each_row(|row| {
            shapes.insert(row.id(id)?.into(), parse(row.words(geometry))?);
            Ok(())
        })?;
        Ok(shapes)
    })
}

/// A line in well-known text. Empty text has no points.
pub fn parse(text: &str) -> Result<Line> {
    let is_flat = text.bytes().filter(|&byte| byte == b'(').count() < 1000;
    let points = |line: &wkt::types::LineString| {
        let points = line.coords().iter().map(|point| [point.x, point.y]);
        points.filter(|[x, y]| (x + y).is_finite()).collect::<Line>()
    };
    match (is_flat && !text.is_empty()).then(|| text.parse::<Wkt<f64>>()) {
        None if text.is_empty() => Ok(Line::new()),
        Some(Ok(Wkt::LineString(line))) => Ok(points(&line)),
        Some(Ok(Wkt::MultiLineString(lines))) => {
            Ok(lines.line_strings().iter().flat_map(points).collect())
        }
        _ => Err(unexpected("geometry", "a LINESTRING in well-known text", text)),
    }
}

/// Puts nodes that have no position at the ends of their lines. Then each row's shape is left with
/// the points between its nodes, in the order from its tail to its head.
pub fn fit_to_nodes(rows: &mut [LinkRow], network: &mut Network) -> Result<()> {
    for row in rows {
        let shape = &mut row.road.shape;
        let &[first, .., last] = &shape[..] else { continue };
        let positions = row.ends.map(|end| network.graph()[end].position);
        let miss = |points: [[f64; 2]; 2]| -> f64 {
            let ends = positions.iter().zip(points);
            ends.filter_map(|(position, point)| Some(distance(&(*position)?, &point))).sum()
        };
        let mut points = [first, last];
        if miss([last, first]) < miss(points) {
            shape.reverse();
            points.reverse();
        }
        for ((end, position), point) in row.ends.into_iter().zip(positions).zip(points) {
            network.place(end, position.unwrap_or(point))?;
            shape.retain(|inner| *inner != position.unwrap_or(point));
        }
    }
    Ok(())
}
