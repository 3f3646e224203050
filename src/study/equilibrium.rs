//! The `equilibrium` job.

use std::path::Path;
use std::sync::Arc;

use super::analysis::{Analyses, Assigned, classes};
use super::dynamic_equilibrium::{self, VehicleOptions};
use super::results::record::{Record, RouteFlows};
use super::results::summary::{Solved, Summary};
use super::results::{junctions, tables};
use crate::behaviour::Population;
use crate::equilibrium::Target;
use crate::io::formats::Loaded;
use crate::model::cost::Objective;
use crate::routing::game::Game;
use crate::scenario::Scenario;
use crate::simulation::{DayInputs, SteadyLoader};
use crate::support::error::Result;
use crate::support::progress::Progress;

/// Solves for the user equilibrium or the system optimum of the game that `load` gives.
pub fn equilibrium(
    load: impl FnOnce() -> Result<Loaded>,
    objective: Objective,
    target: Target,
    progress: &dyn Progress,
) -> Result<Record> {
    target.check()?;
    Ok(steady(Summary::reading(load)?, &Analyses::default(), objective, target, progress))
}

/// The same for a scenario, on its loader, with its edits, classes, counts and skims. On vehicles,
/// `start` is the `trips.csv` of an earlier result, whose routes the solver goes on from.
pub fn equilibrium_of(
    scenario: &Scenario,
    objective: Objective,
    start: Option<&Path>,
    progress: &dyn Progress,
) -> Result<Record> {
    scenario.check_solvable()?;
    let (mut summary, game) = Summary::reading(|| scenario.load())?;
    summary.warnings.extend(scenario.unused_without_days());
    let analyses = Analyses::new(scenario, &game, &mut summary)?;
    solve(scenario, (summary, game), &analyses, (objective, start), progress)
}

/// The same for a game that has been read.
pub(super) fn solve(
    scenario: &Scenario,
    mut read: (Summary, Game),
    analyses: &Analyses,
    (objective, start): (Objective, Option<&Path>),
    progress: &dyn Progress,
) -> Result<Record> {
    let target = scenario.equilibrium;
    let mut record = match scenario.settings_for(read.1.demand(), &mut read.0.warnings)? {
        None => steady(read, analyses, objective, target, progress),
        Some(settings) => {
            let options =
                VehicleOptions { settings: &settings, incidents: &scenario.incident, start };
            let timing =
                (scenario.vehicle_settings().unwrap_or(&settings), scenario.departure_choice);
            dynamic_equilibrium::solve(
                read,
                (analyses, timing),
                (objective, target),
                options,
                progress,
            )
            .map_err(|error| error.in_file(&scenario.network.path))?
        }
    };
    record.limit_output(&scenario.output);
    Ok(record)
}

fn steady(
    (mut summary, game): (Summary, Game),
    analyses: &Analyses,
    objective: Objective,
    target: Target,
    progress: &dyn Progress,
) -> Record {
    let stage = if objective == Objective::System { "optimum" } else { "equilibrium" };
    let (populations, inputs) = (Population::of_classes(game.demand()), DayInputs::of(&game));
    let mut solution = summary.timed("equilibrium", || {
        let start = game.all_or_nothing(&game.costs().free_flow());
        SteadyLoader::solve_for(objective, (&game, &populations, &inputs), start, target, progress)
    });
    summary.check_gap(&format!("the {stage}"), solution.relative_gap, target);
    let section = if objective == Objective::System {
        &mut summary.optimum
    } else {
        &mut summary.equilibrium
    };
    *section = Some(Solved::new(&solution, game.costs()));

    let routes = match solution.classes.len() {
        1 => solution.classes.swap_remove(0).routes,
        _ => {
            let mut routes = solution.routes().into_owned();
            routes.drop_unused();
            routes
        }
    };
    let (flows, costs) = (&solution.link_flows[..], game.costs().at(&solution.link_flows));
    let links = tables::links(&game, flows, None, &costs).with_roads(game.network());
    let mut tables = vec![
        ("links", tables::with_steady_load(links, game.network(), game.costs())),
        (
            "pairs",
            tables::pairs(&game, &inputs.trips, |_| 0.0).numbers("cost", routes.mean_costs(&costs)),
        ),
    ];
    tables.extend(tables::unreachable(&game));
    tables.extend(junctions::signals(game.network()));
    let mut record = Record::new(summary, tables);
    let trips = (!game.demand().classes().is_empty()).then_some(&inputs.trips[..]);
    analyses.add_to(&mut record, &Assigned::steady(&game, game.costs(), (&routes, flows), trips));
    record.routes = Some(RouteFlows::new(routes, None));
    classes::add_to(&mut record, &game);
    Record { game: Some(Arc::new(game)), ..record }
}
