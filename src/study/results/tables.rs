//! The tables that several jobs share.

use crate::io::table::Table;
use crate::model::cost::{LinkCosts, is_closed};
use crate::model::delay::DelayFunction;
use crate::model::network::{Link, Network};
use crate::routing::game::Game;
use crate::simulation::Observation;

pub fn links(game: &Game, flows: &[f64], controlled: Option<&[f64]>, costs: &[f64]) -> Table {
    Table::of_links(game.network())
        .numbers("flow", flows.iter().copied())
        .numbers(
            "controlled_flow",
            (0..flows.len()).map(|link| controlled.map_or(0.0, |part| part[link].min(flows[link]))),
        )
        .numbers("cost", costs.iter().map(|&cost| (!is_closed(cost)).then_some(cost)))
}

/// Adds volume over capacity and speed to a table of links that has steady flows and their costs.
pub fn with_steady_load(table: Table, network: &Network, costs: &LinkCosts) -> Table {
    let flows = table.get("flow").unwrap_or_default().to_vec();
    with_load(table, network, costs, |link| Some(flows[link] / costs.delay(link).capacity()?))
}

/// The same, given each link's volume over capacity. The speed is in km/h if the units are known.
pub fn with_load(
    table: Table,
    network: &Network,
    costs: &LinkCosts,
    load: impl Fn(usize) -> Option<f64>,
) -> Table {
    let in_kmh = network
        .units
        .metres
        .zip(network.units.seconds)
        .map(|(metres, seconds)| 3.6 * metres / seconds);
    let times = table
        .get("cost")
        .unwrap_or_default()
        .iter()
        .zip(costs.fixed())
        .map(|(cost, fixed)| cost - fixed);
    let speed = |(link, time): (&Link, f64)| {
        (link.length > 0.0 && time > 1e-12).then(|| in_kmh.unwrap_or(1.0) * link.length / time)
    };
    let speeds: Vec<_> = network.graph().edge_weights().zip(times).map(speed).collect();
    table
        .numbers("volume_over_capacity", (0..network.link_count()).map(load))
        .numbers(in_kmh.map_or("speed", |_| "speed_kmh"), speeds)
}

pub fn pairs(game: &Game, trips: &[f64], controlled: impl Fn(usize) -> f64) -> Table {
    let pairs = game.demand().pairs();
    Table::default()
        .ends(game.demand(), 0..pairs.len())
        .numbers("demand", trips.iter().copied())
        .numbers("controlled_demand", (0..pairs.len()).map(controlled))
}

/// The pairs that were skipped, if there are any.
pub fn unreachable(game: &Game) -> Option<(&'static str, Table)> {
    let pairs = game.demand().unreachable();
    let table = Table::default()
        .zones("origin", pairs.iter().map(|pair| pair.origin))
        .zones("destination", pairs.iter().map(|pair| pair.destination))
        .numbers("demand", pairs.iter().map(|pair| pair.trips));
    (!pairs.is_empty()).then_some(("unreachable", table))
}

/// In the form that `fit` reads.
pub fn observations(game: &Game, observations: &[(usize, Observation)]) -> Table {
    let network = game.network();
    let player = |seen: &Observation| {
        let pair = game.demand().pairs()[seen.pair];
        let period = game.demand().periods().map(|_| game.demand().od_period(seen.pair).period);
        format!(
            "population {}: {} -> {}{}",
            seen.population + 1,
            network.zone_name(pair.origin),
            network.zone_name(pair.destination),
            period.map_or(String::new(), |period| format!(" in period {}", period.0 + 1))
        )
    };
    let route = |seen: &Observation| network.route_words(seen.links.iter().copied());
    let all = || observations.iter().map(|(_, seen)| seen);
    Table::default()
        .text("player", all().map(player))
        .counts("day", observations.iter().map(|&(day, _)| day))
        .text("route", all().map(route))
        .numbers("share", all().map(|seen| seen.share))
        .numbers("loss", all().map(|seen| seen.loss))
}
