//! `[uncertainty]`: the range of a study's figures over its inputs.

use crate::common::{Desk, assert_all_near, assert_near};

/// Pigou's two roads, in minutes. With d trips and a capacity factor k, the narrow road takes k at
/// the equilibrium, and a controlled share s of at least 1 − k/2d saves k/4 in all.
fn pigou(rest: &str) -> (Desk, String) {
    let desk = Desk::new();
    let network = "time_unit = 'minute'\ntrips = [{ from = 1, to = 2, flow = 2 }]\n\
        links = [{ from = 1, to = 2, delay = 1 }, { from = 1, to = 2, delay = 'x' }]";
    let scenario = desk.scenario(
        &desk.write("pigou.toml", network),
        &format!("days = 5\ncontrol = {{ policy = 'llf', share = 0.9 }}\n{rest}"),
    );
    (desk, scenario)
}

#[test]
fn each_draw_has_the_saving_of_its_own_inputs() {
    let (desk, scenario) = pigou(
        "[uncertainty]\ndraws = 10\ndemand = [0.9, 1.1]\ncapacity = [0.5, 1.5]\nrate = [0.5, 2.0]",
    );
    let outcome = desk.run(&scenario, &[]);
    let [demands, mut capacities, savings] =
        ["demand_factor", "capacity_factor", "seconds_saved_settled"]
            .map(|name| outcome.column("draws", name));
    let expected: Vec<_> = demands
        .iter()
        .zip(&capacities)
        .map(|(demand, capacity)| 60.0 * capacity / 4.0 / (2.0 * demand))
        .collect();
    assert_all_near(&savings, &expected, 1e-3);
    capacities.sort_by(f64::total_cmp);
    assert_all_near(
        &capacities,
        &Vec::from_iter((0..10).map(|part| 0.55 + 0.1 * f64::from(part))),
        1e-12,
    );
    let hours = ["low", "median", "high"]
        .map(|end| outcome.figure(&format!("uncertainty.vehicle_hours_saved_settled.{end}")));
    assert_all_near(&hours, &[0.55, 1.0, 1.45].map(|capacity| capacity / 4.0 / 60.0), 1e-6);
    // The headline is still that of the stated inputs.
    assert_near(outcome.figure("control.seconds_saved_settled"), 7.5, 1e-3);
    assert!(outcome.stdout.contains("With demand from 0.9 to 1.1"), "{}", outcome.stdout);
    assert_eq!(desk.succeed(&["run", &scenario, "--threads", "1"]).tables(), outcome.tables());
}

#[test]
fn learning_rates_change_the_days_but_not_what_settles() {
    let (desk, scenario) = pigou("start = 'uniform'\n[uncertainty]\ndraws = 4\nrate = [0.1, 3.0]");
    let outcome = desk.run(&scenario, &[]);
    let width = |key: &str| {
        outcome.figure(&format!("uncertainty.{key}.high"))
            - outcome.figure(&format!("uncertainty.{key}.low"))
    };
    assert!(
        width("cost_saved") > 1e-4 && width("cost_saved_settled") < 1e-6,
        "{}",
        outcome.text("draws.csv")
    );
}

#[test]
fn a_sweep_gives_seconds_and_vehicle_hours_by_share_with_their_range() {
    let (desk, scenario) = pigou("[uncertainty]\ndraws = 10\ncapacity = [0.5, 1.5]");
    let sweep = desk.succeed(&["sweep", &scenario, "--vary", "control.share=0.1,0.9"]);
    assert_all_near(
        &sweep.column("sweep", "range_seconds_saved_settled_low"),
        &[0.0, 0.55 * 7.5],
        1e-3,
    );
    assert_all_near(
        &sweep.column("sweep", "range_vehicle_hours_saved_settled_high"),
        &[0.0, 1.45 / 240.0],
        1e-6,
    );
    assert_all_near(
        &sweep.column("sweep", "vehicle_hours_saved_settled"),
        &[0.0, 1.0 / 240.0],
        1e-6,
    );
    desk.refuse(
        &["run", &scenario, "--set", "uncertainty.capacity=[1.2,0.8]"],
        &["the lower first"],
    );
    desk.refuse(&["run", &scenario, "--set", "uncertainty.capacity=[1,1]"], &["give a range"]);
}
