//! The tables of links, pairs, days and observations.

use super::statistics::{Confidence, with_intervals};
use crate::io::table::Table;
use crate::model::cost::is_closed;
use crate::routing::game::Game;
use crate::simulation::{Observation, World};
use crate::study::run::replication::{LastDay, Replication};
use crate::study::run::score::Comparison;

pub fn links(game: &Game, flows: &[f64], controlled: Option<&[f64]>, costs: &[f64]) -> Table {
    Table::of_links(game.network())
        .numbers("flow", flows.iter().copied())
        .numbers(
            "controlled_flow",
            (0..flows.len()).map(|link| controlled.map_or(0.0, |part| part[link].min(flows[link]))),
        )
        .numbers("cost", costs.iter().map(|&cost| (!is_closed(cost)).then_some(cost)))
}

pub fn pairs(game: &Game, trips: &[f64], controlled: impl Fn(usize) -> f64) -> Table {
    let pairs = game.demand().pairs();
    Table::default()
        .zones("origin", pairs.iter().map(|pair| pair.origin))
        .zones("destination", pairs.iter().map(|pair| pair.destination))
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

pub fn last_links(world: &World, last: &LastDay, baseline: Option<&LastDay>) -> Table {
    let conditions = world.on(world.days);
    let controlled = last.controlled.as_ref().map(|routes| routes.link_flows());
    let table = links(
        &world.game,
        &last.traffic.link_flows,
        controlled.as_deref(),
        &last.traffic.link_costs,
    )
    .numbers("equilibrium_flow", conditions.equilibrium.link_flows.iter().copied())
    .numbers("optimum_flow", conditions.optimum.link_flows.iter().copied())
    .numbers("marginal_toll", conditions.costs.externalities(&conditions.optimum.link_flows));
    baseline.into_iter().fold(table, |table, none| {
        table.numbers("none_flow", none.traffic.link_flows.iter().copied())
    })
}

/// `recruited` is each pair's share, of which a fraction `active` is controlled on the last day.
pub fn last_pairs(
    world: &World,
    last: &LastDay,
    before: &[Option<f64>],
    recruited: Option<(&[f64], f64)>,
) -> Table {
    let (conditions, costs) = (world.on(world.days), &last.traffic.link_costs);
    let share = |pair: usize| recruited.map_or(0.0, |(shares, _)| shares[pair]);
    let controlled_share = |pair: usize| share(pair) * recruited.map_or(0.0, |(_, active)| active);
    let selfish = last.selfish.mean_costs(costs);
    let controlled = last
        .controlled
        .as_ref()
        .map_or_else(|| vec![None; selfish.len()], |routes| routes.mean_costs(costs));
    let overall = |pair: usize| match (selfish[pair], controlled[pair]) {
        (Some(selfish), Some(controlled)) => {
            Some(selfish + controlled_share(pair) * (controlled - selfish))
        }
        (selfish, controlled) => selfish.or(controlled),
    };
    let [equilibrium, optimum] = [&conditions.equilibrium, &conditions.optimum]
        .map(|solution| solution.routes().mean_costs(&conditions.costs.at(&solution.link_flows)));
    pairs(&world.game, &conditions.trips, |pair| controlled_share(pair) * conditions.trips[pair])
        .numbers("recruited_share", (0..selfish.len()).map(share))
        .numbers("cost_before", before.iter().copied())
        .numbers("cost_after", (0..selfish.len()).map(overall))
        .numbers("selfish_cost_after", selfish.iter().copied())
        .numbers("controlled_cost_after", controlled.iter().copied())
        .numbers("shortest_cost_after", last.least_costs.iter().copied())
        .numbers("equilibrium_cost", equilibrium)
        .numbers("optimum_cost", optimum)
}

/// The first replication's days, with means and their intervals if there are more.
pub fn days(
    world: &World,
    courses: &[Replication],
    trial: Option<&Comparison>,
    diagnostics: &[String],
) -> Table {
    let numbered = || (1..).zip(&courses[0].days);
    let shares = trial.map(|trial| {
        trial
            .recruited_shares()
            .into_iter()
            .map(|share| share * trial.control.compliance)
            .collect::<Vec<_>>()
    });
    let mut cars = 0.0;
    let per_trip = numbered().map(|(day, row)| {
        if world.timeline.on(day).first_day == day {
            cars = world.on(day).volumes.iter().sum();
        }
        row.total_cost / cars
    });
    let table = Table::default()
        .counts("day", 1..=world.days)
        .numbers("total_cost", numbered().map(|(_, row)| row.total_cost))
        .numbers("potential", numbered().map(|(_, row)| row.potential))
        .numbers("relative_gap", numbered().map(|(_, row)| row.relative_gap))
        .numbers(
            "controlled_share",
            numbered().map(|(day, row)| {
                shares.as_ref().map_or(0.0, |shares| shares[day - 1] * row.activity)
            }),
        )
        .numbers("cost_per_trip", per_trip)
        .numbers("equilibrium_cost", numbered().map(|(day, _)| world.on(day).equilibrium_cost))
        .numbers("optimum_cost", numbered().map(|(day, _)| world.on(day).optimum_cost));

    let [courses, baselines] = [courses, trial.map_or(&[], |trial| trial.baselines)]
        .map(|courses| courses.iter().map(|course| &course.days[..]).collect::<Vec<_>>());
    let mut columns = DailyColumns::new(table, courses.len());
    columns.add_means("total_cost", &courses, |_, row| Some(row.total_cost));
    columns.add_means("relative_gap", &courses, |_, row| row.relative_gap);
    columns.add("potential_gap", &courses, |day, row| {
        Some((row.potential - world.on(day).least_potential).max(0.0))
    });
    if trial.is_some() {
        columns.add("none_total_cost", &baselines, |_, row| Some(row.total_cost));
        columns.add("worst_detour", &courses[..1], |_, row| row.worst_detour);
    }
    for (index, name) in diagnostics.iter().enumerate() {
        columns.add(name, &courses, |_, row| {
            row.diagnostics.get(index).copied().filter(|value| value.is_finite())
        });
    }
    columns.table
}

/// Adds columns to a table of days, from each replication's days.
pub struct DailyColumns {
    pub table: Table,
    confidence: Confidence,
}

impl DailyColumns {
    pub fn new(table: Table, replications: usize) -> Self {
        Self { table, confidence: Confidence::new(replications) }
    }

    /// The first replication's figure, and its means.
    pub fn add<D>(
        &mut self,
        name: &str,
        courses: &[&[D]],
        figure: impl Fn(usize, &D) -> Option<f64>,
    ) {
        let first = (1..).zip(courses[0]).map(|(day, row)| figure(day, row));
        self.table = std::mem::take(&mut self.table).numbers(name, first);
        self.add_means(name, courses, figure);
    }

    /// A figure's means with their intervals, if there are several replications.
    pub fn add_means<D>(
        &mut self,
        name: &str,
        courses: &[&[D]],
        figure: impl Fn(usize, &D) -> Option<f64>,
    ) {
        if courses.len() == 1 {
            return;
        }
        let of_day = |day: usize| {
            let values: Option<Vec<_>> =
                courses.iter().map(|days| figure(day, &days[day - 1])).collect();
            values.map(|values| self.confidence.interval(&values))
        };
        let intervals: Vec<_> = (1..=courses[0].len()).map(of_day).collect();
        let names = ["mean", "low", "high"].map(|part| format!("{name}_{part}"));
        self.table = with_intervals(std::mem::take(&mut self.table), names, &intervals);
    }
}

/// In the form that `fit` reads.
pub fn observations(game: &Game, observations: &[(usize, Observation)]) -> Table {
    let network = game.network();
    let player = |seen: &Observation| {
        let pair = game.demand().pairs()[seen.pair];
        format!(
            "population {}: {} -> {}",
            seen.population + 1,
            network.zone_name(pair.origin),
            network.zone_name(pair.destination)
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
