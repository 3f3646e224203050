//! From shares of routes to a route for each vehicle.
//!
//! This is systematic sampling: the `n` vehicles of a pair and period stand at equal steps along
//! its shares, so each route gets its share of them to within one. A vehicle stands at the same
//! place on every day, and changes its route only when the shares move past it.

use rand_distr::{Distribution, StandardUniform};

use super::departures::{GOLDEN, Travellers, by_pair, choose};
use crate::math::random::Purpose;
use crate::model::network::LinkId;
use crate::routing::{RouteBlock, Routes};
use crate::simulation::loader::Choices;
use crate::vehicles::Fleet;

/// Routes the vehicles: recruits by `controlled`, and the rest by what they have learnt.
pub fn assign(travellers: &mut Travellers, choices: &Choices, controlled: Option<&Routes>) {
    let Travellers { fleet, pairs, members } = travellers;
    let (learners, mut random) =
        (&*choices.learners, choices.draws.stream(0, Purpose::RouteChoices));
    let start_ranks =
        choices.start.and_then(|start| start.dynamic.as_ref()).map(|start| &start.ranks);
    let (mut selfish_store, mut controlled_store) = (RouteStore::default(), RouteStore::default());
    for (pair, vehicles) in by_pair(pairs) {
        let (count, offset): (usize, f64) = (vehicles.len(), StandardUniform.sample(&mut random));
        let (block, local) = learners.routes.locate(pair);
        let advised = controlled.map(|routes| &routes.blocks[block]);
        let flows =
            || advised.into_iter().flat_map(|block| block.of(local)).map(|route| route.flow);
        let total: f64 = flows().sum();
        let share = if total > 0.0 { learners.controlled_share(pair) } else { 0.0 };
        // Recruits are spread evenly through the period, and fractions of one through the pairs.
        // They are the same travellers in every replication, as a real fleet would be.
        let recruit_offset = (0.5 + pair as f64 * GOLDEN).fract();
        let recruits_among = |first: usize| (first as f64 * share + recruit_offset) as usize;
        let recruits = recruits_among(count);
        let ranks = start_ranks.map(|ranks| &ranks[pair]).filter(|ranks| ranks.len() == count);
        let (interleaved, recruits_interleaved) = (interleaving(count), interleaving(recruits));
        selfish_store.clear();
        controlled_store.clear();
        for (order, vehicle) in vehicles.enumerate() {
            let recruit = recruits_among(order);
            let is_controlled = recruits_among(order + 1) > recruit;
            let route = match advised.filter(|_| is_controlled) {
                Some(block) => {
                    let pick = (recruits_interleaved(recruit) as f64 + offset) / recruits as f64;
                    let chosen = choose(flows().map(|flow| flow / total), pick);
                    controlled_store.get(fleet, block, local, chosen)
                }
                None => {
                    let rank =
                        ranks.map_or_else(|| interleaved(order), |ranks| ranks[order] as usize);
                    let shares = learners.shares(members[vehicle].into(), pair);
                    let chosen = choose(shares, (rank as f64 + offset) / count as f64);
                    selfish_store.get(fleet, &learners.routes.blocks[block], local, chosen)
                }
            };
            let vehicle = &mut fleet.vehicles[vehicle];
            (vehicle.route, vehicle.is_controlled) = (route, is_controlled);
        }
    }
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

/// The routes of one pair that the fleet holds already.
#[derive(Default)]
struct RouteStore {
    stored: Vec<(usize, u32)>,
    links: Vec<LinkId>,
}

impl RouteStore {
    fn clear(&mut self) {
        self.stored.clear();
    }

    fn get(&mut self, fleet: &mut Fleet, block: &RouteBlock, local: usize, route: usize) -> u32 {
        if let Some(&(_, stored)) = self.stored.iter().find(|stored| stored.0 == route) {
            return stored;
        }
        self.links.clear();
        block.walker().for_each_link(&block.of(local)[route], |link| self.links.push(link));
        let stored = fleet.add_route(&self.links);
        self.stored.push((route, stored));
        stored
    }
}
