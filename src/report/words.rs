//! Figures as a reader would say them, for the terminal and the report alike.

use std::fmt;

use serde::Serialize;

use crate::study::summary::Interval;

/// A sentence or a part of one, in which some figures stand out.
#[derive(Debug, Clone, Default)]
pub struct Text {
    /// Each piece, and whether it stands out.
    pub pieces: Vec<(String, bool)>,
}

/// Joins strings, texts and optional ones into one [`Text`].
macro_rules! text {
    ($($part:expr),* $(,)?) => {
        $crate::report::words::Text {
            pieces: [$($crate::report::words::Text::from($part).pieces),*].concat(),
        }
    };
}
pub(crate) use text;

pub fn bold(words: impl Into<String>) -> Text {
    Text { pieces: vec![(words.into(), true)] }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        Self { pieces: vec![(words, false)] }
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl<T: Into<Text>> From<Option<T>> for Text {
    fn from(part: Option<T>) -> Self {
        part.map(Into::into).unwrap_or_default()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces.iter().try_for_each(|(words, _)| f.write_str(words))
    }
}

/// A table of text.
#[derive(Debug, Clone)]
pub struct Listing {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// A column's heading, and how to fill it for a row.
pub type ListedColumn<'a, R> = (String, Box<dyn Fn(&R) -> Option<String> + 'a>);

pub fn column<'a, R>(
    heading: impl Into<String>,
    cell: impl Fn(&R) -> Option<String> + 'a,
) -> ListedColumn<'a, R> {
    (heading.into(), Box::new(cell))
}

impl Listing {
    /// Leaves out the columns that no row fills.
    pub fn new<R>(rows: &[R], mut columns: Vec<ListedColumn<R>>) -> Self {
        columns.retain(|(_, cell)| rows.iter().any(|row| cell(row).is_some()));
        let cells = |row| columns.iter().map(|(_, cell)| cell(row).unwrap_or_default()).collect();
        let rows = rows.iter().map(cells).collect();
        Self { rows, headings: columns.into_iter().map(|(heading, _)| heading).collect() }
    }
}

/// A unit that costs are shown in.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Unit {
    pub name: &'static str,
    /// How many of it make one of the network's own.
    factor: f64,
}

impl Unit {
    /// A cost of the network's, in this unit.
    pub fn of(self, cost: f64) -> f64 {
        cost * self.factor
    }

    pub fn number(self, cost: f64) -> String {
        amount(self.of(cost))
    }

    pub fn say(self, cost: f64) -> String {
        format!("{} {}", self.number(cost), self.name)
    }

    /// An interval's two ends, if it has two that differ.
    pub fn ends(self, interval: Interval) -> Option<String> {
        ends(interval.low, interval.high, |end| self.number(end))
    }
}

/// The units for one trip's cost, for a change in it, and for many trips' cost.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct CostUnits {
    pub trip: Unit,
    pub change: Unit,
    pub total: Unit,
}

impl CostUnits {
    /// From the seconds in the network's unit of time, if that is known.
    pub fn new(seconds: Option<f64>) -> Self {
        let unit = |name, size: f64| match seconds {
            Some(seconds) => Unit { name, factor: seconds / size },
            None => Unit { name: "units", factor: 1.0 },
        };
        Self {
            trip: unit("minutes", 60.0),
            change: unit("seconds", 1.0),
            total: unit("vehicle-hours", 3600.0),
        }
    }
}

/// "Low to high", if both are known and they read differently.
pub fn ends(low: Option<f64>, high: Option<f64>, say: impl Fn(f64) -> String) -> Option<String> {
    let (low, high) = (say(low?), say(high?));
    (low != high).then(|| format!("{low} to {high}"))
}

/// A number to four digits, or to the unit if it has more, with its thousands apart.
pub fn amount(value: f64) -> String {
    let (size, sign) = (value.abs(), if value < 0.0 { "−" } else { "" });
    if size != 0.0 && !(1e-3..1e15).contains(&size) {
        return format!("{sign}{size:.1e}");
    }
    let decimals = (3.0 - size.log10().floor()).clamp(0.0, 6.0) as usize;
    let text = format!("{size:.decimals$}");
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{sign}{}.{}", groups.join(","), fraction.trim_end_matches('0'))
        .trim_end_matches('.')
        .into()
}

pub fn percent(fraction: f64) -> String {
    let decimals = if (5e-5..0.01).contains(&fraction.abs()) { 2 } else { 1 };
    let text = format!("{:.decimals$}", 100.0 * fraction.abs());
    let sign = if fraction < 0.0 && text != "0.0" { "−" } else { "" };
    format!("{sign}{}%", text.trim_end_matches(".0"))
}

/// A number of things, whose name takes an s unless there is one.
pub fn counted(count: f64, thing: &str) -> String {
    format!("{} {thing}{}", amount(count), if count == 1.0 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_rounded_and_grouped() {
        let shown = [7480225.3, -1234.56, 20.5, 0.0, 0.012346, 3e-11].map(amount);
        assert_eq!(shown, ["7,480,225", "−1,235", "20.5", "0", "0.01235", "3.0e-11"]);
        assert_eq!([0.1, -0.256, 0.0042, -1e-9].map(percent), ["10%", "−25.6%", "0.42%", "0%"]);
    }
}
