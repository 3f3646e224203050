//! Which column of a TNTP network holds what.

use super::fields::{fields, uncommented};
use crate::io::formats::vocabulary::{self as names, Names};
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
/// The first so many rows show how many values a row has.
const SAMPLE: usize = 101;
/// Where titles name the columns, only these must be among them.
const NEEDED: [Column; 4] = [From, To, Capacity, Time];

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
        const NAMES: [(Column, Names); 9] = [
            (From, names::FROM),
            (To, names::TO),
            (Capacity, names::CAPACITY),
            (Length, names::LENGTH),
            (Time, names::TIME),
            (B, names::B),
            (Power, names::POWER),
            (Toll, names::TOLL),
            (Lanes, names::LANES),
        ];
        // A title may go on with a unit or a remark, so its first words are tried as well.
        let title = names::normalised(title);
        let starts = title.rmatch_indices('_').map(|(at, _)| &title[..at]);
        let column = |title: &str| {
            // On its own, `b` is the curve's factor and not the head node.
            let mut columns = NAMES.iter().filter(|(column, _)| *column != To || title != "b");
            columns.find(|(_, names)| names::is_one_of(title, names)).map(|found| found.0)
        };
        [&title[..]].into_iter().chain(starts).find_map(column).unwrap_or(Unused)
    }
}

pub struct Columns {
    order: Vec<Column>,
    /// The titles that name nothing known, if the file has titles.
    pub unknown: Vec<String>,
}

/// The standard columns that have no bearing on a link's cost.
const HARMLESS: Names = "speed speed_limit critical_speed ff_speed type link_type";

impl Columns {
    /// The order in the last comment that names the columns, or else the standard order.
    /// `titles` is a row of titles that is no comment.
    pub fn new(comments: &[&str], titles: Option<&str>) -> Result<Self> {
        for line in comments.iter().copied().chain(titles).rev() {
            let by_tab: Vec<_> =
                line.split('\t').filter(|title| fields(title).next().is_some()).collect();
            let has_tabs = by_tab.len() > 3;
            let words = if has_tabs { by_tab } else { fields(line).collect() };
            let mut order: Vec<_> = words.iter().map(|title| Column::titled(title)).collect();
            if order.starts_with(&[From, B]) {
                order[1] = To;
            }
            let lacking: Vec<_> =
                NEEDED.into_iter().filter(|column| !order.contains(column)).collect();
            // Between spaces, titles of several words split into unused columns, and cannot be counted.
            let last = order.iter().rposition(|column| STANDARD[..REQUIRED].contains(column));
            let can_be_counted =
                has_tabs || line.contains('_') || last.is_some_and(|last| last < REQUIRED);
            let is_standard = order
                .iter()
                .zip(STANDARD)
                .take(REQUIRED)
                .all(|(&own, usual)| own == usual || own == Unused);
            let is_complete = STANDARD[..REQUIRED].iter().all(|column| order.contains(column));
            let is_header = Some(line) == titles
                || (can_be_counted
                    && lacking.len() < 2
                    && order.iter().take(3).any(|&column| column == From));
            if !can_be_counted
                || !is_header
                || (is_standard && !is_complete && order.len() >= REQUIRED)
            {
                continue;
            }
            if let Some(column) = lacking.first() {
                return Err(error!(
                    "the titles of the columns do not say which is {}",
                    column.name()
                ));
            }
            let is_unknown = |(title, column): &(&&str, &Column)| {
                let start = title.split('(').next().unwrap_or_default();
                **column == Unused && !names::is_one_of(start, HARMLESS)
            };
            let unknown =
                words.iter().zip(&order).filter(is_unknown).map(|(title, _)| title.trim().into());
            return Ok(Self { unknown: unknown.collect(), order });
        }
        Ok(Self { order: STANDARD.to_vec(), unknown: Vec::new() })
    }

    pub fn position(&self, column: Column) -> Option<usize> {
        self.order.iter().position(|&other| other == column)
    }

    /// Checks that every row has the same values, so that none can have slipped a column. Returns
    /// how many rows there are.
    pub fn check_rows<'a>(
        &self,
        rows: impl Iterator<Item = (usize, &'a str)> + Clone,
    ) -> Result<usize> {
        let mut widths: Vec<_> =
            rows.clone().take(SAMPLE).map(|(_, row)| fields(row).count()).collect();
        widths.sort_unstable();
        let (usual, mut count) = (widths.get(widths.len() / 2).copied().unwrap_or(0), 0);
        let needed = STANDARD[..REQUIRED].iter().filter_map(|&column| self.position(column)).max();
        let needed = needed.map_or(REQUIRED, |last| last + 1);
        for (line, row) in rows {
            let width = fields(row).count();
            count += 1;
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
        Ok(count)
    }

    /// The first column with nothing between its separators, in a row that has one per column.
    fn empty_cell(&self, row: &str, is_short: bool) -> Option<usize> {
        let row = uncommented(row).trim().trim_end_matches(';').trim_end();
        let cells: Vec<_> = row.split(['\t', ';']).collect();
        let empty = cells.iter().position(|cell| cell.trim().is_empty());
        empty.filter(|_| is_short || cells.len() <= self.order.len())
    }
}
