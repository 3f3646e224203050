//! The public networks that wardrop knows by name.

mod entry;
#[cfg(feature = "fetch")]
mod fetch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

pub use entry::{Entry, File, checksum};

use super::toml_file::advice;
use crate::support::error::{Result, error};

/// No catalogued file of links is larger, in bytes, so larger ones need no checksum.
const LINKS_SIZE_LIMIT: u64 = 8 << 20;

/// The catalogue.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    /// Where the networks' folders are.
    pub address: String,
    /// What users of the files agree to.
    pub terms: String,
    /// By name.
    pub networks: BTreeMap<String, Entry>,
}

/// The catalogue that ships with wardrop.
pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../networks/catalogue.toml"))
        .expect("the catalogue is valid")
});

fn folder_from(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Where fetched files are kept.
pub fn cache() -> Result<PathBuf> {
    let folder = folder_from("WARDROP_CACHE").or_else(|| Some(dirs::cache_dir()?.join("wardrop")));
    folder.ok_or_else(|| error!("there is no folder for caches; name one in WARDROP_CACHE"))
}

impl Catalogue {
    /// The entry with this name.
    pub fn entry(&self, name: &str) -> Result<&Entry> {
        let known: Vec<_> = self.networks.keys().map(String::as_str).collect();
        self.networks
            .get(name)
            .ok_or_else(|| error!("no public network is named `{name}`; {}", advice(name, &known)))
    }

    /// The file of links that a name stands for, if it is one in the catalogue.
    pub(super) fn locate(&self, name: &Path) -> Option<Result<PathBuf>> {
        let (name, entry) = self.networks.get_key_value(name.to_str()?)?;
        let homes = folder_from("WARDROP_DATA").into_iter().chain(cache());
        let folders =
            homes.flat_map(|home| ["tntp", &entry.folder, ""].map(|folder| home.join(folder)));
        let mut complete = folders.filter(|folder| {
            [&entry.links, &entry.trips].iter().all(|file| folder.join(&file.name).exists())
        });
        Some(complete.next().map(|folder| folder.join(&entry.links.name)).ok_or_else(|| {
            let how = entry.by_hand.clone().unwrap_or(format!("Run `wardrop fetch {name}`, or get them from https://github.com/bstabler/TransportationNetworks"));
            error!("{} and {} are not in the folder that WARDROP_DATA names, nor in the cache. {how}", entry.links.name, entry.trips.name)
        }))
    }

    /// The name and the entry of a file of links, if it is a catalogued one.
    pub(super) fn recognise(&self, path: &Path) -> Option<(&str, &Entry)> {
        path.metadata()
            .ok()
            .filter(|metadata| metadata.is_file() && metadata.len() <= LINKS_SIZE_LIMIT)?;
        // The catalogued files have Unix line ends, which a copy may have lost.
        let with_line_feeds = |text: &str| match text.contains('\r') {
            true => checksum(text.replace("\r\n", "\n").as_bytes()),
            false => checksum(text.as_bytes()),
        };
        let found = super::text::parse_file(path, |text| Ok(with_line_feeds(text))).ok()?;
        self.networks
            .iter()
            .find(|(_, entry)| entry.links.checksum == found)
            .map(|(name, entry)| (name.as_str(), entry))
    }
}
