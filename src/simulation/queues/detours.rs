//! What vehicles' routes cost, against the cheapest for their own departures.

use rayon::prelude::*;

use crate::model::network::{LinkId, Network};
use crate::simulation::costs::DayCosts;
use crate::simulation::traffic::VehicleDay;
use crate::vehicles::{Fleet, Vehicle};

/// One vehicle's detour.
#[derive(Debug)]
pub struct Detour {
    /// Its position in the fleet.
    pub vehicle: usize,
    /// Its route's cost as a multiple of the least.
    pub ratio: f64,
    /// The cheapest route, unless it took that.
    pub cheapest: Option<Vec<LinkId>>,
}

impl VehicleDay {
    /// The detour of each controlled vehicle, on the day's measured times.
    pub(crate) fn detours(&self, network: &Network) -> Vec<Detour> {
        self.costs.detours(network, &self.fleet, |vehicle| vehicle.is_controlled)
    }
}

impl DayCosts {
    /// The detours of some of a fleet's vehicles, on these measured times.
    pub(crate) fn detours(
        &self,
        network: &Network,
        fleet: &Fleet,
        counts: impl Fn(&Vehicle) -> bool,
    ) -> Vec<Detour> {
        let valuation = self.valuation().expect("vehicles have measured times");
        let vehicles = &fleet.vehicles;
        let counted: Vec<_> = (0..vehicles.len()).filter(|&at| counts(&vehicles[at])).collect();
        let query = |&at: &usize| valuation.query(network, fleet, &vehicles[at]);
        let queries: Vec<_> = counted.par_iter().map(query).collect();
        let found = counted.into_iter().zip(&queries).zip(valuation.search(&queries));
        // A trip whose cheapest route is free has no ratio.
        (found.filter(|(_, (least, _))| *least > 0.0))
            .map(|((vehicle, query), (least, cheapest))| Detour {
                vehicle,
                ratio: query.bound / least,
                cheapest,
            })
            .collect()
    }
}
