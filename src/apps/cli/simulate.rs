//! The options of `simulate`.

use std::path::PathBuf;

use clap::Args;

use super::day::DayOptions;
use super::input::{CountInput, NetworkInput};
use crate::study::{self, Record};
use crate::support::error::Result;

#[derive(Debug, Args)]
pub struct Simulate {
    #[command(flatten)]
    pub roads: NetworkInput,
    /// A table with depart_s, vehicles, and nodes, links, or origin and destination
    #[arg(long, value_name = "FILE.csv")]
    trips: PathBuf,
    #[command(flatten)]
    counts: CountInput,
    #[command(flatten)]
    day: DayOptions,
}

impl Simulate {
    pub fn run(&self) -> Result<Record> {
        let day = (&self.day.settings(), &self.day.incident[..]);
        study::simulate_with_counts(
            &self.roads.source(),
            &self.trips,
            day,
            self.counts.source().as_ref(),
        )
    }
}
