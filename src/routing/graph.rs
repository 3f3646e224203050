//! The graph that searches run on. Rules about where routes may go are built into its shape.

use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::order::CanonicalOrder;
use crate::model::network::{DummyLinks, LinkId, Network};

pub type Vertex = u32;

/// What a route uses by taking an arc: the dummy link of a turn, and then a link. Either may be absent.
#[derive(Debug, Clone, Copy)]
pub struct ArcLinks([LinkId; 2]);

impl ArcLinks {
    pub fn new(dummy: Option<LinkId>, link: Option<LinkId>) -> Self {
        Self([dummy, link].map(|link| link.unwrap_or(LinkId::end())))
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = LinkId> {
        self.0.into_iter().filter(|&link| link != LinkId::end())
    }

    #[inline(always)]
    pub fn cost(self, link_costs: &[f64]) -> f64 {
        let [dummy, link] = self.0.map(|link| link_costs.get(link.index()).copied().unwrap_or(0.0));
        dummy + link
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Arc {
    pub from: Vertex,
    pub to: Vertex,
    pub links: ArcLinks,
}

#[derive(Debug)]
pub struct SearchGraph {
    pub vertex_count: usize,
    pub arcs: Vec<Arc>,
    /// Per node, the vertex where its trips start.
    pub start: Vec<Vertex>,
    /// Per node, the vertex where trips to it end.
    pub end: Vec<Vertex>,
    /// The heads of the two directions of a street, where both are vertices.
    pub twins: Vec<[Vertex; 2]>,
}

impl SearchGraph {
    /// The vertices are the nodes in their `order`, the states of the bans, the heads of the other
    /// links that are followed by a penalty, and last a vertex to arrive at for each node that may
    /// not be passed or that has several vertices. Nothing leaves those last.
    pub fn new(network: &Network, order: &CanonicalOrder, dummies: &DummyLinks) -> Self {
        let (graph, bans) = (network.graph(), network.bans());
        // Per vertex after the nodes, the link that has just been driven and the state of the bans.
        let states = bans.states().iter().enumerate();
        let mut heads: Vec<_> =
            states.map(|(state, links)| (links[links.len() - 1], Some(state))).collect();
        let start: Vec<Vertex> = order.node_places.clone();
        let mut own_heads = vec![None; network.link_count()];
        for &link in order.links.iter().filter(|&&link| !dummies.after(link).is_empty()) {
            if graph[network.ends(link).1].passable && bans.after(None, link) == Some(None) {
                own_heads[link.index()] = Some(heads.len());
                heads.push((link, None));
            }
        }
        let mut needs_end: Vec<_> = graph.node_weights().map(|node| !node.passable).collect();
        heads.iter().for_each(|head| needs_end[network.ends(head.0).1.index()] = true);
        let mut vertex_count = network.node_count() + heads.len();
        let mut end = start.clone();
        let mut arrivals: Vec<_> = (0..start.len()).filter(|&node| needs_end[node]).collect();
        arrivals.sort_by_key(|&node| start[node]);
        for node in arrivals {
            end[node] = vertex_count as Vertex;
            vertex_count += 1;
        }

        // A U-turn brings a route back to a node that it has passed. That is futile if the route
        // could have made any turn there instead, for no more than the U-turn's penalty.
        let mut dearest = vec![None; network.node_count()];
        for link in graph.edge_indices() {
            let most = &mut dearest[network.ends(link).1.index()];
            *most = dummies.after(link).iter().map(|turn| turn[1]).max().max(*most);
        }
        for &(link, _) in &heads[..bans.states().len()] {
            dearest[network.ends(link).1.index()] = Some(LinkId::end());
        }
        let is_futile = &|[from, to]: [LinkId; 2]| {
            let penalty = dummies.between(from, to).filter(|_| network.is_u_turn([from, to]));
            penalty.is_some() && penalty >= dearest[network.ends(to).1.index()]
        };

        let head_vertex = |head: usize| (start.len() + head) as Vertex;
        let from_nodes =
            order.links.iter().map(|&link| (start[network.ends(link).0.index()], None, None, link));
        let from_heads = heads.iter().enumerate().flat_map(|(head, &(last, state))| {
            let onward = graph.edges(network.ends(last).1).map(|link| link.id());
            let onward = onward.filter(move |&link| !is_futile([last, link]));
            onward.map(move |link| (head_vertex(head), state, dummies.between(last, link), link))
        });
        let mut arcs = Vec::with_capacity(network.link_count());
        for (from, state, dummy, link) in from_nodes.chain(from_heads) {
            let Some(next) = bans.after(state, link) else { continue };
            let (node, own) = (network.ends(link).1, own_heads[link.index()]);
            let onward =
                graph[node].passable.then(|| next.or(own).map_or(start[node.index()], head_vertex));
            let arrives = needs_end[node.index()] && (next.is_some() || own.is_none());
            let links = ArcLinks::new(dummy, Some(link));
            let ends = onward.into_iter().chain(arrives.then(|| end[node.index()]));
            arcs.extend(ends.filter(|&to| to != from).map(|to| Arc { from, to, links }));
        }
        // One empty arc from such a head does for a copy of every arc into it.
        arcs.extend(heads.iter().enumerate().skip(bans.states().len()).map(|(head, own)| Arc {
            from: head_vertex(head),
            to: end[network.ends(own.0).1.index()],
            links: ArcLinks::new(None, None),
        }));
        let (mut unpaired, mut twins) = (FxHashMap::default(), Vec::new());
        for (head, &(link, _)) in heads.iter().enumerate().skip(bans.states().len()) {
            let (tail, node) = network.ends(link);
            match unpaired.remove(&(node, tail)) {
                Some(other) => twins.push([other, head].map(head_vertex)),
                None => _ = unpaired.insert((tail, node), head),
            }
        }
        Self { vertex_count, arcs, start, end, twins }
    }
}
