//! `observations.csv`, which is brought up to date with the game after every round.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use super::session::Session;

pub struct Observations {
    pub path: PathBuf,
    /// All that the file should hold.
    rows: Vec<u8>,
}

impl Observations {
    pub fn new(path: PathBuf) -> Self {
        Self { path, rows: b"player,day,route,share,loss,moved\n".to_vec() }
    }

    /// Adds the round that has just ended, in memory.
    pub fn add_round(&mut self, session: &Session) -> csv::Result<()> {
        let (board, day) = (&session.board, session.rounds_played());
        let mut rows = csv::Writer::from_writer(&mut self.rows);
        for (number, (player, seat)) in (1..).zip(session.players.iter().zip(&board.seats)) {
            // The seat comes first, so a name cannot start a formula. The round keeps apart two
            // spells of the same bot or person.
            let since =
                player.since_round.map_or(String::new(), |round| format!(" from round {round}"));
            let id = match &player.person {
                Some(person) => format!("seat {number}{since}: {}", person.name),
                None => format!("seat {number}{since} (bot)"),
            };
            let turn = &player.turns[day - 1];
            let losses = board.losses(&turn.shares, &turn.costs);
            for (route, (share, loss)) in seat.routes.iter().zip(turn.shares.iter().zip(losses)) {
                let route = board.route_name(route);
                rows.serialize((&id, day, route, share, loss, u8::from(turn.has_moved)))?;
            }
        }
        Ok(rows.flush()?)
    }

    /// What the file holds now, which is nothing if it is missing.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        match fs::read(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            contents => contents,
        }
    }

    /// Whether these contents begin the game's own rows, with the column `moved` or without it.
    pub fn are_own(&self, contents: &[u8]) -> bool {
        let lines = self.rows.split_inclusive(|&byte| byte == b'\n');
        let mut without_moved = lines.flat_map(|line| {
            line[..line.iter().rposition(|&byte| byte == b',').unwrap_or(0)].iter().chain(b"\n")
        });
        self.rows.starts_with(contents)
            || contents.iter().all(|byte| without_moved.next() == Some(byte))
    }

    /// Makes the file whole. If it holds anything else, that is kept under the name returned.
    pub fn write(&self) -> io::Result<Option<PathBuf>> {
        let (contents, mut set_aside) = (self.read()?, None);
        if !self.are_own(&contents) {
            let names = (1..).map(|copy| self.path.with_extension(format!("edited-{copy}.csv")));
            set_aside = names.into_iter().find(|name| !name.exists());
            set_aside.iter().try_for_each(|name| fs::rename(&self.path, name))?;
        }
        let kept = if self.rows.starts_with(&contents) { contents.len() } else { 0 };
        let mut file = match kept {
            0 => File::create(&self.path)?,
            _ => File::options().append(true).open(&self.path)?,
        };
        file.write_all(&self.rows[kept..])?;
        file.sync_data().map(|()| set_aside)
    }
}
