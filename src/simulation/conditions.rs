//! What holds on a day, with the equilibrium and the optimum that the day is judged by.

use std::sync::Arc;

use super::costs::DayCosts;
use crate::behaviour::Population;
use crate::equilibrium::Solution;
use crate::model::cost::LinkCosts;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::vehicles::{Fleet, Incident, LinkPeriods};

/// The roads and the trips under one set of events.
#[derive(Debug, Clone)]
pub struct DayInputs {
    /// The links' cost functions.
    pub costs: LinkCosts,
    /// Each pair's trips.
    pub trips: Vec<f64>,
    /// The changes of capacity, as vehicles meet them.
    pub incidents: Vec<Incident>,
}

impl DayInputs {
    /// Those of a day without events.
    pub fn of(game: &Game) -> Self {
        Self { costs: game.costs().clone(), trips: game.demand().trips(), incidents: Vec::new() }
    }

    /// Each pair's trips, counted in cars.
    pub(super) fn volumes(&self, populations: &[Population]) -> Vec<f64> {
        let cars = |pair| populations.iter().map(|group| group.weight(pair)).sum::<f64>();
        self.trips.iter().enumerate().map(|(pair, trips)| trips * cars(pair)).collect()
    }
}

/// The costs and the demand under one set of events, solved.
#[derive(Debug)]
pub struct Conditions {
    /// The links' cost functions.
    pub costs: LinkCosts,
    /// Each pair's trips.
    pub trips: Vec<f64>,
    /// Each pair's trips, counted in cars.
    pub volumes: Vec<f64>,
    /// The changes of capacity, as vehicles meet them.
    pub incidents: Vec<Incident>,
    /// If the pairs are a sample, the link flows that stand for the rest. They can be negative.
    pub(crate) unsampled: Option<Vec<f64>>,
    /// The user equilibrium, with a class per value of time.
    pub equilibrium: Solution,
    /// The system optimum, or on vehicles the best that was found.
    pub optimum: Solution,
    /// The total cost at the equilibrium.
    pub equilibrium_cost: f64,
    /// The total cost at the optimum.
    pub optimum_cost: f64,
    /// The potential at the equilibrium, which is its least. Queues have no potential.
    pub least_potential: Option<f64>,
    /// On the static model with elastic demand, the optimum of welfare.
    pub elastic_optimum: Option<ElasticOptimum>,
    /// On vehicles, the equilibrium and the optimum vehicle by vehicle.
    pub dynamic: Option<DynamicSolutions>,
}

/// The trips and the routes that give the most welfare.
#[derive(Debug, Clone)]
pub struct ElasticOptimum {
    /// The flow on each link.
    pub link_flows: Vec<f64>,
    /// Their total cost, plus the worth of the trips that are no longer made.
    pub net_cost: f64,
}

/// The dynamic equilibrium and optimum.
#[derive(Debug)]
pub struct DynamicSolutions {
    /// The user equilibrium.
    pub equilibrium: DynamicSolution,
    /// The best optimum found.
    pub optimum: DynamicSolution,
    /// At the optimum, the seconds that one more car costs the others: the first-best tolls.
    pub externalities: Arc<LinkPeriods>,
    /// No routing has a lower total cost than this. It is known only for small networks.
    pub lower_bound: Option<f64>,
    /// Per vehicle of either, its pair.
    pub(crate) pairs: Vec<u32>,
    /// Per pair, and per vehicle in order of departure, its rank when they are sorted by their
    /// routes at the equilibrium. Choosing by rank gives each vehicle that same route again.
    pub(crate) ranks: Vec<Vec<u32>>,
}

/// One of the dynamic solutions.
#[derive(Debug)]
pub struct DynamicSolution {
    /// The vehicles on their routes, pair after pair.
    pub fleet: Arc<Fleet>,
    /// How many vehicles had not arrived when the day ended.
    pub unfinished: usize,
    /// How many moves were forced to drain gridlock.
    pub forced: u64,
    /// The mean time on the road.
    pub mean_trip_seconds: f64,
    /// The mean schedule cost, if departures can move.
    pub mean_schedule_cost_seconds: Option<f64>,
    /// Each pair's mean cost.
    pub(crate) mean_costs: Vec<Option<f64>>,
    pub(crate) costs: DayCosts,
}

impl Conditions {
    /// The routes of the equilibrium and the main ones of the optimum, with no flow. The optimum's
    /// shifts of departure are left out, as no driver would make them unasked. Where departures are
    /// chosen, its routes would be of no use without them.
    pub(crate) fn union(&self) -> Routes {
        let mut union = self.equilibrium.routes().into_owned().scaled(|_| 0.0);
        if !union.has_shifts() {
            union.absorb(&self.optimum.main_routes().without_shifts(), 0.0);
        }
        union
    }

    /// The costs that routes have at the equilibrium.
    pub(crate) fn costs_at_equilibrium(&self) -> DayCosts {
        match &self.dynamic {
            Some(dynamic) => dynamic.equilibrium.costs.clone(),
            None => DayCosts::of_links(self.costs.at(&self.equilibrium.link_flows)),
        }
    }

    /// The costs that routes have at the optimum.
    pub(crate) fn costs_at_optimum(&self) -> DayCosts {
        match &self.dynamic {
            Some(dynamic) => dynamic.optimum.costs.clone(),
            None => DayCosts::of_links(self.costs.at(&self.optimum.link_flows)),
        }
    }

    /// Each pair's mean cost at the equilibrium and at the optimum.
    pub(crate) fn mean_costs(&self) -> [Vec<Option<f64>>; 2] {
        match &self.dynamic {
            Some(dynamic) => [&dynamic.equilibrium, &dynamic.optimum].map(|s| s.mean_costs.clone()),
            None => [&self.equilibrium, &self.optimum]
                .map(|solved| solved.routes().mean_costs(&self.costs.at(&solved.link_flows))),
        }
    }
}
