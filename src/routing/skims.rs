//! Skims: totals along the cheapest route between every two zones.
//!
//! No route is ever listed. Each shortcut's totals are worked out once, and a search's tree then
//! adds one shortcut per vertex.

use rayon::prelude::*;

use super::hierarchy::{Rank, Step};
use super::metric::{Metric, Way};
use super::router::Router;
use super::sweep::{Tree, for_each_origin_from};
use crate::math::lanes::WIDTH;
use crate::model::cost::is_closed;
use crate::model::demand::Pair;
use crate::model::network::NodeId;

/// How many origins one task searches from.
const ORIGINS_PER_TASK: usize = 4 * WIDTH;

/// A time, a distance and a toll.
pub type Totals = [f64; 3];

fn add(a: Totals, b: Totals) -> Totals {
    std::array::from_fn(|part| a[part] + b[part])
}

impl Router {
    /// The matrices of cost and of the three totals, row by row. NaN stands for no route.
    pub fn skims(
        &self,
        zones: &[NodeId],
        link_costs: &[f64],
        per_link: &[Totals],
    ) -> [Vec<f64>; 4] {
        let (hierarchy, count) = (&self.hierarchy, zones.len());
        let metric = Metric::new(hierarchy, link_costs);
        let mut per_step = vec![None; metric.step_count()];
        (0..per_step.len() as u32)
            .for_each(|step| _ = along(&metric, Step(step), per_link, &mut per_step));
        let per_step: Vec<_> = per_step.into_iter().map(Option::unwrap_or_default).collect();

        // The hierarchy was made for the ends of trips, and a zone that has none may rank lower.
        let ends: Vec<_> = zones.iter().map(|&zone| hierarchy.end_at(zone)).collect();
        let mut ranks = zones.iter().map(|&zone| hierarchy.start_of(zone)).chain(ends.clone());
        let lowest = Some(hierarchy.lowest_searched).filter(|&own| ranks.all(|rank| rank >= own));

        let mut matrices: [_; 4] = std::array::from_fn(|_| vec![0.0; count * count]);
        let [costs, times, distances, tolls] =
            matrices.each_mut().map(|cells| cells.par_chunks_mut(ORIGINS_PER_TASK * count));
        let tasks = (zones.par_chunks(ORIGINS_PER_TASK), costs, times, distances, tolls);
        tasks.into_par_iter().for_each(|(origins, costs, times, distances, tolls)| {
            let pair = |&origin| Pair { origin, destination: origin, trips: 1.0 };
            let pairs: Vec<_> = origins.iter().map(pair).collect();
            let mut sums = TreeSums { per_step: &per_step, metric: &metric, known: Vec::new() };
            sums.known.resize(hierarchy.ranks().len(), (Rank::MAX, [0.0; 3]));
            let mut cells = 0..;
            for_each_origin_from(
                &metric,
                lowest.unwrap_or(0),
                &pairs,
                || true,
                |tree, own| {
                    sums.known[tree.root as usize] = (tree.root, [0.0; 3]);
                    for ((&zone, &end), cell) in zones.iter().zip(&ends).zip(&mut cells) {
                        if zone != own[0].origin {
                            let cost = tree.distance(end);
                            (costs[cell], [times[cell], distances[cell], tolls[cell]]) =
                                if is_closed(cost) {
                                    (f64::NAN, [f64::NAN; 3])
                                } else {
                                    (cost, sums.to(tree, end))
                                };
                        }
                    }
                },
            );
        });
        matrices
    }
}

/// The totals along one step of the hierarchy.
fn along(metric: &Metric, step: Step, per_link: &[Totals], known: &mut [Option<Totals>]) -> Totals {
    let totals = known[step.index()].unwrap_or_else(|| match metric.way(step) {
        Way::Closed => [f64::NAN; 3],
        Way::Link(links) => links.iter().map(|link| per_link[link.index()]).fold([0.0; 3], add),
        Way::Via(first, second) => {
            add(along(metric, first, per_link, known), along(metric, second, per_link, known))
        }
    });
    *known[step.index()].insert(totals)
}

struct TreeSums<'a> {
    metric: &'a Metric<'a>,
    per_step: &'a [Totals],
    /// Per vertex, the last root that it was reached from, and the totals from there.
    known: Vec<(Rank, Totals)>,
}

impl TreeSums<'_> {
    fn to(&mut self, tree: &mut Tree, vertex: Rank) -> Totals {
        if self.known[vertex as usize].0 != tree.root {
            let step = tree.step_into(vertex);
            let before = self.to(tree, self.metric.hierarchy.source(step));
            self.known[vertex as usize] = (tree.root, add(before, self.per_step[step.index()]));
        }
        self.known[vertex as usize].1
    }
}
