//! From the names of files to a checked game.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::text::parse_file;
use super::{textbook, tntp};
use crate::cost::CostFactors;
use crate::error::{Error, Result, error, non_negative, positive};
use crate::game::{Game, Unreachable};

/// Where a network comes from: a scenario's `[network]`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkSource {
    /// A `.toml` file in wardrop's own format, or a TNTP network.
    pub path: PathBuf,
    /// Time per unit of toll. By default the files' own, or else 0.
    pub toll_factor: Option<f64>,
    /// Time per unit of length. By default the files' own, or else 0.
    pub distance_factor: Option<f64>,
}

impl NetworkSource {
    /// The first factor that is out of range, with its key.
    pub(crate) fn check(&self) -> std::result::Result<(), (&'static str, Error)> {
        let factors = [
            ("network.toll_factor", self.toll_factor),
            ("network.distance_factor", self.distance_factor),
        ];
        factors.into_iter().try_for_each(|(key, factor)| {
            let name = format!("the {}", key["network.".len()..].replace('_', " "));
            non_negative(&name, factor.unwrap_or(0.0)).map(drop).map_err(|error| (key, error))
        })
    }
}

/// Where the trips come from: a scenario's `[demand]`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct DemandSource {
    /// A TNTP trips file. By default, the trips in or beside the network.
    pub path: Option<PathBuf>,
    /// Multiplies every number of trips.
    pub scale: f64,
    /// Whether trips with no route are left out and counted, rather than refused.
    pub skip_unreachable: bool,
}

impl Default for DemandSource {
    fn default() -> Self {
        Self { path: None, scale: 1.0, skip_unreachable: false }
    }
}

impl DemandSource {
    pub(crate) fn check(&self) -> Result<()> {
        positive("the demand scale", self.scale).map(drop)
    }
}

/// A game, and what its reader has to say about it.
#[derive(Debug)]
pub struct Loaded {
    /// What was read.
    pub game: Game,
    /// The separate file of trips, if there was one.
    pub trips_path: Option<PathBuf>,
    /// What the user should know, though it is no error.
    pub warnings: Vec<String>,
}

/// Reads a network and its trips.
pub fn load(source: &NetworkSource, trips: &DemandSource) -> Result<Loaded> {
    source.check().map_err(|(_, error)| error)?;
    trips.check()?;
    let path = source.path.as_path();
    let mut warnings = Vec::new();
    let mut warn = |file: &Path, text| warnings.push(format!("{}: {text}", file.display()));

    let (roads, own_trips) = if path.extension().is_some_and(|e| e.eq_ignore_ascii_case("toml")) {
        let (network, demand) = textbook::read(path)?;
        (tntp::Roads { network, tags: tntp::Tags::default(), zones: None }, Some(demand))
    } else {
        let mut roads = parse_file(path, |text| tntp::read_links(text, &mut |w| warn(path, w)))?;
        if let Some(nodes) = tntp::sibling(path, "node").filter(|nodes| nodes.exists()) {
            parse_file(&nodes, |text| tntp::read_positions(text, &mut roads.network))?;
        }
        (roads, None)
    };

    let (demand, tags, trips_path) = match (&trips.path, own_trips) {
        (None, Some(demand)) => (demand, roads.tags, None),
        (named, _) => {
            let file = named.clone().map_or_else(|| trips_beside(path), Ok)?;
            let (demand, tags) = parse_file(&file, |text| {
                tntp::read_trips(text, &roads.network, roads.zones, &mut |w| warn(&file, w))
            })?;
            (demand, tags.or(roads.tags), Some(file))
        }
    };

    let factors = CostFactors {
        toll_factor: source.toll_factor.or(tags.toll_factor).unwrap_or(0.0),
        distance_factor: source.distance_factor.or(tags.distance_factor).unwrap_or(0.0),
    };
    let scale = trips.scale * tags.demand_multiplier.unwrap_or(1.0);
    let unreachable = if trips.skip_unreachable { Unreachable::Skip } else { Unreachable::Refuse };
    let game = (demand.build(scale))
        .and_then(|demand| Game::new(roads.network, demand, factors, unreachable))
        .map_err(|error| error.in_file(path))?;
    if let skipped @ [_, ..] = game.demand().unreachable() {
        let (trips, pairs) = (game.demand().counts().unreachable, skipped.len());
        warnings.push(format!("skipped {trips} trips with no route, in {pairs} pairs"));
    }
    Ok(Loaded { game, trips_path, warnings })
}

fn trips_beside(network: &Path) -> Result<PathBuf> {
    tntp::sibling(network, "trips").filter(|trips| trips.exists()).ok_or_else(|| {
        error!("found no trips beside it; name them with --demand (in a scenario, demand.path)")
            .in_file(network)
    })
}
