//! GeoJSON: areas and node positions in, and links with their values out.

use std::io::{self, Write};

use geo::{Geometry, GeometryCollection, MultiPolygon, Rect};
use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::source::Clip;
use super::text::parse_file;
use crate::io::table::{Cell, Table};
use crate::model::network::units::WGS_84;
use crate::model::network::{LinkId, Network};
use crate::support::error::{Result, error};

pub(super) fn parse(text: &str) -> Result<geojson::GeoJson> {
    serde_json::from_str(text)
        .map_err(|cause| error!("this is not GeoJSON: {cause}").on_line(cause.line().max(1)))
}

pub fn read_area(clip: &Clip) -> Result<MultiPolygon> {
    let path = match clip {
        &Clip::Box([west, south, east, north]) => {
            return Ok(Rect::new((west, south), (east, north)).to_polygon().into());
        }
        Clip::File(path) => path,
    };
    parse_file(path, |text| {
        let shapes = GeometryCollection::try_from(&parse(text)?)
            .map_err(|cause| error!("this is not GeoJSON: {cause}"))?;
        let polygons = |shape| match shape {
            Geometry::Polygon(polygon) => vec![polygon],
            Geometry::MultiPolygon(polygons) => polygons.0,
            _ => Vec::new(),
        };
        let area: MultiPolygon = shapes.into_iter().flat_map(polygons).collect();
        let is_in_degrees = area
            .iter()
            .flat_map(|polygon| polygon.exterior())
            .all(|point| point.x.abs() <= 180.0 && point.y.abs() <= 90.0);
        (is_in_degrees && !area.0.is_empty())
            .then_some(area)
            .ok_or_else(|| error!("the file needs a polygon in longitude and latitude"))
    })
}

/// Places nodes at the points whose `id` they have.
pub fn read_positions(text: &str, network: &mut Network) -> Result<()> {
    let geojson::GeoJson::FeatureCollection(points) = parse(text)? else {
        return Err(error!("expected a collection of points"));
    };
    for feature in points {
        let node = feature
            .property("id")
            .and_then(|id| network.find_node(id.to_string().trim_matches('"')));
        if let (Some(node), Ok(point)) = (node, geo::Point::try_from(feature)) {
            network.place(node, point.into())?;
        }
    }
    network.units.epsg = Some(WGS_84);
    Ok(())
}

struct Feature<'a> {
    network: &'a Network,
    table: &'a Table,
    row: usize,
    is_synthetic: bool,
}

struct Properties<'a>(&'a Feature<'a>);

impl Serialize for Feature<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let line = self.network.line_of(LinkId::new(self.row));
        let mut feature = serializer.serialize_struct("Feature", 3)?;
        feature.serialize_field("type", "Feature")?;
        feature.serialize_field("properties", &Properties(self))?;
        feature.serialize_field(
            "geometry",
            &(line.len() > 1).then(|| geojson::Geometry::new_line_string(line)),
        )?;
        feature.end()
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let Feature { network, table, row, is_synthetic } = *self.0;
        let mut properties = serializer.serialize_map(None)?;
        for (name, column) in &table.columns {
            properties.serialize_entry::<_, Cell>(name, &column.cell(row, Some(network)))?;
        }
        if is_synthetic {
            properties.serialize_entry(super::vocabulary::SYNTHETIC, &true)?;
        }
        properties.end()
    }
}

/// Writes each link as a line, with its row of `table` as properties.
pub fn write_links(
    out: &mut impl Write,
    network: &Network,
    table: &Table,
    is_synthetic: bool,
) -> io::Result<()> {
    write!(out, r#"{{"type":"FeatureCollection","#)?;
    // The standard knows only longitude and latitude, but GDAL and QGIS still read this member.
    if let Some(code) = network.units.epsg.filter(|code| ![0, WGS_84].contains(code)) {
        write!(
            out,
            r#""crs":{},"#,
            json!({ "type": "name", "properties": { "name": format!("urn:ogc:def:crs:EPSG::{code}") } })
        )?;
    }
    write!(out, r#""features":["#)?;
    for row in 0..table.rows() {
        writeln!(out, "{}", if row > 0 { "," } else { "" })?;
        serde_json::to_writer(&mut *out, &Feature { network, table, row, is_synthetic })?;
    }
    writeln!(out, "\n]}}")
}
