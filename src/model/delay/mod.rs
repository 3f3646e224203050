//! How a link's travel time grows with its flow.

mod bpr;
mod hyperbola;
mod polynomial;
mod signalised;

use std::fmt::Debug;
use std::sync::Arc;

pub use bpr::Bpr;
pub use hyperbola::Hyperbola;
pub use polynomial::Polynomial;
pub(crate) use signalised::Signalised;

use crate::support::error::Result;

/// A function's value and first two derivatives at one flow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Derivatives {
    /// The value.
    pub value: f64,
    /// The first derivative.
    pub slope: f64,
    /// The second derivative.
    pub curvature: f64,
}

/// A travel time that is never negative and never falls as flow grows.
pub trait DelayFunction: Debug + Send + Sync {
    /// The delay and its derivatives at a flow of zero or more. All three are finite.
    fn at(&self, flow: f64) -> Derivatives;

    /// The integral of the delay from zero to `flow`.
    fn integral(&self, flow: f64) -> f64;

    /// Whether the true slope is finite at every flow, as optimal control needs it to be.
    fn is_smooth(&self) -> bool {
        true
    }

    /// The flow that the road is built for, if the function has such a thing.
    fn capacity(&self) -> Option<f64> {
        None
    }
}

/// Any delay function. The built-in ones are called directly, which is faster.
#[derive(Debug, Clone)]
pub enum Delay {
    /// The Bureau of Public Roads curve.
    Bpr(Bpr),
    /// A sum of powers of the flow.
    Polynomial(Polynomial),
    /// The conical or the Akcelik curve.
    Hyperbola(Hyperbola),
    /// A function of your own.
    Custom(Arc<dyn DelayFunction>),
}

impl Delay {
    /// Wraps a function of your own.
    pub fn custom(function: impl DelayFunction + 'static) -> Self {
        Self::Custom(Arc::new(function))
    }

    /// Multiplies the flow at which each delay is reached.
    pub(crate) fn scale_capacity(&mut self, factor: f64) -> Result<()> {
        *self = match &*self {
            Self::Bpr(own) => {
                Self::Bpr(Bpr::new(own.time(), factor * own.capacity(), own.b(), own.power())?)
            }
            other => Self::custom(Resized { delay: other.clone(), factor }),
        };
        Ok(())
    }

    /// The same function as a BPR curve, if it is one.
    pub fn as_bpr(&self) -> Option<Bpr> {
        match self {
            Self::Bpr(curve) => Some(*curve),
            Self::Polynomial(polynomial) => polynomial.as_bpr(),
            Self::Hyperbola(_) | Self::Custom(_) => None,
        }
    }
}

macro_rules! delegate {
    ($delay:expr, $($call:tt)*) => {
        match $delay {
            Delay::Bpr(function) => function.$($call)*,
            Delay::Polynomial(function) => function.$($call)*,
            Delay::Hyperbola(function) => function.$($call)*,
            Delay::Custom(function) => function.$($call)*,
        }
    };
}

impl DelayFunction for Delay {
    #[inline]
    fn at(&self, flow: f64) -> Derivatives {
        delegate!(self, at(flow))
    }

    #[inline]
    fn integral(&self, flow: f64) -> f64 {
        delegate!(self, integral(flow))
    }

    fn is_smooth(&self) -> bool {
        delegate!(self, is_smooth())
    }

    fn capacity(&self) -> Option<f64> {
        match self {
            Self::Bpr(curve) => DelayFunction::capacity(curve),
            Self::Polynomial(_) => None,
            Self::Hyperbola(curve) => curve.capacity(),
            Self::Custom(function) => function.capacity(),
        }
    }
}

/// A delay on a road whose capacity is multiplied by `factor`.
#[derive(Debug)]
pub(crate) struct Resized {
    pub delay: Delay,
    pub factor: f64,
}

impl DelayFunction for Resized {
    fn at(&self, flow: f64) -> Derivatives {
        let Derivatives { value, slope, curvature } = self.delay.at(flow / self.factor);
        Derivatives {
            value,
            slope: slope / self.factor,
            curvature: curvature / self.factor.powi(2),
        }
    }

    fn integral(&self, flow: f64) -> f64 {
        self.factor * self.delay.integral(flow / self.factor)
    }

    fn is_smooth(&self) -> bool {
        self.delay.is_smooth()
    }

    fn capacity(&self) -> Option<f64> {
        self.delay.capacity().map(|capacity| self.factor * capacity)
    }
}

/// `coefficient * (flow / unit)^power`, the term that BPR and polynomial delays are made of.
#[derive(Debug, Clone, Copy, PartialEq)]
struct PowerTerm {
    coefficient: f64,
    per_unit: f64,
    power: f64,
}

impl DelayFunction for PowerTerm {
    #[inline]
    fn at(&self, flow: f64) -> Derivatives {
        // A power below 2 has an infinite derivative at zero, so derivatives are taken just above.
        const LEAST_RATIO: f64 = 1e-30;
        let Self { coefficient, per_unit, power } = *self;
        if power == 0.0 {
            return Derivatives { value: coefficient, ..Derivatives::default() };
        }
        let ratio = (flow * per_unit).max(LEAST_RATIO);
        let (value, slope, curvature);
        if power == 4.0 {
            let scaled_square = coefficient * ratio * ratio;
            value = scaled_square * ratio * ratio;
            slope = 4.0 * scaled_square * ratio * per_unit;
            curvature = 12.0 * scaled_square * per_unit * per_unit;
        } else {
            let per_flow = per_unit / ratio;
            value = coefficient * if power == 1.0 { ratio } else { ratio.powf(power) };
            slope = power * value * per_flow;
            curvature = (power - 1.0) * slope * per_flow;
        }
        Derivatives { value: if flow > 0.0 { value } else { 0.0 }, slope, curvature }
    }

    #[inline]
    fn integral(&self, flow: f64) -> f64 {
        self.at(flow).value * flow / (self.power + 1.0)
    }

    fn is_smooth(&self) -> bool {
        self.power == 0.0 || self.power >= 1.0 || self.coefficient == 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn examples() -> Vec<Delay> {
        let bpr = |power| Delay::Bpr(Bpr::new(3.0, 2.0, 0.15, power).unwrap());
        let mut delays = [0.0, 0.5, 1.0, 1.5, 4.0, 4.734].map(bpr).to_vec();
        delays.push(Delay::Polynomial("0.25 + 2x + 0.1x^3".parse().unwrap()));
        delays.push(Delay::Hyperbola(Hyperbola::conical(3.0, 2.0, 4.0).unwrap()));
        delays.push(Delay::custom(Resized { delay: bpr(4.0), factor: 0.4 }));
        delays.push(Delay::custom(Signalised::new(bpr(4.0), 6.0, 0.4, 0.2, 60.0).unwrap()));
        for j in [0.01, 1.0, 3.0] {
            delays.push(Delay::Hyperbola(Hyperbola::akcelik(3.0, 2.0, j, 60.0).unwrap()));
        }
        delays
    }

    #[test]
    fn derivatives_and_integrals_match_finite_differences() {
        for delay in examples() {
            assert_eq!(delay.integral(0.0), 0.0);
            for flow in [0.3, 1.9, 2.0, 5.0] {
                let rate = |f: &dyn Fn(f64) -> f64| (f(flow + 1e-5) - f(flow - 1e-5)) / 2e-5;
                let Derivatives { value, slope, curvature } = delay.at(flow);
                for (exact, estimate) in [
                    (value, rate(&|x| delay.integral(x))),
                    (slope, rate(&|x| delay.at(x).value)),
                    (curvature, rate(&|x| delay.at(x).slope)),
                ] {
                    assert!((exact - estimate).abs() < 1e-6 * (1.0 + exact.abs()), "{delay:?}");
                }
            }
        }
    }

    #[test]
    fn derivatives_are_finite_on_an_empty_link() {
        for delay in examples() {
            let Derivatives { value, slope, curvature } = delay.at(0.0);
            assert!((value + slope + curvature).is_finite(), "{delay:?}");
        }
    }

    #[test]
    fn values_match_the_published_formulas() {
        let close = |a: f64, b: f64| assert!((a - b).abs() < 1e-12, "{a} is not {b}");
        close(Bpr::new(10.0, 100.0, 0.15, 4.0).unwrap().at(200.0).value, 34.0);
        close(Bpr::new(10.0, 0.0, 0.5, 0.0).unwrap().at(0.0).value, 15.0);

        // The conical curve doubles at capacity, where its slope is alpha.
        let conical = Hyperbola::conical(10.0, 100.0, 4.0).unwrap();
        close(conical.at(0.0).value, 10.0);
        close(conical.at(100.0).value, 20.0);
        close(conical.at(100.0).slope, 0.4);

        let akcelik = Hyperbola::akcelik(2.0, 1800.0, 0.4, 60.0).unwrap();
        let root = (0.2_f64.powi(2) + 8.0 * 0.4 * 1.2 / 1800.0).sqrt();
        close(akcelik.at(0.0).value, 2.0);
        close(akcelik.at(2160.0).value, 2.0 + 15.0 * (0.2 + root));
    }
}
