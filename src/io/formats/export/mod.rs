//! Writes a network and its trips in another format.

mod gmns;
mod gmns_junctions;
mod omx;
mod output;

pub use omx::write_omx;
mod tntp;

pub use output::Export;

use super::geojson::write_links;
use super::model::Model;
use crate::io::table::Table;
use crate::model::network::Side;
use crate::support::error::{Result, error};

/// The formats that a network can be written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum ExportFormat {
    /// Files of links, trips and nodes.
    Tntp,
    /// A folder of tables.
    Gmns,
    /// The links as lines, for a GIS.
    Geojson,
}

/// Writes a model in a format.
pub fn export(model: &Model, format: ExportFormat) -> Result<Export> {
    match format {
        ExportFormat::Tntp => tntp::write(model),
        ExportFormat::Gmns => gmns::write(model),
        ExportFormat::Geojson => geojson(model),
    }
    .map(|mut export| {
        let junctions = model.network.junctions();
        export.warnings.extend(match format {
            _ if junctions.is_empty() => None,
            ExportFormat::Tntp => Some("TNTP has no turn penalties, signals or giving way, so those are left out; GMNS keeps them".into()),
            ExportFormat::Gmns if junctions.side() == Side::Left => {
                Some("GMNS does not say which side people drive on; read it with --drive-on left".into())
            }
            _ => None,
        });
        let has_times = model.demand.iter().any(|demand| demand.times().next().is_some());
        export.warnings.extend((has_times && format != ExportFormat::Geojson).then(|| {
            "the trips are written without their times of departure, with all periods added up".into()
        }));
        export
    })
    .map_err(|error| error.in_file(&model.provenance.network.path))
}

fn geojson(model: &Model) -> Result<Export> {
    let network = &model.network;
    if !network.is_placed() {
        return Err(error!("GeoJSON needs coordinates, and the network has none"));
    }
    let mut bytes = Vec::new();
    write_links(&mut bytes, network, &Table::of_links(network).with_roads(network), false)
        .map_err(crate::Error::new)?;
    let mut export = Export { files: vec![("links.geojson".into(), bytes)], ..Export::default() };
    if network.units.epsg.is_none_or(|code| code == 0) {
        export.warnings.push("the coordinates are in no known system, so a GIS cannot place them on the Earth; name theirs with --epsg".into());
    }
    Ok(export)
}
