//! What every other part needs: errors, progress and threads.

pub mod error;
pub mod progress;
pub mod threads;
