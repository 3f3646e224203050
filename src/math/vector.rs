//! Sums over plain vectors, always in the same order.

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// `target += factor * source`.
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (sum, value) in target.iter_mut().zip(source) {
        *sum += factor * value;
    }
}

/// The element-wise sum of vectors of one length; empty if there are none.
pub fn sum_of<V: AsRef<[f64]>>(parts: impl IntoIterator<Item = V>) -> Vec<f64> {
    let mut parts = parts.into_iter();
    let mut total = parts.next().map_or_else(Vec::new, |first| first.as_ref().to_vec());
    for part in parts {
        add_scaled(&mut total, 1.0, part.as_ref());
    }
    total
}

/// Zero if the weights are.
pub fn weighted_mean(values: &[f64], weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    if total > 0.0 { dot(values, weights) / total } else { 0.0 }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The Euclidean distance.
pub fn distance(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}
