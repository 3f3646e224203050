//! The name of a node or a link, as TOML files write it.

use serde::{Deserialize, Serialize};

use crate::model::network::{LinkId, Network, NodeId};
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

    /// The links with these ids, each once, in the network's order.
    pub(crate) fn links(names: &[Self], network: &Network) -> Result<Vec<LinkId>> {
        let mut links =
            names.iter().map(|name| network.link(&name.text())).collect::<Result<Vec<_>>>()?;
        links.sort_unstable();
        links.dedup();
        Ok(links)
    }

    pub(crate) fn find(&self, network: &Network) -> Result<NodeId> {
        network.place_named(&self.text())
    }
}
