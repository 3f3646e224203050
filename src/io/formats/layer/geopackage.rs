//! A GeoPackage: an SQLite database with a table per layer.

use geozero::ToGeo;
use geozero::wkb::GpkgWkb;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::features::{Layer, lines_of};
use crate::io::formats::notes::{Notes, unsettled};
use crate::io::formats::source::NetworkSource;
use crate::support::error::{Error, Result, error};

/// Each layer that is a table, with its column of shapes, their kind, and their coordinate system.
const LAYERS: &str = "SELECT table_name, column_name, upper(geometry_type_name), \
    CASE WHEN upper(organization) = 'EPSG' THEN organization_coordsys_id END, \
    coalesce(definition, 'undefined') \
    FROM gpkg_geometry_columns LEFT JOIN gpkg_spatial_ref_sys USING (srs_id) \
    WHERE table_name COLLATE NOCASE IN (SELECT name FROM sqlite_master WHERE type = 'table') \
    ORDER BY table_name";

struct Listed {
    name: String,
    column: String,
    kind: String,
    epsg: Option<u32>,
    definition: String,
}

fn broken(cause: impl std::fmt::Display) -> Error {
    error!("this is not a whole GeoPackage: {cause}")
}

pub fn read(source: &NetworkSource, notes: &mut Notes) -> Result<Layer> {
    let database = Connection::open_with_flags(&source.path, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .map_err(broken)?;
    let all = list(&database).map_err(broken)?;
    let is_wanted = |layer: &&Listed| match &source.layer {
        Some(name) => layer.name == *name,
        None => layer.kind.contains("LINESTRING") || layer.kind == "GEOMETRY",
    };
    let chosen = match all.iter().filter(is_wanted).collect::<Vec<_>>()[..] {
        [only] => only,
        _ => {
            let names: Vec<_> = all.iter().map(|layer| layer.name.as_str()).collect();
            let doubt =
                format!("cannot tell which of the layers [{}] holds the roads", names.join(", "));
            return Err(unsettled(doubt, "network.layer", "NAME"));
        }
    };
    let others = all.iter().filter(|layer| layer.name != chosen.name && source.layer.is_none());
    notes.unused(&source.path, "layers", others.map(|layer| &layer.name));
    let mut layer = features(&database, chosen)?;
    layer.epsg = chosen.epsg;
    if chosen.epsg.or(source.epsg).is_none() && chosen.definition.starts_with(['P', 'G']) {
        layer.unproject(&chosen.definition)?;
    }
    Ok(layer)
}

fn list(database: &Connection) -> rusqlite::Result<Vec<Listed>> {
    let listed = |row: &rusqlite::Row| {
        let (name, column, kind, epsg, definition) = row.try_into()?;
        Ok(Listed { name, column, kind, epsg, definition })
    };
    database.prepare(LAYERS)?.query_map([], listed)?.collect()
}

fn features(database: &Connection, listed: &Listed) -> Result<Layer> {
    // A statement's own names for its columns would panic where a damaged one is no text.
    let mut names = database.prepare("SELECT name FROM pragma_table_xinfo(?1)").map_err(broken)?;
    let names = names.query_map([&listed.name], |row| row.get::<_, String>(0));
    names.and_then(|mut names| names.try_for_each(|name| name.map(drop))).map_err(broken)?;
    let query = format!("SELECT * FROM \"{}\"", listed.name.replace('"', "\"\""));
    let mut statement = database.prepare(&query).map_err(broken)?;
    let shapes = statement.column_index(&listed.column).map_err(broken)?;
    let others: Vec<_> = (0..statement.column_count()).filter(|&column| column != shapes).collect();
    let mut layer = Layer::new(
        others.iter().filter_map(|&column| statement.column_name(column).ok()).collect(),
    );
    let mut rows = statement.query([]).map_err(broken)?;
    while let Some(row) = rows.next().map_err(broken)? {
        let text = |&column: &usize| match row.get_ref(column) {
            Ok(ValueRef::Integer(number)) => number.to_string(),
            Ok(ValueRef::Real(number)) => number.to_string(),
            Ok(ValueRef::Text(bytes)) => String::from_utf8_lossy(bytes).into(),
            _ => String::new(),
        };
        let lines = match row.get_ref(shapes) {
            Ok(ValueRef::Blob(bytes)) => lines_of(GpkgWkb(bytes).to_geo().map_err(broken)?),
            _ => Vec::new(),
        };
        layer.add(others.iter().map(text).collect(), lines);
    }
    Ok(layer)
}
