//! A table of traffic counts. Each row names its link by id, by its two nodes, or by a place.

mod places;

use std::path::{Path, PathBuf};

use petgraph::visit::EdgeRef;
use serde::{Deserialize, Serialize};

use super::notes::Notes;
use super::roads::BACK;
use super::table::{Column, Row, Table, read_table};
use super::text::{clock, unexpected};
use super::vocabulary::{BEARING, COUNT, COUNTED_LINK, FROM, SITE, SYNTHETIC, TO, X, Y};
use crate::calibration::counts::{Count, Counts};
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::{Result, error};
use places::{RoadIndex, bearing};

/// Where counts come from: a scenario's `[counts]`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CountSource {
    /// A table.
    pub path: PathBuf,
    /// The column that holds the counts, if its title is none of the usual ones.
    pub column: Option<String>,
}

/// How a row names its links.
enum Location {
    Link(String),
    Nodes([String; 2]),
    Place([f64; 2], Option<f64>),
}

struct CountRow {
    /// With no links yet.
    count: Count,
    location: Location,
    has_both_directions: Option<bool>,
}

/// Reads counts, and finds their links. Numbered periods are `period_s` long.
pub fn read_counts(
    source: &CountSource,
    network: &Network,
    period_s: f64,
    notes: &mut Notes,
) -> Result<Counts> {
    let path = &source.path;
    let chosen = source.column.as_deref().map(super::vocabulary::normalised);
    let read = |table: &Table, _: &mut Notes| {
        Ok((read_rows(table, chosen.as_deref().unwrap_or(COUNT), period_s)?, table.has(SYNTHETIC)))
    };
    let required: &[_] =
        if chosen.is_some() { &[super::vocabulary::COUNT_LOCATION] } else { &[COUNT] };
    let (mut rows, is_synthetic) = read_table(path, required, notes, read)?;

    // A table with a row for every link has zeros where nothing was counted.
    let zeros = rows.iter().filter(|row| row.count.vehicles == 0.0).count();
    if 2 * zeros > rows.len() && rows.iter().all(|row| row.count.span_s.is_none()) {
        notes.warn(
            path,
            format!(
                "{zeros} of its {} rows have a count of 0, so 0 is taken to mean no count",
                rows.len()
            ),
        );
        rows.retain(|row| row.count.vehicles > 0.0);
    }
    if rows.is_empty() {
        return Err(error!("the file has no counts").in_file(path));
    }
    let counts = find_links(rows, network, path, notes).map_err(|error| error.in_file(path))?;
    Ok(Counts { is_synthetic, ..counts })
}

fn read_rows(table: &Table, names: &str, period_s: f64) -> Result<Vec<CountRow>> {
    let pair = |a, b| Ok(table.optional(a)?.zip(table.optional(b)?));
    let (vehicles, nodes, place) = (table.column(names)?, pair(FROM, TO)?, pair(X, Y)?);
    // Beside nodes or a place, a plain `id` numbers the rows.
    let is_alone = nodes.is_none() && place.is_none();
    let link = table.optional(COUNTED_LINK)?.or(table.optional(if is_alone {
        "id"
    } else {
        COUNTED_LINK
    })?);
    if link.is_none() && is_alone {
        return Err(table
            .at_header(error!("counts need the column link_id, or from and to, or lon and lat")));
    }
    let heading = place.map(|_| table.optional(BEARING)).transpose()?.flatten();
    let both = table.optional("both_directions two_way bidirectional")?;
    let (site, screenline) =
        (table.optional(SITE)?, table.optional("screenline screenline_id cordon")?);
    let times = TimeColumns::of(table)?;
    let mut rows = Vec::new();
    table.for_each_row(|row| {
        let Some(vehicles) = row.amount(Some(vehicles))? else { return Ok(()) };
        let has = |column| row.given(Some(column)).is_some();
        let location = match (
            row.given(link),
            nodes.filter(|ends| has(ends.0)),
            place.filter(|axes| has(axes.0)),
        ) {
            (Some(link), ..) => Location::Link(row.id(link)?.into()),
            (_, Some((from, to)), _) => Location::Nodes([row.id(from)?.into(), row.id(to)?.into()]),
            (.., Some((x, y))) => {
                let heading = row.given(heading).map(|column| bearing(row, column)).transpose()?;
                Location::Place([row.coordinate(x)?, row.coordinate(y)?], heading)
            }
            _ => return Err(error!("this count names no link, nodes or place")),
        };
        let (site, screenline) = (row.words(site).into(), row.words(screenline).into());
        let span_s = times.span(row, period_s)?;
        let count = Count { links: Vec::new(), vehicles, span_s, site, screenline, line: row.line };
        rows.push(CountRow { count, location, has_both_directions: row.flag(both)? });
        Ok(())
    })?;
    times.complete(&mut rows)?;
    Ok(rows)
}

/// The columns that say when a count was taken.
struct TimeColumns<'a> {
    start: Option<Column<'a>>,
    end: Option<Column<'a>>,
    /// Whether those hold times on the clock, and not seconds.
    is_clock: bool,
    number: Option<Column<'a>>,
}

impl<'a> TimeColumns<'a> {
    fn of(table: &'a Table) -> Result<Self> {
        let is_clock = !table.has("start_s from_s");
        let [start, end] = match is_clock {
            true => ["start_time start from_time time", "end_time end to_time"],
            false => ["start_s from_s", "end_s to_s"],
        };
        let (start, number) = (table.optional(start)?, table.optional("period")?);
        Ok(Self {
            end: start.map(|_| table.optional(end)).transpose()?.flatten(),
            start,
            is_clock,
            number,
        })
    }

    /// An end that is not given is NaN.
    fn span(&self, row: &Row, period_s: f64) -> Result<Option<[f64; 2]>> {
        let seconds = |column: Column| match self.is_clock {
            true => clock(row.cell(column))
                .ok_or_else(|| unexpected(column.name, "a time such as 07:15", row.cell(column))),
            false => row.amount(Some(column)).map(Option::unwrap_or_default),
        };
        if let Some(start) = row.given(self.start) {
            let (start, end) =
                (seconds(start)?, row.given(self.end).map_or(Ok(f64::NAN), seconds)?);
            return if end <= start {
                Err(error!("this count ends before it starts"))
            } else {
                Ok(Some([start, end]))
            };
        }
        match row.given(self.number).map(|column| row.whole_number(column)).transpose()? {
            Some(0) => Err(error!("periods are counted from 1")),
            number => {
                Ok(number
                    .map(|number| [number - 1, number].map(|periods| periods as f64 * period_s)))
            }
        }
    }

    /// A period with no end lasts as long as the least time between two starts. On the clock, the
    /// first start is the start of the day.
    fn complete(&self, rows: &mut [CountRow]) -> Result<()> {
        let mut starts: Vec<_> = rows.iter().filter_map(|row| Some(row.count.span_s?[0])).collect();
        starts.sort_by(f64::total_cmp);
        starts.dedup();
        let length = starts.windows(2).map(|two| two[1] - two[0]).reduce(f64::min);
        let zero = starts
            .first()
            .filter(|_| self.is_clock && self.start.is_some())
            .copied()
            .unwrap_or(0.0);
        for count in rows.iter_mut().map(|row| &mut row.count) {
            let Some([start, end]) = count.span_s else { continue };
            let end = if end.is_nan() { length.map(|length| start + length) } else { Some(end) };
            let end =
                end.ok_or_else(|| error!("this count has a start but no end").on_line(count.line))?;
            count.span_s = Some([start - zero, end - zero]);
        }
        Ok(())
    }
}

fn between(network: &Network, from: NodeId, to: NodeId) -> impl Iterator<Item = LinkId> {
    network.graph().edges_connecting(from, to).map(|link| link.id())
}

fn find_links(
    rows: Vec<CountRow>,
    network: &Network,
    path: &Path,
    notes: &mut Notes,
) -> Result<Counts> {
    let place = |row: &CountRow| {
        if let Location::Place(point, _) = row.location { Some(point) } else { None }
    };
    let points: Vec<_> = rows.iter().filter_map(place).collect();
    let index = (!points.is_empty()).then(|| RoadIndex::new(network, &points)).transpose()?;
    let (mut counts, mut unmatched, mut one_of_two) =
        (Counts { hours: 1.0, ..Counts::default() }, Vec::new(), 0);
    for CountRow { count, location, has_both_directions } in rows {
        let has_both = has_both_directions == Some(true);
        let (mut links, name): (Vec<_>, _) = match location {
            Location::Link(id) => {
                let is_two_way = network.find_link(&format!("{id}{BACK}")).is_some();
                one_of_two += usize::from(is_two_way && has_both_directions.is_none());
                let link = network.link(&id).ok();
                let ends = link.filter(|_| has_both).map(|link| network.ends(link));
                let back = ends.into_iter().flat_map(|(from, to)| between(network, to, from));
                (link.into_iter().chain(back).collect(), format!("link {id:?}"))
            }
            Location::Nodes([from, to]) => {
                let ends = network.find_node(&from).zip(network.find_node(&to));
                let ways =
                    ends.into_iter().chain(ends.filter(|_| has_both).map(|(from, to)| (to, from)));
                (
                    ways.flat_map(|(from, to)| between(network, from, to)).collect(),
                    format!("{from:?} to {to:?}"),
                )
            }
            Location::Place(_, None) if has_both_directions == Some(false) => {
                return Err(error!("a count of one direction at a place needs a bearing")
                    .on_line(count.line));
            }
            Location::Place(point, heading) => {
                let found = index
                    .as_ref()
                    .map(|index| index.links_at(point, heading, has_both || heading.is_none()));
                (found.unwrap_or_default(), format!("at {}, {}", point[0], point[1]))
            }
        };
        links.sort_unstable();
        links.dedup();
        if links.is_empty() {
            unmatched.push(format!("line {} ({name})", count.line));
            counts.unmatched.push(count.line);
        } else {
            counts.rows.push(Count { links, ..count });
        }
    }
    if counts.rows.is_empty() {
        return Err(error!(
            "no count matches a link of the network; the first is on {}",
            unmatched[0]
        ));
    }
    notes.unused(path, "counts match no link, and so", unmatched);
    if one_of_two > 0 {
        notes.warn(path, format!(
            "{one_of_two} counts name a two-way link, and are taken for the direction that it is listed in; say which they cover in a column both_directions"
        ));
    }
    Ok(counts)
}
