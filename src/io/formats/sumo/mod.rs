//! SUMO's `.net.xml`. Times come out in minutes, lengths in metres, capacities per hour.
//!
//! Edges become links and connections the allowed turns. The lanes inside junctions become turn
//! penalties.

mod junctions;

use rustc_hash::FxHashSet;

use super::classes::Classes;
use super::notes::Notes;
use super::roads::{CLOSED, Roads};
use super::source::NetworkSource;
use super::xml::{Element, Item, number, walk};
use crate::model::network::crs::{Projection, WGS_84};
use crate::model::network::units::Units;
use crate::model::network::{LaneUse, Link, LinkId, Network, Road, Side};
use crate::support::error::{Result, error, positive};
use junctions::JunctionReader;

struct Edge {
    ends: [String; 2],
    road: Road,
    /// From the outside in: the length and the speed of each that cars may use.
    lanes: Vec<Option<[f64; 2]>>,
}

#[derive(Default)]
struct Reader {
    roads: Roads,
    is_left_hand: bool,
    /// What was added to the projected coordinates, and their system.
    location: Option<([f64; 2], Projection)>,
    edge: Option<Edge>,
    /// Per link and lane, the links that it leads to, if cars may use it.
    lanes: Vec<Vec<Option<Vec<LinkId>>>>,
    has_connections: bool,
    junctions: JunctionReader,
}

pub fn read(source: &NetworkSource, classes: &Classes, notes: &mut Notes) -> Result<Roads> {
    let mut reader = Reader::default();
    walk(&source.path, |item| reader.visit(item, classes))?;
    let Reader { mut roads, is_left_hand, location, lanes, has_connections, junctions, .. } =
        reader;
    let network = &mut roads.network;
    if network.link_count() == 0 {
        return Err(error!("this SUMO network has no edges that the class passenger may use"));
    }
    network.units =
        Units { seconds: Some(60.0), metres: Some(1.0), epsg: location.map(|_| WGS_84) };
    if has_connections {
        add_turns(network, lanes, is_left_hand)?;
    }
    network.set_side(if is_left_hand { Side::Left } else { Side::Right });
    network.set_default_saturation();
    junctions.add_to(network, source, notes)?;
    Ok(roads)
}

fn add_turns(
    network: &mut Network,
    lanes: Vec<Vec<Option<Vec<LinkId>>>>,
    is_left_hand: bool,
) -> Result<()> {
    let mut allowed = FxHashSet::default();
    for (link, lanes) in (0..).map(LinkId::new).zip(lanes) {
        allowed.extend(lanes.iter().flatten().flatten().map(|&onto| [link, onto]));
        let mut uses: Vec<_> = lanes.into_iter().flatten().map(LaneUse::Onto).collect();
        if !is_left_hand {
            uses.reverse();
        }
        network.set_turn_lanes(link, uses);
    }
    let turns: Vec<_> =
        network.graph().node_indices().flat_map(|node| network.turns_at(node)).collect();
    turns
        .into_iter()
        .filter(|turn| !allowed.contains(turn))
        .try_for_each(|turn| network.ban(turn.into()))
}

impl Reader {
    fn visit(&mut self, item: Item, classes: &Classes) -> Result<()> {
        match item {
            Item::Start("net", net) => {
                self.is_left_hand = ["true", "1"].contains(&&*net.values(["lefthand"])?[0])
            }
            Item::Start("location", location) => {
                let [offset, definition] = location.values(["netOffset", "projParameter"])?;
                if let Some(projection) = Projection::of_definition(&definition) {
                    self.location = Some((point(&offset)?, projection));
                }
            }
            Item::Start("edge", edge) => self.edge = self.begin_edge(&edge)?,
            Item::Start("lane", lane) if self.edge.is_some() => {
                let [allow, disallow, length, speed] =
                    lane.values(["allow", "disallow", "length", "speed"])?;
                let is_open = admits_cars(&allow, &disallow);
                let values = [number("length", &length)?, number("speed", &speed)?];
                self.edge.iter_mut().for_each(|edge| {
                    edge.lanes.push((is_open && values[1] != 0.0).then_some(values))
                });
            }
            Item::Start("lane", lane) => self.junctions.add_inner_lane(&lane)?,
            Item::End("edge", _) => {
                self.edge.take().map_or(Ok(()), |edge| self.add_edge(edge, classes))?
            }
            Item::Start("junction", junction) => {
                let [id, x, y] = junction.values(["id", "x", "y"])?;
                if let Some(node) = self.roads.network.find_node(&id) {
                    let position = self.on_earth([number("x", &x)?, number("y", &y)?])?;
                    self.roads.network.place(node, position)?;
                }
            }
            Item::Start("connection", connection) => self.connect(&connection)?,
            Item::Start("tlLogic", program) => self.junctions.begin_program(&program)?,
            Item::Start("phase", phase) => self.junctions.add_phase(&phase)?,
            _ => {}
        }
        Ok(())
    }

    fn on_earth(&self, [x, y]: [f64; 2]) -> Result<[f64; 2]> {
        let Some((offset, projection)) = &self.location else { return Ok([x, y]) };
        let outside =
            || error!("the point ({x}, {y}) is outside the projection that <location> gives");
        projection.to_degrees([x - offset[0], y - offset[1]]).ok_or_else(outside)
    }

    fn begin_edge(&self, edge: &Element) -> Result<Option<Edge>> {
        let [id, from, to, function, name, kind, shape] =
            edge.values(["id", "from", "to", "function", "name", "type", "shape"])?;
        if matches!(&*function, "internal" | "crossing" | "walkingarea") {
            return Ok(None);
        }
        let points: Vec<_> = shape.split_whitespace().collect();
        let inner = points.get(1..points.len().saturating_sub(1)).unwrap_or_default();
        let road = Road {
            id: Some(id.into()),
            name: name.into(),
            // Roads with trams have types such as `highway.primary|railway.tram`.
            class: kind.split('|').next().unwrap_or_default().trim_start_matches("highway.").into(),
            shape: inner.iter().map(|text| self.on_earth(point(text)?)).collect::<Result<_>>()?,
            ..Road::default()
        };
        Ok(Some(Edge { ends: [from, to].map(String::from), road, lanes: Vec::new() }))
    }

    fn add_edge(&mut self, Edge { ends, road, lanes }: Edge, classes: &Classes) -> Result<()> {
        let Some(&[length, speed]) = lanes.iter().flatten().max_by(|a, b| a[1].total_cmp(&b[1]))
        else {
            self.roads.import.drop_count(CLOSED, 1);
            return Ok(());
        };
        let (kmh, count) = (3.6 * positive("speed", speed)?, lanes.iter().flatten().count() as f64);
        let class = classes.get(&road.class).unwrap_or_else(|| classes.by_speed(kmh));
        let road = Road { lanes: Some(count), defaulted: [0.0, 0.0, 1.0], ..road };
        let delay = class.delay(length / 1000.0, kmh, count)?;
        let network = &mut self.roads.network;
        let (from, to) = (network.add_node(&ends[0])?, network.add_node(&ends[1])?);
        network.add_link(
            from,
            to,
            Link { delay, length, toll: 0.0, road: Some(Box::new(road)) },
        )?;
        self.lanes.push(lanes.iter().map(|lane| lane.map(|_| Vec::new())).collect());
        Ok(())
    }

    fn connect(&mut self, connection: &Element) -> Result<()> {
        let [from, to, from_lane, to_lane, allow, disallow] =
            connection.values(["from", "to", "fromLane", "toLane", "allow", "disallow"])?;
        self.has_connections = true;
        let network = &self.roads.network;
        let Some((from, to)) = network.find_link(&from).zip(network.find_link(&to)) else {
            return self.junctions.add_connection(connection, None);
        };
        let (from_lane, to_lane): (usize, usize) =
            (number("fromLane", &from_lane)?, number("toLane", &to_lane)?);
        let is_open = admits_cars(&allow, &disallow)
            && matches!(self.lanes[to.index()].get(to_lane), Some(Some(_)));
        if let Some(Some(onto)) = self.lanes[from.index()].get_mut(from_lane).filter(|_| is_open) {
            onto.extend((!onto.contains(&to)).then_some(to));
            self.roads.network.check_turn([from, to])?;
            self.junctions.add_connection(connection, Some([from, to]))?;
        }
        Ok(())
    }
}

fn admits_cars(allow: &str, disallow: &str) -> bool {
    let names_cars =
        |list: &str| list.split(' ').any(|class| class == "passenger" || class == "all");
    if allow.is_empty() { !names_cars(disallow) } else { names_cars(allow) }
}

/// `x,y`, or `x,y,z`.
fn point(text: &str) -> Result<[f64; 2]> {
    let mut parts = text.split(',');
    let mut next = |name| number(name, parts.next().unwrap_or_default());
    Ok([next("x")?, next("y")?])
}
