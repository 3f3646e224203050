//! NetworkX's node-link JSON, which is also how data frames and graphs arrive from Python.
//!
//! A link states its delay, or has OpenStreetMap's tags as OSMnx keeps them.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::classes::{Class, Classes};
use super::gmns::BACK;
use super::osm::Tags;
use super::roads::Roads;
use super::text::{number, unexpected};
use crate::model::delay::{Bpr, Delay};
use crate::model::network::units::{Units, WGS_84};
use crate::model::network::{Link, Network, Road};
use crate::support::error::{Error, Result, error, positive};

#[derive(Deserialize)]
struct Document {
    directed: Option<bool>,
    #[serde(default)]
    graph: Attributes,
    #[serde(default)]
    nodes: Vec<Attributes>,
    #[serde(alias = "edges")]
    links: Vec<Attributes>,
}

/// Null stands for NaN, which JSON lacks.
#[derive(Default, Deserialize)]
struct Attributes(Map<String, Value>);

pub fn read(text: &str, classes: &Classes) -> Result<Roads> {
    let document: Document = serde_json::from_str(text)
        .map_err(|cause| error!("this is not a graph in node-link JSON: {cause}"))?;
    let mut network = Network::default();
    each("node", &document.nodes, |node| {
        let id = network.add_node(&node.name(&["id", "node_id", "osmid"])?)?;
        if node.0.get("passable") == Some(&Value::Bool(false)) {
            network.forbid_passing(id);
        }
        if !node.has("x") && !node.has("y") {
            return Ok(());
        }
        network.place(id, [node.required("x")?, node.required("y")?])
    })?;
    let is_tagged = |link: &Attributes| link.has("highway") && !link.states_delay();
    let is_from_osm = document.links.iter().any(is_tagged);
    each("link", &document.links, |entry| {
        if is_from_osm && !is_tagged(entry) {
            return Err(error!("either every link states its delay, or none does"));
        }
        let from = network.add_node(&entry.name(&["from", "source", "u"])?)?;
        let to = network.add_node(&entry.name(&["to", "target", "v"])?)?;
        let mut link = if is_from_osm { entry.tagged_link(classes)? } else { entry.link()? };
        network.add_link(from, to, link.clone())?;
        if document.directed == Some(false) {
            if let Some(road) = &mut link.road {
                road.id.iter_mut().for_each(|id| id.push_str(BACK));
                road.shape.reverse();
            }
            network.add_link(to, from, link)?;
        }
        Ok(())
    })?;
    if network.link_count() == 0 {
        return Err(error!("there are no links"));
    }
    if is_from_osm {
        network.units = Units { seconds: Some(60.0), metres: Some(1000.0), epsg: None };
    }
    network.units.epsg = document.graph.text("crs").map(|crs| match crs.to_lowercase().as_str() {
        "wgs84" => WGS_84,
        code => code.trim_start_matches("epsg:").parse().unwrap_or(0),
    });
    Ok(Roads { network, ..Roads::default() })
}

fn each(
    kind: &str,
    entries: &[Attributes],
    mut add: impl FnMut(&Attributes) -> Result<()>,
) -> Result<()> {
    entries.iter().zip(1..).try_for_each(|(entry, row)| {
        add(entry).map_err(|cause| error!("{kind} {row} of {}: {cause}", entries.len()))
    })
}

/// A value as text. A list, which OSMnx makes when it joins ways, is written as OpenStreetMap does.
fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Array(parts) => parts.iter().map(words).collect::<Vec<_>>().join(";"),
        Value::Number(value) if value.is_f64() => value.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

impl Attributes {
    fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| !value.is_null())
    }

    fn text(&self, key: &str) -> Option<String> {
        self.has(key).then(|| words(&self.0[key]))
    }

    fn name(&self, keys: &[&str]) -> Result<String> {
        let name = keys.iter().find_map(|key| self.text(key));
        name.ok_or_else(|| error!("`{}` is missing or NaN", keys[0]))
    }

    /// A number that may be left out, but may not be NaN.
    fn number(&self, key: &str) -> Result<Option<f64>> {
        let parse = |value: &Value| match value {
            Value::Null => Err(error!("{key} must be a finite number, but is NaN")),
            Value::Number(value) => Ok(value.as_f64().unwrap_or_default()),
            other => number(key, &words(other)),
        };
        self.0.get(key).map(parse).transpose()
    }

    /// A number for which NaN means that it is not known.
    fn known(&self, key: &str) -> Result<Option<f64>> {
        self.has(key).then(|| positive(key, self.required(key)?)).transpose()
    }

    fn required(&self, key: &str) -> Result<f64> {
        self.number(key)?.ok_or_else(|| error!("`{key}` is missing"))
    }

    fn states_delay(&self) -> bool {
        self.has("delay") || self.has("free_flow_time")
    }

    fn road(&self) -> Result<Road> {
        let points = self.0.get("geometry").filter(|points| !points.is_null());
        let points = points.map(|points| {
            Vec::<[f64; 2]>::deserialize(points)
                .map_err(|_| unexpected("geometry", "a list of points", &words(points)))
        });
        let points = points.transpose()?.unwrap_or_default();
        let ways = self.text("osmid").unwrap_or_default();
        Ok(Road {
            id: self.text("link_id"),
            name: self.text("name").unwrap_or_default(),
            shape: points.get(1..points.len().saturating_sub(1)).unwrap_or_default().into(),
            ways: ways.split(';').filter_map(|way| way.parse().ok()).collect(),
            ..Road::default()
        })
    }

    fn link(&self) -> Result<Link> {
        let delay = match self.text("delay") {
            Some(_) if self.has("free_flow_time") => {
                return Err(error!("give either a delay or a free_flow_time, not both"));
            }
            Some(formula) => Delay::Polynomial(formula.parse()?),
            None if self.0.contains_key("free_flow_time") => Delay::Bpr(Bpr::new(
                self.required("free_flow_time")?,
                self.required("capacity")?,
                self.number("b")?.unwrap_or(Bpr::USUAL_B),
                self.number("power")?.unwrap_or(Bpr::USUAL_POWER),
            )?),
            None => {
                return Err(Error::new(
                    "its delay is missing or NaN; give a delay such as \"2x + 1\", or a free_flow_time and a capacity, or OpenStreetMap's highway and length",
                ));
            }
        };
        let road = Road { lanes: self.known("lanes")?, ..self.road()? };
        Ok(Link {
            delay,
            length: self.number("length")?.unwrap_or(0.0),
            toll: self.number("toll")?.unwrap_or(0.0),
            road: (road != Road::default()).then(|| Box::new(road)),
        })
    }

    /// Times come out in minutes and lengths in kilometres, as they do from OpenStreetMap's files.
    fn tagged_link(&self, classes: &Classes) -> Result<Link> {
        let highway = self.text("highway").unwrap_or_default();
        let class = highway.split(';').find_map(|name| classes.get(name)).ok_or_else(|| {
            error!(
                "cars do not use a highway of the kind {highway:?}; keep only roads, as OSMnx does with network_type=\"drive\""
            )
        })?;
        // The graph has settled which way this link runs. The tags only say how it shares its lanes.
        let is_one_way = self
            .text("oneway")
            .is_some_and(|text| ["true", "yes", "1", "-1"].contains(&text.to_lowercase().as_str()));
        let [lanes, limit] = ["lanes", "maxspeed"].map(|key| self.text(key).unwrap_or_default());
        let oneway = if is_one_way { "yes" } else { "no" };
        let tags = [("oneway", oneway), ("lanes", &lanes), ("maxspeed", &limit)];
        let tagged = Tags(&tags).directions().ok().and_then(|[forward, _]| forward);
        let speed = self.known("speed_kph")?.or(tagged.and_then(|tagged| tagged.speed));
        let (lanes, capacity) = (tagged.and_then(|tagged| tagged.lanes), self.known("capacity")?);
        let defaulted = [lanes, speed, capacity].map(|value| f64::from(value.is_none()));

        let (lanes, length) = (lanes.unwrap_or(class.lanes), self.required("length")? / 1000.0);
        let per_lane = capacity.map_or(class.capacity, |capacity| capacity / lanes);
        let class = Class { capacity: per_lane, ..class };
        let road = Road { class: class.name.into(), lanes: Some(lanes), defaulted, ..self.road()? };
        Ok(Link {
            delay: class.delay(length, speed.unwrap_or(class.speed), lanes)?,
            length,
            toll: 0.0,
            road: Some(Box::new(road)),
        })
    }
}
