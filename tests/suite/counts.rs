//! Reading counts, and holding flows against them.

use serde_json::json;

use crate::common::{Desk, Outcome, assert_all_near, assert_near};

/// A road from west to east in two stretches, and a one-way spur to the north. Links 1 and 3 carry
/// 1,000 and 600 eastwards, links 2 and 4 carry 300 back, and link 5 carries 400.
pub const ROAD: &str = r#"
time_unit = "minute"
length_unit = "km"
epsg = 4326
links = [
  { from = "w", to = "m", length = 1, bpr = { time = 1, capacity = 2000 } },
  { from = "m", to = "w", length = 1, bpr = { time = 1, capacity = 2000 } },
  { from = "m", to = "e", length = 1, bpr = { time = 1, capacity = 2000 } },
  { from = "e", to = "m", length = 1, bpr = { time = 1, capacity = 2000 } },
  { from = "m", to = "n", length = 1, bpr = { time = 1, capacity = 2000 } },
]
nodes = [
  { id = "w", position = [7.00, 50.0] },
  { id = "m", position = [7.01, 50.0] },
  { id = "e", position = [7.02, 50.0] },
  { id = "n", position = [7.01, 50.01] },
]
trips = [
  { from = "w", to = "e", flow = 600 },
  { from = "w", to = "n", flow = 400 },
  { from = "e", to = "w", flow = 300 },
]
"#;

fn validated(counts: &str, options: &[&str]) -> Outcome {
    let desk = Desk::new();
    let (road, counts) = (desk.write("road.toml", ROAD), desk.write("counts.csv", counts));
    desk.succeed(&[&["equilibrium", &road, "--counts", &counts], options].concat())
}

#[test]
fn the_measures_of_fit_are_those_worked_by_hand() {
    let outcome = validated("link_id,count,screenline\n1,1100,west\n2,300,west\n5,200,\n", &[]);
    let rmse = ((100.0_f64.powi(2) + 200.0_f64.powi(2)) / 3.0).sqrt();
    assert_near(outcome.figure("validation.rmse_percent"), 100.0 * rmse / (1600.0 / 3.0), 1e-9);
    assert_near(outcome.figure("validation.geh_below_5"), 2.0 / 3.0, 1e-12);
    assert_all_near(&outcome.column("validation", "geh"), &[3.086067, 0.0, 11.547005], 1e-6);
    assert_eq!(outcome.value("validation.by_volume.0.from"), 100.0);
    assert_near(outcome.figure("validation.by_volume.0.rmse_percent"), 100.0, 1e-9);
    assert_near(outcome.figure("validation.screenlines.0.bias_percent"), -100.0 / 14.0, 1e-9);
    assert_eq!(outcome.value("validation.sites"), 2);
    assert!(outcome.stdout.contains("Against 3 counts"), "{}", outcome.stdout);

    // GEH is that of one hour's flows.
    let daily = validated("link_id,count\n5,200\n", &["--capacity-hours", "4"]);
    assert_near(daily.column("validation", "geh")[0], 11.547005 / 2.0, 1e-6);
    assert_near(daily.column("links", "volume_over_capacity")[0], 1000.0 / 8000.0, 1e-12);
}

#[test]
fn a_count_finds_its_links_by_id_by_nodes_or_by_place() {
    let flows = |counts| validated(counts, &[]).column("validation", "flow");
    assert_eq!(
        flows("link_id,both_directions,count\n3,no,1\n3,yes,1\n5,yes,1\n"),
        [600.0, 900.0, 400.0]
    );
    assert_eq!(flows("from,to,two_way,AADT\nm,w,0,1\nm,w,1,1\n"), [300.0, 1300.0]);
    // Each place is about 10 m beside its road.
    let places = "id,lon,lat,bearing,count\n5,7.005,50.0001,EB,1\n5,7.005,50.0001,265,1\n5,7.015,49.9999,,1\n5,7.0101,50.005,,1\n";
    assert_eq!(flows(places), [1000.0, 300.0, 900.0, 400.0]);
}

#[test]
fn counts_that_match_nothing_or_contradict_each_other_are_named() {
    let outcome = validated(
        "link_id,from,to,lon,lat,bearing,count\n9,,,,,,5\n,w,e,,,,5\n,,,7.01,50.005,S,5\n,,,7.005,50.004,,5\n1,,,,,,900\n",
        &[],
    );
    assert_eq!(outcome.value("validation.unmatched_lines"), json!([2, 3, 4, 5]));
    assert!(outcome.stderr.contains("line 2 (link \"9\")"), "{}", outcome.stderr);

    // More leaves the junction than enters it, and one link has two counts that are far apart.
    let outcome = validated("link_id,count\n1,500\n4,100\n3,900\n5,400\n5,40\n", &[]);
    assert_eq!(outcome.value("validation.conflicting_lines"), json!([[5, 6], [2, 3, 4, 5]]));
    let consistent = validated("link_id,count\n1,1000\n4,300\n3,640\n5,400\n2,310\n", &[]);
    assert_eq!(consistent.value("validation.conflicting_lines"), json!([]));
}

#[test]
fn periods_are_added_up_on_the_static_model_and_matched_on_vehicles() {
    let counts = "link_id,start_time,count\n1,07:00,450\n1,07:30,560\n";
    let steady = validated(counts, &[]);
    assert_eq!(
        [steady.column("validation", "count"), steady.column("validation", "flow")],
        [[1010.0], [1000.0]]
    );
    // Link 1 is the first of its routes, so vehicles enter it as they leave.
    let driven = validated(counts, &["--model", "events", "--profile", "1,3"]);
    assert_eq!(driven.column("validation", "start_s"), [0.0, 1800.0]);
    assert_all_near(&driven.column("validation", "flow"), &[250.0, 750.0], 2.0);
}

#[test]
fn a_run_and_a_simulated_day_are_held_against_counts_too() {
    let desk = Desk::new();
    let (road, counts) =
        (desk.write("road.toml", ROAD), desk.write("counts.csv", "link_id,count\n3,500\n"));
    for model in ["static", "events"] {
        let scenario = desk.scenario(
            &road,
            &format!("days = 2\ncounts.path = 'counts.csv'\nloading.model = '{model}'"),
        );
        assert_near(desk.run(&scenario, &[]).figure("validation.bias_percent"), 20.0, 0.3);
    }
    let trips = desk.write("trips.csv", "origin,destination,depart_s,vehicles\nw,e,0,50\n");
    assert_eq!(
        desk.succeed(&["simulate", &road, "--trips", &trips, "--counts", &counts])
            .column("validation", "flow"),
        [50.0]
    );
}

#[test]
fn bad_counts_are_refused_with_their_line() {
    let desk = Desk::new();
    let road = desk.write("road.toml", ROAD);
    let cases = [
        ("link_id,count\n1,-4\n", ["line 2", "negative"]),
        ("street,count\nMain,4\n", ["line 1", "link_id"]),
        ("link_id,count\n77,4\n", ["no count matches", "line 2"]),
        ("lon,lat,bearing,count\n7,50,up,4\n", ["line 2", "degrees from north"]),
        ("link_id,start_s,end_s,count\n1,900,0,4\n", ["line 2", "ends before"]),
        ("link_id,start_s,end_s,count\n1,0,900,4\n2,0,1800,4\n", ["line 3", "same periods"]),
    ];
    for (counts, words) in cases {
        desk.refuse(&["equilibrium", &road, "--counts", &desk.write("counts.csv", counts)], &words);
    }
}
