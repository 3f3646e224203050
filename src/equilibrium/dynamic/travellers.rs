//! A fleet's vehicles in the order that searches need.

use rayon::prelude::*;

use crate::model::network::{Network, NodeId};
use crate::vehicles::{Fleet, Vehicle};

/// A vehicle whose route has links.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Traveller {
    pub class: u16,
    pub origin: NodeId,
    pub destination: NodeId,
    /// Its position in the fleet.
    pub vehicle: u32,
}

impl Traveller {
    /// Those of a fleet, by class, pair and position.
    pub fn all(network: &Network, fleet: &Fleet) -> Vec<Self> {
        let traveller = |(vehicle, index): (&Vehicle, u32)| {
            let mut links = fleet.links(vehicle.route);
            let origin = network.ends(links.clone().next()?).0;
            let destination = network.ends(links.next_back()?).1;
            Some(Self { class: vehicle.class, origin, destination, vehicle: index })
        };
        let mut travellers: Vec<_> = fleet.vehicles.iter().zip(0..).filter_map(traveller).collect();
        travellers.par_sort_unstable();
        travellers
    }

    pub fn index(&self) -> usize {
        self.vehicle as usize
    }

    pub fn shares_pair(&self, other: &Self) -> bool {
        (self.class, self.origin, self.destination)
            == (other.class, other.origin, other.destination)
    }
}
