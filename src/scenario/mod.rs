//! A scenario file: its keys, their defaults, and the checked objects that they stand for.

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
use idle_keys::IdleKeys;
pub use junctions::{Names, PhaseSection, SignalSection, SignalTuningSection, TurnSection};
pub(crate) use players::check_constant;
pub use players::{Joining, PlayersSection};
pub use population::{Feedback, PopulationSection, RateSection, RuleName};
pub use uncertainty::UncertaintySection;
pub use vehicles::IncidentSection;

use crate::behaviour::Population;
use crate::control::PolicyName;
use crate::equilibrium::Target;
use crate::io::formats::toml_file::TomlFile;
use crate::io::formats::{
    Clip, CountSource, DemandSource, Format, Name, NetworkSource, Provenance,
};
use crate::model::network::Link;
use crate::model::timing::DepartureChoice;
use crate::routing::game::Game;
use crate::simulation::{Event, Start, check_shares};
use crate::support::error::{AtKey, Error, Keyed, Result, error};

const FORMAT: u64 = 1;
const DAY_LIMIT: usize = 10_000_000;
const REPLICATION_LIMIT: usize = 100_000;
/// The most days in all replications together, each of which is a row in memory.
const ROW_LIMIT: usize = 50_000_000;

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

    /// Checks all that can be checked without the network, fills in the defaults that depend on
    /// other keys, and makes paths absolute, taking them as relative to `folder`.
    pub fn complete(mut self, folder: &Path) -> Result<Self> {
        self.check_source().map_err(|(key, error)| self.at(key, error))?;
        self.within("network", self.network.check())?;
        self.within("demand", self.demand.check())?;
        self.network.path =
            self.network.locate(folder).map_err(|error| self.at("network.path", error))?;
        let folder_of = |key| if key == "network.path" { Path::new("") } else { folder };
        let found = self.paths().into_iter().try_for_each(|(key, path)| {
            absolute(&folder_of(key).join(&*path)).map(|found| *path = found).at(key)
        });
        found.map_err(|(key, error)| self.at(key, error))?;
        let idle = self.idle_keys();
        let mut complete = self.complete_settings()?;
        complete.warnings = idle.settle(complete.file.as_deref())?;
        Ok(complete)
    }

    fn idle_keys(&mut self) -> IdleKeys {
        let (mut idle, has_vehicles) =
            (IdleKeys::default(), self.loading.model == LoadingModel::Events);
        idle.of_sources(&mut self.network, &self.demand, self.seed);
        idle.of_vehicles(self.vehicles.as_ref(), has_vehicles);
        self.population.iter().enumerate().for_each(|(index, own)| idle.of_population(index, own));
        if let Some(own) = &self.control {
            idle.of_control(own, has_vehicles, self.players.is_some());
            idle.of_shift_cost(own, self.departure_choice.is_some());
        }
        if self.demand.elasticity.is_some()
            && self.control.is_none()
            && self.event.is_empty()
            && self.incident.is_empty()
        {
            idle.of_elasticity();
        }
        for (index, event) in self.event.iter().enumerate() {
            idle.of_start(&format!("event.{index}"), Some(event.from_day), self.days);
        }
        for (index, incident) in self.incident.iter().enumerate() {
            idle.of_start(&format!("incident.{index}"), incident.from_day, self.days);
        }
        idle
    }

    /// Checks the keys whose effect depends on the network, and returns the warnings on all keys.
    pub(crate) fn check_effects(&self, game: &Game) -> Result<Vec<String>> {
        let (mut idle, factors) = (IdleKeys::default(), game.factors());
        let is_charged = |link: &Link| {
            link.toll * factors.toll_factor + link.length * factors.distance_factor > 0.0
        };
        let may_charge = |own: &ControlSection| {
            own.plan.is_some() || matches!(own.policy, Some(PolicyName::Tolls | PolicyName::Custom))
        };
        let is_free = !game.network().graph().edge_weights().any(is_charged)
            && self.event.iter().all(|event| event.toll.is_none())
            && self.class.iter().all(|class| class.tolls.is_empty())
            && !self.control.iter().any(may_charge);
        for (index, own) in self.population.iter().enumerate() {
            idle.of_value_of_time(index, own, is_free);
        }
        self.check_signal_tuning(game.network())?;
        Ok([self.warnings.clone(), idle.settle(self.file.as_deref())?].concat())
    }

    /// The part of [`Self::complete`] that concerns no file. Doing it again changes nothing.
    pub(crate) fn complete_settings(mut self) -> Result<Self> {
        self.check_sizes().map_err(|(key, error)| self.at(key, error))?;
        for index in 0..self.population.len() {
            let outcome = self.population[index].complete();
            self.within(&format!("population.{index}"), outcome)?;
        }
        self.within(
            "uncertainty",
            self.uncertainty.as_ref().map_or(Ok(()), UncertaintySection::check),
        )?;
        self.check_capacity_hours()?;
        if self.players.is_some()
            && (self.uncertainty.is_some()
                || !self.class.is_empty()
                || self.demand.elasticity.is_some())
        {
            return Err(self.at(
                "players",
                error!(Unsupported: "[players] take neither classes nor [uncertainty] nor an elasticity"),
            ));
        }
        self.complete_players()?;
        let outcome = self.control.as_mut().map(ControlSection::complete).transpose();
        self.within("control", outcome)?;
        self.complete_loading()?;
        self.check_timing()?;
        let has_vehicles = self.loading.model == LoadingModel::Events;
        self.start.get_or_insert(if self.control.is_some() || has_vehicles {
            Start::Equilibrium
        } else {
            Start::FreeFlow
        });
        self.output.diagnostics.get_or_insert(self.control.is_none());
        Ok(self)
    }

    fn check_source(&self) -> Keyed<()> {
        if self.format != FORMAT {
            return Err((
                "format",
                error!("this version reads scenario format {FORMAT}, not format {}", self.format),
            ));
        }
        if self.network.path.as_os_str().is_empty() {
            return Err(("network.path", error!("the key `network.path` is missing or empty")));
        }
        Ok(())
    }

    fn check_sizes(&self) -> Keyed<()> {
        count_up_to("days", self.days, DAY_LIMIT).at("days")?;
        count_up_to("replications", self.replications, REPLICATION_LIMIT).at("replications")?;
        count_up_to("days times replications", self.days * self.replications, ROW_LIMIT)
            .at("replications")?;
        count_up_to("the number of populations", self.population.len(), 1000).at("population")?;
        self.equilibrium.check().at("equilibrium.gap")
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

    /// Checks the keys that an equilibrium needs, in a scenario that may not have been completed.
    pub(crate) fn check_solvable(&self) -> Result<()> {
        self.equilibrium.check()?;
        self.vehicle_settings().map_or(Ok(()), |own| own.check().map_err(|(_, error)| error))?;
        self.check_timing()?;
        self.check_capacity_hours()
    }

    fn check_capacity_hours(&self) -> Result<()> {
        match self.network.capacity_hours.filter(|_| self.loading.model == LoadingModel::Events) {
            Some(_) => Err(self.at("network.capacity_hours", error!(
                Unsupported: "capacity_hours is for the static model; on vehicles, the trips leave over vehicles.duration_s"
            ))),
            None => Ok(()),
        }
    }

    /// A warning on the keys that a job without days does not use.
    pub(crate) fn unused_without_days(&self) -> Option<String> {
        let is_plain = |own: &PopulationSection| {
            own.value_of_time == 1.0 && own.vehicle_size == 1.0 && own.own_wish().is_none()
        };
        let keys = [
            ("population", !self.population.iter().all(is_plain)),
            ("event", !self.event.is_empty()),
            ("control", self.control.is_some()),
            ("signal_tuning", self.signal_tuning.is_some()),
            ("demand.elasticity", self.demand.elasticity.is_some()),
            ("players", self.players.is_some()),
            ("uncertainty", self.uncertainty.is_some()),
        ];
        let unused: Vec<_> = keys.iter().filter(|key| key.1).map(|key| key.0).collect();
        (!unused.is_empty()).then(|| {
            format!(
                "an equilibrium has no days, so these parts of the scenario are not used: {}",
                unused.join(", ")
            )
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

    /// The populations, with their pairs found in the game.
    pub fn populations(&self, game: &Game) -> Result<Vec<Population>> {
        let build = |(index, class): (usize, Option<usize>)| {
            let own =
                self.within(&format!("population.{index}"), self.population[index].build(game))?;
            let departure_choice =
                self.departure_choice.map(|all| self.population[index].departure_choice(all));
            let own = Population { departure_choice, ..own };
            Ok(class.into_iter().fold(own, |own, class| own.within(game.demand(), class)))
        };
        let populations =
            self.memberships(game)?.into_iter().map(build).collect::<Result<Vec<_>>>()?;
        check_shares(game, &populations).map_err(|error| {
            self.at(&format!("population.{}.share", self.population.len() - 1), error)
        })?;
        Ok(populations)
    }

    /// For each of those populations, its `[[population]]` and its class. One that names no class
    /// is repeated in every class that has no population of its own.
    pub(crate) fn memberships(&self, game: &Game) -> Result<Vec<(usize, Option<usize>)>> {
        let (demand, mut all) = (game.demand(), Vec::new());
        let is_named =
            |name: &String| self.population.iter().any(|own| own.class.as_ref() == Some(name));
        for (index, section) in self.population.iter().enumerate() {
            let at = |error| self.at(&format!("population.{index}.class"), error);
            let classes: Vec<_> = match (&section.class, demand.classes()) {
                (Some(name), _) => vec![Some(demand.class_named(name).map_err(at)?)],
                (None, []) => vec![None],
                (None, classes) => (0..classes.len())
                    .filter(|&own| !is_named(&classes[own].0.name))
                    .map(Some)
                    .collect(),
            };
            if classes.is_empty() {
                return Err(at(error!(
                    "every class has populations of its own, so this one has no trips"
                )));
            }
            all.extend(classes.into_iter().map(|class| (index, class)));
        }
        Ok(all)
    }

    /// The events, with their links and pairs found in the game.
    pub fn events(&self, game: &Game) -> Result<Vec<Event>> {
        let build = |(index, section): (usize, &EventSection)| {
            self.within(&format!("event.{index}"), section.build(game))
        };
        let events = self.event.iter().enumerate().map(build).collect::<Result<Vec<_>>>()?;
        crate::simulation::Timeline::check(game, &events, self.days)
            .map_err(|(index, error)| self.at(&format!("event.{index}"), error))?;
        Ok(events)
    }

    /// The control, with its files read.
    pub fn controlled(
        &self,
        game: &Game,
        populations: &[Population],
    ) -> Result<Option<Controlled>> {
        self.within(
            "control",
            self.control
                .as_ref()
                .map(|section| {
                    section.build((game, self.plan_departures()), populations, self.days)
                })
                .transpose(),
        )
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
