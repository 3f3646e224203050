//! Routes as plain numbers, for files. They still share their pieces, which keeps a file small.
//!
//! The links are numbered from 1, and the pieces follow on. A piece is two lower numbers end to end.

use rayon::prelude::*;

use super::routes::{Route, RouteBlock, Routes};
use super::segments::{Segment, Segments};
use crate::model::demand::Demand;
use crate::model::network::LinkId;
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
        let (links, mut pieces, mut routes) = (self.link_count(), Vec::new(), Vec::new());
        for block in &self.blocks {
            let wanted = block.pairs().zip(block.by_pair());
            let wanted: Vec<_> =
                wanted.map(|(pair, routes)| if is_wanted(pair) { routes } else { &[] }).collect();
            let halves = wanted.iter().copied().flatten().flat_map(|route| route.halves);
            let (needed, new_ids) = block.segments.needed_by(halves);
            let earlier = pieces.len();
            let number = |id: Segment| id.index() + if id.index() < links { 1 } else { earlier };
            pieces.extend(needed.joins().iter().map(|parts| parts.map(number)));
            let numbered = |route: &Route| {
                let halves = route.halves.into_iter().filter(|&half| half != needed.empty());
                (halves.map(|half| number(new_ids[half.index()])).collect(), route.flow)
            };
            routes
                .par_extend(wanted.par_iter().map(|routes| routes.iter().map(numbered).collect()));
        }
        Packed { pieces, routes }
    }
}

impl Packed {
    /// The routes of a demand's pairs, which must each have one. They need not be paths.
    pub fn unpack(self, demand: &Demand, link_count: usize) -> Result<Routes> {
        let mut segments = Segments::new(link_count);
        let mut known: Vec<_> =
            (0..link_count).map(|link| (Segment::link(LinkId::new(link)), 1)).collect();
        // All but the last of the numbers as one segment, the last as another, and their length.
        let halves = |segments: &mut Segments, known: &[(Segment, usize)], numbers: &[usize]| {
            numbers.iter().try_fold(
                ([segments.empty(); 2], 0),
                |([first, second], length), number| {
                    let &(next, more) = known
                        .get(number.wrapping_sub(1))
                        .ok_or_else(|| error!("there is no link or earlier piece {number}"))?;
                    if length + more > LENGTH_LIMIT * link_count {
                        return Err(error!("a route passes its links again and again"));
                    }
                    Ok(([segments.join(first, second), next], length + more))
                },
            )
        };
        let mut routes = Vec::new();
        for parts in self.pieces {
            let ([first, second], length) = halves(&mut segments, &known, &parts)?;
            known.push((segments.join(first, second), length));
        }
        for (pair, listed) in self.routes.into_iter().enumerate() {
            for (numbers, flow) in listed {
                routes.push((
                    pair,
                    Route { halves: halves(&mut segments, &known, &numbers)?.0, flow },
                ));
            }
        }
        let pairs = demand.pairs().len();
        let mut whole = RouteBlock::empty(0..pairs, segments);
        whole.append(&routes);
        Ok(Routes { blocks: vec![whole] }.of_pairs(&(0..pairs).collect::<Vec<_>>(), demand))
    }
}
