//! Groups the ways in which flow can move between routes into paired alternative segments, after
//! TAPAS (Bar-Gera, 2010).
//!
//! Within an origin-destination pair, flow moves between two routes at a time. Many such moves
//! differ in just the same links, such as the two ways round one block. They are the members of one
//! *segment pair*, whose flow can shift as far as its members' flows allow, each in proportion.

use std::hint::select_unpredictable;
use std::num::Wrapping;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::descent::{Comparer, Variable};
use crate::routing::{PerRoute, RouteBlock, Routes};

/// With more routes than this, the busiest has too little flow to trade with all the others.
pub const MANY_ROUTES: usize = 8;
/// Rebates count as equal if they differ by this part of the greatest.
const REBATE_RESOLUTION: f64 = 1e-7;

/// Two routes of one pair. A positive shift moves flow from the first to the second.
#[derive(Clone, Copy)]
struct Alternatives {
    routes: [u32; 2],
    /// How much flow each route may give up.
    spare: [f64; 2],
}

/// Segment pairs in order of first sight, each under its first member's routes and with all its members'
/// spare flow.
#[derive(Default)]
struct SegmentPairSums {
    numbers: FxHashMap<u64, u32>,
    listed: Vec<(u64, Alternatives)>,
}

impl SegmentPairSums {
    /// Adds a member, and returns its segment pair's number.
    #[inline(always)]
    fn add(&mut self, fingerprint: u64, member: Alternatives) -> u32 {
        let number = *self.numbers.entry(fingerprint).or_insert_with(|| {
            self.listed.push((fingerprint, Alternatives { spare: [0.0; 2], ..member }));
            self.listed.len() as u32 - 1
        });
        let total = &mut self.listed[number as usize].1.spare;
        *total = [total[0] + member.spare[0], total[1] + member.spare[1]];
        number
    }
}

#[derive(Default)]
struct BlockSegmentPairs {
    members: Vec<(u32, Alternatives)>,
    sums: SegmentPairSums,
    least_cost: f64,
    excess_cost: f64,
}

pub struct SegmentPairs {
    blocks: Vec<BlockSegmentPairs>,
    /// Per block, the number that each of its segment pairs has in the whole network.
    numbers: Vec<Vec<u32>>,
    whole: SegmentPairSums,
    /// Per segment pair, the block of its first member.
    first_blocks: Vec<usize>,
}

/// Values per link, whose totals tell routes apart.
#[derive(Clone, Copy)]
pub struct LinkValues<'a> {
    pub prices: &'a [f64],
    pub fingerprints: &'a [Wrapping<u64>],
    /// If pairs have many routes, each link's slope times a random number. Routes with nearly the
    /// same total take the same steep links, so flow can move far between them.
    pub steepness: Option<&'a [f64]>,
}

impl SegmentPairs {
    /// Any `rebates` are taken off the routes' prices.
    pub fn new(routes: &Routes, links: LinkValues, rebates: Option<&PerRoute<f64>>) -> Self {
        let greatest = rebates.into_iter().flatten().flatten().fold(1e-100, |a: f64, &b| a.max(b));
        let unit = REBATE_RESOLUTION * greatest;
        let of_block = |(index, block): (usize, _)| match rebates {
            Some(own) => group(block, links, (|r| own[index][r], unit)),
            None => group(block, links, (|_| 0.0, 1.0)),
        };
        let blocks: Vec<_> = routes.blocks.par_iter().enumerate().map(of_block).collect();
        let (mut whole, mut first_blocks, mut numbers) =
            (SegmentPairSums::default(), Vec::new(), Vec::new());
        for (index, block) in blocks.iter().enumerate() {
            let listed = block.sums.listed.iter();
            numbers.push(listed.map(|&(fingerprint, sum)| whole.add(fingerprint, sum)).collect());
            first_blocks.resize(whole.listed.len(), index);
        }
        Self { blocks, numbers, whole, first_blocks }
    }

    pub fn len(&self) -> usize {
        self.first_blocks.len()
    }

    /// The cost of all trips if each took its pair's cheapest known route.
    pub fn least_cost(&self) -> f64 {
        self.blocks.iter().map(|block| block.least_cost).sum()
    }

    /// What the trips cost above that.
    pub fn excess_cost(&self) -> f64 {
        self.blocks.iter().map(|block| block.excess_cost).sum()
    }

    /// Each segment pair as the links that lose and gain flow.
    pub fn variables(&self, routes: &Routes, rebates: Option<&PerRoute<f64>>) -> Vec<Variable> {
        (self.whole.listed.par_iter().zip(&self.first_blocks).with_min_len(64))
            .map_init(
                || Comparer::new(routes.link_count()),
                |comparer, ((_, sum), &block)| {
                    let ends = sum.routes.map(|route| route as usize);
                    let mut variable = comparer.variable(&routes.blocks[block], ends, sum.spare);
                    variable.bonus =
                        rebates.map_or(0.0, |own| own[block][ends[1]] - own[block][ends[0]]);
                    variable
                },
            )
            .collect()
    }

    /// Moves route flows by each segment pair's shift.
    pub fn apply(self, shifts: &[f64], routes: &mut Routes) {
        let giving_side = |shift: f64| usize::from(shift < 0.0);
        let fractions: Vec<_> = (shifts.iter().zip(&self.whole.listed))
            .map(|(&shift, (_, sum))| match shift {
                0.0 => 0.0,
                _ => (shift / sum.spare[giving_side(shift)]).clamp(-1.0, 1.0),
            })
            .collect();
        let blocks = routes.blocks.par_iter_mut().zip(&self.blocks).zip(&self.numbers);
        blocks.for_each(|((block, grouped), numbers)| {
            // Flows are rebuilt from their parts, so that an emptied route holds exactly zero.
            for (_, member) in &grouped.members {
                member.routes.iter().for_each(|&route| block.routes[route as usize].flow = 0.0);
            }
            for &(number, Alternatives { routes, spare }) in &grouped.members {
                let fraction = fractions[numbers[number as usize] as usize];
                let moved = fraction * spare[giving_side(fraction)];
                block.routes[routes[0] as usize].flow += spare[0] - moved;
                block.routes[routes[1] as usize].flow += spare[1] + moved;
            }
        });
    }
}

fn group(
    block: &RouteBlock,
    links: LinkValues,
    (rebate, unit): (impl Fn(usize) -> f64, f64),
) -> BlockSegmentPairs {
    let (costs, fingerprints) = (block.totals(links.prices), block.totals(links.fingerprints));
    let steepness = links.steepness.map(|per_link| block.totals(per_link));
    let (mut grouped, mut members) = (BlockSegmentPairs::default(), Vec::new());
    // Which pairs have a choice cannot be predicted, so they are picked out without a branch.
    let (mut choosing, mut count) = (vec![0; block.pairs().len()], 0);
    for (local, span) in (0..block.pairs().len()).map(|local| (local, block.span(local))) {
        let only = block.routes[span.start].flow * costs[span.start];
        grouped.least_cost += only * f64::from(span.len() == 1);
        choosing[count] = local as u32;
        count += usize::from(span.len() > 1);
    }
    members.reserve(block.routes.len() - choosing.len());
    for span in choosing[..count].iter().map(|&local| block.span(local as usize)) {
        let (first, routes, costs) = (span.start, &block.routes[span.clone()], &costs[span]);
        let cost = |index: usize| costs[index] - rebate(first + index);
        let (mut cheapest, mut least, mut busiest, mut most) = (0, cost(0), 0, routes[0].flow);
        for (index, route) in routes.iter().enumerate().skip(1) {
            cheapest = select_unpredictable(cost(index) < least, index, cheapest);
            busiest = select_unpredictable(route.flow > most, index, busiest);
            (least, most) = (least.min(cost(index)), most.max(route.flow));
        }
        let mut in_play = 0;
        for (index, route) in routes.iter().enumerate() {
            grouped.least_cost += route.flow * least;
            grouped.excess_cost += route.flow * (cost(index) - least);
            in_play += usize::from((route.flow > 0.0) | (index == cheapest));
        }

        let mut add = |ends: [usize; 2], spare| {
            members.push((0, Alternatives { routes: ends.map(|end| (first + end) as u32), spare }))
        };
        if routes.len() <= MANY_ROUTES {
            // The busiest is in play, unless the pair has no trips.
            let portion = most / (in_play - 1).max(1) as f64;
            for other in 0..routes.len() - 1 {
                let other = other + usize::from(other >= busiest);
                if (routes[other].flow > 0.0) | (other == cheapest) {
                    add([busiest, other], [portion, routes[other].flow]);
                }
            }
            continue;
        }
        let in_play =
            (0..routes.len()).filter(|&r| routes[r].flow > 0.0 || cost(r) <= cost(busiest));
        let mut sorted: Vec<_> = in_play.collect();
        sorted.sort_unstable_by(|&a, &b| cost(a).total_cmp(&cost(b)));
        // A chain from the cheapest to the dearest, the next cheapest, the next dearest, and so on.
        let last = sorted.len() - 1;
        let at = |place: usize| if place.is_multiple_of(2) { place / 2 } else { last - place / 2 };
        let mut chains: Vec<Vec<_>> = vec![(0..=last).map(|place| sorted[at(place)]).collect()];
        if let Some(steepness) = steepness.as_ref().map(|own| &own[first..]) {
            sorted.sort_unstable_by(|&a, &b| steepness[a].total_cmp(&steepness[b]));
            chains.push(sorted);
        }
        for chain in &chains {
            let part = |place| if place == 0 || place == last { 1.0 } else { 0.5 };
            let spare =
                |place: usize| routes[chain[place]].flow * part(place) / chains.len() as f64;
            (0..last).for_each(|at| add([chain[at], chain[at + 1]], [spare(at), spare(at + 1)]));
        }
    }
    for (number, member) in &mut members {
        // Members that face the same two segments must agree on which is the first.
        let [from, to] = member.routes.map(|route| fingerprints[route as usize]);
        let order = [usize::from(from - to < to - from), usize::from(from - to >= to - from)];
        let (routes, spare) = (order.map(|end| member.routes[end]), order.map(|e| member.spare[e]));
        // They must also agree on the rebate that a shift gains, apart from its rounding.
        let gain = (rebate(routes[1] as usize) - rebate(routes[0] as usize)) / unit;
        let fingerprint =
            (to - from).min(from - to).0 ^ (gain + 0.5_f64.copysign(gain)) as i64 as u64;
        *member = Alternatives { routes, spare };
        *number = grouped.sums.add(fingerprint, Alternatives { routes, spare });
    }
    BlockSegmentPairs { members, ..grouped }
}
