//! Groups the ways in which flow can move between routes.
//!
//! Within a pair, flow moves between the busiest route and each other one. Many pairs differ in
//! just the same links, such as two ways round one block. They form one swap, whose flow can move
//! as far as its members' flows allow, and each member moves in proportion.

use std::num::Wrapping;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::descent::{Comparer, Variable};
use crate::routing::{Route, RouteBlock, Routes};

/// Two routes of one pair. A positive shift moves flow from the first to the second.
#[derive(Clone, Copy)]
struct Alternatives {
    routes: [u32; 2],
    /// How much flow each route may give up.
    spare: [f64; 2],
}

/// Swaps in order of first sight, each under its first member's routes and with all its members'
/// spare flow.
#[derive(Default)]
struct SegmentPairSums {
    numbers: FxHashMap<u64, u32>,
    swaps: Vec<(u64, Alternatives)>,
}

impl SegmentPairSums {
    /// Adds a member, and returns its swap's number.
    #[inline]
    fn add(&mut self, fingerprint: u64, member: Alternatives) -> u32 {
        let number = *self.numbers.entry(fingerprint).or_insert_with(|| {
            self.swaps.push((fingerprint, Alternatives { spare: [0.0; 2], ..member }));
            self.swaps.len() as u32 - 1
        });
        let total = &mut self.swaps[number as usize].1.spare;
        *total = [total[0] + member.spare[0], total[1] + member.spare[1]];
        number
    }
}

#[derive(Default)]
struct BlockSwaps {
    members: Vec<(u32, Alternatives)>,
    tally: SegmentPairSums,
    least_cost: f64,
    excess_cost: f64,
}

pub struct Swaps {
    blocks: Vec<BlockSwaps>,
    /// Per block, the number that each of its swaps has in the whole network.
    numbers: Vec<Vec<u32>>,
    whole: SegmentPairSums,
    /// Per swap, the block of its first member.
    homes: Vec<usize>,
}

impl Swaps {
    pub fn new(routes: &Routes, prices: &[f64], link_prints: &[Wrapping<u64>]) -> Self {
        // A demand of one block is quick to solve pair by pair, which splits it over routes much as
        // other route-based solvers do. That keeps results on the classic networks comparable.
        let shares_swaps = routes.blocks.len() > 1;
        let blocks: Vec<_> = routes
            .blocks
            .par_iter()
            .map(|block| group(block, prices, link_prints, shares_swaps))
            .collect();
        let (mut whole, mut homes, mut numbers) =
            (SegmentPairSums::default(), Vec::new(), Vec::new());
        for (index, block) in blocks.iter().enumerate() {
            let swaps = block.tally.swaps.iter();
            numbers.push(swaps.map(|&(fingerprint, swap)| whole.add(fingerprint, swap)).collect());
            homes.resize(whole.swaps.len(), index);
        }
        Self { blocks, numbers, whole, homes }
    }

    pub fn len(&self) -> usize {
        self.homes.len()
    }

    /// The cost of all trips if each took its pair's cheapest known route.
    pub fn least_cost(&self) -> f64 {
        self.blocks.iter().map(|block| block.least_cost).sum()
    }

    /// What the trips cost above that.
    pub fn excess_cost(&self) -> f64 {
        self.blocks.iter().map(|block| block.excess_cost).sum()
    }

    /// Each swap as the links that lose and gain flow.
    pub fn variables(&self, routes: &Routes) -> Vec<Variable> {
        (self.whole.swaps.par_iter().zip(&self.homes).with_min_len(256))
            .map_init(
                || Comparer::new(routes.link_count()),
                |comparer, ((_, swap), &home)| {
                    let ends = swap.routes.map(|route| route as usize);
                    comparer.variable(&routes.blocks[home], ends, swap.spare)
                },
            )
            .collect()
    }

    /// Moves route flows by each swap's shift.
    pub fn apply(self, shifts: &[f64], routes: &mut Routes) {
        let giving_side = |shift: f64| usize::from(shift < 0.0);
        let fractions: Vec<_> = (shifts.iter().zip(&self.whole.swaps))
            .map(|(&shift, (_, swap))| match shift {
                0.0 => 0.0,
                _ => (shift / swap.spare[giving_side(shift)]).clamp(-1.0, 1.0),
            })
            .collect();
        let blocks = routes.blocks.par_iter_mut().zip(&self.blocks).zip(&self.numbers);
        blocks.for_each(|((block, swaps), numbers)| {
            // Flows are rebuilt from their parts, so that an emptied route holds exactly zero.
            for (_, member) in &swaps.members {
                member.routes.iter().for_each(|&route| block.routes[route as usize].flow = 0.0);
            }
            for &(swap, Alternatives { routes, spare }) in &swaps.members {
                let fraction = fractions[numbers[swap as usize] as usize];
                let moved = fraction * spare[giving_side(fraction)];
                block.routes[routes[0] as usize].flow += spare[0] - moved;
                block.routes[routes[1] as usize].flow += spare[1] + moved;
            }
        });
    }
}

fn group(
    block: &RouteBlock,
    prices: &[f64],
    link_prints: &[Wrapping<u64>],
    shares_swaps: bool,
) -> BlockSwaps {
    let (costs, prints) = (block.sums(prices), block.sums(link_prints));
    let mut grouped = BlockSwaps::default();
    for (local, routes) in block.by_pair().enumerate() {
        if let [only] = routes {
            grouped.least_cost += only.flow * costs.along(only);
            continue;
        }
        let (cheapest, least) = costs.least(routes);
        let mut busiest = 0;
        for (index, route) in routes.iter().enumerate() {
            grouped.least_cost += route.flow * least;
            grouped.excess_cost += route.flow * (costs.along(route) - least);
            if route.flow > routes[busiest].flow {
                busiest = index;
            }
        }

        let takes_part = |&(index, route): &(usize, &Route)| {
            index != busiest && (route.flow > 0.0 || index == cheapest)
        };
        let others = routes.iter().enumerate().filter(takes_part);
        let portion = routes[busiest].flow / others.clone().count() as f64;
        let first = block.span(local).start;
        let salt = if shares_swaps { 0 } else { local as u64 };
        for (index, route) in others {
            let ends = [(first + busiest) as u32, (first + index) as u32];
            let mut member = Alternatives { routes: ends, spare: [portion, route.flow] };
            let mut print = prints.along(route) - prints.along(&routes[busiest]);
            if -print < print {
                print = -print;
                member.routes.reverse();
                member.spare.reverse();
            }
            grouped.members.push((grouped.tally.add(print.0.wrapping_add(salt), member), member));
        }
    }
    grouped
}
