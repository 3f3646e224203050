//! A folder of results, which changes whole or not at all, and only in files that an earlier run of
//! the same job wrote.
//!
//! `.wardrop/files` lists each file with its checksum and its job. New results are written under
//! `.wardrop/`, and moved into place only when all of them are complete.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::listing::{Listed, job_name, sort_of};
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

/// A command, and the file or the name that it works on.
pub type Job<'a> = (&'a str, &'a Path);

/// Where results go.
#[derive(Debug, Clone)]
pub struct Folder {
    path: PathBuf,
    /// The command and its input. Without one, results are known by their sort and their sources.
    job: Option<String>,
}

impl Folder {
    /// Checks, before any work is done, that these files could be written. It changes nothing.
    pub fn open(path: &Path, files: &[&str]) -> Result<Self> {
        Self { path: path.into(), job: None }.checked(files)
    }

    /// The same, for a command on an input.
    pub(crate) fn for_job(path: &Path, (command, input): Job, files: &[&str]) -> Result<Self> {
        Self::unchecked(path, command, input).checked(files)
    }

    /// The first of `path`, `path-2` and so on that holds no other job's results.
    pub(crate) fn first_free(path: &Path, (command, input): Job, files: &[&str]) -> Result<Self> {
        let mut folder = Self::unchecked(path, command, input);
        for number in 2.. {
            let listed: Vec<_> =
                folder.listing().filter(|file| folder.path.join(&file.name).exists()).collect();
            let is_own = Self::is_replaced_by(folder.job.as_deref(), &listed, files);
            if listed.is_empty()
                || listed
                    .iter()
                    .any(|file| is_own(file) || (file.job.is_none() && files.is_empty()))
            {
                break;
            }
            drop(is_own);
            let mut name = path.as_os_str().to_owned();
            name.push(format!("-{number}"));
            folder = Self::unchecked(name.as_ref(), command, input);
        }
        folder.checked(files)
    }

    fn unchecked(path: &Path, command: &str, input: &Path) -> Self {
        let mut folder = Self { path: path.into(), job: Some(job_name(command, input, path)) };
        // To run the scenario that a run wrote is to do that run again.
        let is_input = |file: &Listed| folder.job == Some(format!("{command} {}", file.name));
        let author = folder.listing().find(is_input).and_then(|file| file.job);
        folder.job = author.filter(|job| job.split(' ').next() == Some(command)).or(folder.job);
        folder
    }

    fn checked(self, files: &[&str]) -> Result<Self> {
        let existing = self.path.ancestors().find(|ancestor| ancestor.exists());
        tempfile::tempfile_in(existing.unwrap_or(Path::new(".")))
            .map_err(|cause| self.failure(cause))?;
        self.intact_files(self.job.as_deref(), files)?;
        Ok(self)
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

    fn listing(&self) -> impl Iterator<Item = Listed> + use<> {
        let text = fs::read_to_string(self.private().join(LISTING)).unwrap_or_default();
        text.lines().filter_map(Listed::parse).collect::<BTreeSet<_>>().into_iter()
    }

    /// Tells whether a file is from an earlier run of the job that writes the `wanted` files. Where
    /// its job was not noted, that shows only in the sort of results.
    fn is_replaced_by<'a>(
        job: Option<&'a str>,
        listed: &[Listed],
        wanted: &'a [&str],
    ) -> impl Fn(&Listed) -> bool + use<'a> {
        let unnoted = listed.iter().filter(|file| file.job.is_none());
        let sort = sort_of(wanted.iter().copied());
        let is_same_sort = sort == sort_of(unnoted.map(|file| file.name.as_str()));
        move |file| match &file.job {
            Some(own) => Some(own.as_str()) == job,
            None if sort.is_some() => is_same_sort,
            None => wanted.contains(&file.name.as_str()),
        }
    }

    /// The listed files that are still as they were written: the job's own, and the others. It is
    /// an error if any but its own has one of the `wanted` names.
    fn intact_files(
        &self,
        job: Option<&str>,
        wanted: &[&str],
    ) -> Result<(Vec<Listed>, Vec<Listed>)> {
        let intact: Vec<_> = self.listing().filter(|file| file.is_intact(&self.path)).collect();
        let is_own = Self::is_replaced_by(job, &intact, wanted);
        let (own, others): (Vec<_>, Vec<_>) = intact.into_iter().partition(is_own);
        for &name in wanted {
            let path = self.path.join(name);
            if path.symlink_metadata().is_err() || own.iter().any(|file| file.name == name) {
                continue;
            }
            let whose = match others.iter().find(|file| file.name == name) {
                // The job of results from a program is known only once they are there.
                Some(_) if job.is_none() => continue,
                Some(Listed { job: Some(job), .. }) => {
                    format!("this file is from another job ({job})")
                }
                Some(_) => "this file is from another job".into(),
                None => "wardrop did not write this file, or it was changed since".into(),
            };
            let cause = error!(
                "{whose}, so it will not be overwritten; move it, or choose another folder with --out"
            );
            return Err(cause.in_file(&path));
        }
        Ok((own, others))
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

    /// Moves the job's earlier results out and the new ones in. The last file written arrives last,
    /// and its earlier version leaves first. Earlier files that are among the job's `sources` stay,
    /// unless they have a new version.
    pub fn commit(self, sources: &[PathBuf]) -> Result<()> {
        let home = &self.folder.path;
        let names: Vec<_> = self.files.iter().map(|file| file.0.as_str()).collect();
        let job = self.folder.job.clone().unwrap_or_else(|| {
            let input = sources.first().and_then(|path| path.file_name()).unwrap_or_default();
            format!("save {} of {input:?}", sort_of(names.iter().copied()).unwrap_or_default())
        });
        let listed = |(name, checksum): &(String, String)| Listed {
            name: name.clone(),
            checksum: checksum.clone(),
            job: Some(job.clone()),
        };
        let written: Vec<_> = self.files.iter().map(listed).collect();
        let sources: BTreeSet<_> = sources.iter().flat_map(fs::canonicalize).collect();
        let stays = |Listed { name, .. }: &Listed| {
            !names.contains(&name.as_str())
                && home.join(name).canonicalize().is_ok_and(|path| sources.contains(&path))
        };
        let (own, others) = self.folder.intact_files(Some(&job), &names)?;
        let (mut staying, mut earlier): (Vec<_>, Vec<_>) = own.into_iter().partition(stays);
        staying.extend(others);
        earlier.sort_by_key(|file| names.last() != Some(&file.name.as_str()));
        let leaving = (earlier.iter())
            .map(|Listed { name, .. }| (home.join(name), self.path.join("earlier").join(name)));
        let moves: Vec<_> = leaving
            .chain(self.files.iter().map(|(name, _)| (self.path.join(name), home.join(name))))
            .collect();

        let _swapping = staging_folders();
        // Both sets are listed first, so that no file is ever in the folder without being listed.
        self.list(earlier.iter().chain(&staying).chain(&written))?;
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(cause) = fs::rename(from, to) {
                moves[..done].iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
                return Err(self.folder.failure(cause));
            }
        }
        self.list(staying.iter().chain(&written))
    }

    fn list<'a>(&self, files: impl Iterator<Item = &'a Listed>) -> Result<()> {
        let lines: String = files.map(|file| format!("{file}\n")).collect();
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
