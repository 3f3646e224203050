//! What the writers of networks have in common.

use std::collections::BTreeSet;

use crate::io::formats::model::Model;
use crate::io::table::Table;
use crate::model::delay::Bpr;
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::{Result, error};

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
