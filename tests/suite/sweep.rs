//! Sweeps: their tables, their intervals, and resuming them.

use crate::common::{assert_all_near, assert_near, grid_desk};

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
    desk.write("grid.toml", crate::common::small_grid().replace("flow = 130", "flow = 131"));
    assert_eq!(
        desk.attempt_in("out", &["sweep", &scenario, "--vary", "days=5,6"]).figure("sweep.reused"),
        0.0
    );
}
