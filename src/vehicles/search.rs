//! Cheapest routes for a time of departure.

use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::profiles::{Progress, TravelTimeProfiles};
use crate::math::event_queue::EventQueue;
use crate::model::network::{LinkId, NodeId};
use crate::routing::ExpandedGraph;

/// How someone counts the cost of a trip, in the network's unit of time.
#[derive(Clone, Copy)]
pub struct Valuation<'a> {
    pub profiles: &'a TravelTimeProfiles,
    /// A second in that unit.
    pub second: f64,
    /// Each link's toll and distance terms, and what they are multiplied by.
    pub fixed: &'a [f64],
    pub fixed_weight: f64,
    /// Whether the delay caused to others counts too.
    pub counts_harm: bool,
}

impl Valuation<'_> {
    /// The progress after a link, the link's cost, and the delay within that.
    #[inline(always)]
    fn cross(&self, link: LinkId, before: Progress) -> (Progress, f64, f64) {
        let after = self.profiles.cross(link, before);
        let delay = (after.now - before.now) * self.second;
        let harm = if self.counts_harm { (after.harm - before.harm) * self.second } else { 0.0 };
        (after, delay + harm + self.fixed[link.index()] * self.fixed_weight, delay)
    }

    /// The cost of one trip.
    pub fn cost_of(&self, route: &[LinkId], depart_s: f64) -> f64 {
        let mut trip = [Trip::new(route, depart_s)];
        self.travel(&mut trip, |_, cost, _| cost);
        trip[0].cost
    }

    /// Takes trips to their ends, with each link's cost as `see` makes it from its cost and its
    /// delay. They go a link at a time together, as each step of one must wait for its last.
    pub fn travel(&self, trips: &mut [Trip], see: impl Fn(LinkId, f64, f64) -> f64) {
        for step in 0..trips.iter().map(|trip| trip.route.len()).max().unwrap_or(0) {
            for trip in &mut *trips {
                let Some(&link) = trip.route.get(step) else { continue };
                let (after, cost, delay) = self.cross(link, trip.progress);
                (trip.progress, trip.cost) = (after, trip.cost + see(link, cost, delay));
            }
        }
    }
}

/// A route that is being costed.
pub struct Trip<'a> {
    route: &'a [LinkId],
    progress: Progress,
    pub cost: f64,
}

impl<'a> Trip<'a> {
    pub fn new(route: &'a [LinkId], depart_s: f64) -> Self {
        Self { route, progress: Progress::from(depart_s), cost: 0.0 }
    }
}

#[derive(Clone, Copy)]
struct Label {
    cost: f64,
    progress: Progress,
    came_by: Option<(NodeIndex, LinkId)>,
}

/// Dijkstra's search with a clock. It is exact where cost is time and links are first in, first out.
pub struct Tree<'a> {
    ties: &'a ExpandedGraph,
    labels: Vec<Label>,
}

impl<'a> Tree<'a> {
    pub fn grow(
        ties: &'a ExpandedGraph,
        valuation: Valuation,
        origin: NodeId,
        depart_s: f64,
    ) -> Self {
        let unreached =
            Label { cost: f64::INFINITY, progress: Progress::from(depart_s), came_by: None };
        let (mut labels, mut frontier) =
            (vec![unreached; ties.graph.node_count()], EventQueue::new());
        labels[ties.start_of(origin).index()].cost = 0.0;
        frontier.schedule(0.0, ties.start_of(origin));
        while let Some((cost, vertex)) = frontier.pop() {
            let label = labels[vertex.index()];
            if cost > label.cost {
                continue;
            }
            for arc in ties.graph.edges(vertex) {
                if labels[arc.target().index()].cost <= cost {
                    continue;
                }
                let (progress, extra, _) = valuation.cross(*arc.weight(), label.progress);
                if cost + extra < labels[arc.target().index()].cost {
                    labels[arc.target().index()] = Label {
                        cost: cost + extra,
                        progress,
                        came_by: Some((vertex, *arc.weight())),
                    };
                    frontier.schedule(cost + extra, arc.target());
                }
            }
        }
        Self { ties, labels }
    }

    pub fn cost_to(&self, destination: NodeId) -> f64 {
        self.labels[self.ties.end_at(destination).index()].cost
    }

    pub fn route_to(&self, destination: NodeId) -> Vec<LinkId> {
        let last = self.labels[self.ties.end_at(destination).index()].came_by;
        let mut links: Vec<_> =
            std::iter::successors(last, |(tail, _)| self.labels[tail.index()].came_by)
                .map(|(_, link)| link)
                .collect();
        links.reverse();
        links
    }
}
