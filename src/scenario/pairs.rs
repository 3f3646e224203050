//! The keys by which a population or an event picks its pairs.

use rustc_hash::FxHashSet;

use crate::io::formats::Name;
use crate::routing::game::Game;
use crate::support::error::{AtKey, Keyed, Result, error};

/// Per pair, whether it passes every list that is given; `None` if none is.
pub fn select(
    game: &Game,
    origins: Option<&[Name]>,
    destinations: Option<&[Name]>,
    pairs: Option<&[[Name; 2]]>,
) -> Keyed<Option<Vec<bool>>> {
    let Some(key) = pairs
        .map(|_| "pairs")
        .or(origins.map(|_| "origins"))
        .or(destinations.map(|_| "destinations"))
    else {
        return Ok(None);
    };
    let network = game.network();
    let nodes = |names: &[Name]| {
        names.iter().map(|name| name.find(network)).collect::<Result<FxHashSet<_>>>()
    };
    let ends = |pairs: &[[Name; 2]]| {
        pairs
            .iter()
            .map(|[from, to]| Ok((from.find(network)?, to.find(network)?)))
            .collect::<Result<FxHashSet<_>>>()
    };
    let origins = origins.map(nodes).transpose().at("origins")?;
    let destinations = destinations.map(nodes).transpose().at("destinations")?;
    let pairs = pairs.map(ends).transpose().at("pairs")?;
    let chosen: Vec<_> = (game.demand().pairs().iter())
        .map(|pair| {
            origins.as_ref().is_none_or(|nodes| nodes.contains(&pair.origin))
                && destinations.as_ref().is_none_or(|nodes| nodes.contains(&pair.destination))
                && pairs.as_ref().is_none_or(|ends| ends.contains(&(pair.origin, pair.destination)))
        })
        .collect();
    if !chosen.contains(&true) {
        return Err((key, error!("{key} picks no pair that has trips")));
    }
    Ok(Some(chosen))
}
