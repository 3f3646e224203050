//! Junctions from GMNS, SUMO and maps.

use crate::common::{Desk, Outcome, assert_all_near, assert_near, shipped};

fn case(name: &str) -> String {
    shipped(&format!("tests/cases/junctions/{name}"))
}

fn arrivals(network: &str, trips: &str, options: &[&str]) -> Vec<f64> {
    let (desk, trips) = (Desk::new(), case(trips));
    let command = ["simulate", network, "--trips", &trips, "--per-trip"];
    desk.succeed(&[&command, options].concat()).column("trips", "arrive_s")
}

/// A copy of the GMNS case, with one text replaced in one table.
fn gmns_with(desk: &Desk, table: &str, old: &str, new: &str) -> String {
    for entry in std::fs::read_dir(case("gmns")).unwrap().flatten() {
        let (name, text) = (
            entry.file_name().into_string().unwrap(),
            std::fs::read_to_string(entry.path()).unwrap(),
        );
        desk.write(&name, if name == table { text.replace(old, new) } else { text });
    }
    desk.path("")
}

#[test]
fn gmns_rings_become_one_plan() {
    // Phase 4 begins at 55, so the cycle does at 10. Link 1 has green ahead until 50 and to the left
    // until 22, and link 3 from 55 to 85. Its right turn has no signal.
    let expected = [90.0 + 50.0, 257.5 + 50.0, 455.0 + 50.0, 653.0 + 50.0];
    assert_all_near(&arrivals(&case("gmns"), "gmns_trips.csv", &[]), &expected, 1e-6);
    let free = arrivals(&case("gmns"), "gmns_trips.csv", &["--junctions", "false"]);
    assert_all_near(&free, &[105.0, 300.0, 500.0, 700.0], 1e-6);
}

#[test]
fn faults_in_gmns_junctions_name_their_line() {
    let faults = [
        (
            "signal_timing_phase.csv",
            "11,1,2,40",
            "11,1,2,60",
            ["signal_timing_plan.csv, line 2", "longer than the cycle"],
        ),
        (
            "signal_phase_mvmt.csv",
            "3,14,3",
            "3,14,7",
            ["signal_phase_mvmt.csv, line 4", "unknown movement"],
        ),
        ("movement.csv", "2,2,1,4", "2,2,2,4", ["movement.csv, line 3", "do not meet"]),
        (
            "movement.csv",
            "3,2,3,4,thru,,signal\n4,2,3,2,right,3,yield",
            "3,2,1,4,thru,,signal",
            ["line 2", "never green"],
        ),
        (
            "signal_phase_mvmt.csv",
            "3,14,3",
            "3,41,3",
            ["signal_phase_mvmt.csv, line 4", "unknown phase"],
        ),
    ];
    for (table, old, new, words) in faults {
        let desk = Desk::new();
        desk.refuse(&["equilibrium", &gmns_with(&desk, table, old, new)], &words);
    }
}

#[test]
fn sumos_programs_and_inner_lanes_are_read() {
    // Greens begin 2 s late: at 12 from the west, and at 45 from the south. The left turn takes 3 s,
    // and loses 25/90 + 25/52 s by slowing from 10 m/s to 5.
    let expected = [72.0 + 50.0, 253.8 + 50.0, 525.0 + 50.0];
    assert_all_near(&arrivals(&case("crossing.net.xml"), "sumo_trips.csv", &[]), &expected, 1e-6);

    let (desk, text) = (Desk::new(), std::fs::read_to_string(case("crossing.net.xml")).unwrap());
    assert_eq!(desk.inspect(&[&case("crossing.net.xml")])["junctions"]["turns_giving_way"], 1);
    let stuck = desk.write("stuck.net.xml", text.replace("rrG", "rrr"));
    desk.refuse(
        &["equilibrium", &stuck],
        &["line 10", "link sc", "never green", "--signals false"],
    );
}

fn on_the_avenue(desk: &Desk, options: &[&str]) -> Outcome {
    let (map, trips) = (case("avenue.osm"), case("avenue_trips.csv"));
    desk.succeed(&[&["equilibrium", &map, "--demand", &trips, "--turns"], options].concat())
}

#[test]
fn a_map_gets_default_junctions() {
    let desk = Desk::new();
    let solved = on_the_avenue(&desk, &[]);
    assert_eq!(solved.value("network.junctions.default_signals"), 1);
    // The flow ratios are 0.6 of 1200 and of 800 over 1800, so Webster's cycle is 17 / (1/3).
    assert_all_near(&solved.column("signals", "cycle_s"), &[51.0; 2], 1e-9);
    assert_all_near(&solved.column("signals", "green_s"), &[25.8, 17.2], 1e-9);

    // The lane's turns come last: right to 22, and left to 21.
    let from_lane = |outcome: &Outcome| {
        let rows = outcome.cells("turns", "node").into_iter().zip(outcome.column("turns", "flow"));
        let mut rows: Vec<_> =
            rows.zip(outcome.column("turns", "penalty_s")).filter(|row| row.0.0 == "23").collect();
        rows.sort_by(|a, b| a.0.1.total_cmp(&b.0.1));
        rows.into_iter().map(|row| row.1).collect::<Vec<_>>()
    };
    assert_eq!(from_lane(&solved), [3.0, 7.0]);
    assert_eq!(from_lane(&on_the_avenue(&desk, &["--drive-on", "left"])), [7.0, 3.0]);

    let text = desk.command(&["inspect", &case("avenue.osm")]).output().unwrap().stdout;
    for words in [
        "defaulted turn penalties",
        "keeps right",
        "plans of 1 signal",
        "dropped 1 traffic signals",
    ] {
        assert!(String::from_utf8_lossy(&text).contains(words), "{words}");
    }
}

#[test]
fn a_maps_capacities_do_not_count_red_time_twice() {
    let desk = Desk::new();
    let trips = desk.write("trips.csv", "depart_s,vehicles,origin,destination\n0,1500,1,4\n");
    let day = desk.succeed(&["simulate", &case("avenue.osm"), "--trips", &trips, "--per-trip"]);
    let within = day
        .column("trips", "arrive_s")
        .into_iter()
        .filter(|time| (510.0..510.0 + 70.0 * 51.0).contains(time));
    assert_near(within.count() as f64, 70.0 * 25.8 / 2.0, 2.0);
}

#[test]
fn junctions_survive_a_conversion_to_gmns() {
    let (desk, map, trips) = (Desk::new(), case("avenue.osm"), case("avenue_trips.csv"));
    let converted = desk.succeed(&["convert", &map, "--demand", &trips, "--to", "gmns"]);
    let [before, after] =
        [on_the_avenue(&desk, &[]), desk.succeed(&["equilibrium", &converted.path("")])];
    for key in [
        "equilibrium.total_cost",
        "network.junctions.turn_penalties",
        "network.junctions.turns_giving_way",
    ] {
        assert_near(after.figure(key), before.figure(key), 1e-9 * before.figure(key));
    }
}
