//! The General Modeling Network Specification: a folder of tables. Times come out in minutes.

mod config;
mod modes;
mod movements;
mod signals;

use std::path::{Path, PathBuf};

use super::classes::Classes;
use super::links::{self, Context};
use super::notes::Notes;
use super::roads::Roads;
use super::source::NetworkSource;
use super::table::read_table;
use super::text::{extension, plain_name, read_start, table_in};
use super::vocabulary::ZONE;
use super::zones::{self, ZoneNodes};
use crate::model::network::Network;
use crate::support::error::{Result, error};

/// The starts of the names of files that hold results or observations, and are no part of a model.
const HARMLESS: &str = "link node agent trajectory route_assignment od_performance sample_ summary \
    system_performance origin_access destination_access zone_access inaccessible problematic google_maps tap_log \
    log pairs routes days replications periods trips sweep unreachable observations players rates \
    counts poi location";

/// The folder, given it or one of its tables.
pub fn folder_of(path: &Path) -> &Path {
    if path.is_dir() { path } else { path.parent().unwrap_or(path) }
}

/// The trips, unless `mode_type.csv` names others.
pub fn usual_trip_table(path: &Path) -> Option<PathBuf> {
    table_in(folder_of(path), "demand")
}

pub fn read(source: &NetworkSource, classes: &Classes, notes: &mut Notes) -> Result<Roads> {
    let (path, folder) = (&source.path, folder_of(&source.path));
    let table = |name| table_in(folder, name);
    let missing = |name| {
        let place = if folder.as_os_str().is_empty() { path } else { folder };
        error!("a GMNS network needs a {name}.csv").in_file(place)
    };
    let is_link_table = path.is_file()
        && read_start(path)?.to_lowercase().contains("from_node_id")
        && !plain_name(path).starts_with("demand");
    let link_file =
        if is_link_table { path.clone() } else { table("link").ok_or_else(|| missing("link"))? };
    let node_file = table("node");
    if node_file.is_none() && !is_link_table {
        return Err(missing("node"));
    }

    let (mut roads, mut zones) = (Roads::default(), ZoneNodes::default());
    let mut context = Context {
        is_gmns: true,
        has_all_nodes: node_file.is_some(),
        ..Context::new(source, classes)?
    };
    let mut marks_centroids = false;
    if let Some(path) = table("config") {
        marks_centroids = config::read(&path, &mut context, &mut roads.factors, notes)?;
    }
    modes::read_uses(folder, &mut context, notes)?;
    if let Some(path) = table("geometry") {
        context.shapes = links::read_shapes(&path, notes)?;
    }
    if let Some(path) = &node_file {
        zones = links::read_nodes(path, &mut roads.network, notes)?;
    }
    links::read_from(&link_file, &context, &mut roads, notes)?;

    let network = &mut roads.network;
    if let Some(path) = table("zone").filter(|path| has_column(path, "activity_nodes")) {
        zones.replace_with(read_activity_nodes(&path, network, notes)?);
    }
    let node_file = node_file.as_ref().unwrap_or(&link_file);
    zones.add_to(network, node_file, notes);
    if !marks_centroids && source.through_zones.is_none() {
        let is_taplite =
            has_column(&link_file, "vdf_plf") || has_column(&link_file, "vdf_length_mi");
        zones::close_centroids(network, is_taplite, node_file, notes);
    }
    if let Some(path) = table("movement") {
        let lanes = table("lane");
        let listed =
            movements::read(&path, lanes.as_deref(), (&context.uses, source), network, notes)?;
        if source.has_signals() {
            signals::read(folder, &listed, source, network, notes)?;
        }
    }
    if let Some(path) = table("saturation_flow") {
        network.set_default_saturation();
        signals::read_saturation_flows(&path, network, notes)?;
    }
    if let Some(path) = table("banned_path") {
        movements::read_banned_paths(&path, network, notes)?;
    }
    if let Some(path) = table("settings").filter(|path| has_column(path, config::PERIOD[0])) {
        roads.factors.demand_multiplier = config::read_period(&path, notes)?;
    }
    roads.trip_tables = match table("mode_type").filter(|path| has_column(path, "demand_file")) {
        Some(path) => modes::read_trip_tables(&path, notes)?,
        None => Vec::from_iter(usual_trip_table(path).map(|path| (path, 1.0))),
    };
    Ok(roads)
}

/// Several tools give one name to tables that have nothing in common.
fn has_column(path: &Path, name: &str) -> bool {
    read_start(path).is_ok_and(|start| start.to_lowercase().contains(name))
}

/// Path4GMNS's `zone.csv`, which lists the nodes where each zone's trips start and end.
fn read_activity_nodes(path: &Path, network: &Network, notes: &mut Notes) -> Result<ZoneNodes> {
    read_table(path, &[ZONE, "activity_nodes"], notes, |table, _| {
        let (zone, nodes) = (table.column(ZONE)?, table.optional("activity_nodes")?);
        table.harmless("bin_index x_coord y_coord geometry boundary super_zone production");
        let mut zones = ZoneNodes::default();
        table.for_each_row(|row| {
            for name in row.words(nodes).split([';', ' ']).filter(|name| !name.is_empty()) {
                zones.add(row.id(zone)?, network.node(name)?);
            }
            Ok(())
        })?;
        Ok(zones)
    })
}

/// Names the tables and settings in a network's folder that were not read. `demand.csv` is not
/// among them, since it is only passed over when the user asks for other trips.
pub fn name_unread_files(path: &Path, notes: &mut Notes) {
    let folder = folder_of(path);
    let is_unread = |file: &PathBuf| {
        let name = plain_name(file);
        // The spec's own table of zones holds only their names and outlines.
        let is_harmless = ["demand.csv", "zone.csv", "zones.csv"].contains(&name.as_str())
            || (HARMLESS.split(' ').any(|start| name.starts_with(start)) && !name.contains("_tod"));
        ["csv", "yml", "yaml", "omx"].contains(&extension(file).as_str())
            && !is_harmless
            && !notes.files.iter().any(|read| read.file_name() == file.file_name())
    };
    let files = folder.join(".").read_dir().into_iter().flatten().flatten();
    let mut unread: Vec<_> =
        files.map(|entry| entry.file_name().into()).filter(is_unread).collect();
    unread.sort();
    // A lone table of links may lie among any other files.
    if table_in(folder, "node").is_some() {
        notes.unused(path, "files", unread.iter().map(|file| file.display()));
    }
}
