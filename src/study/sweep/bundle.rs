//! A run packed with the files that it reads, for a worker that shares no disk with its sender.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use super::finished::Finished;
use crate::scenario::Scenario;
use crate::simulation::Timeline;
use crate::study::run::job::{Inputs, Study};
use crate::support::error::{Error, Result, error};
use crate::support::progress::Progress;

/// One run, with every path made relative to the folder that it is unpacked in.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobBundle {
    version: String,
    pub(crate) scenario: String,
    /// The sender's folders. Each is unpacked under its position here, and its files keep their
    /// names, since readers find a network's other files by name.
    folders: Vec<PathBuf>,
    /// Where each file is unpacked, and where the sender has it.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// What the sender's journal knows the run by.
    pub(crate) identity: String,
    /// Runs with the same key have the same equilibria.
    pub(crate) timeline_key: String,
}

/// Does bundled runs. It keeps the equilibria of the latest for the next run that shares them.
#[derive(Debug, Default)]
pub struct Worker {
    latest: Mutex<(String, Arc<OnceLock<Solved>>)>,
}

/// With the seconds that it took.
type Solved = (Timeline, f64);

impl Worker {
    /// A run that comes while the same equilibria are being solved waits for them.
    fn solve(&self, key: &str, study: &Study, progress: &dyn Progress) -> Solved {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if latest.0 != key {
            *latest = (key.into(), Arc::default());
        }
        let shared = latest.1.clone();
        drop(latest);
        shared.get_or_init(|| study.solve(progress)).clone()
    }
}

impl JobBundle {
    /// `read` are the files that reading the scenario's network and demand opens.
    pub(crate) fn new(scenario: &Scenario, read: &[PathBuf]) -> Result<Self> {
        let (mut scenario, mut folders, mut files) =
            (scenario.clone(), Vec::<PathBuf>::new(), BTreeMap::new());
        let mut pack = |path: &Path| {
            let name = path.file_name().filter(|_| !path.is_dir());
            let folder = name.and(path.parent()).unwrap_or(path);
            let position = folders.iter().position(|known| known == folder).unwrap_or_else(|| {
                folders.push(folder.into());
                folders.len() - 1
            });
            // A forward slash is understood on every system.
            let packed = format!("{position}/{}", name.unwrap_or_default().display());
            files.extend(name.map(|_| (PathBuf::from(&packed), path.to_owned())));
            PathBuf::from(packed)
        };
        scenario.paths().into_iter().for_each(|(_, path)| *path = pack(path));
        read.iter().for_each(|path| _ = pack(path));
        let version = env!("CARGO_PKG_VERSION").into();
        let [identity, timeline_key] = Default::default();
        Ok(Self { version, scenario: scenario.to_toml()?, folders, files, identity, timeline_key })
    }

    /// Does the run, given the contents of its files in their order. Runs that share a worker at
    /// the same time must each have a thread pool of their own.
    pub fn run(
        &self,
        contents: &[impl AsRef<[u8]>],
        worker: &Worker,
        progress: &dyn Progress,
    ) -> Result<Finished> {
        let (sent, own) = (&self.version, env!("CARGO_PKG_VERSION"));
        if sent != own {
            return Err(error!("the run comes from wardrop {sent}, but this worker has {own}"));
        }
        let unpack = || {
            let scratch = tempfile::tempdir()?;
            let root = scratch.path().canonicalize()?;
            for position in 0..self.folders.len() {
                std::fs::create_dir(root.join(position.to_string()))?;
            }
            for (packed, bytes) in self.files.keys().zip(contents) {
                let is_inside =
                    packed.components().all(|part| matches!(part, std::path::Component::Normal(_)));
                if !is_inside {
                    return Err(std::io::ErrorKind::InvalidFilename.into());
                }
                std::fs::write(root.join(packed), bytes)?;
            }
            std::io::Result::Ok((scratch, root))
        };
        let (_scratch, root) =
            unpack().map_err(|cause| error!(Io: "cannot unpack the run's files: {cause}"))?;
        let run = || {
            let scenario = toml::from_str::<Scenario>(&self.scenario).map_err(Error::new)?;
            let scenario = scenario.complete(&root)?;
            let study = Study::new(&scenario, &Inputs::read(&scenario)?)?;
            let solved = worker.solve(&self.timeline_key, &study, progress);
            Finished::run(self.identity.clone(), study, solved, progress)
        };
        let mut run = run().map_err(|error| Error::new(self.as_sent(&root, error.to_string())))?;
        for warning in &mut run.summary.warnings {
            *warning = self.as_sent(&root, std::mem::take(warning));
        }
        Ok(run)
    }

    /// A message, with the unpacked files named as their sender knows them.
    fn as_sent(&self, root: &Path, message: String) -> String {
        // Backwards, so that folder 1 is not taken for the start of folder 10.
        self.folders.iter().enumerate().rev().fold(message, |message, (position, folder)| {
            let unpacked = root.join(position.to_string());
            message.replace(&*unpacked.to_string_lossy(), &folder.to_string_lossy())
        })
    }
}
