//! The Python module beside the command and the Rust library.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;
use wardrop::scenario::Scenario;
use wardrop::study::Stepper;

use crate::process::{CHICAGO, Case, Outcome, THREADS};

const DAYS: usize = 2000;

fn python() -> Command {
    Command::new(std::env::var_os("WARDROP_PYTHON").unwrap_or("python3".into()))
}

fn seconds_in_python(job: &str, input: &Path) -> f64 {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/python.py");
    let output =
        python().args([script, job]).arg(input).args([THREADS, &DAYS.to_string()]).output();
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
    if !python().args(["-c", "import wardrop"]).output().is_ok_and(|tried| tried.status.success()) {
        return println!("left out: WARDROP_PYTHON has no wardrop installed");
    }
    let folder = TempDir::new().unwrap();
    let scenario = CHICAGO.scenario_in(folder.path());
    // Without its journal, the command cannot reuse the runs of the last timing.
    let sweep = (0..3).map(|_| {
        let out = TempDir::new().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_wardrop"));
        command.arg("sweep").arg(&scenario).args([
            "--vary=seed=1,2",
            "--threads",
            THREADS,
            "--out",
        ]);
        let began = Instant::now();
        assert!(command.arg(out.path()).output().unwrap().status.success());
        began.elapsed().as_secs_f64()
    });
    let seconds = |outcome: Outcome| outcome.usage.seconds;
    let jobs = [
        ("equilibrium", &CHICAGO.file("net"), seconds(CHICAGO.solve("equilibrium", &[]))),
        ("run", &scenario, seconds(CHICAGO.run(&[]))),
        ("sweep", &scenario, sweep.fold(f64::INFINITY, f64::min)),
    ];
    for (job, input, command) in jobs {
        let own = seconds_in_python(job, input);
        println!("{job} and save: {own:.3} s, {:.2}x the command's {command:.3} s", own / command);
    }

    let scenario = Case::plain("SiouxFalls").scenario_in(folder.path());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS.parse().unwrap()).build();
    let rust = pool.unwrap().install(|| seconds_per_step(&scenario));
    let own = seconds_in_python("step", &scenario);
    println!("a step on Sioux Falls: {:.0} µs, {:.2}x Rust's", 1e6 * own, own / rust);
}
