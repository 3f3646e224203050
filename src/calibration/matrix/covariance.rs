//! How the prior's errors at the counts go together. Two counts covary if the same trips pass both,
//! or trips of the same zone.

use multiversion::multiversion;

use crate::calibration::counts::Crossings;
use crate::math::vector::{add_scaled, dot};

/// A solve stops once its residual is this part of the right-hand side, or after so many steps.
const TOLERANCE: f64 = 1e-3;
const MOST_STEPS: usize = 100;

/// A dense symmetric matrix, with a row for each count in use.
#[derive(Clone)]
pub struct Covariance {
    size: usize,
    cells: Vec<f64>,
}

/// Per count, its place among the `used` ones.
fn places(crossings: &Crossings, used: &[usize]) -> Vec<Option<usize>> {
    let mut places = vec![None; crossings.count_rows()];
    used.iter().enumerate().for_each(|(place, &row)| places[row] = Some(place));
    places
}

impl Covariance {
    fn new(size: usize) -> Self {
        Self { size, cells: vec![0.0; size * size] }
    }

    /// That of independent errors in the cells' trips.
    pub fn of_cells(
        crossings: &Crossings,
        used: &[usize],
        variance: impl Fn(usize) -> f64,
    ) -> Self {
        let (places, mut all, mut own) =
            (places(crossings, used), Self::new(used.len()), Vec::new());
        for (cell, entries) in crossings.cells().enumerate() {
            own.clear();
            own.extend(
                entries.iter().filter_map(|&(row, part)| Some((places[row as usize]?, part))),
            );
            for (at, &(row, part)) in own.iter().enumerate() {
                let (cells, scaled) = (&mut all.cells[row * all.size..], variance(cell) * part);
                own[..=at].iter().for_each(|&(column, other)| cells[column] += scaled * other);
            }
        }
        all.mirrored()
    }

    /// That of independent errors in the logarithms of factors, each on a group of cells.
    /// `groups_of` gives a cell's groups, each with the spread of its error.
    pub fn of_groups<I: Iterator<Item = (usize, f64)>>(
        crossings: &Crossings,
        used: &[usize],
        trips: &[f64],
        group_count: usize,
        groups_of: impl Fn(usize) -> I,
    ) -> Self {
        let (places, size) = (places(crossings, used), used.len());
        let mut flows = vec![0.0; group_count * size];
        for (cell, entries) in crossings.cells().enumerate() {
            for &(row, part) in entries {
                let Some(place) = places[row as usize] else { continue };
                groups_of(cell).for_each(|(group, spread)| {
                    flows[group * size + place] += spread * part * trips[cell]
                });
            }
        }
        let mut all = Self::new(size);
        for (row, cells) in all.cells.chunks_mut(size).enumerate() {
            add_rows(&mut cells[..=row], &flows, size, &|group| flows[group * size + row]);
        }
        all.mirrored()
    }

    /// Fills the upper triangle from the lower.
    fn mirrored(mut self) -> Self {
        for row in 0..self.size {
            (0..row).for_each(|column| {
                self.cells[column * self.size + row] = self.cells[row * self.size + column]
            });
        }
        self
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.cells.iter_mut().for_each(|cell| *cell *= factor);
        self
    }

    pub fn add(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.cells, factor, &other.cells);
    }

    fn diagonal(&self) -> impl Iterator<Item = f64> {
        self.cells.iter().step_by(self.size + 1).copied()
    }

    pub fn mean_variance(&self) -> f64 {
        self.diagonal().sum::<f64>() / self.size as f64
    }

    /// The covariance of some of the counts.
    pub fn among(&self, rows: &[usize]) -> Self {
        let of_row =
            |&row: &usize| rows.iter().map(move |&column| self.cells[row * self.size + column]);
        Self { size: rows.len(), cells: rows.iter().flat_map(of_row).collect() }
    }

    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.size];
        add_rows(&mut product, &self.cells, self.size, &|row| vector[row]);
        product
    }

    /// Solves `(self + ridge · I) x = right` by conjugate gradients with Jacobi's preconditioner,
    /// going on from the `x` that is given.
    pub fn solve(&self, ridge: f64, right: &[f64], x: &mut [f64]) {
        let apply = |vector: &[f64]| {
            let mut product = self.times(vector);
            add_scaled(&mut product, ridge, vector);
            product
        };
        let diagonal: Vec<_> = self.diagonal().map(|cell| cell + ridge).collect();
        let (mut residual, goal) = (right.to_vec(), TOLERANCE.powi(2) * dot(right, right));
        add_scaled(&mut residual, -1.0, &apply(x));
        let (mut direction, mut last_size) = (vec![0.0; x.len()], 1.0);
        for _ in 0..MOST_STEPS {
            if dot(&residual, &residual) <= goal {
                return;
            }
            let mut next: Vec<_> = residual.iter().zip(&diagonal).map(|(a, b)| a / b).collect();
            let size = dot(&residual, &next);
            add_scaled(&mut next, size / last_size, &direction);
            (direction, last_size) = (next, size);
            let change = apply(&direction);
            let length = size / dot(&direction, &change);
            add_scaled(x, length, &direction);
            add_scaled(&mut residual, -length, &change);
        }
    }
}

/// Adds to `total` the start of each row of a matrix, multiplied by that row's weight.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn add_rows(total: &mut [f64], matrix: &[f64], width: usize, weight: &dyn Fn(usize) -> f64) {
    for (row, cells) in matrix.chunks(width).enumerate() {
        let weight = weight(row);
        if weight != 0.0 {
            total.iter_mut().zip(cells).for_each(|(sum, cell)| *sum += weight * cell);
        }
    }
}
