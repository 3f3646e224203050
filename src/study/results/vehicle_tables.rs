//! The figures and the tables of a day that was driven.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::equity::WelfareChange;
use super::record::RouteFlows;
use super::summary::Events;
use super::tables;
use crate::io::table::Table;
use crate::model::network::LinkId;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::simulation::Travelled;
use crate::vehicles::{Log, Roadways};

/// Each vehicle's time on the road, up to the end of the day if it did not arrive.
pub fn trip_seconds(Travelled { fleet, day }: &Travelled) -> impl Iterator<Item = f64> {
    fleet
        .vehicles
        .iter()
        .zip(&day.arrivals)
        .map(|(vehicle, arrival)| (arrival.min(day.end_s) - vehicle.depart_s).max(0.0))
}

pub fn events(travelled: &Travelled) -> Events {
    let day = &travelled.day;
    let finished =
        || trip_seconds(travelled).zip(&day.arrivals).filter(|(_, arrival)| arrival.is_finite());
    let arrived = finished().count();
    Events {
        vehicles: day.arrivals.len(),
        arrived,
        unfinished: day.arrivals.len() - arrived,
        forced: day.forced,
        link_traversals: day.link_traversals,
        mean_trip_seconds: (arrived > 0)
            .then(|| finished().map(|(seconds, _)| seconds).sum::<f64>() / arrived as f64),
        control: None,
    }
}

pub fn warnings(events: &Events) -> impl Iterator<Item = String> {
    let unfinished = (events.unfinished > 0)
        .then(|| format!("{} vehicles had not arrived when the day ended", events.unfinished));
    unfinished.into_iter().chain(
        (events.forced > 0)
            .then(|| format!("there was gridlock, which {} forced moves resolved", events.forced)),
    )
}

/// Each link's vehicles, and its mean cost in the network's unit.
pub fn flows_and_costs(game: &Game, roadways: &Roadways, log: &Log) -> (Vec<f64>, Vec<f64>) {
    let of_link = |link: LinkId| {
        let (entered, seconds) = (0..log.periods())
            .map(|period| log.on(link, period))
            .fold((0.0, 0.0), |sums, part| (sums.0 + part.entered, sums.1 + part.seconds));
        let time = if entered > 0.0 { seconds / entered } else { roadways.free_time(link) };
        (entered, time / roadways.seconds + game.costs().fixed()[link.index()])
    };
    game.network().graph().edge_indices().map(of_link).unzip()
}

/// The cost of all trips together, waits at the origins included.
pub fn total_cost(game: &Game, roadways: &Roadways, travelled: &Travelled) -> f64 {
    let flows = flows_and_costs(game, roadways, &travelled.day.log).0;
    trip_seconds(travelled).sum::<f64>() / roadways.seconds
        + crate::math::vector::dot(&flows, game.costs().fixed())
}

/// The routes that were driven, and the pairs with their vehicles' mean times.
pub fn routes_and_pairs(
    game: &Game,
    travelled: &Travelled,
    baseline: Option<&Travelled>,
) -> (RouteFlows, Table) {
    let sums = by_pair(game, travelled);
    let listed = |class: usize| {
        let of_pair = |pair: usize| {
            sums[pair].iter().map(|(links, classes)| (links.clone(), classes[class][0])).collect()
        };
        Routes::listed(game.demand(), game.network().link_count(), of_pair)
    };
    let total = |sums: &PairSums, classes: std::ops::Range<usize>, part: usize| {
        sums.values().flat_map(|own| &own[classes.clone()]).map(|sums| sums[part]).sum::<f64>()
    };
    let means = |sums: &[PairSums], classes: std::ops::Range<usize>| {
        sums.iter()
            .map(|pair| total(pair, classes.clone(), 1) / total(pair, classes.clone(), 0))
            .collect::<Vec<_>>()
    };
    let mut pairs = tables::pairs(game, &game.demand().trips(), |pair| total(&sums[pair], 1..2, 0))
        .numbers("vehicles", sums.iter().map(|pair| total(pair, 0..2, 0)))
        .numbers("trip_seconds", means(&sums, 0..2))
        .numbers("selfish_trip_seconds", means(&sums, 0..1))
        .numbers("controlled_trip_seconds", means(&sums, 1..2));
    if let Some(baseline) = baseline {
        pairs = pairs.numbers("none_trip_seconds", means(&by_pair(game, baseline), 0..2));
    }
    (RouteFlows::new(listed(0), Some(&listed(1))), pairs)
}

/// How the selfish and the controlled fare in such a table of pairs, in the network's unit. Each
/// vehicle counts at the mean time of its pair and class.
pub fn welfare(pairs: &Table, roadways: &Roadways) -> [WelfareChange; 2] {
    let column = |name| pairs.get(name).unwrap_or_default();
    let [all, controlled, selfish_seconds, controlled_seconds] =
        ["vehicles", "controlled_demand", "selfish_trip_seconds", "controlled_trip_seconds"]
            .map(column);
    let mut welfare = [WelfareChange::default(); 2];
    for (pair, before) in column("none_trip_seconds").iter().enumerate() {
        let [before, selfish_after, controlled_after] =
            [*before, selfish_seconds[pair], controlled_seconds[pair]]
                .map(|time| time / roadways.seconds);
        welfare[0].add(all[pair] - controlled[pair], before, selfish_after);
        welfare[1].add(controlled[pair], before, controlled_after);
    }
    welfare
}

/// Per route, for the selfish and for the controlled: the vehicles and their seconds.
type PairSums = BTreeMap<Vec<LinkId>, [[f64; 2]; 2]>;

fn by_pair(game: &Game, travelled: &Travelled) -> Vec<PairSums> {
    let (network, positions, fleet) = (game.network(), game.demand().positions(), &travelled.fleet);
    let mut sums = vec![PairSums::new(); positions.len()];
    let mut seconds = trip_seconds(travelled);
    for run in
        fleet.vehicles.chunk_by(|a, b| (a.route, a.is_controlled) == (b.route, b.is_controlled))
    {
        let (links, time): (Vec<_>, f64) =
            (fleet.links(run[0].route).collect(), seconds.by_ref().take(run.len()).sum());
        let ends = links
            .first()
            .zip(links.last())
            .map(|(&first, &last)| (network.ends(first).0, network.ends(last).1));
        if let Some(&pair) = ends.and_then(|ends| positions.get(&ends)) {
            let own = &mut sums[pair].entry(links).or_default()[usize::from(run[0].is_controlled)];
            *own = [own[0] + run.len() as f64, own[1] + time];
        }
    }
    sums
}

/// `links`, `link_periods`, `periods`, and on request `trips`.
pub fn of_day(
    game: &Game,
    roadways: &Roadways,
    travelled: Travelled,
    baseline: Option<&Travelled>,
) -> Vec<(&'static str, Table)> {
    let (network, log, fleet) = (game.network(), &travelled.day.log, &travelled.fleet);
    let (flows, costs) = flows_and_costs(game, roadways, log);
    let mut controlled = vec![0.0; flows.len()];
    fleet
        .vehicles
        .iter()
        .filter(|vehicle| vehicle.is_controlled)
        .flat_map(|vehicle| fleet.links(vehicle.route))
        .for_each(|link| controlled[link.index()] += 1.0);
    let mut links = tables::links(game, &flows, Some(&controlled), &costs);
    if let Some(baseline) = baseline {
        links = links.numbers("none_flow", flows_and_costs(game, roadways, &baseline.day.log).0);
    }

    let queued = |link, period| {
        log.on(link, period).queued_seconds + log.before(link, period).queued_seconds
    };
    let cells = network
        .graph()
        .edge_indices()
        .flat_map(|link| (0..log.periods()).map(move |period| (link, period)));
    let cells: Vec<_> = cells
        .filter(|&(link, period)| log.on(link, period).entered + queued(link, period) > 0.0)
        .collect();
    let measured = || cells.iter().map(|&(link, period)| log.on(link, period));
    let link_periods = Table::default()
        .links("link_id", cells.iter().map(|cell| cell.0))
        .counts("period", cells.iter().map(|cell| cell.1 + 1))
        .numbers("start_s", cells.iter().map(|cell| cell.1 as f64 * log.period_s))
        .numbers("flow", measured().map(|measured| measured.entered))
        .numbers("travel_time_s", measured().map(|measured| measured.seconds / measured.entered))
        .numbers("queue", measured().map(|measured| measured.queued_seconds / log.period_s))
        .numbers(
            "origin_queue",
            cells
                .iter()
                .map(|&(link, period)| log.before(link, period).queued_seconds / log.period_s),
        );

    let arrivals = travelled.day.arrivals.iter().copied().filter(|arrival| arrival.is_finite());
    let count =
        log.periods().max(1 + (arrivals.clone().fold(0.0, f64::max) / log.period_s) as usize);
    let tally = |times: &mut dyn Iterator<Item = f64>| {
        let mut counts = vec![0; count];
        times.for_each(|time| {
            counts.get_mut((time / log.period_s) as usize).into_iter().for_each(|count| *count += 1)
        });
        counts.into_iter().map(f64::from)
    };
    let periods = Table::default()
        .counts("period", 1..=count)
        .numbers("start_s", (0..count).map(|period| period as f64 * log.period_s))
        .numbers("departed", tally(&mut fleet.vehicles.iter().map(|vehicle| vehicle.depart_s)))
        .numbers("arrived", tally(&mut arrivals.clone()))
        .numbers(
            "queue",
            (0..count).map(|period| {
                network.graph().edge_indices().map(|link| queued(link, period)).sum::<f64>()
                    / log.period_s
            }),
        );

    let mut tables = vec![
        ("links", links.with_roads(network)),
        ("link_periods", link_periods),
        ("periods", periods),
    ];
    tables.extend(roadways.settings.per_trip.then(|| ("trips", trips(travelled))));
    tables
}

/// Routes are spelt out only as each row is written.
fn trips(Travelled { fleet, day }: Travelled) -> Table {
    let table = Table::default()
        .counts("vehicle", 1..=day.arrivals.len())
        .numbers("depart_s", fleet.vehicles.iter().map(|vehicle| vehicle.depart_s))
        .numbers("arrive_s", day.arrivals.iter().copied())
        .counts("controlled", fleet.vehicles.iter().map(|vehicle| vehicle.is_controlled.into()));
    table.routes("links", Arc::new(fleet)).entries("entry_s", Arc::new(day))
}
