//! The `inspect` job: what was read, defaulted and dropped.

use std::collections::BTreeSet;

use serde::Serialize;

use super::results::summary::NetworkSummary;
use crate::io::formats::{self, DemandSource, Format, NetworkSource};
use crate::model::demand::TripCounts;
use crate::support::error::Result;

/// What a network's files hold.
#[derive(Debug, Clone, Serialize)]
pub struct Inspection {
    /// Their format.
    pub format: Format,
    /// Its size, its units, and what was defaulted and dropped.
    #[serde(flatten)]
    pub network: NetworkSummary,
    /// How many zones it has, counting every node where trips start or end.
    pub zones: usize,
    /// How many trips it has in all.
    pub trips: f64,
    /// What becomes of them.
    pub trip_counts: Option<TripCounts>,
    /// Whether they are made up.
    pub synthetic_demand: bool,
    /// What the user should know, though it is no error.
    pub warnings: Vec<String>,
}

/// Reads a network and any trips that it has. Trips without a route are counted, not refused.
pub fn inspect(network: &NetworkSource, demand: &DemandSource) -> Result<Inspection> {
    let model = formats::read(network, &DemandSource { skip_unreachable: true, ..demand.clone() })?;
    let cells = model.demand.iter().flat_map(|demand| demand.all_cells());
    let zones: BTreeSet<_> = cells
        .flat_map(|cell| [cell.origin, cell.destination])
        .chain(model.network.zones())
        .collect();
    let mut inspection = Inspection {
        format: model.provenance.format,
        network: NetworkSummary::new(&model.network, 0, model.factors, &model.provenance.import),
        zones: zones.len(),
        trips: 0.0,
        trip_counts: None,
        synthetic_demand: model.demand.as_ref().is_some_and(|demand| demand.is_synthetic()),
        warnings: model.provenance.warnings.clone(),
    };
    if model.demand.as_ref().is_some_and(|demand| !demand.pairs().is_empty()) {
        let loaded = model.into_game()?;
        let counts = loaded.game.demand().counts();
        (inspection.trips, inspection.trip_counts) = (counts.total, Some(counts));
        (inspection.network.pairs, inspection.warnings) =
            (loaded.game.demand().pairs().len(), loaded.provenance.warnings);
    }
    Ok(inspection)
}
