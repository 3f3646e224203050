//! Searches for every pair of a demand, one block of origins per task.

use rayon::prelude::*;

use super::block::{Route, RouteBlock};
use super::graph::SearchGraph;
use super::hierarchy::Hierarchy;
use super::metric::Metric;
use super::order::CanonicalOrder;
use super::routes::Routes;
use super::sweep::for_each_origin;
use super::trace::Tracer;
use crate::math::lanes::WIDTH;
use crate::model::demand::{Demand, Pair};
use crate::model::network::{DummyLinks, Network};

/// A route is new only if it is cheaper than the known ones by more than rounding.
const CLEARLY_CHEAPER: f64 = 1.0 - 1e-14;

#[derive(Debug)]
pub struct Router {
    pub(super) hierarchy: Hierarchy,
    pub(super) order: CanonicalOrder,
}

impl Router {
    pub fn new(network: &Network, demand: &Demand) -> Self {
        Self::with_turns(network, demand, network.dummy_links())
    }

    /// With these turn penalties in place of the network's own.
    pub fn with_turns(network: &Network, demand: &Demand, dummies: &DummyLinks) -> Self {
        let order = CanonicalOrder::new(network);
        let graph = SearchGraph::new(network, &order, dummies);
        let ends = (demand.pairs().iter()).flat_map(|pair| {
            [graph.start[pair.origin.index()], graph.end[pair.destination.index()]]
        });
        let batches = demand.by_origin().count().div_ceil(WIDTH);
        Self { hierarchy: Hierarchy::new(&graph, ends, batches), order }
    }

    /// Each pair's least cost, which is infinite if it has no route.
    pub fn distances(&self, demand: &Demand, link_costs: &[f64]) -> Vec<f64> {
        let metric = Metric::new(&self.hierarchy, link_costs);
        let of_block = |block: std::ops::Range<usize>| {
            let mut distances = Vec::with_capacity(block.len());
            for_each_origin(&metric, &demand.pairs()[block], |tree, pairs| {
                let ends = pairs.iter().map(|pair| self.hierarchy.end_at(pair.destination));
                distances.extend(ends.map(|end| tree.distance(end)));
            });
            distances
        };
        demand.blocks().into_par_iter().map(of_block).collect::<Vec<_>>().concat()
    }

    /// Adds each pair's shortest route where it beats all the known ones, with no flow, and
    /// returns each pair's least cost.
    pub fn discover(&self, demand: &Demand, routes: &mut Routes, link_costs: &[f64]) -> Vec<f64> {
        let metric = Metric::new(&self.hierarchy, link_costs);
        let of_block = |block: &mut RouteBlock| {
            discover_in(block, &demand.pairs()[block.pairs()], &metric, link_costs)
        };
        routes.blocks.par_iter_mut().map(of_block).collect::<Vec<_>>().concat()
    }
}

fn discover_in(
    block: &mut RouteBlock,
    pairs: &[Pair],
    metric: &Metric,
    link_costs: &[f64],
) -> Vec<f64> {
    // Each pair's least known cost, until its search puts the least of all in its place.
    let mut distances = block.least_by_pair(&block.totals(link_costs));
    let (mut tracer, mut newcomers, mut local) = (Tracer::new(metric), Vec::new(), 0);
    for_each_origin(metric, pairs, |tree, pairs| {
        for pair in pairs {
            let end = metric.hierarchy.end_at(pair.destination);
            let known = std::mem::replace(&mut distances[local], tree.distance(end));
            if distances[local] < CLEARLY_CHEAPER * known {
                let halves = tracer.halves(tree, end, &mut block.segments);
                if block.of(local).iter().all(|route| route.halves != halves) {
                    newcomers.push((local, Route { halves, flow: 0.0 }));
                }
            }
            local += 1;
        }
    });
    block.append(&newcomers);
    distances
}
