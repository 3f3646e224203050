//! The cost of a revision: by the number of players, beside `f64::exp`, and on a city.

use std::hint::black_box;
use std::time::Instant;

use crate::process::{Case, Outcome, best_by_turns};

const REVISIONS: f64 = 2e7;

fn nanoseconds_each(seconds: f64, outcome: &Outcome) -> f64 {
    1e9 * seconds / outcome.figure("/players/revisions")
}

/// The calls do not wait for each other, which is the quickest that they can be.
fn nanoseconds_per_exp() -> f64 {
    const CALLS: u32 = 5_000_000;
    let time = |_| {
        let began = Instant::now();
        (0..CALLS).for_each(|call| _ = black_box(black_box(-1e-6 * f64::from(call)).exp()));
        1e9 * began.elapsed().as_secs_f64() / f64::from(CALLS)
    };
    (0..10).map(time).fold(f64::INFINITY, f64::min)
}

pub fn revisions() {
    let scenario = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/players/crowds.toml");
    for clock in ["standard", "modified"] {
        let costs = [1e3, 1e5, 1e7].map(|count| {
            let settings = [
                format!("--set=players.clock={clock}"),
                format!("--set=players.count={count}"),
                format!("--set=players.duration={}", REVISIONS / count),
            ];
            let mut megabytes = 0.0;
            let [cost, exp] = best_by_turns(|| {
                let outcome =
                    Outcome::of(|wardrop, _| _ = wardrop.args(["run", scenario]).args(&settings));
                megabytes = outcome.usage.megabytes;
                // Start-up is a tiny part of the whole process.
                [nanoseconds_each(outcome.usage.seconds, &outcome), nanoseconds_per_exp()]
            });
            println!(
                "three links, {clock} clock, {count:e} players: {cost:.1} ns or {:.1} exps a revision; {:.0} MB",
                cost / exp,
                megabytes
            );
            cost
        });
        println!("ten million players against a thousand: {:.2}x", costs[2] / costs[0]);
    }
    let anaheim = Case::plain("Anaheim").run(&["players.duration=100"]);
    println!(
        "Anaheim, {} players, {} revisions: {:.1} ns each; {}",
        anaheim.figure("/players/count"),
        anaheim.figure("/players/revisions"),
        nanoseconds_each(anaheim.figure("/seconds/players"), &anaheim),
        anaheim.usage
    );
}
