//! Shortest paths from eight origins at once: one pass up the hierarchy and one pass down, as in
//! PHAST (Delling, Goldberg, Nowatzyk and Werneck, 2013). A core is crossed between the two by
//! label correcting (Bellman, Ford and Moore).
//!
//! Most of the work is the pass down, and most searches find few routes that are new. So that pass
//! keeps only distances, and the step into a vertex is worked out when a path is asked for.

use std::collections::VecDeque;

use multiversion::multiversion;

use super::hierarchy::{Rank, Step};
use super::metric::Metric;
use crate::math::lanes::{Lanes, WIDTH};
use crate::model::demand::Pair;

/// The shortest paths from one origin.
pub struct Tree<'a, 'm> {
    metric: &'m Metric<'m>,
    labels: &'a mut Labels,
    lane: usize,
    pub root: Rank,
}

impl Tree<'_, '_> {
    #[inline]
    pub fn distance(&self, rank: Rank) -> f64 {
        self.labels.distances[(rank - self.labels.lowest) as usize].0[self.lane % WIDTH]
    }

    /// The last step of the path to a vertex that is reached and is not the root.
    #[inline]
    pub fn step_into(&mut self, rank: Rank) -> Step {
        let here = (rank - self.labels.lowest) as usize;
        if self.labels.places[here] < self.labels.first_final && rank < self.metric.hierarchy.core {
            find_last_steps(self.metric, rank, self.labels);
        }
        let label = &self.labels.listed[self.labels.places[here] as usize];
        Step(label.last_step.0[self.lane % WIDTH].to_bits() as u32)
    }
}

/// What each lane knows of the way to one vertex.
#[derive(Clone, Copy)]
struct Label {
    distance: Lanes,
    /// Held in the bits of floats, so that steps move with the same instructions as distances.
    last_step: Lanes,
}

impl Label {
    const UNREACHED: Self = Self { distance: Lanes::splat(f64::INFINITY), last_step: Lanes::ZERO };

    #[inline(always)]
    fn or_better(self, offer: Lanes, step: Step) -> Self {
        let (known, step) = (self.distance, f64::from_bits(step.0.into()));
        let chosen =
            |lane| if offer.0[lane] < known.0[lane] { step } else { self.last_step.0[lane] };
        Self { distance: offer.min(known), last_step: Lanes(std::array::from_fn(chosen)) }
    }

    #[inline(always)]
    fn improve(&mut self, offer: Lanes, step: Step) {
        let better = self.or_better(offer, step);
        // If the compiler sees where this goes, it stores through a mask, which is slow on AMD.
        *std::hint::black_box(self) = better;
    }
}

struct Labels {
    /// The rank that the lists by vertex begin with.
    lowest: Rank,
    distances: Vec<Lanes>,
    /// Per vertex, its place in `listed`. Those that have no label share the first.
    places: Vec<u32>,
    listed: Vec<Label>,
    /// Below the core, the labels before this place know only of the pass up.
    first_final: u32,
}

impl Labels {
    /// A vertex's own label, which is made if it has none.
    #[inline(always)]
    fn of(&mut self, rank: Rank) -> &mut Label {
        let place = &mut self.places[(rank - self.lowest) as usize];
        if *place == 0 {
            *place = self.listed.len() as u32;
            self.listed.push(Label::UNREACHED);
        }
        &mut self.listed[*place as usize]
    }
}

/// Calls `visit` with each origin's tree and pairs, in order.
pub fn for_each_origin(metric: &Metric, pairs: &[Pair], visit: impl FnMut(&mut Tree, &[Pair])) {
    for_each_origin_from(metric, metric.hierarchy.lowest_searched, pairs, || true, visit);
}

/// The same with trees that reach down to the rank `lowest`, for as long as they are wanted.
pub fn for_each_origin_from(
    metric: &Metric,
    lowest: Rank,
    pairs: &[Pair],
    is_wanted: impl Fn() -> bool,
    mut visit: impl FnMut(&mut Tree, &[Pair]),
) {
    let hierarchy = metric.hierarchy;
    let searched = (hierarchy.ranks().end - lowest) as usize;
    let mut labels = Labels {
        lowest,
        distances: vec![Lanes::ZERO; searched],
        places: vec![0; searched],
        listed: vec![Label::UNREACHED],
        first_final: 0,
    };
    let mut origins = pairs.chunk_by(|a, b| a.origin == b.origin).peekable();
    while origins.peek().is_some() && is_wanted() {
        let batch: Vec<_> = origins.by_ref().take(WIDTH).collect();
        let roots: Vec<_> = batch.iter().map(|pairs| hierarchy.start_of(pairs[0].origin)).collect();
        climb(metric, &roots, &mut labels);
        fall(metric, &mut labels);
        for (lane, (pairs, &root)) in batch.iter().zip(&roots).enumerate() {
            visit(&mut Tree { metric, labels: &mut labels, lane, root }, pairs);
        }
    }
}

/// The pass up, and across the core.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn climb(metric: &Metric, roots: &[Rank], labels: &mut Labels) {
    let (hierarchy, lowest) = (metric.hierarchy, labels.lowest);
    labels.places.fill(0);
    labels.listed.truncate(1);
    for (lane, &root) in roots.iter().enumerate() {
        labels.of(root).distance.0[lane] = 0.0;
    }
    let (mut here, core) = (0, (hierarchy.core - lowest) as usize);
    while let Some(passed) = labels.places[here..core].iter().position(|&place| place > 0) {
        let rank = lowest + (here + passed) as Rank;
        let distance = labels.of(rank).distance;
        for (edge, above, [cost, _]) in metric.edges_above(rank) {
            if cost < f64::INFINITY {
                labels.of(above).improve(distance + cost, Step::up(edge));
            }
        }
        here += passed + 1;
    }
    let mut is_queued: Vec<_> = labels.places[core..].iter().map(|&place| place > 0).collect();
    let mut queue: VecDeque<_> = (0..is_queued.len()).filter(|&here| is_queued[here]).collect();
    while let Some(here) = queue.pop_front() {
        is_queued[here] = false;
        let distance = labels.of(hierarchy.core + here as Rank).distance;
        for &(step, next) in &hierarchy.core_steps[here] {
            let (label, offer) = (labels.of(next), distance + metric.cost(step));
            if (0..WIDTH).fold(false, |any, lane| any | (offer.0[lane] < label.distance.0[lane])) {
                label.improve(offer, step);
                let next = (next - hierarchy.core) as usize;
                if !std::mem::replace(&mut is_queued[next], true) {
                    queue.push_back(next);
                }
            }
        }
    }
    labels.first_final = labels.listed.len() as u32;
}

/// The pass down.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn fall(metric: &Metric, labels: &mut Labels) {
    let (lowest, core) = (labels.lowest, (metric.hierarchy.core - labels.lowest) as usize);
    let (distances, places, listed) = (&mut labels.distances[..], &labels.places, &labels.listed);
    for (distance, &place) in distances.iter_mut().zip(places).skip(core) {
        *distance = listed[place as usize].distance;
    }
    for (here, &place) in places[..core].iter().enumerate().rev() {
        let mut least = listed[place as usize].distance;
        for &(above, cost) in metric.falls_to(lowest + here as Rank) {
            least = least.min(distances[(above - lowest) as usize] + cost);
        }
        distances[here] = least;
    }
}

/// Takes the pass down again for one vertex, to see which steps gave its distances.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn find_last_steps(metric: &Metric, rank: Rank, labels: &mut Labels) {
    let Labels { lowest, distances, places, listed, .. } = labels;
    let place = &mut places[(rank - *lowest) as usize];
    let mut label = listed[*place as usize];
    for (edge, above, [_, cost]) in metric.edges_above(rank) {
        label = label.or_better(distances[(above - *lowest) as usize] + cost, Step::down(edge));
    }
    *place = listed.len() as u32;
    listed.push(label);
}
