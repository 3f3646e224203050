use crate::behaviour::{Differentiable, Gradient, Rule, Taken};
use crate::math::lanes::Lanes;
use crate::math::simplex::{softmax, softmax_pullback};

/// The log-weight of a share of zero. It gives a share of zero again, but can recover.
const LEAST_LOG_WEIGHT: f64 = -300.0;

/// Mirror descent with the Kullback-Leibler divergence: `x ∝ x exp(-ηℓ)`.
///
/// Its memory is the logarithm of the weights, so a share that underflows is not lost for good.
#[derive(Debug, Clone, Copy)]
pub struct Hedge;

impl Rule for Hedge {
    const MEMORY: usize = 1;

    fn remember(&self, _: usize, share: f64) -> f64 {
        share.ln().max(LEAST_LOG_WEIGHT)
    }

    #[inline(always)]
    fn step(&self, shares: &mut [Lanes], log_weights: &mut [Lanes], losses: &[Lanes], rate: f64) {
        for (log_weight, &loss) in log_weights.iter_mut().zip(losses) {
            *log_weight -= loss * rate;
        }
        softmax(log_weights, shares);
    }
}

impl Differentiable for Hedge {
    fn remember_slope(&self, _: usize, share: f64) -> f64 {
        if share > LEAST_LOG_WEIGHT.exp() { 1.0 / share } else { 0.0 }
    }

    #[inline(always)]
    fn pullback(&self, step: Taken, gradient: Gradient) {
        softmax_pullback(step.after.0, gradient.shares, gradient.memory);
        let rows = gradient.shares.iter_mut().zip(gradient.losses).zip(gradient.memory);
        for ((by_share, by_loss), by_log_weight) in rows {
            *by_share = Lanes::ZERO;
            *by_loss = *by_log_weight * -step.rate;
        }
    }
}
