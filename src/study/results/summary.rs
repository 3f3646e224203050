//! The contents of `summary.json`. Each field is a key; `docs/results.md` defines them.

#![allow(missing_docs)]

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::sections::{
    Calibration, ClassResults, Comparison, DepartureScore, ElasticScore, JunctionCounts,
    Uncertainty, Validation,
};
use crate::calibration::learning_rates::Fit;
use crate::control::{PlannerWork, PolicyName};
use crate::equilibrium::{Solution, Target};
use crate::io::formats::{Import, Loaded};
use crate::math::vector::weighted_mean;
use crate::model::cost::{CostFactors, LinkCosts};
use crate::model::demand::TripCounts;
use crate::model::network::Network;
use crate::players::Clock;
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
pub struct NetworkSummary {
    pub nodes: usize,
    pub links: usize,
    pub pairs: usize,
    pub banned_turns: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub junctions: Option<JunctionCounts>,
    pub toll_factor: f64,
    pub distance_factor: f64,
    pub time_unit: Option<String>,
    pub length_unit: Option<String>,
    pub epsg: Option<u32>,
    pub defaulted: Defaulted,
    #[serde(flatten)]
    pub import: Import,
}

/// The parts of the network's length on which a road class's default was used.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Defaulted {
    pub lanes: f64,
    pub speeds: f64,
    pub capacities: f64,
}

impl NetworkSummary {
    pub(crate) fn new(
        network: &Network,
        pairs: usize,
        factors: CostFactors,
        import: &Import,
    ) -> Self {
        let lengths: Vec<_> =
            network.graph().edge_weights().map(|link| link.length.max(1e-12)).collect();
        let [lanes, speeds, capacities] = [0, 1, 2].map(|kind| {
            let parts: Vec<_> = network
                .graph()
                .edge_indices()
                .map(|link| network.road(link).defaulted[kind])
                .collect();
            weighted_mean(&parts, &lengths).min(1.0)
        });
        let [time_unit, length_unit] = network.units.names();
        Self {
            nodes: network.node_count(),
            links: network.link_count(),
            pairs,
            banned_turns: network.bans().sequences().len(),
            junctions: JunctionCounts::of(network.junctions()),
            toll_factor: factors.toll_factor,
            distance_factor: factors.distance_factor,
            time_unit,
            length_unit,
            epsg: network.units.epsg.filter(|&code| code != 0),
            defaulted: Defaulted { lanes, speeds, capacities },
            import: import.clone(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Solved {
    pub relative_gap: f64,
    /// Queues have no potential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub beckmann_objective: Option<f64>,
    pub total_cost: f64,
    pub rounds: usize,
    pub routes: usize,
    #[serde(flatten)]
    pub on_vehicles: Option<SolvedOnVehicles>,
}

/// What an equilibrium or an optimum adds on vehicles.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SolvedOnVehicles {
    pub loadings: usize,
    pub mean_trip_seconds: f64,
    /// Absent where all departures are fixed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_schedule_cost_seconds: Option<f64>,
    pub mean_cost_seconds: f64,
    pub forced: u64,
    /// Whether this is an optimum, which on vehicles is only the best that was found.
    pub best_found: bool,
    /// No routing has a lower total cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_bound: Option<f64>,
}

impl Solved {
    pub(crate) fn new(solution: &Solution, costs: &LinkCosts) -> Self {
        Self {
            relative_gap: solution.relative_gap,
            beckmann_objective: Some(solution.potential(costs)),
            total_cost: costs.total(&solution.link_flows),
            rounds: solution.rounds,
            routes: solution.routes().count(),
            on_vehicles: None,
        }
    }
}

/// What tuning the signals' green splits saves, beside what routing does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SignalTuning {
    pub signals_changed: usize,
    pub largest_change_s: f64,
    /// A trip's cost once settled, with the signals as they are and no control.
    pub settled_mean_cost: Option<f64>,
    /// Each is absent if it was not tried, or if some trip did not finish.
    pub signals: Option<Lever>,
    pub routing: Option<Lever>,
    pub both: Option<Lever>,
}

/// What a lever saves a trip, against the signals as they are and no control.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Lever {
    pub cost_saved_settled: Interval,
    pub seconds_saved_settled: Option<f64>,
    pub draws: usize,
}

/// A mean over replications, with its 95% confidence interval if there are several.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub mean: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// Costs are absent if they would leave out the rest of a trip that did not finish.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Learning {
    pub days: usize,
    pub replications: usize,
    /// Whether chance shapes the days, so that each replication is one draw.
    #[serde(default)]
    pub random: bool,
    pub final_relative_gap: f64,
    /// That of the uncontrolled trips alone, if there are any.
    pub final_selfish_gap: Option<f64>,
    pub final_total_cost: Option<f64>,
    pub mean_total_cost: Option<f64>,
    pub routes: usize,
    /// Absent if the run is too short to tell.
    pub oscillates: Option<bool>,
    /// Absent on vehicles, which have no potential at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub common_potential: Option<bool>,
    /// By column of `days.csv`.
    pub slopes: BTreeMap<String, Slope>,
    pub phases: Vec<PhaseSummary>,
}

/// An `_error` is half the width of its figure's 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Players {
    pub count: u64,
    pub weight: f64,
    pub routes: usize,
    pub clock: Clock,
    /// `None` stands for best response.
    pub beta: Option<f64>,
    pub duration: f64,
    pub revisions: u64,
    pub changes: u64,
    pub change_rate: f64,
    pub mean_count: f64,
    pub mean_potential: f64,
    pub mean_potential_error: Option<f64>,
    pub best_potential: f64,
    pub mean_distance: f64,
    pub mean_distance_error: Option<f64>,
    pub mean_total_cost: f64,
    pub mean_total_cost_error: Option<f64>,
    pub dynamic_price_of_anarchy: Option<f64>,
    pub epsilon: f64,
    pub time_to_epsilon: Option<f64>,
    pub sufficient_beta: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<ExactLaw>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ExactLaw {
    pub states: usize,
    pub mean_potential: f64,
    pub mixing_time: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Slope {
    pub fitted: Option<f64>,
    pub theoretical: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PhaseSummary {
    pub first_day: usize,
    pub equilibrium_cost: Option<f64>,
    pub optimum_cost: Option<f64>,
    pub recovery_days: Option<usize>,
}

/// A policy against no control on the same draws. If any trip in either did not finish, all that
/// rests on a cost is absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub policy: PolicyName,
    pub share: f64,
    pub mean_share: f64,
    /// The share on the last day, which is held while the others settle.
    #[serde(default)]
    pub settled_share: f64,
    #[serde(default)]
    pub compliance: f64,
    pub gap_closed: Option<f64>,
    pub gap_closed_settled: Option<f64>,
    pub mean_total_cost: Option<f64>,
    pub settled_total_cost: Option<f64>,
    /// The mean daily cost with the price of control added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_priced_cost: Option<f64>,
    pub none: Baseline,
    /// `gap_closed` less that of `none`, on the same draws.
    pub over_none: Option<Interval>,
    /// Per trip of all, over the days, in the network's unit.
    pub cost_saved: Option<Interval>,
    /// The same in seconds, where the unit of time is known.
    pub seconds_saved: Option<Interval>,
    /// Per trip of all, once settled, in the network's unit.
    pub cost_saved_settled: Option<Interval>,
    /// The same in seconds, with the ends of its 95% interval, and for all trips in hours.
    pub seconds_saved_settled: Option<f64>,
    pub seconds_saved_settled_low: Option<f64>,
    pub seconds_saved_settled_high: Option<f64>,
    pub vehicle_hours_saved_settled: Option<f64>,
    #[serde(flatten)]
    pub fairness: Fairness,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planner: Option<PlannerWork>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub departures: Option<DepartureScore>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elastic: Option<ElasticScore>,
}

/// Who pays for a policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Fairness {
    pub detour: Option<Detours>,
    pub selfish: Option<ClassOutcome>,
    pub controlled: Option<ClassOutcome>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub gap_closed: Option<f64>,
    pub gap_closed_settled: Option<f64>,
    pub mean_total_cost: Option<f64>,
    pub settled_total_cost: Option<f64>,
}

/// The vehicles of the last day.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Events {
    pub vehicles: usize,
    pub arrived: usize,
    pub unfinished: usize,
    pub forced: u64,
    pub link_traversals: u64,
    /// Absent unless every vehicle arrived.
    pub mean_trip_seconds: Option<f64>,
    /// Likewise, and also where all departures are fixed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_schedule_cost_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all_days: Option<VehicleTotals>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled: Option<SettledVehicles>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control: Option<VehicleScore>,
}

/// Sums over every day and settled loading of every replication, with control and without.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct VehicleTotals {
    pub loadings: usize,
    pub vehicles: usize,
    pub unfinished: usize,
    pub forced: u64,
    pub loadings_with_unfinished: usize,
    pub loadings_with_forced: usize,
}

/// The first settled loading with control, which `settled_trips.csv` lists.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SettledVehicles {
    pub mean_trip_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_schedule_cost_seconds: Option<f64>,
    /// That of the uncontrolled vehicles.
    pub relative_gap: f64,
    /// How many such loadings the settled figures are the mean of.
    pub draws: usize,
}

/// A policy's effect over the days on the time on the road, which leaves out tolls and distance.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct VehicleScore {
    pub policy: PolicyName,
    pub share: f64,
    pub mean_trip_seconds: f64,
    pub none_mean_trip_seconds: f64,
    pub seconds_saved: Interval,
    #[serde(flatten)]
    pub fairness: Fairness,
}

/// Controlled trips' costs as multiples of their pair's shortest.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Detours {
    pub mean: f64,
    pub p95: f64,
    #[serde(default)]
    pub p99: f64,
    pub worst: f64,
    /// Absent unless every day was measured.
    pub worst_on_any_day: Option<f64>,
}

/// How a class fares against no control: on the last day, or on vehicles over the days.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ClassOutcome {
    pub trips: f64,
    pub mean_cost_before: f64,
    pub mean_cost_after: f64,
    pub share_gaining: f64,
    pub share_losing: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepSize {
    pub keys: Vec<String>,
    pub runs: usize,
    /// How many had been finished by an earlier sweep.
    pub reused: usize,
}
