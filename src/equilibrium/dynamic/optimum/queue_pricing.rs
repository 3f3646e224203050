//! Turns the queues of an equilibrium with departure choice into tolls.
//!
//! If everyone waits at home for as long as they would have queued, they pass the bottleneck when
//! they did before, and nobody queues. A toll equal to that wait keeps them there (Vickrey, 1969).
//! On one bottleneck this is the optimum. On a network, where trips meet several, it is a start.

use crate::equilibrium::dynamic::Problem;
use crate::equilibrium::dynamic::waits::waits;
use crate::vehicles::{Fleet, LinkPeriods, NetworkLoading};

/// Delays each departure by the vehicle's wait in a loading, and returns the tolls, in seconds.
pub(super) fn wait_at_home(
    problem: &Problem,
    fleet: &mut Fleet,
    loading: &NetworkLoading,
) -> LinkPeriods {
    let waits = waits(problem.roads, fleet, loading);
    let last_s = waits.iter().filter_map(|wait| wait.bottleneck).map(|at| at.1).fold(0.0, f64::max);
    let span = [fleet.start_s(), last_s];
    let mut tolls =
        LinkPeriods::covering(problem.roads.link_count(), span, problem.toll_period_s(fleet));
    let mut counts = vec![0.0; tolls.values.len()];
    for (vehicle, wait) in fleet.vehicles.iter_mut().zip(waits) {
        if let Some(cell) = wait.bottleneck.and_then(|(link, entry_s)| tolls.cell(link, entry_s)) {
            counts[cell] += 1.0;
            tolls.values[cell] += (wait.total_s - tolls.values[cell]) / counts[cell];
        }
        vehicle.depart_s += wait.total_s;
    }
    tolls
}
