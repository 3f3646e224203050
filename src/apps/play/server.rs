//! The HTTP side: who is asking, and whether they may. A request's key alone decides its seat.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header, uri::Authority};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::journal::new_key;
use super::session::Action;
use super::store::Store;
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
        .route("/api/start", for_host(|Round { round }| Action::Start { round }))
        .route("/api/end", for_host(|Round { round }| Action::End { round }))
        .route("/api/free", for_host(|Named { name }| Action::Free { name }))
        .route("/api/restore", for_host(|Named { name }| Action::Restore { name }))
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
    let seat = store.session().players.iter().position(|player| player.key().is_some_and(is_given));
    seat.map_or(Role::Visitor, Role::Player)
}

fn failed(error: Error) -> Refusal {
    (StatusCode::INTERNAL_SERVER_ERROR, error.cause)
}

fn act(store: &mut Store, action: Action, role: Role) -> Reply {
    store.session().check(&action).map_err(|error| (StatusCode::BAD_REQUEST, error.cause))?;
    store.record(action).map_err(failed)?;
    Ok(Json(view::state(store, role)))
}

async fn state(State(game): State<Shared>, headers: HeaderMap) -> Json<Value> {
    let mut store = lock(&game);
    let role = role(&store, &headers);
    if role == Role::Host {
        store.catch_up();
    }
    Json(view::state(&store, role))
}

async fn links(State(game): State<Shared>) -> Json<Links> {
    Json(view::links(lock(&game).session()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
}

async fn join(State(game): State<Shared>, Json(Named { name }): Json<Named>) -> Reply {
    let (mut store, key) = (lock(&game), new_key().map_err(failed)?);
    let action = Action::Join { name: name.trim().into(), key: key.clone() };
    act(&mut store, action, Role::Visitor)
        .map(|_| Json(json!({ "key": key, "game": store.game_id() })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Split {
    round: usize,
    shares: Vec<f64>,
    /// How many of the seat's moves in this round the sender knows of. With it, neither a second
    /// tab nor a request that arrives late can overwrite a newer move.
    after_moves: Option<usize>,
}

async fn split(State(game): State<Shared>, headers: HeaderMap, Json(split): Json<Split>) -> Reply {
    let (mut store, Split { round, shares, after_moves }) = (lock(&game), split);
    let Role::Player(seat) = role(&store, &headers) else {
        return Err((StatusCode::FORBIDDEN, "only a player who has joined can move".into()));
    };
    let (session, action) = (store.session(), Action::Move { seat, round, shares });
    let is_stale = after_moves.is_some_and(|known| known != session.players[seat].moves);
    if is_stale && session.check(&action).is_ok() {
        return Err((StatusCode::CONFLICT, "a newer split was sent for your seat".into()));
    }
    act(&mut store, action, Role::Player(seat))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Round {
    round: usize,
}

/// A request that only the host may make, and the action that its body stands for.
fn for_host<B: DeserializeOwned + Send + 'static>(action: fn(B) -> Action) -> MethodRouter<Shared> {
    post(move |State(game): State<Shared>, headers: HeaderMap, Json(body): Json<B>| async move {
        let mut store = lock(&game);
        if role(&store, &headers) != Role::Host {
            return Err((StatusCode::FORBIDDEN, "only the host can do that".into()));
        }
        act(&mut store, action(body), Role::Host)
    })
}
