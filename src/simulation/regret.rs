//! Running sums over the days, for the gap of the average and for regret.

use super::learners::{Simulation, Traffic};
use crate::equilibrium::with_surcharge;
use crate::math::vector::{add_scaled, dot};

/// Sums since the costs or the uncontrolled trips last changed, as nothing earlier compares.
#[derive(Debug, Default)]
pub struct RunningMeans {
    /// The phase's first day and the control's activity.
    setting: Option<(usize, f64)>,
    days: f64,
    sum: Traffic,
    /// Per population.
    paid: Vec<f64>,
}

impl RunningMeans {
    /// Adds today's traffic.
    pub fn add(&mut self, simulation: &Simulation, traffic: &Traffic) {
        let setting =
            Some((simulation.world.timeline.on(simulation.day).first_day, simulation.active));
        if self.setting == setting {
            add_scaled(&mut self.sum.link_flows, 1.0, &traffic.link_flows);
            add_scaled(&mut self.sum.link_costs, 1.0, &traffic.link_costs);
            self.sum
                .selfish
                .iter_mut()
                .zip(&traffic.selfish)
                .for_each(|(sum, flows)| add_scaled(sum, 1.0, flows));
        } else {
            *self = Self {
                setting,
                days: 0.0,
                sum: traffic.clone(),
                paid: vec![0.0; traffic.selfish.len()],
            };
        }
        self.days += 1.0;
        for stance in &simulation.stances {
            let costs = with_surcharge(&traffic.link_costs, stance.surcharge.as_deref());
            stance
                .user_class
                .members
                .iter()
                .for_each(|&member| self.paid[member] += dot(&traffic.selfish[member], &costs));
        }
    }

    fn mean(&self, sum: &[f64]) -> Vec<f64> {
        sum.iter().map(|value| value / self.days).collect()
    }

    /// The relative gap of the mean flows.
    pub fn average_gap(&self, simulation: &Simulation) -> f64 {
        let link_flows = self.mean(&self.sum.link_flows);
        let gauge = simulation.gauge(&Traffic {
            selfish: self.sum.selfish.iter().map(|sum| self.mean(sum)).collect(),
            link_costs: simulation.conditions().costs.at(&link_flows),
            link_flows,
        });
        gauge.relative_gap(&gauge.least_costs(&simulation.world.game))
    }

    /// Per population, what a trip has paid per day above the best fixed route in hindsight.
    pub fn regrets(&self, simulation: &Simulation) -> Vec<f64> {
        let (mean_costs, mut regrets) =
            (self.mean(&self.sum.link_costs), vec![0.0; self.paid.len()]);
        for stance in &simulation.stances {
            let least = simulation
                .world
                .game
                .shortest_costs(&with_surcharge(&mean_costs, stance.surcharge.as_deref()));
            for &member in &stance.user_class.members {
                let volumes = simulation.selfish_volumes(&[member]);
                let total = volumes.iter().sum::<f64>().max(f64::MIN_POSITIVE);
                regrets[member] = (self.paid[member] / self.days - dot(&volumes, &least)) / total;
            }
        }
        regrets
    }
}
