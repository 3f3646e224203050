//! `[players]`.

use serde::{Deserialize, Serialize};

use super::{ControlSection, LoadingModel, PopulationSection, Scenario, count_up_to};
use crate::control::PolicyName;
use crate::players::{Clock, Response, Turnover, check_duration};
use crate::support::error::{AtKey, Keyed, Result, error, positive};

const PLAYER_LIMIT: usize = 1_000_000_000;
const SAMPLE_LIMIT: usize = 100_000;
/// The most revisions in all replications together, which is some hours of work.
const REVISION_LIMIT: f64 = 1e11;
/// The most joins and leaves in all replications together.
const CHANGE_LIMIT: f64 = 1e9;

/// `[players]`. Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct PlayersSection {
    pub count: Option<u64>,
    pub beta: Option<f64>,
    pub clock: Clock,
    pub duration: f64,
    pub warm_up: f64,
    pub samples: usize,
    pub epsilon: Option<f64>,
    pub exact: bool,
    pub change_interval: Option<f64>,
    pub arrival_rate: Option<f64>,
    pub departure_rate: Option<f64>,
    pub schedule: Option<Vec<(f64, u64)>>,
    pub joining: Joining,
}

/// What a change in the head count does to the demand.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Joining {
    /// Nothing: whoever is present shares it.
    #[default]
    SharesDemand,
    /// Each player brings its own trips, and takes them away.
    AddsDemand,
}

impl Default for PlayersSection {
    fn default() -> Self {
        Self {
            count: None,
            beta: None,
            clock: Clock::default(),
            duration: 100.0,
            warm_up: 0.2,
            samples: 500,
            epsilon: None,
            exact: false,
            change_interval: None,
            arrival_rate: None,
            departure_rate: None,
            schedule: None,
            joining: Joining::default(),
        }
    }
}

impl PlayersSection {
    /// Checks all that can be checked without the network.
    pub(crate) fn check(&self, replications: usize) -> Keyed<()> {
        let count = self.count.unwrap_or(1);
        count_up_to("the number of players", count as usize, PLAYER_LIMIT).at("count")?;
        Response::new(self.clock, self.beta.unwrap_or(0.0)).at("beta")?;
        check_duration(self.duration).at("duration")?;
        if !(0.0..=0.99).contains(&self.warm_up) {
            let cause = "warm_up is a fraction of the duration, from 0 to 0.99";
            return Err(("warm_up", error!("{cause}, but is {}", self.warm_up)));
        }
        count_up_to("samples", self.samples, SAMPLE_LIMIT).at("samples")?;
        self.epsilon.map(|epsilon| positive("epsilon", epsilon)).transpose().at("epsilon")?;

        let (key, turnover) = self.turnover(count)?;
        turnover.check().at(key)?;
        if self.exact && turnover != Turnover::None {
            return Err(("exact", error!("the exact law needs a fixed number of players")));
        }
        let (changes, most) = turnover.extent(count, self.duration);
        let runs = replications as f64;
        check_total("joins and leaves", changes * runs, CHANGE_LIMIT).at(key)?;
        check_total("revisions", most * self.duration * runs, REVISION_LIMIT).at("duration")
    }

    /// How `count` players come and go, with the key that says so.
    pub(crate) fn turnover(&self, count: u64) -> Keyed<(&'static str, Turnover)> {
        let poisson = |key| {
            let arrival_rate = self.arrival_rate.unwrap_or(0.0);
            let departure_rate = self.departure_rate.unwrap_or(arrival_rate / count as f64);
            (key, Turnover::Poisson { arrival_rate, departure_rate })
        };
        let has_sound_arrivals =
            self.arrival_rate.is_none_or(|rate| rate >= 0.0 && rate.is_finite());
        let departures = self.departure_rate.filter(|_| has_sound_arrivals);
        let ways = [
            self.change_interval.map(|interval| ("change_interval", Turnover::Every(interval))),
            departures
                .map(|_| "departure_rate")
                .or(self.arrival_rate.map(|_| "arrival_rate"))
                .map(poisson),
            self.schedule.clone().map(|points| ("schedule", Turnover::Schedule(points))),
        ];
        let mut given = ways.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some((first, _)), Some((second, _))) => {
                Err((second, error!("players come and go in one way; give {first} or {second}")))
            }
            (only, _) => Ok(only.unwrap_or(("", Turnover::None))),
        }
    }
}

impl Scenario {
    /// Checks `[players]`, and that nothing is asked for that only days can give.
    pub(super) fn complete_players(&mut self) -> Result<()> {
        let Some(players) = &self.players else { return Ok(()) };
        self.within("players", players.check(self.replications))?;
        let mut plain = PopulationSection::default();
        self.within("population", plain.complete())?;
        let clashes = [
            ("population", self.population != [plain]),
            ("event", !self.event.is_empty()),
            ("days", self.days != Self::default().days),
            ("loading.model", self.loading.model != LoadingModel::Static),
            ("output.observations", self.output.observations > 0),
        ];
        if let Some((key, _)) = clashes.into_iter().find(|clash| clash.1) {
            let cause = error!("[players] takes the place of days and populations; remove {key}");
            return Err(self.at(key, cause));
        }
        let outcome = self.control.as_mut().map(keep_constant).transpose();
        self.within("control", outcome).map(drop)
    }
}

fn check_total(name: &str, total: f64, limit: f64) -> Result<()> {
    if total > limit {
        return Err(error!(Limit: "about {total:.1e} {name} would pass the limit of {limit:e}"));
    }
    Ok(())
}

/// Players have no days, so their control must be the same at all times.
fn keep_constant(control: &mut ControlSection) -> Keyed<()> {
    if control.plan.is_none() {
        check_constant(*control.policy.get_or_insert(PolicyName::Stackelberg)).at("policy")?;
    }
    match control.schedule {
        Some(_) => Err(("schedule", error!("with [players], the controlled share is constant"))),
        None => Ok(()),
    }
}

/// Checks that a policy routes its recruits in one way for good.
pub(crate) fn check_constant(policy: PolicyName) -> Result<()> {
    match policy {
        PolicyName::None
        | PolicyName::Scale
        | PolicyName::Llf
        | PolicyName::Stackelberg
        | PolicyName::MinShare => Ok(()),
        PolicyName::Greedy
        | PolicyName::Optimal
        | PolicyName::Mpc
        | PolicyName::Marginal
        | PolicyName::Tolls
        | PolicyName::Custom => Err(error!(
            Unsupported: "[players] needs a constant plan: use policy none, scale, llf, stackelberg or min-share"
        )),
    }
}
