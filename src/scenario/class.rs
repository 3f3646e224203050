//! `[[class]]`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::behaviour::Population;
use crate::io::formats::{DemandSource, Name};
use crate::model::class::VehicleClass;
use crate::model::network::Network;
use crate::support::error::{AtKey, Keyed, error, non_negative, positive};

/// The class of the trips in `[demand]`.
pub const CAR: &str = "car";

/// One `[[class]]`. Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct VehicleClassSection {
    pub name: String,
    pub demand: Option<PathBuf>,
    pub matrix: Option<String>,
    pub lookup: Option<String>,
    pub scale: f64,
    pub vehicle_size: f64,
    pub value_of_time: f64,
    pub banned_links: Vec<Name>,
    pub tolls: Vec<TollSection>,
}

/// What a class pays on some links, on top of their own toll.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct TollSection {
    pub links: Vec<Name>,
    pub toll: f64,
}

impl Default for VehicleClassSection {
    fn default() -> Self {
        Self {
            name: String::new(),
            demand: None,
            matrix: None,
            lookup: None,
            scale: 1.0,
            vehicle_size: 1.0,
            value_of_time: 1.0,
            banned_links: Vec::new(),
            tolls: Vec::new(),
        }
    }
}

impl VehicleClassSection {
    /// `earlier` are the classes before it, and `main` is the scenario's `[demand]`.
    pub(super) fn check(&self, earlier: &[Self], main: &DemandSource) -> Keyed<()> {
        // The name becomes a part of the names of columns and matrices.
        let is_word = self.name.chars().all(|symbol| symbol.is_alphanumeric() || symbol == '_');
        if !is_word || self.name.is_empty() || earlier.iter().any(|other| other.name == self.name) {
            return Err((
                "name",
                error!("each class needs a name of its own, of letters, digits and underscores"),
            ));
        }
        let has_main_trips = main.path.is_some() || main.synthetic_trips.is_some();
        match (&self.demand, self.name == CAR) {
            (None, false) => {
                return Err((
                    "",
                    error!("the class {} needs the key demand, with its table of trips", self.name),
                ));
            }
            (Some(_), true) if has_main_trips => {
                return Err((
                    "demand",
                    error!(
                        "the trips of [demand] are those of the class {CAR}, so give them in only one place"
                    ),
                ));
            }
            (None, true) if self.matrix.is_some() || self.lookup.is_some() || self.scale != 1.0 => {
                return Err((
                    "",
                    error!(
                        "this class has the trips of [demand], so matrix, lookup and scale belong there"
                    ),
                ));
            }
            _ => {}
        }
        positive("the scale", self.scale).at("scale")?;
        let Self { vehicle_size, value_of_time, .. } = *self;
        Population { vehicle_size, value_of_time, ..Population::default() }.check()
    }

    /// Where its own trips are, if it has any. The scale of `[demand]` multiplies every class.
    pub(super) fn source(&self, main: &DemandSource) -> Option<DemandSource> {
        Some(DemandSource {
            path: Some(self.demand.clone()?),
            matrix: self.matrix.clone(),
            lookup: self.lookup.clone(),
            scale: self.scale * main.scale,
            ..DemandSource::default()
        })
    }

    pub(super) fn build(&self, network: &Network, toll_factor: f64) -> Keyed<VehicleClass> {
        let mut tolls = Vec::new();
        for TollSection { links, toll } in &self.tolls {
            let toll = non_negative("the toll", *toll).at("tolls")?;
            tolls.extend(
                Name::links(links, network).at("tolls")?.into_iter().map(|link| (link, toll)),
            );
        }
        if !tolls.is_empty() && toll_factor == 0.0 {
            return Err(("tolls", super::edit::idle_toll()));
        }
        Ok(VehicleClass {
            name: self.name.clone(),
            vehicle_size: self.vehicle_size,
            value_of_time: self.value_of_time,
            banned_links: Name::links(&self.banned_links, network).at("banned_links")?,
            tolls,
            toll_factor,
        })
    }
}
