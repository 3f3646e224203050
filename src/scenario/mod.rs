//! A scenario file: its keys and their defaults.

mod build;
mod checks;
mod class;
mod control;
mod edit;
mod event;
mod idle_keys;
mod inputs;
mod junctions;
mod pairs;
mod players;
mod population;
mod timing;
mod uncertainty;
mod vehicles;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use class::{TollSection, VehicleClassSection};
pub use control::ControlSection;
pub(crate) use control::Controlled;
pub use edit::EditSection;
pub use event::EventSection;
pub use junctions::{Names, PhaseSection, SignalSection, SignalTuningSection, TurnSection};
pub(crate) use players::check_constant;
pub use players::{Joining, PlayersSection};
pub use population::{Feedback, PopulationSection, RateSection, RuleName};
pub use uncertainty::UncertaintySection;
pub use vehicles::IncidentSection;

use crate::equilibrium::Target;
use crate::io::formats::toml_file::TomlFile;
use crate::io::formats::{
    Clip, CountSource, DemandSource, Format, Name, NetworkSource, Provenance,
};
use crate::model::timing::DepartureChoice;
use crate::simulation::Start;
use crate::support::error::{Error, Keyed, Result, error};

const FORMAT: u64 = 1;
const DAY_LIMIT: usize = 10_000_000;

/// Everything that a run is given. Each field is a key of the file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct Scenario {
    pub format: u64,
    pub seed: u64,
    pub days: usize,
    pub replications: usize,
    pub start: Option<Start>,
    pub network: NetworkSource,
    pub demand: DemandSource,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edit: Vec<EditSection>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signal: Vec<SignalSection>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turn: Vec<TurnSection>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub class: Vec<VehicleClassSection>,
    pub counts: Option<CountSource>,
    pub uncertainty: Option<UncertaintySection>,
    pub routes: RoutesSection,
    pub equilibrium: Target,
    pub population: Vec<PopulationSection>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub event: Vec<EventSection>,
    pub control: Option<ControlSection>,
    pub signal_tuning: Option<SignalTuningSection>,
    pub loading: LoadingSection,
    pub vehicles: Option<crate::vehicles::Settings>,
    pub departure_choice: Option<DepartureChoice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub incident: Vec<IncidentSection>,
    pub players: Option<PlayersSection>,
    pub output: OutputSection,
    /// Where it was read from, so that errors can name their line.
    #[serde(skip)]
    file: Option<Arc<TomlFile>>,
    /// Whether this is the second run of a tuning, on the tuned signals.
    #[serde(skip)]
    pub(crate) is_tuned: bool,
    /// Its keys that have no effect, where that is no error.
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
}

/// `[routes]`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct RoutesSection {
    /// Whether new routes are found as the days go by.
    pub discover: bool,
}

/// `[loading]`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct LoadingSection {
    /// How flows become costs.
    pub model: LoadingModel,
}

/// How flows become costs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LoadingModel {
    /// By each link's delay function.
    #[default]
    Static,
    /// By simulating every vehicle.
    Events,
}

/// `[output]`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct OutputSection {
    /// Whether to write `routes.csv`.
    pub routes: bool,
    /// It is left out if it would have more than about this many megabytes.
    pub max_routes_mb: u64,
    /// Whether to write `plan.json`, for policies that have a plan.
    pub plan: bool,
    /// Whether to write `links.geojson`, if the coordinates are in a known system.
    pub geojson: bool,
    /// Whether to write `report.html`.
    pub report: bool,
    /// Whether to measure regret, the running average and distances. By default, only without control.
    pub diagnostics: Option<bool>,
    /// How many of the busiest pairs to write to `observations.csv`.
    pub observations: usize,
    /// Whether to write the equilibrium's `skims.csv` and `skims.omx`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skims: bool,
    /// The links whose users to write to `select_link.csv`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub select_links: Vec<Name>,
    /// Whether to write `turns.csv`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub turns: bool,
}

impl Default for RoutesSection {
    fn default() -> Self {
        Self { discover: true }
    }
}

impl Default for OutputSection {
    fn default() -> Self {
        Self {
            routes: true,
            max_routes_mb: 1000,
            plan: true,
            geojson: true,
            report: true,
            diagnostics: None,
            observations: 0,
            skims: false,
            select_links: Vec::new(),
            turns: false,
        }
    }
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            format: FORMAT,
            seed: 1,
            days: 100,
            replications: 1,
            start: None,
            network: NetworkSource::default(),
            demand: DemandSource::default(),
            edit: Vec::new(),
            signal: Vec::new(),
            turn: Vec::new(),
            signal_tuning: None,
            is_tuned: false,
            class: Vec::new(),
            counts: None,
            uncertainty: None,
            routes: RoutesSection::default(),
            equilibrium: Target::default(),
            population: vec![PopulationSection::default()],
            event: Vec::new(),
            control: None,
            loading: LoadingSection::default(),
            vehicles: None,
            departure_choice: None,
            incident: Vec::new(),
            players: None,
            output: OutputSection::default(),
            file: None,
            warnings: Vec::new(),
        }
    }
}

impl Scenario {
    /// Reads a scenario, and applies each `KEY=VALUE` to it.
    pub fn read(path: &Path, settings: &[String]) -> Result<Self> {
        Self::of(Self::document(path, settings)?)
    }

    /// A scenario's keys, not yet checked, with each `KEY=VALUE` applied.
    pub(crate) fn document(path: &Path, settings: &[String]) -> Result<TomlFile> {
        let mut file = TomlFile::read(path)?;
        file.ensure_list("population");
        settings.iter().try_for_each(|setting| file.set(setting))?;
        Ok(file)
    }

    pub(crate) fn of(document: TomlFile) -> Result<Self> {
        let file = Arc::new(document);
        Self { file: Some(file.clone()), ..file.deserialize()? }.complete(file.folder())
    }

    /// Every file that it names, with its key.
    pub(crate) fn paths(&mut self) -> Vec<(&'static str, &mut PathBuf)> {
        let mut paths = vec![("network.path", &mut self.network.path)];
        if let Some(Clip::File(path)) = &mut self.network.clip {
            paths.push(("network.clip", path));
        }
        paths.extend(self.demand.path.as_mut().map(|path| ("demand.path", path)));
        paths.extend(
            self.class.iter_mut().filter_map(|class| Some(("class", class.demand.as_mut()?))),
        );
        paths.extend(self.counts.as_mut().map(|counts| ("counts.path", &mut counts.path)));
        paths.extend(self.control.iter_mut().flat_map(ControlSection::paths));
        paths
    }

    /// Places an error at a key of the file.
    pub(crate) fn at(&self, key: &str, error: Error) -> Error {
        match &self.file {
            Some(file) => file.at(key, error),
            None => error,
        }
    }

    pub(crate) fn within<T>(&self, section: &str, outcome: Keyed<T>) -> Result<T> {
        outcome.map_err(|(key, error)| {
            self.at(format!("{section}.{key}").trim_end_matches('.'), error)
        })
    }

    /// The demand's source, whose seed is the scenario's unless it has its own.
    pub(crate) fn demand_source(&self) -> DemandSource {
        let may_be_made_up = self.demand.path.is_none()
            && (self.demand.synthetic_trips.is_some()
                || Format::of(&self.network.path).is_ok_and(Format::is_a_real_place));
        DemandSource {
            seed: self.demand.seed.or(may_be_made_up.then_some(self.seed)),
            ..self.demand.clone()
        }
    }

    /// Writes down what the files said, where the scenario left it to them.
    pub(crate) fn record_inputs(&mut self, provenance: &Provenance) {
        (self.network, self.demand) = (provenance.network.clone(), provenance.demand.clone());
    }

    /// A scenario file with only its roads and trips, on which any study can be built. The path of
    /// its trips stays as it is. Counts are left out: against those it was fitted to, a study flatters.
    pub(crate) fn inputs_to_toml(&self) -> Result<String> {
        let mut own = self.clone();
        for (_, path) in own.paths().into_iter().filter(|(key, _)| *key != "demand.path") {
            *path = absolute(path)?;
        }
        let mut keys: toml::Table = own.to_toml()?.parse().map_err(Error::new)?;
        let kept = ["network", "edit", "signal", "turn", "demand", "vehicles", "incident"];
        keys.retain(|key, _| kept.contains(&key) || (key == "loading" && self.vehicles.is_some()));
        Ok(keys.to_string())
    }

    /// The scenario as a file.
    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(self)
            .map_err(|cause| error!("the scenario cannot be written as TOML: {cause}"))
    }
}

/// The absolute path of something that exists. Only its folder is resolved, since the files beside
/// a symbolic link are found by the link's own name.
fn absolute(path: &Path) -> Result<PathBuf> {
    let missing = |cause| error!(Io: "cannot find {}: {cause}", path.display());
    path.metadata().map_err(missing)?;
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => parent.join(".").canonicalize().map(|parent| parent.join(name)),
        None => path.canonicalize(),
    }
    .map_err(missing)
}

fn count_up_to(name: &str, count: usize, limit: usize) -> Result<()> {
    if !(1..=limit).contains(&count) {
        return Err(error!("{name} must be from 1 to the limit of {limit}, but is {count}"));
    }
    Ok(())
}
