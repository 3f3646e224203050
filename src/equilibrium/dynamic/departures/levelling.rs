//! Gives each bottleneck's queue the length at which all times of passing it cost the same.
//!
//! While a queue lasts, its vehicles pass the bottleneck at times that their order alone decides.
//! If some of them all leave a second later, they queue a second less and arrive as before. So a
//! shift by their excess cost, less its mean over the bottleneck, is a step of Newton's method.

use rustc_hash::FxHashMap;

use super::Offer;
use crate::equilibrium::dynamic::waits::Wait;
use crate::math::floor;
use crate::vehicles::Roadways;

/// The excess is averaged around times of passing that are this far apart.
const BIN_S: f64 = 15.0;
/// The part of the step that is taken.
const STEP: f64 = 0.7;
/// A short wait may be no lasting queue, so a step lengthens it by at most this many times.
const MOST_GROWTH: f64 = 3.0;
/// Those with the least excess show best what is wrong with the queue itself, so each counts by the
/// inverse square of its excess plus this.
const SMALL_EXCESS_S: f64 = 10.0;

/// The excess cost of those who pass a vehicle's bottleneck when it does, and at any time.
#[derive(Clone, Copy, Default)]
pub struct Shared {
    pub excess_s: f64,
    level_s: f64,
}

impl Shared {
    /// How much later a vehicle that queues for so long should leave.
    pub fn shift_s(&self, wait_s: f64) -> f64 {
        STEP * (self.excess_s - self.level_s).clamp(-MOST_GROWTH * wait_s, wait_s)
    }
}

/// Per offer. It is zero for a vehicle that did not queue.
pub fn shared_excess(offers: &[Offer], waits: &[Wait], roads: &Roadways) -> Vec<Shared> {
    // The bins either side of a vehicle's passing, each with its part of the vehicle.
    let bins = |offer: &Offer| {
        let (link, entry_s) = waits[offer.vehicle].bottleneck?;
        let bin = floor(entry_s / BIN_S);
        let beyond = entry_s / BIN_S - bin as f64;
        Some([((link, bin), 1.0 - beyond), ((link, bin + 1), beyond)])
    };
    let mut sums = FxHashMap::<_, [f64; 2]>::default();
    for offer in offers {
        let weight = (offer.excess_s() + SMALL_EXCESS_S).powi(-2);
        for (key, part) in bins(offer).into_iter().flatten() {
            let [total, excess] = sums.entry(key).or_default();
            *total += part * weight;
            *excess += part * weight * (offer.excess_s() + offer.unmeasured_s);
        }
    }
    let mut by_link = vec![[0.0; 2]; roads.link_count()];
    let smoothed = |offer: &Offer| {
        let around = bins(offer)?;
        let mean =
            |(key, part): &(_, f64)| part * sums[key][1] / sums[key][0].max(f64::MIN_POSITIVE);
        let (link, excess_s) = (around[0].0.0.index(), around.iter().map(mean).sum::<f64>());
        by_link[link] = [by_link[link][0] + 1.0, by_link[link][1] + excess_s];
        Some((link, excess_s))
    };
    let smoothed: Vec<_> = offers.iter().map(smoothed).collect();
    let shared = |(link, excess_s): (usize, f64)| Shared {
        excess_s,
        level_s: by_link[link][1] / by_link[link][0],
    };
    smoothed.into_iter().map(|own| own.map(shared).unwrap_or_default()).collect()
}
