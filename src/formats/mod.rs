//! Reads users' files. Readers only parse: the checks on values live with the types they build.

mod source;
mod text;
mod textbook;
mod tntp;
pub(crate) mod toml_file;

pub use source::{DemandSource, Loaded, NetworkSource, load};
