//! The HTTP side: who is asking, and whether they may. A request's key alone decides its seat.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header, uri::Authority};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::session::Action;
use super::store::{Store, new_key};
use super::view::{self, Links, Role};
use crate::support::error::Error;

const BODY_LIMIT: usize = 4096;

type Shared = Arc<Mutex<Store>>;
type Refusal = (StatusCode, String);
type Reply = Result<Json<Value>, Refusal>;

pub fn serve(listener: TcpListener, store: Store, page: String) -> io::Result<()> {
    let (page, is_local) = (Html(Bytes::from(page)), listener.local_addr()?.ip().is_loopback());
    let router = Router::new()
        .route("/", get(page))
        .route("/api/state", get(state))
        .route("/api/links", get(links))
        .route("/api/join", post(join))
        .route("/api/move", post(split))
        .route("/api/start", post(|game, headers, at| as_host(game, headers, at, true)))
        .route("/api/end", post(|game, headers, at| as_host(game, headers, at, false)))
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .layer(middleware::from_fn_with_state(is_local, guard))
        .with_state(Arc::new(Mutex::new(store)));
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
}

/// Keeps other sites out of a local game: they could point a name of their own at this address.
async fn guard(State(is_local): State<bool>, request: Request, next: Next) -> Response {
    let named = request.headers().get(header::HOST).map(HeaderValue::as_bytes);
    let is_direct = named.and_then(|name| Authority::try_from(name).ok()).is_some_and(|name| {
        name.host() == "localhost" || name.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    });
    if is_local && !is_direct {
        return (StatusCode::FORBIDDEN, "use the address that the server printed").into_response();
    }
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ];
    (headers, next.run(request).await).into_response()
}

fn lock(game: &Shared) -> MutexGuard<'_, Store> {
    game.lock().unwrap_or_else(PoisonError::into_inner)
}

fn role(store: &Store, headers: &HeaderMap) -> Role {
    let given = headers.get(header::AUTHORIZATION).map(HeaderValue::as_bytes);
    let given = given.and_then(|value| value.strip_prefix(b"Bearer ")).unwrap_or_default();
    let is_given = |key: &str| bool::from(key.as_bytes().ct_eq(given));
    if is_given(store.host_key()) {
        return Role::Host;
    }
    let mut people = store.session().players.iter().map(|player| player.person.as_ref());
    let seat = people.position(|person| person.is_some_and(|person| is_given(&person.key)));
    seat.map_or(Role::Visitor, Role::Player)
}

fn failed(error: Error) -> Refusal {
    (StatusCode::INTERNAL_SERVER_ERROR, error.cause)
}

fn act(store: &mut Store, action: Action, role: Role) -> Reply {
    store.session().check(&action).map_err(|error| (StatusCode::BAD_REQUEST, error.cause))?;
    store.record(action).map_err(failed)?;
    Ok(Json(view::state(store.session(), role)))
}

async fn state(State(game): State<Shared>, headers: HeaderMap) -> Json<Value> {
    let store = lock(&game);
    Json(view::state(store.session(), role(&store, &headers)))
}

async fn links(State(game): State<Shared>) -> Json<Links> {
    Json(view::links(lock(&game).session()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Newcomer {
    name: String,
}

async fn join(State(game): State<Shared>, Json(Newcomer { name }): Json<Newcomer>) -> Reply {
    let key = new_key().map_err(failed)?;
    let action = Action::Join { name: name.trim().into(), key: key.clone() };
    act(&mut lock(&game), action, Role::Visitor).map(|_| Json(json!({ "key": key })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Split {
    round: usize,
    shares: Vec<f64>,
}

async fn split(State(game): State<Shared>, headers: HeaderMap, Json(split): Json<Split>) -> Reply {
    let (mut store, Split { round, shares }) = (lock(&game), split);
    let Role::Player(seat) = role(&store, &headers) else {
        return Err((StatusCode::FORBIDDEN, "only a player who has joined can move".into()));
    };
    act(&mut store, Action::Move { seat, round, shares }, Role::Player(seat))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Round {
    round: usize,
}

async fn as_host(
    State(game): State<Shared>,
    headers: HeaderMap,
    Json(Round { round }): Json<Round>,
    starts: bool,
) -> Reply {
    let mut store = lock(&game);
    if role(&store, &headers) != Role::Host {
        return Err((StatusCode::FORBIDDEN, "only the host can start and end rounds".into()));
    }
    act(
        &mut store,
        if starts { Action::Start { round } } else { Action::End { round } },
        Role::Host,
    )
}
