//! The units of a table of links: those that are stated, checked against the map, or else those
//! that the map shows.

use super::columns::{Columns, Context};
use super::link_row::{LinkRow, Values};
use crate::io::formats::notes::unsettled;
use crate::model::network::crs::{self, Projection, WGS_84};
use crate::model::network::units::{self, LENGTH, SPEED, Units};
use crate::model::network::{Network, extent};
use crate::support::error::{Result, error, positive};

const FOOT: f64 = 0.3048;
const MILE: f64 = 5280.0 * FOOT;
/// Many links are straight, so the lower quartile of length over straight distance is near 1.
const STRAIGHT: std::ops::Range<f64> = 0.8..1.3;
/// Roads do wind, and some maps are rough.
const POSSIBLE: std::ops::Range<f64> = 0.5..4.0;
/// About so many links are measured on the map.
const SAMPLE: usize = 2000;

pub struct Measures {
    projection: Option<Projection>,
    units: Units,
    /// What turns the table's lengths and times into the network's.
    length_scale: f64,
    time_scale: f64,
    /// Metres a second per unit of the table's speeds.
    speed: Option<f64>,
}

fn quantile(values: impl Iterator<Item = f64>, part: f64) -> Option<f64> {
    let mut values: Vec<_> = values.filter(|value| value.is_normal()).collect();
    values.sort_by(f64::total_cmp);
    values.get((part * values.len() as f64) as usize).copied()
}

impl Measures {
    /// Also sets the network's units.
    pub fn settle(
        rows: &[LinkRow],
        columns: &Columns,
        context: &Context,
        network: &mut Network,
        warn: &mut dyn FnMut(String),
    ) -> Result<Self> {
        let positions =
            || network.graph().raw_nodes().iter().filter_map(|node| node.weight.position);
        let (is_spread, is_in_range) =
            (extent(positions()).is_some(), positions().all(crs::could_be_degrees));
        if !is_spread {
            // GMNS demands coordinates, so a network that has none gives zeros.
            network.forget_positions();
        }
        let stated = context.units;
        let mut epsg = stated.epsg.or((is_spread && is_in_range).then_some(WGS_84));
        let mut projection = epsg.and_then(Projection::of_code);

        let sample = || rows.iter().step_by(rows.len().div_ceil(SAMPLE));
        let per_metre = |row: &LinkRow| {
            let shape = if context.lines.is_some() { &row.road.shape[..] } else { &[] };
            let metres = projection.as_ref()?.metres_along(&network.line(row.ends, shape))?;
            Some(row.sides[0].length? / metres)
        };
        let per_metre = quantile(sample().filter_map(per_metre), 0.25);
        let fits = |metres: f64, range: std::ops::Range<f64>| {
            per_metre.is_some_and(|per_metre| range.contains(&(per_metre * metres)))
        };
        let shown = LENGTH.iter().map(|unit| unit.1).find(|&metres| fits(metres, STRAIGHT));
        let needs_lengths = rows.iter().any(|row| row.sides[0].time.is_none());
        let usual = (context.is_gmns && !context.has_unknown_units).then_some(MILE);
        let name = |metres| units::plural(&units::name_of(LENGTH, metres));

        let mut own = columns.length.unit.or(stated.metres);
        let is_possible = shown.is_some() || own.or(usual).is_some_and(|unit| fits(unit, POSSIBLE));
        if per_metre.is_some() && !is_possible && stated.epsg.is_none() {
            // Small coordinates that fit no unit of length are a sketch, and not degrees.
            (epsg, projection) = (None, None);
        } else if let Some(metres) = own {
            let is_borne_out =
                per_metre.is_none() || shown.map_or(is_possible, |_| fits(metres, STRAIGHT));
            if !is_borne_out && context.source.length_unit.is_none() {
                let evidence = match shown {
                    Some(shown) => format!("they look like {}", name(shown)),
                    None => format!(
                        "they are {:.3} times the straight distances",
                        per_metre.unwrap_or(0.0) * metres
                    ),
                };
                let doubt = format!(
                    "the lengths contradict the coordinates: they are taken as {}, but {evidence}",
                    name(metres)
                );
                let likely = shown.map_or("UNIT".into(), |shown| units::name_of(LENGTH, shown));
                let doubt = unsettled(doubt, "network.length_unit", &likely);
                if needs_lengths {
                    return Err(doubt);
                }
                warn(doubt.cause);
            }
        } else if let Some(shown) = shown.filter(|_| !context.has_unknown_units) {
            if Some(shown) != usual && columns.tags.is_none() {
                warn(format!(
                    "the lengths have no stated unit; by the coordinates they are {}",
                    name(shown)
                ));
            }
            own = Some(shown);
        }
        if own.is_none() && usual.is_some() {
            // In miles, lengths that are really metres or feet take hours, or need an aircraft.
            let excess = |row: &LinkRow| {
                let Values { length, time, speed, .. } = row.sides[0];
                Some(length? / time.map_or(speed.unwrap_or(30.0), |minutes| 10.0 * minutes))
            };
            own = usual.filter(|_| {
                quantile(sample().filter_map(excess), 0.5).is_none_or(|excess| excess <= 1.0)
            });
        }
        let has_lengths = rows.iter().any(|row| row.sides[0].length.is_some());
        let metres =
            stated.metres.or(own).or((!has_lengths && projection.is_some()).then_some(1000.0));

        let has_times = rows.iter().any(|row| row.sides[0].time.is_some());
        let in_minutes = !has_times || (context.is_gmns && !context.has_unknown_units);
        let seconds = stated.seconds.or(columns.time.unit).or(in_minutes.then_some(60.0));
        let [kmh, mph] = [SPEED[0].1, SPEED[1].1];
        let by_length = match own.or(metres.filter(|_| context.is_gmns)) {
            Some(MILE) => Some(mph),
            Some(1000.0) => Some(kmh),
            Some(FOOT) if context.is_gmns => Some(mph),
            Some(_) if context.is_gmns => Some(kmh),
            _ => None,
        };
        network.units = Units { seconds, metres, epsg };
        let scale = |own: Option<f64>, unit: Option<f64>| {
            own.zip(unit).map_or(1.0, |(own, unit)| own / unit)
        };
        Ok(Self {
            projection,
            units: network.units,
            length_scale: scale(own, metres),
            time_scale: scale(columns.time.unit, seconds),
            speed: columns.speed.unit.or(context.speed).or(by_length),
        })
    }

    /// A row's length as it is stated, or else as it is on the map.
    pub fn length(&self, row: &LinkRow, values: &Values, network: &Network) -> Option<f64> {
        let measured = || {
            let line = network.line(row.ends, &row.road.shape);
            Some(self.projection.as_ref()?.metres_along(&line)? / self.units.metres?)
        };
        values.length.map(|length| length * self.length_scale).or_else(measured)
    }

    /// A row's free-flow time as it is stated, or else from its length and its speed.
    pub fn time(&self, row: &LinkRow, values: &Values, length: Option<f64>) -> Result<f64> {
        if let Some(time) = values.time {
            return Ok(time * self.time_scale);
        }
        let needs = |what: &str, key, value| {
            unsettled(
                format!("a link with no free-flow time needs {what} in a known unit"),
                key,
                value,
            )
        };
        let length = length.ok_or_else(|| {
            error!("a link needs a free-flow time, a length, or coordinates in a known system")
        })?;
        let metres =
            self.units.metres.ok_or_else(|| needs("a length", "network.length_unit", "metre"))?;
        let seconds = self
            .units
            .seconds
            .ok_or_else(|| needs("the other links' times", "network.time_unit", "minute"))?;
        let speed = match values.speed {
            Some(speed) => {
                let unit =
                    self.speed.ok_or_else(|| needs("a speed", "network.speed_unit", "km/h"))?;
                positive("free_speed", speed)? * unit
            }
            None => values.limit.unwrap_or(row.class.speed) / 3.6,
        };
        Ok(length * metres / speed / seconds)
    }
}
