//! Open Matrix files, version 0.2.

use std::io::{self, Write};

use hdf5_writer::{AttributeBuilder, DatasetBuilder, Hdf5Builder, WriteOptions};

/// About so many cells are stored together. The format asks for chunks.
const CHUNK_CELLS: usize = 1 << 17;

/// Writes square matrices, each with its name, and a lookup `zone` with the zones' ids.
pub fn write_omx(
    out: &mut impl Write,
    zones: &[&str],
    matrices: &[(String, &[f64])],
) -> io::Result<()> {
    let (count, side) = (zones.len(), zones.len() as u64);
    let encode = || {
        // An id such as 007 has to stay text.
        let number = |id: &&str| id.parse::<i32>().ok().filter(|number| number.to_string() == *id);
        let lookup = match zones.iter().map(number).collect::<Option<Vec<_>>>() {
            Some(numbers) => DatasetBuilder::typed_data("lookup/zone", [side], &numbers)?,
            None => DatasetBuilder::fixed_string_data("lookup/zone", [side], zones)?,
        };
        let mut file = Hdf5Builder::new()
            .attribute(AttributeBuilder::fixed_string("OMX_VERSION", "0.2"))
            .attribute(AttributeBuilder::vector("SHAPE", &[count as i32; 2])?)
            .dataset(lookup);
        let rows = count.div_ceil((count * count).div_ceil(CHUNK_CELLS)) as u64;
        for (name, cells) in matrices {
            let matrix = DatasetBuilder::typed_data(format!("data/{name}"), [side, side], cells)?;
            file = file.dataset(matrix.chunked([rows, side]));
        }
        file.into_plan()?.encode(WriteOptions::default())
    };
    out.write_all(&encode().map_err(io::Error::other)?)
}
