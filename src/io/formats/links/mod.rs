//! A table with a row per link, whether it is GMNS's, a plain one, or a GIS layer's attributes.
//!
//! The rows are read first. Then the whole table settles what no single row can: the units, the
//! directions, and what a capacity is counted over. Only then do the rows become links.

mod build;
mod columns;
mod conventions;
mod link_row;
mod measures;
mod nodes;
mod rows;
mod shapes;
mod topology;
mod uses;

use std::path::Path;

pub use columns::Context;
pub use nodes::read as read_nodes;
pub use shapes::{Line, parse as parse_line, read as read_shapes};
pub use uses::Uses;

use super::classes::Classes;
use super::notes::Notes;
use super::roads::Roads;
use super::source::NetworkSource;
use super::table::{Table, read_sheet};
use super::text::{find_file, plain_name};
use super::vocabulary::{FROM, TO};
use super::zones::ZoneNodes;
use crate::support::error::{Result, error};
use columns::Columns;
use measures::Measures;

/// Reads a plain table of links, with the table of nodes beside it if there is one.
pub fn read_file(source: &NetworkSource, classes: &Classes, notes: &mut Notes) -> Result<Roads> {
    let (mut roads, mut zones) = (Roads::default(), ZoneNodes::default());
    let name = plain_name(&source.path);
    let names: Vec<_> = ["link", "edge"]
        .into_iter()
        .filter(|word| name.contains(word))
        .map(|word| name.replace(word, "node"))
        .collect();
    if let Some(path) = source.path.parent().and_then(|folder| find_file(folder, &names)) {
        zones = read_nodes(&path, &mut roads.network, notes)?;
    }
    let context = Context::new(source, classes)?;
    read_from(&source.path, &context, &mut roads, notes)?;
    zones.add_to(&mut roads.network, &source.path, notes);
    Ok(roads)
}

/// Adds the links in a file.
pub fn read_from(
    path: &Path,
    context: &Context,
    roads: &mut Roads,
    notes: &mut Notes,
) -> Result<()> {
    let chosen = (context.source.layer.as_deref(), "network.layer");
    read_sheet(
        path,
        chosen,
        |sheet| Table::new(sheet, &[FROM, TO]),
        notes,
        |table, notes| {
            if let Some(layer) = chosen.0.filter(|&layer| table.sheet_name() != Some(layer)) {
                return Err(error!("there is no sheet named {layer:?}"));
            }
            read(table, context, roads, &mut |text| notes.warn(path, text))
        },
    )
}

/// Adds a table's links.
pub fn read(
    table: &Table,
    context: &Context,
    roads: &mut Roads,
    warn: &mut dyn FnMut(String),
) -> Result<()> {
    let columns = Columns::of(table, context)?;
    let mut rows = rows::read(table, &columns, context, roads)?;
    conventions::settle_zeros(&mut rows, &mut roads.import, warn);
    if rows.is_empty() {
        return Err(error!("there are no links that cars may use"));
    }
    conventions::settle_ids(&mut rows, &columns, warn);
    let network = &mut roads.network;
    if columns.ends.is_none() {
        rows = topology::join_at_shared_points(rows, network)?;
        if rows.is_empty() {
            return Err(error!(
                "every line begins and ends at one point; check the layer's coordinate system"
            ));
        }
    }
    shapes::fit_to_nodes(&mut rows, network)?;
    let measures = Measures::settle(&rows, &columns, context, network, warn)?;
    conventions::settle_directions(&mut rows, &columns, warn);
    conventions::settle_capacities(&mut rows, &columns, context, warn)?;
    build::add_links(rows, table, &columns, &measures, network, warn)
}
