//! The routing game, through browsers and through its requests.

use std::fs;

use serde_json::json;

use crate::MARKUP;
use crate::browser::{Browser, client};
use crate::common::{Desk, assert_all_near, assert_near};
use crate::game::{Game, OBSERVATIONS, arguments, observed, scenario};

fn send_split(browser: &Browser, route: usize, share: f64) {
    browser.slide(&format!(".route:nth-child({route}) input"), share);
    browser.click("#send");
    browser.wait_for_text("#sent", "Sent.");
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn two_browsers_play_three_rounds_through_to_fit() {
    let desk = Desk::new();
    let game = Game::start(&desk, "0");
    let [host, first, second] = [(); 3].map(|()| Browser::new());
    host.open(&format!("{}#host={}", game.address, game.host_key));
    for (browser, name) in [(&first, "=1+1"), (&second, MARKUP)] {
        browser.open(&game.address);
        browser.type_in("#name", name);
        browser.click("#join button");
        browser.wait_for_text("#brief", "from home to work");
        assert!(browser.texts("#advance").is_empty());
    }
    host.wait_for_text("#seats", MARKUP);

    for (round, share) in [(1, 0.5), (2, 0.6), (3, 0.8)] {
        host.click("#advance");
        for browser in [&host, &first, &second] {
            browser.wait_for_text("#status", &format!("Round {round} is under way"));
        }
        send_split(&first, 1, share);
        if round == 1 {
            send_split(&second, 2, 0.5);
        }
        first.open(&game.address);
        assert_eq!(first.texts(".route output")[0], format!("{}%", 100.0 * share));
        host.click("#advance");
        for browser in [&host, &first, &second] {
            browser.wait_for_text("#status", &format!("Waiting for round {}", round + 1));
        }
        if round == 1 {
            // Its two narrow roads cost (3/4 + 1/2 + 2/3) / 3 and (3/4 + 3/4 + 2/3) / 3.
            assert!(first.text("#map-legend").contains("Route 1: 1.361"));
        }
    }
    let rest = format!("seat 2: {MARKUP}");
    assert_all_near(&observed(&desk, "seat 1: =1+1", 3).0, &[0.8, 0.1, 0.1], 1e-9);
    assert_all_near(&observed(&desk, &rest, 3).0, &[0.25, 0.5, 0.25], 1e-9);
    [host, first, second].iter().for_each(|browser| browser.assert_clean(&game.address));

    let fit = desk.succeed(&["fit", OBSERVATIONS]);
    assert_eq!(fit.cells("players", "player"), ["seat 1: =1+1", &rest, "seat 3 (bot)"]);
    assert!(fit.column("players", "scale")[0] > 0.0);
    // The bot's rate is the scenario's.
    assert_near(fit.figure("fit.seat 3 (bot).scale"), 1.5, 1e-6);
    assert_near(fit.figure("fit.seat 3 (bot).decay"), 0.4, 1e-6);
}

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
