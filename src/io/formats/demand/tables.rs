//! Trips as a long table, with a row per pair, or as a matrix, with a row per origin.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::matrix::{self, is_total};
use super::times::TimeColumns;
use super::trip_table::{Naming, TripTable};
use crate::io::formats::notes::{Notes, unsettled};
use crate::io::formats::source::DemandSource;
use crate::io::formats::table::{Column, Row, Sheet, Table, read_sheet};
use crate::io::formats::vocabulary::{self as names, Names, is_one_of, normalised};
use crate::model::departure_times::When;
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

/// The source's `matrix` names the sheet of a workbook, or the column of trips in a long table.
pub fn read(path: &Path, source: &DemandSource, notes: &mut Notes) -> Result<TripTable> {
    let chosen = source.matrix.as_deref();
    read_sheet(path, (chosen, "demand.matrix"), find_header, notes, |table, notes| {
        let chosen = chosen.filter(|&name| table.sheet_name() != Some(name));
        match (ends_of(table), table.side_of_square(), chosen) {
            (Some((naming, ends)), ..) => {
                let ends =
                    ends.iter().map(|names| table.column(names)).collect::<Result<Vec<_>>>()?;
                let times = TimeColumns::of(table, (path, &source.periods), notes)?;
                let (mut trips, mut warn) = (TripTable::new(naming), |text| notes.warn(path, text));
                if times.is_some() || source.periods.is_empty() {
                    read_long(table, (&ends, times), chosen, &mut trips, &mut warn)?;
                    trips.time_fault = trips.time_fault.map(|fault| fault.in_file(path));
                    return Ok(trips);
                }
                if chosen.is_some() {
                    return Err(error!(
                        "demand.matrix has no effect where demand.periods names the columns"
                    ));
                }
                for (name, &span_s) in &source.periods {
                    read_long(table, (&ends, None), Some(name), &mut trips, &mut warn)?;
                    trips.set_time(When::Between(span_s));
                }
                Ok(trips)
            }
            (_, Some(_), _) if !source.periods.is_empty() => {
                Err(error!("demand.periods has no effect on a square table"))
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
    /// The only column that could. It is believed if no pair has two rows for one time.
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

/// Adds the rows to `trips`.
fn read_long(
    table: &Table,
    (ends, mut times): (&[Column], Option<TimeColumns>),
    chosen: Option<&str>,
    trips: &mut TripTable,
    warn: &mut dyn FnMut(String),
) -> Result<()> {
    let (naming, mut blanks) = (trips.naming, 0);
    let amount = amount(table, naming, chosen)?;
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
            trips.add(count, |trips| names.map(|name| trips.end(name, None, line)))?;
        } else {
            let points = [point(row, ends[0], ends[1])?, point(row, ends[2], ends[3])?];
            trips.add(count, |trips| {
                points.map(|point| {
                    trips.end(&format!("{} {}", point[0], point[1]), Some(point), line)
                })
            })?;
        }
        match times
            .as_mut()
            .filter(|_| count > 0.0 && trips.time_fault.is_none())
            .map(|times| times.when(row))
        {
            Some(Ok(when)) => trips.set_time(when),
            Some(Err(fault)) if fault.file.is_none() => {
                trips.time_fault = Some(table.at(row.line, fault))
            }
            Some(Err(fault)) => trips.time_fault = Some(fault),
            None => {}
        }
        Ok(())
    })?;
    if times.is_some_and(|times| times.is_on_clock()) && trips.time_fault.is_none() {
        let minutes = (trips.start_at_first_time() / 60.0) as u32;
        warn(format!(
            "the day's seconds are counted from its first departure, at {:02}:{:02}",
            minutes / 60,
            minutes % 60
        ));
    }
    if blanks > 0 {
        warn(format!("{blanks} rows have a blank volume, and count as no trips"));
    }
    if let Amount::Lone(column) = amount {
        let mut pairs = FxHashSet::default();
        let when = |cell: usize| trips.times.get(cell).map(|when| format!("{when:?}"));
        if !trips.cells.iter().enumerate().all(|(index, cell)| pairs.insert((cell.0, when(index))))
        {
            return Err(doubt(table, &[column]));
        }
        warn(format!("the column {} is taken as the number of trips", table.title(column)));
    }
    Ok(())
}

fn point(row: &Row, x: Column, y: Column) -> Result<[f64; 2]> {
    Ok([row.coordinate(x)?, row.coordinate(y)?])
}
