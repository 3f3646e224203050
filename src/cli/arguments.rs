//! The commands and their options.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::formats::{DemandSource, NetworkSource};

/// Traffic network simulation with optimal control.
///
/// Exit codes: 0 done, 1 bad input or failure, 2 bad usage, 3 results written but a gap not reached.
#[derive(Debug, Parser)]
#[command(name = "wardrop", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Folder for the results [default: results/NAME, after the input]
    #[arg(long, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How many threads to use; results are the same for any number [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Print only warnings and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Let drivers learn, and route a share of them centrally
    Run(ScenarioFile),
    /// Run a scenario at every combination of some keys' values
    Sweep {
        #[command(flatten)]
        scenario: ScenarioFile,
        /// A key and its values, such as control.share=0.1,0.2; may be repeated
        #[arg(long, required = true, value_name = "KEY=V1,V2,...")]
        vary: Vec<String>,
    },
    /// Solve for the user equilibrium or the system optimum
    Equilibrium {
        #[command(flatten)]
        input: Input,
        /// Whose cost to minimise
        #[arg(long, value_enum, default_value_t = Whose::User)]
        objective: Whose,
    },
    /// Find the least controlled share that reaches the optimum, and its plan
    MinShare(Input),
    /// Estimate learning rates from observed choices
    Fit {
        /// A table with the columns player, day, route, share and loss
        #[arg(value_name = "OBSERVATIONS.csv")]
        observations: PathBuf,
    },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Whose {
    /// Each traveller's own
    User,
    /// Everyone's together
    System,
}

#[derive(Debug, Args)]
pub struct ScenarioFile {
    /// The scenario
    #[arg(value_name = "SCENARIO.toml")]
    pub path: PathBuf,
    /// Override a key, such as control.share=0.2; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Input {
    /// A TNTP network, or a .toml network in wardrop's own format
    pub network: PathBuf,
    /// The trips [default: those in or beside the network]
    #[arg(long, value_name = "FILE")]
    demand: Option<PathBuf>,
    /// The relative gap to reach
    #[arg(long, value_name = "G", default_value = "1e-10")]
    pub gap: f64,
    /// The most rounds to spend on it
    #[arg(long, value_name = "N", default_value_t = crate::equilibrium::Target::default().max_rounds)]
    pub max_rounds: usize,
    /// Time per unit of toll [default: the files' own, or 0]
    #[arg(long, value_name = "X")]
    toll_factor: Option<f64>,
    /// Time per unit of length [default: the files' own, or 0]
    #[arg(long, value_name = "X")]
    distance_factor: Option<f64>,
    /// Multiply all trips
    #[arg(long, value_name = "X", default_value_t = 1.0)]
    demand_scale: f64,
    /// Leave out and count trips that have no route, instead of failing
    #[arg(long)]
    skip_unreachable: bool,
}

impl Input {
    pub fn sources(&self) -> (NetworkSource, DemandSource) {
        let Self { toll_factor, distance_factor, skip_unreachable, .. } = *self;
        (
            NetworkSource { path: self.network.clone(), toll_factor, distance_factor },
            DemandSource { path: self.demand.clone(), scale: self.demand_scale, skip_unreachable },
        )
    }

    pub fn target(&self) -> crate::equilibrium::Target {
        crate::equilibrium::Target { gap: self.gap, max_rounds: self.max_rounds }
    }
}
