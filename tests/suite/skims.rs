//! Skims, select links and turning volumes.

use std::collections::BTreeMap;

use petgraph::algo::dijkstra;
use petgraph::graphmap::DiGraphMap;

use crate::common::{Desk, Outcome, assert_all_near, assert_near, shipped, small_grid, tntp};
use crate::counts::ROAD;

/// Checks every cost against Dijkstra's search, and that time, distance and toll make up the cost.
/// Routes do not pass the nodes below `first_through`.
fn check_skims(outcome: &Outcome, first_through: u32, zones: usize) {
    let [from, to, costs] = ["from", "to", "cost"].map(|name| outcome.column("links", name));
    let graph = DiGraphMap::<u32, f64>::from_edges(
        (0..costs.len()).map(|link| (from[link] as u32, to[link] as u32, costs[link])),
    );
    let [origins, destinations, costs, times, distances, tolls] =
        ["origin", "destination", "cost", "time", "distance", "toll"]
            .map(|name| outcome.column("skims", name));
    let factors =
        ["distance", "toll"].map(|name| outcome.figure(&format!("network.{name}_factor")));
    assert_eq!(costs.len(), zones * zones);
    for first in (0..costs.len()).step_by(zones) {
        let origin = origins[first] as u32;
        let least = dijkstra(&graph, origin, None, |(from, _, &cost)| {
            if from < first_through && from != origin { 1e9 } else { cost }
        });
        for row in first..first + zones {
            assert_near(costs[row], least[&(destinations[row] as u32)], 1e-9);
            assert_near(
                costs[row],
                times[row] + factors[0] * distances[row] + factors[1] * tolls[row],
                1e-9,
            );
        }
    }
}

#[test]
fn skims_equal_an_independent_search_and_the_matrices_equal_the_table() {
    let (desk, city) = (Desk::new(), shipped("networks/city_net.tntp"));
    let outcome = desk.succeed(&[
        "equilibrium",
        &city,
        "--skims",
        "--distance-factor",
        "0.3",
        "--gap",
        "1e-3",
        "--no-report",
    ]);
    check_skims(&outcome, 1, 81);
    let read = desk.succeed(&[
        "equilibrium",
        &city,
        "--demand",
        &outcome.path("skims.omx"),
        "--matrix",
        "distance",
        "--gap",
        "1",
        "--no-report",
    ]);
    let distances =
        outcome.column("skims", "distance").into_iter().filter(|&distance| distance > 0.0);
    assert_eq!(read.column("pairs", "demand"), distances.collect::<Vec<_>>());

    let grid = desk.write("grid.toml", small_grid());
    check_skims(&desk.succeed(&["equilibrium", &grid, "--skims", "--toll-factor", "2"]), 0, 8);
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn skims_reach_zones_that_have_no_trips_and_pass_through_none() {
    let desk = Desk::new();
    let trips = desk.write("trips.csv", "origin,destination,trips\n1,2,9000\n");
    check_skims(
        &desk.succeed(&["equilibrium", &tntp("Anaheim"), "--demand", &trips, "--skims"]),
        39,
        38,
    );
}

#[test]
fn on_vehicles_each_period_has_its_skims_and_a_pair_without_a_route_is_blank() {
    let desk = Desk::new();
    let road = desk.write("road.toml", ROAD);
    // From second 2,400, link 3 lets a car out every 18 s, and 600 an hour arrive.
    let outcome = desk.succeed(&[
        "equilibrium",
        &road,
        "--model",
        "events",
        "--skims",
        "--profile",
        "1,1",
        "--incident",
        "3,2400,3000,0.1",
    ]);
    let [origins, destinations] =
        ["origin", "destination"].map(|name| outcome.cells("skims", name));
    let of = |name: &str, ends: [&str; 2]| {
        let rows = outcome.column("skims", name).into_iter().enumerate();
        rows.filter(|(row, _)| [&origins[*row], &destinations[*row]] == ends)
            .map(|row| row.1)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (of("depart_s", ["w", "e"]), of("distance", ["w", "e"])),
        (vec![900.0, 2700.0], vec![2.0; 2])
    );
    let times = of("time", ["w", "e"]);
    assert!((times[0] - 2.0).abs() < 0.05 && times[1] > 4.0, "{times:?}");
    assert!(of("cost", ["n", "w"]).iter().all(|cost| cost.is_nan()));
}

#[test]
fn select_link_flows_and_turns_add_up_to_the_links_flows() {
    let desk = Desk::new();
    let (grid, road) = (desk.write("grid.toml", small_grid()), desk.write("road.toml", ROAD));
    let outcome = desk.succeed(&[
        "equilibrium",
        &grid,
        "--turns",
        "--select-link",
        "1",
        "--select-link",
        "14",
    ]);
    let (flows, mut sums) = (outcome.column("links", "flow"), BTreeMap::new());
    for (link, flow) in outcome
        .column("select_link", "link_id")
        .into_iter()
        .zip(outcome.column("select_link", "flow"))
    {
        *sums.entry(link as usize - 1).or_insert(0.0) += flow;
    }
    assert_all_near(&[sums[&0], sums[&13]], &[flows[0], flows[13]], 1e-9);
    let mut turns = BTreeMap::new();
    for (route, flow) in outcome.routes().iter().zip(outcome.column("routes", "flow")) {
        route.windows(2).for_each(|turn| *turns.entry([turn[0], turn[1]]).or_insert(0.0) += flow);
    }
    let [from, to, flows] =
        ["from_link", "to_link", "flow"].map(|name| outcome.column("turns", name));
    assert_eq!(flows.len(), turns.len());
    (0..flows.len()).for_each(|row| {
        assert_near(flows[row], turns[&[from[row] as usize - 1, to[row] as usize - 1]], 1e-9)
    });

    for model in ["static", "events"] {
        let outcome = desk.succeed(&[
            "equilibrium",
            &road,
            "--model",
            model,
            "--turns",
            "--select-link",
            "1",
        ]);
        assert_eq!(
            outcome.text("select_link.csv"),
            "link_id,origin,destination,flow\n1,w,e,600.0\n1,w,n,400.0\n"
        );
        let turns = ["from_link", "to_link", "flow"].map(|name| outcome.column("turns", name));
        assert_eq!(turns, [[1.0, 1.0, 4.0], [3.0, 5.0, 2.0], [600.0, 400.0, 300.0]]);
        assert_eq!(outcome.cells("turns", "node"), ["m"; 3]);
    }
    desk.refuse(&["equilibrium", &road, "--select-link", "6"], &["unknown link 6"]);
}

#[test]
fn the_links_on_the_map_have_volume_over_capacity_and_speed() {
    let desk = Desk::new();
    let outcome =
        desk.succeed(&["equilibrium", &desk.write("road.toml", ROAD), "--distance-factor", "3"]);
    let map: serde_json::Value = serde_json::from_str(&outcome.text("links.geojson")).unwrap();
    let figure = |name: &str| map["features"][0]["properties"][name].as_f64().unwrap();
    assert_all_near(
        &[figure("volume_over_capacity"), figure("speed_kmh")],
        &[0.5, 60.0 / (1.0 + 0.15 / 16.0)],
        1e-9,
    );
}
