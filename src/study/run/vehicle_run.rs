//! The main job on the event-driven loader.
//!
//! A policy from the smooth model is carried out there, on the same days and draws, and its daily
//! splits are handed to the vehicles. The static equilibrium and optimum are no bounds here, so
//! policies are judged only against no control.

use std::sync::Arc;

use rayon::prelude::*;

use crate::control::{Control, Controller, Plan, Policy};
use crate::io::table::Table;
use crate::math::random::Draws;
use crate::math::vector::mean;
use crate::scenario::{Scenario, VehicleSetup};
use crate::simulation::{Guidance, Travelled, VehicleSimulation};
use crate::simulation::{Simulation, World};
use crate::study::results::equity::EquityMetrics;
use crate::study::results::record::Record;
use crate::study::results::report_data::{ReportData, Samples};
use crate::study::results::statistics::paired;
use crate::study::results::summary::{Learning, Summary, VehicleScore};
use crate::study::results::tables::DailyColumns;
use crate::study::results::vehicle_tables;
use crate::support::error::Result;
use crate::support::progress::{Counter, Progress};

struct Day {
    total_cost: f64,
    /// Over all vehicles, so that stranding some is no way to win.
    trip_seconds: f64,
    relative_gap: f64,
    controlled_share: f64,
    unfinished: usize,
    forced: u64,
}

/// One replication. Only the first has more than its days.
#[derive(Default)]
struct Replication {
    days: Vec<Day>,
    samples: Option<Samples>,
    last: Option<Travelled>,
    detours: Vec<(f64, f64)>,
}

impl Replication {
    fn mean(&self, figure: fn(&Day) -> f64) -> f64 {
        mean(&self.days.iter().map(figure).collect::<Vec<_>>())
    }
}

fn drive_days(
    world: &Arc<World>,
    traffic: &VehicleSetup,
    control: Option<(&Control, &Plan)>,
    draws: Draws,
    counter: &Counter,
) -> Result<Replication> {
    let is_closed_loop = control.is_some_and(|(control, _)| control.policy == Policy::Marginal);
    let mut simulation =
        VehicleSimulation::new(world.clone(), traffic.roadways.clone(), draws, is_closed_loop)?;
    control.inspect(|(_, plan)| simulation.recruit(&plan.shares));
    let mut smooth = control.filter(|_| !is_closed_loop).map(|(control, plan)| {
        let mut companion = Simulation::new(world.clone(), draws);
        (Controller::new(&mut companion, control, plan.clone()), companion)
    });
    let is_first = draws.replication == 0;
    let mut course = Replication {
        samples: is_first.then(|| Samples::new(world, &[])),
        ..Replication::default()
    };
    for day in 1..=world.days {
        let guidance = match (&mut smooth, control) {
            (Some((controller, companion)), _) => {
                let flows = controller.travel(companion);
                companion.advance(&flows)?;
                controller.routes().map_or(Guidance::Nobody, |routes| {
                    Guidance::Routes(routes, controller.active_on(day))
                })
            }
            (None, Some((control, plan))) => {
                Guidance::Marginal(control.compliance * plan.activity_on(day))
            }
            (None, None) => Guidance::Nobody,
        };
        let incidents = traffic.incidents_on(day);
        let travelled = simulation.travel(guidance, &incidents)?;
        let profiles = simulation.profiles(&travelled, &incidents);
        if let Some(samples) = &mut course.samples {
            let flows = || {
                vehicle_tables::flows_and_costs(&world.game, &traffic.roadways, &travelled.day.log)
                    .0
            };
            samples.add_frame(day, || Table::default().numbers("flow", flows()));
            samples.add_choices(day, |pairs| simulation.observe(&profiles, pairs));
        }
        let (vehicles, events) =
            (travelled.fleet.vehicles.len().max(1) as f64, vehicle_tables::events(&travelled));
        course.days.push(Day {
            total_cost: vehicle_tables::total_cost(&world.game, &traffic.roadways, &travelled),
            trip_seconds: vehicle_tables::trip_seconds(&travelled).sum::<f64>() / vehicles,
            relative_gap: simulation.advance(&profiles),
            controlled_share: travelled
                .fleet
                .vehicles
                .iter()
                .filter(|vehicle| vehicle.is_controlled)
                .count() as f64
                / vehicles,
            unfinished: events.unfinished,
            forced: events.forced,
        });
        if is_first && day == world.days {
            course.detours = simulation.detours(&travelled.fleet, &profiles);
            course.last = Some(travelled);
        }
        counter.count();
    }
    Ok(course)
}

pub fn run(
    scenario: &Scenario,
    world: &Arc<World>,
    traffic: &VehicleSetup,
    control: Option<(&Control, &Plan)>,
    mut summary: Summary,
    progress: &dyn Progress,
) -> Result<Record> {
    let (replications, acting) =
        (scenario.replications, control.filter(|(control, _)| control.policy != Policy::None));
    let count = replications * (1 + usize::from(acting.is_some()));
    let counter = Counter::new(progress, "days", count * world.days);
    let course = |index: usize| {
        let draws = Draws { seed: scenario.seed, replication: (index % replications) as u64 };
        drive_days(world, traffic, acting.filter(|_| index < replications), draws, &counter)
    };
    let mut courses = summary.timed("events", || {
        (0..count).into_par_iter().with_max_len(1).map(course).collect::<Result<Vec<_>>>()
    })?;
    let last = courses[0].last.take().expect("the first replication keeps its last day");
    let baseline = courses.get_mut(replications).and_then(|course| course.last.take());
    let (routes, pairs) = vehicle_tables::routes_and_pairs(&world.game, &last, baseline.as_ref());
    let welfare = vehicle_tables::welfare(&pairs, &traffic.roadways);
    let equity = EquityMetrics::new(std::mem::take(&mut courses[0].detours), welfare);
    let (courses, baselines) = (&courses[..replications], &courses[count - replications..]);

    let trip_seconds = |courses: &[Replication]| {
        courses.iter().map(|course| course.mean(|day| day.trip_seconds)).collect::<Vec<_>>()
    };
    let (with, without) = (trip_seconds(courses), trip_seconds(baselines));
    let mut events = vehicle_tables::events(&last);
    events.control = control.map(|(control, plan)| VehicleScore {
        policy: control.policy,
        share: plan.share_of(&world.on(1).trips),
        mean_trip_seconds: mean(&with),
        none_mean_trip_seconds: mean(&without),
        seconds_saved: paired(&without, &with),
        fairness: equity.summary(None),
    });
    summary.warnings.extend(vehicle_tables::warnings(&events));
    if events.control.is_some_and(|score| score.seconds_saved.mean < 0.0) {
        summary.warnings.push("on vehicles, this policy did worse than no control".into());
    }
    summary.events = Some(events);

    let final_day = &courses[0].days[world.days - 1];
    summary.learning = Some(Learning {
        days: world.days,
        replications,
        final_relative_gap: final_day.relative_gap,
        final_total_cost: final_day.total_cost,
        mean_total_cost: mean(
            &courses.iter().map(|course| course.mean(|day| day.total_cost)).collect::<Vec<_>>(),
        ),
        routes: routes.all.count(),
        ..Learning::default()
    });
    let by_day = days(courses, control.map(|_| baselines));
    let mut by_replication =
        Table::default().counts("replication", 1..=replications).numbers("mean_trip_seconds", with);
    if control.is_some() {
        by_replication = by_replication.numbers("none_mean_trip_seconds", without);
    }
    let report_data = ReportData::of_periods(&traffic.roadways.settings).with_days(
        world,
        [&courses[0].samples, &baselines[0].samples].map(Option::as_ref),
        Some(equity),
        control.map(|(_, plan)| &plan.shares[..]),
    );
    let mut tables =
        vehicle_tables::of_day(&world.game, &traffic.roadways, last, baseline.as_ref());
    tables.extend([("pairs", pairs), ("days", by_day), ("replications", by_replication)]);
    tables.extend(crate::study::results::tables::unreachable(&world.game));
    Ok(Record {
        report_data,
        routes: scenario.output.routes.then_some(routes),
        ..Record::new(summary, tables)
    })
}

/// The first replication's days, with means and their intervals if there are more.
fn days(courses: &[Replication], baselines: Option<&[Replication]>) -> Table {
    let days = &courses[0].days;
    let table = Table::default()
        .counts("day", 1..=days.len())
        .numbers("total_cost", days.iter().map(|day| day.total_cost))
        .numbers("potential", days.iter().map(|_| None))
        .numbers("relative_gap", days.iter().map(|day| day.relative_gap))
        .numbers("controlled_share", days.iter().map(|day| day.controlled_share))
        .numbers("mean_trip_seconds", days.iter().map(|day| day.trip_seconds))
        .counts("unfinished", days.iter().map(|day| day.unfinished))
        .counts("forced", days.iter().map(|day| day.forced as usize));
    let [courses, baselines] = [courses, baselines.unwrap_or_default()]
        .map(|courses| courses.iter().map(|course| &course.days[..]).collect::<Vec<_>>());
    let mut columns = DailyColumns::new(table, courses.len());
    columns.add_means("total_cost", &courses, |_, day| Some(day.total_cost));
    columns.add_means("relative_gap", &courses, |_, day| Some(day.relative_gap));
    if !baselines.is_empty() {
        columns.add("none_total_cost", &baselines, |_, day| Some(day.total_cost));
    }
    columns.table
}
