//! CSV files as people and spreadsheets save them.
//!
//! The header is the first row that names the wanted columns, in any letter case and under commas,
//! semicolons or tabs. Cells are trimmed, and blank rows are passed over.

use std::cell::Cell;

use csv::{ReaderBuilder, StringRecord};

use super::text::{number, unexpected, whole_number};
use crate::error::{Error, Result, error};
use crate::network::{Network, NodeId};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many rows of titles and notes may come before the header.
const PREAMBLE_LIMIT: usize = 50;

pub struct Table<'a> {
    /// The text from the header on.
    text: &'a str,
    /// How many lines come before that.
    lines_before: usize,
    separator: u8,
    titles: Vec<String>,
}

/// A column that the header names.
#[derive(Debug, Clone, Copy)]
pub struct Column {
    position: usize,
    name: &'static str,
}

pub struct Row<'a> {
    record: &'a StringRecord,
    pub line: usize,
    marks: &'a DecimalMarks,
}

/// Tells decimal marks from thousands separators by the rest of the file.
struct DecimalMarks {
    separator: u8,
    /// Whether a number has shown that the decimal mark is a comma, and whether one has shown a point.
    shown: Cell<[bool; 2]>,
    /// The first number such as `1,234`, and the first such as `1.234`, that could be either.
    doubts: [Cell<Option<Error>>; 2],
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

fn normalised(title: &str) -> String {
    trimmed(title).to_lowercase().replace([' ', '-'], "_")
}

/// A cell without padding, or the quotes that padding hid from the parser.
fn trimmed(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

impl<'a> Table<'a> {
    /// `required` gives, for each column that must be there, the names it may go by.
    pub fn new(text: &'a str, required: &[&[&'static str]]) -> Result<Self> {
        let has = |titles: &[String], names: &[&str]| {
            titles.iter().any(|title| names.contains(&title.as_str()))
        };
        let mut closest: Option<(usize, Self)> = None;
        let starts = text
            .split_inclusive('\n')
            .scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
        for (lines_before, (start, line)) in starts.enumerate().take(PREAMBLE_LIMIT) {
            for separator in SEPARATORS {
                let Some(Ok(record)) = reader(line, separator).records().next() else { continue };
                let table = Self {
                    text: &text[start..],
                    lines_before,
                    separator,
                    titles: record.iter().map(normalised).collect(),
                };
                let found = required.iter().filter(|names| has(&table.titles, names)).count();
                if found == required.len() {
                    return Ok(table);
                }
                if found > closest.as_ref().map_or(0, |closest| closest.0) {
                    closest = Some((found, table));
                }
            }
        }
        let list = |columns: &mut dyn Iterator<Item = &&[&str]>| {
            columns.map(|names| names[0]).collect::<Vec<_>>().join(", ")
        };
        Err(match closest {
            Some((_, table)) => {
                let missing = list(&mut required.iter().filter(|names| !has(&table.titles, names)));
                error!("the header lacks the column {missing}").on_line(table.lines_before + 1)
            }
            None => {
                error!("found no header with the columns {}", list(&mut required.iter())).on_line(1)
            }
        })
    }

    /// The column that goes by one of these names.
    pub fn optional(&self, names: &[&'static str]) -> Result<Option<Column>> {
        for name in names {
            let mut positions =
                (0..self.titles.len()).filter(|&position| self.titles[position] == *name);
            if let Some(position) = positions.next() {
                return match positions.next() {
                    None => Ok(Some(Column { position, name })),
                    Some(_) => {
                        Err(error!("two columns are named {name}").on_line(self.lines_before + 1))
                    }
                };
            }
        }
        Ok(None)
    }

    pub fn column(&self, names: &[&'static str]) -> Result<Column> {
        self.optional(names)?.ok_or_else(|| {
            error!("the header lacks the column {}", names[0]).on_line(self.lines_before + 1)
        })
    }

    /// Calls `read` with each row below the header, and gives its errors their line.
    pub fn for_each_row(&self, mut read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let marks = DecimalMarks {
            separator: self.separator,
            shown: Cell::default(),
            doubts: Default::default(),
        };
        let (mut reader, mut record) = (reader(self.text, self.separator), StringRecord::new());
        let (mut counted, mut line) = (0, self.lines_before + 1);
        while reader.read_record(&mut record).map_err(Error::new)? {
            // The parser places a record before the blank lines that lead up to it.
            let start = record.position().map_or(0, |position| position.byte() as usize);
            let start = self.text.len() - self.text[start..].trim_start_matches(['\r', '\n']).len();
            line += self.text[counted..start].matches('\n').count();
            counted = start;
            let width = (0..record.len())
                .rfind(|&cell| !record[cell].trim().is_empty())
                .map_or(0, |last| last + 1);
            if start == 0 || width == 0 {
                continue;
            }
            if width > self.titles.len() {
                let hint = if self.separator == b',' {
                    "; a decimal comma needs semicolons between the cells"
                } else {
                    ""
                };
                return Err(error!(
                    "this row has {width} cells, but the header has {}{hint}",
                    self.titles.len()
                )
                .on_line(line));
            }
            read(&Row { record: &record, line, marks: &marks })
                .map_err(|error| Error { line: error.line.or(Some(line)), ..error })?;
        }
        marks.settle()
    }
}

impl Row<'_> {
    /// A cell, which may be empty.
    pub fn cell(&self, column: Column) -> &str {
        let cell = trimmed(self.record.get(column.position).unwrap_or_default());
        // Results guard text that a spreadsheet would take for a formula in this way.
        cell.strip_prefix('\'')
            .filter(|rest| rest.starts_with(['=', '+', '-', '@']))
            .unwrap_or(cell)
    }

    pub fn text(&self, column: Column) -> Result<&str> {
        match self.cell(column) {
            "" => Err(error!("{} is empty", column.name)),
            cell if cell.contains(char::REPLACEMENT_CHARACTER) => {
                Err(error!("{} is not UTF-8; save the file as UTF-8", column.name))
            }
            cell => Ok(cell),
        }
    }

    /// A finite number, which may have a decimal comma or be a percentage.
    pub fn number(&self, column: Column) -> Result<f64> {
        let cell = self.cell(column);
        let (digits, divisor) =
            cell.strip_suffix('%').map_or((cell, 1.0), |digits| (digits.trim_end(), 100.0));
        self.marks.note(column.name, digits, self.line);
        let value = match digits.contains(',') && !digits.contains('.') {
            true => fast_float2::parse(digits.replace(',', "."))
                .map_err(|_| unexpected(column.name, "a number", cell)),
            false => number(column.name, digits),
        }?;
        if value.is_finite() {
            Ok(value / divisor)
        } else {
            Err(unexpected(column.name, "a finite number", cell))
        }
    }

    pub fn whole_number(&self, column: Column) -> Result<u64> {
        whole_number(column.name, self.cell(column))
    }

    /// A node, whose number a spreadsheet may have written as `12.0`.
    pub fn node(&self, column: Column, network: &Network) -> Result<NodeId> {
        network.node(self.text(column)?).or_else(|error| {
            self.whole_number(column)
                .ok()
                .and_then(|id| network.find_node(&id.to_string()))
                .ok_or(error)
        })
    }
}

impl DecimalMarks {
    fn note(&self, name: &str, digits: &str, line: usize) {
        let Some((whole, rest)) = digits.trim_start_matches(['-', '+']).split_once([',', '.'])
        else {
            return;
        };
        let mark = usize::from(!digits.contains(','));
        let could_group = (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && rest.bytes().all(|byte| byte.is_ascii_digit());
        if could_group {
            let doubt = || {
                error!("{name} is {digits:?}, which could be thousands or a decimal; write numbers without thousands separators and with one decimal mark").on_line(line)
            };
            self.doubts[mark].set(self.doubts[mark].take().or_else(|| Some(doubt())));
        } else {
            let mut shown = self.shown.get();
            shown[mark] = true;
            self.shown.set(shown);
        }
    }

    /// Fails if a mark was read as a decimal one and the file does not bear that out.
    fn settle(self) -> Result<()> {
        let [has_comma, has_point] = self.shown.get();
        let [comma, point] = self.doubts.map(Cell::into_inner);
        let comma_is_decimal =
            !has_point && (has_comma || (self.separator == b';' && point.is_none()));
        comma.filter(|_| !comma_is_decimal).or(point.filter(|_| has_comma)).map_or(Ok(()), Err)
    }
}
