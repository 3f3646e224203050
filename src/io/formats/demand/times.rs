//! The columns of a table of trips that say when they leave.

use std::collections::BTreeMap;
use std::path::Path;

use crate::io::formats::notes::Notes;
use crate::io::formats::table::{Column, Row, Table, read_table};
use crate::io::formats::text::{clock, table_in, unexpected};
use crate::io::formats::vocabulary::Names;
use crate::model::departure_times::When;
use crate::support::error::{Result, error};
use crate::vehicles::TIME_LIMIT;

const SECONDS: [Names; 2] = ["depart_s departure_s departure_time_s start_s from_s", "end_s to_s"];
const CLOCK: [Names; 2] = ["departure_time depart_time departure depart start_time", "end_time"];
const PERIOD: Names = "period time_period demand_period time_day timeday_id";
/// The columns of GMNS's `time_set_definitions` that say on which days a period holds.
const DAYS: [&str; 8] =
    ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "holiday"];

/// A time on the clock, on some days of the week. Each day is a bit.
type ClockSpan = ([f64; 2], u8);

/// Reads each row's time.
pub struct TimeColumns<'a> {
    kind: Kind<'a>,
    /// The days on which all the rows so far hold.
    days: u8,
    /// Whether any row is on the clock, and whether any is not.
    seen: [bool; 2],
}

enum Kind<'a> {
    /// A start, and perhaps an end.
    Seconds(Column<'a>, Option<Column<'a>>),
    Clock(Column<'a>, Option<Column<'a>>),
    /// With the periods that the scenario names, and those that GMNS's table beside it does.
    Period(Column<'a>, &'a BTreeMap<String, [f64; 2]>, Result<BTreeMap<String, ClockSpan>>),
}

impl<'a> TimeColumns<'a> {
    /// None if the table does not say when its trips leave.
    pub fn of(
        table: &'a Table,
        (path, named): (&Path, &'a BTreeMap<String, [f64; 2]>),
        notes: &mut Notes,
    ) -> Result<Option<Self>> {
        let ends = |[start, end]: [Names; 2]| {
            Ok::<_, crate::Error>((table.column(start)?, table.optional(end)?))
        };
        let kind = if table.has(PERIOD)
            && !(named.is_empty() && (table.has(SECONDS[0]) || table.has(CLOCK[0])))
        {
            let sets = path.parent().and_then(|folder| table_in(folder, "time_set_definitions"));
            let sets =
                sets.filter(|_| table.has("timeday_id")).map(|path| read_time_sets(&path, notes));
            Kind::Period(table.column(PERIOD)?, named, sets.unwrap_or(Ok(BTreeMap::new())))
        } else if table.has(SECONDS[0]) {
            ends(SECONDS).map(|(start, end)| Kind::Seconds(start, end))?
        } else if table.has(CLOCK[0]) {
            ends(CLOCK).map(|(start, end)| Kind::Clock(start, end))?
        } else {
            return Ok(None);
        };
        if !named.is_empty() && !matches!(kind, Kind::Period(..)) {
            return Err(table.at_header(error!("demand.periods has no effect: the table has times of its own, and no column of periods")));
        }
        Ok(Some(Self { kind, days: u8::MAX, seen: [false; 2] }))
    }

    /// Whether the times are on the clock, and not counted from the start of the day.
    pub fn is_on_clock(&self) -> bool {
        self.seen[1]
    }

    pub fn when(&mut self, row: &Row) -> Result<When> {
        let on_clock = |column: Column| {
            let cell = row.cell(column);
            clock(cell).ok_or_else(|| {
                unexpected(
                    column.name,
                    "a time such as 07:15 (for seconds, title the column depart_s)",
                    cell,
                )
            })
        };
        let span = |start, end: Option<Column>, read: &dyn Fn(Column) -> Result<f64>| {
            Ok::<_, crate::Error>([read(start)?, read(row.given(end).unwrap_or(start))?])
        };
        let (when, days) = match &self.kind {
            &Kind::Seconds(start, end) => {
                (When::Between(span(start, end, &|column| row.number(column))?), None)
            }
            &Kind::Clock(start, end) => {
                (When::Between(span(start, end, &on_clock)?), Some(u8::MAX))
            }
            Kind::Period(column, named, sets) => {
                let (name, sets) = (row.id(*column)?, sets.as_ref().map_err(Clone::clone)?);
                let timed = sets.get(name).copied().or_else(|| clock_span(name));
                match (named.get(name), timed, name.parse()) {
                    (Some(&span_s), ..) => (When::Between(span_s), None),
                    (_, Some((span_s, days)), _) => (When::Between(span_s), Some(days)),
                    (.., Ok(0)) if named.is_empty() => {
                        return Err(error!("periods are counted from 1"));
                    }
                    (.., Ok(number)) if named.is_empty() => (When::Period(number), None),
                    _ => {
                        return Err(error!(
                            "nothing says when the period {name:?} is; give its seconds in the scenario, as in demand.periods = {{ {name:?} = [0, 3600] }}"
                        ));
                    }
                }
            }
        };
        self.seen[usize::from(days.is_some())] = true;
        self.days &= days.unwrap_or(u8::MAX);
        match when {
            _ if self.seen == [true; 2] => {
                Err(error!("some periods are times on the clock and some are not"))
            }
            _ if self.days == 0 => Err(error!(
                "this period shares no day of the week with those above; keep one day's rows"
            )),
            When::Between([from, to]) if !(0.0 <= from && from <= to && to <= TIME_LIMIT) => {
                Err(error!(
                    "these trips must start to leave at 0 or later, and not end before they start"
                ))
            }
            when => Ok(when),
        }
    }
}

/// Reads `0700_0800`, `07:00-08:00`, or GMNS's `01111100_0700_0800` with its days from Sunday on.
fn clock_span(text: &str) -> Option<ClockSpan> {
    let time = |part: &str| {
        clock(part).or_else(|| {
            clock(&format!("{}:{}", part.get(..2)?, part.get(2..).filter(|rest| rest.len() == 2)?))
        })
    };
    match text.split(['_', '-']).map(str::trim).collect::<Vec<_>>()[..] {
        [from, to] => Some(([time(from)?, time(to)?], u8::MAX)),
        [days, from, to] if days.len() == DAYS.len() => {
            Some(([time(from)?, time(to)?], u8::from_str_radix(days, 2).ok()?))
        }
        _ => None,
    }
}

fn read_time_sets(path: &Path, notes: &mut Notes) -> Result<BTreeMap<String, ClockSpan>> {
    read_table(path, &["timeday_id"], notes, |table, _| {
        let [id, start, end] =
            [table.column("timeday_id")?, table.column("start_time")?, table.column("end_time")?];
        let days = DAYS.iter().map(|day| table.optional(day)).collect::<Result<Vec<_>>>()?;
        let mut sets = BTreeMap::new();
        table.for_each_row(|row| {
            let time = |column: Column| {
                clock(row.cell(column)).ok_or_else(|| {
                    unexpected(column.name, "a time such as 07:15", row.cell(column))
                })
            };
            let days = days.iter().try_fold(0, |days, &day| {
                Ok::<_, crate::Error>(days << 1 | u8::from(row.flag(day)?.unwrap_or(true)))
            })?;
            match sets.insert(row.id(id)?.to_owned(), ([time(start)?, time(end)?], days)) {
                Some(_) => Err(error!("the period {:?} is defined twice", row.id(id)?)),
                None => Ok(()),
            }
        })?;
        Ok(sets)
    })
}
