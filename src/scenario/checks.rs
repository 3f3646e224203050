//! Checks a scenario's keys against each other, and fills in the defaults that depend on other keys.

use std::path::Path;

use super::idle_keys::IdleKeys;
use super::{
    ControlSection, DAY_LIMIT, FORMAT, LoadingModel, PopulationSection, Scenario,
    UncertaintySection, absolute, count_up_to,
};
use crate::control::PolicyName;
use crate::model::network::Link;
use crate::routing::game::Game;
use crate::simulation::Start;
use crate::support::error::{AtKey, Keyed, Result, error};

const REPLICATION_LIMIT: usize = 100_000;
/// The most days in all replications together, each of which is a row in memory.
const ROW_LIMIT: usize = 50_000_000;

impl Scenario {
    /// Checks all that can be checked without the network, fills in the defaults that depend on
    /// other keys, and makes paths absolute, taking them as relative to `folder`.
    pub fn complete(mut self, folder: &Path) -> Result<Self> {
        self.check_source().map_err(|(key, error)| self.at(key, error))?;
        self.within("network", self.network.check())?;
        self.within("demand", self.demand.check())?;
        self.network.path =
            self.network.locate(folder).map_err(|error| self.at("network.path", error))?;
        let folder_of = |key| if key == "network.path" { Path::new("") } else { folder };
        let found = self.paths().into_iter().try_for_each(|(key, path)| {
            absolute(&folder_of(key).join(&*path)).map(|found| *path = found).at(key)
        });
        found.map_err(|(key, error)| self.at(key, error))?;
        let idle = self.idle_keys();
        let mut complete = self.complete_settings()?;
        complete.warnings = idle.settle(complete.file.as_deref())?;
        Ok(complete)
    }

    /// The part of [`Self::complete`] that concerns no file. Doing it again changes nothing.
    pub(crate) fn complete_settings(mut self) -> Result<Self> {
        self.check_sizes().map_err(|(key, error)| self.at(key, error))?;
        for index in 0..self.population.len() {
            let outcome = self.population[index].complete();
            self.within(&format!("population.{index}"), outcome)?;
        }
        self.within(
            "uncertainty",
            self.uncertainty.as_ref().map_or(Ok(()), UncertaintySection::check),
        )?;
        self.check_capacity_hours()?;
        if self.players.is_some()
            && (self.uncertainty.is_some()
                || !self.class.is_empty()
                || self.demand.elasticity.is_some())
        {
            return Err(self.at(
                "players",
                error!(Unsupported: "[players] take neither classes nor [uncertainty] nor an elasticity"),
            ));
        }
        self.complete_players()?;
        let outcome = self.control.as_mut().map(ControlSection::complete).transpose();
        self.within("control", outcome)?;
        self.complete_loading()?;
        self.check_timing()?;
        let has_vehicles = self.loading.model == LoadingModel::Events;
        self.start.get_or_insert(if self.control.is_some() || has_vehicles {
            Start::Equilibrium
        } else {
            Start::FreeFlow
        });
        self.output.diagnostics.get_or_insert(self.control.is_none());
        Ok(self)
    }

    fn check_source(&self) -> Keyed<()> {
        if self.format != FORMAT {
            return Err((
                "format",
                error!("this version reads scenario format {FORMAT}, not format {}", self.format),
            ));
        }
        if self.network.path.as_os_str().is_empty() {
            return Err(("network.path", error!("the key `network.path` is missing or empty")));
        }
        Ok(())
    }

    fn check_sizes(&self) -> Keyed<()> {
        count_up_to("days", self.days, DAY_LIMIT).at("days")?;
        count_up_to("replications", self.replications, REPLICATION_LIMIT).at("replications")?;
        count_up_to("days times replications", self.days * self.replications, ROW_LIMIT)
            .at("replications")?;
        count_up_to("the number of populations", self.population.len(), 1000).at("population")?;
        self.equilibrium.check().at("equilibrium.gap")
    }

    /// Checks the keys that an equilibrium needs, in a scenario that may not have been completed.
    pub(crate) fn check_solvable(&self) -> Result<()> {
        self.equilibrium.check()?;
        self.vehicle_settings().map_or(Ok(()), |own| own.check().map_err(|(_, error)| error))?;
        self.check_timing()?;
        self.check_capacity_hours()
    }

    fn check_capacity_hours(&self) -> Result<()> {
        match self.network.capacity_hours.filter(|_| self.loading.model == LoadingModel::Events) {
            Some(_) => Err(self.at("network.capacity_hours", error!(
                Unsupported: "capacity_hours is for the static model; on vehicles, the trips leave over vehicles.duration_s"
            ))),
            None => Ok(()),
        }
    }

    fn idle_keys(&mut self) -> IdleKeys {
        let (mut idle, has_vehicles) =
            (IdleKeys::default(), self.loading.model == LoadingModel::Events);
        idle.of_sources(&mut self.network, &self.demand, self.seed);
        idle.of_vehicles(self.vehicles.as_ref(), has_vehicles);
        self.population.iter().enumerate().for_each(|(index, own)| idle.of_population(index, own));
        if let Some(own) = &self.control {
            idle.of_control(own, has_vehicles, self.players.is_some());
            idle.of_shift_cost(own, self.departure_choice.is_some());
        }
        if self.demand.elasticity.is_some()
            && self.control.is_none()
            && self.event.is_empty()
            && self.incident.is_empty()
        {
            idle.of_elasticity();
        }
        for (index, event) in self.event.iter().enumerate() {
            idle.of_start(&format!("event.{index}"), Some(event.from_day), self.days);
        }
        for (index, incident) in self.incident.iter().enumerate() {
            idle.of_start(&format!("incident.{index}"), incident.from_day, self.days);
        }
        idle
    }

    /// Checks the keys whose effect depends on the network, and returns the warnings on all keys.
    pub(crate) fn check_effects(&self, game: &Game) -> Result<Vec<String>> {
        let (mut idle, factors) = (IdleKeys::default(), game.factors());
        let is_charged = |link: &Link| {
            link.toll * factors.toll_factor + link.length * factors.distance_factor > 0.0
        };
        let may_charge = |own: &ControlSection| {
            own.plan.is_some() || matches!(own.policy, Some(PolicyName::Tolls | PolicyName::Custom))
        };
        let is_free = !game.network().graph().edge_weights().any(is_charged)
            && self.event.iter().all(|event| event.toll.is_none())
            && self.class.iter().all(|class| class.tolls.is_empty())
            && !self.control.iter().any(may_charge);
        for (index, own) in self.population.iter().enumerate() {
            idle.of_value_of_time(index, own, is_free);
        }
        self.check_signal_tuning(game.network())?;
        Ok([self.warnings.clone(), idle.settle(self.file.as_deref())?].concat())
    }

    /// A warning on the keys that a job without days does not use.
    pub(crate) fn unused_without_days(&self) -> Option<String> {
        let is_plain = |own: &PopulationSection| {
            own.value_of_time == 1.0 && own.vehicle_size == 1.0 && own.own_wish().is_none()
        };
        let keys = [
            ("population", !self.population.iter().all(is_plain)),
            ("event", !self.event.is_empty()),
            ("control", self.control.is_some()),
            ("signal_tuning", self.signal_tuning.is_some()),
            ("demand.elasticity", self.demand.elasticity.is_some()),
            ("players", self.players.is_some()),
            ("uncertainty", self.uncertainty.is_some()),
        ];
        let unused: Vec<_> = keys.iter().filter(|key| key.1).map(|key| key.0).collect();
        (!unused.is_empty()).then(|| {
            format!(
                "an equilibrium has no days, so these parts of the scenario are not used: {}",
                unused.join(", ")
            )
        })
    }
}
