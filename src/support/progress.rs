//! How long computations say where they are. The library itself never prints.

use std::sync::atomic::{AtomicUsize, Ordering};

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

/// Counts the steps of a stage, from any thread, and reports now and then.
pub(crate) struct Counter<'a> {
    progress: &'a dyn Progress,
    stage: &'static str,
    total: usize,
    done: AtomicUsize,
}

impl<'a> Counter<'a> {
    pub fn new(progress: &'a dyn Progress, stage: &'static str, total: usize) -> Self {
        Self { progress, stage, total, done: AtomicUsize::new(0) }
    }

    pub fn count(&self) {
        let done = 1 + self.done.fetch_add(1, Ordering::Relaxed);
        // A listener can only stop the work at a report, so those are never far apart.
        if done.is_multiple_of(self.total.div_ceil(500).min(64)) || done == self.total {
            self.report();
        }
    }

    pub fn report(&self) {
        let done = self.done.load(Ordering::Relaxed);
        self.progress.update(self.stage, done as f64 / self.total as f64);
    }
}
