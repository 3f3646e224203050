//! Solves a positive semi-definite system by Cholesky's method, in its form without square roots.
//! It passes over zeros, and over the rows that depend on earlier ones.

use multiversion::multiversion;

use super::vector::{add_scaled, dot};

/// A row whose diagonal has shrunk to this part of what it was depends on earlier rows.
const DEPENDENT: f64 = 1e-11;

pub struct SymmetricMatrix {
    /// Each row from the diagonal on.
    rows: Vec<Vec<f64>>,
}

impl SymmetricMatrix {
    /// A matrix of zeros.
    pub fn new(size: usize) -> Self {
        Self { rows: (0..size).map(|row| vec![0.0; size - row]).collect() }
    }

    /// Adds `factor v vᵀ`, for a vector given by its entries in rising order.
    #[inline]
    pub fn add_square(&mut self, factor: f64, vector: &[(usize, f64)]) {
        for (place, &(row, value)) in vector.iter().enumerate() {
            let (cells, scaled) = (&mut self.rows[row][..], factor * value);
            vector[place..]
                .iter()
                .for_each(|&(column, other)| cells[column - row] += scaled * other);
        }
    }

    /// Per row, whether it is independent of the earlier ones.
    pub fn independent_rows(mut self) -> Vec<bool> {
        eliminate(&mut self.rows);
        self.rows.iter().map(|cells| cells[0] > 0.0).collect()
    }

    /// A vector that the matrix takes to `right`.
    pub fn solve(mut self, mut right: Vec<f64>) -> Vec<f64> {
        eliminate(&mut self.rows);
        let rows = || self.rows.iter().enumerate().filter(|(_, cells)| cells[0] > 0.0);
        for (row, cells) in rows() {
            let factor = right[row] / cells[0];
            add_scaled(&mut right[row + 1..], -factor, &cells[1..]);
        }
        let mut solution = vec![0.0; right.len()];
        for (row, cells) in rows().rev() {
            solution[row] = (right[row] - dot(cells, &solution[row..])) / cells[0];
        }
        solution
    }
}

/// Leaves the upper triangular factor, with a diagonal of zero in each dependent row.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn eliminate(mut rows: &mut [Vec<f64>]) {
    let diagonal: Vec<_> = rows.iter().map(|cells| cells[0]).collect();
    for first in diagonal {
        let Some(pivot_row) = rows.split_off_first_mut() else { return };
        if pivot_row[0] <= DEPENDENT * first.abs() {
            pivot_row[0] = 0.0;
            continue;
        }
        let length = pivot_row.iter().rposition(|&cell| cell != 0.0).unwrap_or(0) + 1;
        for (offset, cells) in (1..length).zip(&mut *rows).filter(|(at, _)| pivot_row[*at] != 0.0) {
            let factor = pivot_row[offset] / pivot_row[0];
            for (cell, above) in cells.iter_mut().zip(&pivot_row[offset..length]) {
                *cell -= factor * above;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_singular_system_is_solved() {
        // The Laplacian of a path of three nodes, with a unit of current from end to end.
        let path = || {
            let mut matrix = SymmetricMatrix::new(3);
            matrix.add_square(2.0, &[(0, 1.0), (1, -1.0)]);
            matrix.add_square(4.0, &[(1, 1.0), (2, -1.0)]);
            matrix
        };
        assert_eq!(path().independent_rows(), [true, true, false]);
        assert_eq!(path().solve(vec![1.0, 0.0, -1.0]), [0.75, 0.25, 0.0]);
    }
}
