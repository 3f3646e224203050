//! One origin's tied routes, as a spanning tree and the arcs that close a cycle with it.
//!
//! The flow on those *chords* fixes the flow on the tree. Flow on a tree arc can turn negative
//! only where a chord joins, so only such *merges* need a constraint, and all the selfish trips
//! below one merge and above the next can be one variable.

use std::ops::Range;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::demand::Pair;
use crate::model::network::LinkId;
use crate::routing::{ExpandedGraph, Routes};

/// A flow below this fraction of its pair is the solver's rounding.
const DUST: f64 = 1e-9;

pub struct Optimum<'a> {
    pub ties: ExpandedGraph,
    pub pairs: &'a [Pair],
    pub volumes: &'a [f64],
    pub trips: &'a [f64],
    pub routes: &'a Routes,
    pub link_flows: &'a [f64],
    pub costs: Vec<f64>,
    pub marginal_costs: Vec<f64>,
}

/// Vertices are numbered in the order in which the tree reached them, so the root is 0.
pub struct Vertex {
    pub parent: usize,
    /// The link from the parent.
    pub link: LinkId,
    /// Whether selfish trips can get here. If so, the tree is a way for them.
    pub is_selfish: bool,
    /// The nearest merge at or above it.
    pub merge: Option<usize>,
    /// The cars bound for it and for everything below it.
    pub below: f64,
}

pub struct Chord {
    pub tail: usize,
    pub head: usize,
    pub link: LinkId,
    pub is_selfish: bool,
}

pub struct Merge {
    pub vertex: usize,
    /// The cars that could be selfish and have this as their nearest merge, and the trips they make.
    pub eligible: f64,
    pub eligible_trips: f64,
}

pub struct Bush {
    pub vertices: Vec<Vertex>,
    pub chords: Vec<Chord>,
    pub merges: Vec<Merge>,
    /// Per pair: its destination's vertex and its cars.
    ends: Vec<(usize, f64)>,
}

/// A solution's part for one bush.
pub struct Values {
    /// Per chord, the controlled and the selfish flow.
    pub chords: Vec<[f64; 2]>,
    /// Per merge, how many of its eligible cars are selfish.
    pub selfish: Vec<f64>,
}

/// One pair's routes in each class, with flows as fractions of the pair. Neither list is empty.
pub struct PairRoutes {
    pub controlled_share: f64,
    pub controlled: Vec<(Vec<LinkId>, f64)>,
    pub selfish: Vec<(Vec<LinkId>, f64)>,
}

impl Bush {
    pub fn new(optimum: &Optimum, pairs: Range<usize>) -> Self {
        let (ties, origin) = (&optimum.ties, optimum.pairs[pairs.start].origin);
        let admitted = admitted_arcs(optimum, pairs.clone());
        let is_shortest = ties.tight_arcs(origin, &optimum.costs);

        // The tree grows along selfish arcs as far as it can, and then along the rest.
        let mut order = vec![ties.start_of(origin)];
        let mut numbers = FxHashMap::from_iter([(order[0], 0)]);
        let mut vertices = vec![Vertex {
            parent: 0,
            link: LinkId::end(),
            is_selfish: true,
            merge: None,
            below: 0.0,
        }];
        let mut in_tree = FxHashSet::<EdgeIndex>::default();
        for is_selfish in [true, false] {
            let mut parent = 0;
            while let Some(&here) = order.get(parent) {
                for arc in ties.graph.edges(here) {
                    let is_open = admitted[arc.id().index()]
                        && (is_shortest[arc.id().index()] || !is_selfish);
                    if is_open && !numbers.contains_key(&arc.target()) {
                        numbers.insert(arc.target(), order.len());
                        order.push(arc.target());
                        vertices.push(Vertex {
                            parent,
                            link: *arc.weight(),
                            is_selfish,
                            merge: None,
                            below: 0.0,
                        });
                        in_tree.insert(arc.id());
                    }
                }
                parent += 1;
            }
        }
        let mut chords = Vec::new();
        for (tail, &here) in order.iter().enumerate() {
            for arc in ties
                .graph
                .edges(here)
                .filter(|arc| admitted[arc.id().index()] && !in_tree.contains(&arc.id()))
            {
                let is_selfish = vertices[tail].is_selfish && is_shortest[arc.id().index()];
                chords.push(Chord {
                    tail,
                    head: numbers[&arc.target()],
                    link: *arc.weight(),
                    is_selfish,
                });
            }
        }
        let end = |pair: usize| {
            (numbers[&ties.end_at(optimum.pairs[pair].destination)], optimum.volumes[pair])
        };
        let mut bush =
            Self { vertices, chords, merges: Vec::new(), ends: pairs.clone().map(end).collect() };
        bush.find_merges(&optimum.trips[pairs]);
        bush
    }

    fn find_merges(&mut self, trips: &[f64]) {
        let heads: FxHashSet<_> = self.chords.iter().map(|chord| chord.head).collect();
        for vertex in 1..self.vertices.len() {
            self.vertices[vertex].merge = if heads.contains(&vertex) {
                self.merges.push(Merge { vertex, eligible: 0.0, eligible_trips: 0.0 });
                Some(self.merges.len() - 1)
            } else {
                self.vertices[self.vertices[vertex].parent].merge
            };
        }
        for (&(end, volume), trips) in self.ends.iter().zip(trips) {
            let vertex = &mut self.vertices[end];
            vertex.below += volume;
            if let Some(merge) = vertex.merge.filter(|_| vertex.is_selfish) {
                self.merges[merge].eligible += volume;
                self.merges[merge].eligible_trips += trips;
            }
        }
        for vertex in (1..self.vertices.len()).rev() {
            let Vertex { parent, below, .. } = self.vertices[vertex];
            self.vertices[parent].below += below;
        }
    }

    /// The tree's vertices on a chord's cycle: +1 for those whose arc gains the chord's flow, and
    /// -1 for those whose arc loses it.
    pub fn cycle(&self, chord: &Chord) -> Vec<(usize, f64)> {
        let (mut tail, mut head, mut cycle) = (chord.tail, chord.head, Vec::new());
        while tail != head {
            let (later, sign) = if tail > head { (&mut tail, 1.0) } else { (&mut head, -1.0) };
            cycle.push((*later, sign));
            *later = self.vertices[*later].parent;
        }
        cycle
    }

    /// The merge that is at a vertex.
    pub fn merge_at(&self, vertex: usize) -> Option<usize> {
        self.vertices[vertex].merge.filter(|&merge| self.merges[merge].vertex == vertex)
    }

    /// A merge, and those on the way from it to the root.
    pub fn merges_above(&self, merge: usize) -> impl Iterator<Item = usize> {
        let next =
            |&merge: &usize| self.vertices[self.vertices[self.merges[merge].vertex].parent].merge;
        std::iter::successors(Some(merge), next)
    }

    /// Splits a solution into routes.
    pub fn routes(&self, values: &Values) -> Vec<PairRoutes> {
        let selfish_share = |&(end, _): &(usize, f64)| match self.vertices[end] {
            Vertex { is_selfish: false, .. } => 0.0,
            Vertex { merge: Some(merge), .. } if self.merges[merge].eligible > 0.0 => {
                let share = values.selfish[merge] / self.merges[merge].eligible;
                if share < DUST {
                    0.0
                } else if share > 1.0 - DUST {
                    1.0
                } else {
                    share
                }
            }
            Vertex { .. } => 1.0,
        };
        let selfish: Vec<_> = self.ends.iter().map(selfish_share).collect();
        let controlled: Vec<_> = selfish.iter().map(|share| 1.0 - share).collect();
        let of_class = |class: usize, shares| {
            self.decompose(shares, values.chords.iter().map(|flows| flows[class]))
        };
        let routes = of_class(0, &controlled).into_iter().zip(of_class(1, &selfish));
        (routes.zip(&controlled))
            .map(|((controlled, selfish), &controlled_share)| PairRoutes {
                controlled_share,
                controlled,
                selfish,
            })
            .collect()
    }

    /// One class's routes, from its share of each pair and its flow on each chord.
    fn decompose(
        &self,
        shares: &[f64],
        on_chords: impl Iterator<Item = f64>,
    ) -> Vec<Vec<(Vec<LinkId>, f64)>> {
        // Per vertex, the ways into it as (tail, link, flow left), with the tree's first.
        let mut ways: Vec<_> =
            self.vertices.iter().map(|vertex| vec![(vertex.parent, vertex.link, 0.0)]).collect();
        self.ends
            .iter()
            .zip(shares)
            .for_each(|(&(end, volume), share)| ways[end][0].2 += share * volume);
        for (chord, flow) in self.chords.iter().zip(on_chords) {
            ways[chord.tail][0].2 += flow;
            ways[chord.head][0].2 -= flow;
            ways[chord.head].push((chord.tail, chord.link, flow));
        }
        for vertex in (1..ways.len()).rev() {
            let (parent, _, flow) = ways[vertex][0];
            ways[parent][0].2 += flow;
        }

        let mut of_pair = |(&(end, volume), &share): (&(usize, f64), &f64)| {
            let (mut routes, mut left) = (Vec::new(), share * volume);
            while left > DUST * volume
                && let Some(path) = widest_path(&ways, end)
            {
                let flow =
                    path.iter().map(|&(vertex, way)| ways[vertex][way].2).fold(left, f64::min);
                if flow <= DUST * volume {
                    break;
                }
                path.iter().for_each(|&(vertex, way)| ways[vertex][way].2 -= flow);
                routes.push((
                    path.iter().rev().map(|&(vertex, way)| ways[vertex][way].1).collect(),
                    flow / volume,
                ));
                left -= flow;
            }
            if routes.is_empty() {
                let upwards =
                    std::iter::successors(Some(end), |&vertex| Some(self.vertices[vertex].parent));
                let mut links: Vec<_> = upwards
                    .take_while(|&vertex| vertex != 0)
                    .map(|vertex| self.vertices[vertex].link)
                    .collect();
                links.reverse();
                routes.push((links, share));
            }
            routes
        };
        self.ends.iter().zip(shares).map(&mut of_pair).collect()
    }
}

/// From a vertex back to the root, taking the way with the most flow that makes no cycle.
fn widest_path(
    ways: &[Vec<(usize, LinkId, f64)>],
    mut vertex: usize,
) -> Option<Vec<(usize, usize)>> {
    let mut path: Vec<(usize, usize)> = Vec::new();
    while vertex != 0 {
        let is_new =
            |tail| ways[vertex].len() == 1 || path.iter().all(|&(visited, _)| visited != tail);
        let open = ways[vertex].iter().enumerate().filter(|(_, way)| is_new(way.0));
        let (way, &(tail, ..)) =
            open.max_by(|a, b| a.1.2.total_cmp(&b.1.2)).filter(|_| path.len() < ways.len())?;
        path.push((vertex, way));
        vertex = tail;
    }
    Some(path)
}

/// Per arc, whether the origin's controlled trips may use it on the way to a destination.
fn admitted_arcs(optimum: &Optimum, pairs: Range<usize>) -> Vec<bool> {
    let (ties, origin) = (&optimum.ties, optimum.pairs[pairs.start].origin);
    let graph = &ties.graph;
    // What the optimum itself uses is admitted whatever the rounding, so that there is a solution.
    let routes = pairs.clone().flat_map(|pair| optimum.routes.of_pair(pair));
    let used: FxHashSet<_> =
        routes.flat_map(|(links, _)| optimum.routes.dummy_links().along(links)).collect();
    let mut admitted = ties.tight_arcs(origin, &optimum.marginal_costs);
    for arc in graph.edge_references() {
        let is_tied = admitted[arc.id().index()] && optimum.link_flows[arc.weight().index()] > 0.0;
        admitted[arc.id().index()] =
            (is_tied || used.contains(arc.weight())) && arc.target() != ties.start_of(origin);
    }
    // A free two-way link ties in both directions, but is of no use back to the only way in.
    let tied = admitted.clone();
    for arc in graph
        .edge_references()
        .filter(|arc| tied[arc.id().index()] && arc.source() != ties.start_of(origin))
    {
        let mut ways_in =
            graph.edges_directed(arc.source(), Incoming).filter(|way| tied[way.id().index()]);
        admitted[arc.id().index()] = ways_in.any(|way| way.source() != arc.target());
    }

    let mut leads_on = vec![false; graph.node_count()];
    let mut stack: Vec<NodeIndex> =
        pairs.map(|pair| ties.end_at(optimum.pairs[pair].destination)).collect();
    while let Some(vertex) = stack.pop() {
        if !std::mem::replace(&mut leads_on[vertex.index()], true) {
            let ways_in =
                graph.edges_directed(vertex, Incoming).filter(|arc| admitted[arc.id().index()]);
            stack.extend(ways_in.map(|arc| arc.source()));
        }
    }
    for arc in graph.node_indices().flat_map(|vertex| graph.edges_directed(vertex, Outgoing)) {
        admitted[arc.id().index()] &= leads_on[arc.target().index()];
    }
    admitted
}
