//! An order of nodes and links that does not depend on the order of the input's rows.
//!
//! Whatever must pick among equals or take things in turn follows it. The same network then gives
//! the same results however its files are sorted. Random draws do not follow it, as a stored seed
//! must keep its meaning.

use crate::model::delay::DelayFunction;
use crate::model::demand::Demand;
use crate::model::network::{LinkId, Network, NodeId};

#[derive(Debug)]
pub struct CanonicalOrder {
    /// Per node, its place by name. Shorter names come first, so that numbers are in order.
    pub node_places: Vec<u32>,
    /// The links by their ends, and parallel ones by their costs.
    pub links: Vec<LinkId>,
    /// Per link, its place in that list. The dummy links follow, by rising penalty.
    pub link_places: Vec<u32>,
}

impl CanonicalOrder {
    /// The order of the input itself, where no other is needed.
    pub fn of_input(network: &Network) -> Self {
        let rising = |count: usize| (0..count as u32).collect();
        Self {
            node_places: rising(network.node_count()),
            links: network.graph().edge_indices().collect(),
            link_places: rising(network.dummy_links().total()),
        }
    }

    pub fn new(network: &Network) -> Self {
        let graph = network.graph();
        let mut nodes: Vec<NodeId> = graph.node_indices().collect();
        nodes.sort_by_cached_key(|&node| (network.name(node).len(), network.name(node)));
        let node_places = places(nodes.iter().map(|node| node.index()));
        let ends = |link: LinkId| {
            let (tail, head) = network.ends(link);
            [tail, head].map(|end| node_places[end.index()])
        };
        // None of these is negative, so their bits sort as they do.
        let costs = |link: LinkId| {
            let [empty, busy] = [0.0, 1000.0].map(|flow| graph[link].delay.at(flow).value);
            [empty, busy, graph[link].toll, graph[link].length].map(f64::to_bits)
        };
        let mut links: Vec<LinkId> = graph.edge_indices().collect();
        links.sort_by_cached_key(|&link| ends(link));
        for parallel in links.chunk_by_mut(|&a, &b| ends(a) == ends(b)) {
            parallel.sort_by_key(|&link| costs(link));
        }
        let mut link_places = places(links.iter().map(|link| link.index()));
        link_places.extend(links.len() as u32..network.dummy_links().total() as u32);
        Self { link_places, links, node_places }
    }

    /// The order of a list of so many links. Any past the network's own stay where they are.
    pub fn of_links(&self, count: usize) -> Permutation {
        let own = self.links.iter().map(|link| link.index());
        Permutation { old_places: own.chain(self.links.len()..count).collect() }
    }

    /// Each class's pairs by their origins and then their destinations.
    pub fn of_pairs(&self, demand: &Demand) -> Permutation {
        let mut old_places: Vec<_> = (0..demand.pairs().len()).collect();
        old_places.sort_by_key(|&index| {
            let (pair, class) =
                (demand.pairs()[index], demand.classes().partition_point(|own| own.1.end <= index));
            (class, [pair.origin, pair.destination].map(|end| self.node_places[end.index()]))
        });
        Permutation { old_places }
    }
}

/// A new order for a list.
pub struct Permutation {
    old_places: Vec<usize>,
}

impl Permutation {
    /// Per new place, the old one.
    pub fn old_places(&self) -> &[usize] {
        &self.old_places
    }

    pub fn is_identity(&self) -> bool {
        self.old_places.is_sorted()
    }

    pub fn apply<T: Copy>(&self, list: &[T]) -> Vec<T> {
        self.old_places.iter().map(|&old| list[old]).collect()
    }

    pub fn inverse(&self) -> Self {
        let new_places = places(self.old_places.iter().copied());
        Self { old_places: new_places.into_iter().map(|place| place as usize).collect() }
    }

    /// Gives each link's new number, if it is an order of links.
    pub fn new_link(&self) -> impl Fn(LinkId) -> LinkId + use<> {
        let inverse = self.inverse();
        move |link| LinkId::new(inverse.old_places[link.index()])
    }
}

/// Per number, its place in a list that has each number once.
fn places(list: impl ExactSizeIterator<Item = usize>) -> Vec<u32> {
    let mut places = vec![0; list.len()];
    (0..).zip(list).for_each(|(place, number)| places[number] = place);
    places
}
