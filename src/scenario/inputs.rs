//! A scenario's network and trips: read, edited, and divided into classes.

use std::collections::BTreeSet;

use super::Scenario;
use super::class::{CAR, VehicleClassSection};
use crate::control::signals::SignalDesign;
use crate::io::formats::{self, Loaded, Model};
use crate::model::demand::Demand;
use crate::model::network::Network;
use crate::model::network::signal::Timing;
use crate::support::error::{Result, error};

impl Scenario {
    /// Reads the network and the demand.
    pub fn load(&self) -> Result<Loaded> {
        let mut loaded = self.read_model()?.into_game()?;
        let signals = loaded.game.network().junctions().signals();
        if signals.iter().any(|signal| matches!(signal.timing, Timing::Webster { .. })) {
            let timed = SignalDesign::new(&loaded.game, self.steady_load()).time_by_webster()?;
            loaded.game = loaded.game.retimed(timed)?;
        }
        Ok(loaded)
    }

    /// What turns its trips into flows over the time that capacities are counted over.
    pub(crate) fn steady_load(&self) -> f64 {
        self.vehicle_settings().map_or(1.0, |own| own.capacity_period_s / own.duration_s)
    }

    pub(super) fn check_signal_tuning(&self, network: &Network) -> Result<()> {
        let Some(tuning) = self.signal_tuning else { return Ok(()) };
        if self.players.is_some() {
            return Err(
                self.at("signal_tuning", error!(Unsupported: "[players] take no [signal_tuning]"))
            );
        }
        self.within("signal_tuning", tuning.check(network))
    }

    /// The same, before they are checked against each other.
    pub(crate) fn read_model(&self) -> Result<Model> {
        let main = self.demand_source();
        for (index, class) in self.class.iter().enumerate() {
            self.within(&format!("class.{index}"), class.check(&self.class[..index], &main))?;
        }
        let others: Vec<_> = self.class.iter().filter_map(|class| class.source(&main)).collect();
        let car = self.class.iter().find(|class| class.name == CAR);
        let has_main_trips = car.is_none_or(|car| car.demand.is_none());
        let (mut model, demands) =
            formats::read_with_tables(&self.network, &main, &others, has_main_trips)?;
        // Trips are made up before any edit, so that all the variants of a network have the same.
        if others.is_empty() || (car.is_some() && has_main_trips) {
            model.add_default_demand()?;
        }
        self.apply_edits(&mut model)?;
        if self.class.is_empty() {
            return Ok(model);
        }

        let (network, toll_factor) = (&model.network, model.factors.toll_factor);
        let (mut parts, mut demands) = (Vec::new(), demands.into_iter());
        if let Some(demand) = model.demand.take_if(|_| car.is_none()) {
            let plain = VehicleClassSection { name: CAR.into(), ..Default::default() };
            parts.push((self.within("class", plain.build(network, toll_factor))?, demand));
        }
        for (index, class) in self.class.iter().enumerate() {
            let key = format!("class.{index}");
            let demand = if class.demand.is_some() { demands.next() } else { model.demand.take() };
            let missing =
                || self.at(&key, error!("the class {CAR} has no trips; give them in demand.path"));
            parts.push((
                self.within(&key, class.build(network, toll_factor))?,
                demand.ok_or_else(missing)?,
            ));
        }
        Ok(Model { demand: Some(Demand::of_classes(parts)?), ..model })
    }

    /// Makes the edits in order, and adds the signals and the turns. Closed links go last, so that all
    /// of these see the same ids.
    pub(crate) fn apply_edits(&self, model: &mut Model) -> Result<()> {
        let (mut closed, mut added) = (Vec::new(), 0);
        for (index, edit) in self.edit.iter().enumerate() {
            let outcome = edit.apply(&mut model.network, model.factors.toll_factor, &mut added);
            closed.extend(self.within(&format!("edit.{index}"), outcome)?);
        }
        let (network, mut nodes, mut turns) =
            (&mut model.network, BTreeSet::new(), BTreeSet::new());
        for (index, signal) in self.signal.iter().enumerate() {
            signal.apply(network, &mut nodes).map_err(|(key, error)| {
                self.at(format!("signal.{index}.{key}").trim_end_matches('.'), error)
            })?;
        }
        for (index, turn) in self.turn.iter().enumerate() {
            self.within(&format!("turn.{index}"), turn.apply(network, &mut turns))?;
        }
        if !closed.is_empty() {
            network.remove_links(&closed)?;
        }
        let mut signals = network.junctions().signals().iter().filter(|_| added > 0);
        signals.try_for_each(|signal| network.check_served(signal)).map_err(|error| {
            self.at("edit", error!("{error}; give that junction a [[signal]] of its own"))
        })
    }
}
