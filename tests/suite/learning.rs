//! Learning against hand-worked steps and the theory.

use crate::common::{
    Desk, Outcome, RULES, assert_all_near, assert_near, grid_desk, run_on, shipped,
};

fn shipped_run(name: &str, settings: &[&str]) -> Outcome {
    Desk::new().run(&shipped(&format!("scenarios/learning/{name}.toml")), settings)
}

#[test]
fn each_rule_takes_its_hand_worked_first_step() {
    // An even split of two links gives losses of 0.5 and 1.25. The rate is 0.4.
    let pull = 0.3_f64.exp();
    let (hedge, dual) = (pull / (1.0 + pull), 1.0 / (1.0 + (-0.1_f64).exp()));
    for (rule, share) in [
        ("hedge", hedge),
        ("euclidean", 0.65),
        ("epsilon-entropy", 1.2 * hedge - 0.1),
        ("replicator", 0.5 + 0.4 * 0.5 * 0.375),
        ("accelerated", 0.75 * dual + 0.25 * 0.65),
        ("best-response", 0.5 + 0.5 * 0.4 / 1.4),
    ] {
        let settings = ["days=2", "population.rate.scale=0.4", &format!("population.rule={rule}")];
        assert_near(shipped_run("oscillation", &settings).column("links", "flow")[0], share, 1e-14);
    }
}

#[test]
fn a_new_route_enters_with_its_share() {
    let flows = |days| run_on(&shipped("networks/parallel.toml"), &[days]).column("links", "flow");
    assert_eq!(flows("days=1"), [1.0, 0.0, 0.0]);
    assert_all_near(&flows("days=2"), &[0.5, 0.5, 0.0], 1e-15);
    assert_near(flows("days=4")[2], 0.25, 1e-15);
}

#[test]
fn every_rule_and_feedback_converges_in_any_time_unit() {
    let (desk, scenario) = grid_desk("days = 1000");
    let hours = crate::common::small_grid().replace(", capacity", "e-4, capacity");
    let hours = format!("network.path={}", desk.write("hours.toml", hours));
    for setting in RULES.map(|rule| format!("population.rule={rule}")) {
        for unit in ["seed=1", &hours] {
            let gap = desk.run(&scenario, &[&setting, unit]).figure("learning.final_relative_gap");
            assert!(gap < 5e-3, "{setting}: {gap}");
        }
    }
    for setting in ["population.feedback=bandit", "population.noise=0.1"] {
        let gap =
            desk.run(&scenario, &[setting, "days=5000"]).figure("learning.final_relative_gap");
        assert!(gap < 1e-2, "{setting}: {gap}");
    }
}

#[test]
fn a_bandit_sees_one_route_and_is_right_on_average() {
    let settings = [
        "population.feedback=bandit",
        "population.noise=0",
        "population.rate.scale=1e-12",
        "days=20000",
    ];
    let losses = shipped_run("observed", &settings).column("observations", "loss");
    assert!(
        losses
            .chunks(3)
            .all(|day| day.iter().filter(|&&loss| (loss - 1.0).abs() > 1e-9).count() == 1)
    );
    let means: Vec<_> =
        (0..3).map(|route| losses.iter().skip(route).step_by(3).sum::<f64>() / 20000.0).collect();
    assert_all_near(&means, &[4.0, 11.0, 8.0].map(|twelfths| twelfths * 3.0 / 23.0), 0.02);
}

#[test]
fn noise_has_its_stated_size_and_spares_reported_costs() {
    let still = [
        "population.rate.scale=1e-12",
        "population.losses=absolute",
        "days=20000",
        "routes.discover=false",
    ];
    for (model, deviation) in [("multiplicative", 0.3 / 3.0), ("additive", 0.3)] {
        let outcome = shipped_run(
            "observed",
            &[&still[..], &[&format!("population.noise_model={model}")]].concat(),
        );
        let errors: Vec<_> = outcome
            .column("observations", "loss")
            .iter()
            .step_by(3)
            .map(|loss| loss - 1.0 / 3.0)
            .collect();
        assert_near(errors.iter().sum::<f64>() / 20000.0, 0.0, 0.03 * deviation);
        assert_near(
            (errors.iter().map(|error| error * error).sum::<f64>() / 20000.0).sqrt(),
            deviation,
            0.02 * deviation,
        );
        assert_all_near(&outcome.column("days", "total_cost"), &[23.0 / 36.0; 20000], 1e-8);
    }
}

#[test]
fn the_bregman_distance_falls_at_the_rate_of_decay() {
    for decay in [0.4, 0.6] {
        let outcome = shipped_run("strongly_convex", &[&format!("population.rate.decay={decay}")]);
        assert_near(outcome.figure("learning.slopes.bregman_distance.fitted"), -decay, 0.1);
        assert_eq!(outcome.figure("learning.slopes.bregman_distance.theoretical"), -decay);
        assert_eq!(outcome.value("learning.oscillates"), false);
    }
}

#[test]
fn with_two_rates_the_potential_falls_at_least_as_fast_as_the_bound() {
    let outcome = shipped_run("two_rates", &[]);
    assert_eq!(outcome.figure("learning.slopes.potential_gap.theoretical"), -0.3);
    assert!(outcome.figure("learning.slopes.potential_gap.fitted") <= -0.3);
    let [low, mean, high] = ["low", "mean", "high"]
        .map(|part| outcome.column("days", &format!("potential_gap_{part}"))[999]);
    assert!(0.0 < low && low < mean && mean < high);

    let potentials = shipped_run("two_rates", &["population.noise=0", "replications=1"])
        .column("days", "potential");
    assert!(potentials[20..].is_sorted_by(|earlier, later| later <= earlier));
}

#[test]
fn a_constant_rate_cycles_while_its_average_converges() {
    let outcome = shipped_run("oscillation", &[]);
    assert!(outcome.value("learning.oscillates") == true && outcome.stderr.contains("oscillate"));
    assert!(outcome.column("days", "relative_gap")[1900..].iter().all(|&gap| gap > 0.01));
    assert!(outcome.column("days", "average_gap")[1999] < 1e-3);
    assert_eq!(
        shipped_run("oscillation", &["population.rate.decay=0.5"]).value("learning.oscillates"),
        false
    );
}

#[test]
fn regret_is_the_cost_above_the_best_route_in_hindsight() {
    let outcome = shipped_run("oscillation", &["days=50", "output.observations=1"]);
    let (shares, losses) =
        (outcome.column("observations", "share"), outcome.column("observations", "loss"));
    let paid: f64 = shares.iter().zip(&losses).map(|(share, loss)| share * loss).sum();
    let best = [0, 1].map(|route| losses.iter().skip(route).step_by(2).sum::<f64>());
    assert_near(
        outcome.column("days", "regret_1")[49],
        (paid - best[0].min(best[1])) / 50.0,
        1e-12,
    );
}

#[test]
fn the_replicator_equation_matches_its_closed_form() {
    // With constant delays that differ by 1, the faster road's share is a logistic curve in time.
    let desk = Desk::new();
    let links =
        "links = [{ from = 1, to = 2, delay = 1 }, { from = 1, to = 2, delay = \"2 + 1e-30x\" }]";
    let steep = format!("{links}\ntrips = [{{ from = 1, to = 2, flow = 1 }}]");
    let rest = "days = 21\nstart = \"free-flow\"\nevent = [{ from_day = 1, to_day = 1, links = [1], close = true }]";
    let scenario = desk.scenario(&desk.write("roads.toml", steep), rest);
    let settings = [
        "population.rule=replicator-ode",
        "population.losses=absolute",
        "population.rate={scale=0.1,decay=0}",
    ];
    assert_near(
        desk.run(&scenario, &settings).column("links", "flow")[0],
        1.0 / (1.0 + (-1.9_f64).exp()),
        1e-8,
    );
}

#[test]
fn hedge_approaches_the_replicator_equation() {
    let limit = shipped_run("replicator", &[]).column("links", "flow")[0];
    let error = |steps: u32| {
        let (days, rate) = (
            format!("days={}", steps + 1),
            format!("population.rate.scale={}", 5.0 / f64::from(steps)),
        );
        (shipped_run("replicator", &["population.rule=hedge", &days, &rate])
            .column("links", "flow")[0]
            - limit)
            .abs()
    };
    assert_near(error(100) / error(1000), 10.0, 0.5);
    assert!(error(1000) < 1e-4);
}

#[test]
fn values_of_time_sort_travellers_between_a_toll_and_a_delay() {
    // The toll is worth 0.1 to the rich half and 0.8 to the poor half, so the rich alone pay it:
    // x + 0.1 = 1 - x.
    let desk = Desk::new();
    let links = r#"links = [{ from = 1, to = 2, delay = "x", toll = 0.4 }, { from = 1, to = 2, delay = "x" }]"#;
    let network =
        desk.write("tolled.toml", format!("{links}\ntrips = [{{ from = 1, to = 2, flow = 1 }}]"));
    let rest = "days = 20000\nnetwork.toll_factor = 1\npopulation = [{ share = 0.5, value_of_time = 4 }, { share = 0.5, value_of_time = 0.5 }]";
    let outcome = desk.run(&desk.scenario(&network, rest), &[]);
    assert_near(outcome.column("links", "equilibrium_flow")[0], 0.45, 1e-9);
    assert_near(outcome.column("links", "flow")[0], 0.45, 1e-6);
    assert!(
        outcome.figure("learning.final_relative_gap") < 1e-6
            && outcome.column("days", "potential_gap")[19999] < 1e-9
    );
}

#[test]
fn populations_keep_to_their_pairs_and_vehicles_count_by_size() {
    let (desk, scenario) = grid_desk(
        "population = [{ origins = [0], vehicle_size = 2 }, { origins = [2, 3, 7], rule = \"euclidean\" }]",
    );
    let outcome = desk.run(&scenario, &["days=1000"]);
    assert_near(outcome.column("routes", "flow").iter().sum(), 2.0 * 200.0 + 260.0, 1e-9);
    assert!(
        outcome.stderr.contains("no common potential")
            && outcome.figure("learning.final_relative_gap") < 5e-3
    );
    assert_eq!(outcome.column("days", "flow_distance").len(), 1000);
}

#[test]
fn route_sets_stay_bounded_under_noise() {
    let routes = |days| {
        run_on(
            &shipped("networks/city_net.tntp"),
            &["population.noise=0.3", "output.diagnostics=false", days],
        )
        .figure("learning.routes")
    };
    assert!(routes("days=1500") < 8.5 * 6480.0);
}
