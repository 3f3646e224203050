//! Shares from log-weights, for eight choices at a time: one row per option, one lane per choice.

use crate::lanes::Lanes;

/// Shares in proportion to `exp(log_weights)`. A log-weight of minus infinity gives a share of 0.
#[inline(always)]
pub fn softmax(log_weights: &[Lanes], shares: &mut [Lanes]) {
    let top = log_weights.iter().fold(Lanes::splat(f64::MIN), |top, &row| top.max(row));
    let mut total = Lanes::ZERO;
    for (share, &log_weight) in shares.iter_mut().zip(log_weights) {
        *share = (log_weight - top).exp_of_non_positive();
        total += *share;
    }
    let scale = Lanes::splat(1.0) / total;
    for share in shares {
        *share = *share * scale;
    }
}

/// Adds a gradient in the shares to the gradient in the log-weights that produced them.
#[inline(always)]
pub fn softmax_pullback(shares: &[Lanes], by_share: &[Lanes], by_log_weight: &mut [Lanes]) {
    let mean = Lanes::dot(shares, by_share);
    for ((sum, &share), &gradient) in by_log_weight.iter_mut().zip(shares).zip(by_share) {
        *sum += share * (gradient - mean);
    }
}
