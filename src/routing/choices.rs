//! A block's routes laid out for vector arithmetic.
//!
//! Pairs with equally many routes are bundled in eights: a lane per pair and a row per route.
//! Pairs with one route have no choice to make, and are left out.

use std::array::from_fn;
use std::ops::Range;

use super::block::{Route, RouteBlock};
use super::segments::{Segment, Segments};
use crate::math::lanes::{Lanes, WIDTH};

/// Where one pair's routes stand in a table of rows.
#[derive(Debug, Clone, Copy)]
pub struct PairSlot {
    bundle: u32,
    first_row: u32,
    route_count: u32,
    lane: u8,
}

impl PairSlot {
    #[inline]
    pub fn bundle(self) -> usize {
        self.bundle as usize
    }

    #[inline]
    pub fn rows(self) -> Range<usize> {
        self.first_row as usize..(self.first_row + self.route_count) as usize
    }

    #[inline]
    pub fn route_count(self) -> usize {
        self.route_count as usize
    }

    #[inline]
    pub fn lane(self) -> usize {
        // This spares each use a check of bounds.
        usize::from(self.lane) % WIDTH
    }

    /// The pair's values in a table, one per route.
    pub fn values(self, table: &[Lanes]) -> impl Iterator<Item = f64> + Clone {
        table[self.rows()].iter().map(move |row| row.0[self.lane()])
    }

    pub fn values_mut(self, table: &mut [Lanes]) -> impl Iterator<Item = &mut f64> {
        table[self.rows()].iter_mut().map(move |row| &mut row.0[self.lane()])
    }
}

/// An amount of traffic per pair of a block.
#[derive(Debug, Clone, Default)]
pub struct Volumes {
    /// That of the pairs with a choice, by bundle.
    pub choosing: Vec<Lanes>,
    /// The link flows that the other pairs make.
    pub captive: Vec<f64>,
}

#[derive(Debug, Clone)]
pub struct ChoiceLayout {
    first_pair: usize,
    segments: Segments,
    /// Per row, the first halves and the second halves of its routes.
    halves: Vec<[[Segment; WIDTH]; 2]>,
    /// Per bundle, where its rows begin.
    first_row: Vec<u32>,
    /// Per pair of the block.
    slots: Vec<Option<PairSlot>>,
}

impl ChoiceLayout {
    pub fn new(block: &RouteBlock) -> Self {
        let mut by_count: Vec<Vec<usize>> = Vec::new();
        for (local, routes) in block.by_pair().enumerate().filter(|(_, routes)| routes.len() > 1) {
            if by_count.len() <= routes.len() {
                by_count.resize(routes.len() + 1, Vec::new());
            }
            by_count[routes.len()].push(local);
        }
        let mut halves = Vec::new();
        let mut first_rows = vec![0];
        let mut slots = vec![None; block.pairs().len()];
        for (count, pairs) in by_count.iter().enumerate() {
            for bundled in pairs.chunks(WIDTH) {
                let (bundle, first_row) = (first_rows.len() as u32 - 1, halves.len() as u32);
                halves.resize(halves.len() + count, [[block.segments.empty(); WIDTH]; 2]);
                first_rows.push(halves.len() as u32);
                for (lane, &local) in bundled.iter().enumerate() {
                    let slot =
                        PairSlot { bundle, first_row, route_count: count as u32, lane: lane as u8 };
                    for (row, route) in halves[slot.rows()].iter_mut().zip(block.of(local)) {
                        [row[0][lane], row[1][lane]] = route.halves;
                    }
                    slots[local] = Some(slot);
                }
            }
        }
        let used = halves.as_flattened_mut().as_flattened_mut();
        let (segments, new_ids) = block.segments.needed_by(used.iter().copied());
        used.iter_mut().for_each(|half| *half = new_ids[half.index()]);
        Self { first_pair: block.pairs().start, segments, halves, first_row: first_rows, slots }
    }

    /// A table with one value per route, all zero.
    pub fn table(&self) -> Vec<Lanes> {
        vec![Lanes::ZERO; self.halves.len()]
    }

    /// How many rows a table has.
    pub fn row_count(&self) -> usize {
        self.halves.len()
    }

    /// The rows of each bundle.
    #[inline(always)]
    pub fn bundles(&self) -> impl Iterator<Item = Range<usize>> {
        self.first_row.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// Where a pair of the block sits, unless it has only one route.
    pub fn slot(&self, local: usize) -> Option<PairSlot> {
        self.slots[local]
    }

    /// The pairs that have a slot.
    pub fn slots(&self) -> impl Iterator<Item = (usize, PairSlot)> {
        self.slots.iter().enumerate().filter_map(|(local, slot)| Some((local, (*slot)?)))
    }

    /// How many routes a pair of the block has here.
    pub fn route_count(&self, local: usize) -> usize {
        self.slots[local].map_or(1, PairSlot::route_count)
    }

    /// Arranges one value per pair of the block by bundle. Spare lanes hold zero.
    pub fn by_bundle(&self, of_pair: impl Fn(usize) -> f64) -> Vec<Lanes> {
        let mut values = vec![Lanes::ZERO; self.first_row.len() - 1];
        for (local, slot) in self.slots() {
            values[slot.bundle()].0[slot.lane()] = of_pair(self.first_pair + local);
        }
        values
    }

    pub fn volumes(&self, block: &RouteBlock, of_pair: impl Fn(usize) -> f64) -> Volumes {
        let captive = block.by_pair().zip(block.pairs()).filter(|(routes, _)| routes.len() == 1);
        let captive = captive.map(|(routes, pair)| Route { flow: of_pair(pair), ..routes[0] });
        Volumes { captive: block.load(captive), choosing: self.by_bundle(of_pair) }
    }

    /// Fills `table` with the total of a link value along each route.
    pub fn sum_along(&self, per_link: &[f64], scratch: &mut Vec<f64>, table: &mut [Lanes]) {
        self.segments.sum_into(per_link, scratch);
        let sums = &scratch[..];
        for (row, [first, second]) in table.iter_mut().zip(&self.halves) {
            *row = Lanes(from_fn(|lane| sums[first[lane].index()] + sums[second[lane].index()]));
        }
    }

    /// The total on each link of a value per route: the transpose of [`Self::sum_along`].
    pub fn load<'a>(&self, table: &[Lanes], scratch: &'a mut Vec<f64>) -> &'a [f64] {
        scratch.clear();
        scratch.resize(self.segments.len(), 0.0);
        let amounts = &mut scratch[..];
        for (row, [first, second]) in table.iter().zip(&self.halves) {
            for (lane, amount) in row.0.into_iter().enumerate() {
                amounts[first[lane].index()] += amount;
                amounts[second[lane].index()] += amount;
            }
        }
        self.segments.spread(amounts)
    }
}
