//! Which column of a TNTP network holds what.

use super::{fields, uncommented};
use crate::support::error::{Result, error};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    From,
    To,
    Capacity,
    Length,
    Time,
    B,
    Power,
    Toll,
    Lanes,
    Unused,
}

use Column::{B, Capacity, From, Lanes, Length, Power, Time, To, Toll, Unused};

const STANDARD: [Column; 10] = [From, To, Capacity, Length, Time, B, Power, Unused, Toll, Unused];
/// The first so many of the standard columns cannot be left out.
const REQUIRED: usize = 7;

impl Column {
    pub fn name(self) -> &'static str {
        match self {
            From => "the tail node",
            To => "the head node",
            Capacity => "capacity",
            Length => "length",
            Time => "free-flow time",
            B => "b",
            Power => "power",
            Toll => "toll",
            Lanes => "the number of lanes",
            Unused => "a value",
        }
    }

    fn titled(title: &str) -> Self {
        let title = title.trim().to_lowercase();
        let mut words = title.split(|c: char| !c.is_alphanumeric());
        match words.next().unwrap_or_default() {
            "init" | "tail" | "from" => From,
            "term" | "head" | "to" => To,
            "capacity" => Capacity,
            "length" => Length,
            "free" if title.contains("speed") => Unused,
            "free" | "fftt" | "ftime" | "fft" => Time,
            "b" | "alpha" => B,
            "power" | "beta" => Power,
            "toll" => Toll,
            "lanes" => Lanes,
            _ => Unused,
        }
    }
}

pub struct Columns {
    order: Vec<Column>,
    /// Whether the header says that capacities are for one lane.
    pub per_lane: bool,
}

impl Columns {
    /// The order in the last comment that names the columns, or else the standard order.
    pub fn new(comments: &[&str]) -> Self {
        let named = |comment: &&str| {
            let by_tab = comment.split('\t').filter(|title| fields(title).next().is_some());
            let by_tab: Vec<_> = by_tab.map(Column::titled).collect();
            let by_space: Vec<_> = fields(comment).map(Column::titled).collect();
            // Titles of several words split into unused columns, and cannot be counted.
            let complete = |order: &Vec<Column>| {
                let needed = &STANDARD[..REQUIRED];
                let end = order.iter().rposition(|column| needed.contains(column)).unwrap_or(0);
                needed.iter().all(|column| order.contains(column))
                    && (comment.contains('_') || comment.contains('\t') || end < REQUIRED)
            };
            [by_tab, by_space].into_iter().find(complete)
        };
        let says_per_lane =
            |comment: &&str| comment.to_lowercase().replace('_', " ").contains("per lane");
        Self {
            order: comments.iter().rev().find_map(named).unwrap_or(STANDARD.to_vec()),
            per_lane: comments.iter().any(says_per_lane),
        }
    }

    pub fn position(&self, column: Column) -> Option<usize> {
        self.order.iter().position(|&other| other == column)
    }

    /// Checks that every row has the same values, so that none can have slipped a column.
    pub fn check_rows(&self, rows: &[(usize, &str)]) -> Result<()> {
        let widths: Vec<_> = rows.iter().map(|&(_, row)| fields(row).count()).collect();
        let mut sorted = widths.clone();
        sorted.sort_unstable();
        let usual = sorted.get(sorted.len() / 2).copied().unwrap_or(0);
        let needed = STANDARD[..REQUIRED].iter().filter_map(|&column| self.position(column)).max();
        let needed = needed.map_or(REQUIRED, |last| last + 1);
        for (&(line, row), width) in rows.iter().zip(widths) {
            let cause = if width < usual.max(self.order.len())
                && let Some(empty) = self.empty_cell(row, width < usual)
            {
                let name = self.order.get(empty).unwrap_or(&Unused).name();
                error!("{name} is empty (column {})", empty + 1)
            } else if width < needed {
                error!("a link needs {needed} values, but this row has {width}; is it cut short?")
            } else if width != usual {
                let hint = if width < usual { "; is one left empty or cut off?" } else { "" };
                error!("this row has {width} values, but the others have {usual}{hint}")
            } else {
                continue;
            };
            return Err(cause.on_line(line));
        }
        Ok(())
    }

    /// The first column with nothing between its separators, in a row that has one per column.
    fn empty_cell(&self, row: &str, is_short: bool) -> Option<usize> {
        let row = uncommented(row).trim().trim_end_matches(';').trim_end();
        let cells: Vec<_> = row.split(['\t', ';']).collect();
        let empty = cells.iter().position(|cell| cell.trim().is_empty());
        empty.filter(|_| is_short || cells.len() <= self.order.len())
    }
}
