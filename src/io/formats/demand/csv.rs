//! Trips as a long table, with a row per pair, or as a square one, with a row per origin.

use rustc_hash::FxHashSet;

use super::{Naming, Unplaced};
use crate::io::formats::SYNTHETIC;
use crate::io::formats::table::{Column, Row, Table, normalised};
use crate::support::error::{Result, error};

type Names = &'static [&'static str];

const POINTS: [Names; 4] = [
    &[
        "origin_lon",
        "origin_longitude",
        "origin_lng",
        "origin_x",
        "o_lon",
        "o_lng",
        "o_x",
        "from_lon",
        "from_x",
        "orig_lon",
        "start_lon",
        "start_lng",
    ],
    &[
        "origin_lat",
        "origin_latitude",
        "origin_y",
        "o_lat",
        "o_y",
        "from_lat",
        "from_y",
        "orig_lat",
        "start_lat",
    ],
    &[
        "destination_lon",
        "destination_longitude",
        "destination_lng",
        "destination_x",
        "d_lon",
        "d_lng",
        "d_x",
        "to_lon",
        "to_x",
        "dest_lon",
        "end_lon",
        "end_lng",
    ],
    &[
        "destination_lat",
        "destination_latitude",
        "destination_y",
        "d_lat",
        "d_y",
        "to_lat",
        "to_y",
        "dest_lat",
        "end_lat",
    ],
];
const ENDS: [(Naming, [Names; 2]); 3] = [
    (
        Naming::Zones,
        [
            &["o_zone_id", "o_zone", "origin_zone", "origin_zone_id", "from_zone", "from_zone_id"],
            &[
                "d_zone_id",
                "d_zone",
                "destination_zone",
                "destination_zone_id",
                "to_zone",
                "to_zone_id",
            ],
        ],
    ),
    (
        Naming::Nodes,
        [
            &["o_node_id", "o_node", "origin_node", "origin_node_id", "from_node", "from_node_id"],
            &[
                "d_node_id",
                "d_node",
                "destination_node",
                "destination_node_id",
                "to_node",
                "to_node_id",
            ],
        ],
    ),
    (
        Naming::Either,
        [
            &[
                "origin",
                "o",
                "from",
                "orig",
                "origin_id",
                "orig_taz",
                "o_taz",
                "otaz",
                "source",
                "i",
            ],
            &[
                "destination",
                "d",
                "to",
                "dest",
                "destination_id",
                "dest_taz",
                "d_taz",
                "dtaz",
                "target",
                "j",
            ],
        ],
    ),
];
const AMOUNTS: Names =
    &["trips", "volume", "demand", "flow", "vehicles", "total", "count", "value"];

/// `amount` names the column of trips in a long table.
pub fn read(text: &str, amount: Option<&str>) -> Result<Unplaced> {
    let named = ENDS.iter().map(|(naming, names)| (*naming, &names[..]));
    for (naming, names) in named.chain([(Naming::Points, &POINTS[..])]) {
        if let Ok(table) = Table::new(text, names) {
            let ends = names.iter().map(|names| table.column(names)).collect::<Result<Vec<_>>>()?;
            return read_long(&table, naming, &ends, amount);
        }
    }
    let table = Table::square(text).ok_or_else(|| {
        error!("found no header with origin and destination, nor with their coordinates, nor a square table with zones along its top and its side").on_line(1)
    })?;
    read_square(&table)
}

fn read_long(
    table: &Table,
    naming: Naming,
    ends: &[Column],
    chosen: Option<&str>,
) -> Result<Unplaced> {
    let others: Vec<_> = table
        .columns()
        .filter(|column| !ends.contains(column) && !["", SYNTHETIC].contains(&column.name))
        .collect();
    let usual: Vec<_> =
        others.iter().copied().filter(|column| AMOUNTS.contains(&column.name)).collect();
    let amount = match (chosen, &usual[..], &others[..]) {
        (Some(name), ..) => Some(table.column(&[normalised(name).as_str()])?),
        (None, [only], _) | (None, [], [only]) => Some(*only),
        // Each row of points is one trip, as in a list of journeys.
        (None, [], []) if naming == Naming::Points => None,
        _ => {
            let names: Vec<_> = others.iter().map(|column| column.name).collect();
            let cause = error!(
                "cannot tell which of the other columns [{}] holds the trips; title it trips, or name it with --matrix (in a scenario, demand.matrix)",
                names.join(", ")
            );
            return Err(cause.on_line(table.header_line()));
        }
    };
    let mut unplaced = Unplaced {
        naming,
        is_synthetic: table.optional(&[SYNTHETIC])?.is_some(),
        ..Unplaced::default()
    };
    table.for_each_row(|row| {
        if ends[1..].iter().all(|&column| row.cell(column).is_empty())
            && is_total(row.cell(ends[0]))
        {
            return Ok(());
        }
        let trips = amount.map_or(Ok(1.0), |column| row.number(column))?;
        let line = Some(row.line);
        if let [from, to] = *ends {
            let names = [row.id(from)?, row.id(to)?];
            return unplaced
                .add(trips, |unplaced| names.map(|name| unplaced.end(name, None, line)));
        }
        let points = [point(row, ends[0], ends[1])?, point(row, ends[2], ends[3])?];
        unplaced.add(trips, |unplaced| {
            points
                .map(|point| unplaced.end(&format!("{} {}", point[0], point[1]), Some(point), line))
        })
    })?;
    Ok(unplaced)
}

fn point(row: &Row, x: Column, y: Column) -> Result<[f64; 2]> {
    Ok([row.coordinate(x)?, row.coordinate(y)?])
}

/// Spreadsheets often add a row and a column of totals.
fn is_total(label: &str) -> bool {
    ["total", "totals", "sum", "grand total", "all"]
        .iter()
        .any(|word| label.eq_ignore_ascii_case(word))
}

fn read_square(table: &Table) -> Result<Unplaced> {
    let mut columns = table.columns().skip_while(|column| column.position < table.first_used());
    let side = columns.next().ok_or_else(|| error!("the table is empty"))?;
    let zones: Vec<_> = columns
        .map(|column| (column, table.title(column)))
        .filter(|(_, zone)| !zone.is_empty() && !is_total(zone))
        .collect();
    let mut unread: FxHashSet<_> = zones.iter().map(|&(_, zone)| zone).collect();
    if unread.len() < zones.len() {
        return Err(error!("a zone heads two columns").on_line(table.header_line()));
    }
    let (mut unplaced, mut last_line) = (Unplaced::default(), table.header_line());
    table.for_each_row(|row| {
        let origin = row.id(side)?;
        if is_total(origin) {
            return Ok(());
        }
        if !unread.remove(origin) {
            return Err(error!(
                "the table is not square: {origin:?} heads no column, or heads another row too"
            ));
        }
        last_line = row.line;
        for &(column, destination) in &zones {
            row.check_reaches(column)?;
            let trips = if row.cell(column).is_empty() {
                0.0
            } else {
                row.number(Column { name: "the number of trips", ..column })?
            };
            unplaced.add(trips, |unplaced| {
                [origin, destination].map(|name| unplaced.end(name, None, Some(row.line)))
            })?;
        }
        Ok(())
    })?;
    match zones.iter().find(|(_, zone)| unread.contains(zone)) {
        Some((_, zone)) => {
            Err(error!("the table is not square: zone {zone} has no row; is the file truncated?")
                .on_line(last_line))
        }
        None => Ok(unplaced),
    }
}
