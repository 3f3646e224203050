//! The routes of a run of pairs, which share their storage and are one thread's share of the work.

use std::num::Wrapping;
use std::ops::{Add, Range};

use super::segments::{Segment, Segments};
use crate::model::network::LinkId;

#[derive(Debug, Clone, Copy)]
pub struct Route {
    pub(super) halves: [Segment; 2],
    pub flow: f64,
}

impl Route {
    pub fn with_flow(self, flow: f64) -> Self {
        Self { flow, ..self }
    }
}

/// By how many whole seconds a departure is moved. A negative one is earlier.
pub type Shift = i32;

/// The totals of one link value along a block's routes.
pub struct Sums<T>(Vec<T>);

impl<T: Copy + Add<Output = T>> Sums<T> {
    #[inline]
    pub fn along(&self, route: &Route) -> T {
        self.0[route.halves[0].index()] + self.0[route.halves[1].index()]
    }
}

impl Sums<f64> {
    /// The first of the routes with the least total, and that total.
    #[inline]
    pub fn least(&self, routes: &[Route]) -> (usize, f64) {
        let totals = routes.iter().map(|route| self.along(route)).enumerate();
        totals.fold((0, f64::INFINITY), |least, next| if next.1 < least.1 { next } else { least })
    }
}

/// The routes of a run of pairs. Within a block, pairs are counted from its first.
#[derive(Debug, Clone)]
pub struct RouteBlock {
    first_pair: usize,
    pub(super) segments: Segments,
    /// Per pair, where its routes begin.
    first_route: Vec<u32>,
    pub routes: Vec<Route>,
    /// Per route, or none if all are zero.
    pub(super) shifts: Vec<Shift>,
    /// How many segments there were when unused ones were last freed.
    compacted_size: usize,
}

impl RouteBlock {
    pub(super) fn empty(pairs: Range<usize>, segments: Segments) -> Self {
        let first_route = vec![0; pairs.len() + 1];
        Self {
            first_pair: pairs.start,
            segments,
            first_route,
            routes: Vec::new(),
            shifts: Vec::new(),
            compacted_size: 0,
        }
    }

    /// The block's pairs, as the demand counts them.
    pub fn pairs(&self) -> Range<usize> {
        self.first_pair..self.first_pair + self.first_route.len() - 1
    }

    #[inline]
    pub fn span(&self, local: usize) -> Range<usize> {
        self.first_route[local] as usize..self.first_route[local + 1] as usize
    }

    #[inline]
    pub fn of(&self, local: usize) -> &[Route] {
        &self.routes[self.span(local)]
    }

    pub fn by_pair(&self) -> impl Iterator<Item = &[Route]> {
        self.first_route.windows(2).map(|ends| &self.routes[ends[0] as usize..ends[1] as usize])
    }

    pub fn sums<T: Copy + Default + Add<Output = T>>(&self, per_link: &[T]) -> Sums<T> {
        let mut sums = Vec::new();
        self.segments.sum_into(per_link, &mut sums);
        Sums(sums)
    }

    /// The total of a link value along each route.
    pub fn totals<T: Copy + Default + Add<Output = T>>(&self, per_link: &[T]) -> Vec<T> {
        let sums = self.sums(per_link);
        self.routes.iter().map(|route| sums.along(route)).collect()
    }

    /// Per pair, the least of a value per route, which is infinite if it has no route.
    pub fn least_by_pair(&self, per_route: &[f64]) -> Vec<f64> {
        let lesser = |a: f64, b: f64| if a < b { a } else { b };
        let of_pair = |ends: &[u32]| {
            let own = &per_route[ends[0] as usize..ends[1] as usize];
            let Some(last) = own.len().checked_sub(1) else { return f64::INFINITY };
            // Most pairs have few routes, and a loop over them would mostly be mispredicted.
            let [a, b, c, d] = [0, 1, 2, 3].map(|route: usize| own[route.min(last)]);
            own.iter().skip(4).copied().fold(lesser(lesser(a, b), lesser(c, d)), lesser)
        };
        self.first_route.windows(2).map(of_pair).collect()
    }

    /// The link flows that the given routes make.
    pub fn load(&self, routes: impl Iterator<Item = Route>) -> Vec<f64> {
        let mut amounts = vec![0.0; self.segments.len()];
        for route in routes {
            route.halves.iter().for_each(|half| amounts[half.index()] += route.flow);
        }
        self.segments.spread(&mut amounts).to_vec()
    }

    pub fn set_flows(&mut self, change: impl Fn(usize, &mut [Route])) {
        for (local, pair) in self.pairs().enumerate() {
            let span = self.span(local);
            change(pair, &mut self.routes[span]);
        }
    }

    /// Two routes, less some of what they share.
    #[inline]
    pub fn without_common_ends(&self, routes: [usize; 2]) -> [Route; 2] {
        let [mut first, mut second] = routes.map(|route| self.routes[route]);
        for (own, other) in first.halves.iter_mut().zip(&mut second.halves) {
            [*own, *other] = self.segments.without_common_ends([*own, *other]);
        }
        [first, second]
    }

    /// A reader of this block's routes as lists of links.
    pub fn walker(&self) -> Walker<'_> {
        Walker { segments: &self.segments, stack: Vec::new() }
    }

    /// Puts routes after their pairs' known ones. They must come in the order of their pairs.
    pub(super) fn append(&mut self, newcomers: &[(usize, Route)]) {
        self.append_shifted(newcomers, &[]);
    }

    pub fn has_shifts(&self) -> bool {
        !self.shifts.is_empty()
    }

    /// That of the route at a position in the block.
    #[inline]
    pub fn shift(&self, route: usize) -> Shift {
        self.shifts.get(route).copied().unwrap_or(0)
    }

    /// Makes room for the shifts of routes that are about to be appended. Those not given are zero.
    fn add_shifts(&mut self, newcomers: &[(usize, Route)], shifts: &[Shift]) {
        if !self.has_shifts() && shifts.iter().all(|&shift| shift == 0) {
            return;
        }
        let mut all = Vec::with_capacity(self.routes.len() + newcomers.len());
        for (earlier, &(local, _)) in newcomers.iter().enumerate() {
            all.extend((all.len() - earlier..self.span(local).end).map(|route| self.shift(route)));
            all.push(shifts.get(earlier).copied().unwrap_or(0));
        }
        all.extend((all.len() - newcomers.len()..self.routes.len()).map(|route| self.shift(route)));
        self.shifts = all;
    }

    pub(super) fn append_shifted(&mut self, newcomers: &[(usize, Route)], shifts: &[Shift]) {
        self.add_shifts(newcomers, shifts);
        if self.routes.is_empty() {
            self.compacted_size = self.segments.len();
        }
        // From the last newcomer to the first, the routes after each move up to make room.
        let (mut unmoved, mut last_pair) = (self.routes.len(), self.first_route.len());
        self.routes.extend(newcomers.iter().map(|newcomer| newcomer.1));
        for (earlier, &(local, route)) in newcomers.iter().enumerate().rev() {
            let ends = &mut self.first_route[local + 1..last_pair];
            let end = ends.first().map_or(unmoved, |&end| end as usize);
            ends.iter_mut().for_each(|end| *end += earlier as u32 + 1);
            self.routes.copy_within(end..unmoved, end + earlier + 1);
            self.routes[end + earlier] = route;
            (unmoved, last_pair) = (end, local + 1);
        }
    }

    /// Forgets the routes that `keep` refuses, except that no pair is left with none. `keep` is
    /// given each route with its position in the block.
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &Route) -> bool) {
        let (mut read, mut kept) = (0, 0);
        let has_shifts = self.has_shifts();
        for end in &mut self.first_route[1..] {
            let pair_start = kept;
            for route in read..*end as usize {
                self.routes[kept] = self.routes[route];
                if has_shifts {
                    self.shifts[kept] = self.shifts[route];
                }
                kept += usize::from(keep(route, &self.routes[route]));
            }
            kept = kept.max(pair_start + usize::from(read < *end as usize));
            read = std::mem::replace(end, kept as u32) as usize;
        }
        self.routes.truncate(kept);
        self.shifts.truncate(kept);
        if self.segments.len() > 2 * self.compacted_size {
            self.compact();
        }
    }

    /// Frees the segments that only forgotten routes used.
    fn compact(&mut self) {
        let (segments, new_ids) =
            self.segments.needed_by(self.routes.iter().flat_map(|r| r.halves));
        self.compacted_size = segments.len();
        self.segments = segments;
        for route in &mut self.routes {
            route.halves = route.halves.map(|half| new_ids[half.index()]);
        }
    }

    pub(super) fn absorb(&mut self, other: &Self, weight: f64, link_prints: &[Wrapping<u64>]) {
        let new_ids = self.segments.import(&other.segments);
        let prints = self.sums(link_prints);
        let (mut newcomers, mut shifts) = (Vec::new(), Vec::new());
        for local in 0..other.pairs().len() {
            for position in other.span(local) {
                let (route, shift) = (other.routes[position], other.shift(position));
                let halves = route.halves.map(|half| new_ids[half.index()]);
                let route = Route { halves, flow: weight * route.flow };
                let is_same = |&known: &usize| {
                    self.shift(known) == shift
                        && prints.along(&self.routes[known]) == prints.along(&route)
                };
                match self.span(local).find(is_same) {
                    Some(known) => self.routes[known].flow += route.flow,
                    None => {
                        newcomers.push((local, route));
                        shifts.push(shift);
                    }
                }
            }
        }
        self.append_shifted(&newcomers, &shifts);
    }
}

/// Lists the links of a block's routes.
pub struct Walker<'a> {
    segments: &'a Segments,
    stack: Vec<Segment>,
}

impl Walker<'_> {
    /// Visits the network's own links.
    #[inline]
    pub fn for_each_link(&mut self, route: &Route, mut visit: impl FnMut(LinkId)) {
        let roads = self.segments.dummies.road_count();
        self.for_each_with_dummies(route, |link| {
            if link.index() < roads {
                visit(link);
            }
        });
    }

    /// Visits all that a route's cost is the sum of.
    #[inline]
    pub fn for_each_with_dummies(&mut self, route: &Route, mut visit: impl FnMut(LinkId)) {
        for half in route.halves {
            let visit = |link: Segment| visit(LinkId::new(link.index()));
            self.segments.for_each_piece(half, &mut self.stack, |_| false, visit);
        }
    }

    /// Calls `visit` with the totals of a route's pieces in order. Each piece is as long as it can
    /// be while its total `is_whole`. A single link whose total is not is named as well.
    #[inline]
    pub fn for_each_piece<T>(
        &mut self,
        (route, sums): (&Route, &Sums<T>),
        is_whole: impl Fn(&T) -> bool,
        mut visit: impl FnMut(Option<LinkId>, &T),
    ) {
        for half in route.halves {
            let is_whole = |piece: Segment| is_whole(&sums.0[piece.index()]);
            let link = |piece: Segment| (!is_whole(piece)).then(|| LinkId::new(piece.index()));
            let visit = |piece: Segment| visit(link(piece), &sums.0[piece.index()]);
            self.segments.for_each_piece(half, &mut self.stack, is_whole, visit);
        }
    }
}
