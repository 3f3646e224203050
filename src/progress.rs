//! How long computations say where they are. The library itself never prints.

/// Receives progress from any thread. Several stages can be under way at once.
pub trait Progress: Send + Sync {
    /// The stage is this far along, from 0 to 1.
    fn update(&self, stage: &'static str, done: f64);
}

/// Ignores progress.
#[derive(Debug, Clone, Copy)]
pub struct Silent;

impl Progress for Silent {
    fn update(&self, _: &'static str, _: f64) {}
}
