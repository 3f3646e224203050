//! Sets a study up from its scenario, and takes it through its stages: solve, plan, simulate.

use std::path::PathBuf;
use std::sync::Arc;

use super::diagnostics::Diagnostics;
use super::planner::Planner;
use super::replication::{Arm, PolicyMaker, Replications, replicate};
use super::{benchmarks, findings, signal_tuning, uncertainty};
use crate::behaviour::{Learner, Population};
use crate::control::{Control, Plan, Policy, PolicyName};
use crate::io::formats::{Import, Provenance, SavedPlan};
use crate::math::random::Draws;
use crate::routing::game::Game;
use crate::scenario::{Controlled, Scenario};
use crate::simulation::{
    Event, Loader, QueueLoader, Start, SteadyLoader, Timeline, World, answer_events, periods,
};
use crate::study::analysis::{Analyses, classes};
use crate::study::results::junctions;
use crate::study::results::record::Record;
use crate::study::results::summary::{Summary, timed};
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

/// The most pairs times days times populations that may be observed.
const OBSERVATION_LIMIT: usize = 5_000_000;

/// Runs a scenario.
pub fn run(scenario: &Scenario, progress: &dyn Progress) -> Result<Record> {
    run_with(scenario, Extensions::default(), progress)
}

/// Runs a scenario with parts of your own. The record then has no scenario file, since none
/// could reproduce it.
pub fn run_with(
    scenario: &Scenario,
    mut extensions: Extensions,
    progress: &dyn Progress,
) -> Result<Record> {
    let inputs = extensions.take_inputs(scenario)?;
    let study = Study::extended(scenario, &inputs, extensions)?;
    let solved = study.solve(progress);
    study.run(solved, progress)
}

/// Parts of your own, in place of those that a scenario names.
#[derive(Default)]
pub struct Extensions {
    game: Option<Game>,
    rules: Vec<(usize, Learner)>,
    policy: Option<PolicyMaker>,
}

impl Extensions {
    /// This network and demand, whose links may have delay functions of your own.
    pub fn game(self, game: Game) -> Self {
        Self { game: Some(game), ..self }
    }

    /// This rule for the population at a position, counted from 0.
    pub fn rule(mut self, population: usize, learner: Learner) -> Self {
        self.rules.push((population, learner));
        self
    }

    /// A policy that routes the recruits of `[control]`. Each replication makes its own.
    pub fn policy<P: Policy + 'static>(self, make: impl Fn() -> P + Send + Sync + 'static) -> Self {
        Self { policy: Some(Arc::new(move || Box::new(make()))), ..self }
    }

    pub(crate) fn take_inputs(&mut self, scenario: &Scenario) -> Result<Inputs> {
        self.game.take().map_or_else(|| Inputs::read(scenario), |game| Ok(Inputs::of(game)))
    }
}

/// A scenario's network and demand, which runs can share.
pub(crate) struct Inputs {
    game: Arc<Game>,
    /// Absent if they come from no file.
    provenance: Option<Provenance>,
    summary: Summary,
}

impl Inputs {
    pub fn read(scenario: &Scenario) -> Result<Self> {
        let (loaded, seconds) = timed(|| scenario.load());
        let loaded = loaded?;
        let summary =
            Summary { seconds: [("read".into(), seconds)].into(), ..Summary::of(&loaded) };
        Ok(Self { game: Arc::new(loaded.game), provenance: Some(loaded.provenance), summary })
    }

    fn of(game: Game) -> Self {
        let summary = Summary::of_game(&game, &Import::default());
        Self { game: Arc::new(game), provenance: None, summary }
    }

    /// Every file that was read.
    pub fn files(self) -> Vec<PathBuf> {
        self.summary.sources
    }
}

/// A scenario that has been checked against its network.
pub(crate) struct Study {
    pub scenario: Scenario,
    /// As it was read.
    whole: Arc<Game>,
    /// As it is simulated: on vehicles, split by period of departure.
    game: Arc<Game>,
    loader: Arc<dyn Loader>,
    populations: Vec<Population>,
    events: Vec<Event>,
    pub controlled: Option<Controlled>,
    rules: Vec<(usize, Learner)>,
    policy: Option<PolicyMaker>,
    pub analyses: Analyses,
    /// Whether its scenario says all that it does.
    is_reproducible: bool,
    summary: Summary,
}

impl Study {
    pub fn new(scenario: &Scenario, inputs: &Inputs) -> Result<Self> {
        Self::extended(scenario, inputs, Extensions::default())
    }

    pub fn extended(scenario: &Scenario, inputs: &Inputs, extensions: Extensions) -> Result<Self> {
        let Extensions { rules, policy, .. } = extensions;
        let (mut scenario, mut summary) = (scenario.clone(), inputs.summary.clone());
        let is_reproducible = inputs.provenance.is_some() && rules.is_empty() && policy.is_none();
        if policy.is_some() {
            scenario.control.get_or_insert_default().policy = Some(PolicyName::Custom);
        }
        let mut scenario = scenario.complete_settings()?;
        inputs.provenance.iter().for_each(|provenance| scenario.record_inputs(provenance));
        let named = scenario.paths().into_iter().map(|(_, path)| path.clone());
        summary.sources.extend(named.filter(|path| path.is_file()));

        let whole = inputs.game.clone();
        let settings = scenario.settings_for(whole.demand(), &mut summary.warnings)?;
        let at_loader = |error| scenario.at("loading.model", error);
        let by_period = scenario.vehicle_settings().map(|own| {
            periods::by_period(whole.demand(), (own, scenario.wished_span_s()), scenario.seed)
        });
        let by_period = by_period.transpose().map_err(at_loader)?;
        let game =
            by_period.map_or_else(|| whole.clone(), |demand| Arc::new(whole.with_demand(demand)));
        let mut populations = scenario.populations(&game)?;
        summary.warnings.extend(scenario.check_effects(&whole)?);
        for (position, learner) in &rules {
            let count = scenario.population.len();
            if *position >= count {
                return Err(error!(
                    "there is no population at position {position}: the scenario has {count}"
                ));
            }
            let members = populations.iter_mut().zip(scenario.memberships(&game)?);
            members
                .filter(|(_, own)| own.0 == *position)
                .for_each(|(own, _)| own.learner = learner.clone());
        }
        let analyses = Analyses::new(&scenario, &whole, &mut summary)?;
        let loader: Arc<dyn Loader> = match &settings {
            Some(settings) => Arc::new(
                QueueLoader::new(&game, settings, &populations, scenario.seed)
                    .map_err(at_loader)?
                    .with_shifts(scenario.shifts()),
            ),
            None => Arc::new(SteadyLoader),
        };
        if observed_pairs(&game, &scenario).len() * scenario.days * populations.len()
            > OBSERVATION_LIMIT
        {
            let cause = error!(
                Limit: "observed pairs times days times populations passes the limit of {OBSERVATION_LIMIT}"
            );
            return Err(scenario.at("output.observations", cause));
        }
        let mut controlled = scenario.controlled(&game, &populations)?;
        if let Some(controlled) = &mut controlled {
            summary.warnings.append(&mut controlled.warnings);
            check_custom(&controlled.control, policy.is_some())
                .map_err(|error| scenario.at("control.policy", error))?;
        }
        let events = [scenario.events(&game)?, scenario.incidents(game.network())?].concat();
        Ok(Self {
            scenario,
            whole,
            game,
            loader,
            populations,
            events,
            controlled,
            rules,
            policy,
            analyses,
            is_reproducible,
            summary,
        })
    }

    /// Every file that its results depend on, besides the scenario's own.
    pub fn sources(&self) -> &[PathBuf] {
        &self.summary.sources
    }

    /// Studies with the same inputs and this same key have the same equilibria.
    pub fn timeline_key(&self) -> String {
        let (Scenario { equilibrium, days, seed, .. }, events) = (&self.scenario, &self.events);
        let classes: Vec<_> = (self.populations.iter())
            .map(|group| {
                (
                    group.share,
                    &group.pairs,
                    group.value_of_time,
                    group.vehicle_size,
                    group.departure_choice,
                )
            })
            .collect();
        let vehicles = self
            .scenario
            .vehicle_settings()
            .map(|settings| (settings, seed, self.scenario.shifts()));
        format!("{:?}", (equilibrium, events, events.first().map(|_| days), classes, vehicles))
    }

    /// The equilibria and optima, and the seconds that they took.
    pub fn solve(&self, progress: &dyn Progress) -> (Timeline, f64) {
        let (Scenario { days, equilibrium, .. }, Self { game, populations, events, .. }) =
            (&self.scenario, self);
        let (loader, draws) =
            (self.loader.clone(), Draws { seed: self.scenario.seed, replication: 0 });
        timed(|| {
            let timeline = Timeline::solve_on(
                loader,
                game,
                populations,
                events,
                *days,
                *equilibrium,
                progress,
            );
            answer_events(&self.world(timeline), (*equilibrium, draws), progress)
        })
    }

    pub fn world(&self, timeline: Timeline) -> Arc<World> {
        let Scenario { start, ref routes, days, .. } = self.scenario;
        let (game, populations) = (self.game.clone(), self.populations.clone());
        let start = start.unwrap_or(Start::FreeFlow);
        Arc::new(World { game, timeline, populations, start, discover: routes.discover, days })
    }

    pub fn run(
        mut self,
        (timeline, seconds): (Timeline, f64),
        progress: &dyn Progress,
    ) -> Result<Record> {
        let world = self.world(timeline);
        self.summary.seconds.insert("equilibrium".into(), seconds);
        let (scenario, whole, analyses) =
            (self.scenario.clone(), self.whole.clone(), std::mem::take(&mut self.analyses));
        let (rules, policy) = (self.rules.clone(), self.policy.clone());
        let mut record = self.simulate(&world, progress)?;
        analyses.add_last_day(&mut record, &world, &whole)?;
        classes::add_to(&mut record, &whole);
        record.tables.extend(junctions::signals(whole.network()));
        record.limit_output(&scenario.output);
        let again = |scenario: &Scenario, game, progress: &dyn Progress| {
            let extensions =
                Extensions { game: None, rules: rules.clone(), policy: policy.clone() };
            let study = Self::extended(scenario, &Inputs::of(game), extensions)?;
            let solved = study.solve(progress);
            Ok(study.run(solved, progress)?.summary)
        };
        signal_tuning::add_to(&mut record, (&scenario, &whole), &again, progress)?;
        uncertainty::add_to(&mut record, (&scenario, &whole), &again, progress)?;
        Ok(record)
    }

    /// Plans, and goes through the days.
    fn simulate(self, world: &Arc<World>, progress: &dyn Progress) -> Result<Record> {
        let world = world.clone();
        let Self { scenario, whole, controlled, policy, is_reproducible, mut summary, .. } = self;
        benchmarks::describe(&mut summary, &world, scenario.equilibrium);

        let mut planner = Planner::new(controlled);
        // A search on vehicles leaves a core idle, so the days without control run beside it.
        if !world.has_vehicles() || planner.is_replay() {
            planner.decide(&scenario, &world, progress)?;
        }
        if scenario.players.is_some() {
            summary.seconds.extend(planner.seconds.map(|seconds| ("control".into(), seconds)));
            let control = planner.planned.as_ref().map(|(control, plan)| (control, plan));
            return crate::study::players::run(scenario, &world, control, summary, progress);
        }

        let diagnostics =
            (scenario.output.diagnostics == Some(true)).then(|| Diagnostics::new(&world));
        let observed = observed_pairs(&world.game, &scenario);
        let (measures, may_act) = ((diagnostics.as_ref(), &observed[..]), planner.may_act());
        let days = |arm: Arm| replicate((&scenario, &world), arm, measures, progress);
        let (with, without) = rayon::join(
            || {
                planner.decide(&scenario, &world, progress)?;
                let (with, seconds) =
                    timed(|| days(Arm::Main(planner.controlling(policy.as_ref()))));
                with.map(|with| (with, seconds))
            },
            || may_act.then(|| timed(|| days(Arm::Baseline))),
        );
        let ((with, seconds), (without, baseline_seconds)) = (with?, without.unzip());
        let stage = if world.has_vehicles() { "events" } else { "learning" };
        summary
            .seconds
            .insert(stage.into(), baseline_seconds.map_or(seconds, |own| own.max(seconds)));
        summary.seconds.extend(planner.seconds.map(|seconds| ("control".into(), seconds)));
        let mut replications = Replications {
            with,
            without: without.transpose()?.filter(|_| planner.may_act()),
            diagnostics: diagnostics.map_or_else(Vec::new, |own| own.names()),
        };
        if world.has_vehicles() {
            summary.timed("further_draws", || replications.narrow_settled_saving());
        }
        summary.settled_costs = replications.settled_costs(&world);
        let controlling = planner.controlling(policy.as_ref());
        summary
            .warnings
            .extend(controlling.and_then(|own| own.plan.stand_in).map(stand_in_warning));
        let record =
            findings::record(&scenario, (&world, &whole), controlling, replications, summary);
        let can_be_replayed = |(control, plan): &(Control, Plan)| {
            plan.advice.is_some()
                && whole.demand().classes().is_empty()
                && control.policy != PolicyName::Mpc
                && scenario.output.plan
        };
        let save = |(control, plan): (Control, Plan)| SavedPlan {
            policy: control.policy,
            plan,
            game: world.game.clone(),
            departures: scenario.plan_departures(),
        };
        Ok(Record {
            scenario: is_reproducible.then(|| scenario.to_toml()).transpose()?,
            game: Some(whole.clone()),
            plan: planner.planned.filter(can_be_replayed).map(save),
            ..record
        })
    }
}

/// The busiest pairs, in rising order, each in all its periods.
fn observed_pairs(game: &Game, scenario: &Scenario) -> Vec<usize> {
    let busiest = game.demand().whole().busiest(scenario.output.observations);
    busiest.into_iter().flat_map(|pair| game.demand().periods_of(pair)).collect()
}

fn check_custom(control: &Control, has_policy: bool) -> Result<()> {
    match (control.policy, has_policy) {
        (PolicyName::Custom, false) => Err(error!(
            "the policy custom is one that a program gives to the library; a scenario must name a built-in one"
        )),
        (PolicyName::Custom, true) if control.ceiling().is_some() => {
            Err(error!(Unsupported: "a policy of your own needs uniform or listed recruits"))
        }
        _ => Ok(()),
    }
}

fn stand_in_warning(policy: PolicyName) -> String {
    match policy {
        PolicyName::None => "no plan beat no control in the planner's trials, so nobody is routed: there is no saving to find".into(),
        _ => format!("no plan made in advance beat the policy {policy} in the planner's trials, so that routes the recruits, and there is no plan to save"),
    }
}
