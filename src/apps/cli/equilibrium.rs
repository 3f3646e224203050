//! The options of `equilibrium`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::day::DayOptions;
use super::input::Input;
use crate::equilibrium::{Target, dynamic};
use crate::io::formats;
use crate::model::cost::Objective;
use crate::report::files;
use crate::study::{self, Record, VehicleOptions};
use crate::support::error::{Result, error};
use crate::support::progress::Progress;
use crate::vehicles::Settings;

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Equilibrium {
    #[command(flatten)]
    pub input: Input,
    /// How the network is loaded
    #[arg(long, value_enum, default_value_t = Model::Static)]
    model: Model,
    /// Whose cost to minimise
    #[arg(long, value_enum, default_value_t = Whose::User)]
    objective: Whose,
    /// The relative gap to reach [default: 1e-10; with --model events, 0.01]
    #[arg(long, value_name = "G")]
    gap: Option<f64>,
    /// The most rounds to spend on it [default: 5000; with --model events, 100 loadings]
    #[arg(long, value_name = "N")]
    max_rounds: Option<usize>,
    /// Go on from the routes in an earlier result's trips.csv
    #[arg(long, value_name = "FILE.csv", help_heading = ON_VEHICLES)]
    start: Option<PathBuf>,
    /// The time over which all the trips depart [default: 3600]
    #[arg(long, value_name = "S", help_heading = ON_VEHICLES)]
    duration_s: Option<f64>,
    /// The weights of equal periods of departure [default: all the same]
    #[arg(long, value_name = "W1,W2,...", value_delimiter = ',', help_heading = ON_VEHICLES)]
    profile: Option<Vec<f64>>,
    #[command(flatten, next_help_heading = ON_VEHICLES)]
    day: DayOptions,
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

impl Equilibrium {
    /// What follows the network's name in that of the results' folder.
    pub fn suffix(&self) -> &'static str {
        match (self.model, self.objective) {
            (Model::Static, Whose::User) => "-equilibrium",
            (Model::Static, Whose::System) => "-optimum",
            (Model::Events, Whose::User) => "-dynamic-equilibrium",
            (Model::Events, Whose::System) => "-dynamic-optimum",
        }
    }

    pub fn files(&self) -> Vec<&'static str> {
        let of_day = if self.model == Model::Events { files::SIMULATE } else { &[] };
        let of_day = of_day.iter().filter(|file| !files::EQUILIBRIUM.contains(file));
        files::EQUILIBRIUM.iter().chain(of_day).copied().collect()
    }

    pub fn run(&self, progress: &dyn Progress) -> Result<Record> {
        let (network, demand) = self.input.sources();
        let load = || formats::load(&network, &demand);
        let objective =
            if self.objective == Whose::User { Objective::User } else { Objective::System };
        let target = |usual: Target| Target {
            gap: self.gap.unwrap_or(usual.gap),
            max_rounds: self.max_rounds.unwrap_or(usual.max_rounds),
        };
        let mut settings = self.day.settings();
        settings.duration_s = self.duration_s.unwrap_or(settings.duration_s);
        settings.profile = self.profile.clone().unwrap_or(settings.profile);
        let options = VehicleOptions {
            settings: &settings,
            incidents: &self.day.incident,
            start: self.start.as_deref(),
        };
        if self.model == Model::Events {
            let target = target(dynamic::DEFAULT_TARGET);
            return study::dynamic_equilibrium(load, objective, target, options, progress);
        }
        if settings != Settings::default() || !options.incidents.is_empty() || self.start.is_some()
        {
            return Err(error!(
                Unsupported: "the static model has no vehicles and no time of day, so the options for those need --model events"
            ));
        }
        study::equilibrium(load, objective, target(Target::default()), progress)
    }
}
