//! What every other part needs: errors, progress, threads and memory.

pub mod error;
pub mod memory;
pub mod progress;
pub mod threads;
