//! Arithmetic that knows nothing of roads.

pub mod cholesky;
pub mod event_queue;
pub mod lanes;
pub mod random;
pub mod roots;
pub mod simplex;
pub mod vector;

/// Steps of this size fill the unit interval evenly, however soon they stop.
pub const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// Rounds down, without the library call that `f64::floor` needs on older processors.
#[inline(always)]
pub fn floor(value: f64) -> i64 {
    let truncated = value as i64;
    truncated - i64::from(value < truncated as f64)
}
