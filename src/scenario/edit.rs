//! `[[edit]]`: changes to the network as it was read.

use serde::{Deserialize, Serialize};

use crate::io::formats::{LinkEntry, Name, NodeEntry};
use crate::model::delay::{Bpr, Delay};
use crate::model::network::{Link, LinkId, Network};
use crate::support::error::{AtKey, Error, Keyed, Result, error, non_negative, positive};

/// One `[[edit]]`. Each field is a key of the file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct EditSection {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Name>,
    pub close: bool,
    pub capacity: Option<f64>,
    pub lanes: Option<f64>,
    pub time: Option<f64>,
    pub toll: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub add_nodes: Vec<NodeEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub add_links: Vec<LinkEntry>,
}

pub(super) fn idle_toll() -> Error {
    error!(
        "a toll has no effect under a toll factor of 0; give the time per unit of toll in network.toll_factor"
    )
}

impl EditSection {
    /// Makes its changes, and returns the links that it closes. `added` counts the links that edits
    /// have added.
    pub(super) fn apply(
        &self,
        network: &mut Network,
        toll_factor: f64,
        added: &mut usize,
    ) -> Keyed<Vec<LinkId>> {
        let changes = [self.capacity, self.lanes, self.time, self.toll].iter().any(Option::is_some);
        let adds = !(self.add_links.is_empty() && self.add_nodes.is_empty());
        if self.links.is_empty() == (self.close || changes) || (self.links.is_empty() && !adds) {
            return Err((
                "",
                error!(
                    "an edit needs add_links, or links and one of close, capacity, lanes, time and toll"
                ),
            ));
        }
        if self.close && changes {
            return Err(("close", error!("a link that is closed can have no other change")));
        }
        if toll_factor == 0.0
            && (self.toll.is_some_and(|toll| toll > 0.0)
                || self.add_links.iter().any(LinkEntry::has_toll))
        {
            return Err(("toll", idle_toll()));
        }
        self.add_nodes.iter().try_for_each(|node| node.add_to(network)).at("add_nodes")?;
        for link in &self.add_links {
            *added += 1;
            let id = network.has_link_ids().then(|| format!("new{added}"));
            link.add_to(network, id).at("add_links")?;
        }
        let links = Name::links(&self.links, network).at("links")?;
        links.iter().try_for_each(|&link| self.change(network.link_mut(link)))?;
        Ok(if self.close { links } else { Vec::new() })
    }

    fn change(&self, link: &mut Link) -> Keyed<()> {
        if let Some(factor) = self.capacity {
            let factor = positive("the capacity factor", factor);
            let factor =
                factor.map_err(|error| error!("{error}; to shut a link, use close = true"));
            factor.and_then(|factor| link.delay.scale_capacity(factor)).at("capacity")?;
        }
        self.lanes.map(|lanes| set_lanes(link, lanes)).transpose().at("lanes")?;
        self.time.map(|factor| scale_time(link, factor)).transpose().at("time")?;
        link.toll = non_negative("the toll", self.toll.unwrap_or(link.toll)).at("toll")?;
        Ok(())
    }
}

/// The capacity changes in proportion.
fn set_lanes(link: &mut Link, lanes: f64) -> Result<()> {
    let unknown =
        || error!("the network does not give this link's lanes; change its capacity by a factor");
    let road = link.road.as_mut().ok_or_else(unknown)?;
    let before = road.lanes.replace(positive("lanes", lanes)?).ok_or_else(unknown)?;
    // The arrows were those of the old lanes.
    road.turn_lanes.clear();
    link.delay.scale_capacity(lanes / before)
}

fn scale_time(link: &mut Link, factor: f64) -> Result<()> {
    let own = link.delay.as_bpr().ok_or_else(|| {
        error!(Unsupported: "only a BPR curve has a free-flow time to change; close the link, and add another")
    })?;
    let time = positive("the time factor", factor)? * own.time();
    link.delay = Delay::Bpr(Bpr::new(time, own.capacity(), own.b(), own.power())?);
    Ok(())
}
