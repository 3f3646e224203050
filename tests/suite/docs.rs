//! Every shipped scenario runs.

use std::path::Path;

use crate::common::{Desk, shipped};

fn run_all_in(folder: &str) {
    let paths = std::fs::read_dir(shipped(folder)).unwrap().map(|entry| entry.unwrap().path());
    let scenarios: Vec<_> = paths.filter(|path| Path::is_file(path)).collect();
    assert!(!scenarios.is_empty());
    for scenario in scenarios {
        let outcome = Desk::new().run(scenario.to_str().unwrap(), &[]);
        assert!(
            outcome.stdout.contains("results are in") && outcome.value("converged") == true,
            "{scenario:?}"
        );
    }
}

#[test]
fn the_shipped_scenarios_run() {
    run_all_in("scenarios");
    run_all_in("scenarios/learning");
    run_all_in("scenarios/vehicles");
    run_all_in("scenarios/players");
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn the_scenarios_on_public_networks_run() {
    run_all_in("scenarios/public");
}
