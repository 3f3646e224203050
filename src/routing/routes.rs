//! The known routes of every pair, with the flow on each.

use std::num::Wrapping;
use std::sync::Arc;

use rand_chacha::rand_core::Rng;
use rayon::prelude::*;

use super::block::{Route, RouteBlock, Sums};
use super::segments::Segments;
use crate::math::random::{Draws, Purpose};
use crate::math::vector::sum_of;
use crate::model::demand::Demand;
use crate::model::network::{DummyLinks, LinkId};

/// A value per block and route.
pub type PerRoute<T> = Vec<Vec<T>>;

/// The known routes of every pair of a demand, with the flow on each.
#[derive(Debug, Clone)]
pub struct Routes {
    pub(crate) blocks: Vec<RouteBlock>,
}

impl Routes {
    pub(crate) fn empty(demand: &Demand, dummies: &Arc<DummyLinks>) -> Self {
        let block = |pairs| RouteBlock::empty(pairs, Segments::new(dummies));
        Self { blocks: demand.blocks().into_iter().map(block).collect() }
    }

    /// The routes of some pairs, which are all those of `demand`.
    pub(crate) fn of_pairs(&self, pairs: &[usize], demand: &Demand) -> Self {
        let mut picked = Self::empty(demand, self.dummy_links());
        picked.blocks.par_iter_mut().for_each(|block| {
            let places = pairs[block.pairs()].iter().map(|&pair| self.locate(pair));
            let mut places: Vec<_> = places.enumerate().collect();
            places.sort_by_key(|(_, (source, _))| *source);
            let mut newcomers = Vec::new();
            for run in places.chunk_by(|(_, a), (_, b)| a.0 == b.0) {
                let source = &self.blocks[run[0].1.0];
                let routes = run.iter().flat_map(|&(local, (_, old_local))| {
                    source.of(old_local).iter().map(move |route| (local, *route))
                });
                let (needed, kept_ids) =
                    source.segments.needed_by(routes.clone().flat_map(|(_, route)| route.halves));
                let new_ids = block.segments.import(&needed);
                newcomers.extend(routes.map(|(local, route)| {
                    let halves = route.halves.map(|half| new_ids[kept_ids[half.index()].index()]);
                    (local, Route { halves, ..route })
                }));
            }
            newcomers.sort_by_key(|newcomer| newcomer.0);
            block.append(&newcomers);
        });
        picked
    }

    /// Gives each link the number that is listed for it, on a network with these `dummies`.
    pub(crate) fn renumber_links(&mut self, numbers: &[usize], dummies: &Arc<DummyLinks>) {
        for block in &mut self.blocks {
            block.segments.dummies = dummies.clone();
            let halves = block.routes.iter_mut().flat_map(|route| &mut route.halves);
            block.segments.renumber_links(numbers, halves);
        }
    }

    pub(crate) fn dummy_links(&self) -> &Arc<DummyLinks> {
        &self.blocks[0].segments.dummies
    }

    /// The length of a vector by link, which has the dummy links too.
    pub(crate) fn link_count(&self) -> usize {
        self.blocks[0].segments.link_count()
    }

    /// The block that holds a pair, and the pair's place in it.
    pub(crate) fn locate(&self, pair: usize) -> (usize, usize) {
        let block = self.blocks.partition_point(|block| block.pairs().end <= pair);
        (block, pair - self.blocks[block].pairs().start)
    }

    /// How many routes there are.
    pub fn count(&self) -> usize {
        self.blocks.iter().map(|block| block.routes.len()).sum()
    }

    /// The links and the flow of each of a pair's routes.
    pub fn of_pair(&self, pair: usize) -> Vec<(Vec<LinkId>, f64)> {
        let (block, local) = self.locate(pair);
        let block = &self.blocks[block];
        let mut walker = block.walker();
        let mut links = Vec::new();
        let listed = |route: &Route| {
            links.clear();
            walker.for_each_link(route, |link| links.push(link));
            (links.clone(), route.flow)
        };
        block.of(local).iter().map(listed).collect()
    }

    /// The flow that the routes put on each link, and then on each [dummy link](DummyLinks).
    pub fn link_flows(&self) -> Vec<f64> {
        let load = |block: &RouteBlock| block.load(block.routes.iter().copied());
        sum_of(self.blocks.par_iter().map(load).collect::<Vec<_>>())
    }

    /// Each pair's cost per trip, or `None` where it has no flow.
    pub fn mean_costs(&self, link_costs: &[f64]) -> Vec<Option<f64>> {
        self.map_pairs(link_costs, |_, routes, costs| {
            let flow: f64 = routes.iter().map(|route| route.flow).sum();
            (flow > 0.0).then(|| routes.iter().map(|r| r.flow / flow * costs.along(r)).sum())
        })
    }

    /// One value per pair, from its routes and the totals of a link value along them.
    pub(crate) fn map_pairs<T: Send>(
        &self,
        per_link: &[f64],
        value: impl Fn(usize, &[Route], &Sums<f64>) -> T + Sync,
    ) -> Vec<T> {
        let of_block = |block: &RouteBlock| {
            let sums = block.sums(per_link);
            let pairs = block.pairs().zip(block.by_pair());
            pairs.map(|(pair, routes)| value(pair, routes, &sums)).collect::<Vec<_>>()
        };
        self.blocks.par_iter().flat_map_iter(of_block).collect()
    }

    /// One value per route, from its pair and the total of a link value along it.
    pub(crate) fn per_route<T: Send>(
        &self,
        per_link: &[f64],
        value: impl Fn(usize, f64) -> T + Sync,
    ) -> PerRoute<T> {
        let of_block = |block: &RouteBlock| {
            let (sums, mut values) = (block.sums(per_link), Vec::with_capacity(block.routes.len()));
            for (pair, routes) in block.pairs().zip(block.by_pair()) {
                values.extend(routes.iter().map(|route| value(pair, sums.along(route))));
            }
            values
        };
        self.blocks.par_iter().map(of_block).collect()
    }

    /// Lets `change` rewrite each pair's route flows.
    pub(crate) fn set_flows(&mut self, change: impl Fn(usize, &mut [Route]) + Sync) {
        self.blocks.par_iter_mut().for_each(|block| block.set_flows(&change));
    }

    /// Like [`Self::set_flows`], with the totals of a link value along the routes at hand.
    pub(crate) fn set_flows_by(
        &mut self,
        per_link: &[f64],
        change: impl Fn(usize, &mut [Route], &Sums<f64>) + Sync,
    ) {
        self.blocks.par_iter_mut().for_each(|block| {
            let sums = block.sums(per_link);
            block.set_flows(|pair, routes| change(pair, routes, &sums));
        });
    }

    /// The same routes, with each pair's flows multiplied by its factor.
    pub(crate) fn scaled(mut self, factor: impl Fn(usize) -> f64 + Sync) -> Self {
        self.set_flows(|pair, routes| {
            routes.iter_mut().for_each(|route| route.flow *= factor(pair))
        });
        self
    }

    /// The same routes carrying each pair's `total`: a fraction `evenly` of it spread evenly, and
    /// the rest split as now. A pair that has no flow now is split evenly.
    pub(crate) fn carrying(mut self, evenly: f64, total: impl Fn(usize) -> f64 + Sync) -> Self {
        self.set_flows(|pair, routes| {
            let sum: f64 = routes.iter().map(|route| route.flow).sum();
            let (total, even) = (total(pair), 1.0 / routes.len() as f64);
            for route in routes {
                let share = if sum > 0.0 { route.flow / sum } else { even };
                route.flow = total * ((1.0 - evenly) * share + evenly * even);
            }
        });
        self
    }

    /// Forgets routes without flow, except that no pair is left with none.
    pub(crate) fn drop_unused(&mut self) {
        self.blocks.par_iter_mut().for_each(|block| block.retain(|_, route| route.flow > 0.0));
    }

    /// Adds `weight` times another set's flows. Routes new to a pair come after its known ones.
    pub(crate) fn absorb(&mut self, other: &Self, weight: f64) {
        let link_prints = self.link_fingerprints();
        (self.blocks.par_iter_mut().zip(&other.blocks))
            .for_each(|(block, other)| block.absorb(other, weight, &link_prints));
    }

    /// A random number per link. Their sum along a route identifies it, and the difference of two
    /// such sums identifies where two routes part.
    pub(crate) fn link_fingerprints(&self) -> Vec<Wrapping<u64>> {
        let mut stream = Draws::default().stream(0, Purpose::Fingerprints);
        (0..self.link_count()).map(|_| Wrapping(stream.next_u64())).collect()
    }
}
