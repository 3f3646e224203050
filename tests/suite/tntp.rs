//! TNTP files as they are found in the wild, and as they break.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wardrop::formats::{DemandSource, NetworkSource, load};

use crate::common::{Desk, Outcome, assert_all_near};

/// The way through zone 3 is shortest, but closed. Links 4 and 5 are parallel.
const NET: &str = "<NUMBER OF ZONES> 3
<NUMBER OF NODES> 5
<FIRST THRU NODE> 4
<NUMBER OF LINKS> 6
<END OF METADATA>
~\tinit_node\tterm_node\tcapacity\tlength\tfree_flow_time\tb\tpower\tspeed\ttoll\tlink_type\t;
\t1\t3\t100\t1\t1\t0\t0\t0\t0\t1\t;
\t3\t2\t100\t1\t1\t0\t0\t0\t0\t1\t;
\t1\t4\t0\t1\t0\t0\t4\t0\t0\t1\t;
\t4\t5\t100\t2\t10\t1\t1\t0\t50\t1\t;
\t4\t5\t100\t2\t20\t0.5\t1\t0\t0\t1\t;
\t5\t2\t100\t1\t0\t0.15\t4\t0\t0\t1\t;
";
const TRIPS: &str = "<NUMBER OF ZONES> 3
<TOTAL OD FLOW> 337.0
<END OF METADATA>

Origin 1
    1 : 7.0;    2 : 300.0;    3 : 10.0;
Origin 2
    1 : 0.0;    2 : 0.0;    3 : 0.0;
Origin 3
    1 : 0.0;    2 : 20.0;    3 : 0.0;
";
const FLOWS: [f64; 6] = [10.0, 20.0, 300.0, 200.0, 100.0, 300.0];

fn write(desk: &Desk, net: &str, trips: &str) -> String {
    desk.write("town_trips.tntp", trips);
    desk.write("town_net.tntp", net)
}

#[track_caller]
fn solve(net: &str, trips: &str) -> Outcome {
    let desk = Desk::new();
    desk.succeed(&["equilibrium", &write(&desk, net, trips)])
}

#[test]
fn a_clean_file_is_read_and_every_trip_is_counted() {
    let outcome = solve(NET, TRIPS);
    assert_all_near(&outcome.column("links", "flow"), &FLOWS, 1e-7);
    let counts = ["total", "assigned", "intrazonal", "unreachable"]
        .map(|key| outcome.figure(&format!("trips.{key}")));
    assert_eq!(counts, [337.0, 330.0, 7.0, 0.0]);
}

#[test]
fn other_spellings_read_the_same() {
    let changes: [fn(&str) -> String; 8] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{}", text.trim_end()),
        |text| text.replace("\t;", "").replace(';', " "),
        |text| text.replace("\t;", ";").replace(" : ", ":"),
        |text| text.replace('\t', "  ").replace("> ", ">\t\t"),
        |text| {
            text.replace(";\n", ";\n~ a comment\n\n")
                .replace("<END", "<ORIGINAL HEADER> anything\n<END")
        },
        |text| text.replace("\t100\t", "\t1.0e+002\t").replace("300.0", "3E2"),
        |text| text.replace("2 : 300.0;", "2 : 100.0; 2 : 200.0;").to_lowercase(),
    ];
    for change in changes {
        assert_eq!(solve(&change(NET), &change(TRIPS)).tables(), solve(NET, TRIPS).tables());
    }
}

#[test]
fn header_tags_and_column_titles_apply() {
    let flows = |net: &str| solve(net, TRIPS).column("links", "flow");
    assert_all_near(&flows(&format!("<TOLL FACTOR> 0.1\n{NET}"))[3..5], &[175.0, 125.0], 1e-7);
    assert_all_near(&flows(&format!("<DEMAND MULTIPLIER> 2\n{NET}"))[3..5], &[350.0, 250.0], 1e-7);
    assert_all_near(
        &flows(&format!("<TOLL FACTOR> 0.1\n{}", NET.replace("toll", "critical_speed"))),
        &FLOWS,
        1e-7,
    );
    assert_eq!(flows(&NET.replace("<FIRST THRU NODE> 4\n", ""))[..3], [310.0, 320.0, 0.0]);
}

#[test]
fn a_wrong_total_is_a_warning() {
    assert!(solve(NET, &TRIPS.replace("337.0", "400")).stderr.contains("cells add up to 337"));
}

#[test]
fn a_broken_network_is_refused_with_its_line() {
    let desk = Desk::new();
    for (from, to, line, cause) in [
        ("\t100\t2\t10", "\t-100\t2\t10", 10, "capacity must not be negative"),
        ("\t100\t2\t10", "\t0\t2\t10", 10, "capacity is zero"),
        ("\t2\t10\t", "\t2\tinf\t", 10, "finite"),
        ("\t2\t10\t", "\t2\tNaN\t", 10, "finite"),
        ("\t2\t10\t", "\t\t10\t", 10, "length is empty"),
        ("\t0.5\t", "\t0,5\t", 11, "decimal point"),
        ("\t5\t2\t", "\t9\t2\t", 12, "unknown node 9"),
        ("\t0.15\t4\t0\t0\t1\t;\n", "", 12, "cut short"),
        ("\t5\t2\t100\t1\t0\t0.15\t4\t0\t0\t1\t;\n", "", 11, "truncated"),
        ("NODES> 5", "NODES> 4000000000", 2, "limit"),
    ] {
        let network = write(&desk, &NET.replace(from, to), TRIPS);
        desk.refuse(&["equilibrium", &network], &[&format!("town_net.tntp, line {line}:"), cause]);
    }
}

#[test]
fn broken_trips_are_refused_with_their_line() {
    let desk = Desk::new();
    for (trips, line, cause) in [
        (TRIPS.replace("300.0", "-300.0"), 6, "negative"),
        (TRIPS.replace("300.0", ""), 6, "empty"),
        (TRIPS.replace("3 : 10.0", "8 : 10.0"), 6, "unknown node 8"),
        (TRIPS[..TRIPS.find("Origin 3").unwrap()].into(), 8, "truncated"),
        (TRIPS[..TRIPS.find("0.0;    3 : 10").unwrap()].into(), 6, "truncated"),
    ] {
        desk.refuse(
            &["equilibrium", &write(&desk, NET, &trips)],
            &[&format!("town_trips.tntp, line {line}:"), cause],
        );
    }
}

#[test]
fn trips_without_a_route_are_named_or_counted() {
    let desk = Desk::new();
    let network =
        write(&desk, NET, &TRIPS.replace("Origin 2\n    1 : 0.0", "Origin 2\n    1 : 5.0"));
    desk.refuse(
        &["equilibrium", &network],
        &["5 trips have no route", "2 -> 1", "--skip-unreachable"],
    );
    let outcome = desk.succeed(&["equilibrium", &network, "--skip-unreachable"]);
    assert_eq!((outcome.figure("trips.unreachable"), outcome.figure("trips.total")), (5.0, 342.0));
    assert_eq!(outcome.text("unreachable.csv"), "origin,destination,demand\n2,1,5.0\n");
}

/// Some text with a few random edits.
pub fn mutated(text: &str, seed: u64) -> Vec<u8> {
    const PIECES: [&str; 14] = [
        "",
        "-",
        "1e308",
        "nan",
        ";",
        ":",
        ",",
        "\n",
        "\t",
        "\"",
        "<",
        "é",
        "99999999999999999999",
        "0",
    ];
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..=seed % 3 {
        let start = random.next_u32() as usize % bytes.len();
        let end = (start + random.next_u32() as usize % 6).min(bytes.len());
        bytes.splice(start..end, PIECES[random.next_u32() as usize % PIECES.len()].bytes());
    }
    bytes
}

#[test]
fn mutated_files_load_or_fail_with_a_message() {
    let desk = Desk::new();
    let (nodes, own) = ("node x y ;\n1 0.5 2 ;\n2 1 3 ;\n", crate::common::small_grid());
    let mut loaded = 0;
    for seed in 0..3000 {
        let files = [
            ("town_net.tntp", NET),
            ("town_trips.tntp", TRIPS),
            ("town_node.tntp", nodes),
            ("own.toml", &own),
        ];
        let broken = seed as usize % files.len();
        for (index, (name, text)) in files.iter().enumerate() {
            desk.write(
                name,
                if index == broken { mutated(text, seed) } else { text.as_bytes().into() },
            );
        }
        let source = NetworkSource {
            path: desk.path(files[broken / 3 * 3].0).into(),
            ..NetworkSource::default()
        };
        match load(&source, &DemandSource::default()) {
            Ok(read) => {
                loaded +=
                    usize::from(read.game.costs().free_flow().iter().all(|cost| cost.is_finite()))
            }
            Err(error) => assert!(error.file.is_some(), "{error}"),
        }
    }
    assert!((300..2700).contains(&loaded), "{loaded}");
}
