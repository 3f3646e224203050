//! Shortest paths from eight origins at once: one pass up the hierarchy and one pass down.

use multiversion::multiversion;

use super::hierarchy::{Rank, Step};
use super::metric::Metric;
use crate::math::lanes::{Lanes, WIDTH};
use crate::model::demand::Pair;

const UNREACHED: Lanes = Lanes::splat(f64::INFINITY);

/// The shortest paths from one origin.
pub struct Tree<'a> {
    labels: &'a Labels,
    lane: usize,
    pub root: Rank,
}

impl Tree<'_> {
    #[inline]
    pub fn distance(&self, rank: Rank) -> f64 {
        self.labels.distances[(rank - self.labels.lowest) as usize].0[self.lane]
    }

    /// The last step of the path to a vertex that is reached and is not the root.
    #[inline]
    pub fn step_into(&self, rank: Rank) -> Step {
        Step(self.labels.last_steps[(rank - self.labels.lowest) as usize].0[self.lane] as u32)
    }
}

/// Per searched vertex, what each lane knows of it.
struct Labels {
    lowest: Rank,
    distances: Vec<Lanes>,
    /// Steps, held as floats so that they move with the same instructions as distances.
    last_steps: Vec<Lanes>,
    /// Whether the upward pass came by. Other vertices still hold the previous origins' labels.
    climbed: Vec<bool>,
}

/// Calls `visit` with each origin's tree and pairs, in order.
pub fn for_each_origin(metric: &Metric, pairs: &[Pair], mut visit: impl FnMut(&Tree, &[Pair])) {
    let hierarchy = metric.hierarchy;
    let searched = (hierarchy.ranks().end - hierarchy.lowest_searched) as usize;
    let mut labels = Labels {
        lowest: hierarchy.lowest_searched,
        distances: vec![UNREACHED; searched],
        last_steps: vec![Lanes::ZERO; searched],
        climbed: vec![false; searched],
    };
    let origins: Vec<_> = pairs.chunk_by(|a, b| a.origin == b.origin).collect();
    for batch in origins.chunks(WIDTH) {
        let roots: Vec<_> = batch.iter().map(|pairs| hierarchy.start_of(pairs[0].origin)).collect();
        sweep(metric, &roots, &mut labels);
        for (lane, (pairs, &root)) in batch.iter().zip(&roots).enumerate() {
            visit(&Tree { labels: &labels, lane, root }, pairs);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn sweep(metric: &Metric, roots: &[Rank], labels: &mut Labels) {
    let hierarchy = metric.hierarchy;
    let lowest = labels.lowest;
    let (distances, last_steps) = (&mut labels.distances[..], &mut labels.last_steps[..]);
    let climbed = &mut labels.climbed[..];

    for (lane, &root) in roots.iter().enumerate() {
        let here = (root - lowest) as usize;
        if !std::mem::replace(&mut climbed[here], true) {
            distances[here] = UNREACHED;
        }
        distances[here].0[lane] = 0.0;
    }
    for here in 0..climbed.len() {
        if !climbed[here] {
            continue;
        }
        let distance = distances[here];
        for edge in hierarchy.edges_above(lowest + here as Rank) {
            let above = (hierarchy.upper[edge] - lowest) as usize;
            let was_climbed = std::mem::replace(&mut climbed[above], true);
            let known = if was_climbed { distances[above] } else { UNREACHED };
            let step = Step::up(edge);
            let offer = distance + metric.costs[step.index()];
            (distances[above], last_steps[above]) = better((known, last_steps[above]), offer, step);
        }
    }
    for here in (0..climbed.len()).rev() {
        let was_climbed = std::mem::take(&mut climbed[here]);
        let mut best =
            if was_climbed { (distances[here], last_steps[here]) } else { (UNREACHED, UNREACHED) };
        for edge in hierarchy.edges_above(lowest + here as Rank) {
            let step = Step::down(edge);
            let above = (hierarchy.upper[edge] - lowest) as usize;
            best = better(best, distances[above] + metric.costs[step.index()], step);
        }
        (distances[here], last_steps[here]) = best;
    }
}

#[inline(always)]
fn better((known, last_step): (Lanes, Lanes), offer: Lanes, step: Step) -> (Lanes, Lanes) {
    let step = f64::from(step.0);
    let chosen = |lane: usize| if offer.0[lane] < known.0[lane] { step } else { last_step.0[lane] };
    (offer.zip(known, |a, b| if a < b { a } else { b }), Lanes(std::array::from_fn(chosen)))
}
