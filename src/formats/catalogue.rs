//! The public networks that wardrop knows by name, and fetching them. Nothing else uses the network.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde::Deserialize;
use sha1::{Digest, Sha1};

use super::toml_file::advice;
use crate::error::{Result, error};
use crate::progress::Progress;

/// No catalogued file is larger, in bytes.
const SIZE_LIMIT: u64 = 256 << 20;
/// Nor is any catalogued file of links, so larger ones need no checksum.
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

/// The catalogue that ships with wardrop.
pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    toml::from_str(include_str!("../../networks/catalogue.toml")).expect("the catalogue is valid")
});

/// The Git blob id of some bytes.
pub fn checksum(bytes: &[u8]) -> String {
    let digest =
        Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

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
        let found = checksum(&super::text::read_bytes(path).ok()?);
        self.networks
            .iter()
            .find(|(_, entry)| entry.links.checksum == found)
            .map(|(name, entry)| (name.as_str(), entry))
    }
}

impl Entry {
    /// Downloads into `folder` the files that it lacks, from under `address`. A file appears only
    /// once it is whole and has its checksum, and no other file is replaced.
    pub fn fetch(&self, address: &str, folder: &Path, progress: &dyn Progress) -> Result<()> {
        if let Some(how) = &self.by_hand {
            return Err(error!("this network cannot be fetched. {how}"));
        }
        let files: Vec<_> = self.nodes.iter().chain([&self.trips, &self.links]).collect();
        for (done, file) in files.iter().enumerate() {
            progress.update("files", done as f64 / files.len() as f64);
            let path = folder.join(&file.name);
            match std::fs::read(&path) {
                Ok(bytes) if checksum(&bytes) == file.checksum => continue,
                Ok(_) => {
                    return Err(error!(
                        "this is not the catalogued file; move it away to fetch that"
                    )
                    .in_file(&path));
                }
                Err(_) => {}
            }
            let url = format!("{}/{}/{}", address.trim_end_matches('/'), self.folder, file.name);
            let bytes = download(&url).map_err(|cause| error!("cannot download {url}: {cause}"))?;
            if checksum(&bytes) != file.checksum {
                return Err(error!(
                    "{url} has the wrong checksum, so it was not kept: {} in place of {}",
                    checksum(&bytes),
                    file.checksum
                ));
            }
            let keep = || -> std::io::Result<()> {
                std::fs::create_dir_all(folder)?;
                let mut draft = tempfile::NamedTempFile::new_in(folder)?;
                draft.write_all(&bytes)?;
                Ok(draft.persist_noclobber(&path).map(drop)?)
            };
            keep().map_err(|cause| error!("cannot write the file: {cause}").in_file(&path))?;
        }
        Ok(())
    }
}

#[expect(deprecated, reason = "the other provider would add minutes of C to the first build")]
fn download(url: &str) -> std::result::Result<Vec<u8>, ureq::Error> {
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let agent = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(Duration::from_secs(1800)));
    agent
        .build()
        .new_agent()
        .get(url)
        .call()?
        .body_mut()
        .with_config()
        .limit(SIZE_LIMIT)
        .read_to_vec()
}
