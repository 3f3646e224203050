//! The table of skims as matrices, for `skims.omx`.

use std::io::{self, Write};

use crate::io::formats::write_omx;
use crate::io::table::{Cell, Column, Table};
use crate::model::network::Network;

/// A matrix is named like `time`, `truck_time` or `truck_time_period_2`.
pub fn write_matrices(out: &mut impl Write, skims: &Table, network: &Network) -> io::Result<()> {
    let Some(Column::Zones(destinations)) = skims.column("destination") else { return Ok(()) };
    let count = 1 + destinations[1..].iter().take_while(|&&zone| zone != destinations[0]).count();
    let zones: Vec<_> = destinations[..count].iter().map(|&zone| network.zone_name(zone)).collect();
    let mut matrices = Vec::new();
    for first in (0..skims.rows()).step_by(count * count) {
        let [class, period] = ["class", "period"].map(|name| {
            match skims.column(name).map(|own| own.cell(first, None)) {
                Some(Cell::Text(class)) => format!("{class}_"),
                Some(Cell::Count(period)) => format!("_period_{period}"),
                _ => String::new(),
            }
        });
        for name in ["cost", "time", "distance", "toll"] {
            let cells = skims.get(name).map(|cells| &cells[first..first + count * count]);
            matrices.extend(cells.map(|cells| (format!("{class}{name}{period}"), cells)));
        }
    }
    write_omx(out, &zones, &matrices)
}
