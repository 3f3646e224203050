//! The values on a line.

/// A line without its comment.
pub fn uncommented(line: &str) -> &str {
    line.split_once('~').map_or(line, |(data, _)| data)
}

/// The values of a row.
pub fn fields(line: &str) -> impl Iterator<Item = &str> {
    uncommented(line)
        .split(|c: char| c.is_whitespace() || c == ';')
        .filter(|field| !field.is_empty())
}
