//! The dynamic user equilibrium, beside METROPOLIS2.

use crate::process::{Case, from_environment, python};

/// The gap that METROPOLIS2 has after ten iterations, for when it is not there to be run.
const USUAL_GAP: f64 = 0.0034;

pub fn beside_metropolis() {
    let case = Case::plain("ChicagoSketch");
    let [net, trips] = ["net", "trips"].map(|part| case.file(part).display().to_string());
    let theirs = from_environment("WARDROP_METROPOLIS").and_then(|peer| {
        let peer = peer.display().to_string();
        let arguments =
            ["metropolis_peer.py", &peer, &net, &trips, "--unit-m=1609.344", "--scale=0.5"];
        python(&arguments.map(String::from))?.pop()
    });
    let their = |key: &str| theirs.as_ref().and_then(|theirs| theirs[key].as_f64());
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
