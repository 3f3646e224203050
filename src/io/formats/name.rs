//! The name of a node or a link, as TOML files write it.

use serde::{Deserialize, Serialize};

use crate::model::network::{Network, NodeId};
use crate::support::error::Result;

/// A name, with or without quotes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a name must be a quoted word or a whole number")]
pub enum Name {
    /// In quotes.
    Word(String),
    /// Without.
    Number(i64),
}

impl Name {
    pub(crate) fn text(&self) -> String {
        match self {
            Self::Word(word) => word.trim().to_owned(),
            Self::Number(number) => number.to_string(),
        }
    }

    pub(crate) fn find(&self, network: &Network) -> Result<NodeId> {
        network.place_named(&self.text())
    }
}
