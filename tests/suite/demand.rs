//! Trips from tables.

use crate::common::Desk;
use crate::osm::{GRID, map};

fn desk() -> (Desk, String) {
    let desk = Desk::new();
    let network = desk.write("map.osm", map(&GRID, ""));
    (desk, network)
}

#[test]
fn long_square_and_geographic_tables_give_the_same_trips() {
    let (desk, network) = desk();
    for table in [
        "origin,destination,trips\n-2,-8,12.5\n-8,-2,1000\n-8,-8,1\n",
        "Survey 2026\n\nTon;D;O\n12,5;-8.0;-2\n1000;-2;-8\n1;-8;-8\n",
        "from_node_id\tto_node_id\tnote\tvolume\n-2\t-8\tx\t12.5\n-8\t-2\t\t600\n-8\t-2\t\t400\n-8\t-8\t\t1",
        "zone,-2,-8\n-2,,12.5\n-8,1000,1\n",
        "Trips by zone;;\n;-8;-2;Total\n-2;12,5;0;12,5\n-8;1;1000;1001\nTotal;13,5;1000;1013,5\n",
        "origin_lon,origin_lat,destination_lon,destination_lat,trips\n0.0011,0.0001,0.0009,-0.0022,12.5\n0.001,-0.002,0.001,0,1000\n0.001,-0.002,0.001,-0.0019,1\n",
    ] {
        let outcome =
            desk.succeed(&["equilibrium", &network, "--demand", &desk.write("trips.csv", table)]);
        assert_eq!(outcome.column("pairs", "origin"), [-2.0, -8.0], "{table}");
        assert_eq!(
            (outcome.column("pairs", "demand"), outcome.figure("trips.intrazonal")),
            (vec![12.5, 1000.0], 1.0),
            "{table}"
        );
    }
}

#[test]
fn doubtful_tables_are_refused_with_their_cause() {
    let (desk, network) = desk();
    for (table, line, cause) in [
        ("-2,-8,12\n-5,-2,10\n", 1, "found no header"),
        ("origin,destination,cars,lorries\n-2,-8,1,2\n", 1, "--matrix"),
        ("origin,destination,trips\n-2,-8,\"1,200\"\n", 2, "thousands"),
        ("origin;destination;trips\n-2;-8;0,5\n-8;-2;1.200\n", 3, "thousands"),
        ("origin;destination;trips\n-2;-8;500\n-8;-2;1.300\n", 3, "thousands"),
        ("origin,destination,trips\n-2,-8,1\n-2,77,1\n", 3, "unknown node \"77\""),
        (",-2,-8,-5\n-2,0,1,1\n-8,1,0,1\n", 3, "zone -5 has no row"),
        ("0,-2,-8\n-2,0,1\n-8,1,0\n", 1, "no labels"),
        ("o_lon,o_lat,d_lon,d_lat\n0,0,47.1,9.5\n", 2, "swapped"),
    ] {
        desk.refuse(
            &["equilibrium", &network, "--demand", &desk.write("trips.csv", table)],
            &[&format!("trips.csv, line {line}:"), cause],
        );
    }
    let trips = desk.write("trips.csv", "origin,destination,cars,lorries\n-2,-8,1,2\n-2,77,4,8\n");
    let outcome = desk.succeed(&[
        "equilibrium",
        &network,
        "--demand",
        &trips,
        "--matrix=Lorries",
        "--skip-unreachable",
    ]);
    assert_eq!([outcome.figure("trips.assigned"), outcome.figure("trips.unreachable")], [2.0, 8.0]);
    desk.refuse(
        &["equilibrium", &network, "--demand", &desk.write("trips.omx", "no matrix")],
        &["trips.omx", "not a whole OMX file"],
    );
}

#[test]
fn mutated_tables_load_or_fail_with_a_message() {
    let (desk, network) = desk();
    let tables = [
        "origin;destination;trips\n-2;-8;12,5\n-8;-2;10\n",
        "z,-2,-8\n-2,0,12.5\n-8,10,1\n",
        "o_x,o_y,d_x,d_y\n0,0,0.002,0\n",
    ];
    let source = wardrop::formats::NetworkSource { path: network.into(), ..Default::default() };
    let loads = |&seed: &u64| {
        let path = Some(
            desk.write("trips.csv", crate::tntp::mutated(tables[seed as usize / 3 % 3], seed))
                .into(),
        );
        wardrop::formats::load(
            &source,
            &wardrop::formats::DemandSource { path, ..Default::default() },
        )
        .is_ok()
    };
    assert!((20..1400).contains(&(0..1500).filter(loads).count()));
}
