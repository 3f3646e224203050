//! A run's score: its policy against no control, who pays, and what the score leaves in doubt.

use super::benchmarks::{accepted, are_complete};
use super::last_day::LastDay;
use super::replication::{Controlling, DayFigures, Replication, Replications};
use super::settling::{NEGLIGIBLE, is_narrow};
use super::trip_costs;
use crate::equilibrium::Target;
use crate::math::vector::mean;
use crate::simulation::World;
use crate::study::results::equity::{EquityMetrics, WelfareChange};
use crate::study::results::score::{ArmCosts, Comparison};
use crate::study::results::summary::{Fairness, Score, Summary};

/// Settling on vehicles spends a fixed number of loadings, so its gap may be this many times the target.
const SETTLED_GAP_SLACK: f64 = 2.0;

/// Adds the score to the summary, with its warnings.
pub fn describe(
    summary: &mut Summary,
    comparison: &Comparison,
    equity: &EquityMetrics,
    runs: &Replications,
    target: Target,
) {
    let (world, score) = (comparison.world, comparison.score(fairness(equity, runs)));
    check_settled(summary, accepted(target, world, world.on(world.days)), world, runs);
    if world.has_vehicles() {
        summary.warnings.extend(verdict(&score).filter(|_| runs.without.is_some()));
        summary.warnings.extend(broken_limit(&score, comparison.control.max_detour));
    }
    summary.control = Some(score);
}

/// How the selfish and the controlled fare against no control.
pub fn welfare(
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

pub fn compare<'a>(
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
    let (with, without) = score.settled_total_cost.zip(score.none.settled_total_cost)?;
    if high < 0.0
        || score.seconds_saved.and_then(|seconds| seconds.high).is_some_and(|high| high < 0.0)
    {
        Some("on vehicles, this policy did worse than no control".into())
    } else if low <= 0.0 {
        Some("once settled, there is no saving that can be told from chance".into())
    } else if is_narrow(saving) {
        None
    } else if high / saving.mean * (without - with) < NEGLIGIBLE * without {
        let most = 100.0 * NEGLIGIBLE;
        Some(format!(
            "there is no saving worth finding: once settled, it is under {most}% of the cost"
        ))
    } else {
        Some("the settled saving's interval is wider than a third of it; more replications would narrow it".into())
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
