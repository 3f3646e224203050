//! Runs the command in a scratch folder, and reads what it wrote.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;
use tempfile::TempDir;

pub const RULES: [&str; 7] = [
    "hedge",
    "euclidean",
    "epsilon-entropy",
    "replicator",
    "replicator-ode",
    "accelerated",
    "best-response",
];

/// A file of the repository.
pub fn shipped(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn from_environment(name: &str) -> PathBuf {
    std::path::absolute(std::env::var_os(name).unwrap()).unwrap()
}

/// A file of the public data.
pub fn public(path: &str) -> String {
    from_environment("WARDROP_DATA").join(path).display().to_string()
}

pub fn tntp(name: &str) -> String {
    public(&format!("tntp/{name}_net.tntp"))
}

/// What an independent reference script prints.
pub fn reference(script: &str, arguments: &[&str]) -> Value {
    let mut python = Command::new(from_environment("WARDROP_PYTHON"));
    let output = python
        .arg("-B")
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tools").join(script))
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

#[track_caller]
pub fn assert_all_near(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    actual
        .iter()
        .zip(expected)
        .for_each(|(&actual, &expected)| assert_near(actual, expected, tolerance));
}

/// A scratch folder to work in.
pub struct Desk {
    folder: Arc<TempDir>,
    runs: AtomicUsize,
}

impl Desk {
    pub fn new() -> Self {
        Self { folder: Arc::new(TempDir::new().unwrap()), runs: AtomicUsize::new(0) }
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        std::fs::create_dir_all(Path::new(&self.path(name)).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// Writes a scenario on a network. `rest` comes after the first line, and may have tables.
    pub fn scenario(&self, network: &str, rest: &str) -> String {
        self.write("scenario.toml", format!("network.path = {network:?}\n{rest}"))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wardrop"));
        command
            .current_dir(self.folder.path())
            .args(arguments)
            .env("WARDROP_CACHE", self.path("cache"));
        if std::env::var_os("WARDROP_DATA").is_some() {
            command.env("WARDROP_DATA", from_environment("WARDROP_DATA"));
        }
        command
    }

    /// Runs the command with its results in `out`.
    pub fn attempt_in(&self, out: &str, arguments: &[&str]) -> Outcome {
        let output = self.command(arguments).args(["--out", out]).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome {
            code: output.status.code(),
            stdout,
            stderr,
            out: self.path(out).into(),
            _folder: self.folder.clone(),
        }
    }

    pub fn attempt(&self, arguments: &[&str]) -> Outcome {
        self.attempt_in(&format!("out{}", self.runs.fetch_add(1, Ordering::Relaxed)), arguments)
    }

    #[track_caller]
    pub fn succeed(&self, arguments: &[&str]) -> Outcome {
        let outcome = self.attempt(arguments);
        assert_eq!(outcome.code, Some(0), "{arguments:?}: {}", outcome.stderr);
        outcome
    }

    #[track_caller]
    pub fn run(&self, scenario: &str, settings: &[&str]) -> Outcome {
        self.succeed(&with_settings(&["run", scenario], settings))
    }

    /// Checks that the command fails with one line that holds all the `words`, and writes nothing.
    #[track_caller]
    pub fn refuse(&self, arguments: &[&str], words: &[&str]) {
        let outcome = self.attempt(arguments);
        assert_eq!(
            (outcome.code, outcome.stderr.lines().count()),
            (Some(1), 1),
            "{words:?}: {}",
            outcome.stderr
        );
        for word in words {
            assert!(outcome.stderr.contains(word), "{word:?} is not in: {}", outcome.stderr);
        }
        assert!(!outcome.out.exists());
    }
}

pub fn with_settings<'a>(arguments: &[&'a str], settings: &[&'a str]) -> Vec<&'a str> {
    arguments
        .iter()
        .copied()
        .chain(settings.iter().flat_map(|setting| ["--set", setting]))
        .collect()
}

/// Runs a network with default keys but for `settings`.
#[track_caller]
pub fn run_on(network: &str, settings: &[&str]) -> Outcome {
    let desk = Desk::new();
    desk.run(&desk.scenario(network, ""), settings)
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub out: PathBuf,
    _folder: Arc<TempDir>,
}

impl Outcome {
    pub fn path(&self, file: &str) -> String {
        self.out.join(file).display().to_string()
    }

    pub fn text(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    /// A value of `summary.json`, by its dotted key.
    #[track_caller]
    pub fn value(&self, key: &str) -> Value {
        let summary: Value = serde_json::from_str(&self.text("summary.json")).unwrap();
        summary
            .pointer(&format!("/{}", key.replace('.', "/")))
            .unwrap_or_else(|| panic!("no {key} in {summary}"))
            .clone()
    }

    #[track_caller]
    pub fn figure(&self, key: &str) -> f64 {
        self.value(key).as_f64().unwrap()
    }

    /// The percentage of the gap that is closed, over the days and once settled.
    pub fn closed(&self) -> [f64; 2] {
        ["control.gap_closed", "control.gap_closed_settled"].map(|key| 100.0 * self.figure(key))
    }

    #[track_caller]
    pub fn cells(&self, table: &str, column: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.path(&format!("{table}.csv"))).unwrap();
        let position =
            reader.headers().unwrap().iter().position(|name| name == column).expect(column);
        reader.records().map(|record| record.unwrap()[position].to_owned()).collect()
    }

    /// Blanks are NaN.
    #[track_caller]
    pub fn column(&self, table: &str, column: &str) -> Vec<f64> {
        let number = |cell: &String| if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() };
        self.cells(table, column).iter().map(number).collect()
    }

    /// Each route's links, counted from 0.
    pub fn routes(&self) -> Vec<Vec<usize>> {
        let links =
            |cell: &String| cell.split(' ').map(|id| id.parse::<usize>().unwrap() - 1).collect();
        self.cells("routes", "links").iter().map(links).collect()
    }

    /// Every CSV file's contents.
    pub fn tables(&self) -> BTreeMap<String, String> {
        let names = std::fs::read_dir(&self.out)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names
            .filter(|name| name.ends_with(".csv"))
            .map(|name| (name.clone(), self.text(&name)))
            .collect()
    }
}

/// A congested three-by-three grid with tolls, in wardrop's own format.
pub fn small_grid() -> String {
    let mut links = String::new();
    for (from, to) in (0..9).flat_map(|from| (0..9).map(move |to| (from, to))) {
        if [from % 3, from / 3]
            .iter()
            .zip([to % 3, to / 3])
            .map(|(a, b): (&usize, usize)| a.abs_diff(b))
            .sum::<usize>()
            == 1
        {
            let (time, capacity, toll) =
                (2 + (from * from + to * 3) % 7, 40 + 23 * ((from + 2 * to) % 4), (from + to) % 3);
            links += &format!(
                "{{ from = {from}, to = {to}, toll = {toll}, bpr = {{ time = {time}, capacity = {capacity} }} }},\n"
            );
        }
    }
    let trips = [(0, 8, 130), (2, 6, 110), (0, 5, 40), (7, 1, 90), (3, 2, 60), (0, 1, 30)];
    let trips: String = trips
        .iter()
        .map(|(from, to, flow)| format!("{{ from = {from}, to = {to}, flow = {flow} }},\n"))
        .collect();
    format!("links = [\n{links}]\ntrips = [\n{trips}]\n")
}

/// A desk with the small grid and a scenario on it.
pub fn grid_desk(rest: &str) -> (Desk, String) {
    let desk = Desk::new();
    let scenario = desk.scenario(&desk.write("grid.toml", small_grid()), rest);
    (desk, scenario)
}

impl Desk {
    /// What `inspect --json` prints.
    #[track_caller]
    pub fn inspect(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.succeed(&[&["inspect", "--json"], arguments].concat()).stdout)
            .unwrap()
    }
}

pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut zipped = Vec::new();
    std::io::Read::read_to_end(
        &mut flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()),
        &mut zipped,
    )
    .unwrap();
    zipped
}
