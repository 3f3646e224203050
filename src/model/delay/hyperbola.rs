//! The conical and Akcelik curves. Both are hyperbolas: flat below capacity, linear above it.

use super::{DelayFunction, Derivatives};
use crate::support::error::{Result, error, non_negative, positive};

/// `time + scale * (h(flow / capacity + shift) - h(shift))`, with `h(u) = u + sqrt(u² + spread)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hyperbola {
    time: f64,
    capacity: f64,
    scale: f64,
    shift: f64,
    spread: f64,
}

impl Hyperbola {
    /// Spiess's `time * (2 + sqrt(α²(1-v)² + β²) - α(1-v) - β)`, where `v` is flow over capacity
    /// and `β = (2α-1) / (2α-2)`.
    pub fn conical(time: f64, capacity: f64, alpha: f64) -> Result<Self> {
        if non_negative("alpha", alpha)? <= 1.0 {
            return Err(error!("alpha must be above 1, but is {alpha}"));
        }
        let beta = (2.0 * alpha - 1.0) / (2.0 * alpha - 2.0);
        Ok(Self {
            time: non_negative("free-flow time", time)?,
            capacity: positive("capacity", capacity)?,
            scale: time * alpha,
            shift: -1.0,
            spread: (beta / alpha).powi(2),
        })
    }

    /// Akcelik's `time + period/4 * (v - 1 + sqrt((v-1)² + 8 j v / capacity))`, where `v` is flow
    /// over capacity. Both count vehicles per period, and `period` is in the unit of `time`.
    pub fn akcelik(time: f64, capacity: f64, j: f64, period: f64) -> Result<Self> {
        let bend = 4.0 * positive("j", j)? / positive("capacity", capacity)?;
        Ok(Self {
            time: non_negative("free-flow time", time)?,
            capacity,
            scale: positive("period", period)? / 4.0,
            shift: bend - 1.0,
            spread: bend * (2.0 - bend),
        })
    }

    /// `h(u)` and its square root, in a form that does not cancel for negative `u`.
    fn branch(&self, u: f64) -> (f64, f64) {
        let root = (u * u + self.spread).sqrt();
        (if u < 0.0 { self.spread / (root - u) } else { u + root }, root)
    }
}

impl DelayFunction for Hyperbola {
    fn at(&self, flow: f64) -> Derivatives {
        let (height, root) = self.branch(flow / self.capacity + self.shift);
        Derivatives {
            value: self.time + self.scale * (height - self.branch(self.shift).0),
            slope: self.scale * height / root / self.capacity,
            curvature: self.scale * self.spread / root.powi(3) / self.capacity.powi(2),
        }
    }

    fn capacity(&self) -> Option<f64> {
        Some(self.capacity)
    }

    fn integral(&self, flow: f64) -> f64 {
        let antiderivative = |u: f64| {
            let height = self.branch(u).0;
            0.5 * (u * height + self.spread * height.ln())
        };
        let area = antiderivative(flow / self.capacity + self.shift) - antiderivative(self.shift);
        let empty_height = self.branch(self.shift).0;
        self.time * flow + self.scale * (self.capacity * area - empty_height * flow)
    }
}
