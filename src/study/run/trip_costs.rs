//! Who gains and who loses on vehicles.
//!
//! Any change to a queueing network shuffles who waits behind whom, so one day says little about a
//! trip. Each vehicle's cost is averaged over batches of days, with control and without, and a
//! pair's trips in a period gain or lose only if their change stands out from the batches' spread.

use std::ops::RangeInclusive;

use crate::simulation::{Traffic, VehicleDay, World};
use crate::study::results::equity::WelfareChange;
use crate::study::results::statistics::Confidence;

/// The replications' days are cut into at least so many batches in all.
const BATCHES: usize = 5;
/// A change below this part of a trip's cost is noise however steady it is: a vehicle leaves at
/// the same time every day, and so can wait behind the same few others every day.
const LEAST_CHANGE: f64 = 0.01;

/// Each vehicle's costs over the days of the last phase, in which the fleet stays the same.
#[derive(Debug)]
pub struct TripCosts {
    days: RangeInclusive<usize>,
    /// Per batch, its days and each vehicle's total.
    batches: Vec<(f32, Vec<f32>)>,
    /// Per vehicle on the last day: its pair, whether it is controlled, and its size.
    vehicles: Vec<(u32, bool, f32)>,
}

impl TripCosts {
    /// Nothing on the static model, whose costs have no such noise.
    pub fn new(world: &World, replications: usize) -> Option<Self> {
        let days = world.timeline.on(world.days).first_day..=world.days;
        let batches =
            vec![Default::default(); BATCHES.div_ceil(replications).min(days.clone().count())];
        world.has_vehicles().then_some(Self { days, batches, vehicles: Vec::new() })
    }

    pub fn add(&mut self, day: usize, traffic: &Traffic) {
        let Some(driven) = traffic.vehicles.as_ref().filter(|_| self.days.contains(&day)) else {
            return;
        };
        let batch = (day - self.days.start()) * self.batches.len() / self.days.clone().count();
        let (days, totals) = &mut self.batches[batch];
        *days += 1.0;
        totals.resize(driven.trip_costs.len(), 0.0);
        totals.iter_mut().zip(&driven.trip_costs).for_each(|(total, &cost)| *total += cost as f32);
        if day == *self.days.end() {
            self.keep_vehicles(driven);
        }
    }

    fn keep_vehicles(&mut self, day: &VehicleDay) {
        let vehicles = day.pairs.iter().zip(&day.fleet.vehicles);
        self.vehicles =
            vehicles.map(|(&pair, vehicle)| (pair, vehicle.is_controlled, vehicle.size)).collect();
    }
}

/// Sums over the batches in which one class of one pair and period has vehicles.
#[derive(Clone, Copy, Default)]
struct Sums {
    batches: usize,
    cars: f64,
    before: f64,
    after: f64,
    change: f64,
    squared_change: f64,
}

/// How the selfish and the controlled fare, given each replication with control and without.
pub fn welfare(pair_count: usize, replications: &[[&TripCosts; 2]]) -> [WelfareChange; 2] {
    let (mut sums, mut batches) = (vec![[Sums::default(); 2]; pair_count], 0);
    for [with, without] in replications {
        for ((days, after), (_, before)) in with.batches.iter().zip(&without.batches) {
            batches += 1;
            let mut costs = before.iter().zip(after);
            for run in with.vehicles.chunk_by(|a, b| a.0 == b.0) {
                let mut own = [[0.0; 3]; 2];
                for (&(_, is_controlled, size), (before, after)) in run.iter().zip(&mut costs) {
                    let parts = own[usize::from(is_controlled)].iter_mut().zip([
                        1.0,
                        before / days,
                        after / days,
                    ]);
                    parts.for_each(|(total, value)| *total += f64::from(size * value));
                }
                for (sums, [cars, before, after]) in
                    sums[run[0].0 as usize].iter_mut().zip(own).filter(|class| class.1[0] > 0.0)
                {
                    let change = (after - before) / cars;
                    *sums = Sums {
                        batches: sums.batches + 1,
                        cars: sums.cars + cars,
                        before: sums.before + before,
                        after: sums.after + after,
                        change: sums.change + change,
                        squared_change: sums.squared_change + change * change,
                    };
                }
            }
        }
    }
    let confidence: Vec<_> = (0..=batches).map(Confidence::new).collect();
    let mut welfare = [WelfareChange::default(); 2];
    for (class, sums) in
        sums.iter().flat_map(|classes| classes.iter().enumerate()).filter(|own| own.1.batches > 0)
    {
        let (count, before) = (sums.batches as f64, sums.before / sums.cars);
        let squares = (sums.squared_change - sums.change * sums.change / count).max(0.0);
        let noise = confidence[sums.batches]
            .reach(squares, count)
            .unwrap_or(0.0)
            .max(LEAST_CHANGE * before);
        welfare[class].add_measured(
            sums.cars / batches as f64,
            before,
            sums.after / sums.cars,
            noise,
        );
    }
    welfare
}
