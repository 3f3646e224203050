//! From what the replications measured to a record: its summary, its score and its tables.

use super::replication::{Controlling, DayFigures, Replication, Replications};
use super::{daily_table, elastic, learning, scoring, vehicles};
use crate::control::PolicyName;
use crate::io::table::Table;
use crate::routing::game::Game;
use crate::scenario::Scenario;
use crate::simulation::{QueueLoader, World};
use crate::study::results::equity::EquityMetrics;
use crate::study::results::record::{Record, RouteFlows};
use crate::study::results::report_data::ReportData;
use crate::study::results::score::Comparison;
use crate::study::results::summary::{Summary, VehicleTotals};
use crate::study::results::tables;

/// `whole` is the world's game before it was split by period.
pub fn record(
    scenario: &Scenario,
    (world, whole): (&World, &Game),
    controlling: Option<Controlling>,
    mut runs: Replications,
    mut summary: Summary,
) -> Record {
    let mut last = runs.with[0].last_day.take().expect("the first replication keeps its last day");
    let baseline = runs.without.as_mut().and_then(|without| without[0].last_day.take());
    let has_recruits = |own: &Controlling| {
        own.control.policy != PolicyName::Tolls && own.plan.stand_in != Some(PolicyName::None)
    };
    let recruited =
        controlling.filter(has_recruits).map(|Controlling { control, plan, .. }| {
            (&plan.shares[..], control.compliance * runs.with[0].days[world.days - 1].activity)
        });
    if let Some((shares, active)) =
        recruited.filter(|_| last.controlled.is_none() && !world.has_vehicles())
    {
        last.attribute(world, |pair| active * shares[pair]);
    }
    let detours = std::mem::take(&mut last.detours);
    let uncontrolled = baseline.as_ref().unwrap_or(&last);
    let equity = controlling
        .map(|_| EquityMetrics::new(detours, scoring::welfare(world, &runs, &last, uncontrolled)));
    let comparison = controlling.map(|controlling| scoring::compare(world, controlling, &runs));
    if let Some((comparison, equity)) = comparison.as_ref().zip(equity.as_ref()) {
        scoring::describe(&mut summary, comparison, equity, &runs, scenario.equilibrium);
    }

    elastic::describe(&mut summary, world, &runs);

    let days = daily_table::days(world, &runs, controlling);
    learning::describe(&mut summary, world, &runs.with, &days, last.known_routes);
    let mut tables = vec![
        ("links", last.links(world, baseline.as_ref())),
        ("pairs", last.pairs((world, whole), uncontrolled, recruited)),
        ("days", days),
        ("replications", replication_table(&runs, comparison.as_ref())),
    ];
    tables.extend(tables::unreachable(whole));
    if scenario.output.observations > 0 {
        tables
            .push(("observations", tables::observations(&world.game, &runs.with[0].observations)));
    }
    let mut report_data = ReportData::default();
    if let Some(loader) = QueueLoader::of(world.timeline.loader()) {
        vehicles::describe(&mut summary, world, &runs);
        tables.extend(vehicles::tables(world, loader, &runs, &last, baseline.as_ref()));
        report_data = ReportData::of_periods(&loader.roads().settings);
    }
    let samples = [&runs.with[0].samples, &runs.baselines()[0].samples].map(Option::as_ref);
    Record {
        report_data: report_data.with_days(
            world,
            samples,
            equity,
            recruited.map(|(shares, _)| shares),
        ),
        // Results by class come from the routes.
        routes: (scenario.output.routes || !whole.demand().classes().is_empty())
            .then(|| RouteFlows::new(last.selfish, last.controlled.as_ref())),
        ..Record::new(summary, tables)
    }
}

fn replication_table(runs: &Replications, comparison: Option<&Comparison>) -> Table {
    let last_days = || runs.with.iter().filter_map(|run| run.days.last());
    let mut table = Table::default()
        .counts("replication", 1..=runs.with.len())
        .numbers("mean_total_cost", runs.with.iter().map(Replication::mean_cost))
        .numbers("final_total_cost", last_days().map(DayFigures::complete_cost))
        .numbers("final_relative_gap", last_days().map(|day| day.relative_gap));
    if last_days().any(|day| day.vehicles.is_some()) {
        let arms = [("", Some(&runs.with[..])), ("none_", comparison.map(|_| runs.baselines()))];
        for (prefix, runs) in arms.into_iter().filter_map(|(prefix, runs)| Some((prefix, runs?))) {
            let totals = || {
                runs.iter()
                    .map(|run| VehicleTotals::of(run.days.iter().filter_map(DayFigures::events)))
            };
            table = table
                .numbers(
                    &format!("{prefix}mean_trip_seconds"),
                    runs.iter().map(Replication::mean_trip_seconds),
                )
                .counts(&format!("{prefix}unfinished"), totals().map(|totals| totals.unfinished))
                .counts(&format!("{prefix}forced"), totals().map(|totals| totals.forced as usize));
        }
    }
    comparison.into_iter().fold(table, |table, comparison| comparison.add_columns(table))
}
