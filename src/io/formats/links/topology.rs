//! Nodes for a layer that has only lines.

use rustc_hash::FxHashMap;

use super::link_row::LinkRow;
use crate::math::vector::distance;
use crate::model::network::{Network, Road};
use crate::support::error::Result;

/// Points are the same if they agree to this part of a unit, which is a centimetre in degrees.
const PRECISION: f64 = 1e-7;

/// Cuts the lines wherever they share a point, and numbers those points from 1. Lines that cross
/// with no shared point do not meet, as at a bridge. The later parts of a feature get ids such as
/// `7:2`, and share its length, time and toll.
pub fn join_at_shared_points(
    mut rows: Vec<LinkRow>,
    network: &mut Network,
) -> Result<Vec<LinkRow>> {
    let key = |point: &[f64; 2]| point.map(|coordinate| (coordinate / PRECISION).round() as i64);
    let span =
        |line: &[[f64; 2]]| line.windows(2).map(|ends| distance(&ends[0], &ends[1])).sum::<f64>();
    let mut visits = FxHashMap::<_, u32>::default();
    for row in &rows {
        let points = row.road.shape.chunk_by(|a, b| key(a) == key(b));
        points.for_each(|same| *visits.entry(key(&same[0])).or_default() += 1);
    }
    let (mut nodes, mut parts) = (FxHashMap::default(), Vec::with_capacity(rows.len()));
    for feature in rows.chunk_by_mut(|a, b| a.line == b.line) {
        let total: f64 = feature.iter().map(|row| span(&row.road.shape)).sum();
        let mut count = 0;
        for row in feature {
            let (line, mut start) = (std::mem::take(&mut row.road.shape), 0);
            for end in 1..line.len() {
                let is_cut = end + 1 == line.len() || visits[&key(&line[end])] > 1;
                if !is_cut || span(&line[start..=end]) < PRECISION {
                    continue;
                }
                let shape = line[std::mem::replace(&mut start, end)..=end].to_vec();
                let mut node = |point| {
                    let number = nodes.len() + 1;
                    network.add_node(&nodes.entry(key(point)).or_insert(number).to_string())
                };
                let ends = [node(&shape[0])?, node(&line[end])?];
                let (share, mut sides) = (span(&shape) / total, row.sides);
                for side in &mut sides {
                    side.length.iter_mut().chain(&mut side.time).for_each(|value| *value *= share);
                    side.toll *= share;
                }
                count += 1;
                let id = row
                    .road
                    .id
                    .clone()
                    .map(|id| if count > 1 { format!("{id}:{count}") } else { id });
                let road = Road { id, shape, ..row.road.clone() };
                parts.push(LinkRow { ends, sides, road, ..*row });
            }
        }
    }
    Ok(parts)
}
