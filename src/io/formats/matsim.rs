//! MATSim's `network.xml`. Times come out in minutes, lengths in metres, capacities per hour.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::notes::Notes;
use super::roads::{CLOSED, Roads};
use super::text::unexpected;
use super::xml::{Element, Item, number, walk};
use crate::model::delay::{Bpr, Delay};
use crate::model::network::units::Units;
use crate::model::network::{Link, Network, NodeId, Road, crs};
use crate::support::error::{Result, error, positive};

/// Links' attributes that change no result.
const HARMLESS: [&str; 5] = ["origid", "allowed_speed", "osm:", "surface", "speed_factor"];

#[derive(Default)]
struct Reader {
    roads: Roads,
    /// The hours that capacities are counted over.
    hours: f64,
    /// The link that is being read, if cars may use it.
    link: Option<([NodeId; 2], Link)>,
    /// The name of the `<attribute>` that is being read.
    attribute: String,
    bans: Vec<Vec<String>>,
    unused: BTreeSet<String>,
}

pub fn read(path: &Path, notes: &mut Notes) -> Result<Roads> {
    let mut reader = Reader { hours: 1.0, ..Reader::default() };
    reader.roads.network.units = Units { seconds: Some(60.0), metres: Some(1.0), epsg: None };
    walk(path, |item| reader.visit(item))?;
    let Reader { mut roads, bans, unused, .. } = reader;
    if roads.network.link_count() == 0 {
        return Err(error!("this MATSim network has no links with the mode car"));
    }
    for ban in bans {
        // A ban by way of a link that is not for cars is no concern of theirs.
        let links: Option<_> = ban.iter().map(|id| roads.network.find_link(id)).collect();
        let is_applied = links.is_none_or(|links| roads.network.ban(links).is_ok());
        roads
            .import
            .drop_count("turn restrictions whose links do not meet", usize::from(!is_applied));
    }
    notes.unused(path, "attributes of links", unused);
    Ok(roads)
}

impl Reader {
    fn visit(&mut self, item: Item) -> Result<()> {
        let network = &mut self.roads.network;
        match item {
            Item::Start("node", node) => {
                let [id, x, y] = node.values(["id", "x", "y"])?;
                let node = network.add_node(&id)?;
                network.place(node, [number("x", &x)?, number("y", &y)?])?;
            }
            Item::Start("links", links) => {
                let [period] = links.values(["capperiod"])?;
                self.hours = if period.is_empty() { 1.0 } else { hours(&period)? };
            }
            Item::Start("link", element) => {
                self.link = link(&element, self.hours, network)?;
                self.roads.import.drop_count(CLOSED, usize::from(self.link.is_none()));
            }
            Item::End("link", _) => {
                self.link
                    .take()
                    .map(|([from, to], link)| network.add_link(from, to, link))
                    .transpose()?;
            }
            Item::Start("attribute", attribute) => {
                [self.attribute] = attribute.values(["name"])?.map(String::from)
            }
            Item::End("attribute", value) => self.apply(value)?,
            _ => {}
        }
        Ok(())
    }

    fn apply(&mut self, value: &str) -> Result<()> {
        let road = self.link.as_mut().and_then(|(_, link)| link.road.as_deref_mut());
        match (self.attribute.as_str(), road) {
            ("coordinateReferenceSystem", _) => {
                self.roads.network.units.epsg = Some(crs::code_of(value))
            }
            ("type" | "osm:way:highway", Some(road)) => {
                road.class = value.trim_start_matches("highway.").into()
            }
            ("name" | "osm:way:name", Some(road)) => road.name = value.into(),
            ("disallowedNextLinks", Some(road)) => {
                let mut by_mode: BTreeMap<String, Vec<Vec<String>>> = serde_json::from_str(value)
                    .map_err(|_| {
                    unexpected("disallowedNextLinks", "lists of links by mode", value)
                })?;
                let onward = by_mode.remove("car").unwrap_or_default().into_iter();
                self.bans.extend(onward.map(|rest| road.id.iter().cloned().chain(rest).collect()));
            }
            (name, Some(_))
                if !HARMLESS.iter().any(|start| name.starts_with(start))
                    && !self.unused.contains(name) =>
            {
                self.unused.insert(name.into());
            }
            _ => {}
        }
        Ok(())
    }
}

/// A duration such as `01:00:00` or `12:00`. A lone number is seconds.
fn hours(text: &str) -> Result<f64> {
    let parts =
        text.split(':').map(|part| number::<f64>("capperiod", part)).collect::<Result<Vec<_>>>()?;
    let hours = match parts[..] {
        [seconds] => seconds / 3600.0,
        _ => parts.iter().rev().fold(0.0, |lesser, part| part + lesser / 60.0),
    };
    positive("capperiod", hours)
}

fn link(element: &Element, hours: f64, network: &Network) -> Result<Option<([NodeId; 2], Link)>> {
    let [id, from, to, length, speed, capacity, lanes, modes, kind] = element.values([
        "id",
        "from",
        "to",
        "length",
        "freespeed",
        "capacity",
        "permlanes",
        "modes",
        "type",
    ])?;
    if !modes.is_empty() && !modes.split(',').any(|mode| mode.trim() == "car") {
        return Ok(None);
    }
    let node = |name: &str| {
        network
            .find_node(name)
            .ok_or_else(|| error!("unknown node {name:?}: <nodes> does not list it"))
    };
    let (length, speed): (f64, f64) = (number("length", &length)?, number("freespeed", &speed)?);
    let capacity = number::<f64>("capacity", &capacity)? / hours;
    // This is how models close a link.
    if speed == 0.0 || capacity == 0.0 {
        return Ok(None);
    }
    let time =
        if speed == f64::INFINITY { 0.0 } else { length / positive("freespeed", speed)? / 60.0 };
    let lanes = (!lanes.is_empty()).then(|| number::<f64>("permlanes", &lanes)).transpose()?;
    let lanes = lanes.filter(|lanes| lanes.is_normal() && *lanes > 0.0);
    let road = Road { id: Some(id.into()), class: kind.into(), lanes, ..Road::default() };
    let delay = Delay::Bpr(Bpr::new(time, capacity, Bpr::USUAL_B, Bpr::USUAL_POWER)?);
    Ok(Some((
        [node(&from)?, node(&to)?],
        Link { delay, length, toll: 0.0, road: Some(Box::new(road)) },
    )))
}
