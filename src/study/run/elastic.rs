//! What elastic demand does to a run's settled saving.

use super::replication::{Replication, Replications};
use crate::math::vector::mean;
use crate::simulation::{NewTrips, World};
use crate::study::results::summary::{ElasticScore, Summary};

/// The trips count as balanced within this part of them.
const BALANCED: f64 = 0.005;

/// Adds to the summary's score, and warns if the trips did not come to rest.
pub fn describe(summary: &mut Summary, world: &World, runs: &Replications) {
    let of_arm = |runs: &[Replication]| -> Vec<NewTrips> {
        runs.iter().flat_map(|run| &run.settled).filter_map(|settled| settled.new_trips).collect()
    };
    let arms = [of_arm(&runs.with), of_arm(runs.baselines())];
    let imbalance = arms.iter().flatten().map(|own| own.imbalance).fold(0.0, f64::max);
    if imbalance > BALANCED {
        summary.converged = false;
        summary.warnings.push(format!(
            "the trips did not settle: they are {:.1}% off those that their costs call for",
            100.0 * imbalance
        ));
    }
    let (Some(score), Some(elasticity)) = (&mut summary.control, world.game.demand().elasticity())
    else {
        return;
    };
    let change = |figure: fn(&NewTrips) -> f64| {
        let [with, without] =
            arms.each_ref().map(|arm| mean(&Vec::from_iter(arm.iter().map(figure))));
        with - without
    };
    let cars: f64 = world.on(world.days).volumes.iter().sum();
    let fixed = -change(|own| own.fixed_cost) / cars;
    score.elastic = score.cost_saved_settled.map(|saved| ElasticScore {
        elasticity: elasticity.size(),
        new_trips: change(|own| own.cars),
        new_trips_benefit: change(|own| own.benefit),
        cost_saved_fixed_trips: fixed,
        taken_back: (fixed * cars > 1e-7 * world.on(world.days).equilibrium_cost)
            .then(|| 1.0 - saved.mean / fixed),
    });
}
