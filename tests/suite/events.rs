//! Changes between days.

use crate::common::{RULES, assert_all_near, assert_near, grid_desk, run_on, shipped};

fn on_parallel(event: &str, more: &[&str]) -> crate::common::Outcome {
    run_on(
        &shipped("networks/parallel.toml"),
        &[&["start=equilibrium", "days=600", &format!("event=[{{{event}}}]")], more].concat(),
    )
}

#[test]
fn the_equilibrium_follows_each_kind_of_event() {
    for (event, flows) in [
        ("links=[3],close=true", [0.75, 0.25, 0.0]),
        ("links=[1],capacity=0.5", [17.0 / 48.0, 11.0 / 48.0, 20.0 / 48.0]),
        ("links=[1],toll=0.25", [3.0 / 7.0, 3.0 / 14.0, 5.0 / 14.0]),
        ("demand=2", [25.0 / 28.0, 9.0 / 28.0, 22.0 / 28.0]),
    ] {
        let outcome = on_parallel(&format!("from_day=50,{event}"), &[]);
        assert_all_near(&outcome.column("links", "equilibrium_flow"), &flows, 1e-8);
        assert_all_near(&outcome.column("links", "flow"), &flows, 1e-3);
        assert_near(outcome.column("days", "equilibrium_cost")[48], 17.0 / 28.0, 1e-9);
        assert!(outcome.figure("learning.phases.1.recovery_days") > 0.0);
    }
}

#[test]
fn a_closed_link_is_empty_at_once_and_is_taken_up_again() {
    for rule in RULES {
        for discover in ["routes.discover=true", "routes.discover=false"] {
            let run = |days| {
                on_parallel(
                    "from_day=20,to_day=40,links=[1],close=true",
                    &[&format!("population.rule={rule}"), discover, days],
                )
            };
            for days in ["days=20", "days=40"] {
                let flows = run(days).column("links", "flow");
                assert_all_near(&[flows[0], flows[1] + flows[2]], &[0.0, 1.0], 1e-12);
            }
            assert_near(run("days=3000").column("links", "flow")[0], 17.0 / 28.0, 0.01);
        }
    }
}

#[test]
fn restarting_the_rate_shortens_recovery() {
    let recovery = |restart| {
        on_parallel(&format!("from_day=300,demand=2,restart_rates={restart}"), &[])
            .figure("learning.phases.1.recovery_days")
    };
    assert!(recovery(true) < 0.5 * recovery(false));
}

#[test]
fn every_policy_keeps_off_a_closed_link() {
    let (desk, scenario) = grid_desk(
        "days = 20\ncontrol.share = 0.4\nevent = [{ from_day = 8, links = [1, 12], close = true }]",
    );
    for policy in
        ["none", "scale", "llf", "greedy", "optimal", "mpc", "stackelberg", "min-share", "tolls"]
    {
        let outcome = desk.run(&scenario, &[&format!("control.policy={policy}")]);
        assert_eq!(outcome.column("links", "flow")[0], 0.0, "{policy}");
        assert!(outcome.column("days", "total_cost").iter().all(|&cost| cost < 1e6), "{policy}");
        assert!(outcome.closed()[1] <= 100.0 + 1e-6);
    }
}
