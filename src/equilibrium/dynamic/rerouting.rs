//! One step towards the equilibrium: the search, and the choice of who moves.

use rand_distr::{Distribution, StandardUniform};
use rayon::prelude::*;

use super::Problem;
use crate::math::random::Purpose;
use crate::model::cost::relative_gap;
use crate::model::network::{LinkId, NodeId};
use crate::support::error::Result;
use crate::vehicles::{Fleet, NetworkLoading, TravelTimeProfiles, TripQuery, Valuation};

/// A selfish vehicle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Traveller {
    class: u16,
    origin: NodeId,
    destination: NodeId,
    vehicle: u32,
}

/// A cheaper route for a vehicle.
struct Offer {
    vehicle: u32,
    cost: f64,
    least: f64,
    route: Vec<LinkId>,
}

pub(super) struct Offers {
    offers: Vec<Offer>,
    pub relative_gap: f64,
}

/// Moves the selfish vehicles of a fleet towards their equilibrium, a loading at a time.
pub struct Rerouting<'a> {
    problem: Problem<'a>,
    travellers: Vec<Traveller>,
    per_second: Vec<f64>,
    steps: usize,
}

impl<'a> Rerouting<'a> {
    /// For the vehicles of this fleet. They may change their routes and departures between steps,
    /// and become controlled, but must keep their order and their ends.
    pub fn new(problem: &Problem<'a>, fleet: &Fleet) -> Self {
        let traveller = |(vehicle, index): (&crate::vehicles::Vehicle, u32)| {
            let links = fleet.links(vehicle.route);
            let origin = problem.network.ends(links.clone().next()?).0;
            let destination = problem.network.ends(links.last()?).1;
            Some(Traveller { class: vehicle.class, origin, destination, vehicle: index })
        };
        let mut travellers: Vec<_> = fleet.vehicles.iter().zip(0..).filter_map(traveller).collect();
        travellers.sort_unstable();
        let per_second = vec![1.0 / problem.roads.seconds; problem.network.link_count()];
        Self { problem: *problem, travellers, per_second, steps: 0 }
    }

    /// Moves some selfish vehicles to cheaper routes, after a loading of the fleet as it is.
    /// Returns that loading's gap.
    pub fn step(
        &mut self,
        fleet: &mut Fleet,
        _loading: &NetworkLoading,
        profiles: &TravelTimeProfiles,
    ) -> f64 {
        let offers = self.search(fleet, profiles);
        let gap = offers.relative_gap;
        self.take(fleet, offers);
        gap
    }

    /// The gap of a fleet on the times that it met.
    pub fn relative_gap(&self, fleet: &Fleet, profiles: &TravelTimeProfiles) -> f64 {
        self.search(fleet, profiles).relative_gap
    }

    pub(super) fn search(&self, fleet: &Fleet, profiles: &TravelTimeProfiles) -> Offers {
        self.search_among(fleet, profiles, |_| true)
    }

    fn search_among(
        &self,
        fleet: &Fleet,
        profiles: &TravelTimeProfiles,
        is_asked: impl Fn(u32) -> bool,
    ) -> Offers {
        let (mut offers, mut excess, mut shortest) = (Vec::new(), 0.0, 0.0);
        for class in self.travellers.chunk_by(|a, b| a.class == b.class) {
            let costs = &self.problem.classes[usize::from(class[0].class)];
            let toll_weight = costs.toll_weight / self.problem.roads.seconds;
            let valuation = Valuation {
                profiles,
                per_second: &self.per_second,
                per_link: &costs.per_link,
                charges: self.problem.tolls.map(|tolls| (tolls, toll_weight)),
            };
            let asked: Vec<_> = (class.iter())
                .filter(|one| {
                    !fleet.vehicles[one.vehicle as usize].is_controlled && is_asked(one.vehicle)
                })
                .collect();
            let query = |&&Traveller { origin, destination, vehicle, .. }: &&Traveller| {
                let vehicle = &fleet.vehicles[vehicle as usize];
                let bound = valuation.cost_along(fleet.links(vehicle.route), vehicle.depart_s);
                TripQuery { origin, destination, depart_s: vehicle.depart_s, bound }
            };
            let queries: Vec<_> = asked.par_iter().map(query).collect();
            let found = valuation.search_every(60.0, &queries);
            for ((one, query), (least, route)) in asked.iter().zip(&queries).zip(found) {
                excess += query.bound - least;
                shortest += least;
                let (vehicle, cost) = (one.vehicle, query.bound);
                offers.extend(route.map(|route| Offer { vehicle, cost, least, route }));
            }
        }
        Offers { offers, relative_gap: relative_gap(excess, shortest) }
    }

    pub(super) fn take(&mut self, fleet: &mut Fleet, offers: Offers) {
        self.steps += 1;
        let mut random = self.problem.draws.substream(self.steps, Purpose::RouteChoices, 1);
        for offer in offers.offers {
            let draw: f64 = StandardUniform.sample(&mut random);
            if draw < 1.0 - offer.least / offer.cost {
                fleet.vehicles[offer.vehicle as usize].route = fleet.add_route(&offer.route);
            }
        }
    }

    /// Gives every selfish vehicle a first route, adding a part of them at each loading.
    pub(super) fn load_incrementally(&mut self, fleet: &mut Fleet, loadings: usize) -> Result<()> {
        let Problem { turns, roads, incidents, .. } = self.problem;
        let mut profiles = TravelTimeProfiles::free_flow(turns, roads, incidents);
        let rank = |vehicle: u32| (f64::from(vehicle) * 0.618_033_988_749_894_9).fract();
        let mut loaded = 0.0;
        for step in 0..=loadings {
            let share = 1.0 - 0.6 * (loadings - step) as f64 / loadings.max(1) as f64;
            let is_new = |vehicle| (loaded..share).contains(&rank(vehicle));
            for offer in self.search_among(fleet, &profiles, is_new).offers {
                fleet.vehicles[offer.vehicle as usize].route = fleet.add_route(&offer.route);
            }
            loaded = share;
            if step < loadings {
                let mut part = fleet.clone();
                let mut index = 0..;
                part.vehicles.retain(|_| index.next().is_some_and(|index| rank(index) < share));
                profiles = self.problem.load(&part)?.1;
            }
        }
        Ok(())
    }
}
