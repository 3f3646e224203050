//! What every reader of networks returns.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::demand::DemandBuilder;
use crate::model::network::{Network, NodeId};

/// Ends the id of the second direction of an undirected link.
pub const BACK: &str = ":back";
/// The reason for leaving out links whose modes or kind exclude cars.
pub const CLOSED: &str = "links that are not open to cars";

/// Values that change costs or demand, where a file or the catalogue states them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Factors {
    pub toll_factor: Option<f64>,
    pub distance_factor: Option<f64>,
    pub demand_multiplier: Option<f64>,
    /// Whether the trips were made up by wardrop.
    pub is_synthetic: bool,
}

impl Factors {
    /// These values, with `other` filling the gaps.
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
    /// What was assumed of the junctions, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub junction_defaults: Vec<String>,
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

/// Where a point joins the roads.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Snapped {
    At(NodeId),
    /// Its road has no connection with the rest.
    CutOff,
    FarAway,
}

/// A point further than this from every road is not on the network.
pub const SNAP_LIMIT_METRES: f64 = 2000.0;

/// The ends of the trips. A reader that merges chains of links keeps a node for each.
#[derive(Clone, Copy)]
pub struct TripEnds<'a> {
    pub is_named: &'a dyn Fn(&str) -> bool,
    /// In longitude and latitude.
    pub points: &'a [[f64; 2]],
}

/// A network, with whatever else its file holds.
#[derive(Default)]
pub struct Roads {
    pub network: Network,
    pub factors: Factors,
    /// The zones are the nodes from 1 to this, where the file numbers them so.
    pub zones: Option<u64>,
    pub trips: Option<DemandBuilder>,
    /// The tables of trips that the network's files name, each with the cars that a trip counts as.
    pub trip_tables: Vec<(PathBuf, f64)>,
    /// Where the reader has put each of the points that trips start or end at, if it does so.
    pub snapped: Vec<Snapped>,
    pub import: Import,
}
