//! A game on disk. Each action reaches a journal before it takes effect, and the observations are
//! derived from the journal, so a game survives being stopped at any moment.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

use super::board::Board;
use super::session::{Action, Session};
use crate::io::checksum::Checksum;
use crate::support::error::{Error, Result, error};

const JOURNAL: &str = ".wardrop/game.jsonl";
const OBSERVATIONS: &str = "observations.csv";

/// The journal's first line.
#[derive(Serialize, Deserialize)]
struct Heading {
    board: String,
    host_key: String,
}

/// A secret that cannot be guessed.
pub fn new_key() -> Result<String> {
    let mut bytes = [0; 18];
    getrandom::fill(&mut bytes).map_err(|cause| error!("cannot draw a key: {cause}"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

/// A file that only grows, by whole entries.
struct Log {
    file: File,
    path: PathBuf,
}

impl Log {
    fn open(path: PathBuf, options: &mut OpenOptions) -> Result<(Self, Vec<u8>)> {
        let mut contents = Vec::new();
        let mut open = || {
            path.parent().map(std::fs::create_dir_all).transpose()?;
            let mut file = options.read(true).append(true).create(true).open(&path)?;
            file.read_to_end(&mut contents).map(|_| file)
        };
        let file = open().map_err(|cause| failure(cause, &path))?;
        Ok((Self { file, path }, contents))
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let mut append = || {
            let length = self.file.metadata()?.len();
            let written = self.file.write_all(bytes).and_then(|()| self.file.sync_data());
            written.inspect_err(|_| _ = self.file.set_len(length))
        };
        append().map_err(|cause| failure(cause, &self.path))
    }

    fn append_line(&mut self, entry: &impl Serialize) -> Result<()> {
        self.append((serde_json::to_string(entry).map_err(Error::new)? + "\n").as_bytes())
    }
}

fn failure(cause: io::Error, path: &Path) -> Error {
    error!("cannot keep the game here: {cause}").in_file(path)
}

pub struct Store {
    session: Session,
    host_key: String,
    journal: Log,
    observations: Log,
    /// Rows that the file of observations still lacks.
    unwritten: Vec<u8>,
}

impl Store {
    pub fn open(board: Board, folder: &Path) -> Result<Self> {
        let (observations, written) = Log::open(folder.join(OBSERVATIONS), &mut File::options())?;
        let foreign = error!(
            "this file is not from this game, or it was changed since, so it will not be added \
             to; move it, or choose another folder with --out"
        )
        .in_file(&observations.path);
        if !written.is_empty() && !folder.join(JOURNAL).exists() {
            return Err(foreign);
        }
        let (journal, host_key, actions) = open_journal(folder.join(JOURNAL), &board)?;
        let unwritten = b"player,day,route,share,loss\n".to_vec();
        let mut store =
            Self { session: Session::new(board), host_key, journal, observations, unwritten };
        for (action, line) in actions.into_iter().zip(2..) {
            let place = |error: Error| error.on_line(line).in_file(&store.journal.path);
            store.session.check(&action).map_err(place)?;
            store.apply(action)?;
        }
        store.unwritten = store.unwritten.strip_prefix(&written[..]).ok_or(foreign)?.to_vec();
        store.write_observations()?;
        Ok(store)
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn host_key(&self) -> &str {
        &self.host_key
    }

    pub fn observations_path(&self) -> PathBuf {
        self.observations.path.clone()
    }

    /// Keeps and takes an action that the session allows.
    pub fn record(&mut self, action: Action) -> Result<()> {
        self.journal.append_line(&action)?;
        self.apply(action)?;
        self.write_observations()
    }

    fn apply(&mut self, action: Action) -> Result<()> {
        let ends_round = matches!(action, Action::End { .. });
        self.session.apply(action);
        if ends_round {
            write_round(&self.session, &mut self.unwritten).map_err(Error::new)?;
        }
        Ok(())
    }

    fn write_observations(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.observations.append(&self.unwritten)?;
            self.unwritten.clear();
        }
        Ok(())
    }
}

/// The journal, with the host's key and the actions so far.
fn open_journal(path: PathBuf, board: &Board) -> Result<(Log, String, Vec<Action>)> {
    let mut options = File::options();
    // It holds everyone's keys.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let (mut journal, contents) = Log::open(path.clone(), &mut options)?;
    let in_use = |_| error!("another server is playing this game").in_file(&path);
    journal.file.try_lock().map_err(in_use)?;
    // A line that was cut short was never acknowledged.
    let whole = contents.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    journal.file.set_len(whole as u64).map_err(|cause| failure(cause, &path))?;

    let mut identity = Checksum::default();
    identity.add(board.identity().as_bytes());
    if whole == 0 {
        let heading = Heading { board: identity.to_string(), host_key: new_key()? };
        journal.append_line(&heading)?;
        return Ok((journal, heading.host_key, Vec::new()));
    }
    let damaged = |cause| error!("the saved game is damaged: {cause}").in_file(&path);
    let mut lines = serde_json::Deserializer::from_slice(&contents[..whole]);
    let heading = Heading::deserialize(&mut lines).map_err(damaged)?;
    if heading.board != identity.to_string() {
        let cause = error!(
            "this game was played with another scenario or number of seats; use the same, or \
             choose another folder with --out"
        );
        return Err(cause.in_file(&path));
    }
    let actions = lines.into_iter().collect::<serde_json::Result<_>>().map_err(damaged)?;
    Ok((journal, heading.host_key, actions))
}

/// The last round's rows. The seat comes first in a player's id, so a name cannot start a formula.
fn write_round(session: &Session, out: &mut Vec<u8>) -> csv::Result<()> {
    let (board, mut rows) = (&session.board, csv::Writer::from_writer(out));
    for (number, (player, seat)) in (1..).zip(session.players.iter().zip(&board.seats)) {
        let id = match &player.person {
            Some(person) => format!("seat {number}: {}", person.name),
            None => format!("seat {number} (bot)"),
        };
        let turn = &player.turns[session.rounds_played - 1];
        let losses = board.losses(&turn.shares, &turn.costs);
        for (route, (share, loss)) in seat.routes.iter().zip(turn.shares.iter().zip(losses)) {
            rows.serialize((&id, session.rounds_played, board.route_name(route), share, loss))?;
        }
    }
    Ok(rows.flush()?)
}
