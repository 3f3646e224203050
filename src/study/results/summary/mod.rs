//! The contents of `summary.json`. Each field is a key; `docs/results.md` defines them.

#![allow(missing_docs)]

mod control;
mod learning;
mod network;
mod planning;
mod solved;
mod vehicles;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use control::*;
pub use learning::*;
pub use network::*;
pub use planning::*;
pub use solved::*;
pub use vehicles::*;

use crate::calibration::learning_rates::Fit;
use crate::equilibrium::Target;
use crate::io::formats::{Import, Loaded};
use crate::model::demand::TripCounts;
use crate::routing::game::Game;
use crate::support::error::Result;

const FORMAT: u64 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub format: u64,
    pub version: String,
    /// Whether every equilibrium reached the gap that was asked for.
    pub converged: bool,
    /// Whether the trips are made up.
    pub synthetic_demand: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trips: Option<TripCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub equilibrium: Option<Solved>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optimum: Option<Solved>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price_of_anarchy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learning: Option<Learning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<Score>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Events>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub players: Option<Players>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fit: Option<BTreeMap<String, Fit>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<SweepSize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation: Option<Validation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Calibration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncertainty: Option<Uncertainty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal_tuning: Option<SignalTuning>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<ClassResults>,
    pub seconds: BTreeMap<String, f64>,
    pub warnings: Vec<String>,
    /// No key, but the files that the job read, which saving its results must not remove.
    #[serde(skip)]
    pub(crate) sources: Vec<PathBuf>,
    /// No key, but a car's settled cost on each draw without control and with it, to pair with other runs.
    #[serde(skip)]
    pub(crate) settled_costs: [Vec<Option<f64>>; 2],
}

impl Summary {
    pub(crate) fn new() -> Self {
        Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            converged: true,
            ..Self::default()
        }
    }

    pub(crate) fn of(Loaded { game, provenance }: &Loaded) -> Self {
        Self {
            warnings: provenance.warnings.clone(),
            sources: provenance.files.clone(),
            ..Self::of_game(game, &provenance.import)
        }
    }

    /// Reads a game, and starts its summary.
    pub(crate) fn reading(load: impl FnOnce() -> Result<Loaded>) -> Result<(Self, Game)> {
        let (loaded, seconds) = timed(load);
        let seconds = [("read".into(), seconds)].into();
        loaded.map(|loaded| (Self { seconds, ..Self::of(&loaded) }, loaded.game))
    }

    pub(crate) fn of_game(game: &Game, import: &Import) -> Self {
        let demand = game.demand();
        Self {
            synthetic_demand: demand.is_synthetic(),
            network: Some(NetworkSummary::new(
                game.network(),
                demand.pairs().len(),
                game.factors(),
                import,
            )),
            trips: Some(demand.counts()),
            ..Self::new()
        }
    }

    /// Who pays for the policy.
    pub fn fairness(&self) -> Option<Fairness> {
        self.control.as_ref().map(|score| score.fairness)
    }

    /// Says so if a solver stopped short of its target.
    pub(crate) fn check_gap(&mut self, what: &str, reached: f64, target: Target) {
        if reached > target.gap {
            self.converged = false;
            self.warnings.push(format!(
                "{what} did not reach the relative gap {:e}; it stopped at {reached:.2e}",
                target.gap
            ));
        }
    }

    /// Runs a stage, and adds its wall time.
    pub(crate) fn timed<T>(&mut self, stage: &str, work: impl FnOnce() -> T) -> T {
        let (outcome, seconds) = timed(work);
        *self.seconds.entry(stage.into()).or_default() += seconds;
        outcome
    }
}

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = std::time::Instant::now();
    (work(), began.elapsed().as_secs_f64())
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepSize {
    pub keys: Vec<String>,
    pub runs: usize,
    /// How many had been finished by an earlier sweep.
    pub reused: usize,
}
