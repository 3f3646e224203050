//! Reads and writes users' files. Readers only parse: the checks on values live with the types
//! that they build.

mod bundled;
pub mod catalogue;
mod classes;
mod cleanup;
mod demand;
mod export;
pub(crate) mod geojson;
mod gmns;
mod graph;
mod load;
mod name;
mod observations;
mod osm;
mod plan;
mod roads;
mod shares;
mod source;
mod table;
pub(crate) mod text;
mod textbook;
mod tntp;
pub(crate) mod toml_file;
mod trips;

pub(crate) use bundled::examples;
pub use classes::ClassSection;
pub(crate) use export::{Export, ExportFormat, export};
pub use load::{Loaded, Model, Provenance, load, read, read_network};
pub use name::Name;
pub(crate) use observations::read_observations;
pub use plan::SavedPlan;
pub(crate) use plan::{read_plan, write_plan};
pub use roads::{Dropped, Import};
pub(crate) use shares::read_shares;
pub use source::{Clip, DemandSource, Format, NetworkSource};
pub(crate) use trips::{TripRow, read_trip_rows};

/// Every table has this column if its demand was made up.
pub(crate) const SYNTHETIC: &str = "synthetic_demand";
