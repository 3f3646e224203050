//! `plan.json`: a plan in the network's own ids, so that it can be replayed on another scenario.

use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize, Serializer};

use super::text::parse_file;
use crate::control::{Advice, Plan, Policy};
use crate::error::{Error, Result, error, fraction, non_negative};
use crate::game::Game;
use crate::network::{LinkId, Network, NodeId};
use crate::routing::Routes;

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
struct Document<Pairs, Guides> {
    format: u64,
    policy: Policy,
    /// Each link's tail and head.
    links: Vec<[String; 2]>,
    activity: Vec<f64>,
    pairs: Pairs,
    guides: Guides,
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
    /// By their position in the plan's own list, from 1.
    links: Vec<usize>,
    weight: f64,
}

/// Lists the pairs as they are written, since all their routes at once may not fit in memory.
struct Pairs<'a>(&'a Game, &'a Plan, &'a Advice);

impl Serialize for Pairs<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let Self(game, plan, advice) = *self;
        let network = game.network();
        let recruited =
            game.demand().pairs().iter().enumerate().filter(|&(index, _)| plan.shares[index] > 0.0);
        serializer.collect_seq(recruited.map(|(index, pair)| {
            let numbers =
                |links: Vec<LinkId>| links.into_iter().map(|link| link.index() + 1).collect();
            let routes = advice.routes.of_pair(index).into_iter();
            PairEntry {
                origin: network.name(pair.origin).into(),
                destination: network.name(pair.destination).into(),
                share: plan.shares[index],
                scale: advice.scales[index],
                routes: routes
                    .map(|(links, weight)| RouteEntry { links: numbers(links), weight })
                    .collect(),
            }
        }))
    }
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
    let document = Document {
        format: FORMAT,
        policy: *policy,
        links: link_ends(game.network()).collect(),
        activity: plan.activity.clone(),
        pairs: Pairs(game, plan, advice),
        guides: &advice.guides,
    };
    Ok(serde_json::to_writer(out, &document)?)
}

/// Reads a plan for a network with the same links. Pairs that it does not list are not recruited.
pub fn read_plan(path: &Path, game: &Game) -> Result<SavedPlan> {
    parse_file(path, |text| {
        let document: Document<Vec<PairEntry>, Vec<Vec<f64>>> = serde_json::from_str(text)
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

fn fit(document: Document<Vec<PairEntry>, Vec<Vec<f64>>>, game: &Game) -> Result<SavedPlan> {
    let Document { policy, links, activity, pairs, guides, .. } = document;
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
    for entry in &pairs {
        let in_pair =
            |error: Error| error!("for {} -> {}, {error}", entry.origin, entry.destination);
        let ends = (network.node(&entry.origin)?, network.node(&entry.destination)?);
        let Some(&pair) = positions.get(&ends) else { continue };
        if entry.routes.is_empty() || entry.scale < 1.0 / MAGNITUDE_LIMIT {
            return Err(in_pair(error!("it needs a route and a scale above zero")));
        }
        (shares[pair], scales[pair]) =
            (fraction("the share", entry.share).map_err(in_pair)?, entry.scale);
        listed[pair] = entry
            .routes
            .iter()
            .map(|route| route.on(network, ends))
            .collect::<Result<_>>()
            .map_err(in_pair)?;
    }
    if !pairs.is_empty() && listed.iter().all(Vec::is_empty) {
        return Err(error!("none of its pairs has trips"));
    }
    let shortest = game.all_or_nothing(&game.costs().free_flow());
    let of_pair = |pair: usize| {
        if listed[pair].is_empty() { shortest.of_pair(pair) } else { listed[pair].clone() }
    };
    let advice =
        Advice { routes: Routes::listed(game.demand(), links.len(), of_pair), guides, scales };
    Ok(SavedPlan { policy, plan: Plan { shares, activity, advice: Some(advice) } })
}

impl RouteEntry {
    fn on(
        &self,
        network: &Network,
        (origin, destination): (NodeId, NodeId),
    ) -> Result<(Vec<LinkId>, f64)> {
        let link = |&row: &usize| {
            (1..=network.link_count())
                .contains(&row)
                .then(|| LinkId::new(row - 1))
                .ok_or_else(|| error!("there is no link {row}"))
        };
        let links = self.links.iter().map(link).collect::<Result<Vec<_>>>()?;
        if network.follow(&links)? != (origin, destination) {
            return Err(error!("a route has other ends"));
        }
        Ok((links, non_negative("a route's weight", self.weight)?))
    }
}
