//! The `compare` job: a second result against a first, such as a project against doing nothing.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::results::record::Record;
use super::results::summary::{Comparison, NetworkSummary, ResultTotals, Summary};
use crate::io::formats::{Import, SavedLink, SavedPair, SavedResults};
use crate::io::table::Table;
use crate::model::cost::CostFactors;
use crate::model::delay::{Delay, Polynomial};
use crate::model::network::units::Units;
use crate::model::network::{Link, Network, Road};
use crate::support::error::{Result, error};

/// Trips that differ by less than this fraction are the same but for rounding.
const SAME_TRIPS: f64 = 1e-9;
/// A pair gains or loses if its cost changes by more than this fraction.
pub const NOTICEABLE_CHANGE: f64 = 1e-3;

/// Something as each result has it, if it does.
type Both<'a, T> = [Option<&'a T>; 2];

/// Compares two folders of results. Their trips must be the same unless `demands_may_differ`.
pub fn compare(folders: [&Path; 2], demands_may_differ: bool) -> Result<Record> {
    let (a, b) = rayon::join(|| SavedResults::read(folders[0]), || SavedResults::read(folders[1]));
    let saved = [a?, b?];
    check_alike(&saved)?;
    let pairs = matched(saved.each_ref().map(|own| &own.pairs[..]), |pair| &pair.names);
    let links = matched(saved.each_ref().map(|own| &own.links[..]), |link| &link.names);
    let totals = |side: usize| {
        let SavedResults { pairs, links, .. } = &saved[side];
        // On vehicles, a pair with a fraction of a trip may have no vehicle, and so no cost.
        let total_cost =
            pairs.iter().map(|pair| pair.trips * pair.cost).filter(|cost| cost.is_finite()).sum();
        let name = folders[side]
            .canonicalize()
            .ok()
            .and_then(|path| Some(path.file_name()?.to_string_lossy().into()));
        ResultTotals {
            name: name.unwrap_or_default(),
            trips: pairs.iter().map(|pair| pair.trips).sum(),
            total_cost,
            distance: links
                .iter()
                .map(|link| link.flow * link.length)
                .filter(|part| part.is_finite())
                .sum(),
        }
    };
    let differing: Vec<_> = pairs
        .iter()
        .filter(|pair| {
            let [a, b] = trips_of(pair);
            (a - b).abs() > SAME_TRIPS * a.max(b)
        })
        .collect();
    if let Some(first) = differing.first().filter(|_| !demands_may_differ) {
        let ([origin, destination, _], [in_a, in_b]) = (&either(first).names, trips_of(first));
        return Err(error!(
            "the two results are for different trips, so their difference is not the effect of the roads alone: {} pairs differ, such as {origin} -> {destination} with {in_a} and {in_b} trips. If that is meant, use --different-demands",
            differing.len()
        ));
    }
    let unfinished = saved.iter().position(|own| {
        own.summary["events"]["unfinished"].as_u64().is_some_and(|count| count > 0)
    });
    if let Some(side) = unfinished {
        return Err(error!("some of its vehicles did not arrive, so its cost is not known")
            .in_file(folders[side]));
    }

    let (table, savings) = pair_table(&pairs);
    let sum = |sign: f64, part: fn(&Saving) -> f64| {
        savings.iter().filter(|own| sign * own.fraction > NOTICEABLE_CHANGE).map(part).sum::<f64>()
            + 0.0
    };
    let comparison = Comparison {
        a: totals(0),
        b: totals(1),
        on_vehicles: !saved[0].summary["events"].is_null(),
        same_demand: differing.is_empty(),
        cost_saved: savings.iter().map(|own| own.total).sum(),
        trips_gaining: sum(1.0, |own| own.trips),
        trips_losing: sum(-1.0, |own| own.trips),
        cost_gained: sum(1.0, |own| own.total),
        cost_lost: sum(-1.0, |own| -own.total),
        links_added: links.iter().filter(|link| link[0].is_none()).count(),
        links_removed: links.iter().filter(|link| link[1].is_none()).count(),
    };
    let network = network_of(&links, &saved[0].summary["network"])?;
    let flag = |key: &str| saved.each_ref().map(|own| own.summary[key] == true);
    let mut summary = Summary {
        converged: !flag("converged").contains(&false),
        synthetic_demand: flag("synthetic_demand").contains(&true),
        network: Some(NetworkSummary::new(
            &network,
            pairs.len(),
            factors_of(&saved[0].summary),
            &Import::default(),
        )),
        sources: saved.iter().flat_map(|own| own.files.clone()).collect(),
        comparison: Some(comparison),
        ..Summary::new()
    };
    if let count @ 1.. = pairs.iter().filter(|pair| pair.iter().any(Option::is_none)).count() {
        summary
            .warnings
            .push(format!("{count} pairs have trips in only one result, so they have no saving"));
    }
    let tables = vec![("links", link_table(&network, &links)), ("pairs", table)];
    Ok(Record { roads: Some(network.into()), ..Record::new(summary, tables) })
}

fn factors_of(summary: &Value) -> CostFactors {
    let [toll_factor, distance_factor] = ["toll_factor", "distance_factor"]
        .map(|key| summary["network"][key].as_f64().unwrap_or(0.0));
    CostFactors { toll_factor, distance_factor }
}

/// Refuses results whose costs do not mean the same.
fn check_alike([a, b]: &[SavedResults; 2]) -> Result<()> {
    for key in ["time_unit", "length_unit", "distance_factor"] {
        let [a, b] = [a, b].map(|own| &own.summary["network"][key]);
        if a != b {
            return Err(error!(
                "the two results cannot be compared: their network.{key} is {a} and {b}"
            ));
        }
    }
    let has_tolls = |own: &SavedResults| factors_of(&own.summary).toll_factor > 0.0;
    if has_tolls(a) && has_tolls(b) && factors_of(&a.summary) != factors_of(&b.summary) {
        return Err(error!(
            "the two results cannot be compared: their network.toll_factor differs"
        ));
    }
    if a.summary["events"].is_null() != b.summary["events"].is_null() {
        return Err(
            error!(Unsupported: "one result is on vehicles and the other on the static model, so their costs cannot be compared"),
        );
    }
    Ok(())
}

/// The first's rows in order, and then those that only the second has.
fn matched<'a, T>(
    sides: [&'a [T]; 2],
    names: impl Fn(&'a T) -> &'a [String; 3],
) -> Vec<Both<'a, T>> {
    let (mut rows, mut places) = (Vec::<Both<T>>::new(), FxHashMap::default());
    for (side, row) in (0..2).flat_map(|side| sides[side].iter().map(move |row| (side, row))) {
        let place = *places.entry(names(row)).or_insert(rows.len());
        rows.resize(rows.len().max(place + 1), [None; 2]);
        rows[place][side] = Some(row);
    }
    rows
}

/// As the second result has it, or else the first.
fn either<'a, T>(both: &Both<'a, T>) -> &'a T {
    both[1].or(both[0]).expect("each row is from one of the results")
}

fn trips_of(pair: &Both<SavedPair>) -> [f64; 2] {
    pair.map(|own| own.map_or(0.0, |own| own.trips))
}

/// What one pair saves.
struct Saving {
    trips: f64,
    total: f64,
    /// Of its cost in the first result.
    fraction: f64,
}

fn pair_table(pairs: &[Both<SavedPair>]) -> (Table, Vec<Saving>) {
    let costs = |pair: &Both<SavedPair>| pair.map(|own| own.map_or(f64::NAN, |own| own.cost));
    // The mean of the two demands gives the rule of a half.
    let saving = |pair: &Both<SavedPair>| {
        let ([before, after], trips) = (costs(pair), trips_of(pair).iter().sum::<f64>() / 2.0);
        Saving { trips, total: trips * (before - after), fraction: (before - after) / before }
    };
    let mut table = Table::default();
    for (part, name) in ["origin", "destination", "class"].into_iter().enumerate() {
        if pairs.iter().any(|pair| !either(pair).names[part].is_empty()) {
            table = table.text(name, pairs.iter().map(|pair| &either(pair).names[part]));
        }
    }
    let table = table
        .numbers("base_demand", pairs.iter().map(|pair| trips_of(pair)[0]))
        .numbers("demand", pairs.iter().map(|pair| trips_of(pair)[1]))
        .numbers("base_cost", pairs.iter().map(|pair| costs(pair)[0]))
        .numbers("cost", pairs.iter().map(|pair| costs(pair)[1]))
        .numbers("cost_saved", pairs.iter().map(|pair| saving(pair).total));
    (table, pairs.iter().map(saving).filter(|own| own.total.is_finite()).collect())
}

fn link_table(network: &Network, links: &[Both<SavedLink>]) -> Table {
    let flow = |link: &Both<SavedLink>, side: usize| link[side].map_or(0.0, |own| own.flow);
    let status = |link: &Both<SavedLink>| match link {
        [None, _] => "added",
        [_, None] => "removed",
        _ => "",
    };
    Table::of_links(network)
        .numbers("base_flow", links.iter().map(|link| flow(link, 0)))
        .numbers("flow", links.iter().map(|link| flow(link, 1)))
        .numbers("flow_change", links.iter().map(|link| flow(link, 1) - flow(link, 0)))
        .numbers("base_cost", links.iter().map(|link| Some(link[0]?.cost)))
        .numbers("cost", links.iter().map(|link| Some(link[1]?.cost)))
        .numbers("free_flow_time", links.iter().map(|link| either(link).free_flow_time))
        .numbers("capacity", links.iter().map(|link| either(link).capacity))
        .text("status", links.iter().map(status))
}

/// Every link of both results, as far as a map needs it. `described` is a summary's `network`.
fn network_of(links: &[Both<SavedLink>], described: &Value) -> Result<Network> {
    let mut network = Network::default();
    let epsg = described["epsg"].as_u64().map(|code| code as u32);
    network.units =
        Units::named(described["time_unit"].as_str(), described["length_unit"].as_str(), epsg)?;
    let unknown = Link::new(Delay::Polynomial(Polynomial::new([(0.0, 0.0)])?));
    for SavedLink { names: [id, from, to], street, line, .. } in links.iter().map(either) {
        let (from, to) = (network.add_node(from)?, network.add_node(to)?);
        let mut road = Road { name: street.clone(), ..Road::default() };
        if let [first, shape @ .., last] = &line[..] {
            network.place(from, *first)?;
            network.place(to, *last)?;
            road.shape = shape.into();
        }
        // The same id may stand for another link in the second result.
        road.id = Some(network.find_link(id).map_or(id.clone(), |_| format!("{id} (second)")));
        network.add_link(from, to, Link { road: Some(road.into()), ..unknown.clone() })?;
    }
    Ok(network)
}
