//! The Bureau of Public Roads curve.

use super::{DelayFunction, Derivatives, PowerTerm};
use crate::error::{Result, error, non_negative};

/// `time * (1 + b * (flow / capacity)^power)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bpr {
    time: f64,
    congestion: PowerTerm,
}

impl Bpr {
    /// Capacity may be zero only where the delay does not depend on the flow.
    pub fn new(time: f64, capacity: f64, b: f64, power: f64) -> Result<Self> {
        let time = non_negative("free-flow time", time)?;
        let capacity = non_negative("capacity", capacity)?;
        let coefficient = time * non_negative("b", b)?;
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
        Ok(Self { time, congestion })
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
}
