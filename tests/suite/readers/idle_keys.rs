//! Keys and options that have no effect.

use super::cases::assert_warns;
use crate::common::{Desk, grid_desk, shipped};

#[test]
fn a_key_without_effect_is_refused_with_its_line() {
    for (rest, line, key) in [
        ("[control]\nschedule = [[1, 0.1]]\nshare = 0.3", 4, "control.share"),
        ("[control]\npolicy = \"greedy\"\niterations = 7", 4, "control.iterations"),
        ("[control]\nlook_ahead = 7", 3, "control.look_ahead"),
        ("[control]\nceiling = 0.9", 3, "control.ceiling"),
        ("[vehicles]\nduration_s = 60", 2, "vehicles"),
        ("[[population]]\nepsilon = 0.5", 3, "population.0.epsilon"),
        ("[[population]]\nsamples = 3", 3, "population.0.samples"),
        ("[[population]]\nvalue_of_time = 2", 3, "population.0.value_of_time"),
        ("network.speed_unit = \"mph\"", 2, "network.speed_unit"),
        ("[[event]]\nfrom_day = 500\ndemand = 2", 3, "event.0.from_day"),
    ] {
        let (desk, scenario) = grid_desk(rest);
        desk.refuse(&["run", &scenario], &[&format!("line {line}: {key} has no effect")]);
    }
    let (desk, scenario) = grid_desk("");
    desk.refuse(&["run", &scenario, "--set", "population.exploration=0.5"], &["no effect"]);
    desk.refuse(&["inspect", "grid.toml", "--layer", "roads"], &["--layer", "no effect"]);
}

#[test]
fn a_key_that_a_setting_idles_is_named_and_the_results_scenario_still_runs() {
    let (desk, scenario) = grid_desk("days = 2\n[control]\niterations = 3");
    let first = desk.run(&scenario, &["control.policy=greedy"]);
    assert_warns(&first, "control.iterations has no effect");
    assert_eq!(desk.run(&first.path("scenario.toml"), &[]).tables(), first.tables());
}

#[test]
fn tolls_under_a_factor_of_zero_are_named() {
    let (desk, scenario) = grid_desk("days = 1");
    assert_warns(&desk.run(&scenario, &[]), "under a toll factor of 0");
    assert!(!desk.run(&scenario, &["network.toll_factor=1"]).stderr.contains("toll"));
}

/// Version 0.1 wrote these, with every default filled in. Only their paths were changed.
#[test]
fn scenarios_from_earlier_results_still_run() {
    let stored =
        |name: &str| Desk::new().run(&shipped(&format!("tests/stored/scenarios/{name}.toml")), &[]);
    for name in ["gmns", "osm", "vehicles", "schedule"] {
        assert!(!stored(name).stderr.contains("no effect"), "{name}");
    }
    assert_warns(&stored("idle"), "control.iterations has no effect");
}

#[test]
fn only_a_near_key_is_suggested() {
    let (desk, scenario) = grid_desk("weather = 3");
    let refusal = desk.attempt(&["run", &scenario]).stderr;
    assert!(
        refusal.contains("known: format, seed") && !refusal.contains("did you mean"),
        "{refusal}"
    );
}
