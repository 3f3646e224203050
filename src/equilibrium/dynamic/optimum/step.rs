//! One step towards the optimum: who gains by marginal cost, and which of them move.

use rand_distr::{Distribution, StandardUniform};
use rayon::prelude::*;

use super::average::{AverageExternalities, settled};
use super::moves::{Move, keep_to_trust_region};
use crate::equilibrium::dynamic::Problem;
use crate::equilibrium::dynamic::travellers::Traveller;
use crate::math::random::Purpose;
use crate::model::cost::relative_gap;
use crate::model::network::LinkId;
use crate::vehicles::{
    DepartureQuery, Fleet, LinkPeriods, TravelTimeProfiles, TripQuery, Valuation, Vehicle,
};

/// Each step looks at one vehicle in this many, in turn, so that they do not all move at once.
const ROTATION: usize = 5;
/// The chance that a vehicle which is looked at moves, over the part of its marginal cost that it
/// gains: at first, and at last. Under a limit on detours it is lower, as every queue that the
/// movers start puts others over the limit.
const EAGERNESS: [f64; 2] = [10.0, 5.0];
const EAGERNESS_UNDER_LIMIT: [f64; 2] = [3.0, 0.3];
/// The part of a link's capacity that it may gain or lose in a step: at first, and at last.
/// Shifts take vehicles out of the peak, and not into another queue, so they may go further.
const TRUST: [f64; 2] = [0.15, 0.01];
const TRUST_WITH_SHIFTS: [f64; 2] = [0.3, 0.03];
/// Routes are chosen within this part of the allowed detour, which leaves room for times to change.
const DETOUR_USED: f64 = 0.5;
/// The further chance that a vehicle beyond that moves, over the part by which it is beyond.
const DETOUR_EAGERNESS: f64 = 2.0;
/// Where the route of least marginal cost is too long a detour, the externalities count for less.
const EXTERNALITY_WEIGHTS: [f64; 4] = [1.0, 0.5, 0.2, 0.0];
/// Departures are searched this far apart.
const DEPARTURE_SPACING_S: f64 = 150.0;
/// A fleet keeps the limit on detours if at most this part of those that may move is over it by
/// more than the tolerance.
const OVER_LIMIT: f64 = 0.005;
const DETOUR_TOLERANCE: f64 = 1.02;
/// The usual loadings are as many as make up this many crossings of links, within these bounds. A
/// large fleet is slow to load, and its externalities are less noisy.
const TRAVERSALS: usize = 36_000_000;
const LOADINGS: [usize; 2] = [32, 50];

/// How many loadings to spend on a fleet.
pub fn usual_loadings(fleet: &Fleet) -> usize {
    (TRAVERSALS / fleet.traversals().max(1)).clamp(LOADINGS[0], LOADINGS[1])
}

/// What the planner may do.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits<'a> {
    /// Per vehicle, whether it may be re-routed. Without it, all may.
    pub may_move: Option<&'a [bool]>,
    /// The most that such a vehicle's own cost may be, as a multiple of the least at its departure.
    pub max_detour: Option<f64>,
    /// How far from its usual departure it may leave. The fleet then needs schedules.
    pub max_shift_s: f64,
}

/// What a step found of the fleet as it was loaded, and what it did.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// The gap in marginal costs among the vehicles that it looked at.
    pub relative_gap: f64,
    /// Whether nearly all that may move were within [`Limits::max_detour`].
    pub keeps_detour_limit: bool,
    /// The vehicles that it re-routed.
    pub moved: Vec<usize>,
}

/// A vehicle that a step looks at.
struct Candidate {
    traveller: Traveller,
    /// When it would best leave.
    depart_s: f64,
    /// The most that its own cost should be, and the part by which it is more.
    allowed: f64,
    beyond: f64,
    /// The marginal cost of its route, and of the best that it may take instead.
    cost: f64,
    better: Option<(f64, Vec<LinkId>)>,
}

/// Moves the vehicles of a fleet towards their least marginal costs, a loading at a time.
pub struct MarginalRouting<'a> {
    problem: Problem<'a>,
    /// By class, pair and departure.
    travellers: Vec<Traveller>,
    per_second: Vec<f64>,
    /// What it has observed so far, which starts at zero.
    pub externalities: AverageExternalities,
    steps: usize,
    /// Over how many steps it grows more careful.
    loadings: usize,
    /// For how many steps in a row there was neither an externality nor a better route.
    idle_steps: usize,
}

impl<'a> MarginalRouting<'a> {
    /// For the vehicles of this fleet, which must keep their order and their ends between steps.
    pub fn new(problem: &Problem<'a>, fleet: &Fleet) -> Self {
        let (mut travellers, depart_s) =
            (Traveller::all(problem.network, fleet), |one: &Traveller| {
                fleet.vehicles[one.index()].depart_s
            });
        for pair in travellers.chunk_by_mut(Traveller::shares_pair) {
            pair.sort_by(|a, b| depart_s(a).total_cmp(&depart_s(b)));
        }
        let links = problem.network.link_count();
        let zeros = LinkPeriods::covering(links, [0.0; 2], problem.toll_period_s(fleet));
        Self {
            problem: *problem,
            travellers,
            per_second: vec![1.0 / problem.roads.seconds; links],
            externalities: AverageExternalities::new(zeros),
            steps: 0,
            loadings: usual_loadings(fleet),
            idle_steps: 0,
        }
    }

    /// Whether further steps would change nothing.
    pub fn is_at_rest(&self) -> bool {
        self.idle_steps >= ROTATION
    }

    /// Re-routes some of the vehicles that would lower the total cost, or that are near the limit
    /// on detours. `profiles` are the times that the fleet met as it is.
    pub fn step(
        &mut self,
        fleet: &mut Fleet,
        profiles: &TravelTimeProfiles,
        limits: Limits,
    ) -> Step {
        self.step_with(fleet, profiles, limits, |_, _| ())
    }

    /// The same, but `filter` may first drop some of the moves, or lower their chances.
    pub fn step_with(
        &mut self,
        fleet: &mut Fleet,
        profiles: &TravelTimeProfiles,
        limits: Limits,
        filter: impl FnOnce(&Fleet, &mut Vec<Move>),
    ) -> Step {
        let movable: Vec<_> = (self.travellers.iter().copied())
            .filter(|one| limits.may_move.is_none_or(|may_move| may_move[one.index()]))
            .collect();
        let (mut candidates, mut over_limit) = (Vec::new(), 0);
        for class in movable.chunk_by(|a, b| a.class == b.class) {
            let own = self.own_costs(profiles, class[0].class);
            let (mut chosen, over) = self.candidates(fleet, own, class, limits);
            self.find_better(fleet, own, &mut chosen);
            candidates.append(&mut chosen);
            over_limit += over;
        }

        let (mut excess, mut least, mut moves) = (0.0, 0.0, Vec::new());
        let range = if limits.max_detour.is_some() { EAGERNESS_UNDER_LIMIT } else { EAGERNESS };
        let progress = self.steps as f64 / self.loadings as f64;
        let eagerness = settled(range, progress);
        for Candidate { traveller, depart_s, beyond, cost, better, .. } in candidates {
            let gain = better.as_ref().map_or(0.0, |better| (cost - better.0).max(0.0));
            (excess, least) = (excess + gain, least + cost - gain);
            let chance = eagerness * gain / cost.max(f64::MIN_POSITIVE) + DETOUR_EAGERNESS * beyond;
            let (vehicle, chance) = (traveller.index(), chance.min(1.0));
            moves.extend(better.map(|(_, route)| Move { vehicle, route, depart_s, gain, chance }));
        }
        let mut is_idle = moves.is_empty();
        filter(fleet, &mut moves);
        let is_shifting = limits.max_shift_s > 0.0 && !fleet.chooses_departures();
        let (roads, trust) = (
            self.problem.roads,
            settled(if is_shifting { TRUST_WITH_SHIFTS } else { TRUST }, progress),
        );
        keep_to_trust_region(
            &mut moves,
            fleet,
            (roads, profiles),
            self.externalities.mean(),
            trust,
        );

        // Systematic sampling spreads the movers evenly over each pair's departures.
        let mut random = self.problem.draws.substream(self.steps, Purpose::RouteChoices, 2);
        let (mut due, mut moved): (f64, _) = (StandardUniform.sample(&mut random), Vec::new());
        for one in moves {
            due += one.chance;
            if due >= 1.0 {
                due -= 1.0;
                moved.push(one.vehicle);
                one.apply(fleet);
            }
        }
        is_idle &= self.externalities.mean().values.iter().all(|&seconds| seconds == 0.0);
        self.idle_steps = if is_idle { self.idle_steps + 1 } else { 0 };
        self.steps += 1;
        let keeps_detour_limit = over_limit as f64 <= OVER_LIMIT * movable.len() as f64;
        Step { relative_gap: relative_gap(excess, least), keeps_detour_limit, moved }
    }

    /// The moves that the controlled vehicles would make if they chose for themselves: back to their
    /// usual departures, and to routes that save them more than the part `tie` of their own cost.
    /// Their gains are mostly negative.
    pub fn selfish_moves(
        &self,
        fleet: &Fleet,
        profiles: &TravelTimeProfiles,
        tie: f64,
    ) -> Vec<Move> {
        let controlled: Vec<_> = self
            .travellers
            .iter()
            .filter(|one| fleet.vehicles[one.index()].is_controlled)
            .collect();
        let mut moves = Vec::new();
        for class in controlled.chunk_by(|a, b| a.class == b.class) {
            let own = self.own_costs(profiles, class[0].class);
            let marginal =
                Valuation { charges: Some((self.externalities.mean(), self.per_second[0])), ..own };
            let query = |one: &&Traveller| {
                let usual_s = fleet.schedules.get(one.index()).map(|schedule| schedule.usual_s);
                self.query(fleet, own, one, usual_s)
            };
            let queries: Vec<_> = class.par_iter().map(query).collect();
            let found = own.search_roughly(&queries);
            moves.extend(class.iter().zip(queries).zip(found).filter_map(
                |((one, query), (least, route))| {
                    let (vehicle, depart_s) = (&fleet.vehicles[one.index()], query.depart_s);
                    let kept = (vehicle.depart_s != depart_s)
                        .then(|| fleet.links(vehicle.route).collect());
                    let route = route.filter(|_| query.bound > (1.0 + tie) * least).or(kept)?;
                    let gain = self.present_cost(fleet, marginal, one)
                        - self.cost(fleet, marginal, one, (route.iter().copied(), depart_s));
                    Some(Move { vehicle: one.index(), route, depart_s, gain, chance: 1.0 })
                },
            ));
        }
        moves
    }

    /// Asks for a route that is cheaper than a vehicle's own, at its own departure or at another.
    fn query(
        &self,
        fleet: &Fleet,
        valuation: Valuation,
        one: &Traveller,
        depart_s: Option<f64>,
    ) -> TripQuery {
        let vehicle = fleet.vehicles[one.index()];
        let depart_s = depart_s.unwrap_or(vehicle.depart_s);
        valuation.query(self.problem.network, fleet, &Vehicle { depart_s, ..vehicle })
    }

    /// What a route and a departure would cost a vehicle, with any schedule cost.
    fn cost(
        &self,
        fleet: &Fleet,
        valuation: Valuation,
        one: &Traveller,
        (route, depart_s): (impl Iterator<Item = LinkId>, f64),
    ) -> f64 {
        let schedule = fleet.schedules.get(one.index()).copied().unwrap_or_default();
        valuation.scheduled_cost(route, depart_s, (&schedule, self.per_second[0]))
    }

    fn present_cost(&self, fleet: &Fleet, valuation: Valuation, one: &Traveller) -> f64 {
        let vehicle = &fleet.vehicles[one.index()];
        self.cost(fleet, valuation, one, (fleet.links(vehicle.route), vehicle.depart_s))
    }

    /// Costs with a part of the externalities.
    fn weighted<'b>(&'b self, own: Valuation<'b>, weight: f64) -> Valuation<'b> {
        let weight = weight / self.problem.roads.seconds;
        Valuation { charges: Some((self.externalities.prices(), weight)), ..own }
    }

    fn own_costs<'b>(&'b self, profiles: &'b TravelTimeProfiles, class: u16) -> Valuation<'b> {
        let per_link = &self.problem.classes[usize::from(class)].per_link;
        Valuation { profiles, per_second: &self.per_second, per_link, charges: None }
    }

    /// Those of a class whose turn it is, and how many of the whole class are over the limit.
    fn candidates(
        &self,
        fleet: &Fleet,
        own: Valuation,
        class: &[Traveller],
        Limits { max_detour, max_shift_s, .. }: Limits,
    ) -> (Vec<Candidate>, usize) {
        let candidate = |traveller: Traveller| Candidate {
            traveller,
            depart_s: fleet.vehicles[traveller.index()].depart_s,
            allowed: f64::INFINITY,
            beyond: 0.0,
            cost: self.present_cost(fleet, self.weighted(own, 1.0), &traveller),
            better: None,
        };
        let turn: Vec<_> = (2 * self.steps % ROTATION..class.len()).step_by(ROTATION).collect();
        let mut candidates: Vec<_> =
            turn.par_iter().map(|&index| candidate(class[index])).collect();
        if max_shift_s > 0.0 {
            self.find_departures(fleet, own, &mut candidates, max_shift_s);
        }
        let Some(limit) = max_detour else { return (candidates, 0) };

        let least_costs = |queries: &[TripQuery]| -> Vec<_> {
            own.search(queries).into_iter().map(|found| found.0).collect()
        };
        let queries: Vec<_> =
            class.par_iter().map(|one| self.query(fleet, own, one, None)).collect();
        let (least, used) = (least_costs(&queries), 1.0 + DETOUR_USED * (limit - 1.0));
        for (candidate, index) in candidates.iter_mut().zip(turn) {
            candidate.allowed = used * least[index];
            candidate.beyond = (queries[index].bound / candidate.allowed - 1.0).max(0.0);
        }
        if max_shift_s > 0.0 {
            let query =
                |one: &Candidate| self.query(fleet, own, &one.traveller, Some(one.depart_s));
            let least = least_costs(&candidates.par_iter().map(query).collect::<Vec<_>>());
            candidates.iter_mut().zip(least).for_each(|(one, least)| one.allowed = used * least);
        }
        let is_over =
            |&(query, least): &(&TripQuery, f64)| query.bound > DETOUR_TOLERANCE * limit * least;
        (candidates, queries.iter().zip(least).filter(is_over).count())
    }

    /// Gives each candidate the departure of least marginal cost.
    fn find_departures(
        &self,
        fleet: &Fleet,
        own: Valuation,
        candidates: &mut [Candidate],
        max_shift_s: f64,
    ) {
        let query = |&Candidate { traveller, depart_s, cost, .. }: &Candidate| {
            let schedule = fleet.schedules[traveller.index()];
            let trip = TripQuery::new((traveller.origin, traveller.destination), depart_s, cost);
            DepartureQuery::new(trip, schedule, max_shift_s, self.per_second[0])
        };
        let queries: Vec<_> = candidates.iter().map(query).collect();
        let spacing = (DEPARTURE_SPACING_S, self.per_second[0]);
        for (candidate, best) in
            candidates.iter_mut().zip(self.weighted(own, 1.0).best_departures(spacing, &queries))
        {
            candidate.depart_s = best.depart_s;
        }
    }

    /// Gives each candidate the best route for its departure that keeps the limit, if that is a gain.
    fn find_better(&self, fleet: &Fleet, own: Valuation, candidates: &mut [Candidate]) {
        let mut open: Vec<_> = candidates.iter_mut().collect();
        for weight in EXTERNALITY_WEIGHTS {
            let valuation = self.weighted(own, weight);
            let query = |one: &&mut Candidate| {
                self.query(fleet, valuation, &one.traveller, Some(one.depart_s))
            };
            let queries: Vec<_> = open.par_iter().map(query).collect();
            let mut found = valuation.search_roughly(&queries).into_iter();
            open.retain_mut(|candidate| {
                let Candidate { traveller, depart_s, allowed, beyond, .. } = **candidate;
                let vehicle = &fleet.vehicles[traveller.index()];
                let kept =
                    || (depart_s != vehicle.depart_s).then(|| fleet.links(vehicle.route).collect());
                let Some(route) = found.next().and_then(|found| found.1).or_else(kept) else {
                    return beyond > 0.0;
                };
                if allowed.is_finite() && own.cost_of(&route, depart_s) > allowed {
                    return true;
                }
                let cost = self.cost(
                    fleet,
                    self.weighted(own, 1.0),
                    &traveller,
                    (route.iter().copied(), depart_s),
                );
                candidate.better = (beyond > 0.0 || cost < candidate.cost).then_some((cost, route));
                false
            });
        }
    }
}
