//! Equilibria and optima against closed forms.

use crate::common::{Desk, assert_all_near, assert_near, shipped};

#[track_caller]
fn check(network: &str, objective: &str, flows: &[f64], total_cost: f64) {
    let outcome = Desk::new().succeed(&[
        "equilibrium",
        &shipped(network),
        "--objective",
        objective,
        "--gap",
        "1e-12",
    ]);
    let section = if objective == "user" { "equilibrium" } else { "optimum" };
    assert_all_near(&outcome.column("links", "flow"), flows, 1e-9);
    assert_near(outcome.figure(&format!("{section}.total_cost")), total_cost, 1e-9);
}

#[test]
fn textbook_networks_match_their_closed_forms() {
    check("networks/pigou.toml", "user", &[0.0, 1.0], 1.0);
    check("networks/pigou.toml", "system", &[0.5, 0.5], 0.75);
    check("networks/braess.toml", "user", &[1.0, 0.0, 0.0, 1.0, 1.0], 2.0);
    check("networks/braess.toml", "system", &[0.5, 0.5, 0.5, 0.5, 0.0], 1.5);
    check("networks/parallel.toml", "user", &[17.0 / 28.0, 5.0 / 28.0, 6.0 / 28.0], 17.0 / 28.0);
}

#[test]
fn pigous_optimum_follows_the_power() {
    let desk = Desk::new();
    for power in [0.3, 0.5, 1.5, 4.0, 16.0_f64] {
        let text = std::fs::read_to_string(shipped("networks/pigou.toml")).unwrap();
        let network = desk.write("pigou.toml", text.replace("\"x\"", &format!("\"x^{power}\"")));
        let outcome =
            desk.succeed(&["equilibrium", &network, "--objective", "system", "--gap", "1e-12"]);
        assert_near(outcome.column("links", "flow")[1], (power + 1.0).powf(-1.0 / power), 1e-9);
    }
}

#[test]
fn every_kind_of_delay_reaches_equal_costs() {
    let desk = Desk::new();
    let kinds = [
        "bpr = { time = 9, capacity = 100, power = 0.5 }",
        "conical = { time = 8, capacity = 100, alpha = 4 }",
        "akcelik = { time = 10, capacity = 100, j = 0.4, period = 60 }",
    ];
    let many = (0..200)
        .map(|road| format!("delay = \"{} + x^2/{}\"", 5.0 + f64::from(road) / 100.0, road + 1));
    let links: String = kinds
        .map(String::from)
        .into_iter()
        .chain(many)
        .map(|delay| format!("{{ from = 1, to = 2, {delay} }},"))
        .collect();
    let network = desk.write(
        "kinds.toml",
        format!("links = [{links}]\ntrips = [{{ from = 1, to = 2, flow = 6000 }}]"),
    );
    let outcome = desk.succeed(&["equilibrium", &network, "--gap", "1e-12"]);
    let costs = outcome.column("links", "cost");
    assert_all_near(&costs, &[costs[0]; 203], 1e-7);
    assert_near(outcome.column("links", "flow").iter().sum(), 6000.0, 1e-8);
}

#[test]
fn pairs_that_share_steep_links_trade_places_in_a_few_rounds() {
    // Both pairs cross one of two bridges, and hardly mind which, as long as the bridges are level.
    let links = [
        (1, 3, "x/1000"),
        (1, 4, "x/1000 + 0.0005"),
        (2, 3, "x/1000"),
        (2, 4, "x/1000 + 0.0001"),
        (3, 5, "1000x"),
        (4, 5, "1000x"),
    ];
    let links = links.map(|(a, b, delay)| format!("{{ from = {a}, to = {b}, delay = '{delay}' }}"));
    let trips = "[{ from = 1, to = 5, flow = 1 }, { from = 2, to = 5, flow = 1 }]";
    let desk = Desk::new();
    let network =
        desk.write("bridges.toml", format!("links = [{}]\ntrips = {trips}", links.join(",")));
    let outcome = desk.succeed(&["equilibrium", &network, "--gap", "1e-13"]);
    assert_all_near(&outcome.column("links", "flow"), &[0.6, 0.4, 0.4, 0.6, 1.0, 1.0], 1e-5);
    assert!(outcome.figure("equilibrium.rounds") < 10.0);
}

#[test]
fn one_pair_spreads_over_three_hundred_links() {
    let network = shipped("tests/cases/control/parallel_links/par300_net.tntp");
    let outcome = Desk::new().succeed(&["equilibrium", &network]);
    let costs = outcome.column("links", "cost");
    assert_all_near(&costs, &[costs[0]; 300], 1e-7);
    assert!(outcome.figure("equilibrium.rounds") < 400.0);
}

#[test]
fn route_flows_are_proportional() {
    // Two origins cross two stages of two roads each. The first splits 2:1 and the second 3:1.
    let roads = [(1, 3, "1"), (2, 3, "2"), (3, 4, "x"), (3, 4, "2x"), (4, 5, "x"), (4, 5, "3x")];
    let links = roads.map(|(a, b, delay)| format!("{{ from = {a}, to = {b}, delay = '{delay}' }}"));
    let trips = "[{ from = 1, to = 5, flow = 12 }, { from = 2, to = 5, flow = 36 }]";
    let desk = Desk::new();
    let network =
        desk.write("stages.toml", format!("links = [{}]\ntrips = {trips}", links.join(",")));
    let outcome = desk.succeed(&["equilibrium", &network]);
    let factors = [12.0, 36.0, 2.0 / 3.0, 1.0 / 3.0, 0.75, 0.25];
    let product = |links: &Vec<usize>| links.iter().map(|&link| factors[link]).product();
    let expected: Vec<f64> = outcome.routes().iter().map(product).collect();
    assert_eq!(expected.len(), 8);
    assert_all_near(&outcome.column("routes", "flow"), &expected, 1e-6);
}

#[test]
fn roads_that_never_congest_share_their_trips_evenly() {
    let desk = Desk::new();
    let road = "{ from = 1, to = 2, delay = '1' },";
    let text = format!("links = [{}]\ntrips = [{{ from = 1, to = 2, flow = 6 }}]", road.repeat(3));
    let outcome = desk.succeed(&["equilibrium", &desk.write("flat.toml", text)]);
    assert_all_near(&outcome.column("links", "flow"), &[2.0; 3], 1e-9);
}

#[test]
fn tolls_and_lengths_enter_by_their_factors() {
    let desk = Desk::new();
    let links = r#"links = [{ from = 1, to = 2, delay = "x", toll = 10 }, { from = 1, to = 2, delay = "x", length = 3 }]"#;
    let network =
        desk.write("tolled.toml", format!("{links}\ntrips = [{{ from = 1, to = 2, flow = 1 }}]"));
    let outcome = desk.succeed(&[
        "equilibrium",
        &network,
        "--toll-factor=0.05",
        "--distance-factor=0.1",
        "--demand-scale=2",
    ]);
    assert_all_near(&outcome.column("links", "flow"), &[0.9, 1.1], 1e-9);
}

#[test]
fn the_city_is_congested() {
    let outcome = crate::common::run_on(&shipped("networks/city_net.tntp"), &["days=1"]);
    assert!(outcome.figure("price_of_anarchy") > 1.03);
}

#[test]
fn a_gap_not_reached_is_said_and_exits_with_3() {
    let outcome = Desk::new().attempt(&[
        "equilibrium",
        &shipped("networks/city_net.tntp"),
        "--max-rounds",
        "2",
    ]);
    assert_eq!(outcome.code, Some(3));
    assert!(outcome.stderr.contains("did not reach the relative gap 1e-10"));
    assert!(outcome.figure("equilibrium.relative_gap") > 1e-10);
    assert_eq!(outcome.value("converged"), false);
}
