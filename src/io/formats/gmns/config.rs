//! `config.csv`, with the units, and TAPLite's `settings.csv`, with the period of the demand.

use std::path::Path;

use crate::io::formats::links::Context;
use crate::io::formats::notes::Notes;
use crate::io::formats::roads::Factors;
use crate::io::formats::source::CapacityPer;
use crate::io::formats::table::read_table;
use crate::model::network::crs;
use crate::model::network::units::{self, LENGTH, SPEED, TIME, Units};
use crate::support::error::{Result, error};

pub const PERIOD: [&str; 2] = ["demand_period_starting_hours", "demand_period_ending_hours"];

/// Fills in what the user has left open. Returns whether wardrop wrote the folder, which then marks
/// every centroid as one.
pub fn read(
    path: &Path,
    context: &mut Context,
    factors: &mut Factors,
    notes: &mut Notes,
) -> Result<bool> {
    read_table(path, &["long_length speed crs dataset_name"], notes, |table, _| {
        table.harmless(
            "dataset_name short_length geometry_field_format currency version_number id_type",
        );
        let is_own = table.has("time_unit");
        table.for_each_row(|row| {
            let unit = |name, kind| match row.words(table.optional(name)?) {
                "" | "unknown" => Ok(None),
                text => units::size_of(kind, text).map(Some),
            };
            let epsg = Some(row.words(table.optional("crs")?)).filter(|name| !name.is_empty());
            let (seconds, metres) = (unit("time_unit", TIME)?, unit("long_length", LENGTH)?);
            context.units =
                context.units.or(Units { seconds, metres, epsg: epsg.map(crs::code_of) });
            context.speed = context.speed.or(unit("speed", SPEED)?);
            context.has_unknown_units = is_own;
            context.capacity_per = context.capacity_per.or(is_own.then_some(CapacityPer::Lane));
            factors.toll_factor = row.amount(table.optional("toll_factor")?)?;
            factors.distance_factor = row.amount(table.optional("distance_factor")?)?;
            Ok(())
        })?;
        Ok(is_own)
    })
}

/// What turns the trips of the period into trips an hour, which capacities are counted in.
pub fn read_period(path: &Path, notes: &mut Notes) -> Result<Option<f64>> {
    read_table(path, &PERIOD, notes, |table, notes| {
        let (start, end, mut hours) = (table.column(PERIOD[0])?, table.column(PERIOD[1])?, 1.0);
        table.harmless(
            "number_of_iterations number_of_processors route_output vehicle_output simulation_output log_file",
        );
        table.for_each_row(|row| {
            hours = row.number(end)? - row.number(start)?;
            if hours > 0.0 {
                Ok(())
            } else {
                Err(error!("the demand period must end after it starts"))
            }
        })?;
        if hours != 1.0 {
            notes.warn(path, format!(
                "the demand period is {hours} hours, so the trips are divided by that, and all flows are per hour"
            ));
        }
        Ok(Some(1.0 / hours))
    })
}
