//! A results folder as the journal of a sweep: one file per finished run, under `.wardrop/runs`.

use std::io::Write;
use std::path::PathBuf;

use super::folder::Folder;
use crate::io::checksum::Checksum;
use crate::study::{Finished, Journal};
use crate::support::error::Result;

impl Folder {
    fn runs(&self) -> PathBuf {
        self.private().join("runs")
    }

    fn entry(&self, identity: &str) -> PathBuf {
        let mut checksum = Checksum::default();
        checksum.add(identity.as_bytes());
        self.runs().join(format!("{checksum}.json"))
    }
}

impl Journal for Folder {
    fn find(&self, identity: &str) -> Option<Finished> {
        let run: Finished =
            serde_json::from_slice(&std::fs::read(self.entry(identity)).ok()?).ok()?;
        (run.identity == identity).then_some(run)
    }

    fn keep(&self, run: &Finished) -> Result<()> {
        let write = || {
            std::fs::create_dir_all(self.runs())?;
            let mut draft = tempfile::NamedTempFile::new_in(self.runs())?;
            draft.write_all(&serde_json::to_vec(run)?)?;
            Ok(draft.persist(self.entry(&run.identity)).map(drop)?)
        };
        write().map_err(|cause| self.failure(cause))
    }
}
