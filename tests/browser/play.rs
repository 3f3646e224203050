//! The routing game, through its requests and its files.

use std::fs;

use serde_json::json;

use crate::browser::client;
use crate::common::{Desk, shipped};
use crate::game::{Game, OBSERVATIONS, arguments, observed, scenario};

#[test]
fn bad_requests_are_refused_and_change_nothing() {
    let desk = Desk::new();
    let game = Game::start(&desk, "0");
    assert!(game.address.starts_with("http://127.0.0.1:"));
    let (first, second) = (game.join("first"), game.join("second"));
    let split = |shares| json!({ "round": 1, "shares": shares }).to_string();
    let fair = || split(json!([1, 0, 0]));
    assert_eq!(game.send("move", &first, fair()).0, 400);
    game.host("start", 1);

    let (keys, round) = ([&first, &second, &game.host_key], r#"{"round":1}"#);
    let before = keys.map(|key| game.state(key));
    for (path, key, body, status) in [
        ("end", &first[..], round.into(), 403),
        ("end", "", round.into(), 403),
        ("start", &game.host_key, round.into(), 400),
        ("end", &game.host_key, r#"{"round":2}"#.into(), 400),
        ("free", &second, r#"{"name":"first"}"#.into(), 403),
        ("restore", "", r#"{"name":"first"}"#.into(), 403),
        ("free", &game.host_key, r#"{"name":"nobody"}"#.into(), 400),
        ("move", &first, r#"{"round":1,"after_moves":1,"shares":[1,0,0]}"#.into(), 409),
        ("move", "guess", fair(), 403),
        ("move", &game.host_key, fair(), 403),
        ("move", &first, r#"{"round":1,"seat":1,"shares":[1,0,0]}"#.into(), 422),
        ("move", &first, split(json!([1, 0])), 400),
        ("move", &first, split(json!([2, -1, 0])), 400),
        ("move", &first, split(json!([0, 0, 0])), 400),
        ("move", &first, "{".into(), 400),
        ("join", "", json!({ "name": "x".repeat(5000) }).to_string(), 413),
        ("join", "", json!({ "name": "x".repeat(41) }).to_string(), 400),
        ("join", "", json!({ "name": "two\nlines" }).to_string(), 400),
        ("join", "", json!({ "name": " first " }).to_string(), 400),
    ] {
        assert_eq!(game.send(path, key, &body).0, status, "{path} {body}");
    }
    let renamed = client().get(&game.address).header("Host", "elsewhere.test").call();
    assert_eq!(renamed.unwrap().status(), 403);
    assert_eq!(keys.map(|key| game.state(key)), before);
    assert!(keys.iter().all(|key| !before.concat().contains(key.as_str())));

    game.join("third");
    assert!(game.send("join", "", json!({ "name": "fourth" })).1.contains("seats are taken"));
}

#[test]
fn a_killed_server_loses_nothing() {
    let desk = Desk::new();
    let game = Game::start(&desk, "0");
    let (key, host_key) = (game.join("first"), game.host_key.clone());
    game.host("start", 1);
    game.host("end", 1);
    game.host("start", 2);
    game.accept("move", &key, json!({ "round": 2, "shares": [0.7, 0.2, 0.1] }));
    let (state, rows) = (game.state(&key), fs::read(desk.path(OBSERVATIONS)).unwrap());

    // Both files end as if the server had been stopped while it wrote.
    let game = game.restart(&desk, || {
        desk.write(OBSERVATIONS, &rows[..rows.len() - 30]);
        let journal = fs::read(desk.path("game/.wardrop/game.jsonl")).unwrap();
        desk.write("game/.wardrop/game.jsonl", [&journal[..], b"{\"end\":{\"ro"].concat());
    });
    assert_eq!((game.state(&key), &game.host_key), (state, &host_key));
    assert_eq!(fs::read(desk.path(OBSERVATIONS)).unwrap(), rows);
    game.host("end", 2);
    assert_eq!(observed(&desk, "seat 1: first", 2).0, [0.7, 0.2, 0.1]);
}

#[test]
fn a_folder_that_is_not_this_games_is_refused() {
    let desk = Desk::new();
    let scenario = scenario(&desk);
    let refusal = |seats| desk.attempt_in("game", &arguments(&scenario, seats, "0")).stderr;
    let game = Game::start(&desk, "0");
    assert!(refusal("3").contains("another server"));
    drop(game);
    assert!(refusal("4").contains("number of seats"));
    assert!(refusal("201").contains("limit of 200"));
    desk.write(OBSERVATIONS, "mine");
    assert!(refusal("3").contains("not from this game"));
    assert_eq!(fs::read_to_string(desk.path(OBSERVATIONS)).unwrap(), "mine");
}

fn play_round(game: &Game, round: usize) {
    game.host("start", round);
    game.host("end", round);
}

#[test]
fn every_round_reaches_a_file_that_was_replaced_or_removed() {
    let desk = Desk::new();
    let game = Game::start(&desk, "0");
    let has_rounds =
        |count| (1..=count).all(|day| observed(&desk, "seat 1 (bot)", day).0.len() == 3);
    let replace =
        |contents: &[u8]| fs::rename(desk.write("saved", contents), desk.path(OBSERVATIONS));
    play_round(&game, 1);
    replace(&fs::read(desk.path(OBSERVATIONS)).unwrap()).unwrap();
    play_round(&game, 2);
    assert!(has_rounds(2));

    replace(b"my notes").unwrap();
    play_round(&game, 3);
    assert!(has_rounds(3) && game.state(&game.host_key).contains("observations.edited-1.csv"));
    assert_eq!(fs::read(desk.path("game/observations.edited-1.csv")).unwrap(), b"my notes");

    // A file that cannot be written holds nothing up, and is made whole once it can be.
    fs::remove_file(desk.path(OBSERVATIONS)).unwrap();
    fs::create_dir(desk.path(OBSERVATIONS)).unwrap();
    play_round(&game, 4);
    assert!(game.state(&game.host_key).contains("cannot be written"));
    fs::remove_dir(desk.path(OBSERVATIONS)).unwrap();
    assert!(game.state(&game.host_key).contains(r#""notice":null"#) && has_rounds(4));

    fs::remove_dir_all(desk.path("game")).unwrap();
    play_round(&game, 5);
    play_round(&game.restart(&desk, || {}), 6);
    assert!(has_rounds(6));
}

#[test]
fn a_seat_that_changes_hands_can_still_be_fitted() {
    let desk = Desk::new();
    let game = Game::start(&desk, "0");
    for round in [1, 3] {
        play_round(&game, round);
        let key = game.join("north");
        play_round(&game, round + 1);
        game.accept("free", &game.host_key, json!({ "name": "north" }));
        assert!(game.state(&key).contains(r#""you":null"#));
    }
    let players = desk.succeed(&["fit", OBSERVATIONS]).cells("players", "player");
    let first_seat: Vec<_> = players.iter().filter_map(|id| id.strip_prefix("seat 1")).collect();
    assert_eq!(first_seat, [" (bot)", ": north", " from round 3 (bot)", " from round 4: north"]);
}

#[test]
fn a_game_that_was_stored_without_the_column_of_moves_goes_on() {
    let (desk, stored) = (Desk::new(), |name| {
        fs::read(shipped(&format!("tests/stored/format_1/game/{name}"))).unwrap()
    });
    desk.write("game/.wardrop/game.jsonl", stored("game.jsonl"));
    desk.write(OBSERVATIONS, stored("observations.csv"));
    play_round(&Game::start(&desk, "0"), 3);
    assert_eq!(observed(&desk, "seat 1: north", 3).0, [0.7, 0.2, 0.1]);
    let rows = fs::read_to_string(desk.path(OBSERVATIONS)).unwrap();
    let own = rows.lines().filter(|row| row.contains("north")).step_by(3);
    assert_eq!(own.map(|row| row.ends_with(",1")).collect::<Vec<_>>(), [true, false, false]);
}
