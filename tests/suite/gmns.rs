//! GMNS folders.

use crate::common::{Desk, assert_all_near, gzipped};
use crate::tntp::mutated;

/// The nodes are a kilometre apart. Zone Z1 has a centroid, and zone Z2 has one node.
const TABLES: [(&str, &str); 5] = [
    ("config.csv", "dataset_name,long_length,speed,crs\ntown,km,kph,EPSG:32633\n"),
    (
        "node.csv",
        "node_id,x_coord,y_coord,node_type,zone_id\na,0,0,centroid,Z1\nb,1000,0,,Z1\nc,2000,0,,Z2\n",
    ),
    (
        "link.csv",
        "link_id,name,from_node_id,to_node_id,directed,length,lanes,capacity,free_speed,allowed_uses,geometry,VDF_alpha1,VDF_beta1\n\
         a b,=cmd,b,a,false,1,2,500,60,,,1,1\n\
         road,,b,c,true,1.2,1,1000,36,\"BUS, MOTORISED\",\"LINESTRING(1000 0,1500 300,2000 0)\",0.5,2\n\
         path,,b,c,true,1,1,1000,100,\"WALK, BIKE\",,,\n\
         verge,,b,c,,1,0,1000,100,,,,\n",
    ),
    ("use_group.csv", "use_group,uses\nmotorised,\"truck, auto\"\n"),
    ("demand.csv", "o_zone_id,d_zone_id,volume\nZ1,Z2,500\nZ2,Z2,3\n"),
];

fn town(desk: &Desk, change: impl Fn(&str, &str) -> String) -> String {
    TABLES
        .iter()
        .for_each(|(name, text)| _ = desk.write(&format!("town/{name}"), change(name, text)));
    desk.path("town")
}

#[test]
fn units_lanes_directions_and_uses_apply() {
    let desk = Desk::new();
    let outcome = desk.succeed(&["equilibrium", &town(&desk, |_, text| text.into())]);
    assert_eq!(outcome.cells("links", "link_id"), ["a b", "a b:back", "road"]);
    assert_all_near(&outcome.column("links", "cost"), &[1.0, 1.5, 2.25], 1e-12);
    assert_eq!(outcome.text("routes.csv").lines().nth(1), Some("Z1,Z2,a%20b:back road,500.0,0.0"));
    assert_eq!(outcome.cells("links", "name")[0], "'=cmd");
    assert!(
        outcome.text("links.geojson").contains("EPSG::32633")
            && outcome.text("links.geojson").contains("[1500.0,300.0]")
    );
    assert_eq!(outcome.figure("network.dropped.links that are not open to cars.count"), 1.0);
    assert!(outcome.stderr.contains("1 of 3 rows have no lanes"), "{}", outcome.stderr);
}

#[test]
fn tables_as_spreadsheets_save_them_read_the_same() {
    let desk = Desk::new();
    let clean = desk.succeed(&["equilibrium", &town(&desk, |_, text| text.into())]).tables();
    let saved = |_: &str, text: &str| {
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
        let cell = |cell: &str| {
            if cell.parse::<f64>().is_ok() {
                format!(" {} ", cell.replace('.', ","))
            } else {
                cell.replace("_id", "_ID")
            }
        };
        let rows =
            reader.records().map(|row| row.unwrap().iter().map(cell).collect::<Vec<_>>().join(";"));
        format!(
            "\u{feff}Town model, 2026;;\r\n\r\n{}\r\n;;\r\n",
            rows.collect::<Vec<_>>().join("\r\n")
        )
    };
    let folder = town(&desk, saved);
    std::fs::remove_file(desk.path("town/node.csv")).unwrap();
    desk.write("town/Node.CSV.gz", gzipped(TABLES[1].1.as_bytes()));
    assert_eq!(desk.succeed(&["equilibrium", &folder]).tables(), clean);
}

#[test]
fn lengths_that_contradict_the_map_are_an_error_with_a_way_out() {
    let desk = Desk::new();
    let folder =
        town(&desk, |_, text| text.replace("false,1,", "false,1000,").replace("1.2,", "1200,"));
    desk.refuse(
        &["inspect", &folder],
        &["link.csv", "taken as kilometres", "look like metres", "--length-unit metre"],
    );
    assert_all_near(
        &desk.succeed(&["equilibrium", &folder, "--length-unit=metre"]).column("links", "cost"),
        &[1.0, 1.5, 2.25],
        1e-12,
    );
}

#[test]
fn broken_tables_are_refused_with_their_line() {
    let desk = Desk::new();
    for (from, to, place, cause) in [
        ("road,,b,c", "road,,b,x", "link.csv, line 3", "unknown node \"x\""),
        ("road,", "a b,", "link.csv, line 3", "listed twice"),
        (",1000,36", ",-1,36", "link.csv, line 3", "negative"),
        (",1000,36", ",1000,0", "link.csv, line 3", "free_speed must be above zero"),
        ("LINESTRING", "POINTY", "link.csv, line 3", "well-known text"),
        ("c,2000", "b,2000", "node.csv, line 4", "listed twice"),
        ("km,kph", "league,kph", "config.csv, line 2", "unknown unit"),
        ("Z1,Z2", "Z1,Z9", "demand.csv, line 2", "unknown zone \"Z9\""),
    ] {
        desk.refuse(
            &["equilibrium", &town(&desk, |_, text| text.replace(from, to))],
            &[place, cause],
        );
    }
}

#[test]
fn mutated_tables_load_or_fail_with_a_message() {
    let desk = Desk::new();
    let loads = |&seed: &u64| {
        let broken = TABLES[seed as usize % TABLES.len()];
        let source = wardrop::formats::NetworkSource {
            path: town(&desk, |_, text| text.into()).into(),
            ..Default::default()
        };
        desk.write(&format!("town/{}", broken.0), mutated(broken.1, seed));
        wardrop::formats::load(&source, &Default::default())
            .inspect_err(|error| assert!(error.file.is_some(), "{error}"))
            .is_ok()
    };
    assert!((100..1900).contains(&(0..2000).filter(loads).count()));
}
