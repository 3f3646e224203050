//! Running means over the days, for regret and for the gap of the average.

use super::costs::DayCosts;
use super::days::Simulation;
use super::traffic::Traffic;
use crate::math::vector::{add_scaled, dot, sum_of};

/// Means since the costs or the uncontrolled trips last changed, as nothing earlier compares.
#[derive(Debug, Default)]
pub struct RunningMeans {
    /// The phase's first day and the control's activity.
    setting: Option<(usize, f64)>,
    days: f64,
    /// Per population, the sums of its link flows and of what it paid.
    selfish: Vec<(Vec<f64>, f64)>,
    /// The sum of all link flows.
    link_flows: Vec<f64>,
    /// Per class, the mean of its costs.
    costs: Vec<DayCosts>,
}

impl RunningMeans {
    /// Adds today's traffic.
    pub fn add(&mut self, simulation: &Simulation, traffic: &Traffic) {
        let phase = simulation.world.timeline.on(simulation.day).first_day;
        let setting = Some((phase, simulation.learners.active));
        if self.setting != setting {
            let link_flows = vec![0.0; traffic.link_flows.len()];
            let selfish = vec![(link_flows.clone(), 0.0); traffic.selfish.len()];
            *self =
                Self { setting, days: 0.0, selfish, link_flows, costs: traffic.by_class.clone() };
        }
        self.days += 1.0;
        add_scaled(&mut self.link_flows, 1.0, &traffic.link_flows);
        for ((charged, costs), mean) in
            simulation.classes.iter().zip(&traffic.by_class).zip(&mut self.costs)
        {
            mean.blend(1.0 / self.days, costs);
            for &member in &charged.class.members {
                let (flows, paid) = &mut self.selfish[member];
                add_scaled(flows, 1.0, &traffic.selfish[member]);
                *paid += simulation.paid_by(member, traffic, costs);
            }
        }
    }

    /// The relative gap of the mean flows. Queues give no cost to a mean of whole vehicles.
    pub fn average_gap(&self, simulation: &Simulation) -> Option<f64> {
        let mean = |sum: &[f64]| sum.iter().map(|value| value / self.days).collect::<Vec<_>>();
        (!simulation.world.has_vehicles()).then(|| {
            let selfish: Vec<_> = self.selfish.iter().map(|(flows, _)| mean(flows)).collect();
            let mut controlled = mean(&self.link_flows);
            add_scaled(&mut controlled, -1.0, &sum_of(&selfish));
            let terms = simulation.gap_terms(&simulation.traffic(selfish, Some(&controlled)), None);
            terms.relative_gap(&terms.least_costs(&simulation.world.game))
        })
    }

    /// Per population, what a trip has paid per day above the best fixed route in hindsight.
    pub fn regrets(&self, simulation: &Simulation) -> Vec<f64> {
        let mut regrets = vec![0.0; self.selfish.len()];
        for (charged, mean) in simulation.classes.iter().zip(&self.costs) {
            let least =
                mean.clone().for_routes(&simulation.learners.routes).least(&simulation.world.game);
            for &member in &charged.class.members {
                let volumes = simulation.selfish_volumes(&[member]);
                let total = volumes.iter().sum::<f64>().max(f64::MIN_POSITIVE);
                regrets[member] =
                    (self.selfish[member].1 / self.days - dot(&volumes, &least)) / total;
            }
        }
        regrets
    }
}
