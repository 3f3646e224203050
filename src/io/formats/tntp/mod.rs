//! The text files of the Transportation Networks for Research collection.
//!
//! A file opens with `<TAG> value` lines. `~` starts a comment, and `;` ends a row or a cell.

mod columns;
mod fields;
mod header;
mod links;
mod nodes;
mod trips;

use std::path::Path;

pub use links::read_links;
pub use nodes::read_positions;
pub use trips::read_trips;

/// The names that another part of the model, such as `trips`, may have beside `X_net.tntp`.
pub fn sibling_names(network: &Path, part: &str) -> Vec<String> {
    let name = network.file_name().unwrap_or_default().to_string_lossy();
    let Some(cut) = name.to_ascii_lowercase().rfind("_net") else { return Vec::new() };
    let rest = &name[cut + "_net".len()..];
    let rest = rest.strip_prefix("work").unwrap_or(rest);
    [rest, &format!("s{rest}"), "s.geojson"]
        .map(|ending| format!("{}_{part}{ending}", &name[..cut]))
        .into()
}
