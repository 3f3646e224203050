//! Writes a record to files and as a short table. It computes nothing.

mod answer;
mod csv;
mod folder;
pub(crate) mod html;
mod journal;
mod listing;
mod skims;
mod text;
mod words;

use std::io::Write;
use std::path::Path;
use std::time::Instant;

pub use folder::Folder;
pub(crate) use folder::abandon_writes;
pub(crate) use text::describe;
pub use text::overview;

use crate::io::formats::{Export, Model, NODE_POSITIONS, examples, geojson, write_plan};
use crate::io::table::Table;
use crate::model::network::Network;
use crate::study::{Record, ShardResults};
use crate::support::error::Result;
use folder::Staging;

/// The files that a job will write whatever it finds, for [`Folder::open`].
pub(crate) mod files {
    /// The report, which every job writes unless it is switched off.
    pub const REPORT: &str = "report.html";
    /// Those of `equilibrium`.
    pub const EQUILIBRIUM: &[&str] = &["summary.json", "links.csv", "pairs.csv", "routes.csv"];
    /// Those of `run` and `min-share`.
    pub const RUN: &[&str] = &[
        "summary.json",
        "scenario.toml",
        "links.csv",
        "pairs.csv",
        "days.csv",
        "replications.csv",
    ];
    /// What `calibrate` adds to those of `equilibrium`.
    pub const CALIBRATE: &[&str] = &["demand.csv", "scenario.toml", "validation.csv"];
    /// Those of `compare`.
    pub const COMPARE: &[&str] = &["summary.json", "links.csv", "pairs.csv"];
    /// Those of `simulate`.
    pub const SIMULATE: &[&str] = &["summary.json", "links.csv", "link_periods.csv", "periods.csv"];
    /// Those of `sweep`.
    pub const SWEEP: &[&str] = &["summary.json", "sweep.csv", "days.csv"];
    /// Those of `fit`.
    pub const FIT: &[&str] = &["summary.json", "players.csv", "rates.csv"];
}

/// Replaces the folder's results with a record's, whole or not at all.
pub fn save(record: &Record, folder: &Folder) -> Result<()> {
    let began = Instant::now();
    let mut staging = folder.stage()?;
    let name = folder.path().file_name().map_or("results".into(), |name| name.to_string_lossy());
    let (written, page) = rayon::join(
        || write_data(record, &mut staging),
        || record.wants_report.then(|| html::render(record, &name)),
    );
    written?;
    if let Some(page) = page {
        staging.write(files::REPORT, |out| out.write_all(page?.as_bytes()))?;
    }
    let mut summary = record.summary.clone();
    summary.seconds.insert("write".into(), began.elapsed().as_secs_f64());
    // It goes last, so that where it stands, the rest does.
    staging.write("summary.json", |out| {
        serde_json::to_writer_pretty(&mut *out, &summary)?;
        writeln!(out)
    })?;
    staging.commit(&summary.sources)
}

fn write_data(record: &Record, staging: &mut Staging) -> Result<()> {
    let network = record.network();
    let is_synthetic = record.summary.synthetic_demand;
    for (name, table) in &record.tables {
        staging.write(&format!("{name}.csv"), |out| {
            csv::write_table(out, table, network, is_synthetic)
        })?;
    }
    let is_on_earth = |network: &&Network| {
        network.is_placed() && network.units.epsg.is_some_and(|code| code != 0)
    };
    if let Some((network, links)) =
        network.filter(is_on_earth).zip(record.table("links")).filter(|_| record.wants_geojson)
    {
        staging.write("links.geojson", |out| {
            geojson::write_links(out, network, links, is_synthetic)
        })?;
    }
    // `compare` draws its map from one of the two.
    let has_lines = network.filter(is_on_earth).is_some() || !record.wants_geojson;
    if let Some(network) = network
        .filter(|network| network.is_placed() && !has_lines && record.table("pairs").is_some())
    {
        staging.write(NODE_POSITIONS, |out| {
            csv::write_table(out, &Table::of_positions(network), Some(network), is_synthetic)
        })?;
    }
    if let Some((network, table)) = network.zip(record.table("skims")) {
        staging.write("skims.omx", |out| skims::write_matrices(out, table, network))?;
    }
    if let Some(scenario) = &record.scenario {
        staging.write("scenario.toml", |out| out.write_all(scenario.as_bytes()))?;
    }
    for (name, text) in &record.inputs {
        staging.write(name, |out| out.write_all(text.as_bytes()))?;
    }
    if let Some((game, routes)) = record.game.as_ref().zip(record.routes.as_ref()) {
        staging.write("routes.csv", |out| csv::write_routes(out, game, routes))?;
    }
    if let Some(plan) = &record.plan {
        staging.write("plan.json", |out| write_plan(out, plan))?;
    }
    Ok(())
}

/// Replaces the folder's results with a shard's, whole or not at all.
pub(crate) fn save_shard(results: &ShardResults, folder: &Folder) -> Result<()> {
    let mut staging = folder.stage()?;
    staging.write(ShardResults::FILE, |out| Ok(serde_json::to_writer(out, results)?))?;
    staging.commit(&[])
}

/// Writes the bundled scenarios and networks under `root`, unless that would replace a file that
/// someone else wrote or changed.
pub(crate) fn save_examples(root: &Path) -> Result<()> {
    let examples = examples();
    let folders = examples.iter().map(|example| {
        let names: Vec<_> = example.files.iter().map(|file| file.0).collect();
        Folder::for_job(&root.join(&example.path), ("examples", Path::new("")), &names)
    });
    for (folder, example) in folders.collect::<Result<Vec<_>>>()?.iter().zip(&examples) {
        let mut staging = folder.stage()?;
        for (name, bytes) in &example.files {
            staging.write(name, |out| out.write_all(bytes))?;
        }
        staging.commit(&[])?;
    }
    Ok(())
}

/// Replaces the folder's results with a converted network, whole or not at all.
pub(crate) fn save_export(export: &Export, model: &Model, folder: &Folder) -> Result<()> {
    let mut staging = folder.stage()?;
    let is_synthetic = model.demand.as_ref().is_some_and(|demand| demand.is_synthetic());
    for (name, table) in &export.tables {
        let is_labelled = is_synthetic && *name == "demand";
        staging.write(&format!("{name}.csv"), |out| {
            csv::write_table(out, table, Some(&model.network), is_labelled)
        })?;
    }
    export
        .files
        .iter()
        .try_for_each(|(name, bytes)| staging.write(name, |out| out.write_all(bytes)))?;
    staging.commit(&model.provenance.files)
}
