//! Traffic counts, and what a model has to say about each.

mod conflicts;
mod crossings;
mod fit;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

pub use crossings::Crossings;
pub use fit::{CountFit, geh};

use crate::model::network::{LinkId, Network};
use crate::support::error::{Result, error};

/// The vehicles that were counted at one place.
#[derive(Debug, Clone, PartialEq)]
pub struct Count {
    /// The links whose flows it adds up, such as the two directions of a road.
    pub links: Vec<LinkId>,
    pub vehicles: f64,
    /// When it starts and ends, unless it covers all the trips.
    pub span_s: Option<[f64; 2]>,
    /// The user's names for its site and its screenline. Either may be empty.
    pub site: String,
    pub screenline: String,
    /// Where its file has it.
    pub line: usize,
}

/// The counts of one file.
#[derive(Debug, Clone, Default)]
pub struct Counts {
    pub rows: Vec<Count>,
    /// The lines of those that match no link.
    pub unmatched: Vec<usize>,
    /// The hours that a count without a span covers. GEH is defined on the flows of one hour.
    pub hours: f64,
    pub is_synthetic: bool,
}

impl Counts {
    pub fn values(&self) -> Vec<f64> {
        self.rows.iter().map(|count| count.vehicles).collect()
    }

    pub fn hours_of(&self, count: &Count) -> f64 {
        count.span_s.map_or(self.hours, |[from, to]| (to - from) / 3600.0)
    }

    /// What each count would be, given the vehicles on each link.
    pub fn on_links(&self, flows: &[f64]) -> Vec<f64> {
        let total = |count: &Count| count.links.iter().map(|link| flows[link.index()]).sum();
        self.rows.iter().map(total).collect()
    }

    /// Each count's site, numbered in order of first sight. Counts between the same two nodes are
    /// at one site, whatever their direction and period, and so are those that name the same one.
    pub fn sites(&self, network: &Network) -> Vec<usize> {
        let mut same = UnionFind::new(self.rows.len());
        let (mut by_road, mut by_name) = (FxHashMap::default(), FxHashMap::default());
        for (row, count) in self.rows.iter().enumerate() {
            for (from, to) in count.links.iter().map(|&link| network.ends(link)) {
                same.union(row, *by_road.entry([from.min(to), from.max(to)]).or_insert(row));
            }
            if !count.site.is_empty() {
                same.union(row, *by_name.entry(&count.site).or_insert(row));
            }
        }
        let mut numbers = FxHashMap::default();
        let number = |root| {
            let next = numbers.len();
            *numbers.entry(root).or_insert(next)
        };
        same.into_labeling().into_iter().map(number).collect()
    }

    /// Adds up each place's periods, for a model that has no time of day. Returns whether there
    /// were any. Every place must then have been counted for equally long.
    pub fn add_up_periods(&mut self) -> Result<bool> {
        if self.rows.iter().all(|count| count.span_s.is_none()) {
            return Ok(false);
        }
        let (mut totals, mut places) = (Vec::<(Count, f64)>::new(), FxHashMap::default());
        for count in &self.rows {
            let place = *places.entry(&count.links).or_insert_with(|| {
                totals.push((Count { vehicles: 0.0, span_s: None, ..count.clone() }, 0.0));
                totals.len() - 1
            });
            totals[place].0.vehicles += count.vehicles;
            totals[place].1 += self.hours_of(count);
        }
        let (first, hours) = (totals[0].0.line, totals[0].1);
        if let Some((count, own)) = totals.iter().find(|total| (total.1 - hours).abs() > 1e-6) {
            return Err(error!(
                "the static model adds up each place's periods, but they cover {own:.2} hours here and {hours:.2} on line {first}; give every place the same periods, or use the model events"
            )
            .on_line(count.line));
        }
        (self.rows, self.hours) = (totals.into_iter().map(|total| total.0).collect(), hours);
        Ok(true)
    }
}
