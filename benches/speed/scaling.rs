//! How time and memory follow the size of a job, and the number of threads.

use std::path::Path;

use tempfile::TempDir;

use crate::inputs;
use crate::process::{Outcome, PHILADELPHIA, TURNS};

pub fn tenfold() {
    let folder = TempDir::new().unwrap();
    let study = |[side, spacing]: [usize; 2], settings: &[&str]| {
        let network = inputs::city(side, spacing, folder.path());
        let scenario = folder.path().join("input.toml");
        // Each zone makes equally many trips, so this keeps their total the same.
        let scale = 0.5 * (81.0 / (side / spacing).pow(2) as f64);
        let keys = "days = 30\npopulation = [{ noise = 0.1 }]\ncontrol.share = 0.1";
        let text = format!("network.path = {network:?}\ndemand.scale = {scale:?}\n{keys}");
        std::fs::write(&scenario, text).unwrap();
        Outcome::of_scenario(&scenario, settings)
    };
    let base = study([28, 3], &[]);
    println!("30 noisy days of `optimal` on the shipped city at half its demand: {}", base.usage);
    let larger = [
        ("/network/pairs", "pairs", study([28, 2], &[])),
        ("/network/links", "links", study([89, 10], &[])),
        ("/learning/days", "days", study([28, 3], &["days=300"])),
        ("/learning/replications", "replications", study([28, 3], &["replications=10"])),
    ];
    for (pointer, what, outcome) in larger {
        println!(
            "{:.1}x the {what}: {:.1}x the time and {:.1}x the memory",
            outcome.figure(pointer) / base.figure(pointer),
            outcome.usage.seconds / base.usage.seconds,
            outcome.usage.megabytes / base.usage.megabytes
        );
    }
}

pub fn second_thread() {
    let compare = |command: &str, input: &Path, options: &[&str], stages: &[&str]| {
        let on = |threads| {
            Outcome::on_threads(threads, |wardrop, _| {
                _ = wardrop.arg(command).arg(input).args(options)
            })
        };
        let links = |outcome: &Outcome| std::fs::read(outcome.folder.path().join("links.csv"));
        let turn = |_| {
            let [one, two] = ["1", "2"].map(on);
            assert!(
                links(&one).unwrap() == links(&two).unwrap(),
                "the threads changed the results"
            );
            [one.summary, two.summary]
        };
        let turns: Vec<_> = (0..TURNS).map(turn).collect();
        for stage in stages {
            let [one, two] = [0, 1].map(|side| {
                let seconds = turns.iter().filter_map(|turn| turn[side]["seconds"][stage].as_f64());
                seconds.fold(f64::INFINITY, f64::min)
            });
            println!("{stage}: {one:.1} s on one thread, {two:.1} s on two, {:.2}x", one / two);
        }
    };
    println!("Philadelphia to a gap of 1e-4, and 10 noisy days of `optimal`");
    compare("equilibrium", &PHILADELPHIA.file("net"), &["--gap=1e-4"], &["equilibrium"]);
    let folder = TempDir::new().unwrap();
    let settings = [
        "--set=days=10",
        "--set=equilibrium.gap=1e-4",
        "--set=population.noise=0.1",
        "--set=control.share=0.1",
        "--set=output={routes=false,plan=false}",
    ];
    compare("run", &PHILADELPHIA.scenario_in(folder.path()), &settings, &["learning", "control"]);
}
