//! What a browser is told. It never includes a key, or another player's split.

use serde_json::{Value, json};

use super::session::Session;
use crate::math::vector::dot;
use crate::report::html::rounded;

/// Who is asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Visitor,
    Player(usize),
    Host,
}

pub fn state(session: &Session, role: Role) -> Value {
    let seats = session.players.iter().zip(&session.board.seats).map(|(player, seat)| {
        json!({
            "name": player.person.as_ref().map(|person| &person.name),
            "origin": seat.origin,
            "destination": seat.destination,
            "has_moved": player.moves > 0,
            "cost": player.turns.last().map(|turn| dot(&turn.shares, &turn.costs)),
        })
    });
    let own = |index: usize| {
        let (player, seat) = (&session.players[index], &session.board.seats[index]);
        json!({ "index": index, "seat": seat, "shares": player.shares, "turns": player.turns })
    };
    json!({
        "rounds_played": session.rounds_played,
        "is_open": session.is_open,
        "is_host": role == Role::Host,
        "seats": seats.collect::<Vec<_>>(),
        "you": if let Role::Player(index) = role { own(index) } else { Value::Null },
    })
}

/// Each link in the last round. It is large, so it is asked for only when a round has ended.
#[derive(serde::Serialize)]
pub struct Links {
    flow: Vec<f32>,
    cost: Vec<f32>,
    free_flow_cost: Vec<f32>,
}

pub fn links(session: &Session) -> Links {
    let shown = |values: &[f64]| values.iter().copied().map(rounded).collect();
    Links {
        flow: shown(&session.traffic.link_flows),
        cost: shown(&session.traffic.link_costs),
        free_flow_cost: shown(&session.board.game.costs().free_flow()),
    }
}
