//! Populations that see the same costs.

use crate::behaviour::Population;
use crate::model::cost::{LinkCosts, is_closed};

/// Populations with the same value of time. They search together and share an equilibrium class.
#[derive(Debug, Clone)]
pub struct UserClass {
    pub value_of_time: f64,
    pub members: Vec<usize>,
}

impl UserClass {
    pub fn of(populations: &[Population]) -> Vec<Self> {
        let mut classes: Vec<Self> = Vec::new();
        for (index, &Population { value_of_time, .. }) in populations.iter().enumerate() {
            match classes.iter_mut().find(|class| class.value_of_time == value_of_time) {
                Some(class) => class.members.push(index),
                None => classes.push(Self { value_of_time, members: vec![index] }),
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
        (self.value_of_time != 1.0 || tolls.is_some())
            .then(|| costs.fixed().iter().enumerate().map(of_link).collect())
    }
}

/// A user class, with what its members see on top of each link's cost in the current phase.
#[derive(Debug, Clone)]
pub struct ChargedClass {
    pub class: UserClass,
    pub surcharge: Option<Vec<f64>>,
}
