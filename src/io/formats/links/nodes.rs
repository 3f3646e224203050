//! A table with a row per node.

use std::path::Path;

use crate::io::formats::notes::Notes;
use crate::io::formats::table::read_table;
use crate::io::formats::vocabulary::{GEOMETRY, NODE, X, Y, ZONE};
use crate::io::formats::zones::ZoneNodes;
use crate::model::network::Network;
use crate::support::error::{Result, error};

/// Columns that describe a node, and change no result.
const HARMLESS: &str = "z_coord parent_node_id osm_node_id osm_highway intersection_id poi_id \
    activity_type is_boundary district_id wkt_coord modes link_types osm_id street_count";

/// Adds the nodes, and returns the zones that they belong to.
pub fn read(path: &Path, network: &mut Network, notes: &mut Notes) -> Result<ZoneNodes> {
    read_table(path, &[NODE], notes, |table, _| {
        let (id, zone) = (table.column(NODE)?, table.optional(ZONE)?);
        let (kind, flag) = (table.optional("node_type")?, table.optional("is_centroid")?);
        let coordinates = match (table.has(X), table.has(Y)) {
            (false, false) => None,
            _ => Some([table.column(X)?, table.column(Y)?]),
        };
        table.harmless(HARMLESS);
        coordinates.inspect(|_| table.harmless(GEOMETRY));
        let mut zones = ZoneNodes::default();
        table.for_each_row(|row| {
            let (name, count) = (row.id(id)?, network.node_count());
            let node = network.add_node(name)?;
            if network.node_count() == count {
                return Err(error!("node {name:?} is listed twice"));
            }
            let is_given = |[x, y]: &[_; 2]| row.given(Some(*x)).or(row.given(Some(*y))).is_some();
            if let Some([x, y]) = coordinates.filter(is_given) {
                network.place(node, [row.coordinate(x)?, row.coordinate(y)?])?;
            }
            let is_flagged = row.flag(flag)? == Some(true);
            if is_flagged || row.words(kind).eq_ignore_ascii_case("centroid") {
                network.forbid_passing(node);
            }
            // Zones 0 and −1 stand for none, except on a node of that very name.
            let own = row.given(zone).map(|zone| row.id(zone)).transpose()?;
            let own = own.filter(|&zone| !["0", "-1"].contains(&zone) || zone == name);
            let is_unnamed = zone.is_none() && !network.graph()[node].passable;
            own.or(is_unnamed.then_some(name)).inspect(|zone| zones.add(zone, node));
            Ok(())
        })?;
        Ok(zones)
    })
}
