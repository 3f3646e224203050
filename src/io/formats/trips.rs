//! A table of vehicles: `depart_s`, `vehicles`, and `nodes`, `links`, or `origin` and `destination`.

use std::path::Path;

use super::notes::Notes;
use super::table::{Column, Row, Table, read_table};
use super::vocabulary::{self, TRIP_ID, TRIPS};
use crate::model::delay::DelayFunction;
use crate::model::network::{LinkId, Network, NodeId};
use crate::model::timing::check_cost;
use crate::support::error::{Result, error, non_negative};
use crate::vehicles::{EARLIEST_S, Fleet, Schedule, TIME_LIMIT};

/// How a row gives its route.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Given {
    Nodes,
    Links,
    Ends,
}

/// Vehicles that leave together, with their route still as the file names it.
#[derive(Debug, Clone)]
pub struct TripRow {
    pub line: usize,
    pub depart_s: f64,
    pub vehicles: f64,
    /// How many cars each counts as.
    pub size: f32,
    pub is_controlled: bool,
    pub schedule: Option<Schedule>,
    given: Given,
    /// A list of words, or an origin and a destination.
    names: [String; 2],
}

const SIZES: std::ops::RangeInclusive<f64> = 0.01..=1000.0;
const DEPARTURE: &str = "depart_s departure_s departure_time_s";

pub fn read_trip_rows(path: &Path, notes: &mut Notes) -> Result<Vec<TripRow>> {
    read_table(path, &[DEPARTURE], notes, |table, _| {
        let (depart, vehicles) = (table.column(DEPARTURE)?, table.optional(TRIPS)?);
        let lists =
            [(Given::Nodes, table.optional("nodes")?), (Given::Links, table.optional("links")?)];
        let ends = end_columns(table)?;
        if ends.is_none() && !table.has("nodes links") {
            let cause =
                error!("the header lacks the column nodes, links, or origin and destination");
            return Err(table.at_header(cause));
        }
        let (size, controlled) = (table.optional("size")?, table.optional("controlled")?);
        table.harmless(TRIP_ID);
        // A table that an earlier day wrote also holds what came of that day.
        table.harmless("arrive_s entry_s schedule_cost_s");
        let schedules = ScheduleColumns::of(table)?;
        let (mut rows, mut total) = (Vec::new(), 0.0);
        table.for_each_row(|row| {
            let list = lists.iter().find_map(|&(given, column)| Some((given, row.given(column)?)));
            let (given, names) = match (list, ends) {
                (Some((given, column)), _) => (given, [row.text(column)?, ""]),
                (None, Some([origin, destination])) => {
                    (Given::Ends, [row.id(origin)?, row.id(destination)?])
                }
                (None, None) => return Err(error!("the route is empty")),
            };
            let depart_s = row.number(depart)?;
            let schedule = schedules.as_ref().map(|columns| columns.read(row, depart_s)).transpose()?;
            // Only a shift or a choice takes a departure back before the start of the day.
            match schedule {
                Some(_) if depart_s < EARLIEST_S => return Err(error!(Limit: "depart_s is before the limit of {EARLIEST_S}")),
                Some(Schedule { arrive_s: Some(_), .. }) => {}
                Some(own) => _ = non_negative("depart_s less shift_s", own.usual_s.ceil())?,
                None => _ = non_negative("depart_s", depart_s)?,
            }
            if depart_s > TIME_LIMIT {
                return Err(error!(
                    Limit: "depart_s passes the limit of {TIME_LIMIT:e}; count from the start of the day"
                ));
            }
            let vehicles =
                non_negative("vehicles", vehicles.map_or(Ok(1.0), |column| row.number(column))?)?;
            let size = row.given(size).map_or(Ok(1.0), |column| row.number(column))?;
            if !SIZES.contains(&size) {
                return Err(error!("size must be from {} to {} cars, but is {size}", SIZES.start(), SIZES.end()));
            }
            total += vehicles;
            rows.push(TripRow {
                line: row.line,
                depart_s,
                vehicles,
 schedule, size: size as f32, is_controlled: row.flag(controlled)?.unwrap_or(false),
                given,
                names: names.map(String::from),
            });
            Fleet::check_size(total)
        })?;
        if total == 0.0 { Err(error!("there are no vehicles below the header")) } else { Ok(rows) }
    })
}

/// The columns that give a trip its schedule cost.
struct ScheduleColumns<'a> {
    shift: Option<Column<'a>>,
    wished: Option<Column<'a>>,
    /// Those of a second early and of a second late, with their names.
    costs: [(&'static str, Column<'a>); 2],
}

impl<'a> ScheduleColumns<'a> {
    fn of(table: &'a Table) -> Result<Option<Self>> {
        let (shift, wished) = (table.optional("shift_s")?, table.optional("wished_arrival_s")?);
        let names = if wished.is_some() { ["early", "late"] } else { ["shift_cost"; 2] };
        if shift.or(wished).is_none() {
            return Ok(None);
        }
        let costs = [(names[0], table.column(names[0])?), (names[1], table.column(names[1])?)];
        Ok(Some(Self { shift, wished, costs }))
    }

    fn read(&self, row: &Row, depart_s: f64) -> Result<Schedule> {
        let cost = |(name, column)| {
            let cost = row.number(column)?;
            check_cost(name, cost).map(|()| cost as f32).map_err(|(_, error)| error)
        };
        let usual_s = depart_s - self.shift.map_or(Ok(0.0), |column| row.number(column))?;
        let arrive_s =
            self.wished.map(|column| non_negative(column.name, row.number(column)?)).transpose()?;
        Ok(Schedule {
            base_s: usual_s,
            usual_s,
            arrive_s,
            early: cost(self.costs[0])?,
            late: cost(self.costs[1])?,
        })
    }
}

fn end_columns<'a>(table: &'a Table) -> Result<Option<[Column<'a>; 2]>> {
    use vocabulary::{DESTINATION, DESTINATION_NODE, DESTINATION_ZONE};
    use vocabulary::{ORIGIN, ORIGIN_NODE, ORIGIN_ZONE};
    let names =
        [[ORIGIN, DESTINATION], [ORIGIN_ZONE, DESTINATION_ZONE], [ORIGIN_NODE, DESTINATION_NODE]];
    let found = names.into_iter().find(|[origin, _]| table.has(origin));
    found
        .map(|[origin, destination]| Ok([table.column(origin)?, table.column(destination)?]))
        .transpose()
}

/// An origin and a destination.
type Ends = (NodeId, NodeId);

impl TripRow {
    /// The nodes that it names.
    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.names
            .iter()
            .flat_map(|names| names.split_whitespace())
            .filter(|_| self.given != Given::Links)
    }

    /// Its origin and destination, and its links unless it leaves those open.
    pub fn route(&self, network: &Network) -> Result<(Ends, Option<Vec<LinkId>>)> {
        let words = self.names[0].split_whitespace();
        let links = match self.given {
            Given::Ends => {
                return Ok((
                    (network.place_named(&self.names[0])?, network.place_named(&self.names[1])?),
                    None,
                ));
            }
            Given::Links => words.map(|word| network.link_of_word(word)).collect::<Result<_>>()?,
            Given::Nodes => {
                let (mut links, mut last) = (Vec::with_capacity(self.names[0].len() / 2), None);
                for word in words {
                    let node = network.node(word)?;
                    if let Some(before) = last.replace(node) {
                        links.push(fastest_link(network, before, node)?);
                    }
                }
                links
            }
        };
        Ok((network.follow(&links)?, Some(links)))
    }
}

fn fastest_link(network: &Network, from: NodeId, to: NodeId) -> Result<LinkId> {
    use petgraph::visit::EdgeRef;
    let time = |link: LinkId| network.graph()[link].delay.at(0.0).value;
    let links = network.graph().edges_connecting(from, to).map(|link| link.id());
    let fastest = links.min_by(|&a, &b| time(a).total_cmp(&time(b)).then(a.cmp(&b)));
    fastest.ok_or_else(|| {
        error!("there is no link from {} to {}", network.name(from), network.name(to))
    })
}
