//! Files as text, and the numbers in them.

use std::path::Path;

use crate::error::{Error, Result, error};

/// The largest input file, in bytes.
const FILE_LIMIT: u64 = 4 << 30;
/// How much of a bad value an error repeats.
const QUOTE_LIMIT: usize = 40;

/// Runs `parse` on a file's text, and names the file in any error.
pub fn parse_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let unreadable = |cause| error!("cannot read the file: {cause}").in_file(path);
    if std::fs::metadata(path).map_err(unreadable)?.len() > FILE_LIMIT {
        return Err(error!("the file passes the limit of {} GiB", FILE_LIMIT >> 30).in_file(path));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    // Spreadsheets on the Mac can end lines with a carriage return alone.
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };
    parse(&text).map_err(|error| error.in_file(path))
}

/// The line, from 1, that a byte of `text` is on.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

#[inline]
pub fn number(name: &str, field: &str) -> Result<f64> {
    fast_float2::parse(field).map_err(|_| unexpected(name, "a number", field))
}

/// A whole number, which spreadsheets and data frames may have written as `12.0`.
#[inline]
pub fn whole_number(name: &str, field: &str) -> Result<u64> {
    let without_zeros = || field.trim_end_matches('0').strip_suffix('.')?.parse().ok();
    (field.parse().ok().or_else(without_zeros))
        .ok_or_else(|| unexpected(name, "a whole number", field))
}

#[cold]
pub fn unexpected(name: &str, expected: &str, field: &str) -> Error {
    if field.is_empty() {
        return error!("{name} is empty");
    }
    let shown: String = field.chars().take(QUOTE_LIMIT).collect();
    let hint = if field.contains(',') && field.replace([',', '.'], "").parse::<i64>().is_ok() {
        "; write numbers with a decimal point and no commas"
    } else {
        ""
    };
    error!("{name} must be {expected}, but is {shown:?}{hint}")
}
