//! What happened on the roads on one day.

use std::sync::Arc;

use super::costs::DayCosts;
use crate::math::vector::dot;
use crate::vehicles::{Fleet, LinkPeriods, Log, NetworkLoading, Roadways};

/// One day on the roads.
#[derive(Debug, Clone, Default)]
pub struct Traffic {
    /// Per population, its uncontrolled flow on each link.
    pub selfish: Vec<Vec<f64>>,
    /// All the flow on each link.
    pub link_flows: Vec<f64>,
    /// Each link's cost without noise, or on vehicles its mean over the day.
    pub link_costs: Vec<f64>,
    /// On vehicles, what became of each.
    pub vehicles: Option<Arc<VehicleDay>>,
    /// Per user class, the costs that it sees, without noise.
    pub(crate) by_class: Vec<DayCosts>,
}

/// A day's vehicles.
#[derive(Debug)]
pub struct VehicleDay {
    /// The vehicles with their routes, pair after pair.
    pub fleet: Arc<Fleet>,
    /// Per vehicle, its pair's position in the demand by period.
    pub pairs: Vec<u32>,
    /// When each passed each link.
    pub loading: Arc<NetworkLoading>,
    /// Per vehicle, the cost of its trip. One that did not arrive counts until the day's end.
    pub trip_costs: Vec<f64>,
    /// The seconds that one more car would have cost the others, if they were asked for.
    pub externalities: Option<LinkPeriods>,
    pub(crate) costs: DayCosts,
}

impl Traffic {
    /// The cost of all trips together.
    pub fn total_cost(&self) -> f64 {
        match &self.vehicles {
            Some(day) => day.total_cost(),
            None => dot(&self.link_flows, &self.link_costs),
        }
    }

    /// The costs of routes, as the planner counts them.
    pub(crate) fn costs(&self) -> DayCosts {
        match &self.vehicles {
            Some(day) => day.costs.clone(),
            None => DayCosts::of_links(self.link_costs.clone()),
        }
    }
}

impl VehicleDay {
    /// The cost of all trips together, each counted by its vehicle's size.
    pub fn total_cost(&self) -> f64 {
        let trips = self.fleet.vehicles.iter().zip(&self.trip_costs);
        trips.map(|(vehicle, cost)| f64::from(vehicle.size) * cost).sum()
    }

    /// Its measures by link and period.
    pub fn log(&self, roads: &Roadways) -> Log {
        Log::new(roads, &self.fleet, &self.loading)
    }

    /// How many vehicles had not arrived when the day ended.
    pub fn unfinished(&self) -> usize {
        self.loading.arrivals.iter().filter(|arrival| arrival.is_infinite()).count()
    }

    /// Per pair, for its selfish and for its controlled vehicles: their cars, and their total cost.
    pub(crate) fn costs_by_pair(&self, pair_count: usize) -> Vec<[[f64; 2]; 2]> {
        let mut sums = vec![[[0.0; 2]; 2]; pair_count];
        for ((vehicle, &pair), cost) in
            self.fleet.vehicles.iter().zip(&self.pairs).zip(&self.trip_costs)
        {
            let [cars, total] = &mut sums[pair as usize][usize::from(vehicle.is_controlled)];
            *cars += f64::from(vehicle.size);
            *total += f64::from(vehicle.size) * cost;
        }
        sums
    }
}
