//! Fitting trips to counts, beside Spiess's method and TAP-B, and what skims add to an equilibrium.

use std::fmt::Write;
use std::time::Instant;

use crate::equilibrium::tap_b;
use crate::process::{CHICAGO, Outcome, PHILADELPHIA, public, python};

fn quality(fit: &Outcome) -> String {
    let [error, moved] = ["held_out/rmse_percent", "trips_moved_percent"]
        .map(|key| fit.figure(&format!("/calibration/{key}")));
    format!("{}; held-out RMSE {error:.1}%, {moved:.0}% of the trips moved", fit.usage)
}

pub fn calibration() {
    let [fresno, counts] =
        ["gmns/fresno", "gmns/fresno/counts.csv"].map(|path| public(path).display().to_string());
    let ours =
        Outcome::of(|wardrop, _| _ = wardrop.args(["calibrate", &fresno, "--counts", &counts]));
    println!("Fresno, five folds: {}", quality(&ours));
    let began = Instant::now();
    if let Some(found) = python(&[
        "spiess_reference.py".into(),
        env!("CARGO_BIN_EXE_wardrop").into(),
        fresno,
        counts,
    ]) {
        let seconds = began.elapsed().as_secs_f64();
        println!(
            "Spiess's method: {seconds:.1} s; held-out RMSE {}%, {}% of the trips moved; {:.0}x as fast",
            found[0]["held_out"]["rmse_percent"],
            found[0]["trips_moved_percent"],
            seconds / ours.usage.seconds
        );
    }

    let [network, counts, zones] =
        ["", "/links_vol.csv", "/zones.csv"].map(|file| public(&format!("gmns/roanoke{file}")));
    let ours = Outcome::of(|wardrop, _| {
        _ = wardrop
            .arg("calibrate")
            .arg(network)
            .arg("--counts")
            .arg(counts)
            .arg("--zones")
            .arg(zones)
    });
    println!("Roanoke from its zones, five folds: {}", quality(&ours));
    chicago();
}

/// Chicago's own flows are the counts on every fifth link, and each zone's trips are distorted.
fn chicago() {
    let truth = CHICAGO.solve("equilibrium", &[]);
    let path = |name: &str| truth.folder.path().join(name);
    let rows =
        |name| csv::Reader::from_path(path(name)).unwrap().into_records().map(Result::unwrap);
    let (mut counts, mut prior) =
        (String::from("link_id,count\n"), String::from("origin,destination,trips\n"));
    rows("links.csv")
        .step_by(5)
        .for_each(|link| writeln!(counts, "{},{}", &link[0], &link[3]).unwrap());
    for pair in rows("pairs.csv") {
        let [origin, destination, trips] = [0, 1, 2].map(|cell| pair[cell].parse::<f64>().unwrap());
        let factor = (0.4 * ((origin * 12.9898).sin() + (destination * 78.233).sin())).exp();
        writeln!(prior, "{origin},{destination},{}", factor * trips).unwrap();
    }
    let options = [("counts", counts), ("demand", prior)].map(|(option, text)| {
        std::fs::write(path(option), text).unwrap();
        format!("--{option}={}", path(option).display())
    });
    let ours = CHICAGO.solve("calibrate", &options);
    print!("ChicagoSketch with 590 counts, five folds: {}", quality(&ours));
    let solves = tap_b(CHICAGO, 1e-10).map(|theirs| ours.usage.seconds / theirs.seconds);
    println!("{}", solves.map_or(String::new(), |solves| format!("; {solves:.1} TAP-B solves")));
}

pub fn skims() {
    for (case, gap) in [(CHICAGO, 1e-10), (PHILADELPHIA, 1e-4)] {
        let options = [format!("--gap={gap}"), "--skims".into(), "--select-link=1000".into()];
        let outcome = case.solve("equilibrium", &options);
        let [solving, analysis] =
            ["equilibrium", "analysis"].map(|stage| outcome.figure(&format!("/seconds/{stage}")));
        println!(
            "{} to {gap:e}: {solving:.3} s; skims and a select link add {analysis:.3} s, or {:.0}%",
            case.name,
            100.0 * analysis / solving
        );
    }
}
