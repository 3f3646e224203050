//! Tables of trips that say when they leave.

use crate::common::{Desk, Outcome, shipped};

fn solve(desk: &Desk, demand: &str, keys: &str) -> Outcome {
    let rest = format!("loading.model = 'events'\ndemand.path = {demand:?}\n{keys}");
    desk.attempt(&["equilibrium", &desk.scenario(&shipped("networks/bottleneck.toml"), &rest)])
}

/// The vehicles that leave in each of the first quarters of an hour.
fn by_quarter(outcome: &Outcome) -> Vec<f64> {
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    let mut departed = outcome.column("periods", "departed");
    departed.resize(12, 0.0);
    departed.chunks(3).map(|quarter| quarter.iter().sum()).collect()
}

#[test]
fn every_way_to_say_when_gives_the_same_departures() {
    let desk = Desk::new();
    desk.write("time_set_definitions.csv", "timeday_id,monday,sunday,start_time,end_time\nearly,1,0,07:00,07:15\nlate,1,0,07:45,08:00\n");
    let named = "demand.periods = { early = [0, 900], late = [2700, 3600] }";
    let tables = [
        ("period", ["1", "4"], ""),
        ("period", ["early", "late"], named),
        ("time_period", ["0700_0715", "0745_0800"], ""),
        ("time_day", ["01111100_0700_0715", "01000000_0745_0800"], ""),
        ("timeday_id", ["early", "late"], ""),
        ("depart_s", ["10", "3000"], ""),
        ("start_s,end_s", ["0,900", "2700,3600"], ""),
        ("departure_time", ["07:00", "07:50:30"], ""),
    ];
    for (title, [first, second], keys) in tables {
        let rows = format!(
            "origin,destination,{title},trips\nsuburb,centre,{first},90\nsuburb,centre,{second},30\nsuburb,bridge,{second},12\n"
        );
        let outcome = solve(&desk, &desk.write("trips.csv", rows), keys);
        assert_eq!(by_quarter(&outcome), [90.0, 0.0, 0.0, 42.0], "{title}");
    }
    let wide = desk.write(
        "trips.csv",
        "origin,destination,early,late\nsuburb,centre,90,30\nsuburb,bridge,0,12\n",
    );
    assert_eq!(by_quarter(&solve(&desk, &wide, named)), [90.0, 0.0, 0.0, 42.0]);
}

#[test]
fn each_matrix_of_an_omx_file_can_be_a_period() {
    // Skims are such a file: each way is 30 km and takes 20 minutes.
    let desk = Desk::new();
    let network = "time_unit = 'minute'\nlength_unit = 'km'\ntrips = [{ from = 1, to = 2, flow = 1 }]\nlinks = [
        { from = 1, to = 2, length = 30, bpr = { time = 20, capacity = 3000 } },
        { from = 2, to = 1, length = 30, bpr = { time = 20, capacity = 3000 } }]";
    let network = desk.write("network.toml", network);
    let skims = desk.succeed(&["equilibrium", &network, "--skims"]);
    let keys = format!(
        "loading.model = 'events'\n[demand]\npath = {:?}\nperiods = {{ time = [0, 900], distance = [1800, 2700] }}",
        skims.path("skims.omx")
    );
    assert_eq!(
        by_quarter(&desk.attempt(&["equilibrium", &desk.scenario(&network, &keys)])),
        [40.0, 0.0, 60.0, 0.0]
    );
    desk.refuse(
        &["equilibrium", &desk.scenario(&network, &keys.replace("distance", "AM"))],
        &["no matrix \"AM\"", "distance"],
    );
}

#[test]
fn times_that_cannot_be_used_are_refused_on_vehicles_and_added_up_on_the_static_model() {
    let desk = Desk::new();
    let faults = [
        ("period", ["1", "AM"], "demand.periods"),
        ("period", ["1", "0"], "counted from 1"),
        ("departure_time", ["07:00", "7.5"], "a time such as 07:15"),
        ("depart_s", ["0", "-4"], "at 0 or later"),
        ("time_day", ["01111100_0700_0800", "10000010_0700_0800"], "no day of the week"),
    ];
    for (title, [first, second], cause) in faults {
        let rows = format!(
            "origin,destination,{title},trips\nsuburb,centre,{first},90\nsuburb,centre,{second},30\n"
        );
        let (trips, network) = (desk.write("trips.csv", rows), shipped("networks/bottleneck.toml"));
        desk.refuse(
            &["equilibrium", &network, "--demand", &trips, "--model", "events"],
            &["trips.csv, line 3", cause],
        );
        let steady = desk.succeed(&["equilibrium", &network, "--demand", &trips]);
        assert!(steady.figure("trips.total") == 120.0 && steady.stderr.contains("added up"));
    }
    let trips = desk.write("trips.csv", "origin,destination,depart_s,trips\nsuburb,centre,0,9\n");
    for key in ["vehicles.profile = [1, 3]", "departure_choice.arrive_s = [0, 60]"] {
        assert!(solve(&desk, &trips, key).stderr.contains("says when they leave"), "{key}");
    }
}
