//! OpenStreetMap as routers agree to read it. In the cases, way 10 is the short cut and way 11 the
//! way round.

use wardrop::formats::{self, NetworkSource};
use wardrop::network::LaneUse;

use super::cases::{assert_cost, assert_warns, bpr, case};
use crate::common::{Desk, Outcome, assert_all_near, assert_near};
use crate::osm::map;

/// The flow on the links that run along a way.
fn flows_on(outcome: &Outcome, way: &str) -> Vec<f64> {
    let links =
        outcome.cells("links", "osm_way_ids").into_iter().zip(outcome.column("links", "flow"));
    links.filter(|(ways, _)| ways == way).map(|link| link.1).collect()
}

#[test]
fn restricted_roads_and_barriers_carry_no_through_traffic() {
    for file in ["agricultural", "destination", "bollard", "bus_trap"] {
        let outcome = case("osm/access").solve(&format!("{file}.osm --demand trips.csv"));
        assert_eq!(flows_on(&outcome, "11"), [100.0; 2], "{file}");
    }
}

#[test]
fn a_destination_only_road_serves_its_own_trips_from_both_ends() {
    let case = case("osm/access");
    case.desk
        .write("own.csv", "origin,destination,trips\n1,2,1\n3,2,2\n2,3,4\n2,1,8\n1,3,16\n3,1,32\n");
    let outcome = case.solve("destination.osm --demand own.csv");
    assert_eq!(
        (flows_on(&outcome, "10"), flows_on(&outcome, "11")),
        (vec![1.0, 2.0, 4.0, 8.0], vec![16.0, 32.0])
    );
}

#[test]
fn access_and_one_way_rules_hold_by_direction_and_by_mode() {
    for file in ["a", "b"] {
        let outcome = case("osm/direction").solve(&format!("{file}.osm --demand trips.csv"));
        assert_eq!(
            (flows_on(&outcome, "10"), flows_on(&outcome, "11")),
            (vec![100.0], vec![0.0, 100.0])
        );
    }
}

#[test]
fn only_lanes_that_cars_may_use_count() {
    for (file, capacity) in [("bus", 1000.0), ("closed", 2000.0), ("single", 500.0)] {
        let outcome = case("osm/lanes").solve(&format!("{file}.osm --demand trips.csv"));
        assert_eq!(outcome.column("links", "capacity")[0], capacity, "{file}");
    }
}

#[test]
fn a_link_has_the_arrows_of_the_way_at_its_head() {
    let (desk, text) = (
        Desk::new(),
        map(
            &[
                ("12", "turn:lanes:forward=right,turn:lanes:backward=left;through|right"),
                ("23", "turn:lanes:forward=left|none||,bus:lanes:forward=||designated|"),
            ],
            "",
        ),
    );
    let source = NetworkSource { path: desk.write("map.osm", text).into(), ..Default::default() };
    let network = formats::read_network(&source, |_| false).unwrap().network;
    let lanes: Vec<_> =
        network.graph().edge_indices().map(|link| &network.road(link).turn_lanes[..]).collect();
    let lane = |arrows: &str| LaneUse::Arrows {
        left: arrows.contains('l'),
        through: arrows.contains('t'),
        right: arrows.contains('r'),
    };
    assert_eq!(lanes, [&["l", "t", "tr"].map(lane)[..], &["lt", "r"].map(lane)]);
}

#[test]
fn a_ban_that_holds_only_at_a_red_light_is_no_ban() {
    let outcome = case("osm/on_red").solve("no_right_turn_on_red.osm --demand trips.csv");
    assert_near(outcome.column("pairs", "cost")[0], 2.74, 0.005);
}

#[test]
fn places_snap_to_the_road_and_islands_are_out_of_reach() {
    let case = case("osm/places");
    assert_eq!(
        case.solve("map.osm --demand near.csv").column("links", "flow").first(),
        Some(&101.0)
    );
    // Five hundredths of a degree along the fiftieth parallel, at a kilometre a minute.
    assert_near(case.solve("map.osm --demand middle.csv").column("pairs", "cost")[0], 3.574, 1e-3);

    case.refuse(
        "equilibrium ferry.osm --demand island.csv",
        &["line 2", "unreachable", "--skip-unreachable"],
    );
    case.desk.write(
        "both.csv",
        "o_lon,o_lat,d_lon,d_lat,trips\n9.99,50,10.035,50,100\n9.99,50,10.005,50.001,7\n",
    );
    let outcome = case.solve("ferry.osm --demand both.csv --skip-unreachable");
    assert_all_near(
        &["trips.unreachable", "trips.assigned"].map(|key| outcome.figure(key)),
        &[100.0, 7.0],
        0.0,
    );
    assert_near(outcome.column("pairs", "cost")[0], 1.072, 0.1);
    assert_warns(&outcome, "ferries");
}

#[test]
fn incomplete_and_history_files_are_refused() {
    let case = case("osm/incomplete");
    case.refuse("inspect timeout.osm", &["incomplete", "timed out"]);
    case.refuse("inspect hist.osh.pbf", &["history"]);
    let history = std::fs::read(crate::common::shipped("tests/cases/osm/incomplete/hist.osh.pbf"));
    case.desk.write("renamed.osm.pbf", history.unwrap());
    case.refuse("inspect renamed.osm.pbf", &["history"]);
    let versions = "<way id='50' version='1'/><way id='50' version='2' visible='false'/>";
    case.desk.write("versions.osm", map(&[("12", "")], versions));
    case.refuse("inspect versions.osm", &["history"]);
    assert_eq!(case.inspect("plain.osm.bz2")["format"], "osm");
}

#[test]
fn a_list_of_classes_means_the_same_in_any_order() {
    let case = case("osm/osmnx");
    // The graph does not say which part of the link is the living street, so all of it is primary.
    for file in ["g1.json", "g2.json"] {
        assert_cost(
            &case.solve(&format!("{file} --demand trips.csv")),
            100.0 * bpr(1.3828622874344476, 100.0, 1200.0),
        );
    }
    assert_warns(&case.solve("busway.json --demand trips.csv"), "no road but a busway");
}

#[test]
fn the_map_behind_that_graph_has_the_time_of_each_class() {
    let case = case("osm/osmnx");
    case.desk.write(
        "map.osm",
        "<osm><node id='1' lon='13' lat='52'/><node id='2' lon='13.02' lat='52'/><node id='3' lon='13.0202' lat='52'/>
        <way id='1'><nd ref='1'/><nd ref='2'/><tag k='highway' v='primary'/></way>
        <way id='2'><nd ref='2'/><nd ref='3'/><tag k='highway' v='living_street'/></way></osm>",
    );
    let cost = case.solve("map.osm --demand trips.csv").figure("equilibrium.total_cost");
    assert_near(cost, 100.0 * (bpr(1.3692, 100.0, 1200.0) + bpr(0.0822, 100.0, 300.0)), 0.02);
}
