//! Routes as plain numbers, for files. They still share their pieces, which keeps a file small.
//!
//! The links are numbered from 1, and the pieces follow on. A piece is two lower numbers end to end.
//! Dummy links are left out, and put back by the penalties of the network that reads the routes.

use std::sync::Arc;

use rayon::prelude::*;

use super::block::{Route, RouteBlock};
use super::routes::Routes;
use super::segments::{Segment, Segments};
use crate::model::demand::Demand;
use crate::model::network::{DummyLinks, LinkId};
use crate::support::error::{Result, error};

/// A route may have this many times the network's links. Only turn bans make it repeat any.
const LENGTH_LIMIT: usize = 8;

pub struct Packed {
    pub pieces: Vec<[usize; 2]>,
    /// Per pair, each route's numbers and flow.
    pub routes: Vec<Vec<(Vec<usize>, f64)>>,
}

impl Routes {
    /// Pairs that are not wanted get no routes.
    pub(crate) fn pack(&self, is_wanted: impl Fn(usize) -> bool) -> Packed {
        let (links, mut pieces, mut routes) =
            (self.dummy_links().road_count(), Vec::new(), Vec::new());
        for block in &self.blocks {
            let wanted = block.pairs().zip(block.by_pair());
            let wanted: Vec<_> =
                wanted.map(|(pair, routes)| if is_wanted(pair) { routes } else { &[] }).collect();
            let halves = wanted.iter().copied().flatten().flat_map(|route| route.halves);
            let (needed, new_ids) = block.segments.needed_by(halves);
            // Per segment, its number, unless it has none of the network's own links.
            let mut numbers: Vec<_> = (1..=links).map(Some).collect();
            numbers.resize(needed.empty().index() + 1, None);
            for parts in needed.joins() {
                let [first, second] = parts.map(|part| numbers[part.index()]);
                let both = first.zip(second).map(<[usize; 2]>::from);
                pieces.extend(both);
                numbers.push(both.map(|_| links + pieces.len()).or(first).or(second));
            }
            let numbered = |route: &Route| {
                let halves = route.halves.iter().map(|half| new_ids[half.index()]);
                (halves.filter_map(|half| numbers[half.index()]).collect(), route.flow)
            };
            routes
                .par_extend(wanted.par_iter().map(|routes| routes.iter().map(numbered).collect()));
        }
        Packed { pieces, routes }
    }
}

#[derive(Clone, Copy)]
struct Piece {
    segment: Segment,
    length: usize,
    /// Its first link and its last.
    ends: Option<[LinkId; 2]>,
}

impl Packed {
    /// The routes of a demand's pairs, which must each have one. They need not be paths.
    pub fn unpack(self, demand: &Demand, dummies: &Arc<DummyLinks>) -> Result<Routes> {
        let (mut segments, link_count) = (Segments::new(dummies), dummies.road_count());
        let single =
            |link| Piece { segment: Segment::link(link), length: 1, ends: Some([link; 2]) };
        let mut known: Vec<_> = (0..link_count).map(LinkId::new).map(single).collect();
        // All but the last of the numbers as one segment, and the whole with only the last as its segment.
        let halves = |segments: &mut Segments, known: &[Piece], numbers: &[usize]| {
            let none = Piece { segment: segments.empty(), length: 0, ends: None };
            numbers.iter().try_fold((segments.empty(), none), |(first, so_far), number| {
                let next = known.get(number.wrapping_sub(1));
                let next =
                    next.ok_or_else(|| error!("there is no link or earlier piece {number}"))?;
                let length = so_far.length + next.length;
                if length > LENGTH_LIMIT * link_count {
                    return Err(error!("a route passes its links again and again"));
                }
                let (mut first, mut ends) = (segments.join(first, so_far.segment), next.ends);
                if let Some(([start, from], [to, end])) = so_far.ends.zip(next.ends) {
                    let dummy = dummies.between(from, to).map_or(segments.empty(), Segment::link);
                    (first, ends) = (segments.join(first, dummy), Some([start, end]));
                }
                Ok((first, Piece { segment: next.segment, length, ends }))
            })
        };
        let mut routes = Vec::new();
        for parts in self.pieces {
            let (first, whole) = halves(&mut segments, &known, &parts)?;
            known.push(Piece { segment: segments.join(first, whole.segment), ..whole });
        }
        for (pair, listed) in self.routes.into_iter().enumerate() {
            for (numbers, flow) in listed {
                let (first, whole) = halves(&mut segments, &known, &numbers)?;
                routes.push((pair, Route { halves: [first, whole.segment], flow }));
            }
        }
        let pairs = demand.pairs().len();
        let mut whole = RouteBlock::empty(0..pairs, segments);
        whole.append(&routes);
        Ok(Routes { blocks: vec![whole] }.of_pairs(&(0..pairs).collect::<Vec<_>>(), demand))
    }
}
