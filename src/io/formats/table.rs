//! CSV files as people and spreadsheets save them.
//!
//! The header is the first row that names the wanted columns, in any letter case and under commas,
//! semicolons or tabs. Cells are trimmed, and blank rows are passed over.

use std::cell::Cell;

use csv::{ReaderBuilder, StringRecord};

use super::text::{number, unexpected, whole_number};
use crate::model::network::{Network, NodeId};
use crate::support::error::{Error, Result, error, non_negative};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many rows of titles and notes may come before the header.
const PREAMBLE_LIMIT: usize = 50;

pub struct Table<'a> {
    /// The text from the header on.
    text: &'a str,
    /// How many lines come before that.
    lines_before: usize,
    separator: u8,
    header: StringRecord,
    /// The header's cells in lower case, with underscores for spaces.
    titles: Vec<String>,
}

/// A column that the header names.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Column<'a> {
    pub position: usize,
    pub name: &'a str,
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

pub fn normalised(title: &str) -> String {
    trimmed(title).to_lowercase().replace([' ', '-'], "_")
}

/// A cell without padding, or the quotes that padding hid from the parser.
fn trimmed(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

impl<'a> Table<'a> {
    /// The text read as a table from each of its first lines, under each separator.
    fn candidates(text: &'a str) -> impl Iterator<Item = Self> {
        let starts = text
            .split_inclusive('\n')
            .scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
        starts.enumerate().take(PREAMBLE_LIMIT).flat_map(move |(lines_before, (start, line))| {
            SEPARATORS.into_iter().filter_map(move |separator| {
                let header = reader(line, separator).records().next()?.ok()?;
                let titles = header.iter().map(normalised).collect();
                Some(Self { text: &text[start..], lines_before, separator, header, titles })
            })
        })
    }

    /// A table whose header lists the names that its rows begin with.
    pub fn square(text: &'a str) -> Option<Self> {
        Self::candidates(text).find(|table| {
            let side = table.first_used();
            let label = table
                .first_row()
                .and_then(|row| row.get(side).map(|cell| normalised(without_zeros(trimmed(cell)))));
            table.titles.len() > side + 2
                && table.titles[side + 1..].iter().any(|title| {
                    !title.is_empty() && Some(without_zeros(title)) == label.as_deref()
                })
        })
    }

    fn first_row(&self) -> Option<StringRecord> {
        reader(self.text, self.separator)
            .into_records()
            .skip(1)
            .take(PREAMBLE_LIMIT)
            .flatten()
            .find(|row| row.iter().any(|cell| !cell.trim().is_empty()))
    }

    /// The first column in which the first row has anything.
    pub fn first_used(&self) -> usize {
        self.first_row()
            .and_then(|row| row.iter().position(|cell| !cell.trim().is_empty()))
            .unwrap_or(0)
    }

    pub fn header_line(&self) -> usize {
        self.lines_before + 1
    }

    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.titles.iter().enumerate().map(|(position, name)| Column { position, name })
    }

    /// A column's title, as the id of something.
    pub fn title(&self, column: Column) -> &str {
        without_zeros(trimmed(&self.header[column.position]))
    }

    /// `required` gives, for each column that must be there, the names it may go by.
    pub fn new(text: &'a str, required: &[&[&str]]) -> Result<Self> {
        let has = |titles: &[String], names: &[&str]| {
            titles.iter().any(|title| names.contains(&title.as_str()))
        };
        let mut closest: Option<(usize, Self)> = None;
        for table in Self::candidates(text) {
            let found = required.iter().filter(|names| has(&table.titles, names)).count();
            if found == required.len() {
                return Ok(table);
            }
            if found > closest.as_ref().map_or(0, |closest| closest.0) {
                closest = Some((found, table));
            }
        }
        let list = |columns: &mut dyn Iterator<Item = &&[&str]>| {
            columns.map(|names| names[0]).collect::<Vec<_>>().join(", ")
        };
        Err(match closest {
            Some((_, table)) => {
                let missing = list(&mut required.iter().filter(|names| !has(&table.titles, names)));
                error!("the header lacks the column {missing}").on_line(table.header_line())
            }
            None => {
                error!("found no header with the columns {}", list(&mut required.iter())).on_line(1)
            }
        })
    }

    /// The column that goes by one of these names.
    pub fn optional(&self, names: &[&str]) -> Result<Option<Column<'_>>> {
        let named =
            |name: &&str| self.columns().filter(|column| column.name == *name).collect::<Vec<_>>();
        match names.iter().map(named).find(|columns| !columns.is_empty()).as_deref() {
            Some([first, _, ..]) => {
                Err(error!("two columns are named {}", first.name).on_line(self.header_line()))
            }
            found => Ok(found.map(|columns| columns[0])),
        }
    }

    pub fn column(&self, names: &[&str]) -> Result<Column<'_>> {
        self.optional(names)?.ok_or_else(|| {
            error!("the header lacks the column {}", names[0]).on_line(self.header_line())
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
        let (mut counted, mut line) = (0, self.header_line());
        let mut last_width = 0;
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
            let is_last =
                reader.position().byte() as usize == self.text.len() && !self.text.ends_with('\n');
            if is_last && record.len() < last_width && last_width == self.titles.len() {
                return Err(error!(
                    "the last row has only {} of {last_width} cells; is the file truncated?",
                    record.len()
                )
                .on_line(line));
            }
            last_width = record.len();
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

    /// The id of a node, a zone or a link.
    pub fn id(&self, column: Column) -> Result<&str> {
        self.text(column).map(without_zeros)
    }

    /// The column, if the table has it and this row gives it a value.
    pub fn given<'c>(&self, column: Option<Column<'c>>) -> Option<Column<'c>> {
        column.filter(|&column| !["", "NaN", "nan", "NULL", "null"].contains(&self.cell(column)))
    }

    pub fn check_reaches(&self, column: Column) -> Result<()> {
        self.record
            .get(column.position)
            .map(drop)
            .ok_or_else(|| error!("this row is shorter than the header"))
    }

    /// A finite number, which may have a decimal comma or be a percentage.
    pub fn number(&self, column: Column) -> Result<f64> {
        self.marks.note(column.name, self.cell(column), self.line);
        self.coordinate(column)
    }

    /// A number that nobody writes with a thousands separator.
    pub fn coordinate(&self, column: Column) -> Result<f64> {
        let cell = self.cell(column);
        let (digits, divisor) =
            cell.strip_suffix('%').map_or((cell, 1.0), |digits| (digits.trim_end(), 100.0));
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

    /// A number of zero or more, if one is given.
    pub fn amount(&self, column: Option<Column>) -> Result<Option<f64>> {
        self.given(column).map(|column| non_negative(column.name, self.number(column)?)).transpose()
    }

    pub fn whole_number(&self, column: Column) -> Result<u64> {
        whole_number(column.name, self.cell(column))
    }

    /// An end of trips.
    pub fn node(&self, column: Column, network: &Network) -> Result<NodeId> {
        network.place_named(self.id(column)?)
    }
}

/// Spreadsheets and data frames write the id 12 as `12.0`.
fn without_zeros(id: &str) -> &str {
    let whole = id.trim_end_matches('0').strip_suffix(['.', ',']);
    whole.filter(|whole| whole.parse::<i64>().is_ok() && id.len() <= whole.len() + 3).unwrap_or(id)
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
        let point_is_decimal = !has_comma && (has_point || self.separator != b';');
        comma
            .filter(|_| !comma_is_decimal)
            .or(point.filter(|_| !point_is_decimal))
            .map_or(Ok(()), Err)
    }
}
