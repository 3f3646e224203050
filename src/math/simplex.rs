//! Ways to make shares that add up to one, for eight choices at a time: one row per option, one lane per choice.

use crate::math::lanes::Lanes;

/// Shares in proportion to `exp(log_weights)`, after shifting those so that the greatest is zero.
/// A log-weight of minus infinity gives a share of 0.
#[inline(always)]
pub fn softmax(log_weights: &mut [Lanes], shares: &mut [Lanes]) {
    let top = log_weights.iter().fold(Lanes::splat(f64::MIN), |top, &row| top.max(row));
    let mut total = Lanes::ZERO;
    for (share, log_weight) in shares.iter_mut().zip(log_weights) {
        *log_weight -= top;
        *share = log_weight.exp_of_non_positive();
        total += *share;
    }
    let scale = Lanes::ONE / total;
    for share in shares {
        *share = *share * scale;
    }
}

/// [`softmax`] of `sharpness` times the values, for a lone choice that cannot wait for seven more.
/// It leaves the shares unscaled, and returns their sum. Infinite sharpness keeps only the greatest.
#[inline(always)]
pub fn softmax_weights(sharpness: f64, values: &mut [f64]) -> f64 {
    let top = values.iter().fold(f64::MIN, |top, &value| if value > top { value } else { top });
    let (sharpness, mut total) = (sharpness.min(f64::MAX), 0.0);
    for value in values {
        // The common factor 1/e keeps the greatest off the branch that `exp` has for zero.
        *value = (sharpness * (*value - top) - 1.0).exp();
        total += *value;
    }
    total
}

/// Adds a gradient in the shares to the gradient in the log-weights that produced them.
#[inline(always)]
pub fn softmax_pullback(shares: &[Lanes], by_share: &[Lanes], by_log_weight: &mut [Lanes]) {
    let mean = Lanes::dot(shares, by_share);
    for ((sum, &share), &gradient) in by_log_weight.iter_mut().zip(shares).zip(by_share) {
        *sum += share * (gradient - mean);
    }
}

/// Moves values to the nearest shares.
#[inline(always)]
pub fn project(values: &mut [Lanes]) {
    // Newton's method on the level to subtract. It rises, and is exact once the support is.
    let mut level = values.iter().fold(Lanes::splat(f64::MIN), |top, &row| top.max(row)) - 1.0;
    for _ in 0..values.len() {
        let (mut total, mut count) = (Lanes::ZERO, Lanes::ZERO);
        for &value in &*values {
            total += value.where_positive(value - level);
            count += Lanes::ONE.where_positive(value - level);
        }
        let next = (total - 1.0) / count;
        if std::mem::replace(&mut level, next) == next {
            break;
        }
    }
    for value in values {
        *value = (*value - level).max(Lanes::ZERO);
    }
}

/// Turns a gradient in projected shares into the gradient in the values that were projected.
#[inline(always)]
pub fn project_pullback(shares: &[Lanes], gradient: &mut [Lanes]) {
    let (mut total, mut count) = (Lanes::ZERO, Lanes::ZERO);
    for (&share, &by_share) in shares.iter().zip(&*gradient) {
        total += by_share.where_positive(share);
        count += Lanes::ONE.where_positive(share);
    }
    for (&share, by_share) in shares.iter().zip(gradient) {
        *by_share = (*by_share - total / count).where_positive(share);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_choice_has_the_same_shares() {
        let mut values = [-1.5, 0.25, 1e3, 999.5];
        let mut shares = [Lanes::ZERO; 4];
        softmax(&mut values.map(|value| Lanes::splat(3.0 * value)), &mut shares);
        let total = softmax_weights(3.0, &mut values);
        assert!(
            values
                .iter()
                .zip(shares)
                .all(|(odds, share)| (odds / total - share.0[0]).abs() < 1e-15)
        );
        let mut tied = [2.0, -1e300, 2.0];
        let total = softmax_weights(f64::INFINITY, &mut tied);
        assert_eq!(tied.map(|odds| odds / total), [0.5, 0.0, 0.5]);
    }
}
