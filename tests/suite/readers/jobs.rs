//! A job replaces only an earlier run of the same job.

use std::fs;

use crate::common::{Desk, grid_desk, shipped};

#[track_caller]
fn assert_kept(desk: &Desk, out: &str, arguments: &[&str]) {
    let contents = || {
        let files = fs::read_dir(desk.path(out)).unwrap().map(|file| file.unwrap().path());
        files
            .filter_map(|path| Some((fs::read(&path).ok()?, path)))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let (before, refused) = (contents(), desk.attempt_in(out, arguments));
    assert!(
        refused.code == Some(1) && refused.stderr.contains("another job"),
        "{}",
        refused.stderr
    );
    assert!(before == contents());
}

#[test]
fn another_command_or_network_leaves_a_folder_as_it_is() {
    let (desk, scenario) = grid_desk("days = 5\noutput.observations = 2");
    for input in [&scenario, &scenario, &desk.path("r/scenario.toml"), &scenario] {
        assert_eq!(desk.attempt_in("r", &["run", input]).code, Some(0));
    }
    assert_kept(&desk, "r", &["fit", "r/observations.csv"]);
    assert_kept(&desk, "r", &["equilibrium", "grid.toml"]);

    let city = shipped("networks/city_net.tntp");
    for (network, format) in [("grid.toml", "gmns"), ("grid.toml", "gmns"), (&city, "tntp")] {
        assert_eq!(desk.attempt_in("c", &["convert", network, "--to", format]).code, Some(0));
    }
    assert!(
        ["link.csv", "city_net.tntp"]
            .iter()
            .all(|name| fs::exists(desk.path(&format!("c/{name}"))).unwrap())
    );
    assert_kept(&desk, "c", &["convert", &city, "--to", "gmns"]);
}

#[test]
fn by_default_inputs_of_one_name_get_a_folder_each() {
    let desk = Desk::new();
    let observations = fs::read(shipped("tests/stored/format_1/observations.csv")).unwrap();
    for (game, folder) in
        [("a", "observations-fit\n"), ("b", "observations-fit-2\n"), ("a", "observations-fit\n")]
    {
        let input = desk.write(&format!("{game}/observations.csv"), &observations);
        let printed = desk.command(&["fit", &input]).output().unwrap().stdout;
        assert!(String::from_utf8(printed).unwrap().ends_with(folder));
    }
}

#[test]
fn results_whose_job_was_not_noted_are_replaced_only_by_their_own_sort() {
    let (desk, scenario) = grid_desk("days = 2");
    desk.attempt_in("r", &["run", &scenario]);
    let listing = fs::read_to_string(desk.path("r/.wardrop/files")).unwrap();
    let unnoted = listing.lines().map(|line| line.split('\t').next().unwrap().to_owned() + "\n");
    desk.write("r/.wardrop/files", unnoted.collect::<String>());
    assert_kept(&desk, "r", &["equilibrium", "grid.toml"]);
    assert_eq!(desk.attempt_in("r", &["run", &scenario]).code, Some(0));
}
