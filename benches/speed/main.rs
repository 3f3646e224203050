//! Times wardrop beside its peers, in one run: `cargo bench [-- PART...]`.
//!
//! `WARDROP_DATA` names the folder of public data. Peers are found through `WARDROP_TAPB` (TAP-B's
//! executable), `WARDROP_TOOLS` (the folder of the reference scripts) and `WARDROP_PYTHON`. A
//! comparison is left out if its peer is not given. That Python needs numpy, scipy, uxsim,
//! eclipse-sumo, osmnx and osmium.

mod control;
mod equilibrium;
mod formats;
mod learning;
mod players;
mod process;
mod python;
mod vehicles;

fn main() {
    let wanted: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    // A child's peak memory counts this process's too, so parts that work in-process come last.
    let parts: [(&str, fn()); _] = [
        ("equilibrium", equilibrium::beside_tap_b),
        ("learning", learning::rules),
        ("formats", formats::readers),
        ("vehicles", vehicles::days),
        ("control", control::studies),
        ("players", players::revisions),
        ("python", python::calls),
        ("adjoint", control::adjoint),
    ];
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            part();
        }
    }
}
