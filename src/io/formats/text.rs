//! Files as text, and the numbers in them.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;

use crate::support::error::{Error, Result, error};

/// The largest input file, in bytes.
const FILE_LIMIT: u64 = 4 << 30;
/// Files are unzipped in steps of so many bytes. A step that is all blank is refused.
const STEP: u64 = 4 << 20;
/// How much of a bad value an error repeats.
const QUOTE_LIMIT: usize = 40;

pub fn unreadable(path: &Path, cause: std::io::Error) -> Error {
    error!(Io: "cannot read the file: {cause}").in_file(path)
}

/// A file's name in lower case, without any `.gz` or `.bz2`.
pub fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").or(name.strip_suffix(".bz2")).unwrap_or(&name).into()
}

/// In lower case, and before any `.gz` or `.bz2`.
pub fn extension(path: &Path) -> String {
    plain_name(path).rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.into())
}

/// What a network or a scenario is called, after its file.
pub fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let endings =
        ".gz .bz2 .pbf .osm .xml .net .tntp .toml .csv .xlsx .graphml .geojson .shp .gpkg _net";
    let stem = endings
        .split(' ')
        .fold(name.as_ref(), |name, ending| name.strip_suffix(ending).unwrap_or(name));
    if stem.is_empty() { "network" } else { stem }.into()
}

/// The file in a folder with the first of these names, in any letter case, zipped or not.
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

/// The CSV file of a table such as `link`, whose name may also be the plural.
pub fn table_in(folder: &Path, table: &str) -> Option<PathBuf> {
    find_file(folder, &[format!("{table}.csv"), format!("{table}s.csv")])
}

/// A file's bytes, unzipped if its name ends in `.gz` or `.bz2`.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    let file = File::open(path).map_err(|cause| unreadable(path, cause))?;
    Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gz") => Box::new(MultiGzDecoder::new(file)),
        Some("bz2") => Box::new(MultiBzDecoder::new(file)),
        _ => Box::new(file),
    })
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let size = path.metadata().map_err(|cause| unreadable(path, cause))?.len();
    let (mut file, mut bytes) = (open(path)?, Vec::new());
    while size.max(bytes.len() as u64) <= FILE_LIMIT {
        let start = bytes.len();
        bytes.reserve((size as usize + 1).saturating_sub(start));
        let count = file.by_ref().take(STEP).read_to_end(&mut bytes);
        if (count.map_err(|cause| unreadable(path, cause))? as u64) < STEP {
            return Ok(bytes);
        }
        if bytes.len() as u64 > size && bytes[start..].trim_ascii_start().is_empty() {
            let cause = error!(Limit: "unzipped, it passes the limit of {} MiB of blank space in a row", STEP >> 20);
            return Err(cause.in_file(path));
        }
    }
    Err(error!(Limit: "the file passes the limit of {} GiB", FILE_LIMIT >> 30).in_file(path))
}

/// The start of a file, from which its format can be told.
pub fn read_start(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open(path)?.take(1 << 16).read_to_end(&mut bytes).map_err(|cause| unreadable(path, cause))?;
    Ok(decoded(&bytes).into_owned())
}

fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    // Spreadsheets on the Mac can end lines with a carriage return alone.
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

/// Runs `parse` on a file's text, and names the file in any error.
pub fn parse_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let bytes = read_bytes(path)?;
    // DOS programs end their files with this mark.
    parse(decoded(&bytes).trim_end_matches('\u{1a}')).map_err(|error| error.in_file(path))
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

/// The seconds since midnight of a time such as `07:15` or `07:15:30`.
pub fn clock(text: &str) -> Option<f64> {
    let parts: Vec<u8> = text.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let seconds = parts.iter().zip([3600.0, 60.0, 1.0]).map(|(&part, size)| f64::from(part) * size);
    ((2..=3).contains(&parts.len()) && parts[1..].iter().all(|&part| part < 60))
        .then(|| seconds.sum())
}
