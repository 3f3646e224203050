//! A table of zones: `zone_id, households, jobs`, and `external` for the vehicles that enter there.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::notes::Notes;
use super::table::read_table;
use super::vocabulary::{EXTERNAL, HOUSEHOLDS, JOBS, LAND_USE_ZONE, POPULATION};
use crate::calibration::land_use::{Zone, external_stations};
use crate::model::network::Network;
use crate::support::error::{Result, error};

const PERSONS_PER_HOUSEHOLD: f64 = 2.4;

/// Zones that are still as their file names them.
pub struct ZoneTable {
    path: PathBuf,
    /// By name: its line, its households and jobs, and the vehicles that enter.
    rows: FxHashMap<String, (usize, [f64; 2], Option<f64>)>,
}

impl ZoneTable {
    pub fn read(path: &Path, notes: &mut Notes) -> Result<Self> {
        read_table(path, &[LAND_USE_ZONE], notes, |table, _| {
            let (id, jobs, external) =
                (table.column(LAND_USE_ZONE)?, table.optional(JOBS)?, table.optional(EXTERNAL)?);
            let (homes, per_household) = match table.optional(HOUSEHOLDS)? {
                Some(column) => (Some(column), 1.0),
                None => (table.optional(POPULATION)?, PERSONS_PER_HOUSEHOLD),
            };
            if homes.or(jobs).is_none() {
                return Err(
                    table.at_header(error!("zones need the column households, population or jobs"))
                );
            }
            let mut rows = FxHashMap::default();
            table.for_each_row(|row| {
                // A spreadsheet keeps the mark with which DOS ends a file as a row of its own.
                if row.cell(id) == "\u{1a}" {
                    return Ok(());
                }
                let sizes = [
                    row.amount(homes)?.unwrap_or(0.0) / per_household,
                    row.amount(jobs)?.unwrap_or(0.0),
                ];
                let entering = row.amount(external)?.filter(|&vehicles| vehicles > 0.0);
                match rows.insert(row.id(id)?.to_owned(), (row.line, sizes, entering)) {
                    Some((line, ..)) => Err(error!("this zone is also on line {line}")),
                    None => Ok(()),
                }
            })?;
            if rows.values().all(|row| row.1 == [0.0; 2]) {
                return Err(error!("no zone has any households or jobs"));
            }
            Ok(Self { path: path.into(), rows })
        })
    }

    pub fn names(&self, name: &str) -> bool {
        self.rows.contains_key(name)
    }

    /// The table's zones, and the network's external stations that it leaves out.
    pub fn place(&self, network: &Network, notes: &mut Notes) -> Result<Vec<Zone>> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|(_, row)| row.0);
        let (mut zones, mut lines) = (Vec::new(), FxHashMap::default());
        for (name, &(line, [households, jobs], entering)) in rows {
            let at = |error: crate::Error| error.on_line(line).in_file(&self.path);
            let node = network
                .place_named(name)
                .map_err(|_| at(error!("the network has no zone or node {name:?}")))?;
            if households + jobs > 0.0 || entering.is_some() {
                if let Some(line) = lines.insert(node, line) {
                    return Err(at(error!("this zone has the same node as that on line {line}")));
                }
                zones.push(Zone { node, households, jobs, entering });
            }
        }
        let mut stations = external_stations(network);
        stations.retain(|station| !lines.contains_key(&station.node));
        if !stations.is_empty() {
            notes.warn(&self.path, format!(
                "the network has {} external stations with no vehicles here, so theirs start from the capacity of their roads",
                stations.len()
            ));
        }
        let is_left_out = |zone: &_| {
            !self.names(network.zone_name(*zone)) && stations.iter().all(|own| own.node != *zone)
        };
        let missing = network.zones().filter(is_left_out).map(|zone| network.zone_name(zone));
        notes.unused(&self.path, "zones of the network have no row, and so", missing);
        Ok([zones, stations].concat())
    }
}
