//! `plan.json`: a plan in the network's own ids, so that it can be replayed on another scenario.

use std::io::Write;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::text::parse_file;
use crate::control::{Plan, Policy, RoutingPlan};
use crate::model::demand::Pair;
use crate::model::network::{LinkId, Network};
use crate::routing::game::{Game, name_pairs};
use crate::routing::{Packed, Routes};
use crate::support::error::{Error, Result, error, fraction, non_negative};

const FORMAT: u64 = 1;
/// No guide, and no inverse of a scale, may be larger, so that their products stay finite.
const MAGNITUDE_LIMIT: f64 = 1e100;

/// A plan, with the policy that made it.
#[derive(Debug, Clone)]
pub struct SavedPlan {
    /// The policy.
    pub policy: Policy,
    /// The plan, which has advice.
    pub plan: Plan,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format: u64,
    policy: Policy,
    /// Each link's tail and head.
    links: Vec<[String; 2]>,
    /// Each is two links or earlier pieces, end to end.
    pieces: Vec<[usize; 2]>,
    activity: Vec<f64>,
    pairs: Vec<PairEntry>,
    guides: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
struct PairEntry {
    origin: String,
    destination: String,
    share: f64,
    scale: f64,
    routes: Vec<RouteEntry>,
}

#[derive(Serialize, Deserialize)]
struct RouteEntry {
    /// Links and pieces, numbered from 1 through both of the plan's lists.
    path: Vec<usize>,
    weight: f64,
}

fn link_ends(network: &Network) -> impl Iterator<Item = [String; 2]> {
    network
        .graph()
        .raw_edges()
        .iter()
        .map(|link| [link.source(), link.target()].map(|end| network.name(end).into()))
}

/// Writes a plan that has advice.
pub fn write_plan(out: impl Write, game: &Game, saved: &SavedPlan) -> std::io::Result<()> {
    let SavedPlan { policy, plan } = saved;
    let advice = plan.advice.as_ref().ok_or(std::io::ErrorKind::InvalidInput)?;
    let (network, is_recruited) = (game.network(), |pair: usize| plan.shares[pair] > 0.0);
    let Packed { pieces, routes } = advice.routes.pack(is_recruited);
    let entry = |(index, routes): (usize, Vec<_>)| PairEntry {
        origin: network.name(game.demand().pairs()[index].origin).into(),
        destination: network.name(game.demand().pairs()[index].destination).into(),
        share: plan.shares[index],
        scale: advice.scales[index],
        routes: routes.into_iter().map(|(path, weight)| RouteEntry { path, weight }).collect(),
    };
    let document = Document {
        format: FORMAT,
        policy: *policy,
        links: link_ends(network).collect(),
        pieces,
        activity: plan.activity.clone(),
        pairs: routes
            .into_iter()
            .enumerate()
            .filter(|pair| is_recruited(pair.0))
            .map(entry)
            .collect(),
        guides: advice.guides.clone(),
    };
    Ok(serde_json::to_writer(out, &document)?)
}

/// Reads a plan for a network with the same links. Pairs that it does not list are not recruited.
pub fn read_plan(path: &Path, game: &Game) -> Result<SavedPlan> {
    parse_file(path, |text| {
        let document: Document = serde_json::from_str(text)
            .map_err(|cause| error!("this is not a whole plan: {cause}").on_line(cause.line()))?;
        if document.format != FORMAT {
            return Err(error!(
                "this version reads plan format {FORMAT}, not format {}",
                document.format
            ));
        }
        fit(document, game).map_err(|error| error!("the plan does not fit the network: {error}"))
    })
}

fn fit(document: Document, game: &Game) -> Result<SavedPlan> {
    let Document { policy, links, pieces, activity, pairs, guides, .. } = document;
    let network = game.network();
    if links.len() != network.link_count() {
        return Err(error!(
            "it was made for {} links, and there are {}",
            links.len(),
            network.link_count()
        ));
    }
    if let Some(index) = link_ends(network).zip(&links).position(|(ours, theirs)| ours != *theirs) {
        let [from, to] = &links[index];
        return Err(error!(
            "it has {from} -> {to} in place of {}",
            network.describe(LinkId::new(index))
        ));
    }
    let is_sound = |guide: &Vec<f64>| {
        guide.len() == links.len() && guide.iter().all(|value| value.abs() < MAGNITUDE_LIMIT)
    };
    if let Some(day) = guides.iter().position(|guide| !is_sound(guide)) {
        return Err(error!("the guide of day {} needs one moderate number per link", day + 1));
    }
    activity.iter().try_for_each(|&activity| fraction("a day's activity", activity).map(drop))?;

    let positions = game.demand().positions();
    let (mut shares, mut scales) = (vec![0.0; positions.len()], vec![1.0; positions.len()]);
    let mut listed = vec![Vec::new(); positions.len()];
    let has_pairs = !pairs.is_empty();
    for entry in pairs {
        let in_pair =
            |error: Error| error!("for {} -> {}, {error}", entry.origin, entry.destination);
        let ends = (network.node(&entry.origin)?, network.node(&entry.destination)?);
        let Some(&pair) = positions.get(&ends) else { continue };
        if entry.routes.is_empty() || entry.scale < 1.0 / MAGNITUDE_LIMIT {
            return Err(in_pair(error!("it needs a route and a scale above zero")));
        }
        (shares[pair], scales[pair]) =
            (fraction("the share", entry.share).map_err(in_pair)?, entry.scale);
        let route = |RouteEntry { path, weight }| {
            Ok((path, non_negative("a route's weight", weight).map_err(in_pair)?))
        };
        listed[pair] = entry.routes.into_iter().map(route).collect::<Result<_>>()?;
    }
    if has_pairs && listed.iter().all(Vec::is_empty) {
        return Err(error!("none of its pairs has trips"));
    }
    let shortest = game.all_or_nothing(&game.costs().free_flow());
    for (pair, routes) in listed.iter_mut().enumerate().filter(|(_, routes)| routes.is_empty()) {
        let links = shortest.of_pair(pair).swap_remove(0).0;
        routes.push((links.iter().map(|link| link.index() + 1).collect(), 1.0));
    }
    let routes = Packed { pieces, routes: listed }.unpack(game.demand(), links.len())?;
    check_paths(game, &routes)?;
    let advice = RoutingPlan { routes, guides, scales };
    Ok(SavedPlan { policy, plan: Plan { shares, activity, advice: Some(advice) } })
}

fn check_paths(game: &Game, routes: &Routes) -> Result<()> {
    let (network, pairs) = (game.network(), game.demand().pairs());
    let fault = |(index, pair): (usize, &Pair)| {
        let checked = routes.of_pair(index).iter().try_for_each(|(links, _)| {
            let has_its_ends = network.follow(links)? == (pair.origin, pair.destination);
            if has_its_ends { Ok(()) } else { Err(error!("a route has other ends")) }
        });
        checked.err().map(|error| error!("for {}, {error}", name_pairs(network, &[*pair])))
    };
    pairs.par_iter().enumerate().find_map_first(fault).map_or(Ok(()), Err)
}
