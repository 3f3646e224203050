//! `link.csv`, with the shapes and the groups of uses that it refers to.

use rustc_hash::{FxHashMap, FxHashSet};
use wkt::Wkt;

use super::config::Config;
use crate::io::formats::classes::Classes;
use crate::io::formats::roads::Roads;
use crate::io::formats::table::{Column, Row, Table};
use crate::io::formats::text::unexpected;
use crate::math::vector::distance;
use crate::model::delay::{Bpr, Delay};
use crate::model::network::units::metres_between;
use crate::model::network::{Link, Network, NodeId, Road};
use crate::support::error::{Result, error, non_negative, positive};

/// Ends the id of the second direction of an undirected link.
pub const BACK: &str = ":back";
const CAR_USES: [&str; 9] =
    ["all", "auto", "automobile", "car", "cars", "sov", "drive", "motor_vehicle", "vehicle"];

type Shape = Vec<[f64; 2]>;

pub struct Context<'a> {
    pub config: Config,
    pub classes: &'a Classes,
    pub shapes: FxHashMap<String, Shape>,
    pub car_uses: CarUses,
}

/// The names of the uses, and of the groups of uses, that include ordinary cars.
pub struct CarUses(FxHashSet<String>);

impl CarUses {
    /// An empty list allows everything.
    pub fn allow(&self, list: &str) -> bool {
        let mut uses = list.split([',', ';', '|', ' ']).filter(|name| !name.is_empty()).peekable();
        uses.peek().is_none() || uses.any(|name| self.0.contains(&name.to_lowercase()))
    }
}

pub fn read_use_groups(text: &str) -> Result<Vec<[String; 2]>> {
    let table = Table::new(text, &[&["use_group"], &["uses"]])?;
    let (columns, mut groups) =
        ([table.column(&["use_group"])?, table.column(&["uses"])?], Vec::new());
    table.for_each_row(|row| {
        groups.push([row.text(columns[0])?.to_lowercase(), row.text(columns[1])?.into()]);
        Ok(())
    })?;
    Ok(groups)
}

pub fn car_uses(groups: &[[String; 2]]) -> CarUses {
    let mut uses = CarUses(CAR_USES.into_iter().map(String::from).collect());
    while let Some([group, _]) =
        groups.iter().find(|[group, members]| !uses.0.contains(group) && uses.allow(members))
    {
        uses.0.insert(group.clone());
    }
    uses
}

pub fn read_shapes(text: &str) -> Result<FxHashMap<String, Shape>> {
    let table = Table::new(text, &[&["geometry_id"], &["geometry"]])?;
    let (id, geometry, mut shapes) =
        (table.column(&["geometry_id"])?, table.column(&["geometry"])?, FxHashMap::default());
    table.for_each_row(|row| {
        shapes.insert(
            row.id(id)?.into(),
            row.given(Some(geometry))
                .map(|column| shape(row.cell(column)))
                .transpose()?
                .unwrap_or_default(),
        );
        Ok(())
    })?;
    Ok(shapes)
}

fn shape(text: &str) -> Result<Shape> {
    let is_flat = text.matches('(').count() < 1000;
    let lines = match is_flat.then(|| text.parse::<Wkt<f64>>()) {
        Some(Ok(Wkt::LineString(line))) => vec![line],
        Some(Ok(Wkt::MultiLineString(lines))) => lines.line_strings().to_vec(),
        _ => return Err(unexpected("geometry", "a LINESTRING in well-known text", text)),
    };
    Ok(lines
        .iter()
        .flat_map(|line| line.coords())
        .map(|point| [point.x, point.y])
        .filter(|[x, y]| (x + y).is_finite())
        .collect())
}

macro_rules! columns {
    ($($field:ident: $($name:literal)|+),* $(,)?) => {
        struct Columns<'a> { $($field: Option<Column<'a>>),* }

        impl<'a> Columns<'a> {
            fn of(table: &'a Table) -> Result<Self> {
                Ok(Self { $($field: table.optional(&[$($name),+])?),* })
            }
        }
    };
}

columns! {
    id: "link_id",
    name: "name",
    directed: "directed",
    geometry: "geometry",
    geometry_id: "geometry_id",
    orientation: "dir_flag",
    length: "length",
    facility: "facility_type" | "link_type_name",
    capacity: "capacity",
    speed: "free_speed",
    lanes: "lanes",
    uses: "allowed_uses" | "allowed_use",
    toll: "toll" | "vdf_toll1" | "vdf_toll",
    ways: "osm_way_ids" | "osm_way_id",
    time: "vdf_fftt1" | "vdf_fftt",
    whole_capacity: "vdf_cap1" | "vdf_cap",
    b: "vdf_alpha1" | "vdf_alpha",
    power: "vdf_beta1" | "vdf_beta",
}

pub fn read(
    text: &str,
    context: &Context,
    Roads { network, import, .. }: &mut Roads,
) -> Result<()> {
    let table = Table::new(text, &[&["from_node_id"], &["to_node_id"]])?;
    let (from, to, columns) =
        (table.column(&["from_node_id"])?, table.column(&["to_node_id"])?, Columns::of(&table)?);
    let (mut ratios, mut rows) = (Vec::new(), 0);
    table.for_each_row(|row| {
        rows += 1;
        let node = |column| {
            row.id(column).and_then(|name| {
                network
                    .find_node(name)
                    .ok_or_else(|| error!("unknown node {name:?}: node.csv does not list it"))
            })
        };
        let ends = [node(from)?, node(to)?];
        if row.given(columns.uses).is_some_and(|uses| !context.car_uses.allow(row.cell(uses))) {
            import.drop_count("links that are not open to cars", 1);
            return Ok(());
        }
        if row.amount(columns.lanes)? == Some(0.0) {
            import.drop_count("links with no lanes", 1);
            return Ok(());
        }
        let mut link = link(row, &columns, context, network, ends)?;
        if row.given(columns.time).is_none() && row.given(columns.length).is_some() {
            ratios.extend(
                span(network, &network.line(ends, &[]))
                    .map(|span| link.length / span)
                    .filter(|ratio| ratio.is_normal()),
            );
        }
        let id = row
            .given(columns.id)
            .map_or(Ok(rows.to_string()), |column| row.id(column).map(String::from))?;
        link.road.get_or_insert_default().id = Some(id.clone());
        network.add_link(ends[0], ends[1], link.clone())?;
        if !is_directed(row.given(columns.directed).map_or("", |column| row.cell(column)))? {
            let road = link.road.get_or_insert_default();
            road.id = Some(id + BACK);
            road.shape.reverse();
            network.add_link(ends[1], ends[0], link)?;
        }
        Ok(())
    })?;
    if network.link_count() == 0 {
        return Err(error!("there are no links that cars may use"));
    }
    context.config.check_lengths(ratios, network.units.epsg)
}

fn is_directed(cell: &str) -> Result<bool> {
    match cell.to_lowercase().as_str() {
        "" | "1" | "1.0" | "true" | "t" | "yes" | "y" => Ok(true),
        "0" | "0.0" | "false" | "f" | "no" | "n" => Ok(false),
        _ => Err(unexpected("directed", "true or false", cell)),
    }
}

/// The length of a line: in metres if it is in degrees, and otherwise in its own unit.
fn span(network: &Network, line: &[[f64; 2]]) -> Option<f64> {
    let step = |ends: &[[f64; 2]]| {
        if network.units.is_geographic() {
            metres_between(ends[0], ends[1])
        } else {
            distance(&ends[0], &ends[1])
        }
    };
    (line.len() > 1).then(|| line.windows(2).map(step).sum())
}

fn link(
    row: &Row,
    columns: &Columns,
    context: &Context,
    network: &Network,
    ends: [NodeId; 2],
) -> Result<Link> {
    let text = |column| row.given(column).map_or("", |column| row.cell(column));
    let mut shape = match row.given(columns.geometry) {
        Some(column) => shape(row.cell(column))?,
        None => context.shapes.get(text(columns.geometry_id)).cloned().unwrap_or_default(),
    };
    if text(columns.orientation).starts_with("-1") {
        shape.reverse();
    }
    shape.retain(|point| ends.iter().all(|&end| network.graph()[end].position != Some(*point)));

    let (class, units) = (context.classes.like(text(columns.facility)), context.config.units);
    let (lanes, speed, time) =
        (row.amount(columns.lanes)?, row.amount(columns.speed)?, row.amount(columns.time)?);
    let measured = span(network, &network.line(ends, &shape))
        .filter(|_| network.units.is_geographic())
        .zip(units.metres);
    let length = row.amount(columns.length)?.or(measured.map(|(metres, unit)| metres / unit));
    let by_speed = || {
        let (Some(length), Some(metres), Some(seconds)) = (length, units.metres, units.seconds)
        else {
            return Err(error!("a link needs VDF_fftt1, or a length in a known unit"));
        };
        let kmh = speed.map_or(Ok(class.speed), |speed| {
            positive("free_speed", speed * context.config.kmh())
        })?;
        Ok(3.6 * length * metres / kmh / seconds)
    };
    let per_lane = row.amount(columns.capacity)?;
    let whole = row.amount(columns.whole_capacity)?;
    let capacity =
        whole.unwrap_or(per_lane.unwrap_or(class.capacity) * lanes.unwrap_or(class.lanes));
    let (b, power) = (
        row.amount(columns.b)?.unwrap_or(class.b),
        row.amount(columns.power)?.unwrap_or(class.power),
    );
    let road = Road {
        turn_lanes: Vec::new(),
        id: None,
        name: row
            .given(columns.name)
            .map(|column| row.text(column))
            .transpose()?
            .unwrap_or_default()
            .into(),
        class: text(columns.facility).into(),
        lanes: lanes.or(whole.is_none().then_some(class.lanes)),
        shape,
        ways: text(columns.ways).split([' ', ';']).filter_map(|id| id.parse().ok()).collect(),
        defaulted: [lanes.or(whole), time.or(speed), whole.or(per_lane)]
            .map(|given| f64::from(given.is_none())),
    };
    Ok(Link {
        delay: Delay::Bpr(Bpr::new(time.map_or_else(by_speed, Ok)?, capacity, b, power)?),
        length: length.unwrap_or(0.0),
        toll: non_negative("toll", row.amount(columns.toll)?.unwrap_or(0.0))?,
        road: Some(Box::new(road)),
    })
}
