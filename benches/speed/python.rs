//! The Python module beside the command and the Rust library.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;
use wardrop::scenario::Scenario;
use wardrop::study::Stepper;

use crate::process::{CHICAGO, Case, THREADS, Usage, afresh, best_by_turns, in_pool, interpreter};

const DAYS: usize = 2000;

/// Python, if it has wardrop installed.
pub fn with_wardrop() -> Option<Command> {
    let tried = interpreter().args(["-c", "import wardrop"]).output();
    tried.is_ok_and(|tried| tried.status.success()).then(interpreter)
}

fn seconds_in_python(job: &str, input: &Path) -> f64 {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/python.py");
    let output =
        interpreter().args([script, job]).arg(input).args([THREADS, &DAYS.to_string()]).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

fn seconds_per_step(path: &Path) -> f64 {
    let scenario = Scenario::read(path, &["control.share=0.1".into()]).unwrap();
    let mut stepper = Stepper::new(&scenario).unwrap();
    let optimum = stepper.optimum();
    let routes = (0..stepper.controlled_demand().len()).flat_map(|pair| optimum.of_pair(pair));
    let flows = stepper.split(&routes.map(|(_, flow)| flow).collect::<Vec<_>>()).unwrap();
    let episode = |_| {
        stepper.reset(None).unwrap();
        let began = Instant::now();
        (0..DAYS).for_each(|_| _ = stepper.step(Some(&flows)).unwrap());
        began.elapsed().as_secs_f64() / DAYS as f64
    };
    (0..5).map(episode).fold(f64::INFINITY, f64::min)
}

pub fn calls() {
    if with_wardrop().is_none() {
        return println!("left out: WARDROP_PYTHON has no wardrop installed");
    }
    let folder = TempDir::new().unwrap();
    let scenario = CHICAGO.scenario_in(folder.path());
    let jobs: [(&str, &Path, &dyn Fn() -> Usage); _] = [
        ("equilibrium", &CHICAGO.file("net"), &|| CHICAGO.solve("equilibrium", &[]).usage),
        ("run", &scenario, &|| CHICAGO.run(&[]).usage),
        ("sweep", &scenario, &|| afresh("sweep", &scenario, &["--vary=seed=1,2"])),
    ];
    for (job, input, command) in jobs {
        let [own, command] = best_by_turns(|| [seconds_in_python(job, input), command().seconds]);
        println!("{job} and save: {own:.3} s, {:.2}x the command's {command:.3} s", own / command);
    }

    let scenario = Case::plain("SiouxFalls").scenario_in(folder.path());
    let rust = in_pool(|| seconds_per_step(&scenario));
    let own = seconds_in_python("step", &scenario);
    println!("a step on Sioux Falls: {:.0} µs, {:.2}x Rust's", 1e6 * own, own / rust);
}
