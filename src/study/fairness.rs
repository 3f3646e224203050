//! Who pays for a policy: detours, and gains and losses against no control.

use rayon::prelude::*;

use super::summary::{ClassOutcome, Detours};
use crate::routing::Routes;

/// A route with less than this part of its pair's trips is too little used to count as a detour.
const NEGLIGIBLE: f64 = 1e-6;
/// A change in cost below this fraction is neither a gain nor a loss.
pub const UNCHANGED: f64 = 1e-4;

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

pub fn summarise(mut detours: Vec<(f64, f64)>, worst_on_any_day: f64) -> Option<Detours> {
    detours.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = detours.iter().map(|detour| detour.1).sum();
    let mut reached = detours.iter().scan(0.0, |flow, detour| {
        *flow += detour.1;
        Some((detour.0, *flow))
    });
    Some(Detours {
        p95: reached.find(|&(_, flow)| flow >= 0.95 * total)?.0,
        mean: detours.iter().map(|(ratio, flow)| ratio * flow).sum::<f64>() / total,
        worst: detours.last()?.0,
        worst_on_any_day,
    })
}

/// How the trips on `routes` fare, against each pair's mean cost without control.
pub fn outcome(
    routes: &Routes,
    link_costs: &[f64],
    before: &[Option<f64>],
) -> Option<ClassOutcome> {
    let by_pair = routes.map_pairs(link_costs, |pair, routes, costs| {
        let before = before[pair].unwrap_or(0.0);
        routes.iter().filter(|route| route.flow > 0.0).fold([0.0; 5], |sums, route| {
            let cost = costs.along(route);
            let (gains, loses) =
                (cost < (1.0 - UNCHANGED) * before, cost > (1.0 + UNCHANGED) * before);
            let terms = [1.0, before, cost, gains.into(), loses.into()];
            std::array::from_fn(|index| sums[index] + route.flow * terms[index])
        })
    });
    let [trips, before, after, gaining, losing] =
        std::array::from_fn(|index| by_pair.iter().map(|sums| sums[index]).sum::<f64>());
    (trips > 0.0).then(|| ClassOutcome {
        trips,
        mean_cost_before: before / trips,
        mean_cost_after: after / trips,
        share_gaining: gaining / trips,
        share_losing: losing / trips,
    })
}
