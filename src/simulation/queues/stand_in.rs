//! Externalities and an optimum from the measured queueing delays.

use crate::equilibrium::Target;
use crate::equilibrium::dynamic::{self, Problem, Solution};
use crate::support::error::Result;
use crate::vehicles::{LinkPeriods, drive_with_externalities};

pub fn optimum(
    problem: &Problem,
    equilibrium: &Solution,
) -> Result<(Solution, LinkPeriods, Option<f64>)> {
    let tolls = drive_with_externalities(
        problem.roads,
        problem.incidents,
        &equilibrium.fleet,
        problem.roads.settings.period_s,
    )?
    .1;
    let (tolled, target) =
        (Problem { tolls: Some(&tolls), ..*problem }, Target { gap: 0.0, max_rounds: 3 });
    let found =
        dynamic::solve(&tolled, equilibrium.fleet.clone(), dynamic::Start::Warm, target, |_| {})?;
    let mean = |solution: &Solution| dynamic::mean_trip_seconds(&solution.fleet, &solution.loading);
    Ok((if mean(&found) < mean(equilibrium) { found } else { equilibrium.clone() }, tolls, None))
}
