//! What every reader of networks returns.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::demand::DemandBuilder;
use crate::model::network::Network;

/// Values that change costs or demand, where a file or the catalogue states them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tags {
    pub toll_factor: Option<f64>,
    pub distance_factor: Option<f64>,
    pub demand_multiplier: Option<f64>,
    /// Whether the trips were made up by wardrop.
    pub is_synthetic: bool,
}

impl Tags {
    /// These tags, with `other` filling the gaps.
    pub fn or(self, other: Self) -> Self {
        Self {
            toll_factor: self.toll_factor.or(other.toll_factor),
            distance_factor: self.distance_factor.or(other.distance_factor),
            demand_multiplier: self.demand_multiplier.or(other.demand_multiplier),
            is_synthetic: self.is_synthetic || other.is_synthetic,
        }
    }
}

/// What was left out for one reason.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    /// How many ways, links or restrictions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// How many directed kilometres.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub km: Option<f64>,
}

/// What a reader has to tell besides the network.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// For OpenStreetMap, the directed length of all roads that cars may use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drivable_km: Option<f64>,
    /// The part of that which was kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connected_km: Option<f64>,
    /// By reason.
    pub dropped: BTreeMap<String, Dropped>,
}

impl Import {
    pub(super) fn drop_count(&mut self, reason: &str, count: usize) {
        if count > 0 {
            *self.dropped.entry(reason.into()).or_default().count.get_or_insert(0) += count;
        }
    }

    pub(super) fn drop_km(&mut self, reason: &str, km: f64) {
        if km > 1e-9 {
            *self.dropped.entry(reason.into()).or_default().km.get_or_insert(0.0) += km;
        }
    }
}

/// A network, with whatever else its file holds.
#[derive(Default)]
pub struct Roads {
    pub network: Network,
    pub tags: Tags,
    /// The zones are the nodes from 1 to this, where the file numbers them so.
    pub zones: Option<u64>,
    pub trips: Option<DemandBuilder>,
    pub import: Import,
}
