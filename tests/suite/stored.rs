//! Files that earlier releases wrote still open, and still mean the same.

use crate::common::{Desk, assert_all_near, assert_near, shipped};

#[test]
fn format_1_still_opens() {
    let (desk, stored) =
        (Desk::new(), |name: &str| shipped(&format!("tests/stored/format_1/{name}")));
    let replayed = desk.run(&stored("scenario.toml"), &[]);
    let mut days = csv::Reader::from_path(stored("days.csv")).unwrap();
    let costs: Vec<f64> =
        days.records().map(|record| record.unwrap()[1].parse().unwrap()).collect();
    assert_all_near(&replayed.column("days", "total_cost"), &costs, 1e-8);
    assert_all_near(
        &desk.succeed(&["fit", &stored("observations.csv")]).column("players", "scale"),
        &[2.0],
        1e-6,
    );
}

#[test]
fn a_scenario_on_vehicles_with_the_static_gap_filled_in_still_converges() {
    let outcome = Desk::new().run(&shipped("tests/stored/format_1/vehicles.toml"), &[]);
    assert!(outcome.figure("events.control.seconds_saved.mean") > 0.0);
}

#[test]
fn a_plan_replays_on_a_map_that_has_lost_a_farm_track() {
    let outcome = Desk::new().run(&shipped("tests/stored/format_1/map/scenario.toml"), &[]);
    assert!(outcome.stderr.contains("use links that are gone"), "{}", outcome.stderr);
    assert_near(outcome.figure("control.share"), 0.5, 1e-12);
    assert_near(outcome.column("routes", "controlled_flow").iter().sum(), 1350.0, 1e-6);
}
