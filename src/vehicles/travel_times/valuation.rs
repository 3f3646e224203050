//! The cost of a trip that leaves at a given time.

use super::profiles::TravelTimeProfiles;
use crate::model::network::LinkId;
use crate::vehicles::{LinkPeriods, Schedule};

/// How someone counts the cost of a trip. No term may be negative.
#[derive(Debug, Clone, Copy)]
pub struct Valuation<'a> {
    /// The times that they expect.
    pub profiles: &'a TravelTimeProfiles,
    /// Per link, the cost of a second on it, or of a second's wait to start on it.
    pub per_second: &'a [f64],
    /// Per link, the toll and distance terms. [`CLOSED`](crate::cost::CLOSED) closes it.
    pub per_link: &'a [f64],
    /// Tolls or externalities by link and time of entry, and what they are multiplied by.
    pub charges: Option<(&'a LinkPeriods, f64)>,
}

impl Valuation<'_> {
    /// The cost of one trip.
    pub fn cost_of(&self, route: &[LinkId], depart_s: f64) -> f64 {
        self.cost_along(route.iter().copied(), depart_s)
    }

    /// The same, for a route that is not in a slice.
    #[inline]
    pub fn cost_along(&self, route: impl Iterator<Item = LinkId>, depart_s: f64) -> f64 {
        self.trip(route, depart_s).0
    }

    /// The same with the cost of leaving or arriving at another time than wished.
    #[inline]
    pub fn scheduled_cost(
        &self,
        route: impl Iterator<Item = LinkId>,
        depart_s: f64,
        (schedule, per_second): (&Schedule, f64),
    ) -> f64 {
        let (cost, arrive_s) = self.trip(route, depart_s);
        cost + per_second * schedule.cost_s(depart_s, arrive_s)
    }

    /// A trip's cost and its arrival.
    #[inline(always)]
    pub fn trip(&self, mut route: impl Iterator<Item = LinkId>, depart_s: f64) -> (f64, f64) {
        let Some(mut link) = route.next() else { return (0.0, depart_s) };
        let mut entered = self.profiles.start(link, depart_s);
        let mut cost = (entered - depart_s) * self.per_second[link.index()];
        loop {
            let next = route.next();
            let left = self.profiles.cross(link, next, entered);
            cost += (left - entered) * self.per_second[link.index()] + self.on_entry(link, entered);
            let Some(next) = next else { return (cost, left) };
            (link, entered) = (next, left);
        }
    }

    /// What a link costs besides its time.
    #[inline(always)]
    pub(crate) fn on_entry(&self, link: LinkId, entry_s: f64) -> f64 {
        self.per_link[link.index()]
            + self.charges.map_or(0.0, |(charges, weight)| weight * charges.at(link, entry_s))
    }
}
