//! Spends a budget of recruits on those who are worth most.
//!
//! The line between them and the rest is a ramp, not a step, so that equals are treated alike.

use crate::math::roots::root;
use crate::math::vector::{add_scaled, dot};
use crate::simulation::World;

/// The ramp reaches this part of the price to either side of it.
const WIDTH: f64 = 0.5;
/// What a pair is worth if the optimum splits it as the equilibrium does.
const LEAST_WORTH: f64 = 1e-4;

/// The part of some trips that is recruited, given what one is worth and its price.
pub fn ramp(worth: f64, price: f64) -> f64 {
    if price > 0.0 { (0.5 + (worth - price) / (2.0 * WIDTH * price)).clamp(0.0, 1.0) } else { 1.0 }
}

/// The integral of [`ramp`] over the worth: what is left after the price, if that is anything.
pub fn hinge(worth: f64, price: f64) -> f64 {
    match ramp(worth, price) {
        1.0 => worth - price,
        part => WIDTH * price * part * part,
    }
}

/// Raises some shares until they make up `share` of the trips. The pairs that the optimum splits
/// least like the equilibrium go first, as they do most good while the others are still learning.
pub fn top_up(world: &World, shares: &[f64], ceiling: f64, share: f64) -> Vec<f64> {
    let trips = &world.on(1).trips;
    let budget = share * trips.iter().sum::<f64>();
    let mut worths = vec![LEAST_WORTH; trips.len()];
    for conditions in world.timeline.phases().iter().map(|phase| &phase.conditions) {
        let mut moves = conditions.optimum.routes().into_owned().carrying(0.0, |_| 1.0);
        moves.absorb(&conditions.equilibrium.routes().into_owned().carrying(0.0, |_| 1.0), -1.0);
        let by_pair = moves.blocks.iter().flat_map(|block| block.by_pair());
        let moved: Vec<f64> =
            by_pair.map(|routes| routes.iter().map(|route| route.flow.abs()).sum()).collect();
        add_scaled(&mut worths, 1.0, &moved);
    }
    let raised = |log_price: f64| {
        let price = log_price.exp();
        let raise = |(own, &worth): (&f64, &f64)| own + (ceiling - own) * ramp(worth, price);
        shares.iter().zip(&worths).map(raise).map(|own| own.min(ceiling)).collect::<Vec<_>>()
    };
    let [least, most] = [(0.5 * LEAST_WORTH).ln(), 30.0];
    // There is no price if the shares spend the budget already, or if it is all that the ceiling allows.
    let end =
        if dot(shares, trips) >= (1.0 - 1e-12) * budget { return raised(most) } else { least };
    raised(root(|log_price| dot(&raised(log_price), trips) - budget, least, most).unwrap_or(end))
}
