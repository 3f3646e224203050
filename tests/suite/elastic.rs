//! Demand that answers its cost, against closed forms and an independent solve.

use crate::common::{Desk, assert_all_near, assert_near, public, reference, shipped, tntp};

/// One trip on a link that costs its flow.
fn one_link(desk: &Desk, rest: &str) -> String {
    let network =
        "links = [{ from = 1, to = 2, delay = 'x' }]\ntrips = [{ from = 1, to = 2, flow = 1 }]";
    desk.scenario(&desk.write("link.toml", network), &format!("days = 4\n{rest}"))
}

#[test]
fn a_wider_link_fills_up_again_as_far_as_the_demand_curve_says() {
    let desk = Desk::new();
    let scenario = one_link(&desk, "[[event]]\nfrom_day = 3\nlinks = [1]\ncapacity = 4");
    for elasticity in [-0.3_f64, 1.0, 3.0] {
        // x = (x / 4)^−e
        let trips = 4.0_f64.powf(elasticity.abs() / (1.0 + elasticity.abs()));
        let outcome = desk.run(&scenario, &[&format!("demand.elasticity={elasticity}")]);
        let cost = trips * trips / 4.0;
        assert_all_near(&outcome.column("days", "total_cost"), &[1.0, 1.0, cost, cost], 1e-5);
    }
}

#[test]
fn a_toll_on_one_link_gains_pigous_triangle() {
    // With x = 1 / c, the optimum has 2x = 1 / x, and gains ln x + 1 − x².
    let desk = Desk::new();
    let outcome =
        desk.run(&one_link(&desk, "demand.elasticity = -1\ncontrol.policy = 'tolls'"), &[]);
    let trips = 0.5_f64.sqrt();
    assert_near(outcome.figure("control.elastic.new_trips"), trips - 1.0, 1e-6);
    assert_near(outcome.figure("control.cost_saved_settled.mean"), trips.ln() + 0.5, 1e-6);
    assert_near(outcome.figure("control.gap_closed_settled"), 1.0, 1e-5);
}

#[test]
fn new_trips_take_back_part_of_what_routing_saves() {
    // A quarter takes Pigou's long way. The x others then cost x each, where 1 + 4x = 4 / x.
    let settings = ["control.share=0.25", "control.policy=llf", "demand.elasticity=-1"];
    let outcome = Desk::new().run(&shipped("scenarios/pigou.toml"), &settings);
    let others = (65.0_f64.sqrt() - 1.0) / 8.0;
    let gain = (0.25 + others).ln() + 0.75 - others * others;
    assert_near(outcome.figure("control.elastic.cost_saved_fixed_trips"), 3.0 / 16.0, 1e-4);
    assert_near(outcome.figure("control.cost_saved_settled.mean"), gain, 1e-4);
    assert_near(outcome.figure("control.elastic.taken_back"), 1.0 - gain * 16.0 / 3.0, 1e-3);
}

#[test]
fn on_vehicles_a_wider_bottleneck_draws_the_trips_of_the_closed_form() {
    // N cars in an hour at capacity s take 300 s, and queue 1800 (N / s − 1) s on average.
    let desk = Desk::new();
    let keys = "days = 1\nloading.model = 'events'\ndemand = { elasticity = -1, scale = 0.75 }";
    let event = "[[event]]\nfrom_day = 1\nlinks = [1]\ncapacity = 1.2";
    let outcome = desk
        .run(&desk.scenario(&shipped("networks/bridge.toml"), &format!("{keys}\n{event}")), &[]);
    // N (N / 2 − 1500) = 4500 × 1200
    let exact = 1500.0 + (1500.0_f64.powi(2) + 2.0 * 4500.0 * 1200.0).sqrt();
    assert_near(outcome.figure("events.vehicles"), exact, 0.003 * exact);
}

#[test]
fn on_vehicles_new_trips_take_back_part_of_a_saving_and_a_placebo_has_none() {
    let desk = Desk::new();
    let keys =
        "days = 2\nloading.model = 'events'\ndemand.elasticity = -0.5\ncontrol.policy = 'llf'";
    let scenario = desk.scenario(&shipped("networks/bottleneck.toml"), keys);
    let outcome = desk.run(&scenario, &["control.share=0.35"]);
    assert!(outcome.figure("control.elastic.new_trips") > 30.0, "{}", outcome.stdout);
    assert!(
        (0.2..1.0).contains(&outcome.figure("control.elastic.taken_back")),
        "{}",
        outcome.stdout
    );
    let placebo = desk.run(&scenario, &["control.share=0"]);
    assert_near(placebo.figure("control.seconds_saved_settled"), 0.0, 1e-9);
}

#[test_with::env(WARDROP_DATA, WARDROP_PYTHON)]
#[test]
fn sioux_falls_agrees_with_an_independent_solve() {
    let (desk, network) = (Desk::new(), tntp("SiouxFalls"));
    let files = [
        network.clone(),
        public("tntp/SiouxFalls_trips.tntp"),
        public("tntp/SiouxFalls_flow.tntp"),
    ];
    let solve = |options: &[&str]| {
        reference(
            "elastic_reference.py",
            &[&files.each_ref().map(String::as_str)[..], &["--elasticity=0.5"], options].concat(),
        )
    };
    let keys = "days = 1\ndemand.elasticity = -0.5";
    let widened = desk.run(
        &desk.scenario(
            &network,
            &format!("{keys}\n[[event]]\nfrom_day = 1\nlinks = [16, 19]\ncapacity = 2"),
        ),
        &[],
    );
    let theirs = solve(&["--double", "16", "19"]);
    let flows: Vec<f64> = serde_json::from_value(theirs["flows"].clone()).unwrap();
    assert_all_near(&widened.column("links", "equilibrium_flow"), &flows, 1.0);

    let tolled =
        desk.run(&desk.scenario(&network, &format!("{keys}\ncontrol.policy = 'tolls'")), &[]);
    let gain = solve(&["--objective=system"])["welfare_gain"].as_f64().unwrap() / 360_600.0;
    assert_near(tolled.figure("control.cost_saved_settled.mean"), gain, 1e-4 * gain);
}

#[test]
fn an_elasticity_that_cannot_act_is_refused() {
    let desk = Desk::new();
    desk.refuse(
        &["run", &one_link(&desk, "demand.elasticity = -0.5")],
        &["scenario.toml, line 3", "has no effect"],
    );
    desk.refuse(
        &["run", &one_link(&desk, "demand.elasticity = 50\n[control]")],
        &["from -10 to 10"],
    );
}
