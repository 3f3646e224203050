//! The text files of the Transportation Networks for Research collection.
//!
//! A file opens with `<TAG> value` lines. `~` starts a comment, and `;` ends a row or a cell.

mod columns;
mod header;
mod links;
mod nodes;
mod trips;

use std::path::{Path, PathBuf};

pub use header::Tags;
pub use links::{Roads, read_links};
pub use nodes::read_positions;
pub use trips::read_trips;

/// The file beside `X_net.tntp` that is named for another part of the model, such as `trips`.
pub fn sibling(network: &Path, part: &str) -> Option<PathBuf> {
    let name = network.file_name()?.to_str()?;
    let cut = name.to_ascii_lowercase().rfind("_net")?;
    let rest = &name[cut + "_net".len()..];
    let rest = rest.strip_prefix("work").unwrap_or(rest);
    Some(network.with_file_name(format!("{}_{part}{rest}", &name[..cut])))
}

/// A line without its comment.
fn uncommented(line: &str) -> &str {
    line.split_once('~').map_or(line, |(data, _)| data)
}

/// The values of a row.
fn fields(line: &str) -> impl Iterator<Item = &str> {
    uncommented(line)
        .split(|c: char| c.is_whitespace() || c == ';')
        .filter(|field| !field.is_empty())
}
