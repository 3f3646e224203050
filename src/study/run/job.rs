//! The main job: learning, and a policy against it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::diagnostics::{Diagnostics, recovery_days, theoretical_slopes};
use super::replication::{LastDay, Replication, RunOptions};
use super::score::Comparison;
use crate::behaviour::Population;
use crate::control::{self, Control, Plan, Policy};
use crate::io::formats::{Provenance, SavedPlan};
use crate::io::table::Table;
use crate::math::random::Draws;
use crate::math::vector::mean;
use crate::routing::game::Game;
use crate::scenario::{Controlled, Scenario, VehicleSetup};
use crate::simulation::{Event, Start, Timeline, World};
use crate::study::results::record::{Record, RouteFlows};
use crate::study::results::report_data::ReportData;
use crate::study::results::statistics::log_log_slope;
use crate::study::results::summary::{Learning, PhaseSummary, Slope, Solved, Summary, timed};
use crate::study::results::tables;
use crate::support::error::{Result, error};
use crate::support::progress::{Counter, Progress};

/// The most pairs times days times populations that may be observed.
const OBSERVATION_LIMIT: usize = 5_000_000;

/// Runs a scenario.
pub fn run(scenario: &Scenario, progress: &dyn Progress) -> Result<Record> {
    let study = Study::new(scenario, &Inputs::read(scenario)?)?;
    let solved = study.solve(progress);
    study.run(solved, progress)
}

/// A scenario's network and demand, which runs can share.
pub(crate) struct Inputs {
    game: Arc<Game>,
    pub provenance: Provenance,
    summary: Summary,
}

impl Inputs {
    pub fn read(scenario: &Scenario) -> Result<Self> {
        let (loaded, seconds) = timed(|| scenario.load());
        let loaded = loaded?;
        let summary =
            Summary { seconds: [("read".into(), seconds)].into(), ..Summary::of(&loaded) };
        Ok(Self { game: Arc::new(loaded.game), provenance: loaded.provenance, summary })
    }
}

/// A scenario that has been checked against its network.
pub(crate) struct Study {
    pub scenario: Scenario,
    game: Arc<Game>,
    populations: Vec<Population>,
    events: Vec<Event>,
    pub controlled: Option<Controlled>,
    pub traffic: Option<VehicleSetup>,
    summary: Summary,
}

impl Study {
    pub fn new(scenario: &Scenario, inputs: &Inputs) -> Result<Self> {
        let (mut scenario, game, mut summary) =
            (scenario.clone(), inputs.game.clone(), inputs.summary.clone());
        scenario.record_inputs(&inputs.provenance);
        let named = scenario.paths().into_iter().map(|(_, path)| path.clone());
        summary.sources.extend(named.filter(|path| path.is_file()));
        let populations = scenario.populations(&game)?;
        let observed = scenario.output.observations.min(game.demand().pairs().len());
        if observed * scenario.days * populations.len() > OBSERVATION_LIMIT {
            let cause = error!(
                Limit: "observed pairs times days times populations passes the limit of {OBSERVATION_LIMIT}"
            );
            return Err(scenario.at("output.observations", cause));
        }
        let mut controlled = scenario.controlled(&game, &populations)?;
        summary
            .warnings
            .extend(controlled.iter_mut().flat_map(|controlled| controlled.warnings.drain(..)));
        let (mut events, traffic) =
            (scenario.events(&game)?, scenario.traffic(&game, &populations)?);
        events.extend(traffic.as_ref().map(|traffic| traffic.as_steady_flow(&game)));
        Ok(Self { scenario, game, populations, events, controlled, traffic, summary })
    }

    /// Every file that its results depend on, besides the scenario's own.
    pub fn sources(&self) -> &[PathBuf] {
        &self.summary.sources
    }

    /// Studies with the same inputs and this same key have the same equilibria.
    pub fn timeline_key(&self) -> String {
        let (Scenario { equilibrium, days, .. }, event) = (&self.scenario, &self.events);
        let classes: Vec<_> = self
            .populations
            .iter()
            .map(|group| (group.share, &group.pairs, group.value_of_time, group.vehicle_size))
            .collect();
        format!("{:?}", (equilibrium, event, event.first().map(|_| days), classes))
    }

    /// The equilibria and optima, and the seconds that they took.
    pub fn solve(&self, progress: &dyn Progress) -> (Timeline, f64) {
        let Scenario { days, equilibrium, .. } = self.scenario;
        timed(|| {
            Timeline::solve(
                &self.game,
                &self.populations,
                &self.events,
                days,
                equilibrium,
                progress,
            )
        })
    }

    pub fn world(&self, timeline: Timeline) -> Arc<World> {
        let Scenario { start, ref routes, days, .. } = self.scenario;
        let (game, populations) = (self.game.clone(), self.populations.clone());
        Arc::new(World {
            game,
            timeline,
            populations,
            start: start.unwrap_or(Start::FreeFlow),
            discover: routes.discover,
            days,
        })
    }

    pub fn run(
        self,
        (timeline, seconds): (Timeline, f64),
        progress: &dyn Progress,
    ) -> Result<Record> {
        let world = self.world(timeline);
        let Self { scenario, controlled, traffic, mut summary, .. } = self;
        summary.seconds.insert("equilibrium".into(), seconds);

        let planned = controlled
            .map(|controlled| summary.timed("control", || decide(&world, controlled, progress)));
        let planned = planned.transpose().map_err(|error| scenario.at("control", error))?;
        let control = planned.as_ref().map(|(control, plan)| (control, plan));
        if traffic.is_none() {
            describe_benchmarks(&mut summary, &world, &scenario);
        }
        if scenario.players.is_some() {
            return crate::study::players::run(scenario, &world, control, summary, progress);
        }
        if control.is_some_and(|(control, plan)| {
            matches!(control.policy, Policy::Optimal | Policy::Mpc) && plan.advice.is_none()
        }) {
            summary.warnings.push("no plan made in advance was forecast to beat greedy routing, so the recruits are routed greedily, and there is no plan to save".into());
        }
        let record = match &traffic {
            Some(traffic) => {
                super::vehicle_run::run(&scenario, &world, traffic, control, summary, progress)
            }
            None => run_static(&scenario, &world, control, summary, progress),
        }?;
        let can_be_replayed = |(control, plan): &(Control, Plan)| {
            plan.advice.is_some() && control.policy != Policy::Mpc && scenario.output.plan
        };
        Ok(Record {
            scenario: Some(scenario.to_toml()?),
            game: Some(world.game.clone()),
            wants_geojson: scenario.output.geojson,
            wants_report: scenario.output.report,
            plan: planned
                .filter(can_be_replayed)
                .map(|(control, plan)| SavedPlan { policy: control.policy, plan }),
            ..record
        })
    }
}

fn run_static(
    scenario: &Scenario,
    world: &Arc<World>,
    control: Option<(&Control, &Plan)>,
    mut summary: Summary,
    progress: &dyn Progress,
) -> Result<Record> {
    let diagnostics = (scenario.output.diagnostics == Some(true)).then(|| Diagnostics::new(world));
    let brief = RunOptions {
        world,
        control,
        draws: Draws { seed: scenario.seed, replication: 0 },
        target: scenario.equilibrium,
        measures_gaps: true,
        diagnostics: diagnostics.as_ref(),
        observed: &world.game.demand().busiest(scenario.output.observations),
        keeps_last_day: true,
        keeps_samples: scenario.output.report,
    };
    let (mut courses, mut baselines) =
        summary.timed("learning", || replicate(brief, scenario.replications, progress))?;
    let mut last = courses[0].last_day.take().expect("the first replication keeps its last day");
    let baseline = baselines.first_mut().and_then(|course| course.last_day.take());
    let uncontrolled = baseline.as_ref().unwrap_or(&last);
    let before = uncontrolled.selfish.mean_costs(&uncontrolled.traffic.link_costs);

    let baselines = if baselines.is_empty() { &courses } else { &baselines };
    let trial = control.map(|(control, plan)| Comparison {
        world,
        control,
        plan,
        courses: &courses,
        baselines,
    });
    let recruited =
        control.filter(|(control, _)| control.policy != Policy::Tolls).map(|(control, plan)| {
            (&plan.shares[..], control.compliance * courses[0].days[world.days - 1].activity)
        });
    if let Some(recruited) = recruited.filter(|_| last.controlled.is_none()) {
        attribute(&mut last, recruited);
    }
    let equity = control.map(|_| last.equity(&world.on(world.days).volumes, &before));
    summary.control =
        trial.as_ref().zip(equity.as_ref()).map(|(trial, equity)| trial.score(equity));
    let worst_gap = courses.iter().map(|course| course.settled.1).fold(0.0, f64::max);
    summary.check_gap("the settled equilibrium", worst_gap, scenario.equilibrium);

    let days = tables::days(
        world,
        &courses,
        trial.as_ref(),
        &diagnostics.map_or_else(Vec::new, |diagnostics| diagnostics.names()),
    );
    describe_learning(&mut summary, world, &courses, &days, last.selfish.count());
    let mut tables = vec![
        (
            "links",
            tables::last_links(world, &last, baseline.as_ref()).with_roads(world.game.network()),
        ),
        ("pairs", tables::last_pairs(world, &last, &before, recruited)),
        ("days", days),
        ("replications", replications(&courses, trial.as_ref())),
    ];
    tables.extend(tables::unreachable(&world.game));
    tables
        .extend((scenario.output.observations > 0).then(|| {
            ("observations", tables::observations(&world.game, &courses[0].observations))
        }));
    Ok(Record {
        report_data: ReportData::default().with_days(
            world,
            [&courses[0].samples, &baselines[0].samples].map(Option::as_ref),
            equity,
            recruited.map(|(shares, _)| shares),
        ),
        routes: scenario
            .output
            .routes
            .then(|| RouteFlows::new(last.selfish, last.controlled.as_ref())),
        ..Record::new(summary, tables)
    })
}

fn decide(
    world: &World,
    Controlled { control, replayed, .. }: Controlled,
    progress: &dyn Progress,
) -> Result<(Control, Plan)> {
    let plan = replayed.map_or_else(|| control::plan(world, &control, progress), Ok)?;
    plan.advice.iter().try_for_each(|advice| advice.check_open(world, &plan.shares))?;
    Ok((control, plan))
}

/// Every replication, and if a policy changes anything, the same draws without it.
fn replicate(
    first: RunOptions,
    replications: usize,
    progress: &dyn Progress,
) -> Result<(Vec<Replication>, Vec<Replication>)> {
    let has_baseline = first.control.is_some_and(|(control, _)| control.policy != Policy::None);
    let count = replications * (1 + usize::from(has_baseline));
    let brief = |index: usize| {
        let draws = Draws { replication: (index % replications) as u64, ..first.draws };
        let is_first = draws.replication == 0;
        let brief = RunOptions {
            draws,
            keeps_last_day: is_first,
            observed: if index == 0 { first.observed } else { &[] },
            ..first
        };
        if index < replications {
            brief
        } else {
            RunOptions { control: None, measures_gaps: false, diagnostics: None, ..brief }
        }
    };
    let counter = Counter::new(progress, "days", count * first.world.days);
    let mut courses = (0..count)
        .into_par_iter()
        .map(|index| Replication::run(brief(index), || counter.count()))
        .collect::<Result<Vec<_>>>()?;
    let baselines = courses.split_off(replications);
    Ok((courses, baselines))
}

/// Under the policy `none` the recruits learn like everyone else, so theirs is a part of each flow.
fn attribute(last: &mut LastDay, (shares, active): (&[f64], f64)) {
    last.controlled = Some(last.selfish.clone().scaled(|pair| active * shares[pair]));
    last.selfish = last.selfish.clone().scaled(|pair| 1.0 - active * shares[pair]);
}

fn describe_benchmarks(summary: &mut Summary, world: &World, scenario: &Scenario) {
    for phase in world.timeline.phases() {
        let when = if phase.first_day > 1 {
            format!(" from day {}", phase.first_day)
        } else {
            String::new()
        };
        summary.check_gap(
            &format!("the equilibrium{when}"),
            phase.conditions.equilibrium.relative_gap,
            scenario.equilibrium,
        );
        summary.check_gap(
            &format!("the optimum{when}"),
            phase.conditions.optimum.relative_gap,
            scenario.equilibrium,
        );
    }
    let last = world.on(world.days);
    summary.equilibrium = Some(Solved::new(&last.equilibrium, &last.costs));
    summary.optimum = Some(Solved::new(&last.optimum, &last.costs));
    summary.price_of_anarchy =
        Some(if last.optimum_cost > 0.0 { last.equilibrium_cost / last.optimum_cost } else { 1.0 });
}

fn describe_learning(
    summary: &mut Summary,
    world: &World,
    courses: &[Replication],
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
    let slopes: BTreeMap<_, _> = theory
        .into_iter()
        .filter(|_| world.timeline.phases().len() == 1)
        .filter_map(slope)
        .collect();

    let (phases, gaps) = (world.timeline.phases(), series("potential_gap").unwrap_or_default());
    let ends = phases.iter().skip(1).map(|phase| phase.first_day - 1).chain([world.days]);
    let phases = phases.iter().zip(ends).map(|(phase, end)| PhaseSummary {
        first_day: phase.first_day,
        equilibrium_cost: phase.conditions.equilibrium_cost,
        optimum_cost: phase.conditions.optimum_cost,
        recovery_days: phase
            .first_day
            .checked_sub(2)
            .and_then(|eve| recovery_days(gaps[eve], &gaps[eve + 1..end])),
    });
    let last = &courses[0].days[world.days - 1];
    let learning = Learning {
        days: world.days,
        replications: courses.len(),
        final_relative_gap: last.relative_gap.unwrap_or_default(),
        final_total_cost: last.total_cost,
        mean_total_cost: mean(&courses.iter().map(Replication::mean_cost).collect::<Vec<_>>()),
        routes,
        oscillates: 2 * courses.iter().filter(|course| course.oscillates).count() >= courses.len(),
        common_potential: world
            .populations
            .iter()
            .all(|group| group.vehicle_size == world.populations[0].vehicle_size),
        slopes,
        phases: phases.collect(),
    };
    if learning.oscillates {
        summary.warnings.push("the flows oscillate from day to day and do not settle; a lower or decaying rate would damp them".into());
    }
    if !learning.common_potential {
        summary.warnings.push("vehicle sizes differ, so the populations have no common potential; costs, the gap and the potential count each vehicle by its size".into());
    }
    summary.learning = Some(learning);
}

fn replications(courses: &[Replication], trial: Option<&Comparison>) -> Table {
    let last_days = || courses.iter().filter_map(|course| course.days.last());
    let table = Table::default()
        .counts("replication", 1..=courses.len())
        .numbers("mean_total_cost", courses.iter().map(Replication::mean_cost))
        .numbers("final_total_cost", last_days().map(|day| day.total_cost))
        .numbers("final_relative_gap", last_days().map(|day| day.relative_gap));
    trial.into_iter().fold(table, |table, trial| trial.add_columns(table))
}
