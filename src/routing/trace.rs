//! Turns a search's paths into stored segments.

use super::hierarchy::{Rank, Step};
use super::metric::{Metric, Way};
use super::segments::{Segment, Segments};
use super::sweep::Tree;

/// A stored piece of a path.
#[derive(Clone, Copy)]
struct Piece {
    segment: Segment,
    /// For its links that lie on cycles of no cost, a bit that stands for each tail and each head.
    tails: u64,
    heads: u64,
    /// Whether such a link may lead back to where an earlier one began.
    may_cycle: bool,
}

impl Piece {
    fn empty(segments: &Segments) -> Self {
        Self::plain(segments.empty())
    }

    fn plain(segment: Segment) -> Self {
        Self { segment, tails: 0, heads: 0, may_cycle: false }
    }

    fn may_cycle_with(self, next: Self) -> bool {
        self.may_cycle || next.may_cycle || self.tails & next.heads != 0
    }

    #[inline(always)]
    fn then(self, next: Self, segments: &mut Segments) -> Self {
        Self {
            segment: segments.join(self.segment, next.segment),
            tails: self.tails | next.tails,
            heads: self.heads | next.heads,
            may_cycle: self.may_cycle_with(next),
        }
    }
}

pub struct Tracer<'a> {
    metric: &'a Metric<'a>,
    /// Per step, its place in `pieces`, from 1, if it has been stored, and otherwise zero.
    of_step: Vec<u32>,
    pieces: Vec<Piece>,
    /// Per vertex, the last root that a path to it was stored for, and that path.
    from_root: Vec<Option<(Rank, Piece)>>,
    /// Working space for cutting cycles: the vertices that a path passes, and per vertex its last
    /// position among them.
    walk: Vec<Rank>,
    last_visit: Vec<u32>,
}

impl<'a> Tracer<'a> {
    pub fn new(metric: &'a Metric<'a>) -> Self {
        let vertices = metric.hierarchy.ranks().len();
        Self {
            metric,
            of_step: vec![0; metric.step_count()],
            pieces: Vec::new(),
            from_root: vec![None; vertices],
            walk: Vec::new(),
            last_visit: vec![0; vertices],
        }
    }

    /// The path to `end`, cut where it last climbs. Paths from one origin then tend to share
    /// their first half, and paths to one destination their second.
    pub fn halves(&mut self, tree: &mut Tree, end: Rank, segments: &mut Segments) -> [Segment; 2] {
        let (mut summit, mut descent) = (end, Piece::empty(segments));
        while summit != tree.root
            && let step = tree.step_into(summit)
            && step.is_down()
        {
            descent = self.store_step(step, segments).then(descent, segments);
            summit = self.metric.hierarchy.source(step);
        }
        let climb = self.store_climb(tree, summit, segments);
        if climb.may_cycle_with(descent)
            && let Some(halves) = self.without_cycles(tree, end, segments)
        {
            return halves;
        }
        [climb.segment, descent.segment]
    }

    fn store_climb(&mut self, tree: &mut Tree, summit: Rank, segments: &mut Segments) -> Piece {
        if summit == tree.root {
            return Piece::empty(segments);
        }
        if let Some((root, climb)) = self.from_root[summit as usize]
            && root == tree.root
        {
            return climb;
        }
        let step = tree.step_into(summit);
        let before = self.store_climb(tree, self.metric.hierarchy.source(step), segments);
        let climb = before.then(self.store_step(step, segments), segments);
        self.from_root[summit as usize] = Some((tree.root, climb));
        climb
    }

    #[inline(always)]
    fn store_step(&mut self, step: Step, segments: &mut Segments) -> Piece {
        match self.of_step[step.index()].checked_sub(1) {
            Some(stored) => self.pieces[stored as usize],
            None => self.store_new_step(step, segments),
        }
    }

    fn store_new_step(&mut self, step: Step, segments: &mut Segments) -> Piece {
        let piece = match self.metric.way(step) {
            Way::Link(link) => {
                let is_free = u64::from(self.metric.on_free_cycles.contains(&step.index()));
                let [tails, heads] =
                    self.metric.hierarchy.ends(step).map(|end| is_free << (end % 64));
                Piece { tails, heads, ..Piece::plain(segments.of_arc(link)) }
            }
            Way::Via(first, second) => {
                self.store_step(first, segments).then(self.store_step(second, segments), segments)
            }
            Way::Closed => unreachable!("a path of finite cost has no closed step"),
        };
        self.pieces.push(piece);
        self.of_step[step.index()] = self.pieces.len() as u32;
        piece
    }

    /// The path's halves with its cycles cut out, if it has any.
    fn without_cycles(
        &mut self,
        tree: &mut Tree,
        end: Rank,
        segments: &mut Segments,
    ) -> Option<[Segment; 2]> {
        let (mut steps, mut vertex) = (Vec::new(), end);
        while vertex != tree.root {
            steps.push(tree.step_into(vertex));
            vertex = self.metric.hierarchy.source(tree.step_into(vertex));
        }
        steps.reverse();
        let mut kept = self.links_to_keep(&steps, end)?.into_iter();
        let (mut climb, mut falls) = (segments.empty(), Vec::new());
        let first_fall = steps.iter().rposition(|step| !step.is_down()).map_or(0, |last| last + 1);
        for (index, step) in steps.into_iter().enumerate() {
            let part = self.store_part(step, &mut kept, segments);
            let part = part.unwrap_or_else(|| self.store_step(step, segments).segment);
            if index >= first_fall { falls.push(part) } else { climb = segments.join(climb, part) }
        }
        let descent = falls.iter().rfold(segments.empty(), |rest, &part| segments.join(part, rest));
        Some([climb, descent])
    }

    /// Per link along some steps, whether it lies outside their cycles, if they have any.
    fn links_to_keep(&mut self, steps: &[Step], end: Rank) -> Option<Vec<bool>> {
        self.walk.clear();
        steps.iter().for_each(|&step| self.walk_along(step));
        self.walk.push(end);
        let Self { walk, last_visit, .. } = self;
        (0..).zip(&*walk).for_each(|(position, &vertex)| last_visit[vertex as usize] = position);
        // Leaving each vertex as the walk last left it skips every cycle.
        let mut kept = vec![false; walk.len() - 1];
        let mut position = last_visit[walk[0] as usize] as usize;
        while let Some(is_kept) = kept.get_mut(position) {
            *is_kept = true;
            position = last_visit[walk[position + 1] as usize] as usize;
        }
        kept.contains(&false).then_some(kept)
    }

    fn walk_along(&mut self, step: Step) {
        match self.metric.way(step) {
            Way::Via(first, second) => [first, second].into_iter().for_each(|s| self.walk_along(s)),
            _ => self.walk.push(self.metric.hierarchy.source(step)),
        }
    }

    /// What is kept of a step, unless that is all of it. The rest is shared with other paths.
    fn store_part(
        &mut self,
        step: Step,
        kept: &mut impl Iterator<Item = bool>,
        segments: &mut Segments,
    ) -> Option<Segment> {
        let Way::Via(first, second) = self.metric.way(step) else {
            return (kept.next() == Some(false)).then(|| segments.empty());
        };
        let parts = [first, second].map(|step| (step, self.store_part(step, kept, segments)));
        parts.iter().any(|(_, part)| part.is_some()).then(|| {
            let [first, second] = parts.map(|(step, part)| {
                part.unwrap_or_else(|| self.store_step(step, segments).segment)
            });
            segments.join(first, second)
        })
    }
}
