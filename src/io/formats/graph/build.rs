//! Turns a graph into roads. A link states its delay, or has OpenStreetMap's tags as OSMnx keeps them.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use super::document::{Attributes, Document, Keys, words};
use crate::io::formats::classes::{Class, Classes, is_closed_to_cars};
use crate::io::formats::links::parse_line;
use crate::io::formats::notes::Notes;
use crate::io::formats::osm::Tags;
use crate::io::formats::roads::{BACK, CLOSED, Roads};
use crate::io::formats::text::unexpected;
use crate::io::formats::vocabulary::{self as names, Names};
use crate::model::delay::{Bpr, Delay};
use crate::model::network::units::Units;
use crate::model::network::{Link, Road, crs};
use crate::support::error::{Error, Result, error};

/// What OSMnx adds to nodes and to links, and changes no result.
const HARMLESS: Names = "osmid street_count highway ref geometry lon lat elevation junction railway \
    label key reversed bridge tunnel width service landuse est_width area grade grade_abs bearing \
    travel_time u v source target";

/// The key that holds each of a link's quantities.
struct LinkKeys<'a> {
    ends: [&'a str; 2],
    id: &'a str,
    name: &'a str,
    geometry: &'a str,
    ways: &'a str,
    length: &'a str,
    lanes: &'a str,
    capacity: &'a str,
    toll: &'a str,
    /// Links that state their delay have these three.
    curve: [&'a str; 3],
}

pub fn roads(
    document: Document,
    classes: &Classes,
    path: &Path,
    notes: &mut Notes,
) -> Result<Roads> {
    let mut roads = Roads::default();
    let mut keys = Keys::of(&document.nodes);
    let [id, x, y] = ["id node_id osmid", "x x_coord lon longitude", "y y_coord lat latitude"]
        .map(|names| keys.take(names));
    let passable = keys.take("passable");
    each("node", &document.nodes, |node| {
        let network = &mut roads.network;
        let id = network.add_node(&node.name(id)?)?;
        if node.is_true(passable) == Some(false) {
            network.forbid_passing(id);
        }
        if !node.has(x) && !node.has(y) {
            return Ok(());
        }
        network.place(id, [node.required(x)?, node.required(y)?])
    })?;
    notes.unused(path, "attributes of nodes", keys.unused(HARMLESS));

    let mut keys = Keys::of(&document.links);
    let [delay, directed, _] = ["delay", "directed", "highway"].map(|names| keys.take(names));
    let states_delay = |link: &Attributes| link.has(delay) || link.has("free_flow_time");
    let is_tagged = |link: &Attributes| link.has("highway") && !states_delay(link);
    let is_from_osm = document.links.iter().any(is_tagged);
    let own = LinkKeys::take(&mut keys, is_from_osm);
    let stranded = stranded_nodes(&document.links, &own);
    each("link", &document.links, |entry| {
        if is_from_osm && !is_tagged(entry) {
            return Err(error!("either every link states its delay, or none does"));
        }
        let (network, ends) =
            (&mut roads.network, [entry.name(own.ends[0])?, entry.name(own.ends[1])?]);
        let (from, to) = (network.add_node(&ends[0])?, network.add_node(&ends[1])?);
        if is_from_osm
            && is_closed(entry)
            && !(is_busway(entry) && ends.iter().any(|end| stranded.contains(end)))
        {
            roads.import.drop_count(CLOSED, 1);
            return Ok(());
        }
        let mut link =
            if is_from_osm { own.tagged_link(entry, classes)? } else { own.link(entry, delay)? };
        let is_two_way = entry.is_true(directed).or(document.directed) == Some(false);
        // An undirected graph from OSMnx may have lost the way that its one-way streets run.
        if is_from_osm && is_two_way && entry.is_true("oneway") == Some(true) {
            return Err(error!(
                "it is a one-way street, but the graph is undirected; save the directed graph"
            ));
        }
        network.add_link(from, to, link.clone())?;
        if is_two_way {
            if let Some(road) = &mut link.road {
                road.id.iter_mut().for_each(|id| id.push_str(BACK));
                road.shape.reverse();
            }
            network.add_link(to, from, link)?;
        }
        Ok(())
    })?;
    notes.unused(path, "attributes of links", keys.unused(HARMLESS));
    if roads.network.link_count() == 0 {
        let hint = "; cars do not use these kinds of highway, so keep only roads, as OSMnx does with network_type=\"drive\"";
        return Err(error!("there are no links{}", if is_from_osm { hint } else { "" }));
    }
    if !stranded.is_empty() && is_from_osm {
        notes.warn(
            path,
            format!(
                "{} nodes have no road but a busway, so cars may use those busways",
                stranded.len()
            ),
        );
    }
    if is_from_osm {
        roads.network.units = Units { seconds: Some(60.0), metres: Some(1000.0), epsg: None };
    }
    roads.network.units.epsg =
        document.graph.text("crs").map(|name| crs::code_of(name.trim_end_matches(" +no_defs")));
    Ok(roads)
}

fn is_closed(link: &Attributes) -> bool {
    link.text("highway").is_some_and(|kinds| is_closed_to_cars(&kinds))
}

fn is_busway(link: &Attributes) -> bool {
    link.text("highway").is_some_and(|kinds| kinds.contains("busway"))
}

/// The nodes that only busways reach. OSMnx counts those as roads, so trips may be placed there.
fn stranded_nodes(links: &[Attributes], keys: &LinkKeys) -> FxHashSet<String> {
    let ends = |link: &Attributes| keys.ends.map(|key| link.text(key).unwrap_or_default());
    let mut stranded: FxHashSet<_> =
        links.iter().filter(|link| is_busway(link)).flat_map(ends).collect();
    if !stranded.is_empty() {
        links
            .iter()
            .filter(|link| !is_closed(link))
            .flat_map(ends)
            .for_each(|end| _ = stranded.remove(&end));
    }
    stranded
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

impl<'a> LinkKeys<'a> {
    fn take(keys: &mut Keys<'a>, is_from_osm: bool) -> Self {
        // `from` and `to` come first, since Python puts a graph's own nodes there.
        let ends = [("from", names::FROM), ("to", names::TO)]
            .map(|(usual, others)| keys.find(usual).or_else(|| keys.find(others)).unwrap_or(usual));
        let mut curve = [""; 3];
        if is_from_osm {
            ["oneway", "maxspeed", "speed_kph"].into_iter().for_each(|name| _ = keys.take(name));
        } else {
            curve = [names::TIME, names::B, names::POWER].map(|names| keys.take(names));
        }
        Self {
            ends,
            id: keys.take("link_id"),
            name: keys.take(names::NAME),
            geometry: keys.take(names::GEOMETRY),
            ways: keys.take(names::WAYS),
            length: keys.take(names::LENGTH),
            lanes: keys.take(names::LANES),
            capacity: keys.take(names::CAPACITY),
            toll: keys.take(names::TOLL),
            curve,
        }
    }

    fn road(&self, entry: &Attributes) -> Result<Road> {
        let points = match entry.get(self.geometry) {
            None => Vec::new(),
            Some(Value::String(text)) => parse_line(text)?,
            Some(points) => Vec::deserialize(points)
                .map_err(|_| unexpected("geometry", "a list of points", &words(points)))?,
        };
        let ways = entry.text(self.ways).unwrap_or_default();
        Ok(Road {
            id: entry.text(self.id),
            name: entry.text(self.name).unwrap_or_default(),
            shape: points.get(1..points.len().saturating_sub(1)).unwrap_or_default().into(),
            ways: ways.split(';').filter_map(|way| way.parse().ok()).collect(),
            ..Road::default()
        })
    }

    fn link(&self, entry: &Attributes, delay: &str) -> Result<Link> {
        let [time, b, power] = self.curve;
        let delay = match entry.text(delay) {
            Some(_) if entry.has("free_flow_time") => {
                return Err(error!("give either a delay or a free_flow_time, not both"));
            }
            Some(formula) => Delay::Polynomial(formula.parse()?),
            None if entry.0.contains_key(time) => Delay::Bpr(Bpr::new(
                entry.required(time)?,
                entry.required(self.capacity)?,
                entry.number(b)?.unwrap_or(Bpr::USUAL_B),
                entry.number(power)?.unwrap_or(Bpr::USUAL_POWER),
            )?),
            None => {
                return Err(Error::new(
                    "its delay is missing or NaN; give a delay such as \"2x + 1\", or a free_flow_time and a capacity, or OpenStreetMap's highway and length",
                ));
            }
        };
        let road = Road { lanes: entry.known(self.lanes)?, ..self.road(entry)? };
        Ok(Link {
            delay,
            length: entry.number(self.length)?.unwrap_or(0.0),
            toll: entry.number(self.toll)?.unwrap_or(0.0),
            road: (road != Road::default()).then(|| Box::new(road)),
        })
    }

    /// Times come out in minutes and lengths in kilometres, as they do from OpenStreetMap's files.
    fn tagged_link(&self, entry: &Attributes, classes: &Classes) -> Result<Link> {
        let class = classes.of_highway(&entry.text("highway").unwrap_or_default());
        // The graph has settled which way this link runs. The tags only say how it shares its lanes.
        let [lanes, limit] =
            [self.lanes, "maxspeed"].map(|key| entry.text(key).unwrap_or_default());
        let tagged = Tags(&[("lanes", &lanes), ("maxspeed", &limit)])
            .along(entry.is_true("oneway") == Some(true));
        let (speed, capacity) =
            (entry.known("speed_kph")?.or(tagged.speed), entry.known(self.capacity)?);
        let defaulted = [tagged.lanes, speed, capacity].map(|value| f64::from(value.is_none()));

        let (lanes, length) =
            (tagged.lanes.unwrap_or(class.lanes), entry.required(self.length)? / 1000.0);
        let per_lane = capacity.map_or(class.capacity, |capacity| capacity / lanes);
        let class = Class { capacity: per_lane, ..class };
        let road =
            Road { class: class.name.into(), lanes: Some(lanes), defaulted, ..self.road(entry)? };
        // OpenStreetMap's own `toll` says only yes or no.
        let toll = entry.number(self.toll).ok().flatten().unwrap_or(0.0);
        let delay = class.delay(length, speed.unwrap_or(class.speed), lanes)?;
        Ok(Link { delay, length, toll, road: Some(Box::new(road)) })
    }
}
