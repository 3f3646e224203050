//! Open Matrix files: HDF5, with square matrices under `/data` and their zones under `/lookup`.

use std::path::Path;

use hdf5_reader::{Dataset, Datatype, Hdf5File};

use super::trip_table::{Naming, TripTable};
use crate::io::formats::source::DemandSource;
use crate::io::formats::text::read_bytes;
use crate::model::demand::PAIR_LIMIT;
use crate::model::departure_times::When;
use crate::support::error::{Error, Result, error};

fn unreadable(cause: hdf5_reader::error::Error) -> Error {
    error!("this is not a whole OMX file: {cause}")
}

pub fn read(path: &Path, source: &DemandSource) -> Result<TripTable> {
    let file = Hdf5File::from_vec(read_bytes(path)?).map_err(unreadable)?;
    let datasets = |group| file.group(group).and_then(|group| group.datasets());
    let matrix = |name: Option<&str>| {
        choose(datasets("/data").map_err(unreadable)?, "matrix", name)?
            .ok_or_else(|| error!("the file has no matrix"))
    };
    let of_period =
        |(name, &span_s): (&String, _)| Ok((matrix(Some(name))?, Some(When::Between(span_s))));
    let matrices = match source.periods.is_empty() {
        true => vec![(matrix(source.matrix.as_deref())?, None)],
        false => source.periods.iter().map(of_period).collect::<Result<_>>()?,
    };
    let matrix = &matrices[0].0;
    if matrices.iter().any(|other| other.0.shape() != matrix.shape()) {
        return Err(error!("the periods' matrices differ in size"));
    }
    let count = match *matrix.shape() {
        [rows, columns] if rows == columns && rows.saturating_mul(rows) <= PAIR_LIMIT as u64 => {
            rows as usize
        }
        ref shape => {
            return Err(error!(
                "the matrix must be square and within the limit of {PAIR_LIMIT} cells, but has the shape {shape:?}"
            ));
        }
    };
    let mut naming = Naming::Either;
    let zones = match choose(
        datasets("/lookup").unwrap_or_default(),
        "lookup",
        source.lookup.as_deref(),
    )? {
        Some(lookup) if lookup.shape() != [count as u64] => {
            return Err(error!("the lookup does not have the matrix's {count} zones"));
        }
        Some(lookup) => lookup
            .read_strings()
            .or_else(|_| numbers(&lookup).map(|ids| ids.iter().map(f64::to_string).collect()))?,
        None => {
            naming = Naming::Rows(count);
            (1..=count).map(|zone| zone.to_string()).collect()
        }
    };

    let mut table = TripTable::new(naming);
    for (matrix, when) in &matrices {
        for (cell, trips) in numbers(matrix)?.into_iter().enumerate() {
            let ends = [cell / count, cell % count].map(|zone| zones[zone].trim());
            let added = table.add(trips, |table| ends.map(|zone| table.end(zone, None, None)));
            added.map_err(|cause| error!("from zone {} to zone {}, {cause}", ends[0], ends[1]))?;
        }
        when.iter().for_each(|&when| table.set_time(when));
    }
    Ok(table)
}

/// The dataset of the given name, or the only one.
fn choose(mut datasets: Vec<Dataset>, key: &str, name: Option<&str>) -> Result<Option<Dataset>> {
    let names = datasets.iter().map(Dataset::name).collect::<Vec<_>>().join(", ");
    datasets.retain(|dataset| name.is_none_or(|name| dataset.name() == name));
    if let Some(name) = name.filter(|_| datasets.is_empty()) {
        return Err(error!("there is no {key} {name:?}; choose a {key} from [{names}]"));
    }
    if datasets.len() > 1 {
        return Err(error!(
            "choose a {key} from [{names}] with --{key} (in a scenario, demand.{key})"
        ));
    }
    Ok(datasets.pop())
}

fn numbers(dataset: &Dataset) -> Result<Vec<f64>> {
    macro_rules! read {
        ($kind:ty) => {
            dataset
                .read_array::<$kind>()
                .map(|values| values.iter().map(|&value| value as f64).collect())
                .map_err(unreadable)
        };
    }
    match *dataset.dtype() {
        Datatype::FloatingPoint { size: 8, .. } => read!(f64),
        Datatype::FloatingPoint { size: 4, .. } => read!(f32),
        Datatype::FixedPoint { size, signed, .. } => match (size, signed) {
            (1, true) => read!(i8),
            (1, false) => read!(u8),
            (2, true) => read!(i16),
            (2, false) => read!(u16),
            (4, true) => read!(i32),
            (4, false) => read!(u32),
            (_, true) => read!(i64),
            (_, false) => read!(u64),
        },
        _ => Err(error!("{} does not hold numbers", dataset.name())),
    }
}
