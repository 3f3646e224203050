//! Changes to a network that has been read. Every link that stays keeps its id.

use super::{LaneUse, Link, LinkId, Network};
use crate::support::error::Result;

impl Network {
    pub(crate) fn link_mut(&mut self, link: LinkId) -> &mut Link {
        &mut self.graph[link]
    }

    /// Multiplies every link's capacity.
    pub(crate) fn scale_capacities(&mut self, factor: f64) -> Result<()> {
        self.graph.edge_weights_mut().try_for_each(|link| link.delay.scale_capacity(factor))
    }

    /// Whether links go by ids of their own, and not by their row.
    pub(crate) fn has_link_ids(&self) -> bool {
        !self.links_by_name.is_empty()
    }

    /// Turns row numbers into ids, which then outlast a change in the rows.
    pub(crate) fn fix_link_ids(&mut self) {
        for link in self.graph.edge_indices() {
            let name = self.link_name(link).into_owned();
            self.links_by_name.insert(name.clone(), link);
            self.graph[link].road.get_or_insert_default().id = Some(name);
        }
    }

    /// Removes some links, with their bans, penalties and phases.
    pub(crate) fn remove_links(&mut self, removed: &[LinkId]) -> Result<()> {
        let mut new_ids = vec![Some(LinkId::end()); self.link_count()];
        removed.iter().for_each(|link| new_ids[link.index()] = None);
        new_ids.iter_mut().flatten().enumerate().for_each(|(row, id)| *id = LinkId::new(row));
        self.renumber(|link| new_ids[link.index()])
    }

    /// The same network with its links in another order, and its bans sorted.
    pub(crate) fn renumbered(&self, new_link: impl Fn(LinkId) -> LinkId) -> Self {
        let mut network = self.clone();
        network.renumber(|&link| Some(new_link(link))).expect("its links have been checked");
        network
    }

    /// Moves each link to a new row, or removes it.
    fn renumber(&mut self, renumbered: impl Fn(&LinkId) -> Option<LinkId> + Copy) -> Result<()> {
        self.fix_link_ids();
        let (old, bans) = (self.graph.clone(), std::mem::take(&mut self.bans));
        let rows = self.graph.edge_indices().map(|link| renumbered(&link));
        let edges = rows.zip(old.into_nodes_edges().1);
        let mut edges: Vec<_> = edges.filter_map(|(row, edge)| Some((row?, edge))).collect();
        edges.sort_by_key(|own| own.0);
        self.graph.clear_edges();
        self.links_by_name.clear();
        for (_, edge) in edges {
            let (from, to, mut link) = (edge.source(), edge.target(), edge.weight);
            for lane in link.road.iter_mut().flat_map(|road| &mut road.turn_lanes) {
                if let LaneUse::Onto(links) = lane {
                    *links = links.iter().filter_map(renumbered).collect();
                }
            }
            self.add_link(from, to, link)?;
        }
        self.junctions.renumber(renumbered);
        let sequences = bans.sequences().iter();
        let mut bans: Vec<Vec<_>> =
            sequences.filter_map(|ban| ban.iter().map(renumbered).collect()).collect();
        bans.sort_unstable();
        bans.into_iter().try_for_each(|ban| self.ban(ban))
    }
}
