//! Esri's Shapefile: lines in `.shp`, attributes in `.dbf`, and the coordinate system in `.prj`.

use std::io::Cursor;
use std::path::Path;

use shapefile::dbase::encoding::{DynEncoding, UnicodeLossy};
use shapefile::dbase::{FieldValue, ReaderBuilder};
use shapefile::{Shape, ShapeReader};

use super::features::Layer;
use crate::io::formats::links::Line;
use crate::io::formats::notes::Notes;
use crate::io::formats::text::{find_file, parse_file, read_bytes};
use crate::support::error::{Error, Result, error};

fn broken(cause: impl std::fmt::Display) -> Error {
    error!("this is not a whole Shapefile: {cause}")
}

/// With `has_code`, the user has named the coordinate system.
pub fn read(path: &Path, has_code: bool, notes: &mut Notes) -> Result<Layer> {
    let mut part = |extension: &str| {
        let name = path.with_extension(extension).file_name()?.to_string_lossy().into_owned();
        find_file(path.parent()?, &[name]).inspect(|found| notes.files.push(found.clone()))
    };
    let table = part("dbf").ok_or_else(|| broken("its .dbf file is not beside it"))?;
    let code_page =
        part("cpg").map(|path| parse_file(&path, |name| Ok(DynEncoding::from_name(name.trim()))));
    let encoding = code_page.transpose()?.flatten().unwrap_or(UnicodeLossy.into());
    let table =
        ReaderBuilder::new().with_encoding(encoding).build(Cursor::new(read_bytes(&table)?));
    let mut table = table.map_err(broken)?;
    let names: Vec<_> = table.fields().iter().map(|field| field.name().to_owned()).collect();
    let shapes = ShapeReader::new(Cursor::new(read_bytes(path)?)).and_then(ShapeReader::read);
    let (shapes, records) = (shapes.map_err(broken)?, table.read().map_err(broken)?);
    if shapes.len() != records.len() {
        return Err(broken(format!(
            "it has {} shapes, and {} rows in its .dbf file",
            shapes.len(),
            records.len()
        )));
    }
    let mut layer = Layer::new(names.iter().collect());
    for (shape, record) in shapes.iter().zip(records) {
        let values = names.iter().map(|name| record.get(name).and_then(text).unwrap_or_default());
        layer.add(values.collect(), lines(shape));
    }
    if let Some(path) = part("prj").filter(|_| !has_code) {
        parse_file(&path, |definition| layer.unproject(definition))?;
    }
    Ok(layer)
}

fn text(value: &FieldValue) -> Option<String> {
    match value {
        FieldValue::Character(text) => text.clone(),
        FieldValue::Memo(text) => Some(text.clone()),
        FieldValue::Numeric(number) => number.map(|number| number.to_string()),
        FieldValue::Float(number) => number.map(|number| number.to_string()),
        FieldValue::Logical(flag) => flag.map(|flag| flag.to_string()),
        FieldValue::Integer(number) => Some(number.to_string()),
        FieldValue::Currency(number) | FieldValue::Double(number) => Some(number.to_string()),
        FieldValue::Date(_) | FieldValue::DateTime(_) => None,
    }
}

fn lines(shape: &Shape) -> Vec<Line> {
    macro_rules! parts {
        ($line:expr) => {
            $line.parts().iter().map(|part| part.iter().map(|at| [at.x, at.y]).collect()).collect()
        };
    }
    match shape {
        Shape::Polyline(line) => parts!(line),
        Shape::PolylineM(line) => parts!(line),
        Shape::PolylineZ(line) => parts!(line),
        _ => Vec::new(),
    }
}
