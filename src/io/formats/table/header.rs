//! Finds a table's header, and its columns by their names.

use std::cell::Cell;

use csv::StringRecord;

use super::decimal_marks::DecimalMarks;
use super::row::{Column, Row, is_missing, trimmed, without_zeros};
use super::sheet::{Delimited, Records, Sheet};
use crate::io::formats::vocabulary::{self, Names, is_one_of, normalised, same, usual};
use crate::model::network::units::{Kind, size_of};
use crate::support::error::{Error, Result, error};

const SEPARATORS: [u8; 5] = *b",;\t| ";
/// How many rows of titles and notes may come before the header.
const PREAMBLE_LIMIT: usize = 50;

/// The rows from the header on.
#[derive(Clone, Copy)]
enum Body<'a> {
    Text { text: &'a str, separator: u8 },
    Records { sheet: &'a Records, header: usize },
}

pub struct Table<'a> {
    body: Body<'a>,
    header_line: usize,
    header: StringRecord,
    /// The header's cells in lower case, with underscores between their words.
    titles: Vec<String>,
    /// Per column, whether the reader asked for it or knows it to be harmless.
    is_known: Vec<Cell<bool>>,
    /// Per column, whether a row has anything but a blank or a zero in it.
    is_filled: Vec<Cell<bool>>,
}

impl<'a> Table<'a> {
    /// `required` gives, for each column that must be there, the names it may go by.
    pub fn new(sheet: Sheet<'a>, required: &[Names]) -> Result<Self> {
        let mut closest: Option<(usize, Self)> = None;
        for table in Self::candidates(sheet) {
            let found = required.iter().filter(|names| table.has(names)).count();
            if found == required.len() {
                return Ok(table);
            }
            if found > closest.as_ref().map_or(0, |closest| closest.0) {
                closest = Some((found, table));
            }
        }
        let lacks = |names: &&Names| closest.as_ref().is_none_or(|(_, table)| !table.has(names));
        let missing: Vec<_> = required.iter().filter(lacks).map(|names| usual(names)).collect();
        Err(match closest {
            Some((_, table)) => {
                table.at_header(error!("the header lacks the column {}", missing.join(", ")))
            }
            None => error!("found no header with the columns {}", missing.join(", ")).on_line(1),
        })
    }

    /// The sheet read as a table from each of its first rows, under each separator.
    pub fn candidates(sheet: Sheet<'a>) -> Box<dyn Iterator<Item = Self> + 'a> {
        let text = match sheet {
            Sheet::Text(text) => text,
            Sheet::Records(sheet) => {
                let headers =
                    sheet.rows.iter().take(if sheet.is_layer { 1 } else { PREAMBLE_LIMIT });
                return Box::new(headers.enumerate().map(move |(header, (line, cells))| {
                    Self::below(cells.clone(), *line, Body::Records { sheet, header })
                }));
            }
        };
        let starts = text
            .split_inclusive('\n')
            .scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
        Box::new((1..=PREAMBLE_LIMIT).zip(starts).flat_map(move |(number, (start, line))| {
            let occurs = |separator: &u8| line.as_bytes().contains(separator);
            // Spaces separate only where nothing else does, and a lone column counts as CSV.
            let has_other = SEPARATORS[..4].iter().any(occurs);
            let fits = move |&separator: &u8| match separator {
                b' ' => !has_other && line.trim().contains(' '),
                b',' if !has_other => true,
                _ => line.as_bytes().contains(&separator),
            };
            SEPARATORS.into_iter().filter(fits).filter_map(move |separator| {
                let mut header = StringRecord::new();
                Delimited::new(line, separator).next(&mut header).ok()??;
                Some(Self::below(header, number, Body::Text { text: &text[start..], separator }))
            })
        }))
    }

    fn below(header: StringRecord, header_line: usize, body: Body<'a>) -> Self {
        let flags = || vec![Cell::new(false); header.len()];
        let titles = header.iter().map(normalised).collect();
        Self { body, header_line, titles, is_known: flags(), is_filled: flags(), header }
    }

    /// The name of its worksheet or layer, if it has one.
    pub fn sheet_name(&self) -> Option<&str> {
        match self.body {
            Body::Text { .. } => None,
            Body::Records { sheet, .. } => Some(&sheet.name),
        }
    }

    /// The column that labels the rows, if the header lists the first of those labels too.
    pub fn side_of_square(&self) -> Option<Column<'_>> {
        let mut first = None;
        _ = self.for_each_record(|_, record| {
            let mut cells = record.iter().map(trimmed).enumerate();
            first = cells.find(|cell| !cell.1.is_empty()).map(|(at, cell)| (at, cell.to_owned()));
            Ok(first.is_none())
        });
        let (side, label) = first?;
        let is_label = |column| self.title(column).eq_ignore_ascii_case(without_zeros(&label));
        let is_square = self.titles.len() > side + 2 && self.columns().skip(side + 1).any(is_label);
        self.columns().nth(side).filter(|_| is_square)
    }

    /// Places an error at a row.
    pub fn at(&self, line: usize, error: Error) -> Error {
        match self.body {
            Body::Records { sheet, .. } if sheet.is_layer && line == 0 => error,
            Body::Records { sheet, .. } if sheet.is_layer => {
                Error { line: None, cause: format!("feature {line}: {}", error.cause), ..error }
            }
            _ => Error { line: error.line.or(Some(line)), ..error },
        }
    }

    pub fn at_header(&self, error: Error) -> Error {
        self.at(self.header_line, error)
    }

    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.titles.iter().enumerate().map(|(position, name)| Column { position, name })
    }

    /// A column's title as it is written, as the id of something.
    pub fn title(&self, column: Column) -> &str {
        without_zeros(trimmed(&self.header[column.position]))
    }

    pub fn has(&self, names: &str) -> bool {
        self.titles.iter().any(|title| is_one_of(title, names))
    }

    /// The column that goes by the first of these names that the header has.
    pub fn optional(&self, names: &str) -> Result<Option<Column<'_>>> {
        for name in names.split(' ') {
            let mut named = self.columns().filter(|column| same(column.name, name));
            match (named.next(), named.next()) {
                (Some(_), Some(_)) => {
                    return Err(self.at_header(error!("two columns are named {name}")));
                }
                (Some(column), None) => return Ok(Some(self.claim(column))),
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn column(&self, names: &str) -> Result<Column<'_>> {
        let missing = || self.at_header(error!("the header lacks the column {}", usual(names)));
        self.optional(names)?.ok_or_else(missing)
    }

    /// The column whose title is one of these names and a unit, such as `Length (km)`, with the
    /// size of that unit.
    pub fn with_unit(&self, names: &str, kind: Kind) -> Option<(Column<'_>, f64)> {
        let size_after = |name: &str, title: &str| {
            let mut cuts = title.match_indices('_').map(|(at, _)| title.split_at(at));
            let unit = cuts.find(|(start, _)| same(start, name))?.1.trim_start_matches("_in_");
            size_of(kind, &unit.trim_start_matches('_').replace('_', "/")).ok()
        };
        names.split(' ').find_map(|name| {
            self.columns().find_map(|column| {
                size_after(name, column.name).map(|size| (self.claim(column), size))
            })
        })
    }

    /// Counts a column as used.
    pub fn claim<'c>(&self, column: Column<'c>) -> Column<'c> {
        self.is_known[column.position].set(true);
        column
    }

    /// Declares columns to have no bearing on the result.
    pub fn harmless(&self, names: &str) {
        let named = self.columns().filter(|column| is_one_of(column.name, names));
        named.for_each(|column| _ = self.claim(column));
    }

    /// The columns that no one has asked for, apart from those that any table may have.
    pub fn unclaimed(&self) -> impl Iterator<Item = Column<'_>> {
        let harmless = [vocabulary::ROW_ID, vocabulary::REMARKS, vocabulary::SYNTHETIC];
        self.columns().filter(move |column| {
            // Data frames write their index as a first column with no title.
            !(self.is_known[column.position].get()
                || (column.position == 0 && column.name.is_empty())
                || harmless.iter().any(|names| is_one_of(column.name, names)))
        })
    }

    /// Once the rows are read, the titles of the columns that hold something and were not used.
    pub fn unused(&self) -> impl Iterator<Item = String> {
        let filled = self.unclaimed().filter(|column| self.is_filled[column.position].get());
        filled.map(|column| match self.title(column) {
            "" => format!("column {}", column.position + 1),
            title => title.chars().take(40).collect::<String>().escape_debug().to_string(),
        })
    }

    /// Calls `read` with each row below the header, and gives its errors their place.
    pub fn for_each_row(&self, mut read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let marks = DecimalMarks::default();
        let mut unseen: Vec<_> = self.unclaimed().map(|column| column.position).collect();
        self.for_each_record(|line, record| {
            let last = (0..record.len()).rfind(|&cell| !record[cell].trim().is_empty());
            match (last, self.body) {
                (Some(last), _) if last >= self.titles.len() => return Err(self.too_wide(last + 1)),
                (None, Body::Records { sheet, .. }) if sheet.is_layer => {}
                (None, _) => return Ok(true),
                _ => {}
            }
            unseen.retain(|&position| {
                let cell = record.get(position).unwrap_or_default().trim();
                self.is_filled[position].set(!is_missing(cell) && without_zeros(cell) != "0");
                !self.is_filled[position].get()
            });
            read(&Row { record, line, marks: &marks }).map(|()| true)
        })?;
        marks.settle(match self.body {
            Body::Text { separator, .. } => Some(separator),
            Body::Records { sheet, .. } => sheet.is_layer.then_some(b','),
        })
    }

    fn too_wide(&self, width: usize) -> Error {
        let hint = match self.body {
            Body::Text { separator: b',', .. } => {
                "; a decimal comma needs semicolons between the cells"
            }
            _ => "",
        };
        error!("this row has {width} cells, but the header has {}{hint}", self.titles.len())
    }

    /// Goes on for as long as `read` returns true.
    fn for_each_record(
        &self,
        mut read: impl FnMut(usize, &StringRecord) -> Result<bool>,
    ) -> Result<()> {
        let (mut record, width) = (StringRecord::new(), self.titles.len());
        match self.body {
            Body::Records { sheet, header } => {
                for (line, cells) in &sheet.rows[header + 1..] {
                    // A worksheet does not store the blank cells at the end of a row.
                    record.clear();
                    record.extend(cells.iter().chain((cells.len()..width).map(|_| "")));
                    if !read(*line, &record).map_err(|error| self.at(*line, error))? {
                        break;
                    }
                }
            }
            Body::Text { text, separator } => {
                let (mut rows, mut last_width) = (Delimited::new(text, separator), 0);
                rows.next(&mut record)?;
                while let Some(line) = rows.next(&mut record)?.map(|line| line + self.header_line) {
                    let is_short = record.len() < width && !record.as_slice().trim().is_empty();
                    if is_short
                        && (separator == b' ' || last_width == width && rows.ended_abruptly())
                    {
                        let cause = error!(
                            "this row has only {} of {width} cells; is the file truncated?",
                            record.len()
                        );
                        return Err(cause.on_line(line));
                    }
                    last_width = record.len();
                    if !read(line, &record).map_err(|error| self.at(line, error))? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
