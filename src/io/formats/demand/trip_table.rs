//! Trips whose ends are still as their file names them.

use rustc_hash::FxHashMap;

use crate::model::demand::PAIR_LIMIT;
use crate::model::departure_times::When;
use crate::support::error::{Error, Result, error, non_negative};

/// How a file names the ends of its trips.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Naming {
    /// By zone, or by node if there is no such zone.
    #[default]
    Either,
    /// By zone, if the network has any.
    Zones,
    Nodes,
    Points,
    /// By their row, from 1, in a matrix of this size that has no labels.
    Rows(usize),
}

pub struct End {
    pub name: String,
    pub point: Option<[f64; 2]>,
    /// Where the file first has trips for it.
    pub line: Option<usize>,
}

#[derive(Default)]
pub struct TripTable {
    pub(super) naming: Naming,
    pub(super) ends: Vec<End>,
    by_name: FxHashMap<String, u32>,
    pub(super) cells: Vec<([u32; 2], f64)>,
    /// Per cell, when its trips leave. There are none if the file does not say.
    pub(super) times: Vec<When>,
    /// Why the times that it gives cannot be used.
    pub(super) time_fault: Option<Error>,
    pub is_synthetic: bool,
}

impl TripTable {
    pub(super) fn new(naming: Naming) -> Self {
        Self { naming, ..Self::default() }
    }

    pub(super) fn end(&mut self, name: &str, point: Option<[f64; 2]>, line: Option<usize>) -> u32 {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            self.by_name.insert(name.into(), self.ends.len() as u32);
            self.ends.push(End { name: name.into(), point, line });
            self.ends.len() as u32 - 1
        })
    }

    /// `ends` is called only for a cell that has trips.
    pub(super) fn add(
        &mut self,
        trips: f64,
        ends: impl FnOnce(&mut Self) -> [u32; 2],
    ) -> Result<()> {
        if non_negative("the number of trips", trips)? > 0.0 {
            if self.cells.len() >= PAIR_LIMIT {
                return Err(error!(Limit: "the demand passes the limit of {PAIR_LIMIT} pairs"));
            }
            let ends = ends(self);
            self.cells.push((ends, trips));
        }
        Ok(())
    }

    /// Says when the trips leave that were added since this was last said.
    pub(super) fn set_time(&mut self, when: When) {
        self.times.resize(self.cells.len(), when);
    }

    /// Takes the earliest time as the start of the day, and returns it.
    pub(super) fn start_at_first_time(&mut self) -> f64 {
        let start = |when: &When| if let When::Between(span) = when { span[0] } else { 0.0 };
        let first_s = self.times.iter().map(start).reduce(f64::min).unwrap_or(0.0);
        for when in &mut self.times {
            if let When::Between(span) = when {
                *span = span.map(|time| time - first_s);
            }
        }
        first_s
    }

    pub fn has_times(&self) -> bool {
        !self.times.is_empty() || self.time_fault.is_some()
    }

    pub fn names(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Each end's point, if the ends are points.
    pub fn points(&self) -> Vec<[f64; 2]> {
        self.ends.iter().filter_map(|end| end.point).collect()
    }
}
