//! What the writers of networks have in common.

use std::collections::BTreeSet;

use super::load::Model;
use super::{geojson, gmns, tntp};
use crate::io::table::Table;
use crate::model::delay::Bpr;
use crate::model::network::{LinkId, Network, NodeId};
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

/// A network in another format.
#[derive(Debug, Default)]
pub struct Export {
    /// CSV files, each with its name without `.csv`.
    pub tables: Vec<(&'static str, Table)>,
    /// Other files, each with its name.
    pub files: Vec<(String, Vec<u8>)>,
    /// What the user should know, though it is no error.
    pub warnings: Vec<String>,
}

/// Writes a model in a format.
pub fn export(model: &Model, format: ExportFormat) -> Result<Export> {
    match format {
        ExportFormat::Tntp => tntp::write(model),
        ExportFormat::Gmns => gmns::write(model),
        ExportFormat::Geojson => geojson::export(model),
    }
    .map_err(|error| error.in_file(&model.provenance.network.path))
}

pub(super) fn bpr_of(network: &Network, link: LinkId) -> Result<Bpr> {
    network.graph()[link].delay.as_bpr().ok_or_else(|| {
        error!(
            "the delay of {} is no BPR curve, and this format holds no other kind",
            network.describe(link)
        )
    })
}

/// The network's zones, and every other node where trips start or end.
pub(super) fn zones_of(model: &Model) -> BTreeSet<NodeId> {
    let cells = model.demand.iter().flat_map(|demand| demand.all_cells());
    cells.flat_map(|cell| [cell.origin, cell.destination]).chain(model.network.zones()).collect()
}
