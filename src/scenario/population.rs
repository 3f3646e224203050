//! `[[population]]`.

use serde::{Deserialize, Serialize};

use super::pairs;
use crate::behaviour::rules::{
    Accelerated, EpsilonEntropy, Euclidean, Hedge, Replicator, SuccessiveAverages,
};
use crate::behaviour::{Bandit, Learner, Losses, NoiseModel, Population, Rate};
use crate::io::formats::Name;
use crate::routing::game::Game;
use crate::support::error::{AtKey, Keyed, error};

/// The built-in rules.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum RuleName {
    #[default]
    Hedge,
    Euclidean,
    EpsilonEntropy,
    Replicator,
    ReplicatorOde,
    Accelerated,
    BestResponse,
}

/// Which routes' losses a population sees.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Feedback {
    /// All that it knows.
    #[default]
    Full,
    /// Those that it samples.
    Bandit,
}

/// A rate, either part of which may be left to its default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct RateSection {
    pub scale: Option<f64>,
    pub decay: Option<f64>,
}

impl RateSection {
    pub(super) fn or(self, default: Rate) -> Rate {
        Rate {
            scale: self.scale.unwrap_or(default.scale),
            decay: self.decay.unwrap_or(default.decay),
        }
    }
}

/// One `[[population]]`. Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct PopulationSection {
    pub class: Option<String>,
    pub share: f64,
    pub rule: RuleName,
    pub rate: RateSection,
    pub epsilon: f64,
    pub losses: Losses,
    pub noise: f64,
    pub noise_model: NoiseModel,
    pub feedback: Feedback,
    pub samples: usize,
    pub exploration: f64,
    pub value_of_time: f64,
    pub vehicle_size: f64,
    pub arrive_s: Option<[f64; 2]>,
    pub early: Option<f64>,
    pub late: Option<f64>,
    pub origins: Option<Vec<Name>>,
    pub destinations: Option<Vec<Name>>,
    pub pairs: Option<Vec<[Name; 2]>>,
}

impl Default for PopulationSection {
    fn default() -> Self {
        let Population { share, losses, noise, noise_model, value_of_time, vehicle_size, .. } =
            Population::default();
        Self {
            class: None,
            share,
            rule: RuleName::default(),
            rate: RateSection::default(),
            epsilon: 0.1,
            losses,
            noise,
            noise_model,
            feedback: Feedback::default(),
            samples: 1,
            exploration: 0.3,
            value_of_time,
            vehicle_size,
            arrive_s: None,
            early: None,
            late: None,
            origins: None,
            destinations: None,
            pairs: None,
        }
    }
}

impl PopulationSection {
    /// The rule, with a rate that suits relative losses on any network.
    fn learner(&self) -> (Learner, Rate) {
        let usual = Population::default().rate;
        let rate = |scale, decay| Rate { scale, decay };
        match self.rule {
            RuleName::Hedge => (Learner::differentiable(Hedge), usual),
            RuleName::Euclidean => (Learner::differentiable(Euclidean), rate(0.5, 0.5)),
            RuleName::EpsilonEntropy => {
                (Learner::differentiable(EpsilonEntropy { epsilon: self.epsilon }), rate(1.5, 0.5))
            }
            RuleName::Replicator => (Learner::differentiable(Replicator), usual),
            RuleName::ReplicatorOde => (Learner::continuous_replicator(), usual),
            RuleName::Accelerated => (Learner::differentiable(Accelerated), rate(0.5, 0.5)),
            RuleName::BestResponse => (Learner::new(SuccessiveAverages), rate(1.0, 1.0)),
        }
    }

    /// The population, on every pair.
    fn everywhere(&self) -> Population {
        let Self {
            share,
            losses,
            noise,
            noise_model,
            samples,
            exploration,
            value_of_time,
            vehicle_size,
            ..
        } = *self;
        let (learner, default_rate) = self.learner();
        let bandit = (self.feedback == Feedback::Bandit).then_some(Bandit { samples, exploration });
        let rate = self.rate.or(default_rate);
        Population {
            share,
            learner,
            rate,
            losses,
            noise,
            noise_model,
            bandit,
            value_of_time,
            vehicle_size,
            ..Population::default()
        }
    }

    pub(super) fn complete(&mut self) -> Keyed<()> {
        if !(1e-6..=1e6).contains(&self.epsilon) {
            return Err(error!("epsilon must be from 1e-6 to 1e6, but is {}", self.epsilon))
                .at("epsilon");
        }
        let population = self.everywhere();
        self.rate =
            RateSection { scale: Some(population.rate.scale), decay: Some(population.rate.decay) };
        population.check()
    }

    pub(super) fn build(&self, game: &Game) -> Keyed<Population> {
        let pairs = pairs::select(
            game,
            self.origins.as_deref(),
            self.destinations.as_deref(),
            self.pairs.as_deref(),
        )?;
        Ok(Population { pairs, ..self.everywhere() })
    }
}
