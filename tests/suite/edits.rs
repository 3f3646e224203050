//! `[[edit]]`, and comparing two results.

use crate::common::{Desk, Outcome, assert_all_near, assert_near};
use crate::counts::ROAD;

/// Braess's network without its bridge: six trips cost 83 each, and 92 with the bridge.
const SQUARE: &str = "trips = [{ from = 's', to = 't', flow = 6 }]\nlinks = [\n\
    { from = 's', to = 'a', delay = '10x' }, { from = 'a', to = 't', delay = 'x + 50' },\n\
    { from = 's', to = 'b', delay = 'x + 50' }, { from = 'b', to = 't', delay = '10x' }]\n\
    nodes = [{ id = 's', position = [0, 0] }, { id = 'a', position = [1000, 900] }, { id = 'b', position = [1000, -900] }, { id = 't', position = [2000, 0] }]";
const BRIDGE: &str = "[[edit]]\nadd_links = [{ from = 'a', to = 'b', delay = 'x + 10' }]\n";

fn solved(desk: &Desk, network: &str, keys: &str) -> Outcome {
    desk.succeed(&["equilibrium", &desk.scenario(&desk.write("network.toml", network), keys)])
}

fn folder(outcome: &Outcome) -> &str {
    outcome.out.to_str().unwrap()
}

#[test]
fn adding_braesss_bridge_makes_everyone_lose() {
    let desk = Desk::new();
    let [before, after] = ["", BRIDGE].map(|keys| solved(&desk, SQUARE, keys));
    let compared = desk.succeed(&["compare", folder(&before), folder(&after)]);
    let figures = [
        "a.total_cost",
        "b.total_cost",
        "cost_saved",
        "trips_losing",
        "trips_gaining",
        "links_added",
    ];
    assert_all_near(
        &figures.map(|key| compared.figure(&format!("comparison.{key}"))),
        &[498.0, 552.0, -54.0, 6.0, 0.0, 1.0],
        1e-6,
    );
    assert_all_near(&compared.column("links", "flow_change"), &[1.0, -1.0, -1.0, 1.0, 2.0], 1e-6);
    assert_eq!(compared.cells("links", "status")[4], "added");
    assert!(compared.stdout.contains("costs more, by 9 units a trip"), "{}", compared.stdout);
    assert_eq!(compared.column("node_positions", "x").len(), 4);
}

#[test]
fn a_closed_link_is_gone_and_the_others_keep_their_ids() {
    let desk = Desk::new();
    let closed =
        solved(&desk, SQUARE, &format!("[[edit]]\nlinks = [2, 3]\nclose = true\n{BRIDGE}"));
    assert_eq!(closed.cells("links", "link_id"), ["1", "4", "5"]);
    assert_near(closed.figure("equilibrium.total_cost"), 6.0 * 136.0, 1e-9);
    let compared = desk.succeed(&["compare", folder(&solved(&desk, SQUARE, "")), folder(&closed)]);
    assert_eq!(compared.cells("links", "status"), ["", "removed", "removed", "", "added"]);

    // The ban still names the same two links, though the rows before them have gone.
    let banned = solved(
        &desk,
        &format!("bans = [[3, 4]]\n{SQUARE}"),
        &format!("[[edit]]\nlinks = [2]\nclose = true\n{BRIDGE}"),
    );
    assert_eq!(banned.column("links", "flow"), [6.0, 0.0, 6.0, 6.0]);
}

#[test]
fn a_links_capacity_time_and_toll_can_change_and_a_run_repeats_from_its_own_scenario() {
    let desk = Desk::new();
    let keys = "days = 2\nnetwork.toll_factor = 0.5\n[[edit]]\nlinks = [1]\ncapacity = 0.25\ntime = 2.0\ntoll = 3.0\n\
        [[edit]]\nadd_nodes = [{ id = 's', position = [7.01, 49.99] }]\nadd_links = [{ from = 'm', to = 's', bpr = { time = 1, capacity = 9 } }]";
    let first = desk.run(&desk.scenario(&desk.write("road.toml", ROAD), keys), &[]);
    assert_near(first.column("links", "cost")[0], 2.0 * (1.0 + 0.15 * 16.0) + 1.5, 1e-9);
    assert_eq!(desk.run(&first.path("scenario.toml"), &[]).tables(), first.tables());
}

#[test]
fn edits_leave_made_up_trips_as_they_are() {
    let desk = Desk::new();
    let keys = |edit: &str| {
        format!("demand.synthetic_trips = 900.0\ndemand.skip_unreachable = true\n{edit}")
    };
    let shortcut = "[[edit]]\nadd_links = [{ from = 'w', to = 'e', length = 0.1, bpr = { time = 0.1, capacity = 999 } }]";
    let [before, after] = ["", shortcut].map(|edit| solved(&desk, ROAD, &keys(edit)));
    let compared = desk.succeed(&["compare", folder(&before), folder(&after)]);
    assert!(
        compared.figure("comparison.cost_saved") > 0.0
            && compared.value("synthetic_demand") == true
    );
    assert!(compared.text("links.geojson").contains("flow_change"));
}

#[test]
fn different_demands_are_not_passed_off_as_one() {
    let desk = Desk::new();
    let [usual, half] = ["", "demand.scale = 0.5"].map(|keys| solved(&desk, SQUARE, keys));
    desk.refuse(
        &["compare", folder(&usual), folder(&half)],
        &["different trips", "s -> t with 6 and 3"],
    );
    let compared = desk.succeed(&["compare", folder(&usual), folder(&half), "--different-demands"]);
    assert_near(compared.figure("comparison.cost_saved"), 4.5 * (83.0 - 66.5), 1e-6);
    assert!(
        compared.value("comparison.same_demand") == false
            && compared.stdout.contains("rule of a half")
    );

    let [steady, driven] = ["", "loading.model = 'events'"].map(|keys| solved(&desk, ROAD, keys));
    desk.refuse(&["compare", folder(&steady), folder(&driven)], &["on vehicles"]);
    desk.refuse(&["compare", folder(&steady), folder(&usual)], &["time_unit"]);
    desk.refuse(&["compare", folder(&steady), &desk.path("")], &["no summary.json"]);
}

#[test]
fn edits_that_cannot_work_are_refused_with_their_line() {
    let desk = Desk::new();
    let road = desk.write("road.toml", ROAD);
    let cases = [
        ("links = [1]", ["line 2", "one of close"]),
        ("links = [9]\nclose = true", ["line 3", "unknown link 9"]),
        ("links = [1]\ncapacity = 0.0", ["line 4", "close = true"]),
        ("links = [1]\ntoll = 2.0", ["line 4", "toll factor"]),
        ("links = [1]\nlanes = 2.0", ["line 4", "does not give"]),
        ("links = [1]\nclose = true", ["no route", "w -> e"]),
        ("add_links = [{ from = 'w', to = 'x', delay = 1 }]", ["line 3", "unknown node"]),
    ];
    for (keys, words) in cases {
        desk.refuse(&["equilibrium", &desk.scenario(&road, &format!("[[edit]]\n{keys}"))], &words);
    }
    desk.refuse(&["equilibrium", &desk.scenario(&road, ""), "--demand-scale", "2"], &["--set"]);
}
