//! From shares of routes to a route for each vehicle.
//!
//! This is systematic sampling: the `n` vehicles of a pair and period stand at equal steps along
//! its shares, so each route gets its share of them to within one. A vehicle stands at the same
//! place on every day, and changes its route only when the shares move past it.

use std::sync::Arc;

use rand_distr::{Distribution, StandardUniform};

use super::departures::{Travellers, by_pair, of_pair};
use crate::math::GOLDEN;
use crate::math::random::Purpose;
use crate::model::network::LinkId;
use crate::routing::{RouteBlock, Routes};
use crate::simulation::conditions::DynamicSolutions;
use crate::simulation::loader::Choices;
use crate::vehicles::{Fleet, Schedule};

/// Routes the vehicles: recruits by `controlled`, within a shift of their usual departures, and the
/// rest by what they have learnt.
pub fn assign(
    travellers: &mut Travellers,
    choices: &Choices,
    controlled: Option<&Routes>,
    max_shift_s: f64,
) {
    let Travellers { fleet, pairs, members } = travellers;
    let (learners, mut random) =
        (&*choices.learners, choices.draws.stream(0, Purpose::RouteChoices));
    let start_ranks =
        choices.start.and_then(|start| start.dynamic.as_ref()).map(|start| &start.ranks);
    let is_chosen = fleet.chooses_departures();
    if let Some(solved) = choices.conditions.dynamic.as_ref().filter(|_| is_chosen) {
        set_usual_departures(fleet, pairs, solved);
    }
    let (mut selfish_store, mut controlled_store) = (RouteStore::default(), RouteStore::default());
    let (mut by_population, mut advised_shares) =
        (vec![Shares::default(); choices.populations.len()], Shares::default());
    let (mut advice, mut ranks) = (Vec::new(), Vec::new());
    for (pair, vehicles) in by_pair(pairs) {
        let (count, offset): (usize, f64) = (vehicles.len(), StandardUniform.sample(&mut random));
        let (block, local) = learners.routes.locate(pair);
        let (known, advised) =
            (&learners.routes.blocks[block], controlled.map(|routes| &routes.blocks[block]));
        advised_shares
            .set(advised.into_iter().flat_map(|block| block.of(local)).map(|route| route.flow));
        let share =
            if advised_shares.total() > 0.0 { learners.controlled_share(pair) } else { 0.0 };
        // Recruits are spread evenly through the period, and fractions of one through the pairs.
        // They are the same travellers in every replication, as a real fleet would be.
        let recruit_offset = (0.5 + pair as f64 * GOLDEN).fract();
        let recruits_among = |first: usize| (first as f64 * share + recruit_offset) as usize;
        let (recruits, interleaved) = (recruits_among(count), interleaving(count));
        let recruits_interleaved = interleaving(recruits);
        advice.clear();
        advice.extend((0..count).map(|order| {
            let recruit = Some(recruits_among(order))
                .filter(|&recruit| recruits_among(order + 1) > recruit)?;
            let pick = (recruits_interleaved(recruit) as f64 + offset) / recruits as f64;
            Some(advised_shares.choose(pick * advised_shares.total()))
        }));
        ranks.clear();
        match start_ranks.map(|ranks| &ranks[pair]).filter(|ranks| ranks.len() == count) {
            Some(start) => ranks.extend(start.iter().map(|&rank| rank as usize)),
            None => ranks.extend((0..count).map(interleaved)),
        }
        let mut steps = count;
        if let Some(block) = advised.filter(|_| is_chosen && recruits > 0) {
            let shift_s = |route: usize| f64::from(block.shift(block.span(local).start + route));
            if max_shift_s > 0.0 {
                recruit_nearest(&mut advice, &fleet.schedules[vehicles.clone()], shift_s);
            }
            steps = rank_selfish(&mut ranks, &advice);
        }

        by_population.iter_mut().for_each(|shares| shares.ends.clear());
        selfish_store.clear();
        controlled_store.clear();
        for ((index, &advice), &rank) in vehicles.zip(&advice).zip(&ranks) {
            let (block, store, chosen, most_s) = match advised.zip(advice) {
                Some((block, chosen)) => (block, &mut controlled_store, chosen, max_shift_s),
                None => {
                    let member = usize::from(members[index]);
                    if by_population[member].ends.is_empty() {
                        by_population[member].set(learners.shares(member, pair));
                    }
                    let chosen =
                        by_population[member].choose((rank as f64 + offset) / steps as f64);
                    (known, &mut selfish_store, chosen, f64::INFINITY)
                }
            };
            let route = store.get(fleet, block, local, chosen);
            let vehicle = &mut fleet.vehicles[index];
            (vehicle.route, vehicle.is_controlled) = (route, advice.is_some());
            if let Some(schedule) = fleet.schedules.get(index) {
                let [earliest, latest] = schedule.shift_limits(most_s);
                let shift_s = f64::from(block.shift(block.span(local).start + chosen));
                vehicle.depart_s = (schedule.base_s + shift_s).clamp(earliest, latest);
            }
        }
    }
}

/// Each vehicle's position, with that of the one which stands for it at the equilibrium.
fn counterparts<'a>(
    pairs: &'a [u32],
    solved: &'a DynamicSolutions,
) -> impl Iterator<Item = (usize, usize)> {
    by_pair(pairs).flat_map(|(pair, vehicles)| {
        let (count, then) = (vehicles.len(), of_pair(&solved.pairs, pair));
        let same =
            (0..count).map(move |order| then.start + order * (then.end - then.start) / count);
        vehicles.zip(same).filter(move |own| own.1 < then.end)
    })
}

/// Those who choose their departures usually leave as they do at the equilibrium.
fn set_usual_departures(fleet: &mut Fleet, pairs: &[u32], solved: &DynamicSolutions) {
    let (schedules, usual) = (Arc::make_mut(&mut fleet.schedules), &solved.equilibrium.fleet);
    for (vehicle, same) in counterparts(pairs, solved) {
        schedules[vehicle].usual_s += usual.vehicles[same].depart_s - usual.schedules[same].base_s;
    }
}

/// Gives the uncontrolled vehicles the departures and the routes that they have at the equilibrium.
pub fn return_to_usual(
    Travellers { fleet, pairs, .. }: &mut Travellers,
    solved: &DynamicSolutions,
) {
    let usual = &solved.equilibrium.fleet;
    for (index, same) in counterparts(pairs, solved) {
        if !fleet.vehicles[index].is_controlled {
            let route = fleet.add_route(&Vec::from_iter(usual.links(usual.vehicles[same].route)));
            (fleet.vehicles[index].route, fleet.vehicles[index].depart_s) =
                (route, fleet.schedules[index].usual_s);
        }
    }
}

/// Travellers who share a pair and a wished arrival differ only in when they happen to leave. So
/// each piece of advice goes to the one who usually leaves nearest to it, which keeps shifts short.
fn recruit_nearest(
    advice: &mut [Option<usize>],
    schedules: &[Schedule],
    shift_s: impl Fn(usize) -> f64,
) {
    let mut routes: Vec<_> = advice.iter_mut().filter_map(Option::take).collect();
    routes.sort_by(|&a, &b| shift_s(a).total_cmp(&shift_s(b)));
    let usual = |order: usize| schedules[order].usual_s - schedules[order].base_s;
    let mut orders: Vec<_> = (0..advice.len()).collect();
    orders.sort_by(|&a, &b| usual(a).total_cmp(&usual(b)));
    let mut next = 0;
    for (given, &route) in routes.iter().enumerate() {
        let nearest = orders.partition_point(|&order| usual(order) < shift_s(route) - 0.5);
        // Enough must be left for the advice that is still to be given.
        next = nearest.clamp(next, orders.len() - (routes.len() - given)) + 1;
        advice[orders[next - 1]] = Some(route);
    }
}

/// Closes the gaps that the recruits leave in the ranks, and returns how many others there are.
fn rank_selfish(ranks: &mut [usize], advice: &[Option<usize>]) -> usize {
    let mut selfish: Vec<_> = (0..ranks.len()).filter(|&order| advice[order].is_none()).collect();
    selfish.sort_unstable_by_key(|&order| ranks[order]);
    selfish.iter().enumerate().for_each(|(rank, &order)| ranks[order] = rank);
    selfish.len()
}

/// A permutation of `0..count` that sends neighbours far apart, so that the vehicles on any route
/// are spread through their period and not bunched.
pub fn interleaving(count: usize) -> impl Fn(usize) -> usize {
    let is_coprime = |&stride: &usize| {
        let (mut a, mut b) = (count, stride);
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    let stride =
        if count > 2 { ((count as f64 * GOLDEN) as usize..).find(is_coprime) } else { None };
    move |index| index * stride.unwrap_or(1) % count
}

/// The shares of a pair's routes, laid end to end.
#[derive(Clone, Default)]
struct Shares {
    ends: Vec<f64>,
}

impl Shares {
    fn set(&mut self, shares: impl Iterator<Item = f64>) {
        self.ends.clear();
        shares.for_each(|share| self.ends.push(self.total() + share));
    }

    fn total(&self) -> f64 {
        self.ends.last().copied().unwrap_or(0.0)
    }

    /// The route on which a number falls. It is never one without a share.
    fn choose(&self, pick: f64) -> usize {
        self.ends.partition_point(|&end| end <= pick && end < self.total())
    }
}

/// The routes of one pair that the fleet holds already.
#[derive(Default)]
struct RouteStore {
    stored: Vec<Option<u32>>,
    links: Vec<LinkId>,
}

impl RouteStore {
    fn clear(&mut self) {
        self.stored.clear();
    }

    fn get(&mut self, fleet: &mut Fleet, block: &RouteBlock, local: usize, route: usize) -> u32 {
        self.stored.resize(self.stored.len().max(route + 1), None);
        *self.stored[route].get_or_insert_with(|| {
            self.links.clear();
            block.walker().for_each_link(&block.of(local)[route], |link| self.links.push(link));
            fleet.add_route(&self.links)
        })
    }
}
