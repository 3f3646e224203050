//! A record's results by class of vehicle, from its routes and its table of pairs.

use crate::io::table::Table;
use crate::math::vector::{dot, sum_of};
use crate::routing::game::Game;
use crate::study::results::record::Record;
use crate::study::results::summary::ClassResults;

/// Adds each class's figures to the summary, and its vehicles to the table of links.
pub fn add_to(record: &mut Record, game: &Game) {
    let (Some(routes), Some(pairs)) = (&record.routes, record.table("pairs")) else { return };
    let links = || game.network().graph().edge_weights();
    let (mut results, mut columns) = (Vec::new(), Table::default());
    for (class, own) in game.demand().classes() {
        let blocks = routes.all.blocks.iter().filter(|block| own.contains(&block.pairs().start));
        let cars = sum_of(blocks.map(|block| block.load(block.routes.iter().copied())));
        let mut flows: Vec<_> = cars.iter().map(|cars| cars / class.vehicle_size).collect();
        flows.resize(game.network().link_count(), 0.0);
        let column = |name: &str| pairs.get(name).map(|values| &values[own.clone()]);
        let trips = column("vehicles").or(column("demand")).unwrap_or_default();
        let mean = |costs: &[f64]| {
            let travelling = trips.iter().zip(costs).filter(|(trips, _)| **trips > 0.0);
            let total: f64 = travelling.map(|(trips, cost)| trips * cost).sum();
            Some(total / trips.iter().sum::<f64>()).filter(|mean| mean.is_finite())
        };
        let mut tolls: Vec<_> = links().map(|link| link.toll).collect();
        class.add_tolls(&mut tolls, 1.0);
        results.push(ClassResults {
            name: class.name.clone(),
            trips: trips.iter().sum(),
            controlled_trips: column("controlled_demand").unwrap_or_default().iter().sum(),
            mean_cost: column("cost").or(column("cost_after")).and_then(mean),
            mean_cost_before: column("cost_before")
                .filter(|_| record.summary.control.is_some())
                .and_then(mean),
            distance: dot(&flows, &Vec::from_iter(links().map(|link| link.length))),
            tolls: dot(&flows, &tolls),
        });
        columns = columns.numbers(&format!("flow_{}", class.name), flows);
    }
    record.summary.classes = results;
    record.extend_table("links", columns);
}
