//! The Bureau of Public Roads curve.

use super::{DelayFunction, Derivatives, PowerTerm};
use crate::support::error::{Result, error, non_negative};

/// `time * (1 + b * (flow / capacity)^power)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bpr {
    time: f64,
    congestion: PowerTerm,
    capacity: f64,
    b: f64,
    power: f64,
}

impl Bpr {
    /// The Bureau's own `b`.
    pub const USUAL_B: f64 = 0.15;
    /// The Bureau's own power.
    pub const USUAL_POWER: f64 = 4.0;

    /// Capacity may be zero only where the delay does not depend on the flow.
    pub fn new(time: f64, capacity: f64, b: f64, power: f64) -> Result<Self> {
        let time = non_negative("free-flow time", time)?;
        let capacity = non_negative("capacity", capacity)?;
        let coefficient = non_negative("free-flow time times b", time * non_negative("b", b)?)?;
        let congests = non_negative("power", power)? > 0.0 && coefficient > 0.0;
        let congestion = if !congests {
            PowerTerm { coefficient, per_unit: 0.0, power: 0.0 }
        } else if capacity > 0.0 {
            PowerTerm { coefficient, per_unit: 1.0 / capacity, power }
        } else {
            return Err(error!(
                "capacity is zero on a link that congests; give it a capacity, or set b to 0"
            ));
        };
        Ok(Self { time, congestion, capacity, b, power })
    }

    /// The sum of curves of one power, as one curve with the least of their capacities.
    pub(crate) fn in_series(curves: &[Self]) -> Result<Self> {
        let (time, power): (f64, _) =
            (curves.iter().map(|curve| curve.time).sum(), curves[0].power);
        let capacity = curves.iter().map(|curve| curve.capacity).fold(f64::MAX, f64::min);
        let at_capacity: f64 = curves.iter().map(|curve| curve.congestion.at(capacity).value).sum();
        Self::new(time, capacity, if time > 0.0 { at_capacity / time } else { curves[0].b }, power)
    }

    /// The time on an empty road, apart from `b` where the power is zero.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The capacity.
    pub fn capacity(&self) -> f64 {
        self.capacity
    }

    /// The factor `b`.
    pub fn b(&self) -> f64 {
        self.b
    }

    /// The power.
    pub fn power(&self) -> f64 {
        self.power
    }
}

impl DelayFunction for Bpr {
    #[inline]
    fn at(&self, flow: f64) -> Derivatives {
        let congestion = self.congestion.at(flow);
        Derivatives { value: self.time + congestion.value, ..congestion }
    }

    #[inline]
    fn integral(&self, flow: f64) -> f64 {
        self.time * flow + self.congestion.integral(flow)
    }

    fn is_smooth(&self) -> bool {
        self.congestion.is_smooth()
    }

    fn capacity(&self) -> Option<f64> {
        Some(self.capacity).filter(|&capacity| capacity > 0.0)
    }
}
