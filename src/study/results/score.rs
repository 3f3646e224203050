//! How a policy does against no control: the one score, for both loaders and for finite players.

use super::statistics::paired;
use super::summary::{Baseline, Fairness, Interval, Score};
use crate::control::{Control, Plan, PolicyName};
use crate::io::table::Table;
use crate::math::vector::mean;
use crate::model::time::{NetworkTime, Seconds};
use crate::simulation::{Conditions, World};

/// The equilibrium and the optimum coincide if their costs are this close, as a fraction.
const COINCIDENT: f64 = 1e-7;

/// The total costs with a policy, or without. A list is absent if any of its costs is unknown.
#[derive(Debug, Clone, Default)]
pub struct ArmCosts {
    /// Per replication, the mean over its days.
    pub daily: Option<Vec<f64>>,
    /// Once settled: equally many for each replication, one after another.
    pub settled: Option<Vec<f64>>,
}

/// A policy's costs, beside those without control on the same draws.
pub struct Comparison<'a> {
    pub world: &'a World,
    pub control: &'a Control,
    pub plan: &'a Plan,
    /// Per day, the fraction of the recruits that was controlled, as a mean over the replications.
    pub activity: Vec<f64>,
    pub with: ArmCosts,
    pub without: ArmCosts,
    /// Whether the equilibrium's and the optimum's costs are there to measure against.
    pub has_benchmarks: bool,
}

/// What a cost saves against another, as a fraction of the way from the equilibrium to the optimum.
fn closed(saving: f64, [equilibrium, optimum]: [f64; 2]) -> Option<f64> {
    (equilibrium - optimum > COINCIDENT * equilibrium).then(|| saving / (equilibrium - optimum))
}

/// The recruits' share of each day's trips, whether or not they are controlled that day.
pub fn recruited_shares(world: &World, control: &Control, plan: &Plan) -> Vec<f64> {
    let has_recruits =
        control.policy != PolicyName::Tolls && plan.stand_in != Some(PolicyName::None);
    let mut shares: Vec<f64> = Vec::with_capacity(world.days);
    for day in 1..=world.days {
        let yesterday = shares.last().copied().filter(|_| world.timeline.on(day).first_day < day);
        let today = || if has_recruits { plan.share_of(&world.on(day).trips) } else { 0.0 };
        shares.push(yesterday.unwrap_or_else(today));
    }
    shares
}

impl Comparison<'_> {
    fn closed_over_days(&self, arm: &ArmCosts) -> Option<Vec<f64>> {
        let ends =
            [self.world.mean(|day| day.equilibrium_cost), self.world.mean(|day| day.optimum_cost)];
        let costs = arm.daily.as_ref().filter(|_| self.has_benchmarks)?;
        costs.iter().map(|cost| closed(ends[0] - cost, ends)).collect()
    }

    fn closed_settled(&self, saving: f64) -> Option<f64> {
        let last = self.world.on(self.world.days);
        let has_costs = self.has_benchmarks || !self.world.has_vehicles();
        let best = last.elastic_optimum.as_ref().map_or(last.optimum_cost, |best| best.net_cost);
        closed(saving, [last.equilibrium_cost, best]).filter(|_| has_costs)
    }

    /// Per replication, or per settled draw, the total cost saved against no control.
    fn savings(&self, costs: fn(&ArmCosts) -> &Option<Vec<f64>>) -> Option<Vec<f64>> {
        let (with, without) = costs(&self.with).as_ref().zip(costs(&self.without).as_ref())?;
        Some(without.iter().zip(with).map(|(without, with)| without - with).collect())
    }

    /// What turns a total cost into seconds, if the unit is known.
    fn seconds(&self, cost: f64) -> Option<f64> {
        Some(self.world.game.network().units.time()?.seconds(NetworkTime(cost)).0)
    }

    /// The cars on a mean day, and on the last.
    fn cars(&self) -> [f64; 2] {
        let cars = |day: &Conditions| day.volumes.iter().sum::<f64>();
        [self.world.mean(cars), cars(self.world.on(self.world.days))]
    }

    pub fn score(&self, fairness: Fairness) -> Score {
        let Self { world, control, plan, .. } = *self;
        let (shares, [cars, last_cars]) = (recruited_shares(world, control, plan), self.cars());
        let active: Vec<_> =
            shares.iter().zip(&self.activity).map(|(share, active)| share * active).collect();
        let outlay = |price: f64| {
            let recruits = (1..)
                .zip(&active)
                .map(|(day, share)| share * world.on(day).trips.iter().sum::<f64>());
            price * mean(&recruits.collect::<Vec<_>>())
        };
        let mean_of = |values: &Option<Vec<f64>>| values.as_deref().map(mean);
        let per_trip = |savings: Option<Vec<f64>>, cars: f64| {
            let each: Vec<_> =
                savings.filter(|_| cars > 0.0)?.iter().map(|saving| saving / cars).collect();
            Some(paired(&each, &vec![0.0; each.len()]))
        };
        let in_seconds = |cost: Interval| {
            let end = |end: Option<f64>| self.seconds(end?);
            Some(Interval {
                mean: self.seconds(cost.mean)?,
                low: end(cost.low),
                high: end(cost.high),
            })
        };
        let (own, none) = (self.closed_over_days(&self.with), self.closed_over_days(&self.without));
        let settled_savings = self.savings(|arm| &arm.settled);
        let (settled_saving, mean_total_cost) =
            (mean_of(&settled_savings), mean_of(&self.with.daily));
        let cost_saved = per_trip(self.savings(|arm| &arm.daily), cars);
        let cost_saved_settled = per_trip(settled_savings, last_cars);
        let seconds_settled = cost_saved_settled.and_then(in_seconds);
        let none_settled = mean_of(&self.without.settled);
        // Chosen recruits on the static model spend their budget to within rounding.
        let spends_budget = control.ceiling().is_some()
            && control.policy != PolicyName::MinShare
            && (shares[0] - control.share).abs() < 1e-6;
        Score {
            policy: control.policy,
            share: if spends_budget { control.share } else { shares[0] },
            mean_share: mean(&active),
            settled_share: active[active.len() - 1],
            compliance: control.compliance,
            gap_closed: mean_of(&own),
            gap_closed_settled: settled_saving.and_then(|saving| self.closed_settled(saving)),
            mean_total_cost,
            settled_total_cost: mean_of(&self.with.settled),
            mean_priced_cost: control
                .price
                .zip(mean_total_cost)
                .map(|(price, cost)| cost + outlay(price)),
            none: Baseline {
                gap_closed: mean_of(&none),
                gap_closed_settled: none_settled.and_then(|cost| {
                    self.closed_settled(world.on(world.days).equilibrium_cost - cost)
                }),
                mean_total_cost: mean_of(&self.without.daily),
                settled_total_cost: none_settled,
            },
            over_none: own.zip(none).map(|(own, none)| paired(&own, &none)),
            cost_saved,
            seconds_saved: cost_saved.and_then(in_seconds),
            cost_saved_settled,
            seconds_saved_settled: seconds_settled.map(|seconds| seconds.mean),
            seconds_saved_settled_low: seconds_settled.and_then(|seconds| seconds.low),
            seconds_saved_settled_high: seconds_settled.and_then(|seconds| seconds.high),
            vehicle_hours_saved_settled: settled_saving
                .and_then(|saving| Some(Seconds(self.seconds(saving)?).hours())),
            fairness,
            planner: control.log.work(),
            departures: None,
            elastic: None,
        }
    }

    /// Adds each replication's own scores to its row.
    pub fn add_columns(&self, table: Table) -> Table {
        let (rows, [cars, last_cars]) = (table.rows(), self.cars());
        let column = |values: Option<Vec<f64>>, figure: &dyn Fn(f64) -> Option<f64>| match values {
            Some(values) => {
                values.chunks(values.len() / rows).map(|own| figure(mean(own))).collect()
            }
            None => vec![None; rows],
        };
        let (daily, settled) = (self.savings(|arm| &arm.daily), self.savings(|arm| &arm.settled));
        table
            .numbers("gap_closed", column(self.closed_over_days(&self.with), &Some))
            .numbers(
                "gap_closed_settled",
                column(settled.clone(), &|saving| self.closed_settled(saving)),
            )
            .numbers("none_gap_closed", column(self.closed_over_days(&self.without), &Some))
            .numbers("cost_saved", column(daily.clone(), &|saving| Some(saving / cars)))
            .numbers(
                "cost_saved_settled",
                column(settled.clone(), &|saving| Some(saving / last_cars)),
            )
            .numbers("seconds_saved", column(daily, &|saving| self.seconds(saving / cars)))
            .numbers(
                "seconds_saved_settled",
                column(settled, &|saving| self.seconds(saving / last_cars)),
            )
    }
}
