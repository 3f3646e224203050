//! Results as named columns.

use serde::{Deserialize, Serialize};

use super::summary::Interval;
use crate::network::NodeId;

/// The values of one column.
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// NaN stands for a blank.
    Numbers(Vec<f64>),
    /// Whole numbers.
    Counts(Vec<u64>),
    /// Nodes, to be shown by name.
    Nodes(Vec<NodeId>),
    /// Text.
    Text(Vec<String>),
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Counts(values) => values.len(),
            Self::Nodes(values) => values.len(),
            Self::Text(values) => values.len(),
        }
    }
}

/// Columns of equal length, in order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// Each with its name.
    pub columns: Vec<(String, Column)>,
}

impl Table {
    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    /// The column of numbers with this name.
    pub fn get(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find_map(|(own, column)| match column {
            Column::Numbers(values) if own == name => Some(&values[..]),
            _ => None,
        })
    }

    fn with(mut self, name: &str, column: Column) -> Self {
        self.columns.push((name.into(), column));
        self
    }

    pub(super) fn numbers<T: Into<Option<f64>>>(
        self,
        name: &str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        self.with(
            name,
            Column::Numbers(
                values.into_iter().map(|value| value.into().unwrap_or(f64::NAN)).collect(),
            ),
        )
    }

    /// Three columns: the means, and their intervals' two ends.
    pub(super) fn intervals(
        self,
        [mean, low, high]: [String; 3],
        intervals: &[Option<Interval>],
    ) -> Self {
        self.numbers(&mean, intervals.iter().map(|interval| Some((*interval)?.mean)))
            .numbers(&low, intervals.iter().map(|interval| (*interval)?.low))
            .numbers(&high, intervals.iter().map(|interval| (*interval)?.high))
    }

    pub(super) fn counts(self, name: &str, values: impl IntoIterator<Item = usize>) -> Self {
        self.with(name, Column::Counts(values.into_iter().map(|value| value as u64).collect()))
    }

    pub(super) fn nodes(self, name: &str, values: impl IntoIterator<Item = NodeId>) -> Self {
        self.with(name, Column::Nodes(values.into_iter().collect()))
    }

    pub(super) fn text<T: Into<String>>(
        self,
        name: &str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        self.with(name, Column::Text(values.into_iter().map(Into::into).collect()))
    }
}

/// A column of numbers in a form that JSON can hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Series(pub String, pub Vec<Option<f64>>);

impl Series {
    pub fn of(table: &Table, name: &str) -> Option<Self> {
        let values =
            table.get(name)?.iter().map(|value| Some(*value).filter(|value| value.is_finite()));
        Some(Self(name.into(), values.collect()))
    }
}
