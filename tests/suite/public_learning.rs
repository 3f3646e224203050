//! Learning on public networks, against reference figures and an independent implementation.

use crate::common::{RULES, assert_near, reference, run_on, tntp};

#[test_with::env(WARDROP_DATA)]
#[test]
fn gaps_are_at_most_twice_the_reference() {
    // On days 100 and 1000: without noise, and with noise of 0.1.
    for (name, clean, noisy) in [
        ("SiouxFalls", [2.2e-3, 1.3e-4], [4.1e-3, 2.2e-3]),
        ("EMA", [2.8e-3, 2.3e-4], [5.0e-3, 7.5e-4]),
        ("Anaheim", [1.6e-3, 3.7e-4], [3.1e-3, 6.7e-4]),
    ] {
        let gaps = |settings: &[&str]| {
            run_on(&tntp(name), &[&["days=1000"], settings].concat()).column("days", "relative_gap")
        };
        let without = gaps(&[]);
        let seeds: Vec<_> =
            (1..=10).map(|seed| gaps(&["population.noise=0.1", &format!("seed={seed}")])).collect();
        for (index, day) in [99, 999].into_iter().enumerate() {
            let mut with: Vec<_> = seeds.iter().map(|gaps| gaps[day]).collect();
            with.sort_by(f64::total_cmp);
            assert!(
                without[day] <= 2.0 * clean[index]
                    && with[4].midpoint(with[5]) <= 2.0 * noisy[index],
                "{name}, day {day}"
            );
        }
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn every_rule_gets_close_in_a_thousand_days() {
    for name in ["SiouxFalls", "Anaheim", "EMA"] {
        for rule in RULES {
            let outcome = run_on(&tntp(name), &["days=1000", &format!("population.rule={rule}")]);
            assert!(outcome.figure("learning.final_relative_gap") < 5e-3, "{name} {rule}");
        }
    }
}

#[test_with::env(WARDROP_DATA, WARDROP_PYTHON)]
#[test]
fn a_fixed_route_run_equals_the_reference_script() {
    for name in ["SiouxFalls", "Anaheim", "Winnipeg"] {
        let outcome = run_on(&tntp(name), &["days=300", "start=uniform", "routes.discover=false"]);
        let theirs = reference(
            "hedge_reference.py",
            &[&tntp(name), &outcome.path("routes.csv"), "--days=300"],
        );
        assert_near(
            outcome.figure("learning.final_total_cost") / theirs["total_cost"].as_f64().unwrap(),
            1.0,
            1e-9,
        );
    }
}
