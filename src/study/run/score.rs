//! How much of the price of anarchy a policy recovers.

use super::replication::Replication;
use crate::control::{Control, Plan, Policy};
use crate::io::table::Table;
use crate::math::vector::mean;
use crate::simulation::World;
use crate::study::results::equity::EquityMetrics;
use crate::study::results::statistics::paired;
use crate::study::results::summary::{Baseline, Score};

/// The equilibrium and the optimum coincide if their costs are this close, as a fraction.
const COINCIDENT: f64 = 1e-7;

/// A policy's runs, and those without control on the same draws.
pub struct Comparison<'a> {
    pub world: &'a World,
    pub control: &'a Control,
    pub plan: &'a Plan,
    pub courses: &'a [Replication],
    pub baselines: &'a [Replication],
}

/// The fraction of the way from the equilibrium's cost to the optimum's.
pub fn closed(cost: f64, [equilibrium, optimum]: [f64; 2]) -> Option<f64> {
    (equilibrium - optimum > COINCIDENT * equilibrium)
        .then(|| (equilibrium - cost) / (equilibrium - optimum))
}

impl Comparison<'_> {
    fn over_horizon(&self, courses: &[Replication]) -> Option<Vec<f64>> {
        let ends =
            [self.world.mean(|day| day.equilibrium_cost), self.world.mean(|day| day.optimum_cost)];
        courses.iter().map(|course| closed(course.mean_cost(), ends)).collect()
    }

    fn once_settled(&self, courses: &[Replication]) -> Option<Vec<f64>> {
        let last = self.world.on(self.world.days);
        courses
            .iter()
            .map(|course| closed(course.settled.0, [last.equilibrium_cost, last.optimum_cost]))
            .collect()
    }

    /// The recruits' share of each day's trips, whether or not they are controlled that day.
    pub fn recruited_shares(&self) -> Vec<f64> {
        let mut shares = Vec::with_capacity(self.world.days);
        for day in 1..=self.world.days {
            let yesterday =
                shares.last().copied().filter(|_| self.world.timeline.on(day).first_day < day);
            shares.push(yesterday.unwrap_or_else(|| match self.control.policy {
                Policy::Tolls => 0.0,
                _ => self.plan.share_of(&self.world.on(day).trips),
            }));
        }
        shares
    }

    pub fn score(&self, equity: &EquityMetrics) -> Score {
        let Self { world, control, courses, baselines, .. } = *self;
        let mean_of = |courses: &[Replication], figure: &dyn Fn(&Replication) -> f64| {
            mean(&courses.iter().map(figure).collect::<Vec<_>>())
        };
        let shares = self.recruited_shares();
        let daily_mean = |weights: &[f64]| {
            mean_of(courses, &|course| {
                course
                    .days
                    .iter()
                    .zip(weights)
                    .map(|(day, weight)| day.activity * weight)
                    .sum::<f64>()
                    / world.days as f64
            })
        };
        let outlay = |price: f64| {
            let recruits = (1..)
                .zip(&shares)
                .map(|(day, share)| share * world.on(day).trips.iter().sum::<f64>());
            price * daily_mean(&recruits.collect::<Vec<_>>())
        };
        let (horizon, none) = (self.over_horizon(courses), self.over_horizon(baselines));
        let worst = courses
            .iter()
            .flat_map(|course| &course.days)
            .filter_map(|day| day.worst_detour)
            .fold(1.0, f64::max);
        let mean_total_cost = mean_of(courses, &Replication::mean_cost);
        Score {
            policy: control.policy,
            share: if control.ceiling().is_some()
                && shares[0] > 0.0
                && control.policy != Policy::MinShare
            {
                control.share
            } else {
                shares[0]
            },
            mean_share: daily_mean(&shares),
            gap_closed: horizon.as_deref().map(mean),
            gap_closed_settled: self.once_settled(courses).as_deref().map(mean),
            mean_total_cost,
            settled_total_cost: mean_of(courses, &|course| course.settled.0),
            mean_priced_cost: control.price.map(|price| mean_total_cost + outlay(price)),
            none: Baseline {
                gap_closed: none.as_deref().map(mean),
                gap_closed_settled: self.once_settled(baselines).as_deref().map(mean),
                mean_total_cost: mean_of(baselines, &Replication::mean_cost),
            },
            over_none: horizon.zip(none).map(|(horizon, none)| paired(&horizon, &none)),
            fairness: equity.summary(Some(worst)),
        }
    }

    /// Adds each replication's own scores to its row.
    pub fn add_columns(&self, table: Table) -> Table {
        let column =
            |values: Option<Vec<f64>>| values.unwrap_or_else(|| vec![f64::NAN; self.courses.len()]);
        table
            .numbers("gap_closed", column(self.over_horizon(self.courses)))
            .numbers("gap_closed_settled", column(self.once_settled(self.courses)))
            .numbers("none_gap_closed", column(self.over_horizon(self.baselines)))
    }
}
