//! The event-driven loader, beside UXsim and SUMO on their grid.

use std::path::Path;
use std::time::Instant;

use wardrop::delay::{Bpr, Delay};
use wardrop::network::{Link, Network, NodeId, units::Units};
use wardrop::vehicles::{Fleet, Roadways, Settings, Vehicle, drive, drive_with_externalities};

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

/// A grid whose streets lead east and north, with more cars in an hour than its middle can take.
pub fn congested_grid(side: usize, cars: usize) -> (Network, Fleet) {
    let mut network = Network::default();
    network.units = Units { seconds: Some(1.0), metres: Some(1.0), epsg: None };
    (0..side * side).for_each(|node| _ = network.add_node(&node.to_string()).unwrap());
    let mut street = |from: usize, to: usize| {
        let delay = Delay::Bpr(Bpr::new(30.0, 1800.0, 0.15, 4.0).unwrap());
        let link = Link { length: 400.0, ..Link::new(delay) };
        network.add_link(NodeId::new(from), NodeId::new(to % (side * side)), link).unwrap()
    };
    let streets: Vec<_> =
        (0..side * side).map(|node| [street(node, node + 1), street(node, node + side)]).collect();
    let mut fleet = Fleet::default();
    for car in 0..cars {
        let [x, y] = [0.754_877_666, 0.569_840_291]
            .map(|stride| ((car as f64 * stride).fract() * (side / 2) as f64) as usize);
        let mut node = y * side + x;
        let route: Vec<_> = (0..side / 2)
            .map(|step| {
                let is_north = car >> (step % 8) & 1 == 1;
                let link = streets[node][usize::from(is_north)];
                node += if is_north { side } else { 1 };
                link
            })
            .collect();
        let route = fleet.add_route(&route);
        fleet.vehicles.push(Vehicle::car(3600.0 * car as f64 / cars as f64, route));
    }
    (network, fleet)
}

fn gradient() {
    let (network, fleet) = congested_grid(30, 100_000);
    let roads = Roadways::new(&network, &Settings::default()).unwrap();
    let quickest = |run: &dyn Fn()| {
        let seconds = |_| {
            let start = Instant::now();
            run();
            start.elapsed().as_secs_f64()
        };
        (0..5).map(seconds).fold(f64::MAX, f64::min)
    };
    let loading = quickest(&|| _ = drive(&roads, &[], &fleet).unwrap());
    let both = quickest(&|| _ = drive_with_externalities(&roads, &[], &fleet, 300.0).unwrap());
    println!(
        "gradient on a congested grid: a loading takes {loading:.3} s, and its externalities {:.2} more loadings (target: at most 1)",
        both / loading - 1.0
    );
}

pub fn days() {
    gradient();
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
