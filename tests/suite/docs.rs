//! Every shipped scenario runs, and so does every command that the manual shows.

use std::path::{Path, PathBuf};

use crate::common::{Desk, shipped, with_settings};

/// Whole studies take up to minutes, so each large one is made smaller.
fn smaller(scenario: &str) -> Vec<String> {
    let small_network = format!("network.path={}", shipped("networks/bottleneck.toml"));
    let settings: &[&str] = match scenario {
        path if path.ends_with("city_on_queues.toml") => &[&small_network],
        path if path.ends_with("vehicles/city.toml") => &["demand.scale=0.05"],
        path if path.ends_with("morning_peak.toml") => &["demand.scale=0.1", "days=10"],
        path if path.ends_with("bottleneck.toml") => &["days=5"],
        path if path.ends_with("/city.toml") => {
            &["control.iterations=3", "days=3", "demand.scale=0.3"]
        }
        path if path.ends_with("city_roll_out.toml") => &["days=5"],
        path if path.ends_with("chicago_sketch.toml") => &["control.iterations=5", "days=10"],
        path if path.ends_with("los_angeles.toml") => &["control.iterations=5", "days=10"],
        _ => &[],
    };
    with_settings(&[], settings).into_iter().map(String::from).collect()
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(shipped(folder)).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.filter(|path| path.is_file()).collect();
    assert!(!files.is_empty());
    files
}

fn run_all_in(folder: &str) {
    for scenario in files_in(folder) {
        let scenario = scenario.to_str().unwrap();
        let smaller = smaller(scenario);
        let words = ["run", scenario].into_iter().chain(smaller.iter().map(String::as_str));
        let outcome = Desk::new().succeed(&words.collect::<Vec<_>>());
        assert!(
            outcome.stdout.contains("results are in") && outcome.value("converged") == true,
            "{scenario}"
        );
    }
}

#[test]
fn the_shipped_scenarios_run() {
    for folder in ["", "learning", "vehicles", "players", "planning"] {
        run_all_in(&format!("scenarios/{folder}"));
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn the_scenarios_on_public_networks_run() {
    run_all_in("scenarios/public");
}

/// Runs a page's commands in order, and returns how many there are. The game has tests of its own.
fn run_commands_of(page: &Path) -> usize {
    let (desk, text) = (Desk::new(), std::fs::read_to_string(page).unwrap());
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let lines = blocks.flat_map(str::lines).filter_map(|line| line.strip_prefix("wardrop "));
    let commands = lines.map(|line| line.split(" #").next().unwrap());
    let run = |command: &str| {
        let command =
            command.replace("draws=20", "draws=2").replace("$SLURM_ARRAY_TASK_ID/3", "1/1");
        let is_shipped =
            |word: &str| word.starts_with("scenarios/") || word.starts_with("networks/");
        let mut words: Vec<_> = (command.split_whitespace())
            .map(|word| word.trim_matches(['\'', '"']))
            .map(|word| if is_shipped(word) { shipped(word) } else { word.into() })
            .collect();
        words.extend(
            words
                .get(1)
                .filter(|_| words[0] != "simulate")
                .map_or_else(Vec::new, |input| smaller(input)),
        );
        let output =
            desk.command(&words.iter().map(String::as_str).collect::<Vec<_>>()).output().unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    };
    commands.take_while(|command| !command.starts_with("play ")).map(run).count()
}

#[test]
fn the_guides_commands_run() {
    assert!(files_in("docs/guides").iter().map(|page| run_commands_of(page)).sum::<usize>() > 25);
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn the_reference_pages_commands_run() {
    let pages = files_in("docs").into_iter().filter(|path| path.extension().unwrap() == "md");
    assert!(pages.map(|page| run_commands_of(&page)).sum::<usize>() > 4);
}

#[test]
fn the_manuals_links_lead_somewhere() {
    let pages =
        [files_in("docs"), files_in("docs/guides"), vec![shipped("README.md").into()]].concat();
    for page in pages.iter().filter(|path| path.extension().unwrap() == "md") {
        let text = std::fs::read_to_string(page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there =
                target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.into()));
            assert!(is_there, "{page:?}: {link}");
        }
    }
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&own| own.is_alphanumeric() || "-_".contains(own)).collect()
    };
    let text = std::fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}
