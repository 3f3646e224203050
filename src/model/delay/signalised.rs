//! The delay on an approach to a signal.

use super::{Delay, DelayFunction, Derivatives, Hyperbola};
use crate::support::error::Result;

/// The factor of the overflow term for a fixed-time signal with random arrivals.
const RANDOMNESS: f64 = 0.5;

/// The road's own delay, and the two terms of the Highway Capacity Manual's signal delay:
///
/// ```text
/// uniform  = wait / (1 - flow / saturation)                         (Webster, 1958)
/// overflow = period/4 · (x - 1 + sqrt((x - 1)² + 4 x / capacity))   (Akcelik, 1981)
/// ```
///
/// `wait` is a lone vehicle's mean wait for green, the capacity is the green share of the saturation
/// flow, and `x` is flow over capacity. Past capacity the manual holds the uniform term constant.
/// Here it goes on along its tangent, so that the delay stays convex and its slope has no jump.
#[derive(Debug)]
pub(crate) struct Signalised {
    road: Delay,
    wait: f64,
    saturation: f64,
    capacity: f64,
    overflow: Hyperbola,
}

impl Signalised {
    /// `wait` and `period` are in the unit of the delay, and flows are counted over the period.
    pub fn new(road: Delay, saturation: f64, share: f64, wait: f64, period: f64) -> Result<Self> {
        let capacity = share * saturation;
        let overflow = Hyperbola::akcelik(0.0, capacity, RANDOMNESS.min(capacity / 4.0), period)?;
        Ok(Self { road, wait, saturation, capacity, overflow })
    }

    fn uniform(&self, flow: f64) -> Derivatives {
        let (spare, excess) = (self.saturation - flow.min(self.capacity), flow - self.capacity);
        let value = self.wait * self.saturation / spare;
        let slope = value / spare;
        let curvature = if excess > 0.0 { 0.0 } else { 2.0 * slope / spare };
        Derivatives { value: value + slope * excess.max(0.0), slope, curvature }
    }
}

impl DelayFunction for Signalised {
    fn at(&self, flow: f64) -> Derivatives {
        let terms = [self.road.at(flow), self.uniform(flow), self.overflow.at(flow)];
        let sum = |part: fn(&Derivatives) -> f64| terms.iter().map(part).sum();
        Derivatives {
            value: sum(|term| term.value),
            slope: sum(|term| term.slope),
            curvature: sum(|term| term.curvature),
        }
    }

    fn integral(&self, flow: f64) -> f64 {
        let within = flow.min(self.capacity);
        let below = -self.wait * self.saturation * (-within / self.saturation).ln_1p();
        let above = (flow - within) * (self.uniform(within).value + self.uniform(flow).value) / 2.0;
        self.road.integral(flow) + below + above + self.overflow.integral(flow)
    }

    fn is_smooth(&self) -> bool {
        self.road.is_smooth()
    }

    fn capacity(&self) -> Option<f64> {
        Some(self.capacity)
    }
}
