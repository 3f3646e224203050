//! The cells of one row, as text, ids and numbers.

use csv::StringRecord;

use super::decimal_marks::DecimalMarks;
use crate::io::formats::text::{unexpected, whole_number};
use crate::model::network::{Network, NodeId};
use crate::support::error::{Result, error, non_negative};

/// A column that the header names.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Column<'a> {
    pub position: usize,
    pub name: &'a str,
}

pub struct Row<'a> {
    pub(super) record: &'a StringRecord,
    /// Its line, or its number in a worksheet or a layer.
    pub line: usize,
    pub(super) marks: &'a DecimalMarks,
}

/// A cell without padding, or the quotes that padding hid from the parser.
#[inline]
pub fn trimmed(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// Whether a cell is empty, or holds one of the words that programs write for a missing value.
#[inline]
pub fn is_missing(cell: &str) -> bool {
    matches!(cell, "" | "NaN" | "nan" | "NULL" | "null" | "(null)" | "NA" | "<NA>")
}

/// Spreadsheets and data frames write the id 12 as `12.0`.
#[inline]
pub fn without_zeros(id: &str) -> &str {
    let whole = id.trim_end_matches('0').strip_suffix(['.', ',']);
    whole.filter(|whole| whole.parse::<i64>().is_ok() && id.len() <= whole.len() + 3).unwrap_or(id)
}

impl Row<'_> {
    /// A cell, which may be empty.
    #[inline]
    pub fn cell(&self, column: Column) -> &str {
        let cell = trimmed(self.record.get(column.position).unwrap_or_default());
        // Results guard text that a spreadsheet would take for a formula in this way.
        cell.strip_prefix('\'')
            .filter(|rest| rest.starts_with(['=', '+', '-', '@']))
            .unwrap_or(cell)
    }

    /// A cell, which is empty if the table lacks the column or the row gives it no value.
    #[inline]
    pub fn words(&self, column: Option<Column>) -> &str {
        column.map(|column| self.cell(column)).filter(|cell| !is_missing(cell)).unwrap_or_default()
    }

    pub fn text(&self, column: Column) -> Result<&str> {
        match self.cell(column) {
            "" => Err(error!("{} is empty", column.name)),
            cell if !cell.is_ascii() && cell.contains(char::REPLACEMENT_CHARACTER) => {
                Err(error!("{} is not UTF-8; save the file as UTF-8", column.name))
            }
            cell => Ok(cell),
        }
    }

    /// The id of a node, a zone or a link.
    pub fn id(&self, column: Column) -> Result<&str> {
        self.text(column).map(without_zeros)
    }

    /// The column, if the table has it and this row gives it a value.
    #[inline]
    pub fn given<'c>(&self, column: Option<Column<'c>>) -> Option<Column<'c>> {
        column.filter(|&column| !is_missing(self.cell(column)))
    }

    pub fn check_reaches(&self, column: Column) -> Result<()> {
        self.record
            .get(column.position)
            .map(drop)
            .ok_or_else(|| error!("this row is shorter than the header"))
    }

    /// A finite number, which may have a decimal comma or be a percentage.
    pub fn number(&self, column: Column) -> Result<f64> {
        self.parse(column, Some(self.line))
    }

    /// A number that nobody writes with a thousands separator.
    pub fn coordinate(&self, column: Column) -> Result<f64> {
        self.parse(column, None)
    }

    fn parse(&self, column: Column, line_of_doubt: Option<usize>) -> Result<f64> {
        let cell = self.cell(column);
        self.marks.note(column.name, cell, line_of_doubt);
        let value = fast_float2::parse::<f64, _>(cell).or_else(|_| {
            let (digits, divisor) =
                cell.strip_suffix('%').map_or((cell, 1.0), |digits| (digits.trim_end(), 100.0));
            fast_float2::parse::<f64, _>(digits.replace(',', ".")).map(|value| value / divisor)
        });
        match value {
            Ok(value) if value.is_finite() => Ok(value),
            Ok(_) => Err(unexpected(column.name, "a finite number", cell)),
            Err(_) => Err(unexpected(column.name, "a number", cell)),
        }
    }

    /// A number of zero or more, if one is given.
    #[inline]
    pub fn amount(&self, column: Option<Column>) -> Result<Option<f64>> {
        self.given(column).map(|column| non_negative(column.name, self.number(column)?)).transpose()
    }

    pub fn whole_number(&self, column: Column) -> Result<u64> {
        whole_number(column.name, self.cell(column))
    }

    /// True or false, if either is given.
    pub fn flag(&self, column: Option<Column>) -> Result<Option<bool>> {
        let Some(column) = self.given(column) else { return Ok(None) };
        let cell = without_zeros(self.cell(column));
        let is_among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
        match (is_among(["1", "true", "t", "yes", "y"]), is_among(["0", "false", "f", "no", "n"])) {
            (false, false) => Err(unexpected(column.name, "true or false", cell)),
            (is_true, _) => Ok(Some(is_true)),
        }
    }

    /// An end of trips.
    pub fn node(&self, column: Column, network: &Network) -> Result<NodeId> {
        network.place_named(self.id(column)?)
    }
}
