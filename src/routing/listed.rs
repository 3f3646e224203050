//! Routes that are given as lists of links, as vehicles and users give them. On vehicles, a pair's
//! alternatives can differ in their departures as well.

use std::sync::Arc;

use rayon::prelude::*;

use super::block::{Route, RouteBlock, Shift};
use super::routes::Routes;
use super::segments::Segments;
use crate::model::demand::Demand;
use crate::model::network::{DummyLinks, LinkId};

impl Routes {
    /// Routes from their links and flows, which `of_pair` lists for each pair.
    pub(crate) fn listed(
        demand: &Demand,
        dummies: &Arc<DummyLinks>,
        of_pair: impl Fn(usize) -> Vec<(Vec<LinkId>, f64)> + Sync,
    ) -> Self {
        let mut routes = Self::empty(demand, dummies);
        routes.extend(of_pair);
        routes
    }

    /// Puts more routes after each pair's known ones. They must be new.
    pub(crate) fn extend<I: IntoIterator<Item = (Vec<LinkId>, f64)>>(
        &mut self,
        of_pair: impl Fn(usize) -> I + Sync,
    ) {
        self.extend_shifted(|pair| of_pair(pair).into_iter().map(|(links, flow)| (links, 0, flow)));
    }

    pub(crate) fn has_shifts(&self) -> bool {
        self.blocks.iter().any(RouteBlock::has_shifts)
    }

    /// Puts more routes, each with its shift and its flow, after each pair's known ones. They must
    /// be new.
    pub(crate) fn extend_shifted<I: IntoIterator<Item = (Vec<LinkId>, Shift, f64)>>(
        &mut self,
        of_pair: impl Fn(usize) -> I + Sync,
    ) {
        self.blocks.par_iter_mut().for_each(|block| {
            let (mut newcomers, mut shifts) = (Vec::new(), Vec::new());
            for (local, pair) in block.pairs().enumerate() {
                for (links, shift, flow) in of_pair(pair) {
                    let halves = [block.segments.chain(links), block.segments.empty()];
                    newcomers.push((local, Route { halves, flow }));
                    shifts.push(shift);
                }
            }
            block.append_shifted(&newcomers, &shifts);
        });
    }

    /// The shift of each of a pair's routes.
    pub(crate) fn shifts_of(&self, pair: usize) -> impl Iterator<Item = Shift> {
        let (block, local) = self.locate(pair);
        self.blocks[block].span(local).map(move |route| self.blocks[block].shift(route))
    }

    /// Gives each pair's routes their shifts.
    pub(crate) fn set_shifts(&mut self, by_pair: &[Vec<Shift>]) {
        for block in &mut self.blocks {
            block.shifts = by_pair[block.pairs()].concat();
            assert_eq!(block.shifts.len(), block.routes.len());
        }
    }

    /// The same flows with no departure moved, so that each route is listed once.
    pub(crate) fn without_shifts(self) -> Self {
        if !self.has_shifts() {
            return self;
        }
        let empty = |block: &RouteBlock| {
            RouteBlock::empty(block.pairs(), Segments::new(self.dummy_links()))
        };
        let mut plain = Self { blocks: self.blocks.iter().map(empty).collect() };
        plain.extend(|pair| merged(self.of_pair(pair)));
        plain
    }
}

/// Adds up the flows of routes that have the same links.
pub fn merged(routes: impl IntoIterator<Item = (Vec<LinkId>, f64)>) -> Vec<(Vec<LinkId>, f64)> {
    let mut merged: Vec<(Vec<LinkId>, f64)> = Vec::new();
    for (links, flow) in routes {
        match merged.iter_mut().find(|known| known.0 == links) {
            Some(known) => known.1 += flow,
            None => merged.push((links, flow)),
        }
    }
    merged
}
