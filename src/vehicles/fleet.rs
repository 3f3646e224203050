//! The vehicles of one day, with their routes.

use std::sync::Arc;

use super::schedule::Schedule;
use crate::model::network::LinkId;
use crate::support::error::{Result, error};

/// The most vehicles in a day.
pub(crate) const VEHICLE_LIMIT: f64 = 1e8;
/// Ends each route in the list of steps.
pub(super) const END: u32 = u32::MAX;

/// One trip.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Vehicle {
    /// When it sets out.
    pub depart_s: f64,
    /// Its route, as [`Fleet::add_route`] gave it.
    pub route: u32,
    /// Whether it is centrally routed.
    pub is_controlled: bool,
    /// Its class of users, by position: those of a class value time and tolls alike.
    pub class: u16,
    /// How many cars it counts as, in headway and in room.
    pub size: f32,
}

impl Vehicle {
    /// A car of the first class that chooses its own route.
    pub fn car(depart_s: f64, route: u32) -> Self {
        Self { depart_s, route, is_controlled: false, class: 0, size: 1.0 }
    }
}

/// Vehicles, and the routes that they share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fleet {
    /// Each route's length, its links, and then an end mark.
    steps: Vec<u32>,
    /// In any order. Those that leave together do so in this one.
    pub vehicles: Vec<Vehicle>,
    /// Per vehicle, when it wishes to travel. There are none where all departures are fixed.
    pub schedules: Arc<Vec<Schedule>>,
}

impl Fleet {
    /// Stores a route, and returns what stands for it.
    pub fn add_route(&mut self, links: &[LinkId]) -> u32 {
        self.steps.push(links.len() as u32);
        let route = self.steps.len() as u32;
        self.steps.extend(links.iter().map(|link| link.index() as u32).chain([END]));
        route
    }

    /// A route's links, and then the end mark.
    pub(super) fn steps_of(&self, route: u32) -> &[u32] {
        &self.steps[route as usize..][..=self.steps[route as usize - 1] as usize]
    }

    /// A route's links.
    pub fn links(
        &self,
        route: u32,
    ) -> impl ExactSizeIterator<Item = LinkId> + DoubleEndedIterator + Clone {
        let (first, length) = (route as usize, self.steps[route as usize - 1] as usize);
        self.steps[first..first + length].iter().map(|&step| LinkId::new(step as usize))
    }

    /// When its day begins: at 0, or at the first departure if that is earlier.
    pub fn start_s(&self) -> f64 {
        self.vehicles.iter().map(|vehicle| vehicle.depart_s).fold(0.0, f64::min)
    }

    /// Whether its travellers wish to arrive at a time, and so choose when to leave.
    pub fn chooses_departures(&self) -> bool {
        self.schedules.first().is_some_and(|schedule| schedule.arrive_s.is_some())
    }

    /// A vehicle's schedule cost if it arrives at a time, in seconds of travel.
    #[inline]
    pub fn schedule_cost_s(&self, vehicle: usize, arrive_s: f64) -> f64 {
        let depart_s = self.vehicles[vehicle].depart_s;
        self.schedules.get(vehicle).map_or(0.0, |schedule| schedule.cost_s(depart_s, arrive_s))
    }

    /// The links in all its vehicles' routes.
    pub fn traversals(&self) -> usize {
        self.vehicles.iter().map(|vehicle| self.links(vehicle.route).len()).sum()
    }

    pub(crate) fn check_size(vehicles: f64) -> Result<()> {
        if vehicles > VEHICLE_LIMIT {
            return Err(
                error!(Limit: "{vehicles:.0} vehicles pass the limit of {VEHICLE_LIMIT:e}"),
            );
        }
        Ok(())
    }
}

/// Turns a run of amounts into whole vehicles. Each count is within one of its amount, and so is
/// every running total, so small amounts add up to vehicles instead of vanishing.
#[derive(Debug, Clone, Copy)]
pub struct Rounding {
    /// The fraction of a vehicle carried forward. Starting it at random makes every count unbiased.
    pub carried: f64,
}

impl Rounding {
    /// The next amount's vehicles.
    pub fn take(&mut self, amount: f64) -> usize {
        let due = self.carried + amount;
        self.carried = due.fract();
        due as usize
    }
}
