//! The General Modeling Network Specification: a folder of tables. Times come out in minutes.

mod config;
mod links;
mod movements;
mod nodes;
mod write;

use std::path::{Path, PathBuf};

pub use links::BACK;
pub use write::write;

use super::classes::Classes;
use super::roads::Roads;
use super::source::NetworkSource;
use super::text::{find_file, parse_file};
use crate::support::error::{Result, error};
use config::Config;

const TABLES: [&str; 7] =
    ["config", "node", "link", "geometry", "use_group", "movement", "banned_path"];

/// The folder, given it or one of its tables.
pub fn folder_of(path: &Path) -> &Path {
    if path.is_dir() { path } else { path.parent().unwrap_or(path) }
}

pub fn table_in(folder: &Path, table: &str) -> Option<PathBuf> {
    find_file(folder, &[format!("{table}.csv"), format!("{table}s.csv")])
}

/// The tables that make up the network.
pub fn files(path: &Path) -> Vec<PathBuf> {
    TABLES.iter().filter_map(|table| table_in(folder_of(path), table)).collect()
}

pub fn read(
    source: &NetworkSource,
    classes: &Classes,
    warn: &mut impl FnMut(String),
) -> Result<Roads> {
    let folder = folder_of(&source.path);
    let required = |table| {
        table_in(folder, table)
            .ok_or_else(|| error!("a GMNS network needs a {table}.csv").in_file(folder))
    };
    let (node_file, link_file) = (required("node")?, required("link")?);
    let config = optional(folder, "config", Config::read)?.overridden(source)?;
    let mut roads = Roads { tags: config.tags, ..Roads::default() };
    roads.network.units = config.units;
    let members = parse_file(&node_file, |text| nodes::read(text, &mut roads.network))?;
    let context = links::Context {
        config,
        classes,
        shapes: optional(folder, "geometry", links::read_shapes)?,
        car_uses: links::car_uses(&optional(folder, "use_group", links::read_use_groups)?),
    };
    parse_file(&link_file, |text| links::read(text, &context, &mut roads))?;
    members.add_zones(&mut roads.network, warn);
    optional(folder, "movement", |text| {
        movements::read_movements(text, &context.car_uses, &mut roads.network)
    })?;
    optional(folder, "banned_path", |text| movements::read_banned_paths(text, &mut roads.network))?;
    Ok(roads)
}

fn optional<T: Default>(
    folder: &Path,
    table: &str,
    parse: impl FnOnce(&str) -> Result<T>,
) -> Result<T> {
    table_in(folder, table).map_or_else(|| Ok(T::default()), |path| parse_file(&path, parse))
}
