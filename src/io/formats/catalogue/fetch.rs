//! Downloads a catalogued network. Nothing else in the library uses the network.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts};

use super::entry::{Entry, checksum};
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

/// No catalogued file is larger, in bytes.
const SIZE_LIMIT: u64 = 256 << 20;
/// A download is given up when nothing has happened for so long.
const PATIENCE: Duration = Duration::from_secs(20);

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
            let bytes =
                download(&url).map_err(|cause| error!(Io: "cannot download {url}: {cause}"))?;
            if checksum(&bytes) != file.checksum {
                return Err(error!(
                    "{url} has the wrong checksum, so it was not kept: {} in place of {}",
                    checksum(&bytes),
                    file.checksum
                ));
            }
            let keep = || -> std::io::Result<()> {
                std::fs::create_dir_all(folder)?;
                // Unlike a temporary file, which only its owner may read, it gets the usual permissions.
                let create = |path: &Path| std::fs::File::create_new(path);
                let mut draft = tempfile::Builder::new().make_in(folder, create)?;
                draft.write_all(&bytes)?;
                Ok(draft.persist_noclobber(&path).map(drop)?)
            };
            keep().map_err(|cause| error!(Io: "cannot write the file: {cause}").in_file(&path))?;
        }
        Ok(())
    }
}

/// Trusts the system's certificates, or Mozilla's on a system that has none.
#[expect(deprecated, reason = "the other provider would add minutes of C to the first build")]
fn download(url: &str) -> std::result::Result<Vec<u8>, ureq::Error> {
    let own = rustls_native_certs::load_native_certs().certs;
    let roots = match own.is_empty() {
        true => RootCerts::WebPki,
        false => own.iter().map(|root| Certificate::from_der(root).to_owned()).into(),
    };
    let tls = ureq::tls::TlsConfig::builder()
        .root_certs(roots)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let agent = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_resolve(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .timeout_per_write(Some(PATIENCE))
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
