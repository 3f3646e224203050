//! Every shipped scenario runs.

use std::path::Path;

use crate::common::{Desk, shipped};

fn run_all_in(folder: &str) {
    let paths = std::fs::read_dir(shipped(folder)).unwrap().map(|entry| entry.unwrap().path());
    let scenarios: Vec<_> = paths.filter(|path| Path::is_file(path)).collect();
    assert!(!scenarios.is_empty());
    for scenario in scenarios {
        // Whole studies take up to minutes, so each is made smaller in one way.
        let small_network = format!("network.path={}", shipped("networks/bottleneck.toml"));
        let settings: &[&str] = match &scenario {
            path if path.ends_with("city_on_queues.toml") => &[&small_network],
            path if path.ends_with("vehicles/city.toml") => &["demand.scale=0.05"],
            path if path.ends_with("morning_peak.toml") => &["demand.scale=0.1", "days=10"],
            path if path.ends_with("city.toml") => &["control.iterations=10"],
            _ => &[],
        };
        let outcome = Desk::new().run(scenario.to_str().unwrap(), settings);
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
    run_all_in("scenarios/planning");
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn the_scenarios_on_public_networks_run() {
    run_all_in("scenarios/public");
}

/// Runs a page's commands in order, from the one at index `first`.
fn run_commands_of(page: &str, first: usize) {
    let (desk, page) = (Desk::new(), std::fs::read_to_string(shipped(page)).unwrap());
    let commands: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("wardrop ")).collect();
    assert!(commands.len() > 5);
    for command in &commands[first..] {
        let is_shipped =
            |word: &str| word.starts_with("scenarios/") || word.starts_with("networks/");
        let words: Vec<_> = command
            .replace("draws=20", "draws=2")
            .split(' ')
            .map(|word| word.trim_matches('\''))
            .map(|word| if is_shipped(word) { shipped(word) } else { word.into() })
            .collect();
        let output =
            desk.command(&words.iter().map(String::as_str).collect::<Vec<_>>()).output().unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn the_first_studys_commands_run() {
    // The city's study is the first of the shipped scenarios, which have their own test.
    run_commands_of("docs/first-study.md", 1);
}

#[test]
fn the_city_studys_commands_run() {
    run_commands_of("docs/city-study.md", 0);
}
