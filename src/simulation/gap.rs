//! How far some traffic is from equilibrium.

use super::costs::DayCosts;
use super::days::Simulation;
use super::traffic::Traffic;
use crate::math::vector::{add_scaled, dot};
use crate::model::cost::relative_gap;
use crate::routing::Routes;
use crate::routing::game::Game;

/// One day's traffic, reduced to what its relative gap needs besides the least costs.
#[derive(Debug)]
pub struct GapTerms {
    /// Per class, the costs that it sees and its uncontrolled trips.
    classes: Vec<(DayCosts, Trips)>,
    /// Judged by the costs of the first class.
    controlled: Option<Trips>,
}

#[derive(Debug)]
struct Trips {
    paid: f64,
    /// Per pair, in cars.
    volumes: Vec<f64>,
}

impl GapTerms {
    /// Each pair's least cost, per value of time. [`Simulation::advance`] often returns the same.
    pub fn least_costs(&self, game: &Game) -> Vec<Vec<f64>> {
        self.classes.iter().map(|(costs, _)| costs.least(game)).collect()
    }

    /// The relative gap of all trips, given the least costs.
    pub fn relative_gap(&self, least_costs: &[Vec<f64>]) -> f64 {
        gap(self.selfish(least_costs).chain(self.controlled.iter().zip(least_costs)))
    }

    /// That of the uncontrolled trips alone, if there are any.
    pub fn selfish_gap(&self, least_costs: &[Vec<f64>]) -> Option<f64> {
        let has_trips = |(_, trips): &(_, Trips)| trips.volumes.iter().any(|&cars| cars > 0.0);
        self.classes.iter().any(has_trips).then(|| gap(self.selfish(least_costs)))
    }

    fn selfish<'a>(
        &'a self,
        least_costs: &'a [Vec<f64>],
    ) -> impl Iterator<Item = (&'a Trips, &'a Vec<f64>)> {
        self.classes.iter().map(|class| &class.1).zip(least_costs)
    }
}

fn gap<'a>(parts: impl Iterator<Item = (&'a Trips, &'a Vec<f64>)>) -> f64 {
    let (paid, shortest) = parts.fold((0.0, 0.0), |(paid, shortest), (trips, least)| {
        (paid + trips.paid, shortest + dot(&trips.volumes, least))
    });
    relative_gap(paid - shortest, shortest)
}

impl Simulation {
    /// What a population's uncontrolled trips pay today, at the costs of its class.
    pub(super) fn paid_by(&self, member: usize, traffic: &Traffic, costs: &DayCosts) -> f64 {
        let Some(known) = costs.known() else {
            return dot(&traffic.selfish[member], &costs.per_link);
        };
        let (population, trips) = (&self.world.populations[member], &self.conditions().trips);
        let of_pair = |(pair, costs): (usize, &[f64])| {
            let mean: f64 = self
                .learners
                .shares(member, pair)
                .zip(costs)
                .map(|(share, cost)| share * cost)
                .sum();
            self.learners.selfish_volume(population, trips, pair) * mean
        };
        known.enumerate().map(of_pair).sum()
    }

    /// Prepares to measure the gap of today's traffic, given the routes of any controlled trips.
    pub fn gap_terms(&self, traffic: &Traffic, controlled: Option<&Routes>) -> GapTerms {
        let all_volumes = &self.conditions().volumes;
        let is_one_class = self.classes.len() == 1 && self.learners.active == 0.0;
        let classes: Vec<_> = (self.classes.iter().zip(&traffic.by_class))
            .map(|(charged, costs)| {
                let members = &charged.class.members;
                let paid = members.iter().map(|&member| self.paid_by(member, traffic, costs)).sum();
                let volumes =
                    if is_one_class { all_volumes.clone() } else { self.selfish_volumes(members) };
                (costs.clone(), Trips { paid, volumes })
            })
            .collect();
        let controlled = (self.learners.active > 0.0).then(|| match controlled {
            Some(routes) if traffic.vehicles.is_some() => on_routes(routes, &traffic.by_class[0]),
            _ => {
                let (mut flows, mut volumes) = (traffic.link_flows.clone(), all_volumes.clone());
                traffic.selfish.iter().for_each(|own| add_scaled(&mut flows, -1.0, own));
                classes.iter().for_each(|(_, own)| add_scaled(&mut volumes, -1.0, &own.volumes));
                Trips { paid: dot(&flows, &traffic.by_class[0].per_link), volumes }
            }
        });
        GapTerms { classes, controlled }
    }

    /// The Beckmann potential of today's traffic, with each value of time's own toll and distance
    /// terms. Queues have none.
    pub fn potential(&self, traffic: &Traffic) -> Option<f64> {
        let conditions = self.conditions();
        conditions.least_potential?;
        let costs = &conditions.costs;
        let mut potential = costs.potential(&traffic.link_flows);
        // Controlled trips count with the first class.
        let first = self.classes[0].class.surcharge(costs, None);
        potential += first.as_ref().map_or(0.0, |first| dot(&traffic.link_flows, first));
        for class in self.classes[1..].iter().map(|charged| &charged.class) {
            let own = class.surcharge(costs, None);
            for flows in class.members.iter().map(|&member| &traffic.selfish[member]) {
                let along = |terms: &Option<Vec<f64>>| {
                    terms.as_ref().map_or(0.0, |terms| dot(flows, terms))
                };
                potential += along(&own) - along(&first);
            }
        }
        Some(potential)
    }
}

fn on_routes(routes: &Routes, costs: &DayCosts) -> Trips {
    let mut trips = Trips { paid: 0.0, volumes: Vec::new() };
    for block in &routes.blocks {
        let paid = block.routes.iter().zip(costs.of_block(block));
        trips.paid += paid.map(|(route, cost)| route.flow * cost).sum::<f64>();
        trips.volumes.extend(
            block.by_pair().map(|routes| routes.iter().map(|route| route.flow).sum::<f64>()),
        );
    }
    trips
}
