use crate::behaviour::rule::relative_entropy;
use crate::behaviour::{Differentiable, Gradient, Rule, Taken};
use crate::math::lanes::Lanes;

/// Mirror descent with the divergence `Σ (x' + ε) ln((x' + ε) / (x + ε))`, which is bounded.
/// Unlike Hedge, it can empty a route and take it up again.
#[derive(Debug, Clone, Copy)]
pub struct EpsilonEntropy {
    /// The offset `ε`, above zero.
    pub epsilon: f64,
}

impl Rule for EpsilonEntropy {
    /// The new shares are `max(0, ν w - ε)`, with weights `w = (x + ε) exp(-ηℓ)`.
    #[inline(always)]
    fn step(&self, shares: &mut [Lanes], _: &mut [Lanes], losses: &[Lanes], rate: f64) {
        let least = Lanes::least(losses);
        let mut top = Lanes::ZERO;
        for (weight, &loss) in shares.iter_mut().zip(losses) {
            *weight = (*weight + self.epsilon) * ((least - loss) * rate).exp_of_non_positive();
            top = top.max(*weight);
        }
        // Newton's method on ν. It falls, and is exact once the support is.
        let mut scale = Lanes::splat(1.0 + self.epsilon) / top;
        for _ in 0..shares.len() {
            let (mut total, mut count) = (Lanes::ZERO, Lanes::ZERO);
            for &weight in &*shares {
                total += weight.where_positive(weight * scale - self.epsilon);
                count += Lanes::ONE.where_positive(weight * scale - self.epsilon);
            }
            let next = (count * self.epsilon + 1.0) / total;
            if std::mem::replace(&mut scale, next) == next {
                break;
            }
        }
        for share in shares {
            *share = (*share * scale - self.epsilon).max(Lanes::ZERO);
        }
    }

    fn divergence(&self, target: f64, share: f64) -> f64 {
        relative_entropy(target + self.epsilon, share + self.epsilon)
    }
}

impl Differentiable for EpsilonEntropy {
    #[inline(always)]
    fn pullback(&self, step: Taken, gradient: Gradient) {
        let (mut total, mut weighted) = (Lanes::ZERO, Lanes::ZERO);
        for (&share, &by_share) in step.after.0.iter().zip(&*gradient.shares) {
            let weight = (share + self.epsilon).where_positive(share);
            total += weight;
            weighted += weight * by_share;
        }
        let mean = weighted / total;
        for (route, (by_share, by_loss)) in
            gradient.shares.iter_mut().zip(gradient.losses).enumerate()
        {
            let share = step.after.0[route];
            let by_log_weight = ((share + self.epsilon) * (*by_share - mean)).where_positive(share);
            *by_share = by_log_weight / (step.before.0[route] + self.epsilon);
            *by_loss = by_log_weight * -step.rate;
        }
    }
}
