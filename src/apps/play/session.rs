//! The rules: who sits where, what may happen next, and what it changes. The same actions always
//! give the same game, so a list of them is all that has to be kept.

use serde::{Deserialize, Serialize};

use super::board::{Board, RoundFlows, Seat};
use crate::support::error::{Result, error, fraction};

const NAME_LIMIT: usize = 40;
/// These two bound what players can make the server keep.
const MOVES_PER_ROUND_LIMIT: usize = 100;
const ROUND_LIMIT: usize = 1000;
const TOTAL_TOLERANCE: f64 = 1e-6;

/// Something that a player or the host does. Rounds are counted from 1, and seats from 0.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Join {
        name: String,
        key: String,
    },
    Move {
        seat: usize,
        round: usize,
        shares: Vec<f64>,
    },
    Start {
        round: usize,
    },
    End {
        round: usize,
    },
    /// Gives a person's seat back to a bot.
    Free {
        name: String,
    },
    /// Withdraws a person's key, and keeps their seat for whoever next joins under their name.
    Restore {
        name: String,
    },
}

#[derive(Debug)]
pub struct Person {
    pub name: String,
    /// There is none while the seat waits for its person to join again.
    pub key: Option<String>,
}

/// What a seat did in one round, and what each route cost.
#[derive(Debug, Serialize)]
pub struct Turn {
    pub shares: Vec<f64>,
    pub costs: Vec<f64>,
    /// Whether the shares were chosen in this round, and not left over from the last.
    pub has_moved: bool,
}

#[derive(Debug)]
pub struct Player {
    /// A seat without one is a bot's.
    pub person: Option<Person>,
    /// What is played if the round ends now.
    pub shares: Vec<f64>,
    /// How often the person has moved in this round.
    pub moves: usize,
    pub turns: Vec<Turn>,
    /// If the seat has ever been freed, the first round of its present bot or person.
    pub since_round: Option<usize>,
}

#[derive(Debug)]
pub struct Session {
    pub board: Board,
    pub players: Vec<Player>,
    /// The mean cost of the seats' trips, in each round played.
    pub mean_costs: Vec<f64>,
    pub is_open: bool,
    /// How many actions have been taken.
    pub version: usize,
    /// That of the last round played.
    pub traffic: RoundFlows,
}

impl Session {
    /// Every seat starts as a bot's, with an even split.
    pub fn new(board: Board) -> Self {
        let bot = |seat: &Seat| Player {
            person: None,
            shares: seat.even_split(),
            moves: 0,
            turns: Vec::new(),
            since_round: None,
        };
        let (players, traffic) = (board.seats.iter().map(bot).collect(), RoundFlows::default());
        Self { board, players, mean_costs: Vec::new(), is_open: false, version: 0, traffic }
    }

    pub fn rounds_played(&self) -> usize {
        self.mean_costs.len()
    }

    /// The seat of the person with this name, or with `None` the first bot's.
    fn seat_of(&self, name: Option<&str>) -> Option<usize> {
        self.players.iter().position(|player| player.name() == name)
    }

    /// Says why an action cannot be taken now, if it cannot.
    pub fn check(&self, action: &Action) -> Result<()> {
        match action {
            Action::Join { name, .. } => self.check_name(name),
            Action::Move { seat, round, shares } => {
                self.check_round(*round, true)?;
                let player =
                    self.players.get(*seat).ok_or_else(|| error!("there is no such seat"))?;
                player.check_move(shares)
            }
            Action::Start { round } => self.check_round(*round, false),
            Action::End { round } => self.check_round(*round, true),
            Action::Free { name } | Action::Restore { name } => {
                self.seat_of(Some(name)).map(drop).ok_or_else(|| error!("no player has that name"))
            }
        }
    }

    fn check_name(&self, name: &str) -> Result<()> {
        if !(1..=NAME_LIMIT).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(error!("a name needs from 1 to {NAME_LIMIT} characters, on one line"));
        }
        match self.seat_of(Some(name)) {
            Some(seat) if self.players[seat].key().is_some() => {
                Err(error!("that name is taken; if the seat is yours, ask the host to restore it"))
            }
            None if self.seat_of(None).is_none() => {
                Err(error!("all {} seats are taken", self.players.len()))
            }
            _ => Ok(()),
        }
    }

    /// Naming the round keeps a late or repeated request from acting on the next one.
    fn check_round(&self, round: usize, must_be_open: bool) -> Result<()> {
        let next = self.rounds_played() + 1;
        if round != next || self.is_open != must_be_open {
            let state = if self.is_open { "is under way" } else { "has not started" };
            return Err(error!("that cannot be done now: round {next} {state}"));
        }
        if round > ROUND_LIMIT {
            return Err(error!("the game has reached its limit of {ROUND_LIMIT} rounds"));
        }
        Ok(())
    }

    /// Takes an action that has passed [`Self::check`].
    pub fn apply(&mut self, action: Action) {
        let next_round = self.rounds_played() + 1;
        self.version += 1;
        match action {
            Action::Join { name, key } => {
                let own_seat = self.seat_of(Some(&name));
                let Some(seat) = own_seat.or(self.seat_of(None)) else { return };
                let player = &mut self.players[seat];
                player.person = Some(Person { name, key: Some(key) });
                if own_seat.is_none() {
                    player.since_round = player.since_round.map(|_| next_round);
                }
            }
            Action::Free { name } => {
                let Some(seat) = self.seat_of(Some(&name)) else { return };
                let player = &mut self.players[seat];
                // Hedge could never take up a route that the person left empty.
                player.shares = self.board.seats[seat].even_split();
                (player.person, player.moves, player.since_round) = (None, 0, Some(next_round));
            }
            Action::Restore { name } => {
                let Some(seat) = self.seat_of(Some(&name)) else { return };
                self.players[seat].person = Some(Person { name, key: None });
            }
            Action::Move { seat, shares, .. } => {
                self.players[seat].shares = shares;
                self.players[seat].moves += 1;
            }
            Action::Start { .. } => self.is_open = true,
            Action::End { round } => self.end(round),
        }
    }

    fn end(&mut self, round: usize) {
        self.traffic = self.board.traffic(self.players.iter().map(|player| &player.shares));
        for (player, seat) in self.players.iter_mut().zip(&self.board.seats) {
            let has_moved = player.moves > 0 || player.person.is_none();
            let turn =
                Turn { shares: player.shares.clone(), costs: seat.costs(&self.traffic), has_moved };
            if player.person.is_none() {
                player.shares = self.board.learn(round, &turn.shares, &turn.costs);
            }
            player.moves = 0;
            player.turns.push(turn);
        }
        self.mean_costs.push(self.board.mean_cost(&self.traffic));
        self.is_open = false;
    }
}

impl Player {
    pub fn name(&self) -> Option<&str> {
        Some(&self.person.as_ref()?.name)
    }

    pub fn key(&self) -> Option<&str> {
        self.person.as_ref()?.key.as_deref()
    }

    fn check_move(&self, shares: &[f64]) -> Result<()> {
        if self.moves >= MOVES_PER_ROUND_LIMIT {
            return Err(error!(
                "a round takes at most {MOVES_PER_ROUND_LIMIT} moves from a player"
            ));
        }
        if shares.len() != self.shares.len() {
            return Err(error!("give one share for each of your {} routes", self.shares.len()));
        }
        let total = shares.iter().map(|&share| fraction("a share", share)).sum::<Result<f64>>()?;
        if (total - 1.0).abs() > TOTAL_TOLERANCE {
            return Err(error!("the shares add up to {total}, not to 1"));
        }
        Ok(())
    }
}
