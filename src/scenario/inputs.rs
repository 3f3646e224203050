//! A scenario's network and trips: read, edited, and divided into classes.

use super::Scenario;
use super::class::{CAR, VehicleClassSection};
use crate::io::formats::{self, Loaded, Model};
use crate::model::demand::Demand;
use crate::support::error::{Result, error};

impl Scenario {
    /// Reads the network and the demand.
    pub fn load(&self) -> Result<Loaded> {
        self.read_model()?.into_game()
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

    /// Makes the edits in order. Closed links go last, so each edit sees the same ids.
    pub(crate) fn apply_edits(&self, model: &mut Model) -> Result<()> {
        let (mut closed, mut added) = (Vec::new(), 0);
        for (index, edit) in self.edit.iter().enumerate() {
            let outcome = edit.apply(&mut model.network, model.factors.toll_factor, &mut added);
            closed.extend(self.within(&format!("edit.{index}"), outcome)?);
        }
        if closed.is_empty() { Ok(()) } else { model.network.remove_links(&closed) }
    }
}
