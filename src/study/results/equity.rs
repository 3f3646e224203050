//! Who pays for a policy: detours, and gains and losses against no control.

use rayon::prelude::*;

use super::summary::{ClassOutcome, Detours, Fairness};
use crate::io::table::Table;
use crate::math::vector::add_scaled;
use crate::routing::Routes;

/// A route with less than this part of its pair's trips is too little used to count as a detour.
const NEGLIGIBLE: f64 = 1e-6;
/// A change in cost below this fraction is neither a gain nor a loss.
const UNCHANGED: f64 = 1e-4;
/// Where the ranges of a relative change in cost meet.
const DETOUR_EDGES: [f64; 7] = [UNCHANGED, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5];
const CHANGE_EDGES: [f64; 8] = [-0.1, -0.05, -0.01, -UNCHANGED, UNCHANGED, 0.01, 0.05, 0.1];

/// Each route in use: its cost as a multiple of its pair's least, and its flow.
pub fn detours(
    routes: &Routes,
    link_costs: &[f64],
    least_costs: &[f64],
    volumes: &[f64],
) -> impl ParallelIterator<Item = (f64, f64)> {
    routes.blocks.par_iter().flat_map_iter(move |block| {
        let (costs, mut detours) = (block.sums(link_costs), Vec::new());
        // A pair whose shortest route is free has no ratio.
        for (pair, routes) in
            block.pairs().zip(block.by_pair()).filter(|&(pair, _)| least_costs[pair] > 0.0)
        {
            let used = routes.iter().filter(|route| route.flow > NEGLIGIBLE * volumes[pair]);
            detours.extend(
                used.map(|route| ((costs.along(route) / least_costs[pair]).max(1.0), route.flow)),
            );
        }
        detours
    })
}

/// How the trips of one class fare, against their pairs' mean costs without control.
#[derive(Debug, Clone, Copy, Default)]
pub struct WelfareChange {
    cost_before: f64,
    cost_after: f64,
    /// The trips in each range of change.
    by_change: [f64; CHANGE_EDGES.len() + 1],
}

impl WelfareChange {
    /// `before` is per pair.
    pub fn of_routes(routes: &Routes, link_costs: &[f64], before: &[Option<f64>]) -> Self {
        let blocks = routes.blocks.par_iter().map(|block| {
            let (costs, mut welfare) = (block.sums(link_costs), Self::default());
            for (pair, routes) in block.pairs().zip(block.by_pair()) {
                for route in routes {
                    welfare.add(route.flow, before[pair].unwrap_or(0.0), costs.along(route));
                }
            }
            welfare
        });
        let mut whole = Self::default();
        for part in blocks.collect::<Vec<_>>() {
            whole.cost_before += part.cost_before;
            whole.cost_after += part.cost_after;
            add_scaled(&mut whole.by_change, 1.0, &part.by_change);
        }
        whole
    }

    /// Adds some trips, with what each cost without control and with it.
    pub fn add(&mut self, trips: f64, before: f64, after: f64) {
        self.add_measured(trips, before, after, 0.0);
    }

    /// The same, where a change of no more than `noise` is neither a gain nor a loss.
    pub fn add_measured(&mut self, trips: f64, before: f64, after: f64, noise: f64) {
        if trips > 0.0 {
            let ratio = if (after - before).abs() <= noise { 1.0 } else { after / before };
            self.by_change[range_of(ratio, &CHANGE_EDGES)] += trips;
            self.cost_before += trips * before;
            self.cost_after += trips * after;
        }
    }

    fn outcome(&self) -> Option<ClassOutcome> {
        let (trips, same) = (self.by_change.iter().sum(), range_of(1.0, &CHANGE_EDGES));
        (trips > 0.0).then(|| ClassOutcome {
            trips,
            mean_cost_before: self.cost_before / trips,
            mean_cost_after: self.cost_after / trips,
            share_gaining: self.by_change[..same].iter().sum::<f64>() / trips,
            share_losing: self.by_change[same + 1..].iter().sum::<f64>() / trips,
        })
    }
}

/// What a policy does to each class of trips.
#[derive(Debug)]
pub struct EquityMetrics {
    /// In rising order.
    detours: Vec<(f64, f64)>,
    selfish: WelfareChange,
    controlled: WelfareChange,
}

impl EquityMetrics {
    /// Each detour is a multiple of a least cost, with the controlled trips that pay it.
    pub fn new(mut detours: Vec<(f64, f64)>, [selfish, controlled]: [WelfareChange; 2]) -> Self {
        detours.par_sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { detours, selfish, controlled }
    }

    pub fn summary(&self, worst_on_any_day: Option<f64>) -> Fairness {
        let total: f64 = self.detours.iter().map(|detour| detour.1).sum();
        let quantile = |part: f64| {
            let mut flow = 0.0;
            let is_past = |detour: &&(f64, f64)| {
                flow += detour.1;
                flow >= part * total
            };
            self.detours.iter().find(is_past).map(|detour| detour.0)
        };
        let quantiles = quantile(0.95).zip(quantile(0.99));
        let detour = quantiles.zip(self.detours.last()).map(|((p95, p99), &(worst, _))| Detours {
            mean: self.detours.iter().map(|(ratio, flow)| ratio * flow).sum::<f64>() / total,
            p95,
            p99,
            worst,
            worst_on_any_day,
        });
        Fairness { detour, selfish: self.selfish.outcome(), controlled: self.controlled.outcome() }
    }

    /// Each class's trips, by the change in their cost.
    pub fn changes(&self) -> Table {
        ranges(&CHANGE_EDGES)
            .numbers("selfish", self.selfish.by_change)
            .numbers("controlled", self.controlled.by_change)
    }

    /// The controlled trips, by their detour.
    pub fn detours(&self) -> Table {
        let mut trips = [0.0; DETOUR_EDGES.len() + 1];
        self.detours
            .iter()
            .for_each(|&(ratio, flow)| trips[range_of(ratio, &DETOUR_EDGES)] += flow);
        ranges(&DETOUR_EDGES).numbers("controlled", trips)
    }
}

fn range_of(ratio: f64, edges: &[f64]) -> usize {
    edges.partition_point(|&edge| edge < ratio - 1.0)
}

/// A row per range, with its two ends. The outermost are blank.
fn ranges(edges: &[f64]) -> Table {
    let edges = || edges.iter().copied().map(Some);
    Table::default()
        .numbers("from", [None].into_iter().chain(edges()))
        .numbers("to", edges().chain([None]))
}
