//! Tells a network's format from its file's name and first lines.

use std::path::Path;

use quick_xml::events::Event;
use serde::Serialize;

use super::table::{Sheet, Table};
use super::text::{extension, plain_name, read_start};
use super::vocabulary::{FROM, TO};
use crate::support::error::{Error, Result, error};

/// The formats of networks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Format {
    Tntp,
    Osm,
    Gmns,
    Wardrop,
    /// Node-link JSON.
    Graph,
    /// One table of links, as text or in a workbook.
    Table,
    GraphMl,
    Matsim,
    Sumo,
    GeoJson,
    Shapefile,
    GeoPackage,
}

const TO_OSM: &str = "convert it to .osm.pbf, as osmium and osmconvert do";
const TO_LAYER: &str = "save its roads as a GeoPackage, a Shapefile or GeoJSON";
const TO_TABLE: &str = "save it as CSV or .xlsx";

/// Formats that are known and not read: their extensions, their name, and what to do.
const OTHERS: [(&str, &str, &str); 17] = [
    ("o5m", "an o5m map", TO_OSM),
    ("osc", "an OpenStreetMap change file", "apply it to a whole map first"),
    ("osh", "an OpenStreetMap history file", "take one date from it, as `osmium time-filter` does"),
    ("ver att", "a PTV Visum file", TO_LAYER),
    ("inpx", "a PTV Vissim network", TO_LAYER),
    ("ang", "an Aimsun network", TO_LAYER),
    ("dbd mtx", "a TransCAD or Visum file", "export links as a Shapefile, and trips as OMX or CSV"),
    ("mat", "a Cube matrix or a MATLAB file", "export it as OMX or CSV"),
    ("211 d211 nwp emx", "an Emme file", "export links as a Shapefile, and trips as OMX or CSV"),
    ("xodr", "an OpenDRIVE map", "convert it to a SUMO network with netconvert"),
    ("kml kmz gpx fgb gdb tab mif dxf", "a GIS format", TO_LAYER),
    ("sqlite db", "a SpatiaLite or AequilibraE database", "export it as GMNS or a GeoPackage"),
    ("dbf shx prj", "a part of a Shapefile", "name its .shp file"),
    ("gml gexf dot", "a GML, GEXF or DOT graph", "save it as GraphML"),
    ("xls xlsb ods numbers", "a spreadsheet of another kind than .xlsx", TO_TABLE),
    ("parquet feather arrow pkl pickle npy npz rds", "a binary data frame or array", TO_TABLE),
    ("zip tar tgz 7z rar xz zst", "an archive", "unpack it first"),
];

fn not_read(name: &str, remedy: &str) -> Error {
    error!(Unsupported: "this is {name}, which wardrop does not read; {remedy}")
}

/// Refuses a file whose name shows a format that is not read.
pub fn refuse_others(path: &Path) -> Result<()> {
    let name = plain_name(path);
    let extension = extension(name.trim_end_matches(".pbf").as_ref());
    let other = OTHERS.iter().find(|other| other.0.split(' ').any(|known| known == extension));
    other.map_or(Ok(()), |(_, name, remedy)| {
        Err(not_read(&format!("{name} (.{extension})"), remedy).in_file(path))
    })
}

/// Refuses text that is really another format.
pub fn refuse_other_text(start: &str) -> Result<()> {
    match start.trim_start() {
        text if text.starts_with("$VISION") || text.starts_with("$V") || text.starts_with("$O") => {
            Err(not_read(
                "a PTV Visum file",
                "export links as a Shapefile, and trips as OMX or CSV",
            ))
        }
        text if text.matches('\0').count() > 2 => {
            Err(not_read("a binary file of an unknown kind", TO_TABLE))
        }
        _ => Ok(()),
    }
}

impl Format {
    /// Whether files of this format describe roads that exist, so that trips can be made up for them.
    pub(crate) fn is_a_real_place(self) -> bool {
        !matches!(self, Self::Tntp | Self::Wardrop | Self::Table)
    }

    /// Whether the road classes fill in what its files leave out.
    pub(crate) fn has_classes(self) -> bool {
        !matches!(self, Self::Tntp | Self::Wardrop | Self::Matsim)
    }

    /// Whether its links are the rows of a table.
    pub(crate) fn is_tabular(self) -> bool {
        matches!(
            self,
            Self::Gmns | Self::Table | Self::GeoJson | Self::Shapefile | Self::GeoPackage
        )
    }

    pub(crate) fn of(path: &Path) -> Result<Self> {
        refuse_others(path)?;
        let name = plain_name(path);
        let is_gmns_table = ["node", "config", "demand", "geometry", "movement", "use_group"]
            .iter()
            .any(|table| [format!("{table}.csv"), format!("{table}s.csv")].contains(&name));
        Ok(match extension(path).as_str() {
            _ if path.is_dir() || is_gmns_table => Self::Gmns,
            "pbf" | "osm" => Self::Osm,
            "toml" => Self::Wardrop,
            "shp" => Self::Shapefile,
            "gpkg" => Self::GeoPackage,
            "geojson" => Self::GeoJson,
            "xlsx" | "xlsm" => Self::Table,
            "omx" | "h5" => {
                return Err(
                    error!("this is a matrix, not a network; name it with --demand").in_file(path)
                );
            }
            extension => {
                Self::of_text(extension, &read_start(path)?).map_err(|error| error.in_file(path))?
            }
        })
    }

    fn of_text(extension: &str, start: &str) -> Result<Self> {
        refuse_other_text(start)?;
        let text = start.trim_start();
        if ["xml", "graphml"].contains(&extension) || text.starts_with("<?xml") {
            return Self::of_xml(text);
        }
        if extension == "json" {
            return match text {
                _ if text.contains("\"FeatureCollection\"") || text.contains("\"features\"") => {
                    Ok(Self::GeoJson)
                }
                _ if text.contains("\"osm3s\"") => {
                    Err(not_read("Overpass JSON", "ask for XML, with [out:xml]"))
                }
                _ => Ok(Self::Graph),
            };
        }
        // TNTP has tags or comments, and ends its rows with semicolons.
        let is_tntp = extension == "tntp"
            || text.lines().any(|line| line.trim_start().starts_with(['<', '~']))
            || text.lines().take(2).any(|line| line.trim_end().ends_with(';'));
        let is_table = ["csv", "tsv"].contains(&extension);
        if is_tntp && !is_table {
            return Ok(Self::Tntp);
        }
        Ok(match Table::new(Sheet::Text(start), &[FROM, TO]) {
            Ok(table) if is_table && table.has("from_node_id") => Self::Gmns,
            Err(_) if !is_table => Self::Tntp,
            _ => Self::Table,
        })
    }

    fn of_xml(text: &str) -> Result<Self> {
        let mut reader = quick_xml::Reader::from_str(text);
        let root = loop {
            match reader.read_event() {
                Ok(Event::Start(element) | Event::Empty(element)) => break element,
                Ok(Event::Eof) | Err(_) => return Err(error!("this is not an XML document")),
                _ => {}
            }
        };
        match root.local_name().as_ref() {
            "osm" => Ok(Self::Osm),
            "net" => Ok(Self::Sumo),
            "graphml" => Ok(Self::GraphMl),
            "network" => Ok(Self::Matsim),
            "edges" | "nodes" | "connections" => {
                Err(not_read("SUMO's plain XML", "build a .net.xml from it with netconvert"))
            }
            other => Err(not_read(
                &format!("XML with the root <{other}>"),
                "it reads the XML networks of OpenStreetMap, MATSim and SUMO, and GraphML",
            )),
        }
    }
}
