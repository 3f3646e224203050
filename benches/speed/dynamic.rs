//! The dynamic user equilibrium and studies on queues, beside METROPOLIS2.

use serde_json::Value;

use crate::process::{Case, Outcome, from_environment, python};

/// The gap that METROPOLIS2 has after ten iterations, for when it is not there to be run.
const USUAL_GAP: f64 = 0.0034;
const CHICAGO: Case = Case::plain("ChicagoSketch");

pub fn beside_metropolis() {
    let on_chicago = metropolis(CHICAGO, &["--unit-m=1609.344", "--scale=0.5"]);
    equilibrium(on_chicago.as_ref());
    study(CHICAGO, 0.5, on_chicago);
    let anaheim = Case::plain("Anaheim");
    study(anaheim, 1.0, metropolis(anaheim, &["--unit-m=0.3048"]));

    let city = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/city_on_queues.toml");
    describe("the README's study", &Outcome::of_scenario(city.as_ref(), &[]));
}

/// Days with departure choice on Anaheim, and a tenth of its fixed departures shifted.
pub fn departures() {
    let (anaheim, days) = (Case::plain("Anaheim"), 50.0);
    let choice = ["loading.model=events", "departure_choice.arrive_s=[5400, 9000]"];
    let ours = anaheim.run(&[choice[0], choice[1], &format!("days={days}")]);
    let day_s = ours.figure("/seconds/events") / days;
    println!(
        "Anaheim with departure choice: {day_s:.3} s a day; equilibrium at a gap of {:.1}% after {} loadings, with the optimum in {:.1} s",
        100.0 * ours.figure("/equilibrium/relative_gap"),
        ours.figure("/equilibrium/loadings"),
        ours.figure("/seconds/equilibrium")
    );
    let theirs = metropolis(anaheim, &["--unit-m=0.3048", "--departure-choice"]);
    if let Some(seconds) = theirs.and_then(|theirs| theirs["seconds"].as_f64()) {
        println!(
            "  METROPOLIS2: {:.2} s an iteration; {:.1}x as fast",
            seconds / 10.0,
            seconds / 10.0 / day_s
        );
    }

    let shifting = ["control.recruit=optimal", "control.max_shift_s=900", "control.shift_cost=0.5"];
    let ours = anaheim.run(&[&[choice[0], "vehicles.per_trip=true"], &shifting[..]].concat());
    describe("a tenth of Anaheim, shifted by up to 900 s", &ours);
    let trips = format!("--trips={}", ours.folder.path().join("settled_trips.csv").display());
    let replay =
        Outcome::of(|command, _| _ = command.arg("simulate").arg(anaheim.file("net")).arg(trips));
    let cost = replay.figure("/events/mean_trip_seconds")
        + replay.figure("/events/mean_schedule_cost_seconds");
    let saving = 1.0 - cost / ours.figure("/equilibrium/mean_cost_seconds");
    println!("  a replay costs {cost:.1} s a trip, {:.1}% below the equilibrium", 100.0 * saving);
}

/// The figures of ten iterations.
fn metropolis(case: Case, options: &[&str]) -> Option<Value> {
    let paths = [from_environment("WARDROP_METROPOLIS")?, case.file("net"), case.file("trips")];
    let mut arguments = vec!["metropolis_peer.py".to_owned()];
    arguments.extend(paths.map(|path| path.display().to_string()));
    arguments.extend(options.iter().map(|&option| option.to_owned()));
    python(&arguments)?.pop()
}

/// A tenth of the trips, recruited, with everything else at its default.
fn study(case: Case, scale: f64, theirs: Option<Value>) {
    let scale = format!("demand.scale={scale}");
    let ours =
        case.run(&["loading.model=events", "control.share=0.1", "control.recruit=optimal", &scale]);
    describe(&format!("a study of {}", case.name), &ours);
    if let Some(seconds) = theirs.and_then(|theirs| theirs["seconds"].as_f64()) {
        let iterations = 10.0 * ours.usage.seconds / seconds;
        println!(
            "  that is {iterations:.1} iterations of METROPOLIS2, whose ten take {seconds:.1} s"
        );
    }
}

fn describe(name: &str, study: &Outcome) {
    let [mean, low, high] = ["", "_low", "_high"]
        .map(|end| study.figure(&format!("/control/seconds_saved_settled{end}")));
    println!(
        "{name}: {}; saves {mean:.2} s a trip once settled ({low:.2} to {high:.2})",
        study.usage
    );
    println!("  seconds by stage: {}", study.summary["seconds"]);
    println!("  the planner: {}", study.summary["control"]["planner"]);
}

fn equilibrium(theirs: Option<&Value>) {
    let (case, net) = (CHICAGO, CHICAGO.file("net").display().to_string());
    let their = |key: &str| theirs.and_then(|theirs| theirs[key].as_f64());
    let gap = format!("--gap={}", their("relative_gap").unwrap_or(USUAL_GAP));
    let options = ["--model=events", "--demand-scale=0.5", "--no-report", &gap, "--per-trip"];
    let options = options.map(String::from);

    let ours = case.solve("equilibrium", &options[..options.len() - 1]);
    println!(
        "ChicagoSketch at half demand, {} vehicles: {}; gap {:.2}% after {} loadings; mean trip {:.1} s",
        ours.figure("/events/vehicles"),
        ours.usage,
        100.0 * ours.figure("/equilibrium/relative_gap"),
        ours.figure("/equilibrium/loadings"),
        ours.figure("/equilibrium/mean_trip_seconds")
    );
    let keys = ["seconds", "megabytes", "relative_gap", "mean_trip_seconds"];
    let [Some(seconds), Some(megabytes), Some(gap), Some(mean_trip)] = keys.map(their) else {
        return;
    };
    println!(
        "  METROPOLIS2, ten iterations: {seconds:.1} s, {megabytes:.0} MB; gap {:.2}%; mean trip {mean_trip:.1} s; {:.1}x as fast, in {:.2} of the memory",
        100.0 * gap,
        seconds / ours.usage.seconds,
        ours.usage.megabytes / megabytes
    );

    // The same solution again, with its vehicles written out for the script that judged the peer.
    let written = case.solve("equilibrium", &options);
    let table = written.folder.path().join("trips.csv").display().to_string();
    let judged =
        python(&["check_dynamic_gap.py".into(), net, table, "--unit-s=60".into()]).unwrap();
    println!(
        "  ours by that script: gap {:.2}%",
        100.0 * judged[0]["relative_gap"].as_f64().unwrap()
    );
}
