//! Roads as the lines of a GIS layer, whose attributes are a table of links.

mod features;
mod geojson;
mod geopackage;
mod shapefile;

use super::classes::Classes;
use super::format::Format;
use super::links::{self, Context};
use super::notes::Notes;
use super::roads::Roads;
use super::source::NetworkSource;
use super::table::{Sheet, Table};
use super::text::parse_file;
use crate::support::error::{Result, error};

pub fn read(
    source: &NetworkSource,
    format: Format,
    classes: &Classes,
    notes: &mut Notes,
) -> Result<Roads> {
    let path = &source.path;
    let layer = match format {
        Format::Shapefile => shapefile::read(path, source.epsg.is_some(), notes)?,
        Format::GeoPackage => geopackage::read(source, notes)?,
        _ => parse_file(path, geojson::read)?,
    };
    if layer.lines.iter().all(Vec::is_empty) {
        return Err(error!("the layer has no lines, so it holds no roads"));
    }
    let mut context = Context { lines: Some(&layer.lines), ..Context::new(source, classes)? };
    context.units.epsg = context.units.epsg.or(layer.epsg);
    let (table, mut roads) =
        (Table::new(Sheet::Records(&layer.attributes), &[])?, Roads::default());
    links::read(&table, &context, &mut roads, &mut |text| notes.warn(path, text))?;
    notes.unused(path, "attributes", table.unused());
    Ok(roads)
}
