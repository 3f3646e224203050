//! `[[incident]]`, and what else the event-driven loader takes from a scenario.

use serde::{Deserialize, Serialize};

use super::{LoadingModel, Scenario};
use crate::equilibrium::{Target, dynamic};
use crate::io::formats::Name;
use crate::model::network::Network;
use crate::simulation::{Effect, Event};
use crate::support::error::{AtKey, Keyed, Result, error};
use crate::vehicles::{Incident, Settings};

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

impl Scenario {
    /// Fills in `[vehicles]`, and checks that the keys suit the loader.
    pub(super) fn complete_loading(&mut self) -> Result<()> {
        let misfit = match self.loading.model {
            LoadingModel::Static if self.incident.is_empty() => return Ok(()),
            LoadingModel::Static => Some((
                "incident",
                "the static model has no time of day, so incidents need loading.model = \"events\"; use [[event]] for whole days",
            )),
            LoadingModel::Events => self.players.as_ref().map(|_| {
                ("players", "[players] climb a potential, which queues do not have, so they need the static model")
            }),
        };
        misfit.map_or(Ok(()), |(key, cause)| Err(self.at(key, error!(Unsupported: "{cause}"))))?;
        // Whole vehicles cannot reach the static model's gap, so that one stands for their own.
        let (usual, target) = (Target::default(), &mut self.equilibrium);
        if target.gap == usual.gap {
            target.gap = dynamic::DEFAULT_TARGET.gap;
        }
        if target.max_rounds == usual.max_rounds {
            target.max_rounds = dynamic::DEFAULT_TARGET.max_rounds;
        }
        let outcome = self.vehicles.get_or_insert_default().check();
        self.within("vehicles", outcome)
    }

    /// The keys of `[vehicles]`, if the scenario is on vehicles.
    pub fn vehicle_settings(&self) -> Option<&Settings> {
        self.vehicles.as_ref().filter(|_| self.loading.model == LoadingModel::Events)
    }

    /// The incidents, each as an event that holds on its days.
    pub fn incidents(&self, network: &Network) -> Result<Vec<Event>> {
        let event = |section: &IncidentSection| {
            let (first_day, last_day) = (section.from_day.unwrap_or(1), section.to_day);
            if first_day == 0 {
                return Err(("from_day", error!("days are counted from 1")));
            }
            if let Some(last) = last_day.filter(|&last| last < first_day) {
                return Err(("to_day", error!("to_day is {last}, which is before from_day")));
            }
            let effects = section.build(network)?.into_iter().map(Effect::Incident).collect();
            Ok(Event { first_day, last_day, effects, restarts_rates: false })
        };
        let sections = self.incident.iter().enumerate();
        sections
            .map(|(index, section)| self.within(&format!("incident.{index}"), event(section)))
            .collect()
    }
}
