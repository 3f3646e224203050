//! Wardrop's own network format: one TOML file with links, their delays written out, and trips.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::name::Name;
use super::roads::Roads;
use super::toml_file::TomlFile;
use crate::model::delay::{Bpr, Delay, Hyperbola, Polynomial};
use crate::model::demand::DemandBuilder;
use crate::model::network::units::Units;
use crate::model::network::{Link, Network, NodeId, Road};
use crate::support::error::{Result, error, positive};

const FORMAT: u64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: Option<u64>,
    time_unit: Option<String>,
    length_unit: Option<String>,
    epsg: Option<u32>,
    links: Vec<LinkEntry>,
    #[serde(default)]
    bans: Vec<Vec<Name>>,
    #[serde(default)]
    trips: Vec<TripEntry>,
    #[serde(default)]
    nodes: Vec<NodeEntry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a delay must be a number or a quoted formula such as \"2x + 1\"")]
enum Formula {
    Text(String),
    Constant(f64),
}

/// A link as a TOML file writes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkEntry {
    from: Name,
    to: Name,
    delay: Option<Formula>,
    bpr: Option<BprEntry>,
    conical: Option<ConicalEntry>,
    akcelik: Option<AkcelikEntry>,
    #[serde(default)]
    length: f64,
    #[serde(default)]
    toll: f64,
    lanes: Option<f64>,
    name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BprEntry {
    time: f64,
    capacity: f64,
    b: Option<f64>,
    power: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ConicalEntry {
    time: f64,
    capacity: f64,
    alpha: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AkcelikEntry {
    time: f64,
    capacity: f64,
    j: f64,
    period: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TripEntry {
    from: Name,
    to: Name,
    flow: f64,
}

/// A node as a TOML file writes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeEntry {
    id: Name,
    position: Option<[f64; 2]>,
    passable: Option<bool>,
}

pub fn read(path: &Path) -> Result<Roads> {
    let file = TomlFile::read(path)?;
    let document: Document = file.deserialize()?;
    if let Some(format) = document.format.filter(|&format| format != FORMAT) {
        let cause = error!("this version reads network format {FORMAT}, not format {format}");
        return Err(file.at("format", cause));
    }
    let mut network = Network::default();
    let mut demand = DemandBuilder::default();
    each(&file, "links", &document.links, |link| {
        network.add_node(&link.from.text())?;
        network.add_node(&link.to.text())?;
        link.add_to(&mut network, None)
    })?;
    each(&file, "nodes", &document.nodes, |entry| {
        entry.describe(entry.id.find(&network)?, &mut network)
    })?;
    each(&file, "trips", &document.trips, |trip| {
        demand.add(trip.from.find(&network)?, trip.to.find(&network)?, trip.flow)
    })?;
    each(&file, "bans", &document.bans, |ban| {
        network.ban(ban.iter().map(|name| network.link(&name.text())).collect::<Result<_>>()?)
    })?;
    let Document { time_unit, length_unit, epsg, .. } = &document;
    Units::named(time_unit.as_deref(), None, None).map_err(|error| file.at("time_unit", error))?;
    network.units = Units::named(time_unit.as_deref(), length_unit.as_deref(), *epsg)
        .map_err(|error| file.at("length_unit", error))?;
    Ok(Roads { network, trips: (!document.trips.is_empty()).then_some(demand), ..Roads::default() })
}

fn each<T>(
    file: &TomlFile,
    key: &str,
    entries: &[T],
    mut add: impl FnMut(&T) -> Result<()>,
) -> Result<()> {
    entries.iter().enumerate().try_for_each(|(index, entry)| {
        add(entry).map_err(|error| file.at(&format!("{key}.{index}"), error))
    })
}

impl NodeEntry {
    fn describe(&self, node: NodeId, network: &mut Network) -> Result<()> {
        if self.passable == Some(false) {
            network.forbid_passing(node);
        }
        self.position.map_or(Ok(()), |position| network.place(node, position))
    }

    /// Adds it as a node that the network does not have yet.
    pub(crate) fn add_to(&self, network: &mut Network) -> Result<()> {
        let name = self.id.text();
        if network.find_node(&name).is_some() {
            return Err(error!("the network has a node {name:?} already"));
        }
        self.describe(network.add_node(&name)?, network)
    }
}

impl LinkEntry {
    pub(crate) fn has_toll(&self) -> bool {
        self.toll > 0.0
    }

    /// Adds it between two nodes that the network has.
    pub(crate) fn add_to(&self, network: &mut Network, id: Option<String>) -> Result<()> {
        let (from, to) = (network.node(&self.from.text())?, network.node(&self.to.text())?);
        let lanes = self.lanes.map(|lanes| positive("lanes", lanes)).transpose()?;
        let road =
            Road { id, name: self.name.clone().unwrap_or_default(), lanes, ..Road::default() };
        let road = (road != Road::default()).then(|| Box::new(road));
        let link = Link { delay: self.delay()?, length: self.length, toll: self.toll, road };
        network.add_link(from, to, link).map(drop)
    }

    fn delay(&self) -> Result<Delay> {
        Ok(match (&self.delay, &self.bpr, &self.conical, &self.akcelik) {
            (Some(Formula::Text(text)), None, None, None) => Delay::Polynomial(text.parse()?),
            (Some(Formula::Constant(value)), None, None, None) => {
                Delay::Polynomial(Polynomial::new([(*value, 0.0)])?)
            }
            (None, Some(BprEntry { time, capacity, b, power }), None, None) => {
                Delay::Bpr(Bpr::new(
                    *time,
                    *capacity,
                    b.unwrap_or(Bpr::USUAL_B),
                    power.unwrap_or(Bpr::USUAL_POWER),
                )?)
            }
            (None, None, Some(ConicalEntry { time, capacity, alpha }), None) => {
                Delay::Hyperbola(Hyperbola::conical(*time, *capacity, *alpha)?)
            }
            (None, None, None, Some(AkcelikEntry { time, capacity, j, period })) => {
                Delay::Hyperbola(Hyperbola::akcelik(*time, *capacity, *j, *period)?)
            }
            _ => return Err(error!("a link needs exactly one of delay, bpr, conical and akcelik")),
        })
    }
}
