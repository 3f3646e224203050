//! Estimates the inputs that a study lacks: trips, and learning rates. Holds a model against counts.

pub mod counts;
pub mod gravity;
pub mod land_use;
pub mod learning_rates;
pub mod matrix;
