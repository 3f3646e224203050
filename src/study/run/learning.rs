//! How the learning went, for a run's summary.

use std::collections::BTreeMap;

use super::benchmarks::are_complete;
use super::diagnostics::{recovery_days, theoretical_slopes};
use super::replication::Replication;
use crate::io::table::Table;
use crate::math::vector::mean;
use crate::simulation::World;
use crate::study::results::statistics::log_log_slope;
use crate::study::results::summary::{Learning, PhaseSummary, Slope, Summary};

pub fn describe(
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
        summary.warnings.push(match world.populations[0].departure_choice {
            Some(_) => "the learners' departures circle round their equilibrium and do not settle, so the days' figures depend on how many days there are".into(),
            None => "the flows oscillate from day to day and do not settle; a lower or decaying rate would damp them".into(),
        });
    }
    if learning.common_potential == Some(false) {
        summary.warnings.push("vehicle sizes differ, so the populations have no common potential; costs, the gap and the potential count each vehicle by its size".into());
    }
    summary.learning = Some(learning);
}
