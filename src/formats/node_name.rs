//! A node's name as TOML files write it.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::network::{Network, NodeId};

/// A node's name, with or without quotes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a node's name must be a quoted word or a whole number")]
pub enum NodeName {
    /// In quotes.
    Word(String),
    /// Without.
    Number(i64),
}

impl NodeName {
    pub(crate) fn text(&self) -> String {
        match self {
            Self::Word(word) => word.trim().to_owned(),
            Self::Number(number) => number.to_string(),
        }
    }

    pub(crate) fn find(&self, network: &Network) -> Result<NodeId> {
        network.node(&self.text())
    }
}
