//! The routing game, as a class meets it.

use serde_json::json;

use crate::MARKUP;
use crate::browser::{Browser, in_both_browsers};
use crate::common::{Desk, assert_all_near, assert_near, shipped};
use crate::game::{Game, OBSERVATIONS, arguments, observed};

in_both_browsers!(
    a_class_plays_three_rounds_through_to_fit,
    a_move_outlasts_a_lost_server_and_never_overwrites_a_newer_one,
    seats_are_restored_and_freed_and_belong_to_their_game,
);

fn join(browser: &Browser, name: &str) {
    browser.eval("all('#name')[0].value = ''");
    browser.type_in("#name", name);
    browser.click("#join button");
}

/// Joins, and returns the key.
fn take_seat(browser: &Browser, name: &str) -> String {
    join(browser, name);
    browser.wait_for_text("#brief", "You route");
    let game = "(await (await fetch('api/state')).json()).game";
    let key = browser.eval(&format!("(async () => localStorage['wardrop-key-' + {game}])()"));
    key.as_str().unwrap().into()
}

fn send_split(browser: &Browser, route: usize, share: f64) {
    browser.wait_for("!all('#send')[0].disabled");
    browser.slide(&format!(".route:nth-child({route}) input"), share);
    browser.click("#send");
}

fn a_class_plays_three_rounds_through_to_fit(browser: &Browser) {
    let desk = Desk::new();
    let game = Game::start(&desk, "0");
    let player = browser.open_window(&game.address);
    take_seat(browser, "=1+1");
    assert!(
        browser.text("#aim").contains("lowest mean cost") && browser.texts("#start").is_empty()
    );
    let other = game.join(MARKUP);

    let host = browser.open_window(&game.host_address());
    assert_eq!(browser.eval("location.href"), game.address);
    assert!(browser.text(".invitation").contains(&game.address));
    assert_eq!(browser.eval("all('.invitation svg')[0].getBoundingClientRect().width"), 300);
    assert!(browser.text("#seats").contains(MARKUP));
    assert!(
        browser.text("#class").contains("tends to 2. Working together, the seats could reach 1.5.")
    );

    for (round, share) in [(1, 0.5), (2, 0.6), (3, 0.8)] {
        browser.double_click("#start");
        browser.wait_for_text("#moved", "0 of 2 players have moved");
        if round == 1 {
            browser.click("#end");
            browser.answer(false);
            game.accept("move", &other, json!({ "round": 1, "shares": [0.25, 0.5, 0.25] }));
        }
        browser.turn_to(&player);
        browser.wait_for_text("#status", &format!("Round {round} is under way"));
        if round == 2 {
            // Its two narrow roads cost (3/4 + 1/2 + 2/3) / 3 and (3/4 + 3/4 + 2/3) / 3.
            assert_eq!(browser.texts(".route .cost")[0], "took 1.361 units");
        }
        send_split(browser, 1, share);
        browser.wait_for_text("#sent", "Sent.");
        browser.turn_to(&host);
        browser.wait_for_text("#moved", if round == 1 { "2 of 2" } else { "1 of 2" });
        browser.double_click("#end");
        browser.wait_for_text("#status", &format!("Waiting for round {}", round + 1));
    }
    assert_eq!(browser.eval("all('#class [aria-label=dot] circle').length"), 3);
    for window in [&host, &player] {
        browser.turn_to(window);
        browser.assert_clean(&game.address);
        browser.open(&game.address);
    }
    assert_eq!(browser.texts(".route output")[0], "80%");
    assert_all_near(&observed(&desk, "seat 1: =1+1", 3).0, &[0.8, 0.1, 0.1], 1e-9);

    let (fit, rest) = (desk.succeed(&["fit", OBSERVATIONS]), format!("seat 2: {MARKUP}"));
    assert_eq!(fit.cells("players", "player"), ["seat 1: =1+1", &rest, "seat 3 (bot)"]);
    assert_eq!(fit.column("players", "days_used"), [2.0, 0.0, 2.0]);
    assert!(fit.column("players", "scale")[0] > 0.0);
    // The bot's rate is the scenario's.
    assert_near(fit.figure("fit.seat 3 (bot).scale"), 1.5, 1e-6);
    assert_near(fit.figure("fit.seat 3 (bot).decay"), 0.4, 1e-6);
}

fn a_move_outlasts_a_lost_server_and_never_overwrites_a_newer_one(browser: &Browser) {
    let desk = Desk::new();
    let game = Game::start(&desk, "0");
    browser.open(&game.address);
    let key = take_seat(browser, "north");
    game.host("start", 1);
    browser.wait_for_text("#status", "under way");
    let game = game.restart(&desk, || {
        send_split(browser, 1, 0.5);
        browser.wait_for_text("#problem", "keeps trying");
    });
    browser.wait_for_text("#sent", "Sent.");
    assert!(game.state(&key).contains("[0.5,0.25,0.25]") && browser.texts("#problem").is_empty());

    // A server that accepts requests and answers none.
    game.server.signal("STOP");
    send_split(browser, 1, 1.0);
    browser.wait_for_text("#problem", "keeps trying");
    game.server.signal("CONT");
    browser.wait_for_text("#sent", "Sent.");
    assert!(game.state(&key).contains("[1.0,0.0,0.0]") && browser.texts("#problem").is_empty());

    game.accept("move", &key, json!({ "round": 1, "shares": [0, 0, 1] }));
    browser.wait_for_text("#problem", "another tab");
    assert_eq!(browser.texts(".route output"), ["0%", "0%", "100%"]);
    game.host("end", 1);
    browser.wait_for_text("#status", "Waiting for round 2");
    assert!(browser.texts("#problem").is_empty());
}

fn seats_are_restored_and_freed_and_belong_to_their_game(browser: &Browser) {
    let desk = Desk::new();
    let game = Game::start(&desk, "0");
    let lost_key = ["north", "south", "east"].map(|name| game.join(name))[1].clone();
    let host = browser.open_window(&game.host_address());
    let player = browser.open_window(&game.address);
    let on_seat = |action: &str, name: &str| {
        browser.turn_to(&host);
        browser.click(&format!("button[value={action}][name={name}]"));
        browser.answer(true);
        browser.turn_to(&player);
    };
    join(browser, "south");
    browser.wait_for_text("#problem", "ask the host to restore it");
    on_seat("restore", "south");
    browser.wait_for_text("#vacancies", "kept for south");
    assert!(browser.texts("#problem").is_empty());
    let key = take_seat(browser, "south");
    assert!(
        game.state(&key).contains(r#""index":1"#)
            && game.state(&lost_key).contains(r#""you":null"#)
    );

    // Another game at the same address, and then the first again.
    let (elsewhere, port) = (Desk::new(), game.port());
    drop(game);
    let other = Game::serve(&elsewhere, &arguments(&shipped("scenarios/pigou.toml"), "2", &port));
    browser.wait_for_text("#vacancies", "2 seats are free");
    take_seat(browser, "west");
    assert_eq!(browser.texts(".route").len(), 2);
    drop(other);
    let game = Game::start(&desk, &port);
    browser.wait_for_text("#seats", "south (you)");
    game.accept("free", &game.host_key, json!({ "name": "south" }));
    browser.wait_for_text("#problem", "join again");
    browser.turn_to(&host);
    browser.open(&game.host_address());
    on_seat("free", "north");
    browser.wait_for_text("#vacancies", "2 seats are free");
}

#[test_with::env(WARDROP_CHROMEDRIVER)]
#[test]
fn on_a_phone_every_route_shows_beside_its_slider() {
    let (desk, browser) = (Desk::new(), Browser::chromium());
    let game = Game::serve(&desk, &arguments(&shipped("scenarios/city.toml"), "2", "0"));
    let phone = json!({ "width": 360, "height": 640, "deviceScaleFactor": 2, "mobile": true });
    browser.emulate("setDeviceMetricsOverride", phone);
    browser.open(&game.address);
    take_seat(&browser, "north");
    browser.eval("all('#send')[0].scrollIntoView({ block: 'end' })");
    let is_in_view = "n => { const box = n.getBoundingClientRect(); \
        return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === n }";
    assert_eq!(
        browser.eval(&format!("all('#map canvas, .route input').every({is_in_view})")),
        true
    );
    let names = browser.eval("all('.route .legend').map(n => n.innerText.split(', via ')[1])");
    let names: std::collections::BTreeSet<String> = serde_json::from_value(names).unwrap();
    assert!(names.len() > 2 && names.len() == browser.texts(".route").len(), "{names:?}");

    // Each route's own colour runs for at least half the map's height.
    let pixels = browser.eval(
        "all('.route line').map(line => {
            const [canvas, { r, g, b }] = [all('#map canvas')[0], d3.rgb(line.getAttribute('stroke'))];
            const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
            const isOwn = at => data[at] == r && data[at + 1] == g && data[at + 2] == b;
            return d3.range(0, data.length, 4).filter(isOwn).length / 5 / canvas.height })",
    );
    assert!(
        pixels.as_array().unwrap().iter().all(|length| length.as_f64().unwrap() > 0.5),
        "{pixels}"
    );
}
