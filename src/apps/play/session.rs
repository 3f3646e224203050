//! The rules: who sits where, what may happen next, and what it changes. The same actions always
//! give the same game, so a list of them is all that has to be kept.

use serde::{Deserialize, Serialize};

use super::board::{Board, RoundFlows};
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
    Join { name: String, key: String },
    Move { seat: usize, round: usize, shares: Vec<f64> },
    Start { round: usize },
    End { round: usize },
}

#[derive(Debug)]
pub struct Person {
    pub name: String,
    pub key: String,
}

/// What a seat did in one round, and what each route cost.
#[derive(Debug, Serialize)]
pub struct Turn {
    pub shares: Vec<f64>,
    pub costs: Vec<f64>,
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
}

#[derive(Debug)]
pub struct Session {
    pub board: Board,
    pub players: Vec<Player>,
    pub rounds_played: usize,
    pub is_open: bool,
    /// That of the last round played.
    pub traffic: RoundFlows,
}

impl Session {
    /// Every seat starts as a bot's, with an even split.
    pub fn new(board: Board) -> Self {
        let even = |routes: usize| vec![1.0 / routes as f64; routes];
        let bot = |shares| Player { person: None, shares, moves: 0, turns: Vec::new() };
        let players = board.seats.iter().map(|seat| bot(even(seat.routes.len()))).collect();
        Self { board, players, rounds_played: 0, is_open: false, traffic: RoundFlows::default() }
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
        }
    }

    fn check_name(&self, name: &str) -> Result<()> {
        let people = || self.players.iter().filter_map(|player| player.person.as_ref());
        if !(1..=NAME_LIMIT).contains(&name.chars().count()) || name.contains(char::is_control) {
            Err(error!("a name needs from 1 to {NAME_LIMIT} characters, on one line"))
        } else if people().any(|person| person.name == name) {
            Err(error!("that name is taken"))
        } else if people().count() == self.players.len() {
            Err(error!("all {} seats are taken", self.players.len()))
        } else {
            Ok(())
        }
    }

    /// Naming the round keeps a late or repeated request from acting on the next one.
    fn check_round(&self, round: usize, must_be_open: bool) -> Result<()> {
        let next = self.rounds_played + 1;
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
        match action {
            Action::Join { name, key } => {
                if let Some(player) = self.players.iter_mut().find(|player| player.person.is_none())
                {
                    player.person = Some(Person { name, key });
                }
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
            let turn = Turn { shares: player.shares.clone(), costs: seat.costs(&self.traffic) };
            if player.person.is_none() {
                player.shares = self.board.learn(round, &turn.shares, &turn.costs);
            }
            player.moves = 0;
            player.turns.push(turn);
        }
        (self.rounds_played, self.is_open) = (round, false);
    }
}

impl Player {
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
