//! OpenStreetMap's tags, on a small drawn map.

use crate::common::{Desk, Outcome, assert_all_near, assert_near, gzipped};
use crate::tntp::mutated;

/// A step of the map, in kilometres: a thousandth of a degree, at the equator.
const STEP: f64 = 6371.0088 * std::f64::consts::PI / 180_000.0;

/// Nodes -1 to -9 in three rows. `ways` are lists of nodes with `key=value` tags, and get ids from 1.
///
/// ```text
/// 1 2 3
/// 4 5 6
/// 7 8 9
/// ```
pub fn map(ways: &[(&str, &str)], extra: &str) -> String {
    let node = |id: i32| {
        format!("<node id='-{id}' lon='0.00{}' lat='-0.00{}'/>\n", (id - 1) % 3, (id - 1) / 3)
    };
    let way = |((nodes, tags), id): (&(&str, &str), i32)| {
        let nodes: String = nodes.chars().map(|node| format!("<nd ref='-{node}'/>")).collect();
        let tags =
            tags.split(',').chain((!tags.contains("highway")).then_some("highway=residential"));
        let tags: String = tags
            .filter_map(|tag| tag.split_once('='))
            .map(|(key, value)| format!("<tag k='{key}' v='{value}'/>"))
            .collect();
        format!("<way id='{id}'>{nodes}{tags}</way>\n")
    };
    let (nodes, ways): (String, String) =
        ((1..=9).map(node).collect(), ways.iter().zip(1..).map(way).collect());
    format!("<?xml version='1.0'?>\n<osm version='0.6'>\n{nodes}{ways}{extra}</osm>\n")
}

/// Every block's four sides, as ways 1 to 12.
pub const GRID: [(&str, &str); 12] = [
    ("12", ""),
    ("23", ""),
    ("45", ""),
    ("56", ""),
    ("78", ""),
    ("89", ""),
    ("14", ""),
    ("47", ""),
    ("25", ""),
    ("58", ""),
    ("36", ""),
    ("69", ""),
];

pub fn restriction(tags: &str, from: i32, via: &str, to: i32) -> String {
    let member = |kind, id: &dyn std::fmt::Display, role| {
        format!("<member type='{kind}' ref='{id}' role='{role}'/>")
    };
    let via: String = via
        .split(' ')
        .map(|id| member(if id.starts_with('-') { "node" } else { "way" }, &id, "via"))
        .collect();
    let tags: String = tags
        .split(',')
        .filter_map(|tag| tag.split_once('='))
        .map(|(key, value)| format!("<tag k='{key}' v='{value}'/>"))
        .collect();
    format!(
        "<relation id='1'>{}{via}{}<tag k='type' v='restriction'/>{tags}</relation>\n",
        member("way", &from, "from"),
        member("way", &to, "to")
    )
}

#[track_caller]
fn solve(text: &str, trips: &str) -> Outcome {
    let desk = Desk::new();
    let trips = desk.write("trips.csv", format!("origin,destination,trips\n{trips}"));
    desk.succeed(&["equilibrium", &desk.write("map.osm", text), "--demand", &trips])
}

/// The speed and the lanes along the top left street, and against it, where those are open.
fn street(tags: &str) -> [Option<[f64; 2]>; 2] {
    let outcome = solve(&map(&[("12", tags), ("2541", "")], ""), "-1,-2,1\n-4,-5,1");
    let [from, to, length, time, lanes] = ["from", "to", "length", "free_flow_time", "lanes"]
        .map(|name| outcome.column("links", name));
    [(-1.0, -2.0), (-2.0, -1.0)].map(|ends| {
        let link = (0..from.len()).find(|&link| (from[link], to[link]) == ends)?;
        Some([(600.0 * length[link] / time[link]).round() / 10.0, lanes[link]])
    })
}

#[test]
fn one_way_rules_and_access() {
    for (tags, open) in [
        ("", [true, true]),
        ("oneway=yes", [true, false]),
        ("oneway=1", [true, false]),
        ("oneway=-1", [false, true]),
        ("oneway=yes; no", [true, true]),
        ("oneway=reversible", [false, false]),
        ("junction=roundabout", [true, false]),
        ("highway=motorway", [true, false]),
        ("highway=motorway,oneway=no", [true, true]),
        ("highway=footway", [false, false]),
        ("area=yes", [false, false]),
        ("access=private", [false, false]),
        ("access=unknown", [true, true]),
        ("access=no,motor_vehicle=unknown", [false, false]),
        ("hov=designated", [false, false]),
        ("hov=designated,motorcar=yes", [true, true]),
        ("hov=designated,oneway=yes,hov:lanes=designated|", [true, false]),
        ("access=no,motorcar=yes", [true, true]),
        ("access=yes,motor_vehicle=no", [false, false]),
    ] {
        assert_eq!(street(tags).map(|direction| direction.is_some()), open, "{tags}");
    }
}

#[test]
fn speeds_and_lanes_in_all_their_spellings() {
    for (limit, speed) in [
        ("70", 70.0),
        ("55 mph", 88.5),
        ("20mph", 32.2),
        ("90;30;90", 30.0),
        ("none", 130.0),
        ("walk", 7.0),
        ("DE:urban", 50.0),
        ("DE:zone:20", 20.0),
        ("GB:nsl_single", 96.6),
        ("signals", 30.0),
        ("0", 30.0),
    ] {
        assert_eq!(street(&format!("maxspeed={limit}"))[0], Some([speed, 1.0]), "{limit}");
    }
    assert_eq!(street("maxspeed:backward=80,lanes=3"), [Some([30.0, 1.5]), Some([80.0, 1.5])]);
    assert_eq!(street("lanes=3,lanes:forward=2"), [Some([30.0, 2.0]), Some([30.0, 1.0])]);
    assert_eq!(street("lanes=3,oneway=-1"), [None, Some([30.0, 3.0])]);
}

#[test]
fn a_merged_chain_keeps_its_time_its_bottleneck_and_its_shape() {
    let text = map(
        &[("123", "highway=primary,lanes=4,name=High St"), ("369", "name=&lt;b&gt;=Low St")],
        "",
    );
    let (merged, whole) = (solve(&text, "-1,-9,900"), solve(&text, "-1,-9,900\n-3,-3,1"));
    assert_eq!([&merged, &whole].map(|outcome| outcome.figure("network.links")), [2.0, 4.0]);
    let expected = 2.0 * STEP * (1.0 + 0.15 * (900.0_f64 / 2400.0).powi(4))
        + 4.0 * STEP * (1.0 + 0.15 * 1.8_f64.powi(4));
    assert_all_near(
        &[&merged, &whole].map(|outcome| outcome.column("pairs", "cost")[0]),
        &[expected; 2],
        1e-9,
    );
    assert_eq!(merged.column("links", "capacity"), [500.0; 2]);
    assert_eq!(
        [merged.cells("links", "name")[0].as_str(), &merged.cells("links", "osm_way_ids")[0]],
        ["High St; <b>=Low St", "1 2"]
    );

    let map: serde_json::Value = serde_json::from_str(&merged.text("links.geojson")).unwrap();
    assert_eq!(
        map["features"][0]["geometry"]["coordinates"][3],
        serde_json::json!([0.002, -0.001])
    );
    assert_eq!(map["features"][0]["properties"]["flow"], 900.0);
}

#[test]
fn barriers_stop_cars_unless_they_let_them_through() {
    for (tags, steps) in [
        ("barrier=bollard", 4.0),
        ("barrier=gate", 2.0),
        ("barrier=gate,access=private", 4.0),
        ("barrier=bollard,motorcar=yes", 2.0),
        ("barrier=bollard,access=unknown", 4.0),
        ("barrier=gate,locked=yes", 4.0),
        ("barrier=gate,locked=yes,motorcar=yes", 2.0),
    ] {
        let tags: String = tags
            .split(',')
            .filter_map(|tag| tag.split_once('='))
            .map(|(key, value)| format!("<tag k='{key}' v='{value}'/>"))
            .collect();
        let text = map(&[("123", ""), ("14563", "")], "")
            .replace("lon='0.001' lat='-0.000'/>", &format!("lon='0.001' lat='0'>{tags}</node>"));
        assert_near(
            solve(&text, "-1,-3,0.001").column("pairs", "cost")[0],
            2.0 * steps * STEP,
            1e-6,
        );
    }
}

#[test]
fn no_route_takes_a_banned_turn() {
    // The top row and the right side are fast, so each trip prefers them while it may.
    let mut ways = GRID;
    [0, 1, 10].into_iter().for_each(|way| ways[way].1 = "highway=primary");
    let nodes_driven = |relation: String, trip: &str| {
        let outcome = solve(&map(&ways, &relation), &format!("{trip},0.001\n-2,-2,1\n-3,-3,1"));
        let heads = outcome.cells("links", "to");
        outcome.routes()[0]
            .iter()
            .map(|&link| heads[link].trim_start_matches('-'))
            .collect::<String>()
    };
    assert_eq!(nodes_driven(String::new(), "-1,-6"), "236");
    assert_eq!(nodes_driven(restriction("restriction=no_straight_on", 1, "-2", 2), "-1,-6"), "256");
    assert_eq!(
        nodes_driven(restriction("restriction=only_right_turn", 1, "-2", 9), "-1,-6"),
        "256"
    );
    assert_eq!(
        nodes_driven(
            restriction("restriction=no_straight_on,except=psv;motorcar", 1, "-2", 2),
            "-1,-6"
        ),
        "236"
    );
    assert_eq!(
        nodes_driven(restriction("restriction:hgv=no_straight_on", 1, "-2", 2), "-1,-6"),
        "236"
    );
    assert_eq!(nodes_driven(restriction("restriction=no_straight_on", 1, "-9", 2), "-1,-6"), "236");

    // A ban by way of a street binds only those who drive all of it.
    let via_way = || restriction("restriction=no_right_turn", 1, "2", 11);
    assert_eq!(
        [
            nodes_driven(via_way(), "-1,-6"),
            nodes_driven(via_way(), "-2,-6"),
            nodes_driven(via_way(), "-1,-3")
        ],
        ["256", "36", "23"]
    );
    assert_eq!(
        nodes_driven(restriction("restriction=only_straight_on", 1, "9", 10), "-1,-6"),
        "456"
    );
}

#[test]
fn inspect_accounts_for_what_is_dropped_and_defaulted() {
    let (desk, text) = (
        Desk::new(),
        map(
            &[
                ("123", "maxspeed=50"),
                ("14", ""),
                ("36", "oneway=yes"),
                ("78", ""),
                ("25", "highway=path"),
                ("90", ""),
            ],
            "",
        ),
    );
    let found = desk.inspect(&[&desk.write("map.osm.gz", gzipped(text.as_bytes()))]);
    let figure = |pointer: &str| found.pointer(pointer).unwrap().as_f64().unwrap();
    assert_all_near(
        &["/drivable_km", "/connected_km"].map(figure),
        &[9.0 * STEP, 6.0 * STEP],
        1e-6,
    );
    assert_all_near(
        &["/defaulted/speeds", "/defaulted/lanes", "/links"].map(figure),
        &[1.0 / 3.0, 1.0, 2.0],
        1e-6,
    );
    assert_near(
        figure("/dropped/roads outside the largest strongly connected part/km"),
        3.0 * STEP,
        1e-6,
    );
    assert_eq!(figure("/dropped/segments with a node that is not in the file/count"), 1.0);
}

#[test]
fn a_box_or_a_polygon_clips_the_map() {
    let desk = Desk::new();
    let (network, corners) = (
        desk.write("map.osm", map(&GRID, "")),
        "[[-1,0.0005],[0.0015,0.0005],[0.0015,-0.0015],[-1,-0.0015],[-1,0.0005]]",
    );
    let polygon = desk.write("area.geojson", format!(r#"{{"type":"Feature","properties":{{}},"geometry":{{"type":"Polygon","coordinates":[{corners}]}}}}"#));
    for clip in ["-1,-0.0015,0.0015,0.0005", &polygon] {
        assert_near(
            desk.inspect(&[&network, "--clip", clip])["connected_km"].as_f64().unwrap(),
            8.0 * STEP,
            1e-6,
        );
    }
    desk.refuse(
        &["inspect", &network, "--clip", "10,10,11,11"],
        &["no connected roads", "clipped area"],
    );
}

#[test]
fn a_bare_map_gets_seeded_synthetic_trips_that_say_so() {
    let desk = Desk::new();
    let scenario = desk.scenario(
        &desk.write("map.osm", map(&GRID, "")),
        "days = 5\nnetwork.classes.residential.speed = 20\n[control]",
    );
    let outcome = desk.run(&scenario, &["demand.synthetic_trips=3000"]);
    assert_near(outcome.figure("trips.assigned"), 3000.0, 1e-9);
    assert!(
        outcome.value("synthetic_demand") == true
            && outcome.stdout.contains("synthetic")
            && outcome.text("links.geojson").contains("synthetic")
    );
    assert!(
        outcome.tables().values().all(|table| table
            .lines()
            .next()
            .unwrap()
            .ends_with(",synthetic_demand"))
    );
    assert_near(
        outcome.column("links", "free_flow_time")[0],
        3.0 * outcome.column("links", "length")[0],
        1e-12,
    );

    assert_eq!(outcome.tables(), desk.run(&outcome.path("scenario.toml"), &[]).tables());
    assert_ne!(
        outcome.column("pairs", "demand"),
        desk.run(&scenario, &["demand.synthetic_trips=3000", "seed=2"]).column("pairs", "demand")
    );
    assert_eq!(
        desk.run(&scenario, &[]).figure("trips.assigned").round(),
        (55.0 * 24.0 * STEP).round()
    );
    desk.refuse(
        &["run", &scenario, "--set", "network.classes.residental.speed=9"],
        &["did you mean `residential`"],
    );
}

#[test]
fn broken_maps_are_refused_and_mutated_ones_never_panic() {
    let (desk, text) = (
        Desk::new(),
        map(
            &GRID,
            &(restriction("restriction=only_left_turn", 1, "9 4", 12)
                + restriction("restriction=no_u_turn", 3, "-5", 3).as_str()),
        ),
    );
    desk.refuse(
        &[
            "inspect",
            &desk.write("map.osm", text.replace("lon='0.002' lat='-0.000'", "lon='east' lat='0'")),
        ],
        &["map.osm, line 5:", "lon must be a number"],
    );
    desk.refuse(&["inspect", &desk.write("map.osm", text.replace("</osm>", ""))], &["truncated"]);
    desk.refuse(
        &["inspect", &desk.write("map.osm.pbf", b"\0\0\0\x0d\x0a\x09OSMHeader\x18\x50 cut")],
        &["map.osm.pbf", "truncated"],
    );
    let source =
        wardrop::formats::NetworkSource { path: desk.path("map.osm").into(), ..Default::default() };
    let loads = |seed: &u64| {
        desk.write("map.osm", mutated(&text, *seed)).is_empty()
            || wardrop::formats::load(&source, &Default::default()).is_ok()
    };
    assert!((100..1400).contains(&(0..1500).filter(loads).count()));
}
