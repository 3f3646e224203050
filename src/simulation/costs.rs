//! What routes cost on one day, as someone sees them.
//!
//! On the static model a route's cost is a sum over its links. On vehicles, the time that it takes
//! for its pair's time of departure is added, from the day's measured travel times. Where
//! departures can move, each route has its own, and its schedule cost is added too.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::behaviour::losses::RouteCosts;
use crate::behaviour::{NoiseModel, Population};
use crate::equilibrium::with_surcharge;
use crate::math::lanes::Lanes;
use crate::math::vector::add_scaled;
use crate::model::class::VehicleClass;
use crate::model::cost::{CLOSED, LinkCosts, is_closed};
use crate::model::network::LinkId;
use crate::routing::game::Game;
use crate::routing::{ChoiceLayout, RouteBlock, Routes, Shift};
use crate::vehicles::{
    DepartureQuery, LinkPeriods, Schedule, TravelTimeProfiles, TripQuery, Valuation,
};

/// On vehicles, a route is worth learning of only if it saves this part of the best known one's
/// cost. Smaller gains come and go with the order of single vehicles.
const NOTICEABLE: f64 = 0.005;
/// Where departures can move, they are searched this far apart.
const DEPARTURE_SPACING_S: f64 = 120.0;

#[derive(Debug, Clone, Default)]
pub struct DayCosts {
    /// Per link, the cost that does not depend on the time of day.
    pub per_link: Vec<f64>,
    timed: Option<TimedCosts>,
}

#[derive(Debug, Clone)]
struct TimedCosts {
    profiles: Arc<TravelTimeProfiles>,
    /// Per link, the cost of a second on it.
    per_second: Vec<f64>,
    /// Seconds by link and time of entry, and the cost of each.
    charges: Option<(Arc<LinkPeriods>, f64)>,
    /// Per pair, the schedule of its mean vehicle. The first list is the one that counts, and any
    /// others are those of the other classes.
    schedules: Vec<Arc<[Schedule]>>,
    /// The cost of a second of schedule cost.
    second: f64,
    /// How far from its usual departure a new route may be taken.
    max_shift_s: f64,
    /// Per block, pair and route, the costs of the learners' routes, once they are worked out.
    known: Arc<[PairCosts]>,
}

/// The costs of one block's routes.
#[derive(Debug)]
struct PairCosts {
    /// Per pair, where its routes begin.
    starts: Vec<u32>,
    costs: Vec<f64>,
}

impl PairCosts {
    fn of(&self, local: usize) -> &[f64] {
        &self.costs[self.starts[local] as usize..self.starts[local + 1] as usize]
    }
}

impl DayCosts {
    pub fn of_links(per_link: Vec<f64>) -> Self {
        Self { per_link, timed: None }
    }

    /// `second` is the cost of a second, and `schedules` has each pair's, for one class or for each.
    pub fn of_times(
        profiles: Arc<TravelTimeProfiles>,
        costs: &LinkCosts,
        second: f64,
        schedules: Vec<Arc<[Schedule]>>,
    ) -> Self {
        let (per_link, known) = (costs.fixed().to_vec(), Arc::default());
        let per_second = vec![second; per_link.len()];
        let max_shift_s = if schedules[0][0].arrive_s.is_some() { f64::INFINITY } else { 0.0 };
        let timed = TimedCosts {
            profiles,
            per_second,
            charges: None,
            schedules,
            second,
            max_shift_s,
            known,
        };
        Self { per_link, timed: Some(timed) }
    }

    /// The costs for any time of departure, on vehicles.
    pub fn valuation(&self) -> Option<Valuation<'_>> {
        self.timed.as_ref().map(|timed| Valuation {
            profiles: &timed.profiles,
            per_second: &timed.per_second,
            per_link: &self.per_link,
            charges: timed.charges.as_ref().map(|(seconds, weight)| (&**seconds, *weight)),
        })
    }

    /// With the wishes of the class at a position.
    pub fn of_class(mut self, class: usize) -> Self {
        if let Some(timed) = self.timed.as_mut().filter(|timed| timed.schedules.len() > 1) {
            timed.schedules = vec![timed.schedules[class].clone()];
        }
        self
    }

    /// For a planner, who may move fixed departures by so much.
    pub fn shifting(mut self, max_shift_s: f64) -> Self {
        self.timed
            .iter_mut()
            .for_each(|timed| timed.max_shift_s = timed.max_shift_s.max(max_shift_s));
        self
    }

    /// With an amount per link added.
    pub fn surcharged(&self, surcharge: Option<&[f64]>) -> Self {
        let per_link = with_surcharge(&self.per_link, surcharge).into_owned();
        Self { per_link, timed: self.timed.clone() }
    }

    /// On vehicles, with seconds by link and time of entry added, each counting `weight` times.
    pub fn charged(mut self, seconds: Arc<LinkPeriods>, weight: f64) -> Self {
        if let Some(timed) = &mut self.timed {
            timed.charges = Some((seconds, weight * timed.per_second[0]));
        }
        self
    }

    /// With a population's noise, given each link's delay and its standard normal draw.
    pub fn noisy(
        &self,
        population: &Population,
        delay: impl Fn(usize) -> f64,
        normals: &[f64],
    ) -> Self {
        let mut seen = self.clone();
        match &mut seen.timed {
            Some(timed) if population.noise_model == NoiseModel::Multiplicative => {
                for (second, &draw) in timed.per_second.iter_mut().zip(normals) {
                    *second = population.observe(*second, *second, draw);
                }
            }
            _ => {
                for (link, cost) in seen.per_link.iter_mut().enumerate().take(normals.len()) {
                    *cost = population.observe(*cost, delay(link), normals[link]);
                }
            }
        }
        seen
    }

    /// The costs that the same traffic would have with other links closed, tolled or narrowed. On
    /// vehicles, nobody knows what a change of capacity does before they have driven through it.
    pub fn under(&self, costs: &LinkCosts, link_flows: &[f64]) -> Self {
        let per_link =
            if self.timed.is_some() { costs.fixed().into() } else { costs.at(link_flows) };
        Self { per_link, timed: self.timed.clone() }
    }

    /// Moves a fraction `weight` of the way to other costs of the same kind.
    pub fn blend(&mut self, weight: f64, other: &Self) {
        let mix = |own: &mut [f64], other: &[f64]| {
            own.iter_mut().for_each(|value| *value *= 1.0 - weight);
            add_scaled(own, weight, other);
        };
        mix(&mut self.per_link, &other.per_link);
        if let Some((own, other)) = self.timed.as_mut().zip(other.timed.as_ref()) {
            mix(&mut own.per_second, &other.per_second);
            if !Arc::ptr_eq(&own.profiles, &other.profiles) {
                Arc::make_mut(&mut own.profiles).blend(1.0 - weight, weight, &other.profiles);
            }
        }
    }

    /// Without any negative cost, which a search cannot take.
    pub fn searchable(&self) -> Self {
        let per_link = self.per_link.iter().map(|cost| cost.max(0.0)).collect();
        Self { per_link, timed: self.timed.clone() }
    }

    /// The cost of each of a block's routes.
    pub fn of_block(&self, block: &RouteBlock) -> Vec<f64> {
        let Some((timed, valuation)) = self.timed.as_ref().zip(self.valuation()) else {
            let sums = block.sums(&self.per_link);
            return block.routes.iter().map(|route| sums.along(route)).collect();
        };
        let (mut walker, mut links) = (block.walker(), Vec::new());
        let mut costs = Vec::with_capacity(block.routes.len());
        for (pair, routes) in block.pairs().zip(block.by_pair()) {
            for route in routes {
                links.clear();
                walker.for_each_link(route, |link| links.push(link));
                costs.push(timed.cost(&valuation, pair, &links, block.shift(costs.len())));
            }
        }
        costs
    }

    /// Readies them for learners who know these routes. On vehicles a route's cost takes long to
    /// work out, so it is done once here, and the methods below look it up.
    pub fn for_routes(mut self, routes: &Routes) -> Self {
        if self.timed.is_some() {
            let of_block = |block: &RouteBlock| {
                let ends = (0..block.pairs().len()).map(|local| block.span(local).end as u32);
                PairCosts {
                    starts: [0].into_iter().chain(ends).collect(),
                    costs: self.of_block(block),
                }
            };
            let known: Vec<_> = routes.blocks.par_iter().map(of_block).collect();
            self.timed
                .iter_mut()
                .zip([known])
                .for_each(|(timed, known)| timed.known = known.into());
        }
        self
    }

    /// On vehicles, the costs of each pair's known routes.
    pub fn known(&self) -> Option<impl Iterator<Item = &[f64]>> {
        let blocks = self.timed.as_ref()?.known.iter();
        Some(blocks.flat_map(|block| (0..block.starts.len() - 1).map(|local| block.of(local))))
    }

    /// Each pair's least cost over the whole network.
    pub fn least(&self, game: &Game) -> Vec<f64> {
        match self.search(game) {
            Some(found) => found.into_iter().map(|found| found.0).collect(),
            None => game.shortest_costs(&self.per_link),
        }
    }

    /// Adds each pair's cheapest route where it beats the known ones, with no flow, and returns
    /// each pair's least cost.
    pub fn discover(&self, game: &Game, routes: &mut Routes) -> Vec<f64> {
        let Some(found) = self.search(game) else { return game.discover(routes, &self.per_link) };
        routes
            .extend_shifted(|pair| found[pair].1.clone().map(|(links, shift)| (links, shift, 0.0)));
        found.into_iter().map(|found| found.0).collect()
    }

    /// On vehicles, each pair's least cost, and its route if that is noticeably better.
    fn search(&self, game: &Game) -> Option<Vec<Found>> {
        let (timed, valuation) = self.timed.as_ref().zip(self.valuation())?;
        let pairs = game.demand().pairs().iter().zip(&*timed.schedules[0]);
        let queries: Vec<_> = (pairs.zip(self.known()?))
            .map(|((pair, schedule), known)| {
                let open = known.iter().copied().filter(|&cost| !is_closed(cost));
                let bound = open.fold(f64::INFINITY, f64::min);
                TripQuery::new((pair.origin, pair.destination), schedule.base_s, bound)
            })
            .collect();
        let of_class = |(class, pairs): &(Arc<VehicleClass>, Range<usize>)| {
            let per_link = &class.with_bans(&self.per_link);
            timed.search(Valuation { per_link, ..valuation }, &queries, pairs.clone())
        };
        let mut found = match game.demand().classes() {
            [] => timed.search(valuation, &queries, 0..queries.len()),
            classes => classes.iter().flat_map(of_class).collect(),
        };
        for ((cost, route), query) in found.iter_mut().zip(&queries) {
            route.take_if(|_| *cost >= (1.0 - NOTICEABLE) * query.bound);
        }
        Some(found)
    }
}

/// A pair's least cost, and the route and the shift that have it unless they are known.
type Found = (f64, Option<(Vec<LinkId>, Shift)>);

impl TimedCosts {
    #[inline]
    fn cost(&self, valuation: &Valuation, pair: usize, links: &[LinkId], shift: Shift) -> f64 {
        let schedule = &self.schedules[0][pair];
        let depart_s = schedule.base_s + f64::from(shift);
        valuation
            .scheduled_cost(links.iter().copied(), depart_s, (schedule, self.second))
            .min(CLOSED)
    }

    /// Searches for some of the pairs: first for their best departures, if those can move.
    fn search(
        &self,
        valuation: Valuation,
        queries: &[TripQuery],
        pairs: Range<usize>,
    ) -> Vec<Found> {
        let (queries, schedules) = (&queries[pairs.clone()], &self.schedules[0][pairs.clone()]);
        if self.max_shift_s == 0.0 {
            let found = valuation.search_roughly(queries).into_iter();
            return found.map(|(cost, route)| (cost, route.map(|links| (links, 0)))).collect();
        }
        let timed = |(&trip, &schedule): (&TripQuery, &Schedule)| {
            DepartureQuery::new(trip, schedule, self.max_shift_s, self.second)
        };
        let timed: Vec<_> = queries.iter().zip(schedules).map(timed).collect();
        let best = valuation.best_departures((DEPARTURE_SPACING_S, self.second), &timed);
        let (mut moved, mut shifts) = (queries.to_vec(), Vec::new());
        for (trip, best) in moved.iter_mut().zip(best) {
            let (shift, is_gain) =
                ((best.depart_s - trip.depart_s).round(), best.cost < trip.bound);
            // A bound of zero spares the search.
            (trip.depart_s, trip.bound) =
                (trip.depart_s + shift, if is_gain { trip.bound } else { 0.0 });
            shifts.push(shift as Shift);
        }
        let found =
            valuation.search_roughly(&moved).into_par_iter().zip(shifts).zip(pairs).zip(queries);
        found
            .map(|((((_, route), shift), pair), query)| {
                let cost = route
                    .as_ref()
                    .map_or(query.bound, |links| self.cost(&valuation, pair, links, shift));
                (cost.min(query.bound), route.map(|links| (links, shift)))
            })
            .collect()
    }
}

impl RouteCosts for DayCosts {
    fn lay_out(
        &self,
        block: usize,
        choices: &ChoiceLayout,
        scratch: &mut Vec<f64>,
        table: &mut [Lanes],
    ) {
        let Some(timed) = &self.timed else {
            return choices.sum_along(&self.per_link, scratch, table);
        };
        table.fill(Lanes::ZERO);
        for (local, slot) in choices.slots() {
            let costs = timed.known[block].of(local);
            slot.values_mut(table).zip(costs).for_each(|(entry, &cost)| *entry = cost);
        }
    }
}
