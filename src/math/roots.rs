//! Finds where a function of one number is zero.

use argmin::core::{CostFunction, Error, Executor};
use argmin::solver::brent::BrentRoot;

struct Function<F>(F);

impl<F: Fn(f64) -> f64> CostFunction for Function<F> {
    type Param = f64;
    type Output = f64;

    fn cost(&self, argument: &f64) -> Result<f64, Error> {
        Ok(self.0(*argument))
    }
}

/// Where a function is zero, if it changes sign between the two ends.
pub fn root(function: impl Fn(f64) -> f64, low: f64, high: f64) -> Option<f64> {
    let executor = Executor::new(Function(function), BrentRoot::new(low, high, 1e-14));
    executor.configure(|state| state.max_iters(200)).run().ok()?.state.param
}
