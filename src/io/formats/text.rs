//! Files as text, and the numbers in them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::support::error::{Error, Result, error};

/// The largest input file, in bytes.
const FILE_LIMIT: u64 = 4 << 30;
/// How much of a bad value an error repeats.
const QUOTE_LIMIT: usize = 40;

fn unreadable(path: &Path, cause: std::io::Error) -> Error {
    error!(Io: "cannot read the file: {cause}").in_file(path)
}

/// A file's name in lower case, without any `.gz`.
fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).into()
}

/// In lower case, and before any `.gz`.
pub fn extension(path: &Path) -> String {
    plain_name(path).rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.into())
}

/// What a network or a scenario is called, after its file.
pub fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let endings = [".gz", ".pbf", ".osm", ".xml", ".tntp", ".toml", ".csv", "_net"];
    let stem = endings
        .iter()
        .fold(name.as_ref(), |name, ending| name.strip_suffix(ending).unwrap_or(name));
    if stem.is_empty() { "network" } else { stem }.into()
}

/// The file in a folder with the first of these names, in any letter case, gzipped or not.
pub fn find_file(folder: &Path, names: &[String]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|path| path.is_file()).or_else(|| {
        let mut files: Vec<_> = folder
            .join(".")
            .read_dir()
            .ok()?
            .flatten()
            .map(|entry| folder.join(entry.file_name()))
            .collect();
        files.sort();
        names.iter().find_map(|name| {
            files.iter().find(|file| plain_name(file) == plain_name(name.as_ref())).cloned()
        })
    })
}

/// A file's bytes, unzipped if its name ends in `.gz`.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
    let is_zipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    Ok(if is_zipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let size = path.metadata().map_err(|cause| unreadable(path, cause))?.len();
    let mut bytes = Vec::new();
    if size <= FILE_LIMIT {
        bytes.reserve_exact(size as usize + 1);
        open(path)?
            .take(FILE_LIMIT + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| unreadable(path, cause))?;
    }
    if size.max(bytes.len() as u64) > FILE_LIMIT {
        return Err(
            error!(Limit: "the file passes the limit of {} GiB", FILE_LIMIT >> 30).in_file(path)
        );
    }
    Ok(bytes)
}

/// Runs `parse` on a file's text, and names the file in any error.
pub fn parse_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let bytes = read_bytes(path)?;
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
