//! What the catalogue says of one network.

use serde::Deserialize;
use sha1::{Digest, Sha1};

/// One network. The fields are those of `networks/catalogue.toml`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct Entry {
    pub folder: String,
    pub links: File,
    pub trips: File,
    pub nodes: Option<File>,
    pub time_unit: Option<String>,
    pub length_unit: Option<String>,
    pub epsg: Option<u32>,
    pub toll_factor: f64,
    pub distance_factor: f64,
    pub objective: Option<f64>,
    /// How to get it, if it cannot be fetched.
    pub by_hand: Option<String>,
}

/// One file of a network.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct File {
    /// Its name.
    pub name: String,
    /// Its Git blob id.
    pub checksum: String,
}

/// The Git blob id of some bytes.
pub fn checksum(bytes: &[u8]) -> String {
    let digest =
        Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
