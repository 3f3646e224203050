//! Rows of cells, before any of them is known to be the header.

use csv::{ReaderBuilder, StringRecord};

use crate::support::error::{Error, Result, error};

/// The longest line of a table, in bytes.
const LINE_LIMIT: usize = 16 << 20;

#[derive(Clone, Copy)]
pub enum Sheet<'a> {
    Text(&'a str),
    Records(&'a Records),
}

/// The cells of a worksheet, or the attributes of a GIS layer below their names.
#[derive(Default)]
pub struct Records {
    pub name: String,
    /// Each with its number: a worksheet's row, or a layer's feature.
    pub rows: Vec<(usize, StringRecord)>,
    pub is_layer: bool,
}

impl<'a> Sheet<'a> {
    pub fn of_text(text: &'a str) -> Result<Self> {
        if text.as_bytes().chunks_exact(LINE_LIMIT).any(|chunk| !chunk.contains(&b'\n')) {
            return Err(error!(Limit: "a line passes the limit of {} MiB", LINE_LIMIT >> 20));
        }
        Ok(Self::Text(text))
    }
}

/// Reads delimited text row by row. With a space for a separator, a run of them counts as one.
pub struct Delimited<'a> {
    reader: csv::Reader<&'a [u8]>,
    text: &'a str,
    separator: u8,
    /// The byte that the last row started at, and its line, from 0.
    start: usize,
    line: usize,
}

impl<'a> Delimited<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(text.as_bytes()), text, separator, start: 0, line: 0 }
    }

    /// Fills `record` with the next row, and returns its line, from 0.
    #[inline]
    pub fn next(&mut self, record: &mut StringRecord) -> Result<Option<usize>> {
        if !self.reader.read_record(record).map_err(Error::new)? {
            return Ok(None);
        }
        // The parser places a record before the blank lines that lead up to it.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = self.text.len() - self.text[start..].trim_start_matches(['\r', '\n']).len();
        let passed = &self.text.as_bytes()[self.start..start];
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        self.start = start;
        if self.separator == b' ' {
            *record = record.iter().filter(|cell| !cell.is_empty()).collect();
        }
        Ok(Some(self.line))
    }

    /// Whether the last row ran to the end of the text with no line break.
    pub fn ended_abruptly(&self) -> bool {
        self.reader.position().byte() as usize == self.text.len() && !self.text.ends_with('\n')
    }
}
