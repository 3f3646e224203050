//! A folder of results, read back to be compared with another.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::notes::Notes;
use super::table::{Column, Row, read_table};
use super::text::parse_file;
use crate::support::error::{Result, error};

/// Results have this file if their nodes have positions, and no `links.geojson` shows them.
pub const NODE_POSITIONS: &str = "node_positions.csv";

/// A row of `links.csv`. NaN stands for a blank.
#[derive(Debug, Clone, Default)]
pub struct SavedLink {
    /// Its id, and those of its two nodes.
    pub names: [String; 3],
    pub street: String,
    pub flow: f64,
    pub cost: f64,
    pub length: f64,
    pub free_flow_time: f64,
    pub capacity: f64,
    /// From its tail to its head, if they have positions.
    pub line: Vec<[f64; 2]>,
}

/// A row of `pairs.csv`.
#[derive(Debug, Clone)]
pub struct SavedPair {
    /// Its origin, its destination and its class, which may be empty.
    pub names: [String; 3],
    pub trips: f64,
    pub cost: f64,
}

pub struct SavedResults {
    pub summary: Value,
    pub links: Vec<SavedLink>,
    pub pairs: Vec<SavedPair>,
    pub files: Vec<PathBuf>,
}

fn number(row: &Row, column: Option<Column>) -> Result<f64> {
    row.given(column).map_or(Ok(f64::NAN), |column| row.coordinate(column))
}

impl SavedResults {
    pub fn read(folder: &Path) -> Result<Self> {
        if let Some(name) = ["summary.json", "links.csv", "pairs.csv"]
            .iter()
            .find(|name| !folder.join(name).is_file())
        {
            return Err(error!(
                "there is no {name} here; give the folder that equilibrium, calibrate or run wrote"
            )
            .in_file(folder));
        }
        let summary = parse_file(&folder.join("summary.json"), |text| {
            serde_json::from_str(text).map_err(|cause| error!("this is not JSON: {cause}"))
        })?;
        // Most columns are of no use here, which is no cause for a warning.
        let mut notes = Notes::default();
        let mut links = read_links(&folder.join("links.csv"), &mut notes)?;
        let pairs = read_pairs(&folder.join("pairs.csv"), &mut notes)?;
        if folder.join("links.geojson").is_file() {
            parse_file(&folder.join("links.geojson"), |text| read_lines(text, &mut links))?;
        } else if folder.join(NODE_POSITIONS).is_file() {
            read_positions(&folder.join(NODE_POSITIONS), &mut links, &mut notes)?;
        }
        Ok(Self { summary, links, pairs, files: notes.files })
    }
}

fn read_links(path: &Path, notes: &mut Notes) -> Result<Vec<SavedLink>> {
    read_table(path, &["link_id", "from", "to", "flow"], notes, |table, _| {
        let names = [table.column("link_id")?, table.column("from")?, table.column("to")?];
        let (street, mut links) = (table.optional("name")?, Vec::new());
        let columns = ["flow", "cost", "length", "free_flow_time", "capacity"]
            .map(|name| table.optional(name).ok().flatten());
        table.for_each_row(|row| {
            let [flow, cost, length, free_flow_time, capacity] =
                columns.map(|column| number(row, column));
            links.push(SavedLink {
                names: names.map(|column| row.cell(column).into()),
                street: row.words(street).into(),
                flow: flow?,
                cost: cost?,
                length: length?,
                free_flow_time: free_flow_time?,
                capacity: capacity?,
                line: Vec::new(),
            });
            Ok(())
        })?;
        Ok(links)
    })
}

fn read_pairs(path: &Path, notes: &mut Notes) -> Result<Vec<SavedPair>> {
    read_table(path, &["origin", "destination", "demand", "cost cost_after"], notes, |table, _| {
        let names =
            [table.optional("origin")?, table.optional("destination")?, table.optional("class")?];
        let (trips, cost, mut pairs) =
            (table.optional("vehicles demand")?, table.optional("cost cost_after")?, Vec::new());
        table.for_each_row(|row| {
            let names = names.map(|column| column.map_or("", |column| row.cell(column)).into());
            pairs.push(SavedPair { names, trips: number(row, trips)?, cost: number(row, cost)? });
            Ok(())
        })?;
        Ok(pairs)
    })
}

/// The features are in the order of the links.
fn read_lines(text: &str, links: &mut [SavedLink]) -> Result<()> {
    let geojson::GeoJson::FeatureCollection(features) = super::geojson::parse(text)? else {
        return Err(error!("expected a collection of lines"));
    };
    for (feature, link) in features.into_iter().zip(links) {
        let line = geo::LineString::<f64>::try_from(feature);
        link.line = line.into_iter().flatten().map(Into::into).collect();
    }
    Ok(())
}

fn read_positions(path: &Path, links: &mut [SavedLink], notes: &mut Notes) -> Result<()> {
    let mut positions = FxHashMap::default();
    read_table(path, &["node_id", "x", "y"], notes, |table, _| {
        let [id, x, y] = [table.column("node_id")?, table.column("x")?, table.column("y")?];
        table.for_each_row(|row| {
            positions.insert(row.cell(id).to_owned(), [row.coordinate(x)?, row.coordinate(y)?]);
            Ok(())
        })
    })?;
    for link in links {
        let ends = link.names[1..].iter().map(|node| positions.get(node).copied());
        link.line = ends.collect::<Option<_>>().unwrap_or_default();
    }
    Ok(())
}
