//! What the scripts draw: the network, and as much of each table as a screen can show.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::words::{CostUnits, Facts};
use crate::model::network::{Network, extent};

use crate::io::table::{Cell, Column, Table};

/// Positions are whole numbers, with this many steps across the network.
const GRID_STEPS: f64 = 200_000.0;
/// About the most points of one curve.
const CURVE_POINTS: usize = 1000;
/// The most runs or players whose own curves are drawn.
const CURVE_LIMIT: usize = 24;
/// About the most rows of `link_periods`, which is thinned by whole periods.
const PERIOD_ROW_LIMIT: usize = 250_000;
const LINK_COLUMNS: [&str; 8] = [
    "flow",
    "controlled_flow",
    "none_flow",
    "mean_flow",
    "optimum_flow",
    "cost",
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

/// A network's nodes and links, by position.
#[derive(Serialize)]
pub struct Atlas<'a> {
    nodes: Vec<&'a str>,
    positions: Vec<Option<[i64; 2]>>,
    ends: Vec<[usize; 2]>,
    /// Empty if the links are just numbered.
    ids: Vec<&'a str>,
    /// Empty if no link has a name.
    streets: Vec<&'a str>,
    /// Per link, the steps from its tail to each point between its nodes.
    shapes: Vec<Vec<[i64; 2]>>,
    is_openstreetmap: bool,
}

impl<'a> Atlas<'a> {
    pub fn new(network: &'a Network) -> Self {
        let (graph, plane) = (network.graph(), network.plane());
        let places: Vec<_> = graph.node_weights().map(|node| node.position.map(&plane)).collect();
        let (mut placed, links) = (places.iter().flatten().copied(), || graph.edge_indices());
        let (side, first) = (extent(placed.clone()), placed.next().unwrap_or_default());
        let snap = |point: [f64; 2]| {
            let step = side? / GRID_STEPS;
            Some([0, 1].map(|axis| ((point[axis] - first[axis]) / step).round() as i64))
        };
        let positions: Vec<_> = places.iter().map(|place| snap((*place)?)).collect();
        let shape = |link| {
            let points = network.road(link).shape.iter().filter_map(|&point| snap(plane(point)));
            let steps = points.scan(positions[network.ends(link).0.index()], |last, point| {
                let from = last.replace(point)?;
                Some([0, 1].map(|axis| point[axis].saturating_sub(from[axis])))
            });
            steps.collect()
        };
        let streets: Vec<_> = links().map(|link| network.road(link).name.as_str()).collect();
        Self {
            streets: if streets.iter().all(|name| name.is_empty()) { Vec::new() } else { streets },
            nodes: graph.node_weights().map(|node| node.name.as_str()).collect(),
            ends: links()
                .map(|link| network.ends(link))
                .map(|(a, b)| [a.index(), b.index()])
                .collect(),
            ids: links().filter_map(|link| network.road(link).id.as_deref()).collect(),
            shapes: links().map(shape).collect(),
            is_openstreetmap: links().any(|link| !network.road(link).ways.is_empty()),
            positions,
        }
    }
}

/// Some rows of a column. Links are given by position.
struct Values<'a> {
    column: &'a Column,
    rows: &'a [usize],
    is_rounded: bool,
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let rows = self.rows.iter().copied();
        match self.column {
            Column::Numbers(values) if self.is_rounded => {
                out.collect_seq(rows.map(|row| rounded(values[row])))
            }
            Column::Links(links) => out.collect_seq(rows.map(|row| links[row].index())),
            column => out.collect_seq(rows.map(|row| column.cell(row, None))),
        }
    }
}

/// Some rows of some columns.
struct Excerpt<'a> {
    columns: Vec<&'a (String, Column)>,
    rows: Vec<usize>,
    is_rounded: bool,
}

impl Serialize for Excerpt<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (rows, is_rounded) = (&self.rows[..], self.is_rounded);
        out.collect_map(
            self.columns.iter().map(|(name, column)| (name, Values { column, rows, is_rounded })),
        )
    }
}

fn excerpt<'a>(name: &str, table: &'a Table) -> Option<Excerpt<'a>> {
    let rows = match name {
        "days" => curves(table, "run"),
        "rates" => curves(table, "player"),
        "potential" | "periods" => thinned(table.rows()).collect(),
        "link_periods" => some_periods(table),
        "links" | "sweep" | "players" | "choices" | "changes" | "detours" | "origins" => {
            (0..table.rows()).collect()
        }
        _ => return None,
    };
    let is_drawn = |column: &str| match name {
        "links" => LINK_COLUMNS.contains(&column),
        "link_periods" => !matches!(column, "period" | "origin_queue"),
        _ => true,
    };
    let columns = table.columns.iter().filter(|(column, _)| is_drawn(column)).collect();
    Some(Excerpt { columns, rows, is_rounded: name.starts_with("link") })
}

fn column<'a>(table: &'a Table, name: &str) -> Option<&'a Column> {
    table.columns.iter().find(|(own, _)| own == name).map(|(_, column)| column)
}

/// The rows that suit both linear and logarithmic axes. The stride is odd, so that a swing from
/// one day to the next still shows.
fn thinned(rows: usize) -> impl Iterator<Item = usize> {
    let stride = rows.div_ceil(CURVE_POINTS) | 1;
    (0..rows).filter(move |&row| {
        let early_stride = (row + 1).next_power_of_two().div_ceil(64);
        row % stride == 0 || (row + 1) % early_stride == 0 || row + 1 == rows
    })
}

/// The first few curves of a table in which equal values of `key` make one, each thinned.
fn curves(table: &Table, key: &str) -> Vec<usize> {
    let key = column(table, key);
    let is_start =
        |&row: &usize| key.is_some_and(|key| key.cell(row, None) != key.cell(row - 1, None));
    let starts = [0].into_iter().chain((1..table.rows()).filter(is_start)).chain([table.rows()]);
    let starts: Vec<_> = starts.take(CURVE_LIMIT + 1).collect();
    starts.windows(2).flat_map(|span| thinned(span[1] - span[0]).map(|row| span[0] + row)).collect()
}

fn some_periods(table: &Table) -> Vec<usize> {
    let period = |row| match column(table, "period").map(|periods| periods.cell(row, None)) {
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
pub struct Data<'a> {
    summary: &'a Value,
    units: CostUnits,
    is_synthetic: bool,
    atlas: Option<Atlas<'a>>,
    tables: BTreeMap<&'a str, Excerpt<'a>>,
    frames: Vec<(usize, Option<Excerpt<'a>>)>,
    period_part: Option<f64>,
}

pub fn of_record<'a>(&Facts { record, summary, units }: &Facts<'a>) -> Data<'a> {
    let network = record.game.as_ref().map(|game| game.network());
    let (tables, frames) =
        (record.tables.iter().chain(&record.report_data.tables), record.report_data.frames.iter());
    Data {
        summary,
        units,
        is_synthetic: record.summary.synthetic_demand,
        atlas: network.map(Atlas::new),
        period_part: record.report_data.period_part,
        tables: tables.filter_map(|(name, table)| Some((*name, excerpt(name, table)?))).collect(),
        frames: frames.map(|(day, links)| (*day, excerpt("links", links))).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_curve_keeps_its_ends_and_the_days_on_which_the_gap_is_measured() {
        let rows: Vec<_> = thinned(1_000_000).collect();
        assert!(rows.len() < 2 * CURVE_POINTS);
        assert!(
            (0..20).map(|power| (1 << power) - 1).chain([999_999]).all(|row| rows.contains(&row))
        );
        assert_eq!(thinned(CURVE_POINTS).count(), CURVE_POINTS);
    }
}
