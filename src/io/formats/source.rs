//! Where a network and its trips come from: a scenario's `[network]` and `[demand]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::catalogue::CATALOGUE;
use super::classes::{ClassSection, Classes};
use super::format::Format;
use super::text::{extension, table_in};
use crate::model::elasticity::Elasticity;
use crate::model::network::Side;
use crate::model::network::crs::WGS_84;
use crate::model::network::units::{self, Units};
use crate::support::error::{AtKey, Error, Keyed, Result, error, non_negative, positive};
use crate::vehicles::TIME_LIMIT;

/// Where a network comes from, and what its files leave open.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct NetworkSource {
    /// A file, a GMNS folder, or a name in the catalogue.
    pub path: PathBuf,
    /// Time per unit of toll. By default the files' own or the catalogue's, or else 0.
    pub toll_factor: Option<f64>,
    /// Time per unit of length, likewise.
    pub distance_factor: Option<f64>,
    /// The unit of the file's travel times.
    pub time_unit: Option<String>,
    /// The unit of its lengths.
    pub length_unit: Option<String>,
    /// The unit of its speeds.
    pub speed_unit: Option<String>,
    /// The EPSG code of its coordinates.
    pub epsg: Option<u32>,
    /// What its capacities are counted over. By default, what its format says.
    pub capacity_per: Option<CapacityPer>,
    /// How many hours of capacity the trips have, such as 10 for a day's table. By default 1.
    pub capacity_hours: Option<f64>,
    /// Whether routes may pass through the nodes of zones. By default, what its files say.
    pub through_zones: Option<bool>,
    /// The layer of a GeoPackage, or the sheet of a workbook, that holds the links.
    pub layer: Option<String>,
    /// The area to keep of an OpenStreetMap file.
    pub clip: Option<Clip>,
    /// Whether to take junctions from the files, or on a map from the defaults. By default true.
    pub junctions: Option<bool>,
    /// The same for turn penalties alone. By default as `junctions`.
    pub turn_penalties: Option<bool>,
    /// The same for signals.
    pub signals: Option<bool>,
    /// The same for giving way.
    pub give_way: Option<bool>,
    /// The side of the road that people drive on. By default what the files show, or else the right.
    pub drive_on: Option<Side>,
    /// Changes to the defaults of the road classes.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub classes: BTreeMap<String, ClassSection>,
}

/// An area.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "clip must be [west, south, east, north] or the path of a GeoJSON polygon"
)]
pub enum Clip {
    /// West, south, east and north, in degrees.
    Box([f64; 4]),
    /// The polygons in a GeoJSON file.
    File(PathBuf),
}

/// What a table's capacities are counted over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum CapacityPer {
    /// One lane
    Lane,
    /// All lanes in one direction
    Link,
}

impl NetworkSource {
    /// The first setting that is out of range, with its key.
    pub(crate) fn check(&self) -> Keyed<()> {
        non_negative("the toll factor", self.toll_factor.unwrap_or(0.0)).at("toll_factor")?;
        non_negative("the distance factor", self.distance_factor.unwrap_or(0.0))
            .at("distance_factor")?;
        Units::named(self.time_unit.as_deref(), None, None).at("time_unit")?;
        Units::named(None, self.length_unit.as_deref(), None).at("length_unit")?;
        self.speed().at("speed_unit")?;
        positive("the hours of capacity", self.capacity_hours.unwrap_or(1.0))
            .at("capacity_hours")?;
        if let Some(Clip::Box([west, south, east, north])) = self.clip
            && !(-180.0 <= west
                && west < east
                && east <= 180.0
                && -90.0 <= south
                && south < north
                && north <= 90.0)
        {
            return Err(("clip", error!("a box is west, south, east, north, in degrees")));
        }
        Classes::new(&self.classes).map(drop).at("classes")
    }

    /// Clears the keys that mean nothing for a format, and returns each that was set with the reason.
    pub(crate) fn clear_idle_keys(&mut self, format: Format) -> Vec<(&'static str, &'static str)> {
        let has_own_units = matches!(format, Format::Osm | Format::Matsim | Format::Sumo);
        let has_layers = format == Format::GeoPackage || extension(&self.path).starts_with("xls");
        let counts_lanes = format.is_tabular() || format == Format::Tntp;
        let own_units = "the format has units of its own";
        let keys = [
            ("time_unit", has_own_units && self.time_unit.take().is_some(), own_units),
            ("length_unit", has_own_units && self.length_unit.take().is_some(), own_units),
            (
                "epsg",
                format == Format::Osm && self.epsg.take_if(|code| *code != WGS_84).is_some(),
                own_units,
            ),
            (
                "speed_unit",
                !format.is_tabular() && self.speed_unit.take().is_some(),
                "only a table of links has speeds with no unit",
            ),
            (
                "capacity_per",
                !counts_lanes && self.capacity_per.take().is_some(),
                "the format says what its capacities are counted over",
            ),
            (
                "layer",
                !has_layers && self.layer.take().is_some(),
                "only a GeoPackage or a workbook has layers",
            ),
            (
                "clip",
                format != Format::Osm && self.clip.take().is_some(),
                "only OpenStreetMap files can be clipped",
            ),
            (
                "classes",
                !format.has_classes() && !std::mem::take(&mut self.classes).is_empty(),
                "the format has no road classes",
            ),
        ];
        keys.into_iter().filter(|key| key.1).map(|(key, _, cause)| (key, cause)).collect()
    }

    pub(super) fn has_turn_penalties(&self) -> bool {
        self.turn_penalties.or(self.junctions) != Some(false)
    }

    pub(super) fn has_signals(&self) -> bool {
        self.signals.or(self.junctions) != Some(false)
    }

    pub(super) fn has_giving_way(&self) -> bool {
        self.give_way.or(self.junctions) != Some(false)
    }

    /// Adds to a fault in a signal's plan how to read the network without it.
    pub(super) fn or_leave_out_signals(error: Error) -> Error {
        let option = super::notes::option("network.signals", "false");
        Error { cause: format!("{}; to leave out all signals, use {option}", error.cause), ..error }
    }

    pub(super) fn units(&self) -> Result<Units> {
        Units::named(self.time_unit.as_deref(), self.length_unit.as_deref(), self.epsg)
    }

    pub(super) fn speed(&self) -> Result<Option<f64>> {
        self.speed_unit.as_deref().map(|name| units::size_of(units::SPEED, name)).transpose()
    }

    /// The file or folder that `path` stands for, taking it as relative to `folder`.
    pub(crate) fn locate(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(&self.path);
        // A folder of results may well have the network's name, and is no network.
        let is_network = path.is_file() || table_in(&path, "link").is_some();
        if !is_network && let Some(found) = CATALOGUE.locate(&self.path) {
            return found;
        }
        let is_bare_name = self.path.extension().is_none() && self.path.components().count() == 1;
        match CATALOGUE.entry(&self.path.to_string_lossy()) {
            Err(unknown) if is_bare_name && !path.exists() => {
                Err(error!("there is no such file or folder, and {unknown}"))
            }
            _ => Ok(path),
        }
    }
}

/// Where the trips come from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct DemandSource {
    /// A TNTP or OMX file, or a table. By default, the trips in or beside the network.
    pub path: Option<PathBuf>,
    /// Which matrix of an OMX file, or which sheet or column of a table, holds the trips.
    pub matrix: Option<String>,
    /// Which lookup of an OMX file holds the zones.
    pub lookup: Option<String>,
    /// When each period begins and ends, in seconds, by its name in the table of trips. Where that has
    /// no column of periods, each name is one of its matrices or columns.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub periods: BTreeMap<String, [f64; 2]>,
    /// By how many per cent the trips change when their cost does by one per cent.
    pub elasticity: Option<f64>,
    /// How many trips to make up, in place of reading any.
    pub synthetic_trips: Option<f64>,
    /// The seed of the made-up trips.
    pub seed: Option<u64>,
    /// Multiplies every number of trips.
    pub scale: f64,
    /// Whether trips with no route or an unknown end are left out and counted, rather than refused.
    pub skip_unreachable: bool,
}

impl Default for DemandSource {
    fn default() -> Self {
        Self {
            path: None,
            matrix: None,
            lookup: None,
            periods: BTreeMap::new(),
            elasticity: None,
            synthetic_trips: None,
            seed: None,
            scale: 1.0,
            skip_unreachable: false,
        }
    }
}

impl DemandSource {
    /// The first setting that is out of range, with its key.
    pub(crate) fn check(&self) -> Keyed<()> {
        positive("the demand scale", self.scale).at("scale")?;
        positive("the number of synthetic trips", self.synthetic_trips.unwrap_or(1.0))
            .at("synthetic_trips")?;
        self.elasticity.map(Elasticity::new).transpose().at("elasticity")?;
        let is_sound = |[from, to]: [f64; 2]| 0.0 <= from && from < to && to <= TIME_LIMIT;
        if let Some((name, _)) = self.periods.iter().find(|period| !is_sound(*period.1)) {
            return Err((
                "periods",
                error!("the period {name:?} must begin at 0 or later, and end after it begins"),
            ));
        }
        if self.path.is_some() && self.synthetic_trips.is_some() {
            return Err((
                "synthetic_trips",
                error!("give either a file of trips or synthetic trips, not both"),
            ));
        }
        Ok(())
    }
}
