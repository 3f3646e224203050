//! The `equilibrium` job.

use std::sync::Arc;

use super::results::record::{Record, RouteFlows};
use super::results::summary::{Solved, Summary, timed};
use super::results::tables;
use crate::equilibrium::{Target, solve};
use crate::io::formats::Loaded;
use crate::model::cost::Objective;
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
    let (loaded, read_seconds) = timed(load);
    let (mut summary, game) = loaded.map(|loaded| (Summary::of(&loaded), loaded.game))?;
    summary.seconds.insert("read".into(), read_seconds);
    let stage = if objective == Objective::System { "optimum" } else { "equilibrium" };
    let mut solution = summary.timed("equilibrium", || {
        solve(&game, objective, target, |done| progress.update(stage, done))
    });
    summary.check_gap(&format!("the {stage}"), solution.relative_gap, target);
    let section = if objective == Objective::System {
        &mut summary.optimum
    } else {
        &mut summary.equilibrium
    };
    *section = Some(Solved::new(&solution, game.costs()));

    let (routes, costs) =
        (solution.classes.swap_remove(0).routes, game.costs().at(&solution.link_flows));
    let mut tables = vec![
        (
            "links",
            tables::links(&game, &solution.link_flows, None, &costs).with_roads(game.network()),
        ),
        (
            "pairs",
            tables::pairs(&game, &game.demand().trips(), |_| 0.0)
                .numbers("cost", routes.mean_costs(&costs)),
        ),
    ];
    tables.extend(tables::unreachable(&game));
    Ok(Record {
        game: Some(Arc::new(game)),
        routes: Some(RouteFlows::new(routes, None)),
        ..Record::new(summary, tables)
    })
}
