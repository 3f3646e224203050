//! The turns that routes may make, as a graph whose vertices are links.

use petgraph::visit::EdgeRef;

use crate::model::network::{LinkId, Network, NodeId};

/// The exit of a vehicle whose trip ends at the head of its link.
pub(super) const ARRIVAL: usize = 0;

/// A way on from a vertex.
#[derive(Debug, Clone, Copy)]
pub(super) struct Turn {
    pub to: u32,
    /// Which of the link's exits it takes.
    pub exit: u32,
}

/// Where a route may go from each link. It honours bans, and zones that cannot be passed. A trip
/// makes a U-turn only if it has no other way to its destination.
///
/// A vertex is a link that has just been entered. The links come first, in order. Then comes a
/// vertex for each way of being two or more links into a longer ban.
#[derive(Debug)]
pub struct TurnGraph {
    /// Per vertex.
    links: Vec<LinkId>,
    /// Vertex after vertex. Per vertex, where its turns begin, where its U-turns do, and their end.
    turns: Vec<Turn>,
    spans: Vec<[u32; 3]>,
    /// Per node, the vertices where its trips start, and those where trips to it end.
    starts: Vec<Vec<u32>>,
    ends: Vec<Vec<u32>>,
    /// Per link, its number among the exits of the links before it, and its own number of exits.
    exit_onto: Vec<u32>,
    exit_counts: Vec<u32>,
    has_bans: bool,
}

impl TurnGraph {
    /// The turns of a network.
    pub fn new(network: &Network) -> Self {
        let (graph, bans) = (network.graph(), network.bans());
        let (mut starts, mut exit_onto) =
            (vec![Vec::new(); network.node_count()], Vec::with_capacity(network.link_count()));
        for link in graph.edge_references() {
            let leaving = &mut starts[link.source().index()];
            leaving.push(link.id().index() as u32);
            exit_onto.push(if graph[link.source()].passable { leaving.len() as u32 } else { 0 });
        }
        let onward = |link: LinkId| {
            let head = network.ends(link).1;
            if graph[head].passable { &starts[head.index()][..] } else { &[] }
        };

        let mut vertices: Vec<_> =
            graph.edge_indices().map(|link| (link, bans.after(None, link).flatten())).collect();
        let mut vertex_of_state = Vec::with_capacity(bans.states().len());
        for (state, driven) in bans.states().iter().enumerate() {
            vertex_of_state.push(if driven.len() > 1 { vertices.len() } else { driven[0].index() });
            vertices.extend(driven[1..].last().map(|&link| (link, Some(state))));
        }

        let (mut turns, mut spans) = (Vec::new(), Vec::new());
        let mut ends = vec![Vec::new(); network.node_count()];
        for (vertex, &(link, state)) in vertices.iter().enumerate() {
            let (tail, head) = network.ends(link);
            let allowed = onward(link).iter().filter_map(|&next| {
                let next = next as usize;
                let to = bans.after(state, LinkId::new(next))?.map_or(next, |s| vertex_of_state[s]);
                Some(Turn { to: to as u32, exit: exit_onto[next] })
            });
            let (forward, back): (Vec<_>, Vec<_>) =
                allowed.partition(|turn| network.ends(vertices[turn.to as usize].0).1 != tail);
            let lengths = [0, forward.len(), forward.len() + back.len()];
            spans.push(lengths.map(|length| (turns.len() + length) as u32));
            turns.extend(forward.into_iter().chain(back));
            ends[head.index()].push(vertex as u32);
        }
        Self {
            links: vertices.iter().map(|vertex| vertex.0).collect(),
            exit_counts: graph.edge_indices().map(|link| 1 + onward(link).len() as u32).collect(),
            has_bans: !bans.sequences().is_empty(),
            turns,
            spans,
            starts,
            ends,
            exit_onto,
        }
    }

    pub(super) fn vertex_count(&self) -> usize {
        self.links.len()
    }

    pub(super) fn link_count(&self) -> usize {
        self.exit_onto.len()
    }

    #[inline(always)]
    pub(super) fn link(&self, vertex: u32) -> LinkId {
        self.links[vertex as usize]
    }

    #[inline(always)]
    pub(super) fn turns(&self, vertex: u32, with_u_turns: bool) -> &[Turn] {
        let [first, u_turns, end] = self.spans[vertex as usize];
        &self.turns[first as usize..if with_u_turns { end } else { u_turns } as usize]
    }

    pub(super) fn starts(&self, origin: NodeId) -> &[u32] {
        &self.starts[origin.index()]
    }

    pub(super) fn ends(&self, destination: NodeId) -> &[u32] {
        &self.ends[destination.index()]
    }

    /// The exit that leads onto `next`, or the arrival if there is none.
    #[inline(always)]
    pub(super) fn exit(&self, next: Option<LinkId>) -> usize {
        next.map_or(ARRIVAL, |next| self.exit_onto[next.index()] as usize)
    }

    pub(super) fn exit_count(&self, link: usize) -> usize {
        self.exit_counts[link] as usize
    }

    /// Says of a destination whether it cannot be reached over open links without a U-turn. Where
    /// nothing is banned, a U-turn never helps.
    pub(super) fn needs_u_turn(
        &self,
        origin: NodeId,
        is_open: impl Fn(LinkId) -> bool,
    ) -> impl Fn(NodeId) -> bool {
        let mut is_reached = vec![false; if self.has_bans { self.vertex_count() } else { 0 }];
        let mut frontier = if self.has_bans { self.starts(origin).to_vec() } else { Vec::new() };
        while let Some(vertex) = frontier.pop() {
            if !is_reached[vertex as usize] && is_open(self.link(vertex)) {
                is_reached[vertex as usize] = true;
                frontier.extend(self.turns(vertex, false).iter().map(|turn| turn.to));
            }
        }
        move |destination| {
            self.has_bans && !self.ends(destination).iter().any(|&end| is_reached[end as usize])
        }
    }
}
