//! What the controlled vehicles' routes cost, against the cheapest for their own departures.

use rayon::prelude::*;

use crate::model::demand::Demand;
use crate::model::network::LinkId;
use crate::simulation::traffic::VehicleDay;
use crate::vehicles::TripQuery;

/// One controlled vehicle's detour.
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
    pub(crate) fn detours(&self, demand: &Demand) -> Vec<Detour> {
        let valuation = self.costs.valuation().expect("vehicles have measured times");
        let vehicles = &self.fleet.vehicles;
        let controlled: Vec<_> =
            (0..vehicles.len()).filter(|&at| vehicles[at].is_controlled).collect();
        let query = |&at: &usize| {
            let (pair, depart_s) = (demand.pairs()[self.pairs[at] as usize], vehicles[at].depart_s);
            let bound = valuation.cost_along(self.fleet.links(vehicles[at].route), depart_s);
            TripQuery { origin: pair.origin, destination: pair.destination, depart_s, bound }
        };
        let queries: Vec<_> = controlled.par_iter().map(query).collect();
        let found = controlled.into_iter().zip(&queries).zip(valuation.search(&queries));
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
