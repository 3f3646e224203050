//! The hierarchy under one set of link costs: what each step costs, and what it stands for.

use super::hierarchy::{Hierarchy, Step};
use crate::cost::is_closed;
use crate::network::LinkId;

/// The cheapest way to take a step.
#[derive(Debug, Clone, Copy)]
pub enum Way {
    Closed,
    Link(LinkId),
    /// Down to a lower vertex, and up again.
    Via(Step, Step),
}

pub struct Metric<'a> {
    pub hierarchy: &'a Hierarchy,
    /// Per step.
    pub costs: Vec<f64>,
    /// Per step.
    pub ways: Vec<Way>,
    /// Links that cost no more than this can form a cycle that hides in a path's rounding error.
    pub negligible_cost: f64,
}

impl<'a> Metric<'a> {
    pub fn new(hierarchy: &'a Hierarchy, link_costs: &[f64]) -> Self {
        let mut costs = vec![f64::INFINITY; 2 * hierarchy.upper.len()];
        let mut ways = vec![Way::Closed; costs.len()];
        for &(link, step) in &hierarchy.link_steps {
            if link_costs[link.index()] < costs[step.index()] {
                costs[step.index()] = link_costs[link.index()];
                ways[step.index()] = Way::Link(link);
            }
        }

        let mut edge_to = vec![0u32; hierarchy.ranks().len()];
        for middle in hierarchy.ranks() {
            for edge in hierarchy.edges_above(middle) {
                edge_to[hierarchy.upper[edge] as usize] = edge as u32;
            }
            // Each triangle of a bottom, this vertex and a top offers a way between the last two.
            for &near in &hierarchy.edges_from_below[middle as usize] {
                let near = near as usize;
                let (from_bottom, to_bottom) = (Step::up(near), Step::down(near));
                let (climb, fall) = (costs[from_bottom.index()], costs[to_bottom.index()]);
                for far in near + 1..hierarchy.edges_above(hierarchy.lower[near]).end {
                    let side = edge_to[hierarchy.upper[far] as usize] as usize;
                    let upwards = fall + costs[Step::up(far).index()];
                    if upwards < costs[Step::up(side).index()] {
                        costs[Step::up(side).index()] = upwards;
                        ways[Step::up(side).index()] = Way::Via(to_bottom, Step::up(far));
                    }
                    let downwards = costs[Step::down(far).index()] + climb;
                    if downwards < costs[Step::down(side).index()] {
                        costs[Step::down(side).index()] = downwards;
                        ways[Step::down(side).index()] = Way::Via(Step::down(far), from_bottom);
                    }
                }
            }
        }

        let longest_path: f64 = link_costs.iter().filter(|&&cost| !is_closed(cost)).sum();
        Self { hierarchy, costs, ways, negligible_cost: 1e-13 * longest_path }
    }
}
