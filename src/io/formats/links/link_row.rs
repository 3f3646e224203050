//! What one row says of a link, before the whole table has settled what that means.

use crate::io::formats::classes::Class;
use crate::model::network::{NodeId, Road};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
    Both,
}

/// The values of one direction, in the table's own units.
#[derive(Debug, Clone, Copy, Default)]
pub struct Values {
    pub length: Option<f64>,
    pub time: Option<f64>,
    pub speed: Option<f64>,
    /// OpenStreetMap's speed limit, which is always in km/h.
    pub limit: Option<f64>,
    pub lanes: Option<f64>,
    /// For one lane, once the table's convention is settled.
    pub capacity: Option<f64>,
    /// For all lanes.
    pub link_capacity: Option<f64>,
    pub toll: f64,
}

#[derive(Debug, Clone)]
pub struct LinkRow {
    pub line: usize,
    /// Its position among the rows, from 1.
    pub number: usize,
    pub ends: [NodeId; 2],
    pub direction: Direction,
    /// From the first end to the second, and back.
    pub sides: [Values; 2],
    /// Its class, with the row's own b and power.
    pub class: Class,
    pub has_own_b: bool,
    pub peak_factor: f64,
    /// Whether it joins a zone to the roads, and is no road itself.
    pub is_connector: bool,
    pub road: Road,
}
