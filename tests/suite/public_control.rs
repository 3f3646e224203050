//! Control on public networks, against reference figures.

use crate::common::{Desk, assert_all_near, assert_near, run_on, shipped, tntp};

const POLICIES: [&str; 4] = ["scale", "llf", "greedy", "optimal"];

/// Scores depend on the route flows. The references for `scale` and `llf` over the days come from a
/// NumPy simulation on the most likely ones, and are checked here. The others come from another split.
fn fixed_route_scores(name: &str, share: f64, expected: [[f64; 2]; 4]) -> [[f64; 2]; 4] {
    let share = format!("control.share={share}");
    let scores = POLICIES.map(|policy| {
        run_on(&tntp(name), &["routes.discover=false", &share, &format!("control.policy={policy}")])
            .closed()
    });
    assert_all_near(&[scores[0][0], scores[1][0]], &[expected[0][0], expected[1][0]], 0.02);
    scores
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn anaheim_reproduces_the_reference_table() {
    for (share, expected) in [
        (0.1, [[18.76, 10.4], [23.26, 12.4], [24.3, 13.5], [24.3, 13.5]]),
        (0.3, [[48.77, 35.3], [54.10, 38.7], [58.1, 44.0], [58.1, 44.0]]),
    ] {
        assert_all_near(
            fixed_route_scores("Anaheim", share, expected).as_flattened(),
            expected.as_flattened(),
            1.5,
        );
    }
}

/// The reference has only the tied routes that its solver came across. A policy that may choose
/// among all of them does better, so the other figures are held to the reference from below.
#[test_with::env(WARDROP_DATA)]
#[test]
fn sioux_falls_reaches_the_reference_table() {
    for (share, expected) in [
        (0.1, [[10.34, 6.5], [15.70, 8.3], [20.3, 11.1], [25.4, 11.1]]),
        (0.3, [[30.30, 22.3], [52.26, 25.1], [52.9, 45.0], [56.6, 47.1]]),
        (0.5, [[50.77, 43.3], [71.66, 46.6], [71.7, 67.9], [75.0, 68.6]]),
    ] {
        let scores = fixed_route_scores("SiouxFalls", share, expected);
        assert_near(scores[0][1], expected[0][1], 0.05);
        assert!(
            scores
                .as_flattened()
                .iter()
                .zip(expected.as_flattened())
                .all(|(ours, theirs)| *ours >= theirs - 1.5),
            "{scores:?}"
        );
        assert!(scores.is_sorted_by_key(|score| score[0]), "{scores:?}");
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn with_discovery_none_scores_nothing_and_planning_beats_greed() {
    for name in ["SiouxFalls", "EMA", "Anaheim"] {
        assert_all_near(&run_on(&tntp(name), &["control.policy=none"]).closed(), &[0.0; 2], 1.5);
        for share in ["control.share=0.1", "control.share=0.3"] {
            let closed = |policy| run_on(&tntp(name), &[share, policy]).closed();
            let [own, greedy] = ["control.policy=optimal", "control.policy=greedy"].map(closed);
            // A last day that lasts may cost a fifth of a point over the days, but must repay it.
            assert!(own[0] >= greedy[0] - 0.2, "{name} {share}: {own:?} {greedy:?}");
            assert!(own[0] + own[1] >= greedy[0] + greedy[1], "{name} {share}: {own:?} {greedy:?}");
        }
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn min_share_gives_the_reference_shares_and_plans_that_settle() {
    for (name, percent) in [("SiouxFalls", 14.460), ("EMA", 19.907), ("Anaheim", 20.523)] {
        let outcome = Desk::new().succeed(&["min-share", &tntp(name)]);
        assert_near(100.0 * outcome.figure("control.share"), percent, 5e-4);
        assert_near(outcome.closed()[1], 100.0, 0.01);
        assert_near(
            run_on(&tntp(name), &[&format!("control.plan={}", outcome.path("plan.json"))]).closed()
                [1],
            100.0,
            0.01,
        );
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn a_few_gradients_already_choose_better_recruits() {
    let closed = |recruit| {
        run_on(&tntp("ChicagoSketch"), &["days=20", "control.iterations=20", recruit]).closed()[0]
    };
    assert!(closed("control.recruit=optimal") > closed("control.recruit=uniform") + 20.0);
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn well_chosen_recruits_have_a_lasting_effect() {
    for (name, share, least) in [
        ("SiouxFalls", 0.05, 90.0),
        ("SiouxFalls", 0.1, 94.5),
        ("Anaheim", 0.05, 71.5),
        ("Anaheim", 0.1, 89.5),
        ("SiouxFalls", 0.1447, 99.5),
        ("Anaheim", 0.25, 99.5),
    ] {
        let outcome = run_on(
            &tntp(name),
            &[
                "control.policy=stackelberg",
                "control.recruit=optimal",
                &format!("control.share={share}"),
            ],
        );
        assert!(outcome.closed()[1] >= least, "{name} {share}: {:?}", outcome.closed());
        assert_near(
            outcome.column("pairs", "controlled_demand").iter().sum::<f64>()
                / outcome.figure("trips.assigned"),
            share,
            1e-9,
        );
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn replanning_beats_a_plan_for_the_wrong_rate() {
    for discover in ["routes.discover=false", "routes.discover=true"] {
        for rate in ["population.rate.scale=4", "population.rate.scale=1"] {
            let closed = |policy| {
                run_on(
                    &tntp("SiouxFalls"),
                    &["control.share=0.3", "control.assumed_rate.scale=2", discover, rate, policy],
                )
                .closed()[0]
            };
            assert!(
                closed("control.policy=mpc") > closed("control.policy=optimal"),
                "{discover} {rate}"
            );
        }
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn in_los_angeles_more_control_means_less_delay() {
    let outcome = Desk::new().succeed(&[
        "sweep",
        &shipped("scenarios/public/los_angeles.toml"),
        "--vary",
        "control.share=0,0.1,0.5,0.9,1",
    ]);
    let last_days: Vec<_> =
        outcome.column("days", "cost_per_trip").chunks(100).map(|run| run[99]).collect();
    assert!(last_days.len() == 5 && last_days.is_sorted_by(|a, b| a > b));
    assert_near(outcome.column("sweep", "gap_closed")[4], 1.0, 1e-3);
}
