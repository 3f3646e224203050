//! A folder of results, which changes whole or not at all, and only in files that wardrop wrote.
//!
//! `.wardrop/files` lists each such file with its checksum. New results are written under
//! `.wardrop/`, and moved into place only when all of them are complete.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::io::checksum::Checksum;
use crate::support::error::{Error, Result, error};

const PRIVATE: &str = ".wardrop";
const LISTING: &str = "files";

/// The staging folders in use. Holding this lock also marks a swap as under way.
static STAGING: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn staging_folders() -> MutexGuard<'static, Vec<PathBuf>> {
    STAGING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to exit: lets a swap finish, removes unfinished results, and calls
/// `exit` before any other swap can begin.
pub fn abandon_writes(exit: impl FnOnce()) {
    let folders = staging_folders();
    folders.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
    exit();
}

/// Where results go.
#[derive(Debug, Clone)]
pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// Checks, before any work is done, that these files could be written. It changes nothing.
    pub fn open(path: &Path, files: &[&str]) -> Result<Self> {
        let folder = Self { path: path.into() };
        let existing =
            path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(existing).map_err(|cause| folder.failure(cause))?;
        folder.own_files(files.iter().copied())?;
        Ok(folder)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn private(&self) -> PathBuf {
        self.path.join(PRIVATE)
    }

    pub(super) fn failure(&self, cause: io::Error) -> Error {
        error!(Io: "cannot write results here: {cause}").in_file(&self.path)
    }

    /// The listing's lines for files that are still as they were written. It is an error if any
    /// other file has one of the `wanted` names.
    fn own_files<'a>(
        &self,
        wanted: impl Iterator<Item = &'a str>,
    ) -> Result<BTreeSet<(String, String)>> {
        let listing = fs::read_to_string(self.private().join(LISTING)).unwrap_or_default();
        let is_intact = |&(checksum, name): &(&str, &str)| {
            let path = self.path.join(name);
            Path::new(name).file_name().is_some_and(|plain| plain == name)
                && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
                && Checksum::of_file(&path).is_ok_and(|found| found.to_string() == checksum)
        };
        let own: BTreeSet<_> = listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(is_intact)
            .map(|(checksum, name)| (name.to_owned(), checksum.to_owned()))
            .collect();
        for name in wanted {
            let path = self.path.join(name);
            if path.symlink_metadata().is_ok() && !own.iter().any(|file| file.0 == name) {
                let cause = error!(
                    "wardrop did not write this file, or it was changed since, so it will not be overwritten; move it, or choose another folder with --out"
                );
                return Err(cause.in_file(&path));
            }
        }
        Ok(own)
    }

    pub(super) fn stage(&self) -> Result<Staging<'_>> {
        let path = self.private().join("staging");
        let prepare = || {
            fs::create_dir_all(self.private())?;
            let lock = File::create(self.private().join("lock"))?;
            lock.lock()?;
            // Anything here was left by a process that was killed.
            _ = fs::remove_dir_all(&path);
            staging_folders().push(path.clone());
            fs::create_dir_all(path.join("earlier")).map(|()| lock)
        };
        let lock = prepare().map_err(|cause| self.failure(cause))?;
        Ok(Staging { folder: self, path, files: Vec::new(), _lock: lock })
    }
}

/// Results that are being written. No other process can write to the folder meanwhile.
pub struct Staging<'a> {
    folder: &'a Folder,
    path: PathBuf,
    /// Each with its checksum.
    files: Vec<(String, String)>,
    _lock: File,
}

/// A file that keeps a checksum of what is written to it.
pub struct Summed(File, Checksum);

impl Write for Summed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&written| self.1.add(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Staging<'_> {
    pub fn write(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<Summed>) -> io::Result<()>,
    ) -> Result<()> {
        let write = || {
            let mut out = BufWriter::with_capacity(
                1 << 16,
                Summed(File::create(self.path.join(name))?, Checksum::default()),
            );
            fill(&mut out)?;
            out.flush().map(|()| out.get_ref().1.to_string())
        };
        let checksum = write().map_err(|cause| self.folder.failure(cause))?;
        self.files.push((name.into(), checksum));
        Ok(())
    }

    /// Moves the earlier results out and the new ones in. The last file written arrives last, and
    /// its earlier version leaves first. Earlier files that are among the job's `sources` stay,
    /// unless they have a new version.
    pub fn commit(self, sources: &[PathBuf]) -> Result<()> {
        let home = &self.folder.path;
        let sources: BTreeSet<_> = sources.iter().flat_map(fs::canonicalize).collect();
        let stays = |(name, _): &(String, String)| {
            self.files.iter().all(|file| file.0 != *name)
                && home.join(name).canonicalize().is_ok_and(|path| sources.contains(&path))
        };
        let own = self.folder.own_files(self.files.iter().map(|file| file.0.as_str()))?;
        let (staying, mut earlier): (Vec<_>, Vec<_>) = own.into_iter().partition(stays);
        earlier.sort_by_key(|file| self.files.last().is_none_or(|last| last.0 != file.0));
        let leaving =
            earlier.iter().map(|(name, _)| (home.join(name), self.path.join("earlier").join(name)));
        let moves: Vec<_> = leaving
            .chain(self.files.iter().map(|(name, _)| (self.path.join(name), home.join(name))))
            .collect();

        let _swapping = staging_folders();
        // Both sets are listed first, so that no file is ever in the folder without being listed.
        self.list(earlier.iter().chain(&staying).chain(&self.files))?;
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(cause) = fs::rename(from, to) {
                moves[..done].iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
                return Err(self.folder.failure(cause));
            }
        }
        self.list(staying.iter().chain(&self.files))
    }

    fn list<'a>(&self, files: impl Iterator<Item = &'a (String, String)>) -> Result<()> {
        let lines: String = files.map(|(name, checksum)| format!("{checksum} {name}\n")).collect();
        let draft = self.path.join("listing");
        (fs::write(&draft, lines)
            .and_then(|()| fs::rename(&draft, self.folder.private().join(LISTING))))
        .map_err(|cause| self.folder.failure(cause))
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.path);
        staging_folders().retain(|path| *path != self.path);
    }
}
