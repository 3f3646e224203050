//! Trips from tables and matrices, and finding their ends on the network.

mod matrix;
mod omx;
mod place;
mod tables;
mod times;
mod trip_table;

use std::path::Path;

pub use place::place;
pub use trip_table::TripTable;

use super::format::{refuse_other_text, refuse_others};
use super::notes::Notes;
use super::source::DemandSource;
use super::text::{extension, read_start};
use crate::support::error::{Result, error};

/// Reads a file of trips, unless it is in TNTP's format, which needs the network first.
pub fn read(path: &Path, source: &DemandSource, notes: &mut Notes) -> Result<Option<TripTable>> {
    refuse_others(path)?;
    let idle = |key: &str, what: &str| {
        Err(error!("--{key} (in a scenario, demand.{key}) has no effect on {what}"))
    };
    let mut read = || {
        if source.matrix.is_some()
            && !source.periods.is_empty()
            && matches!(&*extension(path), "omx" | "h5")
        {
            return idle("matrix", "a file whose matrices demand.periods names");
        }
        let extension = extension(path);
        let is_tntp = match extension.as_str() {
            "omx" | "h5" => {
                notes.files.push(path.into());
                return omx::read(path, source).map(Some);
            }
            "xlsx" | "xlsm" => false,
            _ => is_tntp(&extension, &read_start(path)?)?,
        };
        match (is_tntp, &source.matrix, &source.lookup) {
            (_, _, Some(_)) => idle("lookup", "a file that is not OMX"),
            (true, Some(_), _) => idle("matrix", "a TNTP file"),
            (true, ..) if !source.periods.is_empty() => {
                Err(error!("demand.periods has no effect on a TNTP file"))
            }
            (true, ..) => Ok(None),
            (false, ..) => tables::read(path, source, notes).map(Some),
        }
    };
    read().map_err(|error| error.in_file(path))
}

fn is_tntp(extension: &str, start: &str) -> Result<bool> {
    refuse_other_text(start)?;
    if extension == "xml" {
        return Err(error!(
            Unsupported: "wardrop does not read trips from XML, such as MATSim's plans or SUMO's routes; give a table of origins and destinations"
        ));
    }
    // A table's header may start with `Origin` too, but no number follows it.
    let is_mark = |line: &str| {
        let rest =
            line.strip_prefix("origin").map(|rest| rest.trim_matches([' ', '\t', ':', '\r']));
        line.starts_with(['<', '~']) || rest.is_some_and(|rest| rest.parse::<u64>().is_ok())
    };
    let has_marks = || start.to_lowercase().lines().take(100).map(str::trim_start).any(is_mark);
    Ok(extension == "tntp" || (!["csv", "tsv"].contains(&extension) && has_marks()))
}
