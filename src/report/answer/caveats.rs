//! What a reader must know of the inputs before believing any figure.

use crate::report::words::{Text, amount, bold, percent, text};
use crate::study::Summary;

pub fn caveats(summary: &Summary) -> impl Iterator<Item = Text> {
    let network = summary.network.as_ref();
    let defaulted = network.map(|network| network.defaulted.capacities).filter(|&part| part > 0.0);
    let unreachable = summary.trips.map(|trips| trips.unreachable).filter(|&trips| trips > 0.0);
    let standing = [
        summary.synthetic_demand.then(|| {
            text![
                bold("The demand is synthetic."),
                " The trips are made up, so these figures illustrate a method and do not describe real traffic.",
            ]
        }),
        defaulted.map(|part| {
            text![
                bold("Capacities are defaults"),
                format!(" for the class of road, not measurements, on {} of the network's length.", percent(part)),
            ]
        }),
        (!summary.converged).then(|| text![bold("The gap that was asked for was not reached,"), " so the figures are approximate."]),
        unreachable.map(|trips| format!("{} trips have no route and are left out.", amount(trips)).into()),
        network
            .filter(|network| network.toll_factor > 0.0 || network.distance_factor > 0.0)
            .map(|_| "Costs include tolls and distance, counted as time.".into()),
        network
            .filter(|network| network.time_unit.is_none())
            .map(|_| "The network names no unit of time, so costs are in its own units.".into()),
    ];
    // The first caveat says this already.
    let warnings =
        summary.warnings.iter().filter(|warning| !warning.contains("demand is synthetic"));
    standing.into_iter().flatten().chain(warnings.map(|warning| format!("{warning}.").into()))
}
