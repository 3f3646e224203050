use crate::behaviour::{Differentiable, Gradient, Rule, Taken};
use crate::math::lanes::Lanes;
use crate::math::simplex::{project, project_pullback};

/// Mirror descent with the squared distance: the shares nearest to `x - ηℓ`.
#[derive(Debug, Clone, Copy)]
pub struct Euclidean;

impl Rule for Euclidean {
    #[inline(always)]
    fn step(&self, shares: &mut [Lanes], _: &mut [Lanes], losses: &[Lanes], rate: f64) {
        // Measuring from the least loss keeps the shares' digits when losses are large.
        let least = Lanes::least(losses);
        for (share, &loss) in shares.iter_mut().zip(losses) {
            *share -= (loss - least) * rate;
        }
        project(shares);
    }

    fn divergence(&self, target: f64, share: f64) -> f64 {
        0.5 * (target - share).powi(2)
    }
}

impl Differentiable for Euclidean {
    #[inline(always)]
    fn pullback(&self, step: Taken, gradient: Gradient) {
        project_pullback(step.after.0, gradient.shares);
        for (by_loss, &by_share) in gradient.losses.iter_mut().zip(&*gradient.shares) {
            *by_loss = by_share * -step.rate;
        }
    }
}
