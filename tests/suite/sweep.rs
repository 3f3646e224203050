//! Sweeps: their tables, their intervals, and resuming them.

use crate::common::{
    Desk, Outcome, assert_all_near, assert_near, grid_desk, shipped, small_grid, with_settings,
};

const NOISY: &str = "days = 30\nreplications = 8\npopulation = [{ noise = 0.2 }]";

#[test]
fn a_sweep_equals_its_runs_one_by_one() {
    let (desk, scenario) = grid_desk(NOISY);
    let sweep = desk.succeed(&[
        "sweep",
        &scenario,
        "--vary",
        "demand.scale=1,1.2",
        "--vary",
        "control.policy=scale,greedy",
    ]);
    assert_eq!(sweep.cells("sweep", "control.policy"), ["scale", "greedy", "scale", "greedy"]);
    let [scale, greedy] = ["control.policy=scale", "control.policy=greedy"]
        .map(|policy| desk.run(&scenario, &["demand.scale=1.2", policy]));
    assert_eq!(
        sweep.column("sweep", "gap_closed")[2..],
        [&scale, &greedy].map(|run| run.figure("control.gap_closed"))
    );
    assert_eq!(sweep.column("days", "total_cost")[90..], greedy.column("days", "total_cost"));

    // Both policies see the same draws, so their difference is paired. Student's t is 2.364624.
    assert_eq!(
        scale.column("replications", "none_gap_closed"),
        greedy.column("replications", "none_gap_closed")
    );
    let closed = [&greedy, &scale].map(|run| run.column("replications", "gap_closed"));
    let differences: Vec<_> = closed[0].iter().zip(&closed[1]).map(|(a, b)| a - b).collect();
    let mean = differences.iter().sum::<f64>() / 8.0;
    let reach = 2.364624
        * (differences.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 56.0).sqrt();
    let interval = ["_low", "", "_high"]
        .map(|end| sweep.column("sweep", &format!("over_first_policy{end}"))[3]);
    assert_all_near(&interval, &[mean - reach, mean, mean + reach], 1e-7);
    assert!(reach > 0.0);
    assert_near(
        sweep.column("sweep", "over_none_low")[3],
        greedy.figure("control.over_none.low"),
        0.0,
    );
}

#[test]
fn a_sweep_says_which_policy_leads_and_by_how_much() {
    let (desk, pigou) = (Desk::new(), shipped("scenarios/pigou.toml"));
    let settings = ["population.noise=0.2", "replications=4", "days=20", "control.share=0.2"];
    let sweep = desk.succeed(&with_settings(
        &["sweep", &pigou, "--vary=control.policy=scale,llf,tolls"],
        &settings,
    ));
    // Settled, a trip costs 0.9² + 0.1 under `scale`, and 0.8² + 0.2 under `llf`.
    assert!(
        sweep.stdout.contains("“llf” at 20% leads “scale” at 20% by 0.07 units a trip"),
        "{}",
        sweep.stdout
    );
    assert_near(sweep.column("sweep", "lead_settled")[1], 0.07, 1e-8);

    let [scale, llf] = ["control.policy=scale", "control.policy=llf"]
        .map(|policy| desk.run(&pigou, &[&settings[..], &[policy]].concat()));
    let [first, second] = [&llf, &scale].map(|run| run.column("replications", "mean_total_cost"));
    let margins: Vec<_> = first.iter().zip(second).map(|(first, second)| second - first).collect();
    for (name, samples) in
        [("lead", margins), ("gap_closed", llf.column("replications", "gap_closed"))]
    {
        // Student's t is 3.182446.
        let mean = samples.iter().sum::<f64>() / 4.0;
        let reach = 3.182446
            * (samples.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 12.0).sqrt();
        let interval =
            ["_low", "", "_high"].map(|end| sweep.column("sweep", &format!("{name}{end}"))[1]);
        assert_all_near(&interval, &[mean - reach, mean, mean + reach], 1e-7);
    }
}

#[test]
fn values_may_be_lists_and_tables() {
    let (desk, scenario) = grid_desk("days = 5");
    let sweep = desk.succeed(&[
        "sweep",
        &scenario,
        "--vary",
        "control.schedule=[[1,0.1]],[[1,0],[5,0.4]]",
        "--vary",
        "population.rate={scale=1,decay=0}",
    ]);
    assert_all_near(&sweep.column("sweep", "mean_share"), &[0.1, 0.2], 1e-12);
}

#[test]
fn an_interrupted_sweep_resumes_unless_its_inputs_changed() {
    let (desk, scenario) = grid_desk(NOISY);
    let arguments = ["sweep", &scenario, "--threads=1", "--vary", "days=5,6,7,20000"];
    let mut interrupted = desk.command(&arguments).args(["--out", "out"]).spawn().unwrap();
    let is_kept = |entry: &std::fs::DirEntry| {
        entry.path().extension().is_some_and(|extension| extension == "json")
    };
    while std::fs::read_dir(desk.path("out/.wardrop/runs"))
        .map_or(0, |runs| runs.flatten().filter(is_kept).count())
        == 0
    {
        assert!(interrupted.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    interrupted.kill().and_then(|()| interrupted.wait()).unwrap();

    let resumed = desk.attempt_in("out", &arguments);
    assert!(resumed.figure("sweep.reused") >= 1.0);
    assert!(resumed.tables() == desk.succeed(&arguments).tables());
    desk.write("grid.toml", small_grid().replace("flow = 130", "flow = 131"));
    assert_eq!(
        desk.attempt_in("out", &["sweep", &scenario, "--vary", "days=5,6"]).figure("sweep.reused"),
        0.0
    );
}

const VARIED: [&str; 2] = ["--vary=demand.scale=1,1.2", "--vary=control.policy=scale,greedy"];

/// Each shard runs on a desk of its own, as it would on another machine.
fn shard(shard: &str, scenario: &str, grid: &str) -> Outcome {
    let (desk, scenario) = grid_desk(scenario);
    desk.write("grid.toml", grid);
    desk.succeed(&["sweep", &scenario, VARIED[0], VARIED[1], "--shard", shard])
}

#[test]
fn merged_shards_equal_the_whole_sweep() {
    let (desk, scenario) = grid_desk(NOISY);
    let whole = desk.succeed(&["sweep", &scenario, VARIED[0], VARIED[1]]);
    // With five shards, one has nothing to do.
    for count in [1, 3, 5] {
        let numbers = (1..=count).rev();
        let shards =
            numbers.map(|number| shard(&format!("{number}/{count}"), NOISY, &small_grid()));
        let shards: Vec<_> = shards.collect();
        let folders = shards.iter().map(|shard| shard.out.to_str().unwrap());
        let merged = desk.succeed(&["merge"].into_iter().chain(folders).collect::<Vec<_>>());
        assert!(merged.tables() == whole.tables());
        assert!(merged.out.join("report.html").exists());
    }
}

#[test]
fn a_merge_names_missing_and_foreign_shards() {
    let (desk, scenario) = grid_desk(NOISY);
    let grid = small_grid();
    let (first, third) = (shard("1/3", NOISY, &grid), shard("3/3", NOISY, &grid));
    let (first, third) = (first.path(""), third.path(""));
    desk.refuse(&["merge", &first, &third], &["shard 2/3 is missing"]);
    desk.refuse(&["merge", &third, &third], &["missing: 1/3, 2/3"]);
    desk.refuse(&["merge", "."], &["found no shard.json"]);
    for (second, cause) in [
        (shard("2/3", &NOISY.replace("0.2", "0.3"), &grid), "different sweeps"),
        (shard("2/3", NOISY, &grid.replace("flow = 130", "flow = 131")), "different sweeps"),
        (shard("2/4", NOISY, &grid), "is one of 3"),
    ] {
        desk.refuse(&["merge", &first, &second.path(""), &third], &[cause]);
    }
    for bad in ["0/3", "4/3", "3"] {
        assert_eq!(desk.attempt(&["sweep", &scenario, VARIED[0], "--shard", bad]).code, Some(2));
    }
}

#[test]
fn the_bundled_examples_can_be_swept() {
    let desk = Desk::new();
    let examples = desk.succeed(&["examples"]);
    let scenario = examples.path("scenarios/learning/oscillation.toml");
    assert_eq!(desk.succeed(&["sweep", &scenario, "--vary=seed=1,2"]).figure("sweep.runs"), 2.0);
}

#[test]
fn stored_shards_still_merge() {
    let merged = |name: &str| {
        Desk::new()
            .succeed(&["merge", &shipped(&format!("tests/stored/format_1/shards/{name}.json"))])
    };
    assert!(merged("static").stdout.contains("“llf” at 20% leads “scale” at 20% by 0.07 units"));
    assert!(merged("vehicles").column("sweep", "seconds_saved_low")[0].is_finite());
}
