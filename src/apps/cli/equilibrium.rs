//! The options of `equilibrium` and `calibrate`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::day::DayOptions;
use super::input::{CountInput, Input};
use crate::equilibrium::{Target, dynamic};
use crate::io::formats::Name;
use crate::model::cost::Objective;
use crate::report::files;
use crate::scenario::{LoadingModel, Scenario};
use crate::study::{self, DEFAULT_FOLDS, Record};
use crate::support::error::{Result, error};
use crate::support::progress::Progress;
use crate::vehicles::Settings;

/// What both commands take: a network, or else a scenario, and how to solve it.
#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Assignment {
    #[command(flatten)]
    pub input: Input,
    /// If NETWORK is a scenario, override one of its keys; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// How the network is loaded [default: static]
    #[arg(long, value_enum)]
    model: Option<Model>,
    /// The relative gap to reach [default: 1e-10; with --model events, 0.01]
    #[arg(long, value_name = "G")]
    gap: Option<f64>,
    /// The most rounds to spend on it [default: 5000; with --model events, 100 loadings]
    #[arg(long, value_name = "N")]
    max_rounds: Option<usize>,
    #[command(flatten)]
    counts: CountInput,
    /// Write skims.csv and skims.omx: cost, time, distance and toll between all zones
    #[arg(long)]
    skims: bool,
    /// Write select_link.csv, with the pairs that use this link; may be repeated
    #[arg(long, value_name = "ID")]
    select_link: Vec<String>,
    /// Write turns.csv, with the volume, the delay and the queue of every turn
    #[arg(long)]
    turns: bool,
    /// The time over which all the trips depart [default: 3600]
    #[arg(long, value_name = "S", help_heading = ON_VEHICLES)]
    duration_s: Option<f64>,
    /// The weights of equal periods of departure [default: all the same]
    #[arg(long, value_name = "W1,W2,...", value_delimiter = ',', help_heading = ON_VEHICLES)]
    profile: Option<Vec<f64>>,
    #[command(flatten, next_help_heading = ON_VEHICLES)]
    day: DayOptions,
}

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Equilibrium {
    /// Whose cost to minimise
    #[arg(long, value_enum, default_value_t = Whose::User)]
    objective: Whose,
    #[command(flatten)]
    pub assignment: Assignment,
    /// Go on from the routes in an earlier result's trips.csv
    #[arg(long, value_name = "FILE.csv", help_heading = ON_VEHICLES)]
    start: Option<PathBuf>,
}

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Calibrate {
    /// A table of households and jobs by zone, for a gravity model in place of any trips
    #[arg(long, value_name = "FILE", conflicts_with_all = ["demand", "synthetic_trips"])]
    pub zones: Option<PathBuf>,
    /// Into how many folds the sites are dealt, to test the fit
    #[arg(long, value_name = "K", default_value_t = DEFAULT_FOLDS)]
    pub folds: usize,
    /// The seed that deals them [default: 1, or the scenario's]
    #[arg(long, value_name = "N")]
    pub fold_seed: Option<u64>,
    #[command(flatten)]
    pub assignment: Assignment,
}

const ON_VEHICLES: &str = "With --model events";

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Model {
    /// Steady flows, on delay functions
    Static,
    /// Every vehicle, through the queues
    Events,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Whose {
    /// Each traveller's own
    User,
    /// Everyone's together
    System,
}

fn needs_vehicles() -> crate::Error {
    error!(Unsupported: "the static model has no vehicles and no time of day, so the options for those need --model events")
}

impl Assignment {
    pub fn scenario(&self) -> Result<Scenario> {
        let mut settings = self.day.settings();
        settings.duration_s = self.duration_s.unwrap_or(settings.duration_s);
        settings.profile = self.profile.clone().unwrap_or(settings.profile);
        let has_vehicle_options = settings != Settings::default() || !self.day.incident.is_empty();
        let model = self.model.map(|model| format!("loading.model={model:?}").to_lowercase());
        let mut scenario = match self.input.scenario(&[&self.set[..], model.as_slice()].concat())? {
            Some(_) if has_vehicle_options => return Err(Input::belongs_in_scenario()),
            Some(scenario) => scenario,
            None if !self.set.is_empty() => {
                return Err(error!("--set needs a scenario in place of the network"));
            }
            None => {
                let mut scenario = Scenario::default();
                (scenario.network, scenario.demand) = self.input.sources();
                if self.model == Some(Model::Events) {
                    (scenario.loading.model, scenario.equilibrium) =
                        (LoadingModel::Events, dynamic::DEFAULT_TARGET);
                    (scenario.vehicles, scenario.incident) =
                        (Some(settings), self.day.incident.clone());
                } else if has_vehicle_options {
                    return Err(needs_vehicles());
                }
                scenario
            }
        };
        scenario.equilibrium = Target {
            gap: self.gap.unwrap_or(scenario.equilibrium.gap),
            max_rounds: self.max_rounds.unwrap_or(scenario.equilibrium.max_rounds),
        };
        scenario.counts = self.counts.source().or(scenario.counts);
        scenario.output.skims |= self.skims;
        scenario.output.turns |= self.turns;
        scenario.output.select_links.extend(self.select_link.iter().cloned().map(Name::Word));
        Ok(scenario)
    }

    /// The files that solving this scenario will write.
    pub fn files(scenario: &Scenario) -> Vec<&'static str> {
        let of_day = scenario.vehicle_settings().map_or(&[][..], |_| files::SIMULATE);
        let of_day = of_day.iter().filter(|file| !files::EQUILIBRIUM.contains(file));
        files::EQUILIBRIUM.iter().chain(of_day).copied().collect()
    }
}

impl Equilibrium {
    /// What follows the network's name in that of the results' folder.
    pub fn suffix(&self, scenario: &Scenario) -> &'static str {
        match (scenario.loading.model, self.objective) {
            (LoadingModel::Static, Whose::User) => "-equilibrium",
            (LoadingModel::Static, Whose::System) => "-optimum",
            (LoadingModel::Events, Whose::User) => "-dynamic-equilibrium",
            (LoadingModel::Events, Whose::System) => "-dynamic-optimum",
        }
    }

    pub fn run(&self, scenario: &Scenario, progress: &dyn Progress) -> Result<Record> {
        if self.start.is_some() && scenario.vehicle_settings().is_none() {
            return Err(needs_vehicles());
        }
        let objective =
            if self.objective == Whose::User { Objective::User } else { Objective::System };
        study::equilibrium_of(scenario, objective, self.start.as_deref(), progress)
    }
}
