//! Every kind of job through every interface, on inputs that nothing was tuned on.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use wardrop::progress::Silent;
use wardrop::report::{self, Folder};
use wardrop::scenario::Scenario;
use wardrop::study;

use crate::inputs;
use crate::process::{Case, Outcome, THREADS, Usage, afresh, in_pool, measure, public};
use crate::python;

/// With this first argument, the benchmark is a program that runs a scenario through the library.
pub const AS_LIBRARY_USER: &str = "--library-user";

const DAYS: &str = "days=20";
const IN_PYTHON: &str = "
import sys, tomllib, wardrop
threads, out, scenario, *settings = sys.argv[1:]
pairs = (setting.split('=') for setting in settings)
settings = {key: tomllib.loads('value=' + value)['value'] for key, value in pairs}
wardrop.run(scenario, settings, threads=int(threads)).save(out)
";

/// Each with its settings, and whether only the two smaller inputs get it.
const STUDIES: [(&str, &[&str], bool); 10] = [
    ("noisy learning", &["population.noise=0.1"], false),
    ("bandit learning", &["population.feedback='bandit'"], true),
    ("greedy", &["control.policy='greedy'"], false),
    ("optimal", &["control.share=0.1"], false),
    ("optimal recruits", &["control.recruit='optimal'"], true),
    ("mpc", &["control.policy='mpc'", "control.replan_every=5"], true),
    ("stackelberg", &["control.policy='stackelberg'"], true),
    ("min-share", &["control.policy='min-share'"], true),
    ("vehicles", &["loading.model='events'", "start='equilibrium'"], false),
    ("players", &["players.duration=20"], false),
];

/// `arguments` are the results' folder, a scenario and its settings.
pub fn use_library(arguments: &[String]) {
    let [out, path, settings @ ..] = arguments else { panic!("no folder and scenario") };
    in_pool(|| {
        let record = study::run(&Scenario::read(path.as_ref(), settings)?, &Silent)?;
        report::save(&record, &Folder::open(out.as_ref(), &[])?)
    })
    .unwrap();
}

pub fn every_interface() {
    let folder = TempDir::new().unwrap();
    let place = |name: &str| folder.path().join(name);
    let inputs = [
        (
            "Sioux Falls at 0.7x its demand",
            Case::plain("SiouxFalls").file("net"),
            "demand.scale = 0.7",
        ),
        (
            "Anaheim with perturbed capacities",
            inputs::perturbed("Anaheim", &place("anaheim")),
            "network.time_unit = 'minute'\nnetwork.length_unit = 'foot'",
        ),
        ("Baltimore from OpenStreetMap", public("osm/baltimore.osm.pbf"), ""),
        ("a city with ten times the links", inputs::city(89, 5, &place("city")), ""),
    ];
    for (index, (name, network, keys)) in inputs.iter().enumerate() {
        let scenario = place("input.toml");
        let text = format!("network.path = {network:?}\n{keys}");
        std::fs::write(&scenario, text).unwrap();
        println!("{name}, 20 days\n\n| Job | Command | Library | Python |\n|---|---|---|---|");
        other_commands(network, &scenario);
        for (job, settings, _) in STUDIES.iter().filter(|study| index < 2 || !study.2) {
            let days = if *job == "players" { &[][..] } else { &[DAYS] };
            let [command, library, python] = through_each(&scenario, &[days, settings].concat())
                .map(|usage| usage.map_or(String::new(), |usage| usage.to_string()));
            println!("| {job} | {command} | {library} | {python} |");
        }
        println!();
    }
}

fn through_each(scenario: &Path, settings: &[&str]) -> [Option<Usage>; 3] {
    let command = Outcome::of_scenario(scenario, settings);
    let again = |program: &mut Command| {
        measure(program.arg(command.folder.path()).arg(scenario).args(settings))
    };
    [
        Some(command.usage),
        Some(again(Command::new(std::env::current_exe().unwrap()).arg(AS_LIBRARY_USER))),
        python::with_wardrop().map(|mut python| again(python.args(["-c", IN_PYTHON, THREADS]))),
    ]
}

fn other_commands(network: &Path, scenario: &Path) {
    let observed = Outcome::of_scenario(scenario, &[DAYS, "output.observations=500"]);
    let observations = observed.folder.path().join("observations.csv");
    let commands: [(&str, &Path, &[&str]); _] = [
        ("inspect", network, &[]),
        ("convert", network, &["--to=gmns"]),
        ("equilibrium", network, &[]),
        ("fit", &observations, &[]),
        ("sweep", scenario, &["--vary=seed=1,2,3,4", "--set=population.noise=0.1", "--set", DAYS]),
    ];
    for (name, input, options) in commands {
        println!("| `{name}` | {} | | |", afresh(name, input, options));
    }
}
