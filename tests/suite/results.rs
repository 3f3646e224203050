//! The result files: what they hold, and what writing them may touch.

use std::fs;
use std::path::Path;

use crate::common::{Desk, assert_all_near, assert_near, grid_desk, shipped, with_settings};

const BUSY: &str = "days = 12\nreplications = 2\n[[population]]\nnoise = 0.2\n[control]\nshare = 0.3\niterations = 5";

#[test]
fn thread_counts_give_identical_tables() {
    let desk = Desk::new();
    let scenario = desk.scenario(&shipped("networks/city_net.tntp"), BUSY);
    for settings in [
        &["control.recruit=optimal"][..],
        &["control.policy=greedy", "control.max_detour=1.1", "population.feedback=bandit"],
    ] {
        let on = |threads| {
            desk.succeed(&with_settings(&["run", &scenario, "--threads", threads], settings))
                .tables()
        };
        let one = on("1");
        assert!(one == on("2") && one == on("5"));
    }
}

#[test]
fn the_seed_decides_the_draws_and_the_written_scenario_reproduces_them() {
    let (desk, scenario) = grid_desk(BUSY);
    let first = desk.run(&scenario, &["seed=7"]);
    let again = Desk::new().run(&first.path("scenario.toml"), &[]);
    assert_eq!(first.tables(), again.tables());
    assert_eq!(first.text("scenario.toml"), again.text("scenario.toml"));
    assert_ne!(first.text("days.csv"), desk.run(&scenario, &[]).text("days.csv"));
}

#[test]
fn the_tables_agree_with_each_other() {
    let (desk, scenario) = grid_desk(BUSY);
    for policy in ["none", "scale", "llf", "greedy", "optimal", "mpc", "stackelberg"] {
        let outcome = desk.run(&scenario, &[&format!("control.policy={policy}")]);
        for (flow, demand) in [("flow", "demand"), ("controlled_flow", "controlled_demand")] {
            let (mut loaded, flows) = (vec![0.0; 24], outcome.column("routes", flow));
            for (links, flow) in outcome.routes().iter().zip(&flows) {
                links.iter().for_each(|&link| loaded[link] += flow);
            }
            assert_all_near(&loaded, &outcome.column("links", flow), 1e-9);
            assert_near(flows.iter().sum(), outcome.column("pairs", demand).iter().sum(), 1e-9);
        }
        assert_near(outcome.column("pairs", "controlled_demand").iter().sum(), 0.3 * 460.0, 1e-9);
        let product = |table, a, b| {
            outcome
                .column(table, a)
                .iter()
                .zip(outcome.column(table, b))
                .map(|(a, b)| a * b)
                .sum::<f64>()
        };
        let total = outcome.figure("learning.final_total_cost");
        let totals = [
            product("links", "flow", "cost"),
            product("pairs", "demand", "cost_after"),
            outcome.column("days", "total_cost")[11],
        ];
        assert_all_near(&totals, &[total; 3], 1e-8);
        assert_near(
            product("pairs", "demand", "cost_before"),
            outcome.column("days", "none_total_cost")[11],
            1e-8,
        );
        let gap = total / product("pairs", "demand", "shortest_cost_after") - 1.0;
        assert_near(gap, outcome.figure("learning.final_relative_gap"), 1e-12);
    }
}

#[test]
fn on_fixed_routes_the_gap_is_measured_on_doubling_days() {
    let (desk, scenario) = grid_desk("days = 20\nroutes.discover = false");
    let gaps = desk.run(&scenario, &[]).column("days", "relative_gap");
    assert_eq!(
        (1..=20).filter(|day| gaps[day - 1].is_finite()).collect::<Vec<_>>(),
        [1, 2, 4, 8, 16, 20]
    );
}

#[test]
fn names_stay_text() {
    let desk = Desk::new();
    let pigou = fs::read_to_string(shipped("networks/pigou.toml")).unwrap();
    let network = desk.write(
        "named.toml",
        pigou.replace("\"home\"", "'=1+1'").replace("\"work\"", "'Main, \"old\" St'"),
    );
    let outcome = desk.succeed(&["equilibrium", &network]);
    assert_eq!(outcome.cells("routes", "origin"), ["'=1+1"]);
    assert_eq!(outcome.cells("pairs", "destination"), ["Main, \"old\" St"]);
}

#[test]
fn other_peoples_files_are_never_touched() {
    let (desk, scenario) = grid_desk("days = 3");
    let (notes, links) = (desk.write("out/notes.txt", "mine"), desk.write("out/links.csv", "mine"));
    let refused = desk.attempt_in("out", &["run", &scenario]);
    assert!(refused.code == Some(1) && refused.stderr.contains("links.csv: wardrop did not write"));
    assert_eq!(fs::read_dir(desk.path("out")).unwrap().count(), 2);

    // A file that only some runs write is guarded too, and so is a result that was edited.
    fs::rename(&links, desk.path("out/routes.csv")).unwrap();
    assert_eq!(desk.attempt_in("out", &["run", &scenario]).code, Some(1));
    assert_eq!(fs::read_to_string(desk.path("out/routes.csv")).unwrap(), "mine");
    fs::remove_file(desk.path("out/routes.csv")).unwrap();
    assert_eq!(desk.attempt_in("out", &["run", &scenario]).code, Some(0));
    let days = desk.write("out/days.csv", "edited");
    assert_eq!(desk.attempt_in("out", &["run", &scenario]).code, Some(1));

    // A second run clears the first one's stale files, and only those.
    fs::rename(&days, desk.path("out/my_days.csv")).unwrap();
    let days = desk.path("out/my_days.csv");
    assert_eq!(
        desk.attempt_in("out", &["run", &scenario, "--set=output.routes=false"]).code,
        Some(0)
    );
    assert!(!Path::new(&desk.path("out/routes.csv")).exists());
    assert_eq!([notes, days].map(|path| fs::read_to_string(path).unwrap()), ["mine", "edited"]);
}

#[test]
fn routes_past_their_limit_are_left_out_with_their_size() {
    let (desk, city) = (Desk::new(), shipped("networks/city_net.tntp"));
    let solve = |keys: &str| desk.succeed(&["equilibrium", &desk.scenario(&city, keys)]);
    let megabytes = (solve("").text("routes.csv").len() as f64 / 1e6).ceil();
    let limited = solve("output.max_routes_mb = 0");
    assert!(limited.stderr.contains(&format!("about {megabytes} MB")), "{}", limited.stderr);
    assert!(!Path::new(&limited.path("routes.csv")).exists());
}

#[test]
fn a_failed_or_killed_run_leaves_earlier_results() {
    let (desk, scenario) = grid_desk("days = 3");
    let earlier = desk.attempt_in("out", &["run", &scenario]);
    let (tables, summary) = (earlier.tables(), earlier.text("summary.json"));
    assert_eq!(
        desk.attempt_in("out", &["run", &scenario, "--set", "demand.scale=1e200"]).code,
        Some(1)
    );
    let city = format!("network.path={}", shipped("networks/city_net.tntp"));
    let mut long = desk
        .command(&["run", &scenario, "--set", &city, "--set", "days=50000", "--out", "out"])
        .spawn()
        .unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    long.kill().and_then(|()| long.wait()).unwrap();
    assert_eq!((earlier.tables(), earlier.text("summary.json")), (tables, summary));
    assert_eq!(desk.attempt_in("out", &["run", &scenario]).code, Some(0));
}

#[test]
fn a_job_keeps_the_earlier_results_that_it_reads() {
    let desk = Desk::new();
    let converted = desk.scenario("shared", "days = 2");
    let sweep = ["sweep", &converted, "--vary", "seed=1,2"];
    // The second sweep reuses its runs.
    for job in
        [&["convert", &shipped("networks/city_net.tntp"), "--to", "gmns"][..], &sweep, &sweep]
    {
        let outcome = desk.attempt_in("shared", job);
        assert_eq!(outcome.code, Some(0), "{job:?}: {}", outcome.stderr);
        let exists = |name: &str| Path::new(&desk.path(&format!("shared/{name}"))).exists();
        assert!(["link.csv", "node.csv", "demand.csv", "config.csv"].into_iter().all(exists));
    }
}

#[test]
fn a_report_that_is_switched_off_leaves_someone_elses_alone() {
    let (desk, scenario) = grid_desk("days = 2\noutput.report = false");
    for job in [&["run", &scenario][..], &["sweep", &scenario, "--vary", "seed=1,2"]] {
        let theirs = desk.write(&format!("{}/report.html", job[0]), "mine");
        assert_eq!(desk.attempt_in(job[0], job).code, Some(0));
        assert_eq!(fs::read_to_string(&theirs).unwrap(), "mine");
    }
}
