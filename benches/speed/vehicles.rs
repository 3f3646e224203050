//! The event-driven loader, beside UXsim and SUMO on their grid.

use std::path::Path;

use crate::process::{CHICAGO, Outcome, python};

fn simulate(grid: &Path, span: &str) -> Outcome {
    let outcome = Outcome::on_threads("1", |wardrop, _| {
        _ = wardrop.arg("simulate").arg(grid).arg("--trips").arg(grid.join("groups.csv"))
    });
    println!(
        "grid, {} vehicles in {span}: {}; {:.0} ns a traversal; mean trip {:.1} s",
        outcome.figure("/events/vehicles"),
        outcome.usage,
        1e9 * outcome.figure("/seconds/events") / outcome.figure("/events/link_traversals"),
        outcome.figure("/events/mean_trip_seconds")
    );
    outcome
}

fn repeat_hourly(trips: &Path, hours: u32) {
    let text = std::fs::read_to_string(trips).unwrap();
    let mut repeated = text.clone();
    for hour in 1..hours {
        for (depart_s, rest) in text.lines().skip(1).filter_map(|row| row.split_once(',')) {
            let depart_s = depart_s.parse::<f64>().unwrap() + f64::from(3600 * hour);
            repeated += &format!("{depart_s},{rest}\n");
        }
    }
    std::fs::write(trips, repeated).unwrap();
}

pub fn days() {
    let sumo = python(&[
        "-c".into(),
        "import json, sumo; print(json.dumps(sumo.SUMO_HOME + '/bin'))".into(),
    ]);
    let peers = ["ux-cpp-5", "sumo-meso-1seg"];
    for (groups, modes) in [(10_000, &peers[..]), (30_000, &peers[..1]), (100_000, &[])] {
        let Some(sumo) = &sumo else { break };
        let folder = tempfile::tempdir().unwrap();
        let options = [
            format!("--groups={groups}"),
            format!("--out={}", folder.path().display()),
            format!("--sumo-bin={}", sumo[0].as_str().unwrap()),
        ];
        let arguments =
            ["grid_peers.py", "csv"].iter().chain(modes).map(|&word| word.into()).chain(options);
        let theirs = python(&arguments.collect::<Vec<_>>()).unwrap();
        let ours = simulate(folder.path(), "one hour");
        for peer in &theirs[1..] {
            let (mode, seconds) = (peer["mode"].as_str().unwrap(), peer["sim_s"].as_f64().unwrap());
            let (basis, own) = if mode == peers[0] {
                ("simulation", ours.figure("/seconds/events"))
            } else {
                ("whole process", ours.usage.seconds)
            };
            println!(
                "  {mode}: {seconds:.3} s, mean trip {} s; {:.1}x as fast ({basis})",
                peer["mean_trip_s"],
                seconds / own
            );
        }
        if groups == 10_000 {
            repeat_hourly(&folder.path().join("groups.csv"), 10);
            simulate(folder.path(), "ten hours");
        }
    }
    let day = CHICAGO.run(&["loading.model=events", "start=equilibrium", "days=1"]);
    let [vehicles, arrived, forced] =
        ["vehicles", "arrived", "forced"].map(|key| day.figure(&format!("/events/{key}")));
    println!(
        "ChicagoSketch, a day with its learning: {}; {arrived} of {vehicles} vehicles arrive, {forced} forced moves",
        day.usage
    );
}
