//! Trips as a table with the origins down its side and the destinations along its top.

use rustc_hash::FxHashSet;

use super::trip_table::TripTable;
use crate::io::formats::table::{Column, Table};
use crate::io::formats::vocabulary::{is_one_of, normalised};
use crate::support::error::{Result, error, non_negative};

const TOTALS: &str = "total totals sum";
const AMOUNT: &str = "the number of trips";
/// Totals may miss the sums of rounded cells by this fraction of all the trips.
const ROUNDING: f64 = 0.01;

struct Origin {
    label: String,
    line: usize,
    /// The cells that have trips, each with its position among the destinations.
    cells: Vec<(usize, f64)>,
}

struct Matrix<'a> {
    origins: Vec<Origin>,
    destinations: Vec<&'a str>,
}

/// Whether a label is a spreadsheet's word for a row or a column of totals.
pub fn is_total(label: &str) -> bool {
    is_one_of(label, TOTALS) || is_one_of(label, "grand_total all")
}

/// Tells totals along one axis, label by label. After plain totals, `new sum` is one too.
fn totals_in_order() -> impl FnMut(&str) -> bool {
    let mut follows_total = false;
    move |label| {
        let has_word = || normalised(label).split('_').any(|word| is_one_of(word, TOTALS));
        follows_total = is_total(label) || (follows_total && has_word());
        follows_total
    }
}

fn is_number(label: &str) -> bool {
    label.parse::<f64>().is_ok()
}

pub fn read(table: &Table, side: Column, warn: &mut dyn FnMut(String)) -> Result<TripTable> {
    let mut matrix = Matrix::of(table, side)?;
    matrix.drop_totals(warn);
    matrix.check_labels(table, side, warn)?;
    let mut trips = TripTable::default();
    for Origin { label, line, cells } in matrix.origins {
        for (position, count) in cells {
            let ends = [label.as_str(), matrix.destinations[position]];
            trips
                .add(count, |trips| ends.map(|name| trips.end(name, None, Some(line))))
                .map_err(|error| table.at(line, error))?;
        }
    }
    Ok(trips)
}

impl<'a> Matrix<'a> {
    fn of(table: &'a Table, side: Column) -> Result<Self> {
        table.claim(side);
        let (mut is_total_column, mut is_total_row) = (totals_in_order(), totals_in_order());
        let columns: Vec<_> = (table.columns().skip(side.position + 1))
            .filter(|&column| !table.title(column).is_empty())
            .map(|column| table.claim(column))
            .filter(|&column| !is_total_column(table.title(column)))
            .collect();
        let destinations: Vec<_> = columns.iter().map(|&column| table.title(column)).collect();
        // The first row and column of a symmetric matrix with no labels look like labels.
        let top = [table.title(side)].into_iter().chain(destinations.iter().copied());
        let numbers: Option<Vec<f64>> = top.map(|label| label.parse().ok()).collect();
        if numbers.is_some_and(|numbers| !numbers.is_sorted_by(|a, b| a < b)) {
            return Err(table.at_header(error!(
                "the matrix seems to have no labels; put the zones along its top and its side, with no number in the corner"
            )));
        }
        let mut origins = Vec::new();
        table.for_each_row(|row| {
            let label = row.id(side)?;
            if is_total_row(label) {
                return Ok(());
            }
            let mut cells = Vec::new();
            for (position, &column) in columns.iter().enumerate() {
                row.check_reaches(column)?;
                if !row.cell(column).is_empty() {
                    let count =
                        non_negative(AMOUNT, row.number(Column { name: AMOUNT, ..column })?)?;
                    cells.extend((count > 0.0).then_some((position, count)));
                }
            }
            origins.push(Origin { label: label.into(), line: row.line, cells });
            Ok(())
        })?;
        Ok(Self { origins, destinations })
    }

    /// Drops a last row and a last column that add up the others, under any label but a number.
    fn drop_totals(&mut self, warn: &mut dyn FnMut(String)) {
        let (Some(last_row), Some(last_column)) =
            (self.origins.len().checked_sub(1), self.destinations.len().checked_sub(1))
        else {
            return;
        };
        let (row_label, column_label) =
            (self.origins[last_row].label.clone(), self.destinations[last_column]);
        // Each row's and each column's sum, less its last cell. The corner may be blank, so the
        // last row and the last column are not checked against each other.
        let (mut by_row, mut by_column) = (vec![0.0; last_row], vec![0.0; last_column]);
        let mut total = 0.0;
        for (row, origin) in self.origins.iter().enumerate() {
            for &(column, count) in &origin.cells {
                match (row < last_row, column < last_column) {
                    (true, true) => {
                        by_row[row] += count;
                        by_column[column] += count;
                        total += count;
                    }
                    (true, false) => by_row[row] -= count,
                    (false, true) => by_column[column] -= count,
                    (false, false) => {}
                }
            }
        }
        // With fewer than three others, a zone may well equal their sum.
        let adds_up = |label: &str, others: usize, misses: &[f64]| {
            let miss: f64 = misses.iter().map(|miss| miss.abs()).sum();
            others >= 3 && !is_number(label) && miss < ROUNDING * total
        };
        let row_adds_up = adds_up(&row_label, last_row, &by_column);
        let column_adds_up = adds_up(column_label, last_column, &by_row);
        // A zone that has both a row and a column is a zone, unless both add up.
        let both = row_adds_up && column_adds_up;
        let drops_row = both || (row_adds_up && !self.destinations.contains(&&*row_label));
        let has_row = self.origins.iter().any(|origin| origin.label == column_label);
        let mut tell = |kind, label: &str| {
            warn(format!("the {kind} {label:?} adds up the others, and is taken for their totals"));
        };
        if drops_row {
            tell("row", &row_label);
            self.origins.pop();
        }
        if both || (column_adds_up && !has_row) {
            tell("column", column_label);
            self.destinations.pop();
            for origin in &mut self.origins {
                origin.cells.pop_if(|cell| cell.0 == last_column);
            }
        }
    }

    /// The origins need not be the destinations. But if they differ only in the last rows or
    /// columns, those may as well be a spreadsheet's workings, or the sign of a truncated file.
    fn check_labels(
        &self,
        table: &Table,
        side: Column,
        warn: &mut dyn FnMut(String),
    ) -> Result<()> {
        let destinations: FxHashSet<_> = self.destinations.iter().copied().collect();
        if destinations.len() < self.destinations.len() {
            return Err(table.at_header(error!("a zone heads two columns")));
        }
        let mut origins = FxHashSet::default();
        if let Some(second) = self.origins.iter().find(|origin| !origins.insert(&*origin.label)) {
            return Err(table.at(second.line, error!("{:?} heads two rows", second.label)));
        }
        let lacks_column = |origin: &&Origin| !destinations.contains(&*origin.label);
        let lacks_row = |label: &&&str| !origins.contains(**label);
        let differ_at_end = self.origins.iter().is_sorted_by_key(|origin| lacks_column(&origin))
            && self.destinations.iter().is_sorted_by_key(|label| lacks_row(&label));
        // With a number in the corner, the top row may be data.
        if !differ_at_end && !is_number(table.title(side)) {
            let [rows, columns] = [origins.len(), destinations.len()];
            warn(format!(
                "the matrix's {rows} origins are not the same zones as its {columns} destinations"
            ));
            return Ok(());
        }
        match (self.origins.iter().find(lacks_column), self.destinations.iter().find(lacks_row)) {
            (Some(Origin { label, line, .. }), _) => Err(table.at(*line, error!(
                "the table is not square: {label:?} heads no column. If it is a zone, give it a blank column; if not, delete its row or label it total"
            ))),
            (_, Some(label)) => Err(table.at(self.origins.last().map_or(1, |last| last.line), error!(
                "the table is not square: zone {label} has no row; is the file truncated? If it is a zone, give it a blank row; if not, delete its column or label it total"
            ))),
            _ => Ok(()),
        }
    }
}
