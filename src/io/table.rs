//! Values as named columns.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use crate::model::delay::DelayFunction;
use crate::model::demand::Demand;
use crate::model::network::{LinkId, Network, NodeId};
use crate::vehicles::{Fleet, NetworkLoading};

/// The values of one column.
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// NaN stands for a blank.
    Numbers(Vec<f64>),
    /// Whole numbers.
    Counts(Vec<u64>),
    /// Nodes, to be shown by name.
    Nodes(Vec<NodeId>),
    /// Ends of trips, to be shown by their zone's name if they have one.
    Zones(Vec<NodeId>),
    /// Links, to be shown by name.
    Links(Vec<LinkId>),
    /// Each vehicle's route, to be shown as its links' names.
    Routes(Arc<Fleet>),
    /// When each vehicle entered each link, to be shown separated by spaces.
    Entries(Arc<NetworkLoading>),
    /// Text.
    Text(Vec<String>),
}

/// One value, as it is shown.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    /// NaN stands for a blank.
    Number(f64),
    /// A whole number.
    Count(u64),
    /// Text.
    Text(Cow<'a, str>),
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Counts(values) => values.len(),
            Self::Nodes(values) | Self::Zones(values) => values.len(),
            Self::Links(values) => values.len(),
            Self::Routes(fleet) => fleet.vehicles.len(),
            Self::Entries(day) => day.arrivals.len(),
            Self::Text(values) => values.len(),
        }
    }

    /// One row's value. Without a network, nodes and links have no name.
    #[inline]
    pub fn cell<'a>(&'a self, row: usize, network: Option<&'a Network>) -> Cell<'a> {
        match (self, network) {
            (Self::Numbers(values), _) => Cell::Number(values[row]),
            (Self::Counts(values), _) => Cell::Count(values[row]),
            (Self::Text(values), _) => Cell::Text(values[row].as_str().into()),
            (Self::Entries(day), _) => {
                let (mut words, mut digits) = (String::new(), zmij::Buffer::new());
                for &time in day.entries(row) {
                    words.extend([if words.is_empty() { "" } else { " " }, digits.format(time)]);
                }
                Cell::Text(words.into())
            }
            (Self::Nodes(nodes), Some(network)) => Cell::Text(network.name(nodes[row]).into()),
            (Self::Zones(nodes), Some(network)) => Cell::Text(network.zone_name(nodes[row]).into()),
            (Self::Links(links), Some(network)) => Cell::Text(network.link_name(links[row])),
            (Self::Routes(fleet), Some(network)) => {
                Cell::Text(network.route_words(fleet.links(fleet.vehicles[row].route)).into())
            }
            (_, None) => Cell::Text("".into()),
        }
    }
}

/// Columns of equal length, in order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// Each with its name.
    pub columns: Vec<(String, Column)>,
}

impl Table {
    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    /// The column of numbers with this name.
    pub fn get(&self, name: &str) -> Option<&[f64]> {
        if let Column::Numbers(values) = self.column(name)? { Some(values) } else { None }
    }

    /// The column with this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|(own, _)| own == name).map(|(_, column)| column)
    }

    /// Adds the origin and the destination of some pairs, and their class if there are classes.
    pub(crate) fn ends(self, demand: &Demand, pairs: impl Iterator<Item = usize> + Clone) -> Self {
        let table = self
            .zones("origin", pairs.clone().map(|pair| demand.pairs()[pair].origin))
            .zones("destination", pairs.clone().map(|pair| demand.pairs()[pair].destination));
        match demand.classes() {
            [] => table,
            _ => table.text("class", pairs.filter_map(|pair| Some(&demand.class_of(pair)?.name))),
        }
    }

    /// A row per link, with its id and its ends.
    pub(crate) fn of_links(network: &Network) -> Self {
        let ids = || network.graph().edge_indices();
        Self::default()
            .links("link_id", ids())
            .nodes("from", ids().map(|link| network.ends(link).0))
            .nodes("to", ids().map(|link| network.ends(link).1))
    }

    /// A row per node that has a position.
    pub(crate) fn of_positions(network: &Network) -> Self {
        let graph = network.graph();
        let placed = || graph.node_indices().filter_map(|node| Some((node, graph[node].position?)));
        Self::default()
            .nodes("node_id", placed().map(|own| own.0))
            .numbers("x", placed().map(|own| own.1[0]))
            .numbers("y", placed().map(|own| own.1[1]))
    }

    /// Adds what each link is like to a table of links.
    pub(crate) fn with_roads(self, network: &Network) -> Self {
        let (links, roads) = (
            || network.graph().edge_weights(),
            || network.graph().edge_indices().map(|link| network.road(link)),
        );
        let mut table = self
            .numbers("length", links().map(|link| link.length))
            .numbers("free_flow_time", links().map(|link| link.delay.at(0.0).value))
            .numbers("capacity", links().map(|link| link.delay.capacity()));
        if links().any(|link| link.road.is_some()) {
            table = table
                .numbers("lanes", roads().map(|road| road.lanes))
                .text("name", roads().map(|road| &road.name))
                .text("class", roads().map(|road| &road.class));
        }
        if roads().any(|road| !road.ways.is_empty()) {
            table.text("osm_way_ids", roads().map(|road| road.way_ids()))
        } else {
            table
        }
    }

    fn with(mut self, name: &str, mut column: Column) -> Self {
        // A table of links has no rows for the dummy links, which end every vector by link.
        if let (Some((_, Column::Links(links))), Column::Numbers(values)) =
            (self.columns.first(), &mut column)
        {
            values.truncate(links.len());
        }
        self.columns.push((name.into(), column));
        self
    }

    pub(crate) fn numbers<T: Into<Option<f64>>>(
        self,
        name: &str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        self.with(
            name,
            Column::Numbers(
                values.into_iter().map(|value| value.into().unwrap_or(f64::NAN)).collect(),
            ),
        )
    }

    pub(crate) fn counts(self, name: &str, values: impl IntoIterator<Item = usize>) -> Self {
        self.with(name, Column::Counts(values.into_iter().map(|value| value as u64).collect()))
    }

    pub(crate) fn nodes(self, name: &str, values: impl IntoIterator<Item = NodeId>) -> Self {
        self.with(name, Column::Nodes(values.into_iter().collect()))
    }

    pub(crate) fn zones(self, name: &str, values: impl IntoIterator<Item = NodeId>) -> Self {
        self.with(name, Column::Zones(values.into_iter().collect()))
    }

    pub(crate) fn links(self, name: &str, values: impl IntoIterator<Item = LinkId>) -> Self {
        self.with(name, Column::Links(values.into_iter().collect()))
    }

    pub(crate) fn routes(self, name: &str, fleet: Arc<Fleet>) -> Self {
        self.with(name, Column::Routes(fleet))
    }

    pub(crate) fn entries(self, name: &str, day: Arc<NetworkLoading>) -> Self {
        self.with(name, Column::Entries(day))
    }

    pub(crate) fn text<T: Into<String>>(
        self,
        name: &str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        self.with(name, Column::Text(values.into_iter().map(Into::into).collect()))
    }
}
