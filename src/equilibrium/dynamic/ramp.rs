//! The first loadings of a cold start, which carry only part of the fleet.
//!
//! Everyone on their free-flow route would jam the network, and teach little. So the demand is
//! raised step by step. Where roads are wide, a few vehicles stand for platoons of the rest, which
//! makes these loadings several times cheaper.

use crate::vehicles::{Fleet, Roadways};

/// The shares of the demand in the first loadings, of single vehicles and of platoons.
const SINGLE_SHARES: [f64; 6] = [0.25, 0.4, 0.55, 0.7, 0.8, 0.9];
const PLATOON_SHARES: [f64; 5] = [0.5, 0.75, 1.0, 1.0, 1.0];
/// A platoon takes about this long to pass a point on a typical link.
const PLATOON_S: f64 = 5.0;
/// Smaller platoons save too little, and larger ones are too coarse.
const PLATOON_SIZES: [f64; 2] = [4.0, 8.0];
/// A smaller fleet is quick to load as it is.
const LEAST_VEHICLES_FOR_PLATOONS: usize = 50_000;

/// The vehicles that are in a loading.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Part {
    /// The fraction of them that is driven, and what their sizes are multiplied by.
    driven: f64,
    scale: f32,
}

impl Part {
    pub const WHOLE: Self = Self { driven: 1.0, scale: 1.0 };

    /// What the size of the vehicle at this position is multiplied by; 0 if it is left out.
    /// Multiples of the golden ratio spread those that are driven evenly.
    #[inline]
    pub fn scale(self, position: usize) -> f32 {
        let rank = (position as u32).wrapping_mul(0x9E37_79B9);
        if f64::from(rank) < self.driven * 2.0_f64.powi(32) { self.scale } else { 0.0 }
    }
}

/// The parts to load before the whole, of which there are at most `most`.
pub(super) fn parts(roads: &Roadways, fleet: &Fleet, most: usize) -> Vec<Part> {
    let sample = fleet.vehicles.iter().step_by(fleet.vehicles.len() / 1000 + 1);
    let (links, headways) = (sample.flat_map(|vehicle| fleet.links(vehicle.route)))
        .fold((0.0, 0.0), |(links, sum), link| (links + 1.0, sum + roads.headway(link)));
    let platoon = (PLATOON_S * links / headways).min(PLATOON_SIZES[1]);
    let mut parts: Vec<_> =
        if platoon >= PLATOON_SIZES[0] && fleet.vehicles.len() >= LEAST_VEHICLES_FOR_PLATOONS {
            let part = |share: f64| Part { driven: 1.0 / platoon, scale: (share * platoon) as f32 };
            PLATOON_SHARES.map(part).into()
        } else {
            SINGLE_SHARES.map(|driven| Part { driven, scale: 1.0 }).into()
        };
    parts.split_off(parts.len().saturating_sub(most))
}
