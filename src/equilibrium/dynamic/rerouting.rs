//! One step towards the equilibrium: the search, and the choice of who moves.
//!
//! Vehicles choose in the order of their departures, each on the measured times as `response`
//! expects the earlier moves to have changed them: a Gauss-Seidel sweep. The chance that one moves
//! is its relative gain over the *inertia*, which grows whenever the gap stops falling.

use rand_distr::{Distribution, StandardUniform};
use rayon::prelude::*;

use super::Problem;
use super::choice_sets::{Choice, ChoiceSets};
use super::departures::{self, Offer, bottlenecks, order};
use super::ramp::Part;
use super::response::Response;
use super::travellers::Traveller;
use super::waits::waits;
use crate::math::random::Purpose;
use crate::model::cost::{is_closed, relative_gap};
use crate::model::network::LinkId;
use crate::vehicles::{
    Fleet, NetworkLoading, TIME_LIMIT, TravelTimeProfiles, TripQuery, Valuation, Vehicle,
};

/// A gap is judged against routes for departures this far apart.
const FINE_S: f64 = 60.0;
/// Nobody moves to gain less than this fraction of their cost.
const LEAST_GAIN: f64 = 3e-4;
/// The inertia stays within these, and grows by this factor after a step that leaves this much of
/// the gap.
const INERTIA: [f64; 2] = [0.03, 1.0];
const INERTIA_GROWTH: f64 = 1.5;
const STALLED: f64 = 0.9;
/// Where departures are chosen, most of the gap is theirs, and says little about the routes.
/// The inertia then starts from this, and grows as the departures calm down.
const INERTIA_WITH_DEPARTURES: f64 = 0.1;
/// The first inertia is this over the gap, so a start near the equilibrium is hardly shaken.
const SETTLED_GAP: f64 = 1e-3;

/// A fine search gives the gap. A rough one is enough to find routes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    Fine,
    Rough,
}

/// What a search found.
pub(super) struct Offers {
    /// Cheaper routes, each with its traveller's position, in that order.
    routes: Vec<(usize, Vec<LinkId>)>,
    /// Where departures are chosen, each selfish vehicle's best.
    departures: Vec<Offer>,
    pub relative_gap: f64,
}

/// A vehicle that takes part in a sweep.
struct Chooser {
    depart_s: f64,
    vehicle: u32,
    pair: u32,
    own: Choice,
    /// Its own route again if the search found none cheaper.
    offered: Choice,
    /// How many cars it counted as in the last loading, and will in the next.
    cars: [f32; 2],
    class: u16,
    may_move: bool,
}

/// Moves the selfish vehicles of a fleet towards their equilibrium, a loading at a time.
pub struct Rerouting<'a> {
    problem: Problem<'a>,
    travellers: Vec<Traveller>,
    per_second: Vec<f64>,
    steps: usize,
    inertia: f64,
    last_gap: Option<f64>,
}

impl<'a> Rerouting<'a> {
    /// For the vehicles of this fleet. They may change their routes and departures between steps,
    /// and become controlled, but must keep their order and their ends.
    pub fn new(problem: &Problem<'a>, fleet: &Fleet) -> Self {
        let travellers = Traveller::all(problem.network, fleet);
        let per_second = vec![1.0 / problem.roads.seconds; problem.network.link_count()];
        Self {
            problem: *problem,
            travellers,
            per_second,
            steps: 0,
            inertia: INERTIA[0],
            last_gap: None,
        }
    }

    /// Moves some selfish vehicles to cheaper routes, after a loading of the fleet as it is.
    /// Returns that loading's gap, which may be a little low.
    pub fn step(
        &mut self,
        fleet: &mut Fleet,
        loading: &NetworkLoading,
        profiles: &TravelTimeProfiles,
    ) -> f64 {
        let (offers, response) =
            self.survey(fleet, fleet, (loading, profiles), Part::WHOLE, Search::Rough);
        self.improve(fleet, (loading, profiles), &offers, response);
        offers.relative_gap
    }

    /// Lets the vehicles of the whole fleet choose their routes, and any departures.
    pub(super) fn improve(
        &mut self,
        fleet: &mut Fleet,
        (loading, profiles): (&NetworkLoading, &TravelTimeProfiles),
        offers: &Offers,
        mut response: Response,
    ) {
        if !fleet.chooses_departures() {
            self.adapt_inertia(offers.relative_gap);
            return self.sweep(fleet, profiles, offers, &mut response, [Part::WHOLE; 2]);
        }
        let Problem { roads, classes, tolls, .. } = self.problem;
        let exact =
            if tolls.is_none() { bottlenecks::shifts(roads, fleet, loading) } else { Vec::new() };
        let (waits, heat) = (waits(roads, fleet, loading), departures::heat(self.steps));
        self.inertia = (INERTIA_WITH_DEPARTURES / heat).min(INERTIA[1]);
        self.sweep(fleet, profiles, offers, &mut response, [Part::WHOLE; 2]);
        let (valuation, measured) = (
            |class| self.valuation(profiles, class),
            (&offers.departures[..], &waits[..], &exact[..]),
        );
        departures::step((&self.problem, self.steps), fleet, measured, valuation, &mut response);
        if classes.len() > 1 {
            order::trade(fleet, &self.travellers, (classes, valuation(0)), self.steps);
        }
        order::sort(fleet, &self.travellers);
    }

    /// Spreads each pair's departures so that its narrowest link would just carry them.
    pub(super) fn start_without_queues(&self, fleet: &mut Fleet) {
        order::spread(self.problem.roads, fleet, &self.travellers);
    }

    /// The gap of a fleet on the times that it met.
    pub fn relative_gap(&self, fleet: &Fleet, profiles: &TravelTimeProfiles) -> f64 {
        self.search(fleet, (None, profiles), Part::WHOLE, Search::Fine).relative_gap
    }

    /// Puts each selfish vehicle on its pair's cheapest route over the empty network.
    pub(super) fn start_at_free_flow(&self, fleet: &mut Fleet) {
        let Problem { turns, roads, incidents, .. } = self.problem;
        let profiles = TravelTimeProfiles::free_flow(turns, roads, incidents);
        for class in self.travellers.chunk_by(|a, b| a.class == b.class) {
            let pairs = || class.chunk_by(Traveller::shares_pair);
            let query = |pair: &[Traveller]| {
                TripQuery::new((pair[0].origin, pair[0].destination), 0.0, f64::INFINITY)
            };
            let queries: Vec<_> = pairs().map(query).collect();
            let found = self.valuation(&profiles, class[0].class).search(&queries);
            for (pair, (_, links)) in pairs().zip(found) {
                let Some(route) = links.map(|links| fleet.add_route(&links)) else { continue };
                for traveller in pair {
                    let vehicle = &mut fleet.vehicles[traveller.vehicle as usize];
                    vehicle.route = if vehicle.is_controlled { vehicle.route } else { route };
                }
            }
        }
    }

    /// The fleet with only a part of its vehicles.
    pub(super) fn part_of(&self, fleet: &Fleet, part: Part) -> Fleet {
        let scaled = |(position, traveller): (usize, &Traveller)| {
            let scale = Some(part.scale(position)).filter(|&scale| scale > 0.0)?;
            let vehicle = fleet.vehicles[traveller.vehicle as usize];
            Some(Vehicle { size: scale * vehicle.size, ..vehicle })
        };
        let mut smaller = fleet.clone();
        smaller.schedules = Default::default();
        smaller.vehicles = self.travellers.iter().enumerate().filter_map(scaled).collect();
        smaller
    }

    /// After a loading of `driven`, the offers to a part of the fleet, and the model of the queues.
    pub(super) fn survey(
        &self,
        fleet: &Fleet,
        driven: &Fleet,
        (loading, profiles): (&NetworkLoading, &TravelTimeProfiles),
        asked: Part,
        kind: Search,
    ) -> (Offers, Response<'a>) {
        rayon::join(
            || self.search(fleet, (Some(loading), profiles), asked, kind),
            || Response::new(&self.problem, driven, loading),
        )
    }

    fn valuation<'b>(&'b self, profiles: &'b TravelTimeProfiles, class: u16) -> Valuation<'b> {
        let costs = &self.problem.classes[usize::from(class)];
        let toll_weight = costs.toll_weight / self.problem.roads.seconds;
        Valuation {
            profiles,
            per_second: &self.per_second,
            per_link: &costs.per_link,
            charges: self.problem.tolls.map(|tolls| (tolls, toll_weight)),
        }
    }

    pub(super) fn search(
        &self,
        fleet: &Fleet,
        (loading, profiles): (Option<&NetworkLoading>, &TravelTimeProfiles),
        asked: Part,
        kind: Search,
    ) -> Offers {
        let (mut routes, mut times, mut excess, mut shortest) = (Vec::new(), Vec::new(), 0.0, 0.0);
        let vehicle = |position: usize| &fleet.vehicles[self.travellers[position].vehicle as usize];
        let positions: Vec<_> = (0..self.travellers.len())
            .into_par_iter()
            .filter(|&position| asked.scale(position) > 0.0 && !vehicle(position).is_controlled)
            .collect();
        for class in
            positions.chunk_by(|&a, &b| self.travellers[a].class == self.travellers[b].class)
        {
            let valuation = self.valuation(profiles, self.travellers[class[0]].class);
            let query = |&at: &usize| valuation.query(self.problem.network, fleet, vehicle(at));
            let queries: Vec<_> = class.par_iter().map(query).collect();
            let found = match kind {
                Search::Fine => valuation.search_every(FINE_S, &queries),
                Search::Rough => valuation.search_roughly(&queries),
            };
            let mut costs: Vec<_> =
                queries.iter().zip(&found).map(|(query, found)| [query.bound, found.0]).collect();
            if fleet.chooses_departures() {
                let vehicles: Vec<_> =
                    class.iter().map(|&at| self.travellers[at].index()).collect();
                let (seconds, trips) = (self.problem.roads.seconds, (&vehicles[..], &queries[..]));
                let spacing_s = if kind == Search::Fine { FINE_S } else { 2.0 * FINE_S };
                let offers =
                    departures::offers((valuation, seconds), (fleet, loading), trips, spacing_s);
                for ([own, least], offer) in costs.iter_mut().zip(&offers) {
                    let by_route = offer.own_s / seconds - (*own - *least);
                    (*own, *least) = (offer.own_s / seconds, by_route.min(offer.best_s / seconds));
                }
                times.extend(offers);
            }
            for ((&position, [own, least]), (_, route)) in class.iter().zip(costs).zip(found) {
                // A trip that no route can finish would swamp the others.
                if !is_closed(least) && least * self.problem.roads.seconds < TIME_LIMIT {
                    (excess, shortest) = (excess + (own - least), shortest + least);
                }
                routes.extend(route.map(|route| (position, route)));
            }
        }
        Offers { routes, departures: times, relative_gap: relative_gap(excess, shortest) }
    }

    /// Lets the vehicles choose. `parts` are those of the last loading and of the next.
    pub(super) fn sweep(
        &mut self,
        fleet: &mut Fleet,
        profiles: &TravelTimeProfiles,
        offers: &Offers,
        response: &mut Response,
        parts: [Part; 2],
    ) {
        self.steps += 1;
        let mut random = self.problem.draws.substream(self.steps, Purpose::RouteChoices, 1);
        let (choosers, mut sets) = self.choosers(fleet, offers, parts);
        for Chooser { depart_s, vehicle, pair, own, offered, cars, class, may_move } in choosers {
            let valuation = self.valuation(profiles, class);
            let cost = |choice| {
                let (cost, arrive_s) = response.trip(&valuation, sets.links(choice), depart_s);
                cost + fleet.schedule_cost_s(vehicle as usize, arrive_s) * self.per_second[0]
            };
            let others = sets.recent(pair, depart_s).filter(|&choice| choice != offered);
            let best = (others.chain([offered]).filter(|&choice| may_move && choice != own))
                .map(|choice| (choice, cost(choice)))
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let better = best.filter(|best| {
                // A vehicle that was not on the road has no habit to keep.
                let draw: f64 =
                    if cars[0] > 0.0 { StandardUniform.sample(&mut random) } else { 0.0 };
                best.1 < cost(own) * (1.0 - LEAST_GAIN - self.inertia * draw)
            });
            let chosen = better.map_or(own, |better| better.0);
            if chosen != own || cars[0] != cars[1] {
                let moves = [(sets.links(own), cars[0]), (sets.links(chosen), cars[1])];
                response.shift(&valuation, depart_s, moves);
            }
            if chosen != own {
                fleet.vehicles[vehicle as usize].route = sets.route_in(fleet, chosen);
            }
            if may_move {
                [own, offered, chosen]
                    .into_iter()
                    .for_each(|choice| sets.remember(pair, choice, depart_s));
            }
        }
    }

    fn adapt_inertia(&mut self, gap: f64) {
        let inertia = match self.last_gap.replace(gap) {
            None => SETTLED_GAP / gap,
            Some(last) if gap > STALLED * last => INERTIA_GROWTH * self.inertia,
            Some(_) => self.inertia,
        };
        self.inertia = inertia.clamp(INERTIA[0], INERTIA[1]);
    }

    /// The vehicles that have a choice or change their size, in the order of their departures.
    fn choosers(
        &self,
        fleet: &Fleet,
        offers: &Offers,
        parts: [Part; 2],
    ) -> (Vec<Chooser>, ChoiceSets) {
        let (mut choosers, mut sets) = (Vec::new(), ChoiceSets::default());
        let (mut offers, mut end) = (offers.routes.iter().peekable(), 0);
        for travellers in self.travellers.chunk_by(Traveller::shares_pair) {
            end += travellers.len();
            let route = |traveller: &Traveller| fleet.vehicles[traveller.vehicle as usize].route;
            let has_choice = offers.peek().is_some_and(|offer| offer.0 < end)
                || travellers.iter().any(|traveller| route(traveller) != route(&travellers[0]));
            if !has_choice && parts[0] == parts[1] {
                continue;
            }
            let pair = sets.add_pair();
            for (position, traveller) in (end - travellers.len()..).zip(travellers) {
                let offer = offers.next_if(|offer| offer.0 == position);
                if parts[1].scale(position) == 0.0 {
                    continue;
                }
                let Vehicle { depart_s, route, is_controlled, class, size } =
                    fleet.vehicles[traveller.vehicle as usize];
                let own = sets.add_driven(fleet, route);
                choosers.push(Chooser {
                    depart_s,
                    vehicle: traveller.vehicle,
                    pair,
                    own,
                    offered: offer.map_or(own, |offer| sets.add(offer.1.iter().copied())),
                    cars: parts.map(|part| size * part.scale(position)),
                    class,
                    may_move: has_choice && !is_controlled,
                });
            }
        }
        choosers.par_sort_unstable_by(|a, b| {
            a.depart_s.total_cmp(&b.depart_s).then(a.vehicle.cmp(&b.vehicle))
        });
        (choosers, sets)
    }
}
