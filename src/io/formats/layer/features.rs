//! A layer's features, whichever format held them.

use csv::StringRecord;
use geo::Geometry;

use crate::io::formats::links::Line;
use crate::io::formats::table::Records;
use crate::model::network::crs::{Projection, WGS_84};
use crate::support::error::{Result, error};

pub struct Layer {
    /// The attributes' names, and then a row per feature.
    pub attributes: Records,
    /// Per feature.
    pub lines: Vec<Vec<Line>>,
    pub epsg: Option<u32>,
}

impl Layer {
    pub fn new(names: StringRecord) -> Self {
        let attributes = Records { name: String::new(), rows: vec![(0, names)], is_layer: true };
        Self { attributes, lines: Vec::new(), epsg: None }
    }

    pub fn add(&mut self, values: StringRecord, mut lines: Vec<Line>) {
        lines.iter_mut().for_each(|line| line.retain(|[x, y]| (x + y).is_finite()));
        lines.retain(|line| line.len() > 1);
        self.lines.push(lines);
        self.attributes.rows.push((self.lines.len(), values));
    }

    /// Converts the lines to longitude and latitude, from a system in well-known text.
    pub fn unproject(&mut self, definition: &str) -> Result<()> {
        let unknown = || {
            error!(
                "cannot convert from the layer's coordinate system; name its code with --epsg (in a scenario, network.epsg)"
            )
        };
        let is_flat = definition.len() < 10_000;
        let text = is_flat.then(|| proj4wkt::wkt_to_projstring(definition.trim()).ok()).flatten();
        let projection =
            text.and_then(|text| Projection::of_definition(&text)).ok_or_else(unknown)?;
        for point in self.lines.iter_mut().flatten().flatten() {
            *point = projection.to_degrees(*point).ok_or_else(unknown)?;
        }
        self.epsg = Some(WGS_84);
        Ok(())
    }
}

/// The lines of a geometry. Points and polygons have none.
pub fn lines_of(geometry: Geometry) -> Vec<Line> {
    let points = |line: geo::LineString| line.into_iter().map(Into::into).collect();
    match geometry {
        Geometry::LineString(line) => vec![points(line)],
        Geometry::MultiLineString(lines) => lines.into_iter().map(points).collect(),
        _ => Vec::new(),
    }
}
