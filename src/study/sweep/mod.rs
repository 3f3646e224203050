//! The `sweep` job: a scenario at every combination of some keys' values.

mod bundle;
mod design;
mod finished;
mod job;
mod leads;
mod overview;
mod shard;

pub use bundle::{JobBundle, Worker};
pub use finished::Finished;
pub use job::{Journal, Sweep};
pub use shard::{Shard, ShardResults, merge};
