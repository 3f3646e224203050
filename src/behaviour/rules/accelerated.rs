use super::{Euclidean, Hedge};
use crate::behaviour::{Differentiable, Gradient, Rule, Taken};
use crate::math::lanes::{Lanes, WIDTH};
use crate::math::simplex::{project_pullback, softmax, softmax_pullback};

/// The method's `r`: the larger it is, the later momentum builds.
const DAMPING: f64 = 3.0;
/// The slot of memory with the dual log-weights, which the other slots follow.
const LOG_WEIGHTS: usize = 0;
const AGE: usize = 3;

/// Accelerated mirror descent (Krichene, Bayen and Bartlett, 2015).
///
/// On the `k`-th day since a pair's last restart, a dual sequence takes a Hedge step at rate
/// `kη/r`, and a primal one takes a Euclidean step from `x` at rate `η`. The new shares give the
/// dual a weight of `r / (r + k)`. If that move goes against the losses, the pair takes the primal
/// step alone and restarts there.
#[derive(Debug, Clone, Copy)]
pub struct Accelerated;

/// The weight of the dual sequence in the step that led to this age. It is zero after a restart.
#[inline(always)]
fn dual_weight(new_age: Lanes) -> Lanes {
    (Lanes::splat(DAMPING) / (new_age + DAMPING)).where_positive(new_age)
}

impl Rule for Accelerated {
    /// The dual log-weights, the dual shares, the primal shares, and days since the restart.
    const MEMORY: usize = 4;

    fn remember(&self, slot: usize, share: f64) -> f64 {
        if slot == LOG_WEIGHTS { Hedge.remember(0, share) } else { 0.0 }
    }

    #[inline(always)]
    fn step(&self, shares: &mut [Lanes], memory: &mut [Lanes], losses: &[Lanes], rate: f64) {
        let (log_weights, rest) = memory.split_at_mut(shares.len());
        let (dual, rest) = rest.split_at_mut(shares.len());
        let (primal, ages) = rest.split_at_mut(shares.len());
        let age = ages[0] + 1.0;
        for (log_weight, &loss) in log_weights.iter_mut().zip(losses) {
            *log_weight -= loss * age * (rate / DAMPING);
        }
        softmax(log_weights, dual);
        primal.copy_from_slice(shares);
        Euclidean.step(primal, &mut [], losses, rate);

        let (weight, least) = (dual_weight(age), Lanes::least(losses));
        let mut added_loss = Lanes::ZERO;
        for route in 0..shares.len() {
            let next = primal[route] + (dual[route] - primal[route]) * weight;
            added_loss += (next - shares[route]) * (losses[route] - least);
        }
        ages[0] = age - age.where_positive(added_loss);
        let weight = dual_weight(ages[0]);
        for route in 0..shares.len() {
            shares[route] = primal[route] + (dual[route] - primal[route]) * weight;
        }
        for lane in (0..WIDTH).filter(|&lane| added_loss.0[lane] > 0.0) {
            for (log_weight, share) in log_weights.iter_mut().zip(&*shares) {
                log_weight.0[lane] = Hedge.remember(0, share.0[lane]);
            }
        }
    }
}

impl Differentiable for Accelerated {
    fn remember_slope(&self, slot: usize, share: f64) -> f64 {
        if slot == LOG_WEIGHTS { Hedge.remember_slope(0, share) } else { 0.0 }
    }

    #[inline(always)]
    fn pullback(&self, step: Taken, gradient: Gradient) {
        let count = step.losses.len();
        let (shares, memory) = step.after;
        let (dual, primal) = memory[count..AGE * count].split_at(count);
        let age = memory[AGE * count];
        let weight = dual_weight(age);
        let by_log_weight = &mut gradient.memory[..count];
        for route in 0..count {
            // After a restart the log-weights come from the shares, and not from their past.
            let carried = by_log_weight[route].where_positive(age);
            let slope = (Lanes::ONE / shares[route]).where_positive(shares[route]);
            let by_share = gradient.shares[route] + (by_log_weight[route] - carried) * slope;
            by_log_weight[route] = carried;
            gradient.losses[route] = by_share * weight;
            gradient.shares[route] = by_share - by_share * weight;
        }
        softmax_pullback(dual, gradient.losses, by_log_weight);
        project_pullback(primal, gradient.shares);
        for (route, by_loss) in gradient.losses.iter_mut().enumerate() {
            *by_loss = (gradient.shares[route] + by_log_weight[route] * age / DAMPING) * -step.rate;
        }
    }
}
