//! Estimates the inputs that a study lacks: trips, and learning rates.

pub mod gravity;
pub mod learning_rates;
