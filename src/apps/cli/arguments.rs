//! The commands and their options.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::input::{CountInput, Input};
use crate::equilibrium::Target;
use crate::io::formats::ExportFormat;
use crate::study::Shard;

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
    /// Do not write report.html
    #[arg(long, global = true)]
    pub no_report: bool,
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
        /// Do only the Ith of N parts, into the folder shard-I-of-N within --out
        #[arg(long, value_name = "I/N")]
        shard: Option<Shard>,
    },
    /// Put the shards of a sweep together
    Merge {
        /// The shards' folders, or the folders that hold those
        #[arg(required = true, value_name = "DIR")]
        shards: Vec<PathBuf>,
    },
    /// Solve a network, or a scenario, for the user equilibrium or the system optimum
    Equilibrium(super::equilibrium::Equilibrium),
    /// Fit a trip table to traffic counts, or with --model events the profile of departures
    Calibrate(super::equilibrium::Calibrate),
    /// Compare two results, such as doing nothing and a project
    Compare {
        /// The folder of the first, which is the base
        #[arg(value_name = "RESULTS_A")]
        a: PathBuf,
        /// The folder of the second
        #[arg(value_name = "RESULTS_B")]
        b: PathBuf,
        /// Go on although their trips differ, and value the change by the rule of a half
        #[arg(long)]
        different_demands: bool,
    },
    /// Find the least controlled share that reaches the optimum, and its plan
    MinShare {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        accuracy: Accuracy,
        #[command(flatten)]
        counts: CountInput,
    },
    /// Simulate one day, vehicle by vehicle
    Simulate(super::simulate::Simulate),
    /// Estimate learning rates from observed choices
    Fit {
        /// A table with the columns player, day, route, share and loss
        #[arg(value_name = "OBSERVATIONS.csv")]
        observations: PathBuf,
    },
    /// Serve the routing game, to be played in browsers
    #[cfg(feature = "play")]
    Play(Hosting),
    /// Show what was read of a network, and what was defaulted and dropped
    Inspect {
        #[command(flatten)]
        input: Input,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a network and its trips in another format
    Convert {
        #[command(flatten)]
        input: Input,
        /// The format to write
        #[arg(long, value_enum)]
        to: ExportFormat,
    },
    /// Write the example scenarios and their networks into wardrop-examples, or into --out
    Examples,
    /// Download a public network into the cache, or into --out
    #[cfg(feature = "fetch")]
    Fetch {
        /// Its name in the catalogue, such as sioux-falls
        name: String,
        /// Where the catalogue's folders are, in place of its own address
        #[arg(long, value_name = "URL", env = "WARDROP_MIRROR")]
        mirror: Option<String>,
    },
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
#[cfg(feature = "play")]
pub struct Hosting {
    #[command(flatten)]
    pub scenario: ScenarioFile,
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 8000)]
    pub port: u16,
    /// The address to listen on; 0.0.0.0 lets other machines join
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    pub bind: IpAddr,
    /// How many players there are; bots take the empty seats
    #[arg(long, value_name = "N", default_value_t = 8)]
    pub seats: usize,
}

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct Accuracy {
    /// The relative gap to reach
    #[arg(long, value_name = "G", default_value = "1e-10")]
    gap: f64,
    /// The most rounds to spend on it
    #[arg(long, value_name = "N", default_value_t = Target::default().max_rounds)]
    max_rounds: usize,
}

impl Accuracy {
    pub fn target(&self) -> Target {
        Target { gap: self.gap, max_rounds: self.max_rounds }
    }
}
