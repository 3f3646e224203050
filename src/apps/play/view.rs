//! What a browser is told. It never includes a key, or another player's split.

use serde_json::{Value, json};

use super::session::Session;
use super::store::Store;
use crate::math::vector::dot;
use crate::report::html::rounded;

/// Who is asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Visitor,
    Player(usize),
    Host,
}

pub fn state(store: &Store, role: Role) -> Value {
    let session = store.session();
    let seats = session.players.iter().zip(&session.board.seats).map(|(player, seat)| {
        json!({
            "name": player.name(),
            "awaits_return": player.name().is_some() && player.key().is_none(),
            "origin": seat.origin,
            "destination": seat.destination,
            "end_links": [seat.routes[0].first(), seat.routes[0].last()],
            "has_moved": player.moves > 0,
            "cost": player.turns.last().map(|turn| dot(&turn.shares, &turn.costs)),
        })
    });
    let own = |index: usize| {
        let (player, seat) = (&session.players[index], &session.board.seats[index]);
        json!({
            "index": index,
            "seat": seat,
            "shares": player.shares,
            "moves": player.moves,
            "turns": player.turns,
        })
    };
    json!({
        "game": store.game_id(),
        "version": session.version,
        "rounds_played": session.rounds_played(),
        "mean_costs": session.mean_costs,
        "notice": store.notice().filter(|_| role == Role::Host),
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
