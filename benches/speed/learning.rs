//! The day loop: beside the reference script, rule by rule, and over a long noisy run.

use crate::process::{CHICAGO, Outcome, python};

const FIXED_ROUTES: [&str; 3] = ["days=2000", "start=uniform", "routes.discover=false"];

fn days_per_second(outcome: &Outcome) -> f64 {
    outcome.figure("/learning/days") / outcome.figure("/seconds/learning")
}

pub fn rules() {
    let hedge = CHICAGO.run(&FIXED_ROUTES);
    println!(
        "2,000 fixed-route days: {}; {:.0} days/s in the day loop",
        hedge.usage,
        days_per_second(&hedge)
    );
    let (network, routes) = (CHICAGO.file("net"), hedge.folder.path().join("routes.csv"));
    let arguments = [network, routes].map(|path| path.display().to_string());
    let arguments = [&arguments[..], &["--days=2000".into()], &CHICAGO.factor_options()].concat();
    if let Some(printed) = python(&[&["hedge_reference.py".into()], &arguments[..]].concat()) {
        let theirs = printed[0]["days_per_second"].as_f64().unwrap();
        let (by_loop, by_process) =
            (days_per_second(&hedge) / theirs, 2000.0 / hedge.usage.seconds / theirs);
        println!(
            "hedge_reference.py: {theirs:.0} days/s; {by_loop:.1}x as fast, or {by_process:.1}x counting our whole process"
        );
    }
    for rule in ["euclidean", "epsilon-entropy", "replicator", "accelerated"] {
        let other =
            CHICAGO.run(&[&FIXED_ROUTES[..], &[&format!("population.rule={rule}")]].concat());
        println!(
            "{rule}: {:.2}x Hedge's time per day",
            days_per_second(&hedge) / days_per_second(&other)
        );
    }
    for days in [100, 1000, 10_000] {
        let noisy = CHICAGO.run(&[&format!("days={days}"), "population.noise=0.1"]);
        println!(
            "{days} noisy days with discovery: {}, {} routes",
            noisy.usage,
            noisy.figure("/learning/routes")
        );
    }
}
