//! What a job read.

use serde::{Deserialize, Serialize};

use crate::io::formats::Import;
use crate::math::vector::weighted_mean;
use crate::model::cost::CostFactors;
use crate::model::network::signal::Timing;
use crate::model::network::{Junctions, Network};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NetworkSummary {
    pub nodes: usize,
    pub links: usize,
    pub pairs: usize,
    pub banned_turns: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub junctions: Option<JunctionCounts>,
    pub toll_factor: f64,
    pub distance_factor: f64,
    pub time_unit: Option<String>,
    pub length_unit: Option<String>,
    pub epsg: Option<u32>,
    pub defaulted: Defaulted,
    #[serde(flatten)]
    pub import: Import,
}

impl NetworkSummary {
    pub(crate) fn new(
        network: &Network,
        pairs: usize,
        factors: CostFactors,
        import: &Import,
    ) -> Self {
        let lengths: Vec<_> =
            network.graph().edge_weights().map(|link| link.length.max(1e-12)).collect();
        let [lanes, speeds, capacities] = [0, 1, 2].map(|kind| {
            let parts: Vec<_> = network
                .graph()
                .edge_indices()
                .map(|link| network.road(link).defaulted[kind])
                .collect();
            weighted_mean(&parts, &lengths).min(1.0)
        });
        let [time_unit, length_unit] = network.units.names();
        Self {
            nodes: network.node_count(),
            links: network.link_count(),
            pairs,
            banned_turns: network.bans().sequences().len(),
            junctions: JunctionCounts::of(network.junctions()),
            toll_factor: factors.toll_factor,
            distance_factor: factors.distance_factor,
            time_unit,
            length_unit,
            epsg: network.units.epsg.filter(|&code| code != 0),
            defaulted: Defaulted { lanes, speeds, capacities },
            import: import.clone(),
        }
    }
}

/// The parts of the network's length on which a road class's default was used.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Defaulted {
    pub lanes: f64,
    pub speeds: f64,
    pub capacities: f64,
}

/// What a network has at its junctions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct JunctionCounts {
    pub turn_penalties: usize,
    pub turns_giving_way: usize,
    pub signals: usize,
    /// Those whose plan is a default.
    pub default_signals: usize,
}

impl JunctionCounts {
    /// None if it has nothing there.
    pub(crate) fn of(junctions: &Junctions) -> Option<Self> {
        let signals = junctions.signals();
        (!junctions.is_empty()).then(|| Self {
            turn_penalties: junctions.penalties_s().len(),
            turns_giving_way: junctions.giving_way().len(),
            signals: signals.len(),
            default_signals: signals.iter().filter(|own| own.timing == Timing::Default).count(),
        })
    }
}
