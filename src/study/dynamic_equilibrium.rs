//! The `equilibrium` job on vehicles.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::analysis::{Analyses, Assigned, Driven, classes};
use super::results::record::{Record, RouteFlows};
use super::results::report_data::ReportData;
use super::results::summary::{Solved, SolvedOnVehicles, Summary, VehicleTotals};
use super::results::{tables, vehicle_tables};
use crate::behaviour::Population;
use crate::equilibrium::Target;
use crate::equilibrium::dynamic::{self, Problem, Solution, Start, optimum};
use crate::io::formats::{self, Loaded, Notes};
use crate::io::table::Table;
use crate::math::random::Draws;
use crate::model::cost::Objective;
use crate::model::network::Network;
use crate::model::timing::DepartureChoice;
use crate::routing::game::Game;
use crate::scenario::IncidentSection;
use crate::simulation::departures::{Travellers, by_pair};
use crate::simulation::{QueueLoader, driven};
use crate::support::error::{Result, error};
use crate::support::progress::Progress;
use crate::vehicles::{Fleet, Incident, Log, Settings};

/// The departures are those of a scenario with the default seed.
const DRAWS: Draws = Draws { seed: 1, replication: 0 };

/// The day whose equilibrium is wanted.
#[derive(Debug, Clone, Copy)]
pub struct VehicleOptions<'a> {
    /// When the trips depart, and how the links work.
    pub settings: &'a Settings,
    /// Each holds on this day, and may name no days.
    pub incidents: &'a [IncidentSection],
    /// The `trips.csv` of an earlier result, whose routes the solver goes on from.
    pub start: Option<&'a Path>,
}

/// Solves for the dynamic user equilibrium of the game that `load` gives. With the system's
/// objective, it goes on from there to the best routes that it can find.
pub fn dynamic_equilibrium(
    load: impl FnOnce() -> Result<Loaded>,
    objective: Objective,
    target: Target,
    options: VehicleOptions,
    progress: &dyn Progress,
) -> Result<Record> {
    target.check()?;
    options.settings.check().map_err(|(_, error)| error)?;
    solve(
        Summary::reading(load)?,
        (&Analyses::default(), (options.settings, None)),
        (objective, target),
        options,
        progress,
    )
}

/// The incidents of the one day that an equilibrium has.
pub(super) fn incidents_of(
    sections: &[IncidentSection],
    network: &Network,
) -> Result<Vec<Incident>> {
    let mut incidents = Vec::new();
    for section in sections {
        if section.from_day.or(section.to_day).is_some() {
            return Err(error!(
                "an equilibrium has no days, so an incident takes no from_day or to_day"
            ));
        }
        incidents.extend(section.build(network).map_err(|(_, error)| error)?);
    }
    Ok(incidents)
}

/// The same for a game that has been read. `timing` has the settings as they were given, and any
/// choice of departures.
pub(super) fn solve(
    (mut summary, game): (Summary, Game),
    (analyses, timing): (&Analyses, (&Settings, Option<DepartureChoice>)),
    (objective, target): (Objective, Target),
    options: VehicleOptions,
    progress: &dyn Progress,
) -> Result<Record> {
    let (network, everyone) = (game.network(), Population::of_classes(game.demand()));
    let loader = QueueLoader::new(&game, options.settings, &everyone, DRAWS.seed)?;
    let incidents = incidents_of(options.incidents, network)?;
    let classes = QueueLoader::class_costs(&everyone, game.costs());
    let problem = loader.problem(&game, &incidents, &classes, DRAWS);

    let Travellers { mut fleet, pairs, .. } = Travellers::at_free_flow(&game, timing, DRAWS)?;
    if let Some(path) = options.start {
        if !game.demand().classes().is_empty() {
            return Err(error!(Unsupported: "saved trips do not say their class, so a start takes no classes").in_file(path));
        }
        if fleet.chooses_departures() {
            return Err(
                error!(Unsupported: "a start gives only routes, so it takes no [departure_choice]")
                    .in_file(path),
            );
        }
        summary.sources.push(path.into());
        summary.warnings.extend(take_saved_routes(network, path, &mut fleet, &pairs)?);
    }
    let start = if options.start.is_some() { Start::Warm } else { Start::Cold };
    let mut solution = summary.timed("equilibrium", || {
        dynamic::solve(&problem, fleet, start, target, |done| progress.update("equilibrium", done))
    })?;
    let mean_trip_seconds = dynamic::mean_trip_seconds(&solution.fleet, &solution.loading);
    let target = dynamic::accepted(target, loader.roads(), &solution.fleet, mean_trip_seconds);
    summary.check_gap("the equilibrium", solution.relative_gap, target);
    let describe = |solution: &Solution| {
        let size = (game.demand(), network.dummy_links());
        let routes = driven::routes_of(size, (&solution.fleet, &pairs), |_| true);
        (solved(&problem, solution, routes.count()), routes)
    };
    let (mut routes, mut tables) = (None, vec![("loadings", loadings(&solution))]);
    let (selfish, selfish_routes) = describe(&solution);
    summary.equilibrium = selfish;

    if objective == Objective::System {
        let max_shift_s = if timing.1.is_some() { f64::INFINITY } else { 0.0 };
        let limits = optimum::Limits { max_shift_s, ..Default::default() };
        let report = |done| progress.update("optimum", done);
        let planner_costs = QueueLoader::planner_costs(&everyone, game.costs());
        let problem = Problem { classes: &planner_costs, ..problem };
        let best = summary
            .timed("optimum", || optimum::solve(&problem, solution.fleet, limits, report))?;
        solution = best.solution;
        let (mut found, best_routes) = describe(&solution);
        for found in found.iter_mut().flat_map(|found| &mut found.on_vehicles) {
            found.best_found = true;
            found.lower_bound =
                summary.timed("bound", || optimum::lower_bound(&problem, &solution));
        }
        summary.price_of_anarchy = (selfish.zip(found))
            .filter(|(_, found)| found.total_cost > 0.0)
            .map(|(selfish, found)| selfish.total_cost / found.total_cost);
        (summary.optimum, routes) = (found, Some(best_routes));
        tables.push(("externalities", vehicle_tables::externalities(network, &best.externalities)));
    }

    let events = summary.events.insert(vehicle_tables::events(&solution.fleet, &solution.loading));
    summary.converged &= events.unfinished == 0;
    summary.warnings.extend(VehicleTotals::of([&*events]).warnings());
    let log = Log::new(loader.roads(), &solution.fleet, &solution.loading);
    tables.extend([
        ("links", vehicle_tables::links(&game, loader.roads(), &log)),
        ("pairs", pair_costs(&game, &problem, &solution, &pairs)),
    ]);
    let (fleet, loading) = (&solution.fleet.into(), &solution.loading.into());
    tables.extend(vehicle_tables::of_day(network, loader.roads(), (fleet, loading, &log), None));
    tables.extend(tables::unreachable(&game));
    tables.extend(super::results::junctions::signals(network));
    let mut record = Record {
        routes: Some(RouteFlows::new(routes.unwrap_or(selfish_routes), None)),
        report_data: ReportData::of_periods(options.settings).with_incidents(&incidents),
        ..Record::new(summary, tables)
    };
    if !analyses.is_empty() {
        let day = Driven { roads: loader.roads(), fleet, loading, profiles: &solution.profiles };
        analyses.add_to(&mut record, &Assigned::on_vehicles(&game, game.costs(), day, &pairs));
    }
    classes::add_to(&mut record, &game);
    Ok(Record { game: Some(Arc::new(game)), ..record })
}

/// Gives each vehicle the route of the saved one of its pair that left nearest in time. So a saved
/// equilibrium also serves a demand that has changed. Returns the warnings.
fn take_saved_routes(
    network: &Network,
    path: &Path,
    fleet: &mut Fleet,
    pairs: &[u32],
) -> Result<Vec<String>> {
    let (mut notes, mut saved, mut stored) =
        (Notes::default(), FxHashMap::default(), FxHashMap::default());
    let rows = formats::read_trip_rows(path, &mut notes)?;
    for row in &rows {
        let route = row.route(network).and_then(|(ends, links)| {
            Ok((ends, links.ok_or_else(|| error!("a start needs each trip's links or nodes"))?))
        });
        let (ends, links) = route.map_err(|error| error.on_line(row.line).in_file(path))?;
        let route = *stored.entry(links).or_insert_with_key(|links| fleet.add_route(links));
        saved.entry(ends).or_insert_with(Vec::new).push((row.depart_s, route));
    }
    for (_, vehicles) in by_pair(pairs) {
        let links: Vec<_> = fleet.links(fleet.vehicles[vehicles.start].route).collect();
        let Some(mut saved) = saved.remove(&network.follow(&links)?) else { continue };
        saved.sort_by(|a, b| a.0.total_cmp(&b.0));
        for vehicle in &mut fleet.vehicles[vehicles] {
            let next = saved.partition_point(|saved| saved.0 < vehicle.depart_s);
            let distance = |saved: &(f64, u32)| (saved.0 - vehicle.depart_s).abs();
            let around = saved[next.saturating_sub(1)..].iter().take(2);
            let nearest = around.min_by(|a, b| distance(a).total_cmp(&distance(b)));
            vehicle.route = nearest.map_or(vehicle.route, |nearest| nearest.1);
        }
    }
    let unused: usize = saved.values().map(Vec::len).sum();
    if unused == rows.len() {
        return Err(error!("none of its trips is between a pair of the demand").in_file(path));
    }
    notes.warnings.extend((unused > 0).then(|| {
        format!(
            "{}: {unused} of its trips are between pairs that have no vehicle here",
            path.display()
        )
    }));
    notes.warnings.extend(rows.iter().any(|row| row.is_controlled || row.size != 1.0).then(|| {
        format!("{}: only its routes are used; here every vehicle is a selfish car", path.display())
    }));
    Ok(notes.warnings)
}

/// A solution's figures, unless it leaves vehicles on the road.
fn solved(problem: &Problem, solution: &Solution, routes: usize) -> Option<Solved> {
    let Solution { fleet, loading, .. } = solution;
    let total_cost = optimum::total_cost(problem, fleet, loading);
    loading.arrivals.iter().all(|arrival| arrival.is_finite()).then(|| Solved {
        relative_gap: solution.relative_gap,
        beckmann_objective: None,
        total_cost,
        rounds: solution.loadings,
        routes,
        on_vehicles: Some(SolvedOnVehicles {
            loadings: solution.loadings,
            mean_trip_seconds: dynamic::mean_trip_seconds(fleet, loading),
            mean_schedule_cost_seconds: dynamic::mean_schedule_cost_seconds(fleet, loading),
            mean_cost_seconds: total_cost * problem.roads.seconds
                / fleet.vehicles.iter().map(|own| f64::from(own.size)).sum::<f64>(),
            forced: loading.forced,
            best_found: false,
            lower_bound: None,
        }),
    })
}

/// Each pair's vehicles, and their mean cost if they all arrive.
fn pair_costs(game: &Game, problem: &Problem, solution: &Solution, pairs: &[u32]) -> Table {
    let (mut counts, mut sums) =
        (vec![0.0; game.demand().pairs().len()], vec![0.0; game.demand().pairs().len()]);
    let trips = solution.fleet.vehicles.iter().zip(&solution.loading.arrivals);
    for (index, ((vehicle, &arrival), &pair)) in trips.zip(pairs).enumerate() {
        let links = solution.fleet.links(vehicle.route);
        let fixed: f64 = links.map(|link| game.costs().fixed()[link.index()]).sum();
        counts[pair as usize] += 1.0;
        sums[pair as usize] += (arrival - vehicle.depart_s
            + solution.fleet.schedule_cost_s(index, arrival))
            / problem.roads.seconds
            + fixed;
    }
    let means = sums.iter().zip(&counts).map(|(sum, count)| sum / count);
    tables::pairs(game, &counts, |_| 0.0).numbers("cost", means)
}

/// How the equilibrium was approached.
fn loadings(solution: &Solution) -> Table {
    let history = || solution.history.iter();
    Table::default()
        .counts("loading", history().map(|one| one.loading))
        .numbers("relative_gap", history().map(|one| one.relative_gap))
        .numbers("mean_trip_seconds", history().map(|one| one.mean_trip_seconds))
}
