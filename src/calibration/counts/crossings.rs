//! The assignment matrix: which part of each cell's trips passes each count. A cell is a pair of a
//! trip table, or a period of departure.

use rayon::prelude::*;

use super::Counts;
use crate::routing::{RouteBlock, Routes};
use crate::vehicles::{Fleet, NetworkLoading, Vehicle};

/// A sparse matrix with a row per count, stored cell by cell.
#[derive(Debug, Clone)]
pub struct Crossings {
    count_rows: usize,
    /// Per cell, where its entries end.
    ends: Vec<usize>,
    /// A count, and the part of the cell's trips that passes it. A cell's counts are in rising order.
    entries: Vec<(u32, f64)>,
}

/// Per link, the counts that include it.
fn counts_by_link(counts: &Counts) -> Vec<Vec<u32>> {
    let links = counts.rows.iter().flat_map(|count| &count.links);
    let mut by_link = vec![Vec::new(); links.max().map_or(0, |last| last.index() + 1)];
    for (count, row) in counts.rows.iter().zip(0..) {
        count.links.iter().for_each(|link| by_link[link.index()].push(row));
    }
    by_link
}

impl Crossings {
    fn new(count_rows: usize) -> Self {
        Self { count_rows, ends: Vec::new(), entries: Vec::new() }
    }

    /// Adds a cell, and empties `entries`, in which a count may come several times.
    fn push(&mut self, entries: &mut Vec<(u32, f64)>) {
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
        self.entries.append(entries);
        self.ends.push(self.entries.len());
    }

    /// With a cell per pair, from steady route flows.
    pub fn of_routes(counts: &Counts, routes: &Routes) -> Self {
        let by_link = counts_by_link(counts);
        let of_block = |block: &RouteBlock| {
            let (mut own, mut walker, mut entries) = (Self::new(0), block.walker(), Vec::new());
            for routes in block.by_pair() {
                let trips: f64 = routes.iter().map(|route| route.flow).sum();
                for route in routes.iter().filter(|route| route.flow > 0.0) {
                    walker.for_each_link(route, |link| {
                        let rows = by_link.get(link.index()).into_iter().flatten();
                        entries.extend(rows.map(|&row| (row, route.flow / trips)));
                    });
                }
                own.push(&mut entries);
            }
            own
        };
        let mut all = Self::new(counts.rows.len());
        for block in routes.blocks.par_iter().map(of_block).collect::<Vec<_>>() {
            all.ends.extend(block.ends.iter().map(|end| all.entries.len() + end));
            all.entries.extend(block.entries);
        }
        all
    }

    /// From a day of vehicles, which are counted as they enter a link. `trips` are those of each cell.
    pub fn of_vehicles(
        counts: &Counts,
        (fleet, loading): (&Fleet, &NetworkLoading),
        trips: &[f64],
        cell_of: impl Fn(&Vehicle) -> usize,
    ) -> Self {
        let by_link = counts_by_link(counts);
        let mut passed = vec![vec![0.0; counts.rows.len()]; trips.len()];
        for (index, vehicle) in fleet.vehicles.iter().enumerate() {
            let own = &mut passed[cell_of(vehicle)];
            for (link, time) in fleet.links(vehicle.route).zip(loading.entries(index)) {
                for &row in by_link.get(link.index()).into_iter().flatten() {
                    let span = counts.rows[row as usize].span_s;
                    own[row as usize] += f64::from(span.is_none_or(|[a, b]| (a..b).contains(time)));
                }
            }
        }
        let mut all = Self::new(counts.rows.len());
        for (passed, trips) in passed.iter().zip(trips) {
            let entries = (0..).zip(passed).filter(|entry| *entry.1 > 0.0);
            all.push(&mut entries.map(|(row, vehicles)| (row, vehicles / trips)).collect());
        }
        all
    }

    /// The vehicles of a day that pass each count.
    pub fn vehicles_at(counts: &Counts, day: (&Fleet, &NetworkLoading)) -> Vec<f64> {
        Self::of_vehicles(counts, day, &[1.0], |_| 0).flows(&[1.0])
    }

    /// With each cell made of two of these, which have the given parts of its trips.
    pub fn merged(&self, cells: &[[(usize, f64); 2]]) -> Self {
        let (own, mut all, mut entries) =
            (Vec::from_iter(self.cells()), Self::new(self.count_rows), Vec::new());
        for members in cells {
            for &(cell, weight) in members {
                entries.extend(own[cell].iter().map(|&(row, part)| (row, weight * part)));
            }
            all.push(&mut entries);
        }
        all
    }

    pub fn count_rows(&self) -> usize {
        self.count_rows
    }

    /// Each cell's entries.
    pub fn cells(&self) -> impl Iterator<Item = &[(u32, f64)]> {
        self.ends
            .iter()
            .scan(0, |start, &end| Some(&self.entries[std::mem::replace(start, end)..end]))
    }

    /// What each count would be under these trips.
    pub fn flows(&self, trips: &[f64]) -> Vec<f64> {
        let mut flows = vec![0.0; self.count_rows];
        for (entries, trips) in self.cells().zip(trips) {
            entries.iter().for_each(|&(row, part)| flows[row as usize] += part * trips);
        }
        flows
    }

    /// The transpose of [`Self::flows`]: per cell, the total of a value over the counts that a trip passes.
    pub fn along(&self, per_count: &[f64]) -> Vec<f64> {
        let term = |&(row, part): &(u32, f64)| part * per_count[row as usize];
        self.cells().map(|entries| entries.iter().map(term).sum()).collect()
    }
}
