//! The options that say where a network and its trips are.

use std::path::PathBuf;

use clap::Args;

use crate::io::formats::text::extension;
use crate::io::formats::toml_file::TomlFile;
use crate::io::formats::{CapacityPer, Clip, CountSource, DemandSource, NetworkSource};
use crate::scenario::Scenario;
use crate::support::error::{Error, Result, error};

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct NetworkInput {
    /// A file (TNTP, OpenStreetMap, a table of links, MATSim, SUMO, GraphML, GeoJSON, Shapefile,
    /// GeoPackage, node-link .json or .toml), a GMNS folder, or a name in the catalogue
    pub network: PathBuf,
    /// Time per unit of toll [default: the files' own, the catalogue's, or 0]
    #[arg(long, value_name = "X")]
    toll_factor: Option<f64>,
    /// Time per unit of length [default: likewise]
    #[arg(long, value_name = "X")]
    distance_factor: Option<f64>,
    /// The unit of the file's travel times, such as minute or "0.01 hour"
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<String>,
    /// The unit of its lengths: metre, km, mile or foot
    #[arg(long, value_name = "UNIT")]
    length_unit: Option<String>,
    /// The unit of its speeds: km/h, mph or m/s
    #[arg(long, value_name = "UNIT")]
    speed_unit: Option<String>,
    /// The EPSG code of its coordinates
    #[arg(long, value_name = "CODE")]
    epsg: Option<u32>,
    /// What its capacities are counted over [default: what its format says]
    #[arg(long, value_enum, value_name = "WHAT")]
    capacity_per: Option<CapacityPer>,
    /// How many hours of capacity the trips have, such as 10 for a day's table [default: 1]
    #[arg(long, value_name = "H")]
    capacity_hours: Option<f64>,
    /// Whether routes may pass through the nodes of zones [default: what its files say]
    #[arg(long, value_name = "BOOL")]
    through_zones: Option<bool>,
    /// The layer of a GeoPackage, or the sheet of a workbook, that holds the links
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// The area of an OpenStreetMap file to keep: WEST,SOUTH,EAST,NORTH or a GeoJSON polygon
    #[arg(long, value_name = "AREA", allow_hyphen_values = true)]
    clip: Option<String>,
    /// Whether to use the files' turn penalties, signals and giving way, or a map's default ones
    /// [default: true]
    #[arg(long, value_name = "BOOL")]
    junctions: Option<bool>,
    /// The same for turn penalties alone [default: as --junctions]
    #[arg(long, value_name = "BOOL")]
    turn_penalties: Option<bool>,
    /// The same for signals
    #[arg(long, value_name = "BOOL")]
    signals: Option<bool>,
    /// The same for giving way
    #[arg(long, value_name = "BOOL")]
    give_way: Option<bool>,
    /// The side of the road that people drive on [default: what the files show, or right]
    #[arg(long, value_enum, value_name = "SIDE")]
    drive_on: Option<crate::model::network::Side>,
}

impl NetworkInput {
    pub fn source(&self) -> NetworkSource {
        let Self { toll_factor, distance_factor, epsg, capacity_per, through_zones, .. } = *self;
        let clip = |text: &String| {
            let sides: Option<Vec<f64>> =
                text.split(',').map(|side| side.trim().parse().ok()).collect();
            sides
                .and_then(|sides| sides.try_into().ok())
                .map_or_else(|| Clip::File(text.into()), Clip::Box)
        };
        NetworkSource {
            path: self.network.clone(),
            toll_factor,
            distance_factor,
            time_unit: self.time_unit.clone(),
            length_unit: self.length_unit.clone(),
            speed_unit: self.speed_unit.clone(),
            epsg,
            capacity_per,
            capacity_hours: self.capacity_hours,
            through_zones,
            layer: self.layer.clone(),
            clip: self.clip.as_ref().map(clip),
            junctions: self.junctions,
            turn_penalties: self.turn_penalties,
            signals: self.signals,
            give_way: self.give_way,
            drive_on: self.drive_on,
            classes: Default::default(),
        }
    }
}

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Input {
    #[command(flatten)]
    pub roads: NetworkInput,
    /// The trips, as TNTP, OMX or a table [default: those in or beside the network]
    #[arg(long, value_name = "FILE")]
    demand: Option<PathBuf>,
    /// The matrix of an OMX file, or the sheet or column of a table, that holds the trips
    #[arg(long, value_name = "NAME")]
    matrix: Option<String>,
    /// The lookup of an OMX file that holds the zones
    #[arg(long, value_name = "NAME")]
    lookup: Option<String>,
    /// Make up this many trips with a gravity model
    #[arg(long, value_name = "N")]
    synthetic_trips: Option<f64>,
    /// The seed of the made-up trips [default: 1]
    #[arg(long, value_name = "N", conflicts_with = "demand")]
    seed: Option<u64>,
    /// Multiply all trips
    #[arg(long, value_name = "X", default_value_t = 1.0)]
    demand_scale: f64,
    /// Leave out and count trips that have no route or an unknown end, instead of failing
    #[arg(long)]
    skip_unreachable: bool,
}

#[derive(Debug, Args)]
pub struct CountInput {
    /// A table of counts to hold the flows against: count, and link_id, two nodes or a place
    #[arg(long, value_name = "FILE")]
    counts: Option<PathBuf>,
    /// The column that holds the counts [default: count, AADT or the like]
    #[arg(long, value_name = "NAME", requires = "counts")]
    count_column: Option<String>,
}

impl CountInput {
    pub fn source(&self) -> Option<CountSource> {
        Some(CountSource { path: self.counts.clone()?, column: self.count_column.clone() })
    }
}

impl Input {
    /// The scenario, if that is what was given as the network, with each `KEY=VALUE` applied.
    pub fn scenario(&self, settings: &[String]) -> Result<Option<Scenario>> {
        let path = &self.roads.network;
        if extension(path) != "toml" || !TomlFile::read(path)?.has("network") {
            return Ok(None);
        }
        if self.sources()
            != (NetworkSource { path: path.clone(), ..Default::default() }, Default::default())
        {
            return Err(Self::belongs_in_scenario());
        }
        Scenario::read(path, settings).map(Some)
    }

    pub fn belongs_in_scenario() -> Error {
        error!(
            "a scenario describes its own network, trips and vehicles; change them with --set KEY=VALUE"
        )
    }

    pub fn sources(&self) -> (NetworkSource, DemandSource) {
        let Self { synthetic_trips, seed, skip_unreachable, demand_scale: scale, .. } = *self;
        let (path, matrix, lookup) =
            (self.demand.clone(), self.matrix.clone(), self.lookup.clone());
        (
            self.roads.source(),
            DemandSource {
                path,
                matrix,
                lookup,
                synthetic_trips,
                seed,
                scale,
                skip_unreachable,
                ..DemandSource::default()
            },
        )
    }
}
