//! The threads that a job runs on.

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::support::error::{Result, error};

const THREAD_LIMIT: usize = 1024;

/// A pool of this many threads, or of one per core.
pub fn pool(threads: Option<usize>) -> Result<ThreadPool> {
    super::memory::keep_freed_blocks();
    if let Some(count) = threads.filter(|count| !(1..=THREAD_LIMIT).contains(count)) {
        return Err(error!("--threads must be from 1 to the limit of {THREAD_LIMIT}, not {count}"));
    }
    let builder = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(16 << 20);
    builder.build().map_err(|cause| error!(Io: "cannot start the threads: {cause}"))
}
