//! Carries a plan over to a map that is now read with slightly other links.
//!
//! A plan names links by their ends. The links that a map gives depend on how its access tags are
//! read, so a plan that another release made may name a few that are gone.

use rustc_hash::FxHashMap;

use super::{Document, link_ends};
use crate::model::network::Network;

/// A plan is of the same map if at least this part of its links is still there.
const SAME_MAP: f64 = 0.9;

/// Renumbers a plan's links as the network has them, and drops the routes over any that are gone,
/// with pairs that have no other. Returns how many routes that were, or nothing if the plan needs
/// no change or is of another network.
pub fn to_map(document: &mut Document, network: &Network) -> Option<usize> {
    let ends: Vec<_> = link_ends(network).collect();
    let is_map = network.graph().edge_indices().any(|link| !network.road(link).ways.is_empty());
    if !is_map || ends == document.links {
        return None;
    }
    let mut unclaimed = FxHashMap::<_, Vec<_>>::default();
    // Backwards, so that parallel links are claimed in their order.
    ends.iter()
        .enumerate()
        .rev()
        .for_each(|(link, own)| unclaimed.entry(own).or_default().push(link));
    let links: Vec<_> = document.links.iter().map(|own| unclaimed.get_mut(own)?.pop()).collect();
    if (links.iter().flatten().count() as f64) < SAME_MAP * links.len().max(ends.len()) as f64 {
        return None;
    }

    // Per number of the plan, its new one.
    let mut numbers: Vec<_> = links.iter().map(|link| link.map(|link| link + 1)).collect();
    let renumbered = |numbers: &[Option<usize>], old: usize| *numbers.get(old.checked_sub(1)?)?;
    for [first, second] in std::mem::take(&mut document.pieces) {
        let parts = renumbered(&numbers, first).zip(renumbered(&numbers, second));
        document.pieces.extend(parts.map(<[usize; 2]>::from));
        numbers.push(parts.map(|_| ends.len() + document.pieces.len()));
    }
    let mut dropped = 0;
    for pair in &mut document.pairs {
        pair.routes.retain_mut(|route| {
            let path: Option<Vec<_>> =
                route.path.iter().map(|&old| renumbered(&numbers, old)).collect();
            dropped += usize::from(path.is_none());
            path.map(|path| route.path = path).is_some()
        });
    }
    document.pairs.retain(|pair| pair.routes.iter().any(|route| route.weight > 0.0));
    for guide in &mut document.guides {
        let old = std::mem::replace(guide, vec![0.0; ends.len()]);
        guide.extend(old.iter().skip(links.len()));
        links
            .iter()
            .zip(old)
            .for_each(|(link, value)| link.iter().for_each(|&link| guide[link] = value));
    }
    document.links = ends;
    Some(dropped)
}
