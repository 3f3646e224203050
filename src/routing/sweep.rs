//! Shortest paths from eight origins at once: one pass up the hierarchy and one pass down, as in
//! PHAST (Delling, Goldberg, Nowatzyk and Werneck, 2013). A core is crossed between the two by
//! label correcting (Bellman, Ford and Moore).

use std::collections::VecDeque;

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
pub fn for_each_origin(metric: &Metric, pairs: &[Pair], visit: impl FnMut(&Tree, &[Pair])) {
    for_each_origin_from(metric, metric.hierarchy.lowest_searched, pairs, || true, visit);
}

/// The same with trees that reach down to the rank `lowest`, for as long as they are wanted.
pub fn for_each_origin_from(
    metric: &Metric,
    lowest: Rank,
    pairs: &[Pair],
    is_wanted: impl Fn() -> bool,
    mut visit: impl FnMut(&Tree, &[Pair]),
) {
    let hierarchy = metric.hierarchy;
    let searched = (hierarchy.ranks().end - lowest) as usize;
    let mut labels = Labels {
        lowest,
        distances: vec![UNREACHED; searched],
        last_steps: vec![Lanes::ZERO; searched],
        climbed: vec![false; searched],
    };
    let origins: Vec<_> = pairs.chunk_by(|a, b| a.origin == b.origin).collect();
    for batch in origins.chunks(WIDTH).take_while(|_| is_wanted()) {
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
    let core = (hierarchy.core - lowest) as usize;
    for here in 0..core {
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
    // In the core, `climbed` marks the vertices that wait in the queue.
    let mut queue = VecDeque::new();
    for here in core..climbed.len() {
        if climbed[here] { queue.push_back(here) } else { distances[here] = UNREACHED }
    }
    while let Some(here) = queue.pop_front() {
        climbed[here] = false;
        let distance = distances[here];
        for &(step, next) in &hierarchy.core_steps[here - core] {
            let (next, offer) = ((next - lowest) as usize, distance + metric.costs[step.index()]);
            let known = distances[next];
            if (0..WIDTH).fold(false, |any, lane| any | (offer.0[lane] < known.0[lane])) {
                (distances[next], last_steps[next]) =
                    better((known, last_steps[next]), offer, step);
                if !std::mem::replace(&mut climbed[next], true) {
                    queue.push_back(next);
                }
            }
        }
    }
    for here in (0..core).rev() {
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
