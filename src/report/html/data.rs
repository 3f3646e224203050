//! What the scripts draw: the network, and as much of each table as a screen can show.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::atlas::Atlas;
use super::thinning::{end_rows, extremes, stretches};
use crate::control::PolicyName;
use crate::io::table::{Cell, Column, Table};
use crate::report::answer::units;
use crate::report::words::CostUnits;
use crate::study::{Record, Summary};

/// The most runs or players whose own curves are drawn.
const CURVE_LIMIT: usize = 24;
/// The most days of a player whose own rates are drawn.
const RATE_LIMIT: usize = 1000;
/// The most counts in the scatter.
const DOT_LIMIT: usize = 10_000;
/// About the most rows of `link_periods`, which is thinned by whole periods.
const PERIOD_ROW_LIMIT: usize = 200_000;
const LINK_COLUMNS: [&str; 11] = [
    "base_flow",
    "base_cost",
    "flow",
    "controlled_flow",
    "none_flow",
    "mean_flow",
    "optimum_flow",
    "cost",
    "cost_at_mean_flow",
    "free_flow_time",
    "capacity",
];

/// A value to five digits, which is all that a map shows.
pub fn rounded(value: f64) -> f32 {
    let scales = [(1e4, 1.0), (1e3, 1e1), (1e2, 1e2), (1e1, 1e3), (1.0, 1e4), (1e-3, 1e7)];
    match scales.iter().find(|(least, _)| value.abs() >= *least) {
        Some((_, scale)) => ((value * scale).round() / scale) as f32,
        None => value as f32,
    }
}

/// Some of a table's rows.
enum Rows {
    Listed(Vec<usize>),
    /// Each stretch of several rows is shown as two, with its extremes.
    Thinned(Vec<Range<usize>>),
}

/// Some rows of a column. Links are given by position.
struct Values<'a> {
    column: &'a Column,
    rows: &'a Rows,
    is_rounded: bool,
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let cell = |row| self.column.cell(row, None);
        match (self.column, self.rows) {
            (Column::Numbers(values), Rows::Listed(rows)) if self.is_rounded => {
                out.collect_seq(rows.iter().map(|&row| rounded(values[row])))
            }
            (Column::Links(links), Rows::Listed(rows)) => {
                out.collect_seq(rows.iter().map(|&row| links[row].index()))
            }
            (_, Rows::Listed(rows)) => out.collect_seq(rows.iter().copied().map(cell)),
            (Column::Numbers(values), Rows::Thinned(stretches)) => {
                out.collect_seq(stretches.iter().flat_map(|rows| extremes(&values[rows.clone()])))
            }
            (_, Rows::Thinned(stretches)) => {
                out.collect_seq(stretches.iter().flat_map(end_rows).map(cell))
            }
        }
    }
}

/// Some rows of some columns.
struct Excerpt<'a> {
    columns: Vec<&'a (String, Column)>,
    rows: Rows,
    is_rounded: bool,
}

impl Serialize for Excerpt<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (mut map, rows, is_rounded) = (out.serialize_map(None)?, &self.rows, self.is_rounded);
        for (name, column) in &self.columns {
            map.serialize_entry(name, &Values { column, rows, is_rounded })?;
        }
        if let Rows::Thinned(stretches) = rows {
            let marks = stretches.iter().flat_map(|rows| end_rows(rows).map(|_| rows.len() > 1));
            map.serialize_entry("is_thinned", &marks.collect::<Vec<_>>())?;
        }
        map.end()
    }
}

fn excerpt<'a>(name: &str, table: &'a Table) -> Option<Excerpt<'a>> {
    let rows = match name {
        "days" | "potential" | "periods" | "settled_periods" => {
            Rows::Thinned(curves(table, "run").flat_map(stretches).collect())
        }
        "rates" => {
            Rows::Listed(curves(table, "player").flat_map(|rows| rows.take(RATE_LIMIT)).collect())
        }
        "link_periods" => Rows::Listed(some_periods(table)),
        "validation" => {
            Rows::Listed((0..table.rows()).step_by(table.rows().div_ceil(DOT_LIMIT)).collect())
        }
        "links" | "misfit" | "held_out_misfit" | "sweep" | "changes" | "detours" | "origins" => {
            Rows::Listed((0..table.rows()).collect())
        }
        _ => return None,
    };
    let is_drawn = |column: &str| match name {
        "links" => LINK_COLUMNS.contains(&column),
        "link_periods" => column != "period",
        _ => true,
    };
    let columns = table.columns.iter().filter(|(column, _)| is_drawn(column)).collect();
    Some(Excerpt { columns, rows, is_rounded: name.starts_with("link") })
}

/// The rows of the first few curves of a table, in which equal values of `key` make one curve.
fn curves(table: &Table, key: &str) -> impl Iterator<Item = Range<usize>> {
    let key = table.column(key);
    let is_start =
        |&row: &usize| key.is_some_and(|key| key.cell(row, None) != key.cell(row - 1, None));
    let ends = (1..table.rows()).filter(is_start).chain([table.rows()]);
    let ends: Vec<_> = ends.take(CURVE_LIMIT).collect();
    ends.into_iter().scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

fn some_periods(table: &Table) -> Vec<usize> {
    let period = |row| match table.column("period").map(|periods| periods.cell(row, None)) {
        Some(Cell::Count(period)) => period,
        Some(Cell::Number(period)) => period as u64,
        _ => 0,
    };
    let periods: BTreeSet<_> = (0..table.rows()).map(period).collect();
    let stride = table.rows().div_ceil(PERIOD_ROW_LIMIT).max(1);
    let kept: BTreeSet<_> = periods.into_iter().step_by(stride).collect();
    (0..table.rows()).filter(|&row| kept.contains(&period(row))).collect()
}

#[derive(Serialize)]
struct Data<'a, F, D> {
    summary: &'a Summary,
    units: CostUnits,
    is_synthetic: bool,
    atlas: Option<Atlas<'a>>,
    /// Each link's toll and distance as a cost. Empty if no link has any.
    fixed_costs: Vec<f32>,
    tables: BTreeMap<&'a str, Excerpt<'a>>,
    frames: Vec<(usize, Option<Excerpt<'a>>)>,
    /// That of each run of a sweep.
    policies: Vec<Option<PolicyName>>,
    followed: F,
    disruptions: D,
    period_part: Option<f64>,
    period_s: Option<f64>,
}

pub fn of_record(record: &Record) -> impl Serialize {
    let (game, own) = (record.game.as_ref(), &record.report_data);
    let fixed =
        game.map(|game| game.costs().fixed()).filter(|fixed| fixed.iter().any(|&cost| cost != 0.0));
    let tables = record.tables.iter().chain(&own.tables);
    let runs = own.sweep.iter().flat_map(|sweep| &sweep.runs);
    Data {
        summary: &record.summary,
        units: units(record),
        is_synthetic: record.summary.synthetic_demand,
        atlas: record.network().map(Atlas::new),
        fixed_costs: fixed.unwrap_or_default().iter().copied().map(rounded).collect(),
        tables: tables.filter_map(|(name, table)| Some((*name, excerpt(name, table)?))).collect(),
        frames: own.frames.iter().map(|(day, links)| (*day, excerpt("links", links))).collect(),
        policies: runs.map(|run| Some(run.summary.control.as_ref()?.policy)).collect(),
        followed: &own.followed,
        disruptions: &own.disruptions,
        period_part: own.period_part,
        period_s: own.period_s,
    }
}
