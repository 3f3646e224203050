//! Runs whole processes, and measures their time and peak memory.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

pub const THREADS: &str = "2";
/// How often two timings that are compared take turns.
pub const TURNS: usize = 3;
/// A command is repeated, up to five times, until this many seconds are spent. The best time counts.
const PATIENCE: f64 = 3.0;

#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub seconds: f64,
    pub megabytes: f64,
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.3} s, {:.0} MB", self.seconds, self.megabytes)
    }
}

pub fn measure(command: &mut Command) -> Usage {
    measure_with(|_| {}, command)
}

/// Measures a command that finds nothing of its earlier results, which a sweep would reuse.
pub fn afresh(name: &str, input: &Path, options: &[&str]) -> Usage {
    let (mut wardrop, folder) =
        (Command::new(env!("CARGO_BIN_EXE_wardrop")), TempDir::new().unwrap());
    let out = folder.path().join("out");
    wardrop.arg(name).arg(input).args(options).args(["--threads", THREADS, "--out"]).arg(&out);
    measure_with(|_| _ = std::fs::remove_dir_all(&out), &mut wardrop)
}

/// The least of five timings.
pub fn best_seconds(mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let began = Instant::now();
        work();
        began.elapsed().as_secs_f64()
    };
    (0..5).map(time).fold(f64::INFINITY, f64::min)
}

/// The least of each of two timings. They take turns, as a shared machine's speed drifts.
pub fn best_by_turns(mut both: impl FnMut() -> [f64; 2]) -> [f64; 2] {
    let least = |best: [f64; 2], next: [f64; 2]| [0, 1].map(|side| best[side].min(next[side]));
    (0..TURNS).map(|_| both()).fold([f64::INFINITY; 2], least)
}

pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS.parse().unwrap()).build();
    pool.unwrap().install(work)
}

/// After each run, `follow_up` is told whether that was the quickest so far.
fn measure_with(mut follow_up: impl FnMut(bool), command: &mut Command) -> Usage {
    let (mut best, began) = (Usage { seconds: f64::INFINITY, megabytes: 0.0 }, Instant::now());
    for _ in (0..5).take_while(|_| began.elapsed().as_secs_f64() < PATIENCE) {
        let started = Instant::now();
        let used =
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap().wait4().unwrap();
        assert!(used.status.success(), "{command:?} failed");
        let seconds = started.elapsed().as_secs_f64();
        follow_up(seconds < best.seconds);
        best = Usage {
            seconds: best.seconds.min(seconds),
            megabytes: used.rusage.maxrss as f64 / 1e6,
        };
    }
    best
}

pub fn from_environment(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(|path| std::path::absolute(path).unwrap())
}

pub fn interpreter() -> Command {
    Command::new(from_environment("WARDROP_PYTHON").unwrap_or("python3".into()))
}

/// The JSON values that Python prints when run among the reference scripts, if a Python is named.
pub fn python(arguments: &[String]) -> Option<Vec<Value>> {
    from_environment("WARDROP_PYTHON")?;
    let output = interpreter()
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tools"))
        .arg("-B")
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(
        serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter()
            .map(Result::unwrap)
            .collect(),
    )
}

/// A file of the public data.
pub fn public(path: &str) -> PathBuf {
    from_environment("WARDROP_DATA").expect("WARDROP_DATA names the public data").join(path)
}

/// A public network.
#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub toll_factor: f64,
    pub distance_factor: f64,
}

pub const CHICAGO: Case = Case { name: "ChicagoSketch", toll_factor: 0.02, distance_factor: 0.04 };

pub const PHILADELPHIA: Case = Case { toll_factor: 0.055, ..Case::plain("Philadelphia") };

impl Case {
    pub const fn plain(name: &'static str) -> Self {
        Self { name, toll_factor: 0.0, distance_factor: 0.0 }
    }

    pub fn file(&self, part: &str) -> PathBuf {
        public(&format!("tntp/{}_{part}.tntp", self.name))
    }

    pub fn factor_options(&self) -> [String; 2] {
        [
            format!("--toll-factor={}", self.toll_factor),
            format!("--distance-factor={}", self.distance_factor),
        ]
    }

    /// Writes a scenario that names only this network.
    pub fn scenario_in(&self, folder: &Path) -> PathBuf {
        let Self { toll_factor, distance_factor, .. } = self;
        let (path, network) = (folder.join("input.toml"), self.file("net"));
        std::fs::write(&path, format!("[network]\npath = {network:?}\ntoll_factor = {toll_factor:?}\ndistance_factor = {distance_factor:?}")).unwrap();
        path
    }

    /// Runs a command that takes a network.
    pub fn solve(&self, command: &str, options: &[String]) -> Outcome {
        Outcome::of(|wardrop, _| {
            _ = wardrop.arg(command).arg(self.file("net")).args(self.factor_options()).args(options)
        })
    }

    pub fn run(&self, settings: &[&str]) -> Outcome {
        Outcome::of_scenario(&self.scenario_in(TempDir::new().unwrap().path()), settings)
    }
}

pub struct Outcome {
    pub usage: Usage,
    pub summary: Value,
    pub folder: TempDir,
}

impl Outcome {
    /// `prepare` is given the command, and a folder for its inputs and results.
    pub fn of(prepare: impl FnOnce(&mut Command, &Path)) -> Self {
        Self::on_threads(THREADS, prepare)
    }

    pub fn of_scenario(scenario: &Path, settings: &[&str]) -> Self {
        let settings = settings.iter().flat_map(|setting| ["--set", setting]);
        Self::of(|wardrop, _| _ = wardrop.arg("run").arg(scenario).args(settings))
    }

    pub fn on_threads(threads: &str, prepare: impl FnOnce(&mut Command, &Path)) -> Self {
        let (mut wardrop, folder) =
            (Command::new(env!("CARGO_BIN_EXE_wardrop")), TempDir::new().unwrap());
        prepare(&mut wardrop, folder.path());
        let (path, mut summary) = (folder.path().join("summary.json"), Value::Null);
        let keep_summary = |is_quickest| {
            if is_quickest {
                summary = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            }
        };
        let usage = measure_with(
            keep_summary,
            wardrop.args(["--threads", threads, "--out"]).arg(folder.path()),
        );
        Self { usage, summary, folder }
    }

    pub fn figure(&self, pointer: &str) -> f64 {
        self.summary.pointer(pointer).and_then(Value::as_f64).unwrap()
    }
}
