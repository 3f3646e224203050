//! A GeoJSON collection of lines.

use std::collections::BTreeSet;

use geojson::GeoJson;
use serde_json::Value;

use super::features::{Layer, lines_of};
use crate::io::formats::geojson::parse;
use crate::io::formats::graph::words;
use crate::model::network::crs;
use crate::support::error::{Result, error};

/// The most properties that the features may have between them.
const PROPERTY_LIMIT: usize = 2000;

pub fn read(text: &str) -> Result<Layer> {
    let GeoJson::FeatureCollection(collection) = parse(text)? else {
        return Err(error!("expected a GeoJSON collection of lines"));
    };
    let properties = collection.features.iter().flat_map(|feature| feature.properties_iter());
    let names: BTreeSet<_> = properties.map(|property| property.0).collect();
    if names.len() > PROPERTY_LIMIT {
        return Err(error!(Limit: "the features pass the limit of {PROPERTY_LIMIT} properties"));
    }
    let mut layer = Layer::new(names.iter().collect());
    for feature in &collection.features {
        let value =
            |name: &&String| feature.property(name).filter(|value| !value.is_null()).map(words);
        let geometry = feature.geometry.as_ref().and_then(|geometry| geometry.try_into().ok());
        layer.add(
            names.iter().map(|name| value(name).unwrap_or_default()).collect(),
            geometry.map(lines_of).unwrap_or_default(),
        );
    }
    // The standard knows only longitude and latitude, but GDAL and QGIS still write this member.
    let system = collection.foreign_members.as_ref().and_then(|members| members.get("crs"));
    layer.epsg = system
        .and_then(|system| system.pointer("/properties/name"))
        .and_then(Value::as_str)
        .map(crs::code_of);
    Ok(layer)
}
