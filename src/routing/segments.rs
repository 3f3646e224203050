//! Paths stored as nested pairs: a segment is a link, or two earlier segments end to end.
//!
//! One pass forward sums a link value along every segment, and one pass backward loads flows onto
//! the links. Both take time in the number of distinct segments, not in the routes' lengths.

use std::ops::Add;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::graph::ArcLinks;
use crate::model::network::{DummyLinks, LinkId};

/// The first ids are the links and the dummy links, the next is the empty segment, and the rest are joins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Segment(u32);

impl Segment {
    pub fn link(link: LinkId) -> Self {
        Self(link.index() as u32)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone)]
pub struct Segments {
    /// With the dummies.
    link_count: usize,
    pub dummies: Arc<DummyLinks>,
    joins: Vec<[Segment; 2]>,
    /// Finds a join by its parts. It is filled only once something is joined.
    by_parts: FxHashMap<[Segment; 2], Segment>,
}

impl Segments {
    pub fn new(dummies: &Arc<DummyLinks>) -> Self {
        let (link_count, dummies) = (dummies.total(), dummies.clone());
        Self { link_count, dummies, joins: Vec::new(), by_parts: FxHashMap::default() }
    }

    pub fn link_count(&self) -> usize {
        self.link_count
    }

    pub fn empty(&self) -> Segment {
        Segment(self.link_count as u32)
    }

    pub fn len(&self) -> usize {
        self.link_count + 1 + self.joins.len()
    }

    pub fn joins(&self) -> &[[Segment; 2]] {
        &self.joins
    }

    fn ids_of_joins(&self) -> std::ops::Range<usize> {
        self.link_count + 1..self.len()
    }

    #[inline]
    pub fn join(&mut self, first: Segment, second: Segment) -> Segment {
        if first == self.empty() {
            return second;
        }
        if second == self.empty() {
            return first;
        }
        if self.by_parts.len() < self.joins.len() {
            let ids = self.ids_of_joins().map(|id| Segment(id as u32));
            self.by_parts.extend(self.joins.iter().copied().zip(ids));
        }
        let next = Segment(self.len() as u32);
        *self.by_parts.entry([first, second]).or_insert_with(|| {
            self.joins.push([first, second]);
            next
        })
    }

    #[inline]
    pub fn of_arc(&mut self, links: ArcLinks) -> Segment {
        links.iter().fold(self.empty(), |chain, link| self.join(chain, Segment::link(link)))
    }

    /// The segment that runs along these links, and the dummy links between them.
    pub fn chain(&mut self, links: impl IntoIterator<Item = LinkId>) -> Segment {
        let dummies = self.dummies.clone();
        dummies.along(links).fold(self.empty(), |chain, link| self.join(chain, Segment::link(link)))
    }

    /// Fills `sums` with the total of a link value along each segment.
    pub fn sum_into<T: Copy + Default + Add<Output = T>>(&self, per_link: &[T], sums: &mut Vec<T>) {
        sums.resize(self.len(), T::default());
        let sums = &mut sums[..];
        sums[..self.link_count].copy_from_slice(per_link);
        sums[self.link_count] = T::default();
        for (id, &[first, second]) in self.ids_of_joins().zip(&self.joins) {
            sums[id] = sums[first.index()] + sums[second.index()];
        }
    }

    /// Passes each segment's amount on to its links, and returns the links' totals.
    pub fn spread<'a>(&self, amounts: &'a mut [f64]) -> &'a [f64] {
        for (id, &[first, second]) in self.ids_of_joins().zip(&self.joins).rev() {
            let amount = amounts[id];
            amounts[first.index()] += amount;
            amounts[second.index()] += amount;
        }
        &amounts[..self.link_count]
    }

    /// The two parts of a segment, unless it is a link or empty.
    #[inline(always)]
    fn parts(&self, segment: Segment) -> Option<[Segment; 2]> {
        self.joins.get(segment.index().wrapping_sub(self.link_count + 1)).copied()
    }

    /// Two segments, less the parts with which both begin or end.
    #[inline]
    pub fn without_common_ends(&self, mut both: [Segment; 2]) -> [Segment; 2] {
        if both[0] == both[1] {
            return [self.empty(); 2];
        }
        while let [Some([a, b]), Some([c, d])] = both.map(|own| self.parts(own))
            && (a == c || b == d)
        {
            both = if a == c { [b, d] } else { [a, c] };
        }
        both
    }

    /// Calls `visit` with the segment's pieces in order. A piece is a link, or a join that
    /// `is_whole`. `stack` is working space.
    #[inline]
    pub fn for_each_piece(
        &self,
        segment: Segment,
        stack: &mut Vec<Segment>,
        is_whole: impl Fn(Segment) -> bool,
        mut visit: impl FnMut(Segment),
    ) {
        if segment == self.empty() {
            return;
        }
        let mut next = segment;
        loop {
            while !is_whole(next)
                && let Some([first, second]) = self.parts(next)
            {
                stack.push(second);
                next = first;
            }
            visit(next);
            let Some(later) = stack.pop() else { return };
            next = later;
        }
    }

    /// Only what the roots are made of, with each old segment's new id.
    pub fn needed_by(&self, roots: impl Iterator<Item = Segment>) -> (Self, Vec<Segment>) {
        let mut needed = vec![false; self.len()];
        roots.for_each(|root| needed[root.index()] = true);
        for (id, &[first, second]) in self.ids_of_joins().zip(&self.joins).rev() {
            let is_needed = needed[id];
            needed[first.index()] |= is_needed;
            needed[second.index()] |= is_needed;
        }
        let mut kept = Self::new(&self.dummies);
        let mut new_ids: Vec<_> = (0..self.len() as u32).map(Segment).collect();
        for (id, parts) in self.ids_of_joins().zip(&self.joins) {
            if needed[id] {
                new_ids[id] = Segment(kept.len() as u32);
                kept.joins.push(parts.map(|part| new_ids[part.index()]));
            }
        }
        (kept, new_ids)
    }

    /// Gives each link the number that is listed for it, here and among the `roots`.
    pub fn renumber_links<'a>(
        &'a mut self,
        numbers: &[usize],
        roots: impl Iterator<Item = &'a mut Segment>,
    ) {
        for segment in self.joins.as_flattened_mut().iter_mut().chain(roots) {
            segment.0 = numbers.get(segment.index()).map_or(segment.0, |&number| number as u32);
        }
        self.by_parts.clear();
    }

    /// Adds another store's segments, and returns the ids they have here.
    pub fn import(&mut self, other: &Self) -> Vec<Segment> {
        let mut new_ids: Vec<_> = (0..=self.link_count as u32).map(Segment).collect();
        for &[first, second] in &other.joins {
            new_ids.push(self.join(new_ids[first.index()], new_ids[second.index()]));
        }
        new_ids
    }
}
