//! From what the replications measured to a record: its summary, its score and its tables.

use std::collections::BTreeMap;

use super::benchmarks::are_complete;
use super::daily_table;
use super::diagnostics::{recovery_days, theoretical_slopes};
use super::last_day::LastDay;
use super::replication::{Controlling, DayFigures, Replication, Replications};
use super::trip_costs;
use crate::control::PolicyName;
use crate::equilibrium::Target;
use crate::io::table::Table;
use crate::math::vector::mean;
use crate::routing::game::Game;
use crate::scenario::Scenario;
use crate::simulation::{QueueLoader, World};
use crate::study::results::equity::{EquityMetrics, WelfareChange};
use crate::study::results::record::{Record, RouteFlows};
use crate::study::results::report_data::ReportData;
use crate::study::results::score::{ArmCosts, Comparison};
use crate::study::results::statistics::{log_log_slope, paired};
use crate::study::results::summary::{
    Fairness, Learning, PhaseSummary, Score, SettledVehicles, Slope, Summary, VehicleScore,
    VehicleTotals,
};
use crate::study::results::{tables, vehicle_tables};

/// Settling on vehicles spends a fixed number of loadings, so its gap may be this many times the target.
const SETTLED_GAP_SLACK: f64 = 2.0;

/// `target` has the gap that counts as reached, and `whole` is the world's game before it was split by period.
pub fn record(
    (scenario, target): (&Scenario, Target),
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
        .map(|_| EquityMetrics::new(detours, welfare(world, &runs, &last, uncontrolled)));
    let comparison = controlling.map(|controlling| compare(world, controlling, &runs));
    if let Some((comparison, equity)) = comparison.as_ref().zip(equity.as_ref()) {
        let score = comparison.score(fairness(equity, &runs));
        check_settled(&mut summary, target, world, &runs);
        summary
            .warnings
            .extend(verdict(&score).filter(|_| world.has_vehicles() && runs.without.is_some()));
        let limit = controlling.and_then(|controlling| controlling.control.max_detour);
        summary.warnings.extend(broken_limit(&score, limit).filter(|_| world.has_vehicles()));
        summary.control = Some(score);
    }

    let days = daily_table::days(world, &runs, controlling);
    describe_learning(&mut summary, world, &runs.with, &days, last.known_routes);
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
        describe_vehicles(&mut summary, &runs);
        tables.extend(vehicle_tables(world, loader, &runs, &last, baseline.as_ref()));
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
        routes: scenario
            .output
            .routes
            .then(|| RouteFlows::new(last.selfish, last.controlled.as_ref())),
        ..Record::new(summary, tables)
    }
}

/// How the selfish and the controlled fare against no control.
fn welfare(
    world: &World,
    runs: &Replications,
    last: &LastDay,
    uncontrolled: &LastDay,
) -> [WelfareChange; 2] {
    let arms = runs.with.iter().zip(runs.baselines());
    let by_vehicle =
        arms.map(|(with, without)| Some([with.trip_costs.as_ref()?, without.trip_costs.as_ref()?]));
    match by_vehicle.collect::<Option<Vec<_>>>() {
        Some(_)
            if runs.with.iter().chain(runs.baselines()).any(|run| run.mean_cost().is_none()) =>
        {
            Default::default()
        }
        Some(costs) => trip_costs::welfare(world.game.demand().pairs().len(), &costs),
        None => {
            let of = |routes| {
                WelfareChange::of_routes(
                    routes,
                    &last.traffic.link_costs,
                    &uncontrolled.mean_costs[2],
                )
            };
            [of(&last.selfish), last.controlled.as_ref().map(of).unwrap_or_default()]
        }
    }
}

fn fairness(equity: &EquityMetrics, runs: &Replications) -> Fairness {
    let days = || runs.with.iter().flat_map(|run| &run.days);
    let is_always_measured = days().all(|day| day.relative_gap.is_some());
    equity.summary(
        days().filter_map(|day| day.worst_detour).reduce(f64::max).filter(|_| is_always_measured),
    )
}

fn compare<'a>(
    world: &'a World,
    Controlling { control, plan, .. }: Controlling<'a>,
    runs: &Replications,
) -> Comparison<'a> {
    let costs = |runs: &[Replication]| ArmCosts {
        daily: runs.iter().map(Replication::mean_cost).collect(),
        settled: runs.iter().flat_map(|run| &run.settled).map(DayFigures::complete_cost).collect(),
    };
    let activity = |day: usize| {
        runs.with.iter().map(|run| run.days[day].activity).sum::<f64>() / runs.with.len() as f64
    };
    Comparison {
        world,
        control,
        plan,
        activity: (0..world.days).map(activity).collect(),
        with: costs(&runs.with),
        without: costs(runs.baselines()),
        has_benchmarks: world.timeline.phases().iter().all(|phase| are_complete(&phase.conditions)),
    }
}

fn check_settled(summary: &mut Summary, mut target: Target, world: &World, runs: &Replications) {
    let all = runs.with.iter().chain(runs.without.iter().flatten()).flat_map(|run| &run.settled);
    let gaps: Vec<_> = all.filter_map(|settled| settled.selfish_gap).collect();
    let gap = if world.has_vehicles() {
        target.gap *= SETTLED_GAP_SLACK;
        mean(&gaps)
    } else {
        gaps.into_iter().fold(0.0, f64::max)
    };
    summary.check_gap("the settled equilibrium", gap, target);
}

/// Says so if a policy on vehicles does harm, or if its settled saving is lost in the noise.
fn verdict(score: &Score) -> Option<String> {
    let saving = score.cost_saved_settled?;
    let (low, high) = saving.low.zip(saving.high)?;
    if high < 0.0
        || score.seconds_saved.and_then(|seconds| seconds.high).is_some_and(|high| high < 0.0)
    {
        Some("on vehicles, this policy did worse than no control".into())
    } else if low <= 0.0 {
        Some("once settled, there is no saving that can be told from chance".into())
    } else {
        (high - low > saving.mean / 3.0)
            .then(|| "the settled saving's interval is wider than a third of it; more replications would narrow it".into())
    }
}

/// Says so if over 1% of the controlled vehicles passed `max_detour` by more than 2%.
fn broken_limit(score: &Score, max_detour: Option<f64>) -> Option<String> {
    let (p99, limit) = (score.fairness.detour?.p99, max_detour?);
    (p99 > 1.02 * limit).then(|| {
        format!(
            "the queues are too unsteady to keep max_detour = {limit}: 1% of controlled trips cost {p99:.2} times their cheapest route or more"
        )
    })
}

fn describe_learning(
    summary: &mut Summary,
    world: &World,
    runs: &[Replication],
    days: &Table,
    routes: usize,
) {
    let series = |name: &str| days.get(&format!("{name}_mean")).or_else(|| days.get(name));
    let [potential, bregman] = theoretical_slopes(world);
    let theory = [
        ("potential_gap", potential),
        ("bregman_distance", bregman),
        ("flow_distance", None),
        ("relative_gap", None),
    ];
    let slope = |(name, theoretical): (&str, _)| {
        Some((name.to_owned(), Slope { fitted: log_log_slope(series(name)?), theoretical }))
    };
    let phases = world.timeline.phases();
    let slopes: BTreeMap<_, _> =
        theory.into_iter().filter(|_| phases.len() == 1).filter_map(slope).collect();

    // Queues have no potential, so there recovery is that of the relative gap.
    let gaps = series("potential_gap").or(series("relative_gap")).unwrap_or_default();
    let ends = phases.iter().skip(1).map(|phase| phase.first_day - 1).chain([world.days]);
    let phases = phases.iter().zip(ends).map(|(phase, end)| {
        let known = |cost: f64| are_complete(&phase.conditions).then_some(cost);
        let eve = phase
            .first_day
            .checked_sub(2)
            .filter(|&eve| gaps[eve..end].iter().all(|gap| gap.is_finite()));
        PhaseSummary {
            first_day: phase.first_day,
            equilibrium_cost: known(phase.conditions.equilibrium_cost),
            optimum_cost: known(phase.conditions.optimum_cost),
            recovery_days: eve.and_then(|eve| recovery_days(gaps[eve], &gaps[eve + 1..end])),
        }
    });
    let last = &runs[0].days[world.days - 1];
    let oscillating = runs.iter().map(|run| run.oscillates.map(usize::from)).sum::<Option<usize>>();
    let is_one_size = world
        .populations
        .iter()
        .all(|group| group.vehicle_size == world.populations[0].vehicle_size);
    let learning = Learning {
        days: world.days,
        replications: runs.len(),
        random: world.is_noisy(),
        final_relative_gap: last.relative_gap.expect("the last day is always measured"),
        final_selfish_gap: last.selfish_gap,
        final_total_cost: last.complete_cost(),
        mean_total_cost: runs
            .iter()
            .map(Replication::mean_cost)
            .collect::<Option<Vec<_>>>()
            .as_deref()
            .map(mean),
        routes,
        oscillates: oscillating.map(|count| 2 * count >= runs.len()),
        common_potential: (!world.has_vehicles()).then_some(is_one_size),
        slopes,
        phases: phases.collect(),
    };
    if learning.oscillates == Some(true) {
        summary.warnings.push("the flows oscillate from day to day and do not settle; a lower or decaying rate would damp them".into());
    }
    if learning.common_potential == Some(false) {
        summary.warnings.push("vehicle sizes differ, so the populations have no common potential; costs, the gap and the potential count each vehicle by its size".into());
    }
    summary.learning = Some(learning);
}

/// A replication's mean time on the road, unless some trip did not finish.
fn mean_trip_seconds(run: &Replication) -> Option<f64> {
    Some(
        run.days.iter().map(|day| day.events()?.mean_trip_seconds).sum::<Option<f64>>()?
            / run.days.len() as f64,
    )
}

fn describe_vehicles(summary: &mut Summary, runs: &Replications) {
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
            relative_gap: settled.selfish_gap?,
            draws: first.settled.len() * runs.with.len(),
        })
    });
    let [with, without] = [&runs.with, runs.baselines()]
        .map(|runs| runs.iter().map(mean_trip_seconds).collect::<Option<Vec<_>>>());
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
}

fn vehicle_tables(
    world: &World,
    loader: &QueueLoader,
    runs: &Replications,
    last: &LastDay,
    baseline: Option<&LastDay>,
) -> Vec<(&'static str, Table)> {
    let (network, roads, mut tables) = (world.game.network(), loader.roads(), Vec::new());
    let none = baseline.and_then(|none| none.traffic.vehicles.as_ref()).map(|none| &*none.loading);
    if let Some(day) = &last.traffic.vehicles {
        tables = vehicle_tables::of_day(network, roads, (&day.fleet, &day.loading), none);
    }
    let settled =
        runs.with[0].settled_traffic.as_ref().and_then(|traffic| traffic.vehicles.as_ref());
    if let Some(day) = settled.filter(|_| roads.settings.per_trip) {
        tables.push(("settled_trips", vehicle_tables::trips(&day.fleet, &day.loading)));
    }
    if let Some(solved) = &world.on(world.days).dynamic {
        tables
            .push(("externalities", vehicle_tables::externalities(network, &solved.externalities)));
    }
    tables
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
                .numbers(&format!("{prefix}mean_trip_seconds"), runs.iter().map(mean_trip_seconds))
                .counts(&format!("{prefix}unfinished"), totals().map(|totals| totals.unfinished))
                .counts(&format!("{prefix}forced"), totals().map(|totals| totals.forced as usize));
        }
    }
    comparison.into_iter().fold(table, |table, comparison| comparison.add_columns(table))
}
