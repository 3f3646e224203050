//! Populations that see the same costs.

use std::sync::Arc;

use crate::behaviour::Population;
use crate::model::class::VehicleClass;
use crate::model::cost::{LinkCosts, is_closed};
use crate::model::timing::DepartureChoice;

/// Populations with the same value of time, tolls, bans and wishes. They search together and share an
/// equilibrium class.
#[derive(Debug, Clone)]
pub struct UserClass {
    pub value_of_time: f64,
    /// The class of vehicles of its members, if that has tolls or bans.
    pub vehicles: Option<Arc<VehicleClass>>,
    pub departure_choice: Option<DepartureChoice>,
    pub members: Vec<usize>,
}

impl UserClass {
    pub fn of(populations: &[Population]) -> Vec<Self> {
        let mut classes: Vec<Self> = Vec::new();
        for (index, &Population { value_of_time, ref class, departure_choice, .. }) in
            populations.iter().enumerate()
        {
            let vehicles = class.clone().filter(|class| class.has_own_costs());
            match classes.iter_mut().find(|class| {
                (class.value_of_time, &class.vehicles, class.departure_choice)
                    == (value_of_time, &vehicles, departure_choice)
            }) {
                Some(class) => class.members.push(index),
                None => classes.push(Self {
                    value_of_time,
                    vehicles,
                    departure_choice,
                    members: vec![index],
                }),
            }
        }
        classes
    }

    /// The cars that its members put on the road per trip of one pair.
    pub fn weight(&self, populations: &[Population], pair: usize) -> f64 {
        self.members.iter().map(|&member| populations[member].weight(pair)).sum()
    }

    /// What its members see on each link on top of its cost, when `tolls` are charged too.
    pub fn surcharge(&self, costs: &LinkCosts, tolls: Option<&[f64]>) -> Option<Vec<f64>> {
        let of_link = |(link, &fixed): (usize, &f64)| {
            let charged = fixed + tolls.map_or(0.0, |tolls| tolls[link]);
            if is_closed(fixed) { 0.0 } else { charged / self.value_of_time - fixed }
        };
        let tolled = self.vehicles.as_ref().filter(|class| !class.tolls.is_empty());
        (self.value_of_time != 1.0 || tolls.is_some() || tolled.is_some()).then(|| {
            let mut surcharge: Vec<_> = costs.fixed().iter().enumerate().map(of_link).collect();
            tolled.inspect(|class| {
                class.add_tolls(&mut surcharge, class.toll_factor / self.value_of_time)
            });
            surcharge
        })
    }

    /// Link costs with the links that its members may not use closed.
    pub fn with_bans(&self, link_costs: &[f64]) -> Vec<f64> {
        self.vehicles.as_ref().map_or(link_costs.into(), |class| class.with_bans(link_costs).into())
    }
}

/// A user class, with what its members see on top of each link's cost in the current phase.
#[derive(Debug, Clone)]
pub struct ChargedClass {
    pub class: UserClass,
    pub surcharge: Option<Vec<f64>>,
}
