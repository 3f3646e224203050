//! What a run on vehicles adds to its summary and its tables.

use super::last_day::LastDay;
use super::replication::{DayFigures, Replication, Replications};
use super::shifts;
use crate::io::table::Table;
use crate::math::vector::mean;
use crate::simulation::{QueueLoader, World};
use crate::study::results::statistics::paired;
use crate::study::results::summary::{SettledVehicles, Summary, VehicleScore, VehicleTotals};
use crate::study::results::vehicle_tables;

pub fn describe(summary: &mut Summary, world: &World, runs: &Replications) {
    let (first, all) = (&runs.with[0], runs.with.iter().chain(runs.without.iter().flatten()));
    let Some(&(mut events)) = first.days.last().and_then(DayFigures::events) else { return };
    let totals = VehicleTotals::of(
        all.flat_map(|run| run.days.iter().chain(&run.settled)).filter_map(DayFigures::events),
    );
    summary.warnings.extend(totals.warnings());
    events.all_days = Some(totals);
    events.settled = first.settled.first().and_then(|settled| {
        Some(SettledVehicles {
            mean_trip_seconds: settled.events()?.mean_trip_seconds,
            mean_schedule_cost_seconds: settled.events()?.mean_schedule_cost_seconds,
            relative_gap: settled.selfish_gap?,
            draws: first.settled.len() * runs.with.len(),
        })
    });
    let [with, without] = [&runs.with, runs.baselines()]
        .map(|runs| runs.iter().map(Replication::mean_trip_seconds).collect::<Option<Vec<_>>>());
    events.control =
        summary.control.as_ref().zip(with.zip(without)).map(|(score, (with, without))| {
            VehicleScore {
                policy: score.policy,
                share: score.share,
                mean_trip_seconds: mean(&with),
                none_mean_trip_seconds: mean(&without),
                seconds_saved: paired(&without, &with),
                fairness: score.fairness,
            }
        });
    summary.events = Some(events);
    summary.control.iter_mut().for_each(|score| score.departures = shifts::score(world, runs));
}

pub fn tables(
    world: &World,
    loader: &QueueLoader,
    runs: &Replications,
    last: &LastDay,
    baseline: Option<&LastDay>,
) -> Vec<(&'static str, Table)> {
    let (network, roads, mut tables) = (world.game.network(), loader.roads(), Vec::new());
    let none = baseline.and_then(|none| none.traffic.vehicles.as_ref());
    if let Some(day) = &last.traffic.vehicles {
        let (log, none_log) = rayon::join(|| day.log(roads), || none.map(|none| none.log(roads)));
        let none =
            none.zip(none_log.as_ref()).map(|(none, log)| (&*none.fleet, &*none.loading, log));
        tables = vehicle_tables::of_day(network, roads, (&day.fleet, &day.loading, &log), none);
    }
    let [settled, none] = [&runs.with[0], &runs.baselines()[0]]
        .map(|run| run.settled_traffic.as_ref().and_then(|traffic| traffic.vehicles.as_ref()));
    // Learners who choose their departures circle, so their last day says little of what lasts.
    if let Some((day, none)) = settled.zip(none).filter(|(day, _)| !day.fleet.schedules.is_empty())
    {
        let (log, none_log) = rayon::join(|| day.log(roads), || none.log(roads));
        let none = Some((&*none.fleet, &*none.loading, &none_log));
        tables.push((
            "settled_periods",
            vehicle_tables::periods(network, &day.fleet, (&day.loading, &log), none),
        ));
    }
    if let Some(day) = settled.filter(|_| roads.settings.per_trip) {
        tables.push(("settled_trips", vehicle_tables::trips(&day.fleet, &day.loading)));
    }
    tables.extend(shifts::table(world, runs).map(|table| ("shifts", table)));
    if let Some(solved) = &world.on(world.days).dynamic {
        tables
            .push(("externalities", vehicle_tables::externalities(network, &solved.externalities)));
    }
    tables
}
