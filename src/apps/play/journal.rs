//! The list of a game's actions on disk, from which all else is derived.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

use super::board::Board;
use super::session::Action;
use crate::io::checksum::Checksum;
use crate::support::error::{Error, Result, error};

/// A secret that cannot be guessed.
pub fn new_key() -> Result<String> {
    let mut bytes = [0; 18];
    getrandom::fill(&mut bytes).map_err(|cause| error!(Io: "cannot draw a key: {cause}"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

/// The first line.
#[derive(Serialize, Deserialize)]
struct Heading {
    board: String,
    host_key: String,
}

pub struct Journal {
    pub path: PathBuf,
    pub host_key: String,
    /// Locked for as long as the game is served.
    file: File,
    lines: Vec<u8>,
}

impl Journal {
    /// Starts a journal, or opens one with its actions so far.
    pub fn open(path: PathBuf, board: &Board) -> Result<(Self, Vec<Action>)> {
        let (mut file, mut lines) = (open_locked(&path)?, Vec::new());
        file.read_to_end(&mut lines).map_err(|cause| failure(cause, &path))?;
        // A line that was cut short was never acknowledged.
        lines.truncate(lines.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
        file.set_len(lines.len() as u64).map_err(|cause| failure(cause, &path))?;

        let mut identity = Checksum::default();
        identity.add(board.identity().as_bytes());
        if lines.is_empty() {
            let heading = Heading { board: identity.to_string(), host_key: new_key()? };
            let mut journal = Self { path, host_key: heading.host_key.clone(), file, lines };
            return journal.append(&heading).map(|()| (journal, Vec::new()));
        }
        let damaged = |cause| error!("the saved game is damaged: {cause}").in_file(&path);
        let mut entries = serde_json::Deserializer::from_slice(&lines);
        let heading = Heading::deserialize(&mut entries).map_err(damaged)?;
        if heading.board != identity.to_string() {
            let cause = error!(
                "this game was played with another scenario or number of seats, or with a release \
                 that finds other routes; use the same, or choose another folder with --out"
            );
            return Err(cause.in_file(&path));
        }
        let actions = entries.into_iter().collect::<serde_json::Result<_>>().map_err(damaged)?;
        Ok((Self { path, host_key: heading.host_key, file, lines }, actions))
    }

    /// Adds a line, whole or not at all. A journal that has been removed is written afresh.
    pub fn append(&mut self, entry: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(entry).map_err(Error::new)? + "\n";
        let mut kept = self.lines.len();
        if !self.path.exists() {
            (self.file, kept) = (open_locked(&self.path)?, 0);
        }
        let missing = [&self.lines[kept..], line.as_bytes()].concat();
        if let Err(cause) = self.file.write_all(&missing).and_then(|()| self.file.sync_data()) {
            _ = if kept > 0 {
                self.file.set_len(kept as u64)
            } else {
                std::fs::remove_file(&self.path)
            };
            return Err(failure(cause, &self.path));
        }
        self.lines.extend(line.bytes());
        Ok(())
    }
}

fn open_locked(path: &Path) -> Result<File> {
    let mut options = File::options();
    // It holds everyone's keys.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let folder = path.parent().map(std::fs::create_dir_all).transpose();
    let file = folder.and_then(|_| options.read(true).append(true).create(true).open(path));
    let file = file.map_err(|cause| failure(cause, path))?;
    file.try_lock().map_err(|_| error!(Io: "another server is playing this game").in_file(path))?;
    Ok(file)
}

pub fn failure(cause: io::Error, path: &Path) -> Error {
    error!(Io: "cannot keep the game here: {cause}").in_file(path)
}
