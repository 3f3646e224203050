//! MATSim, SUMO, GraphML and GIS layers.

use wardrop::formats::{self, NetworkSource};
use wardrop::network::{LaneUse, LinkId};

use super::cases::{assert_cost, assert_warns, bpr, case};
use crate::common::{Desk, assert_all_near, assert_near, shipped};
use crate::tntp::mutated;

#[test]
fn matsim_has_its_own_period_modes_and_banned_turns() {
    let outcome = case("networks").solve("matsim.xml --demand trips.csv");
    assert_eq!(outcome.cells("links", "link_id"), ["a", "b", "slow"]);
    assert_eq!(outcome.column("links", "flow"), [100.0, 0.0, 100.0]);
    assert_cost(&outcome, 100.0 * (bpr(1.0, 100.0, 1000.0) + bpr(3.0, 100.0, 100.0)));
    assert_warns(&outcome, "not used: parking_fee");
}

#[test]
fn sumo_has_its_lanes_connections_and_projection() {
    let outcome = case("networks").solve("town.net.xml --demand trips.csv");
    assert_eq!(outcome.cells("links", "link_id"), ["a", "b", "slow"]);
    // Of the three lanes of `a`, one is a pavement. Only a bus may turn from it onto `b`.
    // The turn takes 1.8 s inside the junction, and slowing down for it loses 0.7 s.
    assert_cost(&outcome, 100.0 * (bpr(1.0, 100.0, 2400.0) + 2.5 / 60.0 + bpr(3.0, 100.0, 500.0)));

    let source = NetworkSource {
        path: shipped("tests/cases/networks/town.net.xml").into(),
        ..Default::default()
    };
    let network = formats::read_network(&source, |_| false).unwrap().network;
    assert_eq!(
        network.road(LinkId::new(0)).turn_lanes,
        [vec![LinkId::new(2)], vec![]].map(LaneUse::Onto)
    );
    // The false origin of UTM zone 32 is on the equator, nine degrees east.
    assert_all_near(&network.line_of(LinkId::new(0))[0], &[9.0, 0.0], 1e-9);
}

#[test]
fn graphml_from_osmnx_has_its_lists_and_shapes() {
    let outcome = case("networks").solve("osmnx.graphml --demand trips.csv");
    assert_eq!(
        (outcome.cells("links", "name")[0].as_str(), outcome.stderr.as_str()),
        ("Oak & Elm", "")
    );
    assert_cost(&outcome, 100.0 * (bpr(2.0, 100.0, 2400.0) + bpr(1.0, 100.0, 500.0)));
    assert!(outcome.text("links.geojson").contains("[10.005,50.001]"));
}

/// GDAL wrote the three files from one layer. A main road of 1 km meets a one-way street of 500 m
/// in its middle, and passes under a bridge. The Shapefile and the GeoPackage are in UTM.
#[test]
fn layers_meet_where_their_lines_share_a_point() {
    let case = case("networks");
    for file in ["roads.geojson", "roads.shp", "roads.gpkg"] {
        let outcome = case.solve(&format!("{file} --demand places.csv"));
        assert_eq!(
            outcome.cells("links", "link_id"),
            ["1", "1:back", "1:2", "1:2:back", "2", "3", "3:back"]
        );
        assert_eq!(outcome.column("links", "flow"), [100.0, 0.0, 0.0, 0.0, 100.0, 0.0, 0.0]);
        let expected = bpr(0.5, 100.0, 2000.0) + bpr(1.0, 100.0, 600.0);
        assert_near(outcome.column("pairs", "cost")[0], expected, 0.005 * expected);
        assert_eq!(outcome.cells("links", "name")[0], "Hauptstraße");
        assert_warns(&outcome, "not used: owner");
    }
    case.refuse("inspect roads.gpkg --layer rails", &["[roads]", "--layer"]);
}

#[test]
fn a_layer_from_openstreetmap_has_its_tags_and_no_rivers() {
    let case = case("networks");
    let feature = |properties: &str, y: f64| {
        let line = format!(r#"{{"type":"LineString","coordinates":[[10,50],[10.01,{y}]]}}"#);
        format!(r#"{{"type":"Feature","properties":{{"id":0,{properties}}},"geometry":{line}}}"#)
    };
    let features = [
        feature(
            r#""highway":"primary","toll":"yes","source":"survey","destination":"Ulm","other_tags":"\"oneway\"=>\"-1\",\"lanes\"=>\"3\"""#,
            50.0,
        ),
        feature(r#""waterway":"river""#, 50.01),
        feature(r#""highway":"residential","access":"private""#, 50.02),
        feature(r#""highway":"residential""#, 50.03),
    ];
    case.desk.write(
        "lines.geojson",
        format!(r#"{{"type":"FeatureCollection","features":[{}]}}"#, features.join(",")),
    );
    let outcome = case.solve("lines.geojson");
    assert_eq!(outcome.cells("links", "link_id"), ["1", "4", "4:back"]);
    assert_eq!(
        (outcome.column("links", "from")[0], outcome.column("links", "capacity")[0]),
        (2.0, 3600.0)
    );
}

#[test]
fn results_in_geojson_read_back_as_the_same_network() {
    let case = case("gmns/defaults");
    let first = case.solve("good");
    let again = case.solve(&format!("{} --demand good/demand.csv", first.path("links.geojson")));
    assert_cost(&again, first.figure("equilibrium.total_cost"));
}

#[test]
fn damaged_layers_are_refused_with_their_cause() {
    let desk = Desk::new();
    let original =
        |name: &str| std::fs::read(shipped(&format!("tests/cases/networks/{name}"))).unwrap();
    let [shapes, ..] =
        ["roads.shp", "roads.shx", "roads.dbf"].map(|name| desk.write(name, original(name)));
    let system = String::from_utf8(original("roads.prj")).unwrap();
    desk.write("roads.prj", system.replace("0.9996", "1e9"));
    desk.refuse(&["inspect", &shapes], &["roads.shp", "coordinate system"]);

    let mut bytes = original("roads.gpkg");
    let column = bytes.windows(7).position(|word| word == b"\"owner\"").unwrap();
    bytes[column + 2] = 0xff;
    desk.refuse(&["inspect", &desk.write("roads.gpkg", bytes)], &["not a whole GeoPackage"]);
}

#[test]
fn mutated_and_truncated_networks_load_or_fail_with_a_message() {
    let desk = Desk::new();
    let original =
        |name: &str| std::fs::read(shipped(&format!("tests/cases/networks/{name}"))).unwrap();
    let loads = |name: &str, bytes: &[u8]| {
        let source = NetworkSource { path: desk.write(name, bytes).into(), ..Default::default() };
        formats::read(&source, &Default::default())
            .inspect_err(|error| assert!(error.file.is_some(), "{error}"))
            .is_ok()
    };
    for name in ["matsim.xml", "town.net.xml", "osmnx.graphml", "roads.geojson"] {
        let text = String::from_utf8(original(name)).unwrap();
        assert!(
            (10..290)
                .contains(&(0..300).filter(|&seed| loads(name, &mutated(&text, seed))).count()),
            "{name}"
        );
    }
    desk.write("roads.dbf", original("roads.dbf"));
    for name in
        ["matsim.xml", "town.net.xml", "osmnx.graphml", "roads.geojson", "roads.shp", "roads.gpkg"]
    {
        let bytes = original(name);
        assert!((1..20).all(|part| !loads(name, &bytes[..part * bytes.len() / 21])), "{name}");
    }
}
