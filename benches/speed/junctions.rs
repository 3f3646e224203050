//! What signals and turn penalties cost in time, and mean trips beside SUMO's microscopic model.

use std::time::Instant;

use wardrop::formats::{NetworkSource, load};
use wardrop::network::Network;
use wardrop::network::signal::{Movement, Phase, Signal, Timing};
use wardrop::vehicles::{Fleet, Roadways, Settings, Vehicle, drive};

use crate::process::{Outcome, best_by_turns, public, python};
use crate::vehicles::congested_grid;

/// The options of `tools/signal_peer.py`.
const GRIDS: [&str; 8] = [
    "--flow=50",
    "--flow=150",
    "--flow=250",
    "--flow=300",
    "--flow=300 --lanes=2",
    "--flow=500 --lanes=2",
    "--flow=700 --lanes=2",
    "--flow=200 --cycle=90 --block=400",
];

fn print_loadings(name: &str, networks: [&Network; 2], fleet: &Fleet) {
    let roads = networks.map(|network| Roadways::new(network, &Settings::default()).unwrap());
    let [without, with] = best_by_turns(|| {
        roads.each_ref().map(|roads| {
            let began = Instant::now();
            assert!(drive(roads, &[], fleet).unwrap().arrivals.iter().all(|own| own.is_finite()));
            began.elapsed().as_secs_f64()
        })
    });
    println!(
        "{name}: a loading takes {without:.3} s, and {:+.0}% with its {} signals (target: at most 30%)",
        100.0 * (with / without - 1.0),
        networks[1].junctions().signals().len()
    );
}

fn signals_on_a_grid() {
    let (plain, fleet) = congested_grid(30, 100_000);
    let mut signalised = plain.clone();
    for node in plain.graph().node_indices() {
        let approaches = plain.graph().edge_indices().filter(|&link| plain.ends(link).1 == node);
        let phases = approaches.flat_map(|from| {
            let green = vec![Movement { from, to: None }];
            [Phase { seconds: 27.0, green, is_fixed: false }, Phase::lost(3.0)]
        });
        let (nodes, phases) = (vec![node], phases.collect());
        signalised
            .add_signal(Signal { nodes, offset_s: 0.0, phases, timing: Timing::Given })
            .unwrap();
    }
    print_loadings("a congested grid", [&plain, &signalised], &fleet);
}

fn signals_on_a_map() {
    let games = [false, true].map(|signals| {
        let (path, signals) = (public("osm/baltimore.osm.pbf"), Some(signals));
        load(&NetworkSource { path, signals, ..Default::default() }, &Default::default())
            .unwrap()
            .game
    });
    let (routes, mut fleet, mut due) =
        (games[0].all_or_nothing(&games[0].costs().free_flow()), Fleet::default(), 0.0);
    for (links, trips) in (0..games[0].demand().pairs().len()).flat_map(|pair| routes.of_pair(pair))
    {
        let route = fleet.add_route(&links);
        due += trips;
        while (fleet.vehicles.len() as f64) < due {
            let depart_s = 3600.0 * (0.618_033_989 * fleet.vehicles.len() as f64).fract();
            fleet.vehicles.push(Vehicle::car(depart_s, route));
        }
    }
    print_loadings("Baltimore", games.each_ref().map(|game| game.network()), &fleet);
}

fn penalties() {
    let [without, with] = ["false", "true"].map(|has_penalties| {
        Outcome::of(|wardrop, _| {
            wardrop.arg("equilibrium").arg(public("osm/campo-grande.osm.pbf"));
            wardrop.args(["--turn-penalties", has_penalties]);
        })
    });
    println!(
        "Campo Grande's static equilibrium: {}; with {} turn penalties {}, or {:.2}x (target: at most 2). Solving alone takes {:.2}x",
        without.usage,
        with.figure("/network/junctions/turn_penalties"),
        with.usage,
        with.usage.seconds / without.usage.seconds,
        with.figure("/seconds/equilibrium") / without.figure("/seconds/equilibrium")
    );
}

fn beside_sumo() {
    for options in GRIDS {
        let folder = tempfile::tempdir().unwrap();
        let out = format!("--out={}", folder.path().display());
        let arguments = ["signal_peer.py", &out].into_iter().chain(options.split(' '));
        let Some(theirs) = python(&arguments.map(String::from).collect::<Vec<_>>()) else { return };
        let ours = Outcome::of(|wardrop, _| {
            wardrop.arg("simulate").arg(folder.path().join("grid.net.xml"));
            wardrop.arg("--trips").arg(folder.path().join("trips.csv"));
        });
        let [ours, theirs] =
            [ours.figure("/events/mean_trip_seconds"), theirs[0]["mean_trip_s"].as_f64().unwrap()];
        println!(
            "signalised grid, {options}: mean trip {ours:.1} s, and in SUMO {theirs:.1} s; {:+.1}% (target: within 10%)",
            100.0 * (ours / theirs - 1.0)
        );
    }
}

pub fn costs_and_peer() {
    penalties();
    signals_on_a_grid();
    signals_on_a_map();
    beside_sumo();
}
