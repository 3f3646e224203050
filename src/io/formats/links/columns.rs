//! Which column of a table of links holds what.

use rustc_hash::FxHashMap;

use super::shapes::Line;
use super::uses::Uses;
use crate::io::formats::classes::Classes;
use crate::io::formats::source::{CapacityPer, NetworkSource};
use crate::io::formats::table::{Column, Table};
use crate::io::formats::vocabulary::{self as names, Names};
use crate::model::network::units::{self, Kind, Units};
use crate::support::error::Result;

/// Columns that describe a link, or hold another program's results, and change no result here.
const HARMLESS: &str = "parent_link_id grade bike_facility ped_facility parking jurisdiction \
    row_width from_biway is_link link_type_name link_type free_speed_raw ref_volume ref_cost \
    obs_volume key reversed ref bridge tunnel layer code width service shape_length shape_leng \
    shape_len z_order waterway aerialway railway man_made surface lit sidewalk cycleway bicycle foot";
/// OpenStreetMap's tags that bear on a car, as layers made from it have them.
const TAGS: [&str; 7] =
    ["lanes", "maxspeed", "junction", "access", "vehicle", "motor_vehicle", "motorcar"];

/// What the user and the other files say of a table of links.
pub struct Context<'a> {
    pub source: &'a NetworkSource,
    pub classes: &'a Classes,
    /// Whether GMNS's conventions hold: capacities per lane, minutes, and by default miles.
    pub is_gmns: bool,
    /// The units that are stated.
    pub units: Units,
    /// Metres a second per unit of speed, if stated.
    pub speed: Option<f64>,
    /// Whether a configuration says that the units which it leaves out are not known.
    pub has_unknown_units: bool,
    pub capacity_per: Option<CapacityPer>,
    /// Whether a table of nodes must list every end of a link.
    pub has_all_nodes: bool,
    pub uses: Uses,
    /// GMNS's shapes, by their id.
    pub shapes: FxHashMap<String, Line>,
    /// A layer's lines, per feature.
    pub lines: Option<&'a [Vec<Line>]>,
}

impl<'a> Context<'a> {
    pub fn new(source: &'a NetworkSource, classes: &'a Classes) -> Result<Self> {
        Ok(Self {
            source,
            classes,
            is_gmns: false,
            units: source.units()?,
            speed: source.speed()?,
            has_unknown_units: false,
            capacity_per: source.capacity_per,
            has_all_nodes: false,
            uses: Uses::default(),
            shapes: FxHashMap::default(),
            lines: None,
        })
    }
}

/// A column for each direction, as in `capacity_ab` and `capacity_ba`, or one for both.
pub type BySide<'a> = [Option<Column<'a>>; 2];

/// A quantity's columns, and the size of the unit that their titles state.
#[derive(Clone, Copy, Default)]
pub struct Measure<'a> {
    pub columns: BySide<'a>,
    pub unit: Option<f64>,
}

/// How a table tells one-way links from two-way ones.
#[derive(Clone, Copy)]
pub enum DirectionColumn<'a> {
    /// GMNS's: true or false.
    Directed(Column<'a>),
    /// OpenStreetMap's and Esri's words.
    OneWay(Column<'a>),
    /// TransCAD's and AequilibraE's: 1, −1, or 0 for both.
    Sign(Column<'a>),
}

pub struct Columns<'a> {
    /// Whether the table has nothing to choose defaults by: no GMNS, no map and no road classes.
    pub is_plain: bool,
    pub ends: Option<[Column<'a>; 2]>,
    pub id: Option<Column<'a>>,
    pub name: Option<Column<'a>>,
    pub direction: Option<DirectionColumn<'a>>,
    pub dir_flag: Option<Column<'a>>,
    pub geometry: Option<Column<'a>>,
    pub geometry_id: Option<Column<'a>>,
    pub facility: Option<Column<'a>>,
    /// Whether the facility is OpenStreetMap's `highway`.
    pub has_highway: bool,
    /// OpenStreetMap's tags, if the table was made from it.
    pub tags: Option<Vec<(&'static str, Column<'a>)>>,
    /// The rest of them, in the one column that GDAL writes.
    pub other_tags: Option<Column<'a>>,
    pub uses: Option<Column<'a>>,
    pub ways: Option<Column<'a>>,
    pub length: Measure<'a>,
    pub time: Measure<'a>,
    pub speed: Measure<'a>,
    pub capacity: BySide<'a>,
    /// Whether the title of `capacity` says that it is for one lane.
    pub is_per_lane: bool,
    pub link_capacity: BySide<'a>,
    /// TAPLite's peak load factor, which multiplies the capacity.
    pub peak_factor: Option<Column<'a>>,
    pub lanes: BySide<'a>,
    pub toll: BySide<'a>,
    pub b: Option<Column<'a>>,
    pub power: Option<Column<'a>>,
}

fn by_side<'a>(table: &'a Table, names: Names) -> Result<BySide<'a>> {
    let of_side = |side: &str| {
        let marked = names.split(' ').map(|name| format!("{name}_{side} {side}_{name}"));
        table.optional(&marked.collect::<Vec<_>>().join(" "))
    };
    Ok(match [of_side("ab")?, of_side("ba")?] {
        [None, None] => [table.optional(names)?; 2],
        [along, against] => [along.or(against), against.or(along)],
    })
}

/// A title that states its unit is preferred, unless the unit is stated elsewhere.
fn measure<'a>(table: &'a Table, names: Names, kind: Kind, is_stated: bool) -> Result<Measure<'a>> {
    let plain = Measure { columns: by_side(table, names)?, unit: None };
    let titled = table.with_unit(names, kind).filter(|_| !is_stated || plain.columns[0].is_none());
    Ok(titled
        .map_or(plain, |(column, size)| Measure { columns: [Some(column); 2], unit: Some(size) }))
}

impl<'a> Columns<'a> {
    pub fn of(table: &'a Table, context: &Context) -> Result<Self> {
        let is_from_osm = !context.is_gmns && (table.has(names::HIGHWAY) || table.has("maxspeed"));
        // OpenStreetMap has tags named `source` and `destination`, which are no ends.
        let is_tag = |column: &Column| {
            is_from_osm && context.lines.is_some() && column.name == "destination"
        };
        let ends = match table.has(names::FROM) && table.has(names::TO) {
            true => Some([table.column(names::FROM)?, table.column(names::TO)?]),
            false => None,
        };
        let ends = ends.filter(|[_, to]| !is_tag(to));
        // Older extracts title the column `type`.
        let highway =
            if is_from_osm { table.optional(&format!("{} type", names::HIGHWAY))? } else { None };
        let tags = TAGS.into_iter().filter(|_| is_from_osm);
        let tags =
            tags.filter_map(|key| table.optional(key).transpose().map(|found| Ok((key, found?))));
        let direction = match (table.optional("directed")?, context.is_gmns) {
            (Some(column), _) => Some(DirectionColumn::Directed(column)),
            (None, true) => None,
            (None, false) => match table.optional("oneway is_one_way")? {
                Some(column) => Some(DirectionColumn::OneWay(column)),
                None => table.optional("direction dir")?.map(DirectionColumn::Sign),
            },
        };
        let lane_capacity = by_side(table, names::LANE_CAPACITY)?;
        let is_per_lane = lane_capacity[0].is_some();
        let Units { seconds, metres, .. } = context.units;
        table.harmless(HARMLESS);
        if ends.is_some_and(|[from, _]| from.name == "from") {
            // OSMnx lists the ends of an edge twice.
            table.harmless("u v");
        }
        let facility = if highway.is_some() { highway } else { table.optional(names::FACILITY)? };
        Ok(Self {
            is_plain: !context.is_gmns && context.lines.is_none() && facility.is_none(),
            ends,
            id: table.optional(names::LINK)?,
            name: table.optional(names::NAME)?,
            direction,
            dir_flag: table.optional("dir_flag")?,
            geometry: table.optional(names::GEOMETRY)?,
            geometry_id: table.optional("geometry_id")?,
            facility,
            tags: is_from_osm.then(|| tags.collect()).transpose()?,
            has_highway: highway.is_some(),
            other_tags: table.optional("other_tags")?,
            uses: table.optional(names::USES)?,
            ways: table.optional(names::WAYS)?,
            length: measure(table, names::LENGTH, units::LENGTH, metres.is_some())?,
            time: measure(table, names::TIME, units::TIME, seconds.is_some())?,
            speed: measure(table, names::SPEED, units::SPEED, context.speed.is_some())?,
            capacity: if is_per_lane { lane_capacity } else { by_side(table, names::CAPACITY)? },
            is_per_lane,
            link_capacity: by_side(table, names::LINK_CAPACITY)?,
            peak_factor: table.optional("vdf_plf")?,
            lanes: if is_from_osm { [None; 2] } else { by_side(table, names::LANES)? },
            // OpenStreetMap's own `toll` says only yes or no.
            toll: if is_from_osm { [None; 2] } else { by_side(table, names::TOLL)? },
            // Cube calls the two ends A and B.
            b: table.optional(names::B)?.filter(|&b| ends.is_none_or(|[_, to]| b != to)),
            power: table.optional(names::POWER)?,
        })
    }
}
