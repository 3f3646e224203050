//! A table of vehicles: `depart_s`, `vehicles`, and `nodes`, `links`, or `origin` and `destination`.

use std::path::Path;

use super::table::Table;
use super::text::parse_file;
use crate::model::delay::DelayFunction;
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::{Result, error, non_negative};
use crate::vehicles::{Fleet, TIME_LIMIT};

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
    given: Given,
    /// A list of words, or an origin and a destination.
    names: [String; 2],
}

pub fn read_trip_rows(path: &Path) -> Result<Vec<TripRow>> {
    parse_file(path, |text| {
        let table = Table::new(text, &[&["depart_s"], &["nodes", "links", "origin"]])?;
        let (depart, vehicles) = (table.column(&["depart_s"])?, table.optional(&["vehicles"])?);
        let lists = [
            (Given::Nodes, table.optional(&["nodes"])?),
            (Given::Links, table.optional(&["links"])?),
        ];
        let ends = table
            .optional(&["origin"])?
            .map(|origin| Ok([origin, table.column(&["destination"])?]))
            .transpose()?;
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
            let depart_s = non_negative("depart_s", row.number(depart)?)?;
            if depart_s > TIME_LIMIT {
                return Err(error!(
                    Limit: "depart_s passes the limit of {TIME_LIMIT:e}; count from the start of the day"
                ));
            }
            let vehicles =
                non_negative("vehicles", vehicles.map_or(Ok(1.0), |column| row.number(column))?)?;
            total += vehicles;
            rows.push(TripRow {
                line: row.line,
                depart_s,
                vehicles,
                given,
                names: names.map(String::from),
            });
            Fleet::check_size(total)
        })?;
        if total == 0.0 { Err(error!("there are no vehicles below the header")) } else { Ok(rows) }
    })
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
            Given::Links => words
                .map(|word| {
                    network
                        .link(word)
                        .or_else(|error| network.link(&word.replace("%20", " ")).or(Err(error)))
                })
                .collect::<Result<Vec<_>>>()?,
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
