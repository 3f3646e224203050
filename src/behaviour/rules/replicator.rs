use crate::behaviour::{Differentiable, Gradient, Rule, Taken};
use crate::math::lanes::Lanes;

/// No route loses more than this fraction of its share in a day.
const MOST_LOST: f64 = 0.9;
/// A share in use stays above this, so that it neither underflows nor slows the arithmetic.
const LEAST_SHARE: f64 = 1e-100;

/// The discrete replicator: `x + ηx(⟨ℓ, x⟩ - ℓ)`, with `η` capped so that shares stay positive.
#[derive(Debug, Clone, Copy)]
pub struct Replicator;

/// The mean loss, how far the worst route in use is above it, and the capped rate.
#[inline(always)]
fn measure(shares: &[Lanes], losses: &[Lanes], rate: f64) -> [Lanes; 3] {
    let mean = Lanes::dot(shares, losses);
    let mut worst = Lanes::ZERO;
    for (&share, &loss) in shares.iter().zip(losses) {
        worst = worst.max((loss - mean).where_positive(share));
    }
    [mean, worst, (Lanes::splat(MOST_LOST) / worst).min(Lanes::splat(rate))]
}

impl Rule for Replicator {
    #[inline(always)]
    fn step(&self, shares: &mut [Lanes], _: &mut [Lanes], losses: &[Lanes], rate: f64) {
        let [mean, _, rate] = measure(shares, losses, rate);
        let mut total = Lanes::ZERO;
        for (share, &loss) in shares.iter_mut().zip(losses) {
            let grown = *share + rate * *share * (mean - loss);
            *share = grown.max(Lanes::splat(LEAST_SHARE)).where_positive(*share);
            total += *share;
        }
        // The step magnifies any rounding error in the total, so that is divided out.
        let scale = (Lanes::ONE / total).where_positive(total);
        shares.iter_mut().for_each(|share| *share = *share * scale);
    }
}

impl Differentiable for Replicator {
    #[inline(always)]
    fn pullback(&self, step: Taken, gradient: Gradient) {
        let shares = step.before.0;
        let [mean, worst, rate] = measure(shares, step.losses, step.rate);
        // With the gradient centred, nothing comes back through the mean loss except by the cap.
        let centre = Lanes::dot(step.after.0, gradient.shares);
        let (mut by_rate, mut by_mean) = (Lanes::ZERO, Lanes::ZERO);
        for (route, by_share) in gradient.shares.iter_mut().enumerate() {
            *by_share = (*by_share - centre).where_positive(shares[route]);
            by_rate += *by_share * shares[route] * (mean - step.losses[route]);
            by_mean += *by_share * shares[route] * rate;
        }
        let is_capped = Lanes::splat(step.rate) - rate;
        let mut by_worst = (Lanes::ZERO - by_rate * rate / worst).where_positive(is_capped);
        by_mean -= by_worst;
        for (route, (by_share, by_loss)) in
            gradient.shares.iter_mut().zip(gradient.losses).enumerate()
        {
            let (share, loss) = (shares[route], step.losses[route]);
            let is_worst = (loss - mean).zip(worst, |excess, worst| f64::from(excess == worst));
            let through_cap = by_worst.where_positive(is_worst * share);
            by_worst -= through_cap;
            *by_loss = share * (by_mean - *by_share * rate) + through_cap;
            *by_share =
                (*by_share * (rate * (mean - loss) + 1.0) + by_mean * loss).where_positive(share);
        }
    }
}
