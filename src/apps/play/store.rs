//! A game on disk. Each action reaches a journal before it takes effect, and the observations are
//! derived from the journal, so a game survives being stopped at any moment.

use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha1::{Digest, Sha1};

use super::board::Board;
use super::journal::{Journal, failure};
use super::observations::Observations;
use super::session::{Action, Session};
use crate::support::error::{Error, Result, error};

const JOURNAL: &str = ".wardrop/game.jsonl";
const OBSERVATIONS: &str = "observations.csv";

pub struct Store {
    session: Session,
    journal: Journal,
    observations: Observations,
    /// Whether the file of observations lacks a round.
    is_behind: bool,
    notice: Option<String>,
}

impl Store {
    pub fn open(board: Board, folder: &Path) -> Result<Self> {
        let path = folder.join(OBSERVATIONS);
        let observations = Observations::new(path.clone());
        let written = observations.read().map_err(|cause| failure(cause, &path))?;
        let foreign = error!(
            "this file is not from this game, or it was changed since, so it will not be added \
             to; move it, or choose another folder with --out"
        )
        .in_file(&path);
        if !written.is_empty() && !folder.join(JOURNAL).exists() {
            return Err(foreign);
        }
        let (journal, actions) = Journal::open(folder.join(JOURNAL), &board)?;
        let session = Session::new(board);
        let mut store = Self { session, journal, observations, is_behind: false, notice: None };
        for (action, line) in actions.into_iter().zip(2..) {
            let place = |error: Error| error.on_line(line).in_file(&store.journal.path);
            store.session.check(&action).map_err(place)?;
            store.apply(action)?;
        }
        if !store.observations.are_own(&written) {
            return Err(foreign);
        }
        store.observations.write().map_err(|cause| failure(cause, &path))?;
        Ok(store)
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn host_key(&self) -> &str {
        &self.journal.host_key
    }

    /// A public name that tells this game from any other at the same address.
    pub fn game_id(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(&Sha1::digest(self.host_key())[..9])
    }

    pub fn observations_path(&self) -> &Path {
        &self.observations.path
    }

    /// What the host should know of the last attempt to write the observations.
    pub fn notice(&self) -> Option<&str> {
        self.notice.as_deref()
    }

    /// Keeps and takes an action that the session allows.
    pub fn record(&mut self, action: Action) -> Result<()> {
        self.journal.append(&action)?;
        self.is_behind |= matches!(action, Action::End { .. });
        self.apply(action)?;
        self.catch_up();
        Ok(())
    }

    /// Writes the rounds that the observations lack. A failure, as when a spreadsheet has locked
    /// the file, does not stop the game: the journal has the rounds.
    pub fn catch_up(&mut self) {
        if !self.is_behind {
            return;
        }
        let outcome = self.observations.write();
        self.is_behind = outcome.is_err();
        self.notice = match outcome {
            Ok(set_aside) => set_aside.map(|copy| {
                let copy = copy.display();
                format!("{OBSERVATIONS} was changed, so it has been written afresh. The changed file is now {copy}.")
            }),
            Err(cause) => Some(format!(
                "{OBSERVATIONS} cannot be written: {cause}. No round is lost, and the server keeps trying."
            )),
        };
    }

    fn apply(&mut self, action: Action) -> Result<()> {
        let ends_round = matches!(action, Action::End { .. });
        self.session.apply(action);
        if ends_round {
            self.observations.add_round(&self.session).map_err(Error::new)?;
        }
        Ok(())
    }
}
