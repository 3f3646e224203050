//! Round trips through other formats.

use crate::common::{Desk, assert_near, shipped};
use crate::osm::{GRID, map, restriction};

/// Checks that a network has the same equilibrium after each conversion, and after both.
#[track_caller]
pub fn check_round_trips(network: &str, name: &str, options: &[&str]) {
    let desk = Desk::new();
    let objective = |input: &[&str]| {
        desk.succeed(&[&["equilibrium"], input].concat()).figure("equilibrium.beckmann_objective")
    };
    let original = [&[network], options].concat();
    let convert =
        |input: &[&str], format| desk.succeed(&[&["convert", "--to", format], input].concat());
    let (tntp, gmns) = (
        convert(&original, "tntp").path(&format!("{name}_net.tntp")),
        convert(&original, "gmns").path(""),
    );
    let (expected, both) = (objective(&original), convert(&[&tntp], "gmns").path(""));
    for copy in [&tntp, &gmns, &both] {
        assert_near(objective(&[copy]), expected, 1e-9 * expected);
        let (before, after) = (desk.inspect(&original), desk.inspect(&[copy]));
        assert!(
            before["trips"] == 0.0
                || (before["trips"].as_f64().unwrap() - after["trips"].as_f64().unwrap()).abs()
                    < 1e-6
        );
    }
}

#[test]
fn the_city_and_a_tolled_grid_survive() {
    check_round_trips(&shipped("networks/city_net.tntp"), "city", &["--distance-factor=0.3"]);
    let desk = Desk::new();
    check_round_trips(
        &desk.write("grid.toml", crate::common::small_grid()),
        "grid",
        &["--toll-factor=2"],
    );
}

#[test]
fn banned_turns_and_synthetic_trips_survive() {
    let desk = Desk::new();
    let turns = [
        restriction("restriction=only_right_turn", 3, "-5", 10),
        restriction("restriction=no_left_turn", 9, "-5", 4),
    ]
    .concat();
    let network = desk.write("town.osm", map(&GRID, &turns));
    check_round_trips(&network, "town", &["--synthetic-trips=6000"]);
    let longer =
        desk.write("long.osm", map(&GRID, &restriction("restriction=no_right_turn", 3, "4", 12)));
    check_round_trips(&longer, "long", &["--synthetic-trips=1"]);
    for (format, file) in [("gmns", ""), ("tntp", "town_net.tntp")] {
        assert_eq!(
            desk.inspect(&[&desk.succeed(&["convert", &network, "--to", format]).path(file)])["synthetic_demand"],
            true
        );
    }
    assert_eq!(
        desk.inspect(&[&desk.succeed(&["convert", &longer, "--to=gmns"]).path("")])["banned_turns"],
        1
    );
}

#[test]
fn geojson_has_a_line_per_link_and_other_delays_are_refused() {
    let desk = Desk::new();
    let outcome = desk.succeed(&["convert", &shipped("networks/braess.toml"), "--to=geojson"]);
    let parsed: geojson::FeatureCollection = outcome.text("links.geojson").parse().unwrap();
    assert_eq!(parsed.features.len(), 5);
    desk.refuse(
        &["convert", &shipped("networks/braess.toml"), "--to=tntp"],
        &["link 1 (home -> north) is no BPR curve"],
    );
}
