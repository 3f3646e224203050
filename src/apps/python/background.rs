//! Long jobs, done on other threads while Python's own stays free to notice Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pyo3::prelude::*;

use crate::support::error::Result;
use crate::support::progress::Progress;
use crate::support::threads;

const PATIENCE: Duration = Duration::from_millis(25);

/// Unwinds each thread that reports progress, once it is set.
#[derive(Default)]
struct Stop(AtomicBool);

impl Progress for Stop {
    fn update(&self, _: &'static str, _: f64) {
        if self.0.load(Ordering::Relaxed) {
            // Unlike a panic, this prints nothing.
            resume_unwind(Box::new(()));
        }
    }
}

/// Does a job without the GIL. A signal's exception is raised at once, and the job ends when it
/// next reports progress. Each call has its own threads, which keeps it safe after a fork.
pub fn interruptibly<T: Send + 'static>(
    py: Python,
    threads: Option<usize>,
    job: impl FnOnce(&dyn Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (pool, stop) = (threads::pool(threads)?, Arc::new(Stop::default()));
    let ((sender, receiver), progress) = (mpsc::channel(), stop.clone());
    pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(|| job(&*progress)))));
    py.detach(move || {
        loop {
            if let Ok(outcome) = receiver.recv_timeout(PATIENCE) {
                return raise_again(outcome);
            }
            Python::attach(|py| py.check_signals())
                .inspect_err(|_| stop.0.store(true, Ordering::Relaxed))?;
        }
    })
}

/// A job's result, or the exception of a Python function that it called.
pub fn raise_again<T>(outcome: std::thread::Result<Result<T>>) -> PyResult<T> {
    match outcome.map_err(|cause| cause.downcast::<PyErr>()) {
        Ok(result) => Ok(result?),
        Err(Ok(exception)) => Err(*exception),
        Err(Err(panic)) => resume_unwind(panic),
    }
}
