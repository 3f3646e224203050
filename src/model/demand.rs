//! The trips: how many travel between each origin and destination.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::class::VehicleClass;
use super::cost::is_closed;
use super::departure_times::{DepartureTimes, When};
use super::elasticity::Elasticity;
use super::network::{LinkId, NodeId};
use super::periods::{OdPeriod, PairId, PeriodId, Periods};
use crate::support::error::{Result, error, non_negative};

/// The most pairs that a demand may have.
pub const PAIR_LIMIT: usize = 200_000_000;

/// An origin and a different destination, with the trips between them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pair {
    /// Where the trips start.
    pub origin: NodeId,
    /// Where they end.
    pub destination: NodeId,
    /// How many there are; above zero.
    pub trips: f64,
}

/// What became of the input's trips. The last three add up to the first.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TripCounts {
    /// All trips, after scaling.
    pub total: f64,
    /// Trips that travel on the network.
    pub assigned: f64,
    /// Trips that start and end in one zone, and so use no link.
    pub intrazonal: f64,
    /// Trips that were skipped for want of a route.
    pub unreachable: f64,
}

/// Pairs grouped by class and then by origin, otherwise in the order of the input.
#[derive(Debug, Clone)]
pub struct Demand {
    pairs: Vec<Pair>,
    intrazonal: Vec<Pair>,
    unreachable: Vec<Pair>,
    is_synthetic: bool,
    split: Option<Arc<Split>>,
    /// Each with its pairs. There are none if all vehicles are alike.
    classes: Vec<(Arc<VehicleClass>, Range<usize>)>,
    /// Per class, or for all the trips, when their table says that they leave.
    times: Vec<Option<Arc<DepartureTimes>>>,
    elasticity: Option<Elasticity>,
}

/// How a demand by period stands to the one that it was made from.
#[derive(Debug)]
struct Split {
    whole: Demand,
    periods: Periods,
    od_periods: Vec<OdPeriod>,
}

impl Demand {
    /// One demand that lists each class's pairs in turn.
    pub(crate) fn of_classes(parts: Vec<(VehicleClass, Self)>) -> Result<Self> {
        let mut all = DemandBuilder::default().build(1.0)?;
        all.times.clear();
        for (class, part) in parts {
            let first = all.pairs.len();
            all.pairs.extend(part.pairs);
            all.intrazonal.extend(part.intrazonal);
            all.times.extend(part.times);
            all.is_synthetic |= part.is_synthetic;
            all.classes.push((class.into(), first..all.pairs.len()));
        }
        Ok(all)
    }

    /// Each class of vehicles with its pairs. There are none if all vehicles are alike.
    pub fn classes(&self) -> &[(Arc<VehicleClass>, Range<usize>)] {
        &self.classes
    }

    /// A pair's class.
    pub fn class_of(&self, pair: usize) -> Option<&VehicleClass> {
        self.classes.iter().find(|own| own.1.contains(&pair)).map(|own| &*own.0)
    }

    /// The position of the class with this name.
    pub(crate) fn class_named(&self, name: &str) -> Result<usize> {
        let names: Vec<_> = self.classes.iter().map(|own| own.0.name.as_str()).collect();
        let unknown =
            || error!("there is no class {name:?}; the classes are [{}]", names.join(", "));
        names.iter().position(|own| *own == name).ok_or_else(unknown)
    }

    /// Whether any class is banned from a link.
    pub(crate) fn has_bans(&self) -> bool {
        self.classes.iter().any(|own| !own.0.banned_links.is_empty())
    }

    /// The classes in another list of pairs, given how many of those come before each pair here.
    fn moved_classes(
        &self,
        before: impl Fn(usize) -> usize,
    ) -> Vec<(Arc<VehicleClass>, Range<usize>)> {
        self.classes
            .iter()
            .map(|(class, own)| (class.clone(), before(own.start)..before(own.end)))
            .collect()
    }

    /// The pairs of each class, or all of them.
    fn class_runs(&self) -> impl Iterator<Item = Range<usize>> {
        let all = self.classes.is_empty().then_some(0..self.pairs.len());
        self.classes.iter().map(|own| own.1.clone()).chain(all)
    }

    /// The same demand, with each pair's trips multiplied by its factor, which is above zero.
    pub(crate) fn scaled(&self, factor: impl Fn(usize) -> f64) -> Self {
        let mut scaled = self.clone();
        scaled.pairs.iter_mut().enumerate().for_each(|(index, pair)| pair.trips *= factor(index));
        scaled
    }

    /// A demand that lists a pair once for each period in which it has trips. They must be in order.
    pub(crate) fn by_period(&self, periods: Periods, trips: Vec<(OdPeriod, f64)>) -> Self {
        let listed = |&(of, trips): &(OdPeriod, f64)| Pair { trips, ..self.pairs[of.pair.index()] };
        let od_periods = trips.iter().map(|entry| entry.0).collect();
        Self {
            pairs: trips.iter().map(listed).collect(),
            intrazonal: Vec::new(),
            unreachable: Vec::new(),
            is_synthetic: self.is_synthetic,
            times: Vec::new(),
            elasticity: self.elasticity,
            classes: self
                .moved_classes(|pair| trips.partition_point(|entry| entry.0.pair.index() < pair)),
            split: Some(Arc::new(Split { whole: self.clone(), periods, od_periods })),
        }
    }

    /// The periods of departure, if it is split by them.
    pub fn periods(&self) -> Option<Periods> {
        Some(self.split.as_ref()?.periods)
    }

    /// The demand before it was split by period.
    pub fn whole(&self) -> &Self {
        self.split.as_ref().map_or(self, |split| &split.whole)
    }

    /// The pair of the whole demand, and the period, that one of its pairs stands for.
    #[inline]
    pub fn od_period(&self, index: usize) -> OdPeriod {
        let only = OdPeriod { pair: PairId(index as u32), period: PeriodId::default() };
        self.split.as_ref().map_or(only, |split| split.od_periods[index])
    }

    /// Where one pair of the whole demand is listed, once for each of its periods.
    pub(crate) fn periods_of(&self, pair: usize) -> Range<usize> {
        let Some(split) = &self.split else { return pair..pair + 1 };
        let first = |pair| split.od_periods.partition_point(|of| of.pair.index() < pair);
        first(pair)..first(pair + 1)
    }

    /// Repeats a value per pair of the whole demand for each of that pair's periods.
    pub(crate) fn in_each_period<T: Clone>(&self, per_pair: &[T]) -> Vec<T> {
        (0..self.pairs.len())
            .map(|index| per_pair[self.od_period(index).pair.index()].clone())
            .collect()
    }

    /// Adds up each pair's values over its periods.
    pub(crate) fn over_periods(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.whole().pairs.len()];
        for index in 0..self.pairs.len() {
            totals[self.od_period(index).pair.index()] += value(index);
        }
        totals
    }

    /// The pairs that travel. Values given per pair follow this order.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// The pairs that were skipped for want of a route.
    pub fn unreachable(&self) -> &[Pair] {
        &self.unreachable
    }

    /// The trips of each pair.
    pub fn trips(&self) -> Vec<f64> {
        self.pairs.iter().map(|pair| pair.trips).collect()
    }

    /// Each pair's position, by its origin and destination.
    pub fn positions(&self) -> FxHashMap<(NodeId, NodeId), usize> {
        self.pairs
            .iter()
            .enumerate()
            .map(|(index, pair)| ((pair.origin, pair.destination), index))
            .collect()
    }

    /// The pairs of each origin.
    pub(crate) fn by_origin(&self) -> impl Iterator<Item = Range<usize>> {
        let runs =
            self.class_runs().flat_map(|run| self.pairs[run].chunk_by(|a, b| a.origin == b.origin));
        runs.scan(0, |end, pairs| {
            *end += pairs.len();
            Some(*end - pairs.len()..*end)
        })
    }

    /// Accounts for every trip of the input.
    pub fn counts(&self) -> TripCounts {
        let sum = |pairs: &[Pair]| pairs.iter().fold(0.0, |sum, pair| sum + pair.trips);
        let [assigned, intrazonal, unreachable] =
            [&self.pairs, &self.intrazonal, &self.unreachable].map(|pairs| sum(pairs));
        TripCounts { total: assigned + intrazonal + unreachable, assigned, intrazonal, unreachable }
    }

    /// Every cell of the input, whether or not its trips travel, grouped by origin.
    pub(crate) fn all_cells(&self) -> Vec<Pair> {
        let mut cells = [&self.pairs[..], &self.intrazonal, &self.unreachable].concat();
        group_by_origin(&mut cells);
        cells
    }

    /// How the trips answer their cost, if they do.
    pub fn elasticity(&self) -> Option<Elasticity> {
        self.elasticity
    }

    /// The same trips, as those that are made at the costs of the equilibrium.
    pub fn with_elasticity(self, elasticity: Option<Elasticity>) -> Self {
        Self { elasticity, ..self }
    }

    /// When the trips leave, for each of its tables that says.
    pub(crate) fn times(&self) -> impl Iterator<Item = &DepartureTimes> {
        self.times.iter().flatten().map(|times| &**times)
    }

    /// When a pair's trips leave, if its table says.
    pub(crate) fn times_of(&self, pair: usize) -> Option<&[(When, f64)]> {
        let class = self.classes.iter().position(|own| own.1.contains(&pair)).unwrap_or(0);
        let Pair { origin, destination, .. } = self.pairs[pair];
        self.times.get(class)?.as_ref()?.by_pair.get(&(origin, destination)).map(Vec::as_slice)
    }

    /// Whether the trips were made up rather than measured.
    pub fn is_synthetic(&self) -> bool {
        self.is_synthetic
    }

    pub(crate) fn labelled(self, is_synthetic: bool) -> Self {
        Self { is_synthetic, ..self }
    }

    /// Only the pairs whose weight is above zero, with their trips multiplied by it.
    pub(crate) fn reweighted(&self, weights: &[f64]) -> Self {
        let kept = self.pairs.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
        let pairs =
            kept.map(|(pair, weight)| Pair { trips: weight * pair.trips, ..*pair }).collect();
        let classes = self
            .moved_classes(|pair| weights[..pair].iter().filter(|&&weight| weight > 0.0).count());
        Self {
            pairs,
            intrazonal: Vec::new(),
            unreachable: Vec::new(),
            split: None,
            classes,
            times: self.times.clone(),
            ..*self
        }
    }

    /// These pairs in this order, which must keep the classes apart, on links with new numbers.
    pub(crate) fn permuted(&self, pairs: &[usize], new_link: impl Fn(LinkId) -> LinkId) -> Self {
        let mut permuted = self.clone();
        permuted.pairs = pairs.iter().map(|&pair| self.pairs[pair]).collect();
        permuted.classes.iter_mut().for_each(|own| own.0 = own.0.renumbered(&new_link).into());
        permuted
    }

    /// Sets aside the pairs that have no open route.
    pub(crate) fn set_aside_unreachable(&mut self, distances: &[f64]) {
        self.classes = self
            .moved_classes(|pair| distances[..pair].iter().filter(|&&far| !is_closed(far)).count());
        let mut distances = distances.iter();
        let is_cut_off = |_: &mut Pair| distances.next().is_some_and(|&far| is_closed(far));
        self.unreachable.extend(self.pairs.extract_if(.., is_cut_off));
    }

    /// The pairs with the most trips, in the demand's order.
    pub(crate) fn busiest(&self, count: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..if count == 0 { 0 } else { self.pairs.len() }).collect();
        order.sort_by(|&a, &b| self.pairs[b].trips.total_cmp(&self.pairs[a].trips));
        order.truncate(count);
        order.sort_unstable();
        order
    }

    /// Splits the pairs into the units of parallel work, keeping each origin whole and the
    /// classes apart.
    ///
    /// The split depends on the demand alone, which is why the thread count never changes a sum.
    /// Routes share storage only within a block, so there are few blocks.
    pub(crate) fn blocks(&self) -> Vec<Range<usize>> {
        let count = self.pairs.len();
        let wanted = (count / 1000).isqrt().div_ceil(3).next_power_of_two();
        let wanted = wanted.clamp(if count < 2000 { 1 } else { 2 }, 64);
        let mut blocks = Vec::new();
        let mut start = 0;
        for Range { end, .. } in self.by_origin() {
            if end * wanted >= count * (blocks.len() + 1)
                || self.class_runs().any(|run| run.end == end)
            {
                blocks.push(start..end);
                start = end;
            }
        }
        blocks
    }
}

/// Collects trips in any order. Repeats of a pair are added together.
#[derive(Debug, Clone, Default)]
pub struct DemandBuilder {
    cells: Vec<Pair>,
    times: Option<DepartureTimes>,
}

impl DemandBuilder {
    /// Adds trips from one node to another.
    #[inline]
    pub fn add(&mut self, origin: NodeId, destination: NodeId, trips: f64) -> Result<()> {
        let trips = non_negative("the number of trips", trips)?;
        if trips > 0.0 {
            self.check_room(1)?;
            self.cells.push(Pair { origin, destination, trips });
        }
        Ok(())
    }

    /// When the trips leave, for a table that says.
    pub(crate) fn times(&mut self) -> &mut DepartureTimes {
        self.times.get_or_insert_default()
    }

    /// Adds all the trips of another.
    pub fn append(&mut self, mut other: Self) -> Result<()> {
        self.check_room(other.cells.len()).map(|()| self.cells.append(&mut other.cells))
    }

    #[inline]
    fn check_room(&self, more: usize) -> Result<()> {
        if self.cells.len() + more > PAIR_LIMIT {
            return Err(error!(Limit: "the demand passes the limit of {PAIR_LIMIT} pairs"));
        }
        Ok(())
    }

    /// The demand, with every number of trips multiplied by `scale`.
    pub fn build(self, scale: f64) -> Result<Demand> {
        let mut cells = self.cells;
        let mut last_cell_to: Vec<Option<usize>> = vec![None; group_by_origin(&mut cells)];
        for index in 0..cells.len() {
            let Pair { origin, destination, trips } = cells[index];
            cells[index].trips = 0.0;
            let home = &mut last_cell_to[destination.index()];
            let kept = home.filter(|&earlier| cells[earlier].origin == origin).unwrap_or(index);
            *home = Some(kept);
            cells[kept].trips += trips * scale;
        }
        cells.retain(|cell| cell.trips > 0.0);

        let intrazonal = cells.extract_if(.., |cell| cell.origin == cell.destination).collect();
        let demand = Demand {
            pairs: cells,
            intrazonal,
            unreachable: Vec::new(),
            is_synthetic: false,
            split: None,
            classes: Vec::new(),
            times: vec![self.times.map(Arc::new)],
            elasticity: None,
        };
        non_negative("the demand scale", scale)?;
        non_negative("the total number of trips", demand.counts().total)?;
        Ok(demand)
    }
}

/// Puts each origin's cells together, in order of first sight. Returns how many nodes they span.
fn group_by_origin(cells: &mut [Pair]) -> usize {
    let nodes = cells.iter().map(|cell| cell.origin.max(cell.destination).index() + 1).max();
    let mut first_cell = vec![None; nodes.unwrap_or(0)];
    for (index, cell) in cells.iter().enumerate() {
        first_cell[cell.origin.index()].get_or_insert(index);
    }
    if !cells.is_sorted_by_key(|cell| first_cell[cell.origin.index()]) {
        cells.sort_by_key(|cell| first_cell[cell.origin.index()]);
    }
    first_cell.len()
}
