//! Externalities and an optimum from the measured queueing delays.

use crate::equilibrium::Target;
use crate::equilibrium::dynamic::{self, Problem, Solution};
use crate::model::network::LinkId;
use crate::support::error::Result;
use crate::vehicles::{Fleet, Incident, LinkPeriods, NetworkLoading, Roadways, drive};

pub fn drive_with_externalities(
    roads: &Roadways,
    incidents: &[Incident],
    fleet: &Fleet,
    period_s: f64,
) -> Result<(NetworkLoading, LinkPeriods)> {
    let loading = drive(roads, incidents, fleet)?;
    let mut delays = LinkPeriods::zeros(roads.link_count(), loading.log.periods(), period_s);
    for (cell, value) in delays.values.iter_mut().enumerate() {
        let link = LinkId::new(cell / delays.periods);
        let measured = loading.log.on(link, cell % delays.periods);
        *value = 3.0 * (measured.seconds / measured.entered - roads.free_time(link)).max(0.0);
    }
    Ok((loading, delays))
}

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
