//! How far some traffic is from equilibrium.

use std::borrow::Cow;

use super::learners::{Simulation, Traffic};
use super::timeline::Conditions;
use crate::equilibrium::with_surcharge;
use crate::math::vector::{add_scaled, dot};
use crate::model::cost::relative_gap;
use crate::routing::game::Game;

/// One day's traffic, reduced to what its relative gap needs besides the least costs.
#[derive(Debug)]
pub struct GapTerms {
    paid: f64,
    /// Per user class, its link costs and each pair's cars.
    user_classes: Vec<(Vec<f64>, Vec<f64>)>,
}

impl GapTerms {
    /// Each pair's least cost, per value of time. [`Simulation::advance`] often returns the same.
    pub fn least_costs(&self, game: &Game) -> Vec<Vec<f64>> {
        self.user_classes.iter().map(|(costs, _)| game.shortest_costs(costs)).collect()
    }

    /// The relative gap, given the least costs.
    pub fn relative_gap(&self, least_costs: &[Vec<f64>]) -> f64 {
        let user_classes = self.user_classes.iter().zip(least_costs);
        let shortest: f64 = user_classes.map(|((_, volumes), least)| dot(volumes, least)).sum();
        relative_gap(self.paid - shortest, shortest)
    }
}

impl Simulation {
    /// Per user class, its link flows. Controlled trips count with the first.
    fn flows_by_outlook<'a>(&self, traffic: &'a Traffic) -> Vec<Cow<'a, [f64]>> {
        let mut flows = vec![Cow::Borrowed(&traffic.link_flows[..])];
        for stance in &self.stances[1..] {
            let own = crate::math::vector::sum_of(
                stance.user_class.members.iter().map(|&member| &traffic.selfish[member]),
            );
            add_scaled(flows[0].to_mut(), -1.0, &own);
            flows.push(own.into());
        }
        flows
    }

    /// Prepares to measure the gap of traffic under today's conditions.
    pub fn gauge(&self, traffic: &Traffic) -> GapTerms {
        let mut gauge = GapTerms { paid: 0.0, user_classes: Vec::new() };
        for (stance, flows) in self.stances.iter().zip(self.flows_by_outlook(traffic)) {
            let costs =
                with_surcharge(&traffic.link_costs, stance.surcharge.as_deref()).into_owned();
            gauge.paid += dot(&flows, &costs);
            let volumes = match gauge.user_classes.first_mut() {
                None => self.conditions().volumes.clone(),
                Some((_, first)) => {
                    let own = self.selfish_volumes(&stance.user_class.members);
                    add_scaled(first, -1.0, &own);
                    own
                }
            };
            gauge.user_classes.push((costs, volumes));
        }
        gauge
    }

    /// The Beckmann potential of traffic under today's conditions, with each value of time's own
    /// toll and distance terms.
    pub fn potential(&self, traffic: &Traffic) -> f64 {
        let Conditions { costs, .. } = self.conditions();
        let own_terms = self.stances.iter().zip(self.flows_by_outlook(traffic)).filter_map(
            |(stance, flows)| {
                stance.user_class.surcharge(costs, None).map(|surcharge| dot(&flows, &surcharge))
            },
        );
        costs.potential(&traffic.link_flows) + own_terms.sum::<f64>()
    }
}
