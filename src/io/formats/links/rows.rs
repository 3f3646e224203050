//! Reads the rows of a table of links.

use rustc_hash::FxHashMap;

use super::columns::{Columns, Context, DirectionColumn};
use super::link_row::{Direction, LinkRow, Values};
use super::shapes::{self, Line};
use crate::io::formats::classes::{Class, is_closed_to_cars};
use crate::io::formats::osm::{Access, Tags, listed};
use crate::io::formats::roads::{CLOSED, Roads};
use crate::io::formats::table::{Row, Table};
use crate::io::formats::text::unexpected;
use crate::io::formats::zones::is_connector;
use crate::model::network::units::{SPEED, size_of};
use crate::model::network::{Network, NodeId, Road};
use crate::support::error::{Result, error, positive};

/// What a facility type stands for.
#[derive(Clone)]
struct Facility {
    name: String,
    class: Class,
    is_connector: bool,
    is_closed: bool,
}

/// The rows that cars may use. Without columns for the ends, each line of a feature is a row, and
/// has no ends yet.
pub fn read(
    table: &Table,
    columns: &Columns,
    context: &Context,
    Roads { network, import, .. }: &mut Roads,
) -> Result<Vec<LinkRow>> {
    // The few distinct facility types and lists of uses are each worked out once.
    let (mut facilities, mut uses) = (FxHashMap::default(), FxHashMap::default());
    let (mut rows, mut count) = (Vec::new(), 0);
    table.for_each_row(|row| {
        count += 1;
        let ends = match columns.ends {
            Some([from, to]) => {
                [node(row.id(from)?, context, network)?, node(row.id(to)?, context, network)?]
            }
            None => [NodeId::end(); 2],
        };
        let (kind, list) = (row.words(columns.facility), row.words(columns.uses));
        if !facilities.contains_key(kind) {
            let name = listed(kind);
            // A layer of all OpenStreetMap's lines has rivers and railways too.
            let is_closed = is_closed_to_cars(&name) || (columns.has_highway && name.is_empty());
            let class = if columns.has_highway {
                context.classes.of_highway(&name)
            } else {
                context.classes.like(&name)
            };
            let facility = Facility { is_connector: is_connector(&name), class, is_closed, name };
            facilities.insert(kind.to_owned(), facility);
        }
        if !uses.contains_key(list) {
            uses.insert(list.to_owned(), context.uses.allow_cars(list)?);
        }
        let facility = &facilities[kind];
        let is_open = uses[list] && !(facility.is_closed && list.is_empty());
        let Some(mut link) =
            is_open.then(|| link(row, columns, facility, ends)).transpose()?.flatten()
        else {
            import.drop_count(CLOSED, 1);
            return Ok(());
        };
        link.number = count;
        link.road.id.get_or_insert_with(|| count.to_string());
        let with_shape =
            |shape, link: LinkRow| LinkRow { road: Road { shape, ..link.road }, ..link };
        match context.lines.map(|lines| &lines[row.line - 1][..]) {
            None => rows.push(with_shape(shape(row, columns, context)?, link)),
            Some(lines) if columns.ends.is_some() => rows.push(with_shape(lines.concat(), link)),
            Some([]) => import.drop_count("features that are no lines", 1),
            Some(lines) => {
                rows.extend(lines.iter().map(|line| with_shape(line.clone(), link.clone())))
            }
        }
        Ok(())
    })?;
    Ok(rows)
}

fn node(name: &str, context: &Context, network: &mut Network) -> Result<NodeId> {
    if context.has_all_nodes {
        let unknown = || error!("unknown node {name:?}: node.csv does not list it");
        return network.find_node(name).ok_or_else(unknown);
    }
    network.add_node(name)
}

fn shape(row: &Row, columns: &Columns, context: &Context) -> Result<Line> {
    let mut shape = match row.words(columns.geometry) {
        "" => context.shapes.get(row.words(columns.geometry_id)).cloned().unwrap_or_default(),
        text => shapes::parse(text)?,
    };
    if row.words(columns.dir_flag).starts_with("-1") {
        shape.reverse();
    }
    Ok(shape)
}

/// The link in a row, unless its tags close it to cars.
fn link(
    row: &Row,
    columns: &Columns,
    facility: &Facility,
    ends: [NodeId; 2],
) -> Result<Option<LinkRow>> {
    let values = |side: usize| {
        let speed = columns.speed.columns[side];
        // A speed such as `25 mph` has a unit of its own.
        let text = Some(row.words(speed)).filter(|text| text.ends_with('h'));
        let limit = text.map(|text| size_of(SPEED, text)).transpose()?.map(|speed| 3.6 * speed);
        Ok(Values {
            length: row.amount(columns.length.columns[side])?,
            time: row.amount(columns.time.columns[side])?,
            speed: row.amount(speed.filter(|_| limit.is_none()))?,
            limit,
            lanes: row.amount(columns.lanes[side])?,
            capacity: row.amount(columns.capacity[side])?,
            link_capacity: row.amount(columns.link_capacity[side])?,
            toll: row.amount(columns.toll[side])?.unwrap_or(0.0),
        })
    };
    let stated = direction(row, columns)?;
    // Nodes that only the lines imply come from a map, where a line is a road with two sides.
    let is_two_way = columns.ends.is_none() || columns.tags.is_some();
    let mut direction =
        stated.unwrap_or(if is_two_way { Direction::Both } else { Direction::Forward });
    let along = values(0)?;
    let mut sides = [along, if direction == Direction::Forward { along } else { values(1)? }];
    let mut is_destination_only = false;
    if let Some(tags) = &columns.tags {
        let texts: Vec<_> = tags.iter().map(|tag| listed(row.words(Some(tag.1)))).collect();
        let tags = tags.iter().zip(&texts).map(|(tag, text)| (tag.0, text.as_str()));
        let tags = tags.filter(|tag| !tag.1.is_empty()).chain([("highway", &*facility.name)]);
        let others = row.words(columns.other_tags).trim_matches('"').split("\",\"");
        let tags: Vec<_> = tags.chain(others.filter_map(|tag| tag.split_once("\"=>\""))).collect();
        let tagged = match stated {
            Some(direction) => {
                let along = Tags(&tags).along(direction != Direction::Both);
                let along = Some(along).filter(|along| along.access != Access::Closed);
                [along.clone(), along]
            }
            None => Tags(&tags).directions().unwrap_or_default(),
        };
        direction = match (&tagged, stated) {
            ([None, None], _) => return Ok(None),
            (_, Some(direction)) => direction,
            ([Some(_), Some(_)], _) => Direction::Both,
            ([Some(_), None], _) => Direction::Forward,
            ([None, Some(_)], _) => Direction::Backward,
        };
        is_destination_only =
            tagged.iter().flatten().any(|side| side.access == Access::Destination);
        for (side, tagged) in sides.iter_mut().zip(tagged) {
            side.lanes = tagged.as_ref().and_then(|tagged| tagged.lanes);
            side.limit = side.limit.or(tagged.and_then(|tagged| tagged.speed));
        }
    }
    let (b, power) = (row.amount(columns.b)?, row.amount(columns.power)?);
    let class = facility.class;
    let peak_factor = row.amount(columns.peak_factor)?.map(|factor| positive("vdf_plf", factor));
    let ways = row.words(columns.ways).split([' ', ';', ',', '[', ']']);
    Ok(Some(LinkRow {
        line: row.line,
        number: 0,
        ends,
        direction,
        sides,
        class: Class { b: b.unwrap_or(class.b), power: power.unwrap_or(class.power), ..class },
        has_own_b: b.is_some(),
        peak_factor: peak_factor.transpose()?.unwrap_or(1.0),
        is_connector: facility.is_connector,
        road: Road {
            id: row.given(columns.id).map(|id| row.id(id).map(String::from)).transpose()?,
            name: row.words(columns.name).into(),
            class: facility.name.clone(),
            is_destination_only,
            ways: ways.filter_map(|id| id.parse().ok()).collect(),
            ..Road::default()
        },
    }))
}

/// Which way a link runs, if its row says.
fn direction(row: &Row, columns: &Columns) -> Result<Option<Direction>> {
    use Direction::{Backward, Both, Forward};
    let (column, expected) = match columns.direction {
        Some(DirectionColumn::OneWay(column)) => (column, "yes, no, -1, F, T or B"),
        Some(DirectionColumn::Sign(column)) => (column, "1, -1, or 0 for both ways"),
        Some(DirectionColumn::Directed(column)) => {
            return Ok(row.flag(Some(column))?.map(|is_one| if is_one { Forward } else { Both }));
        }
        // Where there is no `directed`, DTALite's `dir_flag` marks a two-way link with 0 or 2.
        None => {
            let is_two_way = matches!(row.words(columns.dir_flag), "0" | "0.0" | "2");
            return Ok(is_two_way.then_some(Both));
        }
    };
    let cell = row.words(Some(column));
    Ok(Some(match cell.trim_end_matches(".0").to_lowercase().as_str() {
        "" => return Ok(None),
        "1" | "yes" | "true" | "y" | "f" | "ft" | "ab" => Forward,
        "-1" | "reverse" | "t" | "tf" | "ba" => Backward,
        "0" | "no" | "false" | "b" | "both" | "alternating" | "reversible" => Both,
        _ => return Err(unexpected(column.name, expected, cell)),
    }))
}
