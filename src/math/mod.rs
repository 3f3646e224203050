//! Arithmetic that knows nothing of roads.

pub mod cholesky;
pub mod event_queue;
pub mod lanes;
pub mod random;
pub mod roots;
pub mod simplex;
pub mod vector;
