//! Who learns, and how.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::rule::Learner;
use super::rules::Hedge;
use crate::model::class::VehicleClass;
use crate::model::demand::Demand;
use crate::model::timing::DepartureChoice;
use crate::support::error::{Keyed, Result, error, fraction, non_negative, positive};

/// Rates, noise and the like stay within this factor of 1, which keeps their products finite.
const MAGNITUDE_LIMIT: f64 = 1e12;

/// The learning rate on day `t` is `scale * t^-decay`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Rate {
    /// The rate on the first day.
    pub scale: f64,
    /// How fast the rate falls; 0 keeps it constant.
    pub decay: f64,
}

impl Rate {
    /// The rate on a day, counted from 1.
    pub fn on(self, day: usize) -> f64 {
        self.scale * (day as f64).powf(-self.decay)
    }

    pub(crate) fn check(self) -> Result<()> {
        moderate("the rate's scale", self.scale)?;
        if non_negative("the rate's decay", self.decay)? > 10.0 {
            return Err(error!("the rate's decay must be at most 10, but is {}", self.decay));
        }
        Ok(())
    }
}

/// The unit in which a rule is given its losses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Losses {
    /// Divided by the population's noise-free mean cost on the pair that day.
    #[default]
    Relative,
    /// In the network's own unit.
    Absolute,
}

/// How noise enters what a population sees of a link.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoiseModel {
    /// Its delay is multiplied by `max(0.01, 1 + noise * N(0, 1))`.
    #[default]
    Multiplicative,
    /// `noise * N(0, 1)` is added to its cost.
    Additive,
}

/// Feedback on sampled routes alone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bandit {
    /// How many routes are drawn per pair and day.
    pub samples: usize,
    /// The probability that a draw is uniform, rather than by the shares.
    pub exploration: f64,
}

/// Travellers who learn alike.
#[derive(Debug, Clone)]
pub struct Population {
    /// Its part of the uncontrolled trips on each of its pairs.
    pub share: f64,
    /// Per pair of the demand, whether it travels there; by default it travels everywhere.
    pub pairs: Option<Vec<bool>>,
    /// How it learns.
    pub learner: Learner,
    /// How fast it learns.
    pub rate: Rate,
    /// The unit of its losses.
    pub losses: Losses,
    /// The standard deviation of the noise in what it sees.
    pub noise: f64,
    /// How that noise enters.
    pub noise_model: NoiseModel,
    /// By default it sees the loss of every known route.
    pub bandit: Option<Bandit>,
    /// Divides the toll and distance terms in the costs that it sees.
    pub value_of_time: f64,
    /// How many cars one of its vehicles counts as.
    pub vehicle_size: f64,
    /// The class of vehicles that it belongs to, whose tolls it pays and whose bans it keeps.
    pub class: Option<Arc<VehicleClass>>,
    /// On vehicles, when it wishes to arrive, if it chooses when to leave.
    pub departure_choice: Option<DepartureChoice>,
}

impl Default for Population {
    fn default() -> Self {
        Self {
            share: 1.0,
            pairs: None,
            learner: Learner::differentiable(Hedge),
            rate: Rate { scale: 2.0, decay: 0.5 },
            losses: Losses::default(),
            noise: 0.0,
            noise_model: NoiseModel::default(),
            bandit: None,
            value_of_time: 1.0,
            vehicle_size: 1.0,
            class: None,
            departure_choice: None,
        }
    }
}

impl Population {
    /// One default population for each class of a demand, or for all of it.
    pub(crate) fn of_classes(demand: &Demand) -> Vec<Self> {
        match demand.classes().len() {
            0 => vec![Self::default()],
            count => (0..count).map(|class| Self::default().within(demand, class)).collect(),
        }
    }

    /// The part of it that belongs to one of a demand's classes.
    pub(crate) fn within(self, demand: &Demand, class: usize) -> Self {
        let (class, own) = &demand.classes()[class];
        let travels =
            |pair| own.contains(&pair) && self.pairs.as_ref().is_none_or(|pairs| pairs[pair]);
        Self {
            pairs: Some((0..demand.pairs().len()).map(travels).collect()),
            value_of_time: self.value_of_time * class.value_of_time,
            vehicle_size: self.vehicle_size * class.vehicle_size,
            class: Some(class.clone()),
            ..self
        }
    }

    /// Whether it chooses among all the links, by just their own costs.
    pub(crate) fn sees_link_costs(&self) -> bool {
        self.value_of_time == 1.0 && self.class.as_ref().is_none_or(|class| !class.has_own_costs())
    }

    /// Its part of one pair's trips.
    pub fn share_of(&self, pair: usize) -> f64 {
        if self.pairs.as_ref().is_none_or(|pairs| pairs[pair]) { self.share } else { 0.0 }
    }

    /// The cars that it puts on the road per trip of one pair.
    pub fn weight(&self, pair: usize) -> f64 {
        self.share_of(pair) * self.vehicle_size
    }

    /// Whether anything that it sees is random.
    pub fn is_random(&self) -> bool {
        self.noise > 0.0 || self.bandit.is_some()
    }

    /// The first setting that is out of range, with its name.
    pub(crate) fn check(&self) -> Keyed<()> {
        let named = |key, outcome: Result<f64>| outcome.map(drop).map_err(|error| (key, error));
        named("share", fraction("a population's share", self.share))?;
        self.rate.check().map_err(|error| ("rate", error))?;
        if self.noise != 0.0 {
            named("noise", moderate("the noise", self.noise))?;
        }
        if let Some(Bandit { samples, exploration }) = self.bandit {
            named("samples", positive("the number of samples", samples as f64))?;
            named("exploration", fraction("exploration", exploration))?;
            named("exploration", moderate("exploration", exploration))?;
            if self.learner.is_continuous {
                return Err(("feedback", error!("the replicator equation needs full feedback")));
            }
        }
        named("value_of_time", moderate("the value of time", self.value_of_time))?;
        named("vehicle_size", moderate("the vehicle size", self.vehicle_size))
    }

    /// What it sees of a link's cost, given the delay within that cost and a standard normal draw.
    pub(crate) fn observe(&self, cost: f64, delay: f64, draw: f64) -> f64 {
        match self.noise_model {
            NoiseModel::Multiplicative => cost + delay * (self.noise * draw).max(-0.99),
            NoiseModel::Additive => cost + self.noise * draw,
        }
    }
}

fn moderate(name: &str, value: f64) -> Result<f64> {
    if !(1.0 / MAGNITUDE_LIMIT..=MAGNITUDE_LIMIT).contains(&positive(name, value)?) {
        return Err(error!("{name} must be from 1e-12 to 1e12, but is {value:e}"));
    }
    Ok(value)
}
