//! `plan.json`: a plan in the network's own ids, so that it can be replayed on another scenario.

mod migration;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::text::parse_file;
use crate::control::{Plan, PolicyName, RoutingPlan};
use crate::model::demand::Pair;
use crate::model::network::{LinkId, Network};
use crate::routing::game::{Game, name_pairs};
use crate::routing::{Packed, Routes, Shift};
use crate::support::error::{Error, Result, error, fraction, non_negative};

/// Format 2 adds periods of departure, format 3 the weights that last, and format 4 shifts of
/// departure and the guides of turn penalties. A plan is written in the first format that can hold it.
const FORMATS: [u64; 4] = [1, 2, 3, 4];
/// No guide, and no inverse of a scale, may be larger, so that their products stay finite.
const MAGNITUDE_LIMIT: f64 = 1e100;

/// A plan, with the policy that made it.
#[derive(Debug, Clone)]
pub struct SavedPlan {
    /// The policy.
    pub policy: PolicyName,
    /// The plan, which has advice.
    pub plan: Plan,
    /// The game that it is for, whose demand is split by period on vehicles.
    pub game: Arc<Game>,
    /// How free the departures were.
    pub departures: PlanDepartures,
}

/// How free the departures are that a plan is made for, or carried out on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanDepartures {
    /// Whether the travellers choose them.
    pub are_chosen: bool,
    /// How far the recruits' may be shifted.
    pub max_shift_s: f64,
}

impl PlanDepartures {
    fn are_fixed(&self) -> bool {
        *self == Self::default()
    }

    /// Checks that a plan for these can be carried out on others.
    fn check_against(self, here: Self) -> Result<()> {
        if self.are_chosen != here.are_chosen {
            let [made, given] =
                [self, here].map(|own| if own.are_chosen { "chosen" } else { "fixed" });
            return Err(error!(
                "the plan is for {made} departures, and this scenario's are {given}"
            ));
        }
        if self.max_shift_s > here.max_shift_s {
            let most = self.max_shift_s;
            return Err(error!(
                "the plan shifts departures by up to {most} s, so it needs control.max_shift_s = {most}"
            ));
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Document {
    format: u64,
    policy: PolicyName,
    /// The length of a period of departure, if the plan has periods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    period_s: Option<f64>,
    #[serde(default, skip_serializing_if = "PlanDepartures::are_fixed")]
    departures: PlanDepartures,
    /// Each link's tail and head.
    links: Vec<[String; 2]>,
    /// The distinct turn penalties. Each guide has a value for each, after those of the links.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    penalties_s: Vec<f64>,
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
    /// Counted from 1. Without it, the entry holds in every period.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    period: Option<u32>,
    share: f64,
    scale: f64,
    routes: Vec<RouteEntry>,
}

#[derive(Serialize, Deserialize)]
struct RouteEntry {
    /// Links and pieces, numbered from 1 through both of the plan's lists.
    path: Vec<usize>,
    weight: f64,
    /// How much later it is taken than the usual departure, or where departures are chosen, than
    /// the one that would be on time on an empty network.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shift_s: Option<Shift>,
    /// Its weight once the guides have run out, if the plan has such weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lasting: Option<f64>,
}

fn link_ends(network: &Network) -> impl Iterator<Item = [String; 2]> {
    network
        .graph()
        .raw_edges()
        .iter()
        .map(|link| [link.source(), link.target()].map(|end| network.name(end).into()))
}

/// Writes a plan that has advice.
pub fn write_plan(out: impl Write, saved: &SavedPlan) -> std::io::Result<()> {
    let SavedPlan { policy, plan, game, departures } = saved;
    let periods = game.demand().periods();
    let advice = plan.advice.as_ref().ok_or(std::io::ErrorKind::InvalidInput)?;
    let (network, is_recruited) = (game.network(), |pair: usize| plan.shares[pair] > 0.0);
    let mut all = advice.routes.clone();
    let lasting = advice.lasting.as_ref().map(|own| {
        all.absorb(&own.routes, 0.0);
        let mut weights = all.clone().scaled(|_| 0.0);
        weights.absorb(&own.routes, 1.0);
        weights.pack(is_recruited).routes
    });
    let Packed { pieces, routes } = all.pack(is_recruited);
    let route = |pair: usize, (place, ((path, weight), shift)): (usize, (_, Shift))| RouteEntry {
        path,
        weight,
        shift_s: (shift != 0).then_some(shift),
        lasting: lasting.as_ref().map(|own| own[pair][place].1),
    };
    let entry = |(index, routes): (usize, Vec<_>)| PairEntry {
        origin: network.name(game.demand().pairs()[index].origin).into(),
        destination: network.name(game.demand().pairs()[index].destination).into(),
        period: periods.map(|_| game.demand().od_period(index).period.0 + 1),
        share: plan.shares[index],
        scale: advice.scales[index],
        routes: routes
            .into_iter()
            .zip(all.shifts_of(index))
            .enumerate()
            .map(|own| route(index, own))
            .collect(),
    };
    let penalties_s = network.dummy_links().seconds().to_vec();
    let needs = [
        true,
        periods.is_some(),
        lasting.is_some(),
        !penalties_s.is_empty() || !departures.are_fixed(),
    ];
    let document = Document {
        format: FORMATS[needs.iter().rposition(|&is_needed| is_needed).unwrap_or(0)],
        penalties_s,
        departures: *departures,
        period_s: periods.map(|periods| periods.length.0),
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
pub fn read_plan(
    path: &Path,
    (game, departures): (&Game, PlanDepartures),
    warnings: &mut Vec<String>,
) -> Result<(PolicyName, Plan)> {
    parse_file(path, |text| {
        let mut document: Document = serde_json::from_str(text)
            .map_err(|cause| error!("this is not a whole plan: {cause}").on_line(cause.line()))?;
        if !FORMATS.contains(&document.format) {
            return Err(error!(
                "this version reads plan formats 1 to 4, not format {}",
                document.format
            ));
        }
        document.departures.check_against(departures)?;
        warnings.extend(migration::to_map(&mut document, game.network()).map(|dropped| {
            format!("{} was made on slightly other links of this map; {dropped} of its routes use links that are gone, and are left out", path.display())
        }));
        fit(document, game).map_err(|error| error!("the plan does not fit the network: {error}"))
    })
}

fn fit(document: Document, game: &Game) -> Result<(PolicyName, Plan)> {
    let Document {
        policy,
        period_s,
        links,
        pieces,
        activity,
        pairs,
        mut guides,
        penalties_s,
        departures,
        ..
    } = document;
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
        guide.len() == links.len() + penalties_s.len()
            && guide.iter().all(|value| value.abs() < MAGNITUDE_LIMIT)
    };
    if let Some(day) = guides.iter().position(|guide| !is_sound(guide)) {
        return Err(error!("the guide of day {} needs one moderate number per link", day + 1));
    }
    for guide in &mut guides {
        let made_for = guide.split_off(links.len());
        guide.extend(network.dummy_links().seconds().iter().map(|seconds| {
            penalties_s.iter().position(|own| own == seconds).map_or(0.0, |own| made_for[own])
        }));
    }
    activity.iter().try_for_each(|&activity| fraction("a day's activity", activity).map(drop))?;

    let demand = game.demand();
    match (period_s, demand.periods().map(|periods| periods.length.0)) {
        (Some(_), None) => {
            return Err(error!(
                "it has periods of departure, and so needs loading.model = \"events\""
            ));
        }
        (Some(made), Some(here)) if (made - here).abs() > 1e-9 * here => {
            return Err(error!(
                "its periods of departure last {made} s, and this scenario's {here} s"
            ));
        }
        _ => {}
    }
    let (positions, count) = (demand.whole().positions(), demand.pairs().len());
    let (mut shares, mut scales) = (vec![0.0; count], vec![1.0; count]);
    let (mut listed, mut shifts) = (vec![Vec::new(); count], vec![vec![0]; count]);
    let has_pairs = !pairs.is_empty();
    let lasts = pairs.iter().flat_map(|pair| &pair.routes).any(|route| route.lasting.is_some());
    let mut lasting_weights = vec![vec![1.0]; if lasts { count } else { 0 }];
    for entry in pairs {
        let in_pair =
            |error: Error| error!("for {} -> {}, {error}", entry.origin, entry.destination);
        let ends = (network.node(&entry.origin)?, network.node(&entry.destination)?);
        let Some(&pair) = positions.get(&ends) else { continue };
        if entry.routes.is_empty() || entry.scale < 1.0 / MAGNITUDE_LIMIT {
            return Err(in_pair(error!("it needs a route and a scale above zero")));
        }
        if entry.period.is_some() != period_s.is_some() || entry.period == Some(0) {
            return Err(in_pair(error!(
                "a plan with period_s, and no other, gives each pair a period from 1"
            )));
        }
        let share = fraction("the share", entry.share).map_err(in_pair)?;
        let lasting = |route: &RouteEntry| {
            let weight = route.lasting.ok_or_else(|| error!("a route lacks its lasting weight"));
            weight.and_then(|weight| non_negative("a lasting weight", weight)).map_err(in_pair)
        };
        let lasting: Vec<_> =
            entry.routes.iter().filter(|_| lasts).map(lasting).collect::<Result<_>>()?;
        let route = |RouteEntry { path, weight, .. }| {
            Ok((path, non_negative("a route's weight", weight).map_err(in_pair)?))
        };
        let own_shifts: Vec<_> =
            entry.routes.iter().map(|route| route.shift_s.unwrap_or(0)).collect();
        let routes: Vec<_> = entry.routes.into_iter().map(route).collect::<Result<_>>()?;
        let is_meant = |&index: &usize| {
            entry.period.is_none_or(|period| period == demand.od_period(index).period.0 + 1)
        };
        for index in demand.periods_of(pair).filter(is_meant) {
            (shares[index], scales[index], listed[index]) = (share, entry.scale, routes.clone());
            shifts[index].clone_from(&own_shifts);
            lasting_weights.get_mut(index).into_iter().for_each(|own| own.clone_from(&lasting));
        }
    }
    if has_pairs && listed.iter().all(Vec::is_empty) {
        return Err(error!(
            "none of its pairs has trips; if they are synthetic, give the pairs.csv that came with the plan as demand.path"
        ));
    }
    let shortest = game.all_or_nothing(&game.costs().free_flow());
    for (pair, routes) in listed.iter_mut().enumerate().filter(|(_, routes)| routes.is_empty()) {
        let links = shortest.of_pair(pair).swap_remove(0).0;
        routes.push((links.iter().map(|link| link.index() + 1).collect(), 1.0));
    }
    let mut routes =
        Packed { pieces, routes: listed }.unpack(game.demand(), network.dummy_links())?;
    if shifts.iter().flatten().any(|&shift| shift != 0) {
        if departures.are_fixed() {
            return Err(error!(
                "its routes have shifts, but it does not say that departures can move"
            ));
        }
        routes.set_shifts(&shifts);
    }
    check_paths(game, &routes)?;
    let lasting = lasts.then(|| {
        let mut routes = routes.clone();
        routes.set_flows(|pair, routes| {
            routes.iter_mut().zip(&lasting_weights[pair]).for_each(|(route, own)| route.flow = *own)
        });
        Box::new(RoutingPlan { routes, guides: Vec::new(), scales: scales.clone(), lasting: None })
    });
    let advice = RoutingPlan { routes, guides, scales, lasting };
    Ok((policy, Plan { activity, advice: Some(advice), ..Plan::recruiting(shares) }))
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
