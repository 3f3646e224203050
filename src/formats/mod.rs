//! Reads users' files. Readers only parse: the checks on values live with the types they build.

mod node_name;
mod observations;
mod plan;
mod shares;
mod source;
mod table;
pub(crate) mod text;
mod textbook;
mod tntp;
pub(crate) mod toml_file;

pub use node_name::NodeName;
pub use observations::read_observations;
pub use plan::{SavedPlan, read_plan, write_plan};
pub use shares::read_shares;
pub use source::{DemandSource, Loaded, NetworkSource, load};
