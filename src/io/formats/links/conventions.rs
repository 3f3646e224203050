//! What tools disagree on, and only a whole table shows.

use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::{Columns, Context};
use super::link_row::{Direction, LinkRow};
use crate::io::formats::notes::{option, unsettled};
use crate::io::formats::roads::Import;
use crate::io::formats::source::CapacityPer;
use crate::support::error::Result;

/// No lane carries more cars in an hour.
pub const LANE_LIMIT: f64 = 3000.0;

/// A link with no lanes is closed. But where no link has a capacity, the zeros in a table stand for
/// values that are not known, and connectors often have zeros for values that they do not need.
pub fn settle_zeros(rows: &mut Vec<LinkRow>, import: &mut Import, warn: &mut dyn FnMut(String)) {
    let capacities =
        || rows.iter().filter(|row| !row.has_own_b).filter_map(|row| row.sides[0].capacity);
    let are_unknown = capacities().next().is_some() && capacities().all(|capacity| capacity == 0.0);
    let before = rows.len();
    rows.retain_mut(|row| {
        for side in row.sides.iter_mut().filter(|_| are_unknown || row.is_connector) {
            side.capacity.take_if(|capacity| *capacity == 0.0);
            side.lanes.take_if(|lanes| *lanes == 0.0);
        }
        row.direction = match (row.direction, row.sides.map(|side| side.lanes != Some(0.0))) {
            (Direction::Both, [true, true]) => Direction::Both,
            (Direction::Both | Direction::Forward, [true, _]) => Direction::Forward,
            (Direction::Both | Direction::Backward, [_, true]) => Direction::Backward,
            _ => return false,
        };
        true
    });
    let closed = before - rows.len();
    import.drop_count("links with no lanes", closed);
    if closed > 0 {
        warn(format!("{closed} of {before} rows have no lanes, so they are left out as closed"));
    }
}

/// A column that is only titled `id` need not tell the links apart. Then their rows number them.
pub fn settle_ids(rows: &mut [LinkRow], columns: &Columns, warn: &mut dyn FnMut(String)) {
    let mut lines = FxHashMap::default();
    let is_loose = columns.id.is_some_and(|column| column.name == "id");
    if is_loose && rows.iter().any(|row| *lines.entry(&row.road.id).or_insert(row.line) != row.line)
    {
        warn(
            "the column id has the same value in several rows, so the links are numbered by row"
                .into(),
        );
        rows.iter_mut().for_each(|row| row.road.id = Some(row.number.to_string()));
    }
}

/// Some tables give each direction a row of its own, and still call those rows undirected. That
/// shows in most of them having a row of the same length that runs the other way.
pub fn settle_directions(rows: &mut [LinkRow], columns: &Columns, warn: &mut dyn FnMut(String)) {
    let two_way = || rows.iter().filter(|row| row.direction == Direction::Both);
    let count = two_way().count();
    if count == 0 {
        return;
    }
    let key = |row: &LinkRow, ends| {
        let inner = row.road.shape.len();
        (
            ends,
            row.sides[0].length.map_or(inner as u64, |length| u64::from((length as f32).to_bits())),
        )
    };
    let listed: FxHashSet<_> = rows.iter().map(|row| key(row, row.ends)).collect();
    let has_twin = |row: &&LinkRow| {
        row.ends[0] != row.ends[1] && listed.contains(&key(row, [row.ends[1], row.ends[0]]))
    };
    let twins = two_way().filter(has_twin).count();
    if 2 * twins > count {
        if columns.tags.is_none() {
            warn(format!(
                "{twins} of the {count} two-way rows have a row of their own for the way back, so every row is taken as one direction"
            ));
        }
        let two_way = rows.iter_mut().filter(|row| row.direction == Direction::Both);
        two_way.for_each(|row| row.direction = Direction::Forward);
    } else if columns.direction.is_none() && columns.ends.is_none() && columns.other_tags.is_none()
    {
        warn("there is no column oneway or direction, so the lines are two-way roads".into());
    }
}

/// Moves each capacity that is for the whole link to `link_capacity`.
pub fn settle_capacities(
    rows: &mut [LinkRow],
    columns: &Columns,
    context: &Context,
    warn: &mut dyn FnMut(String),
) -> Result<()> {
    let per = match context.source.capacity_per {
        Some(per) => per,
        None if columns.is_per_lane => CapacityPer::Lane,
        None => match context.capacity_per {
            Some(per) => per,
            None if context.is_gmns => of_gmns(rows, columns, warn)?,
            None => CapacityPer::Link,
        },
    };
    let sides = rows.iter_mut().flat_map(|row| &mut row.sides);
    if per == CapacityPer::Link {
        sides.for_each(|side| side.link_capacity = side.link_capacity.or(side.capacity.take()));
    }
    let differs = |row: &&LinkRow| {
        let side = row.sides[0];
        let both = side.link_capacity.zip(side.capacity.zip(side.lanes));
        both.is_some_and(|(whole, (each, lanes))| (whole - each * lanes).abs() > 1e-3 * whole)
    };
    if let (Some(column), count @ 1..) =
        (columns.link_capacity[0], rows.iter().filter(differs).count())
    {
        warn(format!(
            "on {count} links {} differs from capacity times lanes, and takes precedence",
            column.name
        ));
    }
    Ok(())
}

/// GMNS counts capacity per lane, but osm2gmns multiplies it by the lanes.
fn of_gmns(
    rows: &[LinkRow],
    columns: &Columns,
    warn: &mut dyn FnMut(String),
) -> Result<CapacityPer> {
    let (mut firsts, mut wide) = (FxHashMap::default(), 0);
    let (mut too_high, mut in_proportion, mut constant) = (0, 0, 0);
    for row in rows.iter().filter(|row| !row.is_connector && row.sides[0].link_capacity.is_none()) {
        let Some((capacity, lanes)) = row.sides[0].capacity.zip(row.sides[0].lanes) else {
            continue;
        };
        wide += usize::from(lanes > 1.0);
        too_high += usize::from(capacity > LANE_LIMIT && capacity / lanes <= LANE_LIMIT);
        let first = *firsts.entry(&row.road.class).or_insert((capacity, lanes));
        in_proportion += usize::from(lanes != first.1 && capacity * first.1 == first.0 * lanes);
        constant += usize::from(lanes != first.1 && capacity == first.0);
    }
    if columns.ways.is_some() && (too_high > 0 || in_proportion > 0) && constant == 0 {
        warn(format!(
            "capacity grows with the lanes, as osm2gmns writes it, so it is taken for the whole link; for one lane, use {}",
            option("network.capacity_per", "lane")
        ));
        return Ok(CapacityPer::Link);
    }
    if too_high > 0 && 20 * too_high >= wide {
        let doubt = format!(
            "GMNS counts capacity per lane, but on {too_high} of the {wide} links with several lanes it is more than a lane carries in an hour; it may be for the whole link, or else per lane"
        );
        return Err(unsettled(doubt, "network.capacity_per", "link"));
    }
    Ok(CapacityPer::Lane)
}
