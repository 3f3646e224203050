//! The game on a road network: a group per pair, a strategy per route, and Rosenthal's potential.

use std::sync::Arc;

use rayon::prelude::*;

use super::census::Census;
use super::state::{PotentialGame, try_each};
use crate::model::cost::{LinkCosts, Objective};
use crate::model::delay::DelayFunction;
use crate::routing::Routes;

/// Up to so many players on a link are summed one by one.
const SUMMED: u64 = 256;
/// Of a larger crowd only so many are. The Euler–Maclaurin formula gives the rest, to about ten
/// digits on a BPR curve.
const SUMMED_OF_CROWD: u64 = 32;
/// How many of its latest costs a link remembers. Head counts mostly return to where they were.
const REMEMBERED: usize = 16;

/// The flow that a player puts on its route.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Weight {
    /// An equal part of this demand, however many players there are.
    PartOf(f64),
    /// This much, so that those who join add demand.
    Each(f64),
}

#[derive(Debug)]
struct Roads {
    costs: LinkCosts,
    background: Vec<f64>,
    /// Per pair, the links on all of its routes, which no revision touches.
    common: Vec<Vec<u32>>,
    /// Per route, its other links.
    distinct: Vec<Vec<u32>>,
    /// Per pair, whether a route passes a link twice, as banned turns can force it to.
    has_loop: Vec<bool>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Load {
    players: u64,
    cost: f64,
    cost_with_one_more: f64,
}

/// Players who choose among fixed routes, beside a flow that does not move.
#[derive(Debug, Clone)]
pub struct Congestion {
    roads: Arc<Roads>,
    weight: Weight,
    tallies: Tallies,
}

#[derive(Debug, Clone, Default)]
struct Tallies {
    weight: f64,
    loads: Vec<Load>,
    /// Per link, head counts with their costs.
    memory: Vec<[(u64, f64); REMEMBERED]>,
    potential: f64,
    total_cost: f64,
}

impl Congestion {
    /// Its census has a group for each of the `pairs`, and a strategy for each route in order.
    /// `background` is a flow per link.
    pub fn new(
        costs: &LinkCosts,
        (routes, pairs): (&Routes, usize),
        background: Vec<f64>,
        weight: Weight,
    ) -> Self {
        let of_pair = |pair| {
            let listed = routes.of_pair(pair).into_iter();
            let mut own: Vec<Vec<_>> = listed
                .map(|route| {
                    routes.dummy_links().along(route.0).map(|id| id.index() as u32).collect()
                })
                .collect();
            let repeats =
                |links: &Vec<u32>| (1..links.len()).any(|at| links[..at].contains(&links[at]));
            let has_loop = own.len() > 1 && own.iter().any(repeats);
            let mut shared = if has_loop { Vec::new() } else { own[0].clone() };
            shared.retain(|link| own.iter().all(|links| links.contains(link)));
            own.iter_mut().for_each(|links| links.retain(|link| !shared.contains(link)));
            (shared, (own, has_loop))
        };
        let (common, (distinct, has_loop)): (_, (Vec<_>, _)) =
            (0..pairs).into_par_iter().map(of_pair).unzip();
        let distinct = distinct.into_iter().flatten().collect();
        let roads =
            Arc::new(Roads { costs: costs.clone(), background, common, distinct, has_loop });
        Self { roads, weight, tallies: Tallies::default() }
    }
}

impl Roads {
    #[inline]
    fn flow(&self, link: usize, players: u64, weight: f64) -> f64 {
        self.background[link] + players as i64 as f64 * weight
    }

    fn cost(&self, link: usize, players: u64, weight: f64) -> f64 {
        self.costs.price(Objective::User, link, self.flow(link, players, weight)).0
    }

    /// The sum of what each player would pay on a link, if they came one after another.
    fn rosenthal(&self, link: usize, players: u64, weight: f64) -> f64 {
        let summed = if players <= SUMMED { players } else { SUMMED_OF_CROWD };
        let first: f64 = (1..=summed).map(|count| weight * self.cost(link, count, weight)).sum();
        let (delay, fixed) = (self.costs.delay(link), self.costs.fixed()[link]);
        let primitive = |count| {
            let flow = self.flow(link, count, weight);
            let at = delay.at(flow);
            delay.integral(flow)
                + fixed * flow
                + weight * (at.value / 2.0 + weight * at.slope / 12.0)
        };
        first + (primitive(players) - primitive(summed))
    }
}

impl Tallies {
    #[inline]
    fn recall(&mut self, roads: &Roads, link: usize, players: u64) -> f64 {
        let entry = &mut self.memory[link][players as usize % REMEMBERED];
        if entry.0 != players {
            *entry = (players, roads.cost(link, players, self.weight));
        }
        entry.1
    }

    #[inline]
    fn enter(&mut self, roads: &Roads, links: &[u32]) {
        for link in links.iter().map(|&link| link as usize) {
            let Load { players, cost_with_one_more: cost, .. } = self.loads[link];
            let cost_with_one_more = self.recall(roads, link, players + 2);
            self.potential -= self.weight * cost;
            self.replace(roads, link, Load { players: players + 1, cost, cost_with_one_more });
        }
    }

    #[inline]
    fn exit(&mut self, roads: &Roads, links: &[u32]) {
        for link in links.iter().map(|&link| link as usize) {
            let Load { players, cost: cost_with_one_more, .. } = self.loads[link];
            let cost = self.recall(roads, link, players - 1);
            self.potential += self.weight * cost_with_one_more;
            self.replace(roads, link, Load { players: players - 1, cost, cost_with_one_more });
        }
    }

    #[inline]
    fn replace(&mut self, roads: &Roads, link: usize, new: Load) {
        let old = std::mem::replace(&mut self.loads[link], new);
        let paid = |load: Load| roads.flow(link, load.players, self.weight) * load.cost;
        self.total_cost += paid(new) - paid(old);
    }

    /// A player who stays on a link adds nothing to it, so for its own links the two costs trade
    /// places while it compares routes.
    #[inline]
    fn trade_costs(&mut self, links: &[u32]) {
        for &link in links {
            let load = &mut self.loads[link as usize];
            std::mem::swap(&mut load.cost, &mut load.cost_with_one_more);
        }
    }
}

impl PotentialGame for Congestion {
    #[inline]
    fn potential(&self, _: &Census) -> f64 {
        self.tallies.potential
    }

    #[inline]
    fn prospects(&mut self, census: &Census, group: usize, from: usize, prospects: &mut [f64]) {
        if self.roads.has_loop[group] {
            return try_each(self, census, group, from, prospects);
        }
        let (routes, tallies) = (&self.roads.distinct, &mut self.tallies);
        tallies.trade_costs(&routes[from]);
        for (links, prospect) in routes[census.strategies(group)].iter().zip(prospects) {
            let costs = links.iter().map(|&link| tallies.loads[link as usize].cost_with_one_more);
            *prospect = -tallies.weight * costs.sum::<f64>();
        }
        tallies.trade_costs(&routes[from]);
    }

    fn reset(&mut self, census: &Census) {
        let (roads, weight) = (&*self.roads, self.weight(census));
        let mut counts = vec![0; roads.background.len()];
        let sizes = census.groups().map(|group| census.size(group));
        let on_routes = roads.distinct.iter().zip(census.counts().iter().copied());
        for (links, players) in roads.common.iter().zip(sizes).chain(on_routes) {
            links.iter().for_each(|&link| counts[link as usize] += players);
        }
        let memory = vec![[(u64::MAX, 0.0); REMEMBERED]; counts.len()];
        self.tallies = Tallies { weight, memory, ..Tallies::default() };
        for (link, players) in counts.into_iter().enumerate() {
            let [cost, cost_with_one_more] =
                [players, players + 1].map(|count| roads.cost(link, count, weight));
            self.tallies.loads.push(Load { players, cost, cost_with_one_more });
            self.tallies.potential -= roads.rosenthal(link, players, weight);
            self.tallies.total_cost += roads.flow(link, players, weight) * cost;
        }
    }

    #[inline]
    fn shifted(&mut self, from: usize, to: usize) {
        self.tallies.exit(&self.roads, &self.roads.distinct[from]);
        self.tallies.enter(&self.roads, &self.roads.distinct[to]);
    }

    fn adjusted(&mut self, group: usize, strategy: usize, change: i64) {
        let update = if change > 0 { Tallies::enter } else { Tallies::exit };
        update(&mut self.tallies, &self.roads, &self.roads.common[group]);
        update(&mut self.tallies, &self.roads, &self.roads.distinct[strategy]);
    }

    fn weight(&self, census: &Census) -> f64 {
        match self.weight {
            Weight::PartOf(demand) => demand / census.players().max(1) as f64,
            Weight::Each(weight) => weight,
        }
    }

    #[inline]
    fn total_cost(&self, _: &Census) -> f64 {
        self.tallies.total_cost
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::formats::{DemandSource, NetworkSource, load};
    use crate::model::network::LinkId;

    /// Delays x, 2x + 0.25 and 0.5x + 0.5 for one pair, with any lists of links as its routes.
    fn parallel(routes: &[&[usize]], census: &Census) -> Congestion {
        let source = NetworkSource { path: "networks/parallel.toml".into(), ..Default::default() };
        let game = load(&source, &DemandSource::default()).unwrap().game;
        let listed = |links: &&[usize]| (links.iter().map(|&id| LinkId::new(id)).collect(), 0.0);
        let routes = Routes::listed(game.demand(), game.network().dummy_links(), |_| {
            routes.iter().map(listed).collect()
        });
        let mut game =
            Congestion::new(game.costs(), (&routes, 1), vec![0.0; 3], Weight::PartOf(1.0));
        game.reset(census);
        game
    }

    #[test]
    fn a_crowds_potential_is_the_arithmetic_series() {
        let census = Census::new([vec![600_000, 400_000]]).unwrap();
        let expected = 0.6 * 0.600_001 / 2.0 + 0.4 * 0.400_001 + 0.25 * 0.4;
        assert!((parallel(&[&[0], &[1]], &census).potential(&census) + expected).abs() < 1e-14);
    }

    #[test]
    fn a_player_counts_itself_on_every_link_that_it_adds() {
        let census = Census::new([vec![2, 2]]).unwrap();
        let gain = |routes: &[&[usize]]| {
            let mut prospects = [0.0; 2];
            parallel(routes, &census).prospects(&census, 0, 0, &mut prospects);
            4.0 * (prospects[1] - prospects[0])
        };
        // It pays 2 × 0.5 + 0.25 to stay on the second link, or would pay 0.5 × 0.75 + 0.5.
        assert!((gain(&[&[0, 1], &[0, 2]]) - (1.25 - 0.875)).abs() < 1e-14);
        // Two more passes over the first link meet flows of 1.25 and 1.5.
        assert!((gain(&[&[1], &[0, 0]]) - (1.25 - 2.75)).abs() < 1e-14);
    }
}
