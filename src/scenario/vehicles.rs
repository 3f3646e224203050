//! `[[incident]]`, and what else the event-driven loader takes from a scenario.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{LoadingModel, Scenario};
use crate::behaviour::Population;
use crate::control::Policy;
use crate::io::formats::Name;
use crate::model::network::Network;
use crate::routing::game::Game;
use crate::simulation::VehicleSimulation;
use crate::simulation::{Effect, Event};
use crate::support::error::{AtKey, Keyed, Result, error};
use crate::vehicles::{Incident, Roadways};

/// One `[[incident]]`. Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct IncidentSection {
    pub links: Vec<Name>,
    pub from_s: f64,
    pub to_s: f64,
    /// Multiplies the links' capacity; 0 closes them.
    pub capacity: f64,
    pub from_day: Option<usize>,
    pub to_day: Option<usize>,
}

impl IncidentSection {
    pub(crate) fn build(&self, network: &Network) -> Keyed<Vec<Incident>> {
        let incident = |name: &Name| {
            Incident::new(
                network.link(&name.text()).at("links")?,
                self.from_s,
                self.to_s,
                self.capacity,
            )
            .at("")
        };
        self.links.iter().map(incident).collect()
    }
}

/// The roads and the incidents of a scenario on vehicles.
#[derive(Debug, Clone)]
pub struct VehicleSetup {
    /// The links.
    pub roadways: Arc<Roadways>,
    incidents: Vec<(RangeInclusive<usize>, Vec<Incident>)>,
}

impl VehicleSetup {
    /// The incidents of one day.
    pub fn incidents_on(&self, day: usize) -> Vec<Incident> {
        self.incidents
            .iter()
            .filter(|(days, _)| days.contains(&day))
            .flat_map(|(_, incidents)| incidents)
            .copied()
            .collect()
    }

    /// What turns the trips of the whole profile into the static model's rate of flow.
    pub fn as_steady_flow(&self, game: &Game) -> Event {
        let settings = &self.roadways.settings;
        let effects = vec![Effect::Demand(
            (0..game.demand().pairs().len()).collect(),
            settings.capacity_period_s / settings.duration_s,
        )];
        Event { first_day: 1, last_day: None, effects, restarts_rates: false }
    }
}

impl Scenario {
    /// Fills in `[vehicles]`, and checks that the keys suit the loader.
    pub(super) fn complete_loading(&mut self) -> Result<()> {
        let policy = self.control.as_ref().and_then(|control| control.policy);
        let misfit = match self.loading.model {
            LoadingModel::Static if policy == Some(Policy::Marginal) => Some((
                "control.policy",
                "the policy marginal needs loading.model = \"events\"; on the static model, use greedy",
            )),
            LoadingModel::Static if !self.incident.is_empty() => Some((
                "incident",
                "incidents need loading.model = \"events\"; on the static model, use [[event]]",
            )),
            LoadingModel::Static => return Ok(()),
            LoadingModel::Events if self.players.is_some() => {
                Some(("players", "[players] needs the static model"))
            }
            LoadingModel::Events if !self.event.is_empty() => Some((
                "event",
                "[[event]] needs the static model; on vehicles, use [[incident]] with from_day and to_day",
            )),
            LoadingModel::Events if policy == Some(Policy::Tolls) => {
                Some(("control.policy", "the policy tolls needs the static model"))
            }
            LoadingModel::Events if self.output.observations > 0 => {
                Some(("output.observations", "observations need the static model"))
            }
            LoadingModel::Events => {
                let is_limited = self.control.as_ref().is_some_and(|control| {
                    control.max_detour.is_some() || control.recruit.as_os_str() == "optimal"
                });
                (policy == Some(Policy::Marginal) && is_limited).then_some((
                    "control.policy",
                    "the policy marginal takes neither max_detour nor optimal recruits",
                ))
            }
        };
        misfit.map_or(Ok(()), |(key, cause)| Err(self.at(key, error!("{cause}"))))?;
        let outcome = self.vehicles.get_or_insert_default().check();
        self.within("vehicles", outcome)
    }

    /// The roads and the incidents, if the scenario is on vehicles.
    pub fn traffic(&self, game: &Game, populations: &[Population]) -> Result<Option<VehicleSetup>> {
        let Some(settings) =
            self.vehicles.as_ref().filter(|_| self.loading.model == LoadingModel::Events)
        else {
            return Ok(None);
        };
        let roadways = Roadways::new(game.network(), settings).and_then(|roadways| {
            VehicleSimulation::check(
                game.demand().pairs().len(),
                game.demand().counts().assigned,
                &roadways,
                populations,
            )
            .map(|()| roadways)
        });
        let incident = |(index, section): (usize, &IncidentSection)| {
            let days = section.from_day.unwrap_or(1)..=section.to_day.unwrap_or(usize::MAX);
            Ok((days, self.within(&format!("incident.{index}"), section.build(game.network()))?))
        };
        Ok(Some(VehicleSetup {
            roadways: Arc::new(roadways.map_err(|error| self.at("loading.model", error))?),
            incidents: self.incident.iter().enumerate().map(incident).collect::<Result<_>>()?,
        }))
    }
}
