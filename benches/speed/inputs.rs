//! Networks that are made for the occasion.

use std::path::{Path, PathBuf};

use crate::process::Case;

#[path = "../../examples/generate_city.rs"]
#[expect(dead_code, reason = "its `main` is for the example")]
mod generate_city;

/// A generated city with so many junctions along a side, and so many from one zone to the next.
pub fn city(side: usize, zone_spacing: usize, folder: &Path) -> PathBuf {
    generate_city::write(folder, side, zone_spacing).unwrap();
    folder.join("city_net.tntp")
}

/// A public network with each capacity moved by up to a fifth.
pub fn perturbed(name: &'static str, folder: &Path) -> PathBuf {
    let case = Case::plain(name);
    let perturb = |(row, line): (usize, &str)| {
        let mut fields: Vec<_> = line.split_whitespace().map(String::from).collect();
        if fields.first().is_some_and(|tail| tail.parse::<u32>().is_ok()) {
            let factor = 1.0 + 0.2 * (row as f64 * 12.9898).sin();
            fields[2] = (factor * fields[2].parse::<f64>().unwrap()).to_string();
        }
        fields.join(" ") + "\n"
    };
    let text = std::fs::read_to_string(case.file("net")).unwrap();
    let path = folder.join("perturbed_net.tntp");
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(&path, text.lines().enumerate().map(perturb).collect::<String>()).unwrap();
    std::fs::copy(case.file("trips"), folder.join("perturbed_trips.tntp")).unwrap();
    path
}
