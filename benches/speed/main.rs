//! Times wardrop beside its peers, in one run: `cargo bench [-- PART...]`.
//!
//! `WARDROP_DATA` names the folder of public data. Peers are found through `WARDROP_TAPB` (TAP-B's
//! executable), `WARDROP_METROPOLIS` (METROPOLIS2's) and `WARDROP_PYTHON` (which runs the peers in
//! `tools`). A comparison is left out if its peer is not given. That Python needs numpy, scipy,
//! polars, uxsim, eclipse-sumo, osmnx, osmium and wardrop itself.

mod control;
mod dynamic;
mod equilibrium;
mod features;
mod formats;
mod inputs;
mod junctions;
mod learning;
mod planning;
mod players;
mod process;
mod python;
mod scaling;
mod vehicles;

fn main() {
    let mut wanted: Vec<_> = std::env::args().skip(1).collect();
    if wanted.first().is_some_and(|first| first == features::AS_LIBRARY_USER) {
        return features::use_library(&wanted[1..]);
    }
    wanted.retain(|argument| !argument.starts_with('-'));
    // A child's peak memory counts this process's too, so parts that work in-process come last.
    let parts: [(&str, fn()); _] = [
        ("equilibrium", equilibrium::beside_tap_b),
        ("shapes", equilibrium::odd_shapes),
        ("calibration", planning::calibration),
        ("skims", planning::skims),
        ("learning", learning::rules),
        ("osm", formats::osm),
        ("vehicles", vehicles::days),
        ("dynamic", dynamic::beside_metropolis),
        ("departures", dynamic::departures),
        ("control", control::studies),
        ("players", players::revisions),
        ("metropolis", control::metropolis),
        ("threads", scaling::second_thread),
        ("scaling", scaling::tenfold),
        ("features", features::every_interface),
        ("python", python::calls),
        ("junctions", junctions::costs_and_peer),
        ("trips", formats::trips),
        ("adjoint", control::adjoint),
    ];
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            part();
        }
    }
}
