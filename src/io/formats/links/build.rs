//! Turns settled rows into links.

use super::columns::Columns;
use super::conventions::LANE_LIMIT;
use super::link_row::{Direction, LinkRow, Values};
use super::measures::Measures;
use crate::io::formats::roads::BACK;
use crate::io::formats::table::Table;
use crate::model::delay::{Bpr, Delay};
use crate::model::network::{Link, Network, Road};
use crate::support::error::{Result, error};

/// Cars an hour on a connector whose row gives no capacity. It never congests.
const CONNECTOR_CAPACITY: f64 = 100_000.0;

pub fn add_links(
    rows: Vec<LinkRow>,
    table: &Table,
    columns: &Columns,
    measures: &Measures,
    network: &mut Network,
    warn: &mut dyn FnMut(String),
) -> Result<()> {
    account_for_gaps(&rows, table, columns, warn)?;
    if let Some(row) = rows.iter().find(|row| row.road.name.contains(char::REPLACEMENT_CHARACTER)) {
        warn(format!(
            "names such as {:?} are not UTF-8, so some of their letters are lost",
            row.road.name
        ));
    }
    if let count @ 1.. = rows.iter().filter(|row| row.road.is_destination_only).count() {
        warn(format!(
            "{count} destination-only roads carry through traffic; only an OpenStreetMap file keeps it off them"
        ));
    }
    for row in rows {
        let line = row.line;
        add_row(row, measures, network).map_err(|error| table.at(line, error))?;
    }
    Ok(())
}

/// Names the values that the road classes will supply, where nothing but the table was expected to.
fn account_for_gaps(
    rows: &[LinkRow],
    table: &Table,
    columns: &Columns,
    warn: &mut dyn FnMut(String),
) -> Result<()> {
    type IsBlank = fn(&Values) -> bool;
    let needs: [(&str, IsBlank); 2] = [
        ("capacity", |side| side.capacity.or(side.link_capacity).is_none()),
        ("free_flow_time or free_speed", |side| side.time.or(side.speed).or(side.limit).is_none()),
    ];
    for (name, is_blank) in needs.into_iter().filter(|_| columns.tags.is_none()) {
        let lacks = |row: &&LinkRow| {
            !row.is_connector
                && is_blank(&row.sides[usize::from(row.direction == Direction::Backward)])
        };
        let mut lacking = rows.iter().filter(lacks);
        match lacking.next() {
            Some(row) if columns.is_plain => {
                return Err(table.at(
                    row.line,
                    error!("this link has no {name}: the column is missing or blank"),
                ));
            }
            Some(_) => warn(format!(
                "{} of {} rows have no {name}, so their road class stands in",
                1 + lacking.count(),
                rows.len()
            )),
            None => {}
        }
    }
    Ok(())
}

fn add_row(mut row: LinkRow, measures: &Measures, network: &mut Network) -> Result<()> {
    let sides = match row.direction {
        Direction::Forward => 0..1,
        Direction::Backward => 1..2,
        Direction::Both => 0..2,
    };
    for side in sides.clone() {
        let mut link = link(&row, side, measures, network)?;
        let mut road =
            if side + 1 < sides.end { row.road.clone() } else { std::mem::take(&mut row.road) };
        let [mut from, mut to] = row.ends;
        if side == 1 {
            road.shape.reverse();
            (from, to) = (to, from);
        }
        // AequilibraE gives both directions of a road one id.
        let twin = road.id.as_deref().and_then(|id| network.find_link(id));
        if twin.is_some_and(|twin| network.ends(twin) == (to, from)) && (from != to || side == 1) {
            road.id.iter_mut().for_each(|id| id.push_str(BACK));
        }
        if let Some(own) = &mut link.road {
            **own = Road { lanes: own.lanes, defaulted: own.defaulted, ..road };
        }
        network.add_link(from, to, link)?;
    }
    Ok(())
}

/// One direction of a row, with only the lanes and the defaults of its road.
fn link(row: &LinkRow, side: usize, measures: &Measures, network: &Network) -> Result<Link> {
    let (values, class) = (&row.sides[side], row.class);
    let length = measures.length(row, values, network);
    let stated = values.link_capacity.or(values.capacity);
    let lanes = values.lanes.or(values.link_capacity.is_none().then_some(class.lanes));
    let (capacity, b) = match (values.link_capacity, values.capacity) {
        (Some(whole), _) => (whole, class.b),
        (None, None) if row.is_connector && !row.has_own_b => (CONNECTOR_CAPACITY, 0.0),
        (None, per_lane) => (per_lane.unwrap_or(class.capacity) * lanes.unwrap_or(1.0), class.b),
    };
    let time = measures.time(row, values, length)?;
    let given = [
        values.lanes.or(values.link_capacity),
        values.time.or(values.speed).or(values.limit),
        stated,
    ];
    let road = Road {
        // Tables that do not know the lanes put a link's whole capacity on one.
        lanes: lanes.filter(|&lanes| lanes > 1.0 || capacity <= LANE_LIMIT),
        defaulted: given.map(|value| f64::from(value.is_none())),
        ..Road::default()
    };
    Ok(Link {
        delay: Delay::Bpr(Bpr::new(time, capacity * row.peak_factor, b, class.power)?),
        length: length.unwrap_or(0.0),
        toll: values.toll,
        road: Some(Box::new(road)),
    })
}
