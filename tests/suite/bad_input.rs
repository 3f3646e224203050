//! Scenarios and options that are wrong.

use crate::common::{Desk, grid_desk, shipped};

#[test]
fn a_bad_scenario_is_refused_with_its_line() {
    for (rest, line, cause) in [
        ("dayz = 3", 2, "did you mean `days`"),
        ("days = 0", 2, "days must be from 1"),
        ("days = 99999999999", 2, "limit"),
        ("days =", 2, "a value is empty"),
        ("days = \"many\"", 2, "a whole number"),
        ("format = 2", 2, "format"),
        ("network.toll_factor = -1", 2, "negative"),
        ("[demand]\nscale = nan", 3, "finite"),
        ("[demand]\npath = \"nowhere.tntp\"", 3, "cannot find"),
        ("[[population]]\nrule = \"hedg\"", 3, "did you mean `hedge`"),
        ("[[population]]\nnoise = -0.1", 3, "negative"),
        ("[[population]]\nrate = { scale = inf }", 3, "finite"),
        ("[[population]]\nshare = 0.5\n[[population]]\nshare = 0.4", 5, "add up to 0.9"),
        ("[[population]]\nshare = 1\norigins = [0]", 3, "on 2 -> 6 add up to 0"),
        ("[[population]]\norigins = [77]", 3, "unknown node \"77\""),
        ("[control]\nshare = 1.5", 3, "from 0 to 1"),
        ("[control]\nshare = -0.1", 3, "from 0 to 1"),
        ("[control]\nmax_detour = 0.9", 3, "1 or more"),
        ("[control]\nrecruit = \"best\"", 3, "uniform, optimal or"),
        ("[control]\nshare = 0.5\nceiling = 0.2", 4, "ceiling"),
        ("[control]\nschedule = [[5, 0.1], [2, 0.2]]", 3, "rising days"),
        ("[control]\npolicy = \"greedy\"\nprice = 1", 4, "optimal and mpc"),
        (
            "[[population]]\nrule = \"best-response\"\n[control]\npolicy = \"optimal\"",
            5,
            "cannot differentiate the rule",
        ),
        ("[[event]]\nfrom_day = 5\nlinks = [99]\nclose = true", 4, "unknown link 99"),
        ("[[event]]\nfrom_day = 5\nto_day = 4\ndemand = 2", 4, "before from_day"),
        ("[[event]]\nfrom_day = 5\nlinks = [1]", 4, "together"),
        (
            "\n[[event]]\nfrom_day = 5\nlinks = [1, 2]\nclose = true",
            3,
            "from day 5, closed links leave no route for 0 -> 8, 0 -> 5, 0 -> 1",
        ),
    ] {
        let (desk, scenario) = grid_desk(rest);
        desk.refuse(&["run", &scenario], &[&format!("scenario.toml, line {line}:"), cause]);
    }
}

#[test]
fn a_bad_setting_is_named() {
    let (desk, scenario) = grid_desk("");
    desk.refuse(
        &["run", &scenario, "--set", "control.shar=0.2"],
        &["control.shar=0.2", "did you mean `share`"],
    );
    desk.refuse(
        &["run", &scenario, "--set", "control.share=2"],
        &["control.share=2", "from 0 to 1"],
    );
    desk.refuse(&["run", &scenario, "--set", "days"], &["KEY=VALUE"]);
    desk.refuse(&["sweep", &scenario, "--vary", "control.share=0.1,7"], &["control.share=7"]);
    desk.refuse(&["equilibrium", "grid.toml", "--gap", "-1"], &["the gap must not be negative"]);
    assert_eq!(desk.attempt(&["equilibrium"]).code, Some(2));
    assert_eq!(desk.attempt(&["run", &scenario, "--threads", "0"]).code, Some(2));
}

#[test]
fn missing_public_data_says_how_to_get_it() {
    let desk = Desk::new();
    let output = desk
        .command(&["run", &shipped("scenarios/public/anaheim.toml")])
        .env_remove("WARDROP_DATA")
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        message.contains("WARDROP_DATA") && message.contains("wardrop fetch anaheim"),
        "{message}"
    );
}

#[test]
fn a_bad_textbook_network_is_refused_with_its_line() {
    let desk = Desk::new();
    let pigou = std::fs::read_to_string(shipped("networks/pigou.toml")).unwrap();
    for (from, to, line, cause) in [
        ("\"x\"", "\"1 - x\"", 7, "cannot read the delay"),
        (", delay = \"x\"", "", 7, "exactly one of"),
        ("flow = 1", "flow = -1", 9, "negative"),
        ("\"work\", flow", "\"shop\", flow", 9, "unknown node \"shop\""),
    ] {
        let network = desk.write("pigou.toml", pigou.replace(from, to));
        desk.refuse(&["equilibrium", &network], &[&format!("pigou.toml, line {line}:"), cause]);
    }
    let scenario =
        desk.scenario(&desk.write("root.toml", pigou.replace("\"x\"", "\"x^0.5\"")), "[control]");
    desk.refuse(&["run", &scenario], &["cannot differentiate the delay of link 2 (home -> work)"]);
}

#[test]
fn extreme_settings_give_finite_results() {
    let (desk, scenario) = grid_desk("days = 30");
    for rule in
        ["hedge", "euclidean", "epsilon-entropy", "replicator", "accelerated", "best-response"]
    {
        for extreme in [
            "population.rate.scale=1e12",
            "population.noise=1e12",
            "demand.scale=1e9",
            "demand.scale=1e-12",
        ] {
            let policy = if rule == "best-response" {
                "control.policy=greedy"
            } else {
                "control.policy=optimal"
            };
            let outcome = desk.run(
                &scenario,
                &[
                    &format!("population.rule={rule}"),
                    "population.losses=absolute",
                    policy,
                    extreme,
                ],
            );
            let routed: f64 = outcome.column("routes", "flow").iter().sum();
            assert!(
                (routed / outcome.figure("trips.assigned") - 1.0).abs() < 1e-9,
                "{rule} {extreme}: {routed}"
            );
            assert!(
                outcome.column("days", "total_cost").iter().all(|cost| cost.is_finite()),
                "{rule} {extreme}"
            );
        }
    }
}
