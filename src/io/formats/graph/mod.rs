//! Graphs as NetworkX and OSMnx save them: node-link JSON, which is also how data frames and graphs
//! arrive from Python, and GraphML.

mod build;
mod document;
mod graphml;

use std::path::Path;

pub use document::words;

use super::classes::Classes;
use super::format::Format;
use super::notes::Notes;
use super::roads::Roads;
use super::text::parse_file;
use crate::support::error::{Error, Result, error};

pub fn read(path: &Path, format: Format, classes: &Classes, notes: &mut Notes) -> Result<Roads> {
    if format == Format::GraphMl {
        let named =
            |error: Error| Error { cause: format!("in this GraphML, {}", error.cause), ..error };
        return build::roads(graphml::read(path)?, classes, path, notes).map_err(named);
    }
    let document = parse_file(path, |text| {
        serde_json::from_str(text)
            .map_err(|cause| error!("this is not a graph in node-link JSON: {cause}"))
    })?;
    build::roads(document, classes, path, notes)
}
