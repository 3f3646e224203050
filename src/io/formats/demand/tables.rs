//! Trips as a long table, with a row per pair, or as a matrix, with a row per origin.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::matrix::{self, is_total};
use super::trip_table::{Naming, TripTable};
use crate::io::formats::notes::{Notes, unsettled};
use crate::io::formats::table::{Column, Row, Sheet, Table, read_sheet};
use crate::io::formats::vocabulary::{self as names, Names, is_one_of, normalised};
use crate::support::error::{Result, error};

const ENDS: [(Naming, &[Names]); 4] = [
    (Naming::Zones, &[names::ORIGIN_ZONE, names::DESTINATION_ZONE]),
    (Naming::Nodes, &[names::ORIGIN_NODE, names::DESTINATION_NODE]),
    (Naming::Either, &[names::ORIGIN, names::DESTINATION]),
    (Naming::Points, &names::POINTS),
];
/// Words in the titles of columns that describe a trip, and never count trips.
const ATTRIBUTES: Names = "id time hour minute day date depart departure arrival period mode purpose \
    type class distance length duration cost fare age income vot name lon lat";

/// `chosen` names the sheet of a workbook, or the column of trips in a long table.
pub fn read(path: &Path, chosen: Option<&str>, notes: &mut Notes) -> Result<TripTable> {
    read_sheet(path, (chosen, "demand.matrix"), find_header, notes, |table, notes| {
        let chosen = chosen.filter(|&name| table.sheet_name() != Some(name));
        match (ends_of(table), table.side_of_square(), chosen) {
            (Some((naming, ends)), ..) => {
                let ends =
                    ends.iter().map(|names| table.column(names)).collect::<Result<Vec<_>>>()?;
                read_long(table, naming, &ends, chosen, &mut |text| notes.warn(path, text))
            }
            (_, Some(side), None) => matrix::read(table, side, &mut |text| notes.warn(path, text)),
            _ => Err(error!(
                "--matrix (in a scenario, demand.matrix) names nothing in this square table"
            )),
        }
    })
}

fn ends_of(table: &Table) -> Option<(Naming, &'static [Names])> {
    ENDS.into_iter().find(|(_, ends)| ends.iter().all(|names| table.has(names)))
}

fn find_header(sheet: Sheet<'_>) -> Result<Table<'_>> {
    let is_header = |table: &Table| ends_of(table).is_some() || table.side_of_square().is_some();
    Table::candidates(sheet).find(is_header).ok_or_else(|| {
        error!("found no header with origin and destination, nor with their coordinates, nor a matrix with zones along its top and its side, where the first origin heads a column too").on_line(1)
    })
}

/// What says how many trips a row has.
enum Amount<'a> {
    Named(Column<'a>),
    /// The only column that could. It is believed if no pair has two rows.
    Lone(Column<'a>),
    /// The table is a list of trips.
    One,
}

fn amount<'a>(table: &'a Table, naming: Naming, chosen: Option<&str>) -> Result<Amount<'a>> {
    let is_list = naming == Naming::Points || table.has(names::TRIP_ID) || table.has("id");
    table.harmless(names::TRIP_ID);
    if let Some(name) = chosen {
        return table.column(&normalised(name)).map(Amount::Named);
    }
    let describes =
        |column: &Column| column.name.split('_').any(|word| is_one_of(word, ATTRIBUTES));
    let (usual, others): (Vec<_>, Vec<_>) = (table.unclaimed())
        .filter(|column| !column.name.is_empty() && !describes(column))
        .partition(|column| is_one_of(column.name, names::TRIPS));
    match (&usual[..], &others[..]) {
        ([only], _) => Ok(Amount::Named(table.claim(*only))),
        ([], [only]) if naming != Naming::Points => Ok(Amount::Lone(table.claim(*only))),
        ([], []) if is_list => Ok(Amount::One),
        _ => Err(doubt(table, if usual.is_empty() { &others } else { &usual })),
    }
}

fn doubt(table: &Table, columns: &[Column]) -> crate::Error {
    let names: Vec<_> = columns.iter().map(|column| column.name).collect();
    if names.is_empty() {
        return table.at_header(error!(
            "the header lacks the column trips, or a trip_id for a list of single trips"
        ));
    }
    let doubt = format!(
        "cannot tell whether one of the columns [{}] holds the trips, or each row is one trip; a column titled trips would say",
        names.join(", ")
    );
    table.at_header(unsettled(doubt, "demand.matrix", "COLUMN"))
}

fn read_long(
    table: &Table,
    naming: Naming,
    ends: &[Column],
    chosen: Option<&str>,
    warn: &mut dyn FnMut(String),
) -> Result<TripTable> {
    let amount = amount(table, naming, chosen)?;
    let (mut trips, mut blanks) = (TripTable::new(naming), 0);
    trips.is_synthetic = table.has(names::SYNTHETIC);
    table.for_each_row(|row| {
        if ends[1..].iter().all(|&column| row.cell(column).is_empty())
            && is_total(row.cell(ends[0]))
        {
            return Ok(());
        }
        let count = match amount {
            // GMNS's tools leave the volume blank for a pair that has no trips.
            Amount::Named(column)
                if column.name == "volume"
                    && naming == Naming::Zones
                    && row.cell(column).is_empty() =>
            {
                row.check_reaches(column)?;
                blanks += 1;
                0.0
            }
            Amount::Named(column) | Amount::Lone(column) => row.number(column)?,
            Amount::One => 1.0,
        };
        let line = Some(row.line);
        if let [from, to] = *ends {
            let names = [row.id(from)?, row.id(to)?];
            return trips.add(count, |trips| names.map(|name| trips.end(name, None, line)));
        }
        let points = [point(row, ends[0], ends[1])?, point(row, ends[2], ends[3])?];
        trips.add(count, |trips| {
            points.map(|point| trips.end(&format!("{} {}", point[0], point[1]), Some(point), line))
        })
    })?;
    if blanks > 0 {
        warn(format!("{blanks} rows have a blank volume, and count as no trips"));
    }
    if let Amount::Lone(column) = amount {
        let mut pairs = FxHashSet::default();
        if !trips.cells.iter().all(|cell| pairs.insert(cell.0)) {
            return Err(doubt(table, &[column]));
        }
        warn(format!("the column {} is taken as the number of trips", table.title(column)));
    }
    Ok(trips)
}

fn point(row: &Row, x: Column, y: Column) -> Result<[f64; 2]> {
    Ok([row.coordinate(x)?, row.coordinate(y)?])
}
