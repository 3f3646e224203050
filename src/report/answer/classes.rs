//! A row for each class of vehicles.

use crate::report::words::{CostUnits, Listing, amount, column, percent};
use crate::study::summary::ClassResults;

pub fn listing(classes: &[ClassResults], units: CostUnits) -> Listing {
    let cost = move |cost: Option<f64>| Some(units.trip.number(cost?));
    let columns = vec![
        column("class", |own: &ClassResults| Some(own.name.clone())),
        column("trips", |own: &ClassResults| Some(amount(own.trips))),
        column("routed", |own: &ClassResults| {
            (own.controlled_trips > 0.0).then(|| percent(own.controlled_trips / own.trips))
        }),
        column(format!("without control, {}", units.trip.name), move |own: &ClassResults| {
            cost(own.mean_cost_before)
        }),
        column(format!("a trip, {}", units.trip.name), move |own: &ClassResults| {
            cost(own.mean_cost)
        }),
        column("distance", |own: &ClassResults| (own.distance > 0.0).then(|| amount(own.distance))),
        column("tolls", |own: &ClassResults| (own.tolls > 0.0).then(|| amount(own.tolls))),
    ];
    Listing::new(classes, columns)
}
