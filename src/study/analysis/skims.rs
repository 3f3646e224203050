//! The cost, time, distance and toll of the cheapest route between every two zones, for each class
//! and, on vehicles, for a departure in the middle of each period of the profile.

use std::iter::repeat_n;

use super::assigned::{Assigned, Driven};
use crate::io::table::Table;
use crate::model::class::VehicleClass;
use crate::model::cost::is_closed;
use crate::model::delay::DelayFunction;
use crate::model::network::{LinkId, NodeId};
use crate::routing::Totals;
use crate::routing::game::Game;
use crate::support::error::{Result, error};
use crate::vehicles::{TripQuery, Valuation};

const ROW_LIMIT: usize = 50_000_000;
/// On vehicles each route is listed, so only so many origins are searched at a time.
const ORIGINS_AT_ONCE: usize = 64;

/// The network's zones and every end of trips. They are in the order of their ids.
fn zones(game: &Game) -> Vec<NodeId> {
    let (network, mut is_zone) = (game.network(), vec![false; game.network().node_count()]);
    network.zones().for_each(|zone| is_zone[zone.index()] = true);
    for pair in game.demand().pairs() {
        (is_zone[pair.origin.index()], is_zone[pair.destination.index()]) = (true, true);
    }
    let mut zones: Vec<_> =
        network.graph().node_indices().filter(|node| is_zone[node.index()]).collect();
    zones.sort_by_cached_key(|&zone| {
        (network.zone_name(zone).parse::<i64>().ok(), network.zone_name(zone))
    });
    zones
}

pub fn check_size(game: &Game, periods: usize) -> Result<()> {
    let (zones, sets) = (zones(game).len(), periods * game.demand().classes().len().max(1));
    if zones.saturating_pow(2).saturating_mul(sets) > ROW_LIMIT {
        return Err(
            error!(Limit: "skims between {zones} zones, for {sets} classes and periods, pass the limit of {ROW_LIMIT} rows"),
        );
    }
    Ok(())
}

pub fn table(assigned: &Assigned) -> Table {
    let (zones, demand) = (zones(assigned.game), assigned.game.demand());
    let classes = demand.classes().iter().map(|own| Some(&*own.0));
    let (mut sets, mut columns) = (Vec::new(), <[Vec<f64>; 4]>::default());
    let mut add = |set, matrices: [Vec<f64>; 4]| {
        sets.push(set);
        for (column, matrix) in columns.iter_mut().zip(matrices) {
            if column.is_empty() { *column = matrix } else { column.extend(matrix) }
        }
    };
    for class in classes.chain(demand.classes().is_empty().then_some(None)) {
        let (charges, mut totals) = charges_and_totals(assigned, class);
        let Some(day) = assigned.driven else {
            for (link, (totals, &flow)) in totals.iter_mut().zip(&*assigned.link_flows).enumerate()
            {
                totals[0] = assigned.costs.delay(link).at(flow).value;
            }
            let costs: Vec<_> =
                totals.iter().zip(charges).map(|(totals, charge)| totals[0] + charge).collect();
            add((class, 0, 0.0), assigned.game.skims(&zones, &costs, &totals));
            continue;
        };
        let (settings, has_times) =
            (&day.roads.settings, assigned.game.demand().times().next().is_some());
        for period in (0..settings.profile.len())
            .filter(|&period| !has_times || settings.profile[period] > 0.0)
        {
            let depart_s =
                (period as f64 + 0.5) * settings.duration_s / settings.profile.len() as f64;
            add(
                (class, period + 1, depart_s),
                on_vehicles(day, &zones, depart_s, &charges, &totals),
            );
        }
    }

    let (count, rows) = (zones.len(), columns[0].len());
    let mut table = Table::default()
        .zones("origin", zones.iter().flat_map(|&zone| repeat_n(zone, count)).cycle().take(rows))
        .zones("destination", zones.repeat(rows / count));
    for (name, column) in ["cost", "time", "distance", "toll"].into_iter().zip(columns) {
        table = table.numbers(name, column);
    }
    let by_row = || sets.iter().flat_map(|set| repeat_n(set, count * count));
    if !demand.classes().is_empty() {
        table = table.text("class", by_row().filter_map(|set| Some(&set.0?.name)));
    }
    if assigned.driven.is_some() {
        table = table
            .counts("period", by_row().map(|set| set.1))
            .numbers("depart_s", by_row().map(|set| set.2));
    }
    table
}

/// Per link, what a class sees besides time, and its length and toll after a time of zero.
fn charges_and_totals(
    assigned: &Assigned,
    class: Option<&VehicleClass>,
) -> (Vec<f64>, Vec<Totals>) {
    let links = || assigned.game.network().graph().edge_weights();
    let (mut charges, mut tolls) =
        (assigned.costs.fixed().to_vec(), Vec::from_iter(links().map(|link| link.toll)));
    if let Some(class) = class {
        class.add_tolls(&mut tolls, 1.0);
        class.add_tolls(&mut charges, class.toll_factor);
        charges.iter_mut().for_each(|charge| *charge /= class.value_of_time);
        charges = class.with_bans(&charges).into();
    }
    let mut totals: Vec<_> =
        links().zip(tolls).map(|(link, toll)| [0.0, link.length, toll]).collect();
    totals.resize(charges.len(), [0.0; 3]);
    (charges, totals)
}

fn on_vehicles(
    day: Driven,
    zones: &[NodeId],
    depart_s: f64,
    charges: &[f64],
    totals: &[Totals],
) -> [Vec<f64>; 4] {
    let per_second = vec![1.0 / day.roads.seconds; charges.len()];
    let valuation = Valuation {
        profiles: day.profiles,
        per_second: &per_second,
        per_link: charges,
        charges: None,
    };
    let mut matrices = <[Vec<f64>; 4]>::default();
    for origins in zones.chunks(ORIGINS_AT_ONCE) {
        let from = |&origin| {
            zones.iter().map(move |&destination| {
                TripQuery::new((origin, destination), depart_s, f64::INFINITY)
            })
        };
        for (cost, route) in
            valuation.search_every(0.0, &Vec::from_iter(origins.iter().flat_map(from)))
        {
            let figures = route.filter(|_| !is_closed(cost)).map_or([f64::NAN; 4], |route| {
                let sum = |value: &dyn Fn(usize) -> f64| {
                    route.iter().map(|link: &LinkId| value(link.index())).sum::<f64>()
                };
                [
                    cost,
                    cost - sum(&|link| charges[link]),
                    sum(&|link| totals[link][1]),
                    sum(&|link| totals[link][2]),
                ]
            });
            matrices.iter_mut().zip(figures).for_each(|(matrix, figure)| matrix.push(figure));
        }
    }
    matrices
}
