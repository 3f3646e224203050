//! The job of a scenario with `[players]`: finite players with clocks, in place of days.

use std::sync::Arc;

use rayon::prelude::*;

use super::law;
use super::network::PlayerNetwork;
use crate::control::{Control, Controller, Plan, PolicyName};
use crate::io::table::Table;
use crate::math::random::Draws;
use crate::math::vector::mean;
use crate::players::{
    Averages, Congestion, Exact, Experiment, Response, State, Trajectory, Turnover, Weight,
    sufficient_beta,
};
use crate::routing::Routes;
use crate::routing::game::{check_magnitudes, name_pairs};
use crate::scenario::{Joining, PlayersSection, Scenario, check_constant};
use crate::simulation::{Simulation, World};
use crate::study::results::record::{Record, RouteFlows};
use crate::study::results::score::{ArmCosts, Comparison};
use crate::study::results::statistics::{Confidence, with_intervals};
use crate::study::results::summary::{Fairness, Interval, Players, Score, Summary};
use crate::study::results::tables;
use crate::support::error::{AtKey, Keyed, Result, error};
use crate::support::progress::Progress;

/// A single run is cut into so many spans, whose averages give the error bars.
const BATCHES: usize = 20;
/// By default, a route is e times less likely for each 1/SHARPNESS of a mean trip that it costs more.
const SHARPNESS: f64 = 100.0;
/// The default ε, as a fraction of the equilibrium's potential.
const CLOSENESS: f64 = 1e-4;
/// The most replications times routes and links, each of which is a number in memory.
const CELL_LIMIT: usize = 100_000_000;
/// The most changes of weight times links. Each such change prices every link again.
const REPRICING_LIMIT: f64 = 2e9;

/// Runs the players of a scenario, beside the controlled trips of a constant plan.
pub fn run(
    mut scenario: Scenario,
    world: &Arc<World>,
    planned: Option<(&Control, &Plan)>,
    mut summary: Summary,
    progress: &dyn Progress,
) -> Result<Record> {
    let policy = planned.map_or(PolicyName::None, |(control, _)| control.policy);
    check_constant(policy).map_err(|error| scenario.at("control.plan", error))?;
    let controlled = planned.and_then(|(control, plan)| controlled_routes(world, control, plan));
    let field = PlayerNetwork::new(world, controlled.as_ref(), scenario.equilibrium);
    if controlled.is_some() {
        summary.check_gap(
            "the settled equilibrium",
            field.settled.relative_gap,
            scenario.equilibrium,
        );
    }
    let mut section = scenario.players.clone().unwrap_or_default();
    let setup = PlayerSetup::new(&field, &mut section, scenario.replications);
    let setup = scenario.within("players", setup)?;
    let exact = section.exact.then(|| Exact::new(&setup.states[0], setup.experiment.response));
    let exact = scenario.within("players", exact.transpose().at("exact"))?;

    let runs = summary.timed("players", || setup.replicate(&scenario, progress))?;
    let mut figures = setup.figures(&field, &section, &runs);
    summary.warnings.extend(setup.warnings(&field, &runs));
    if let Some((control, plan)) = planned {
        let uncontrolled = controlled.as_ref().map(|_| {
            let whole = PlayerNetwork::new(world, None, scenario.equilibrium);
            // The same weight, so that the same beta means the same care.
            let count = (whole.demand() / setup.states[0].weight()).round() as u64;
            let mut section =
                PlayersSection { count: Some(count), exact: false, ..section.clone() };
            let growth = count as f64 / figures.count as f64;
            section.arrival_rate = section.arrival_rate.map(|rate| rate * growth);
            for point in section.schedule.iter_mut().flatten() {
                point.1 = (point.1 as f64 * growth).round() as u64;
            }
            let setup = PlayerSetup::new(&whole, &mut section, scenario.replications);
            summary.timed("players", || {
                scenario.within("players", setup)?.replicate(&scenario, progress)
            })
        });
        let uncontrolled = uncontrolled.transpose()?;
        let both = [&runs[..], uncontrolled.as_ref().unwrap_or(&runs)];
        summary.control = Some(score(&field, (control, plan), both, setup.keeps_demand));
    }

    let mut links = link_table(&field, &runs);
    let mut tables =
        vec![("pairs", setup.pair_table(&field)), ("potential", potential_table(&runs[0]))];
    if let Some(exact) = exact {
        let (start, weight) = (setup.states[0].census().counts(), setup.states[0].weight());
        let (law, more) = law::describe(&exact, start, &mut summary.warnings);
        let flows: Vec<_> =
            exact.mean_counts(exact.stationary()).iter().map(|n| n * weight).collect();
        links = links.numbers("exact_mean_flow", field.link_flows(&flows));
        figures.exact = Some(law);
        tables.extend(more);
    }
    tables.insert(
        0,
        (
            "links",
            tables::with_steady_load(
                links.with_roads(world.game.network()),
                world.game.network(),
                &world.on(1).costs,
            ),
        ),
    );
    tables.extend(tables::unreachable(&world.game));
    (summary.players, scenario.players) = (Some(figures), Some(section));

    let mut record = Record::new(summary, tables);
    (record.scenario, record.game) = (Some(scenario.to_toml()?), Some(world.game.clone()));
    let last_routes = || RouteFlows::new(field.carrying(&runs[0].last_flows), controlled.as_ref());
    record.routes = scenario.output.routes.then(last_routes);
    Ok(record)
}

/// A constant plan routes every day as it does the first.
fn controlled_routes(world: &Arc<World>, control: &Control, plan: &Plan) -> Option<Routes> {
    let mut simulation = Simulation::new(world.clone(), Draws::default());
    let mut controller = Controller::new(&mut simulation, control, plan.clone());
    controller.travel(&mut simulation).ok()?;
    controller.routes().cloned()
}

/// Players who are ready to run.
struct PlayerSetup {
    experiment: Experiment,
    /// At the start, and near the best.
    states: [State<Congestion>; 2],
    /// Whether the total demand stays that of the optimum.
    keeps_demand: bool,
}

impl PlayerSetup {
    /// Also fills in the section's defaults that depend on the network.
    fn new(
        field: &PlayerNetwork,
        section: &mut PlayersSection,
        replications: usize,
    ) -> Keyed<Self> {
        let (conditions, network, demand) =
            (field.world.on(1), field.world.game.network(), field.demand());
        if demand == 0.0 {
            return Err(("", error!("every trip is controlled, which leaves no players")));
        }
        let count = *section.count.get_or_insert((demand.round() as u64).max(1));
        section.check(replications)?;
        if replications * (field.routes.count() + network.link_count()) > CELL_LIMIT {
            let cause = "replications times routes and links passes the limit";
            return Err(("", error!(Limit: "{cause} of {CELL_LIMIT}")));
        }
        // A network that costs nothing has no unit of time to go by.
        let or_one = |value: f64| if value > 0.0 { value } else { 1.0 };
        let mean_trip =
            or_one(conditions.equilibrium_cost / conditions.volumes.iter().sum::<f64>());
        let each = demand / count as f64;
        let beta = *section.beta.get_or_insert(SHARPNESS / (each * mean_trip));
        let epsilon = *section
            .epsilon
            .get_or_insert(CLOSENESS * or_one(conditions.least_potential.unwrap_or(0.0)));

        let (key, turnover) = section.turnover(count)?;
        if let Turnover::Poisson { departure_rate, .. } = turnover {
            section.departure_rate = Some(departure_rate);
        }
        let (changes, most) = turnover.extent(count, section.duration);
        let changes = section.schedule.as_ref().map_or(changes, |points| points.len() as f64);
        let weight = match section.joining {
            Joining::AddsDemand => {
                check_magnitudes(network, &conditions.costs, each * most).at(key)?;
                Weight::Each(each)
            }
            _ if changes * (replications * network.link_count()) as f64 > REPRICING_LIMIT => {
                let cause = error!(
                    Limit: "each change in the head count prices every link again, and changes times links passes the limit of {REPRICING_LIMIT:e}; joining = \"adds-demand\" avoids that"
                );
                return Err((key, cause));
            }
            Joining::SharesDemand => Weight::PartOf(demand),
        };
        let keeps_demand = turnover == Turnover::None || section.joining == Joining::SharesDemand;
        let experiment = Experiment {
            response: Response::new(section.clock, beta).at("beta")?,
            turnover,
            duration: section.duration,
            warm_up: section.warm_up,
            batches: if replications == 1 { BATCHES } else { 1 },
            samples: section.samples,
            epsilon,
        };
        Ok(Self { experiment, states: field.states(count, weight).at("count")?, keeps_demand })
    }

    fn replicate(&self, scenario: &Scenario, progress: &dyn Progress) -> Result<Vec<Trajectory>> {
        let run = |replication| {
            let (draws, is_first) = (Draws { seed: scenario.seed, replication }, replication == 0);
            let report = |done| _ = is_first.then(|| progress.update("players", done));
            let mut run = self.experiment.run(self.states.each_ref(), draws, report)?;
            if !is_first {
                (run.samples, run.last_flows) = Default::default();
            }
            Ok(run)
        };
        (0..scenario.replications as u64).into_par_iter().map(run).collect()
    }

    fn figures(
        &self,
        field: &PlayerNetwork,
        section: &PlayersSection,
        runs: &[Trajectory],
    ) -> Players {
        let Experiment { duration, epsilon, .. } = self.experiment;
        let confidence = Confidence::new(spans(runs, |_| 0.0).len());
        let interval = |figure: fn(&Averages) -> f64| confidence.interval(&spans(runs, figure));
        let [potential, distance, cost] = [
            interval(|span| span.potential),
            interval(|span| span.distance),
            interval(|span| span.total_cost),
        ];
        let error = |interval: Interval| interval.high.map(|high| high - interval.mean);
        let times: Option<Vec<_>> = runs.iter().map(|run| run.time_to_epsilon).collect();
        let (optimum, routes) = (field.world.on(1).optimum_cost, field.routes.count());
        let changes = runs.iter().map(|run| run.changes).sum();
        let last = runs[0].samples.last().expect("a run is sampled at its end");
        Players {
            count: self.states[0].census().players(),
            weight: self.states[0].weight(),
            routes,
            clock: section.clock,
            beta: section.beta.filter(|beta| beta.is_finite()),
            duration,
            revisions: runs.iter().map(|run| run.revisions).sum(),
            changes,
            change_rate: changes as f64 / duration / runs.len() as f64,
            mean_count: interval(|span| span.players).mean,
            mean_potential: potential.mean,
            mean_potential_error: error(potential),
            best_potential: last.best_potential,
            mean_distance: distance.mean,
            mean_distance_error: error(distance),
            mean_total_cost: cost.mean,
            mean_total_cost_error: error(cost),
            dynamic_price_of_anarchy: (self.keeps_demand && optimum > 0.0)
                .then(|| cost.mean / optimum),
            epsilon,
            time_to_epsilon: times.as_deref().map(mean),
            sufficient_beta: Some(sufficient_beta(routes, field.lipschitz(), epsilon))
                .filter(|beta| beta.is_finite()),
            exact: None,
        }
    }

    fn warnings(&self, field: &PlayerNetwork, runs: &[Trajectory]) -> Vec<String> {
        let (game, census) = (&field.world.game, self.states[0].census());
        let named = |is_meant: &dyn Fn(usize) -> bool| {
            let meant = census.groups().filter(|&pair| is_meant(pair));
            let pairs: Vec<_> = meant.map(|pair| game.demand().pairs()[pair]).collect();
            (!pairs.is_empty()).then(|| name_pairs(game.network(), &pairs))
        };
        let unserved = named(&|pair| field.volumes[pair] > 0.0 && census.size(pair) == 0);
        let emptied =
            named(&|pair| runs.iter().any(|run| run.emptied.binary_search(&pair).is_ok()));
        let warnings = [
            unserved.map(|pairs| {
                format!(
                    "too few trips for a player, so the other pairs carry their demand: {pairs}"
                )
            }),
            emptied.map(|pairs| format!("left without players for a time: {pairs}")),
        ];
        warnings.into_iter().flatten().collect()
    }

    fn pair_table(&self, field: &PlayerNetwork) -> Table {
        let (trips, census) = (&field.world.on(1).trips, self.states[0].census());
        tables::pairs(&field.world.game, trips, |pair| trips[pair] - field.volumes[pair])
            .counts("players", census.groups().map(|pair| census.size(pair) as usize))
    }
}

/// A figure over every span of every run.
fn spans<T>(runs: &[Trajectory], figure: impl Fn(&Averages) -> T) -> Vec<T> {
    runs.iter().flat_map(|run| &run.averages).map(figure).collect()
}

/// `runs` are those with the control and those without.
fn score(
    field: &PlayerNetwork,
    (control, plan): (&Control, &Plan),
    runs: [&[Trajectory]; 2],
    keeps_demand: bool,
) -> Score {
    let conditions = field.world.on(1);
    let settled = [conditions.costs.total(&field.settled.link_flows), conditions.equilibrium_cost];
    let [with, without] = [0, 1].map(|arm| ArmCosts {
        daily: Some(spans(runs[arm], |span| span.total_cost)),
        settled: Some(vec![settled[arm]]),
    });
    let (world, activity) = (field.world, vec![1.0; field.world.days]);
    Comparison { world, control, plan, activity, with, without, has_benchmarks: keeps_demand }
        .score(Fairness::default())
}

fn link_table(field: &PlayerNetwork, runs: &[Trajectory]) -> Table {
    let (conditions, last) = (field.world.on(1), field.link_flows(&runs[0].last_flows));
    let flows = spans(runs, |span| field.link_flows(&span.flows));
    let confidence = Confidence::new(flows.len());
    let of_link = |link: usize| {
        Some(confidence.interval(&flows.iter().map(|span| span[link]).collect::<Vec<_>>()))
    };
    let means: Vec<_> = (0..last.len()).map(of_link).collect();
    let mean_flows: Vec<_> = means.iter().flatten().map(|flow| flow.mean).collect();
    let table = tables::links(
        &field.world.game,
        &last,
        Some(&field.background),
        &conditions.costs.at(&last),
    );
    let names = ["mean_flow", "mean_flow_low", "mean_flow_high"].map(String::from);
    with_intervals(table, names, &means)
        .numbers("cost_at_mean_flow", conditions.costs.at(&mean_flows))
        .numbers("equilibrium_flow", conditions.equilibrium.link_flows.iter().copied())
        .numbers("optimum_flow", conditions.optimum.link_flows.iter().copied())
}

fn potential_table(run: &Trajectory) -> Table {
    let samples = || run.samples.iter();
    Table::default()
        .numbers("time", samples().map(|sample| sample.time))
        .numbers("potential", samples().map(|sample| sample.potential))
        .numbers("best_potential", samples().map(|sample| sample.best_potential))
        .numbers("distance", samples().map(|sample| sample.distance()))
        .numbers("players", samples().map(|sample| sample.players as f64))
        .numbers("total_cost", samples().map(|sample| sample.total_cost))
}
