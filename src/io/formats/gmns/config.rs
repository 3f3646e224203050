//! `config.csv`: the units, and checking the stated one against the map.

use crate::io::formats::roads::Tags;
use crate::io::formats::source::NetworkSource;
use crate::io::formats::table::Table;
use crate::model::network::units::{self, LENGTH, SPEED, TIME, Units, WGS_84};
use crate::support::error::{Result, error};

const FOOT: f64 = 0.3048;
const MILE: f64 = 5280.0 * FOOT;
/// Many links are straight, so the lower quartile of length over straight distance is near 1.
const PLAUSIBLE_RATIOS: std::ops::Range<f64> = 0.8..1.3;

#[derive(Debug, Clone, Copy)]
pub struct Config {
    pub units: Units,
    /// Metres a second per unit of speed, if stated.
    speed: Option<f64>,
    /// Whether the user set the unit of length, which is then not questioned.
    is_length_overridden: bool,
    pub tags: Tags,
}

impl Default for Config {
    /// Without a configuration, lengths are miles, as DTALite has them.
    fn default() -> Self {
        let units = Units { seconds: Some(60.0), metres: Some(MILE), epsg: None };
        Self { units, speed: None, is_length_overridden: false, tags: Tags::default() }
    }
}

impl Config {
    pub fn read(text: &str) -> Result<Self> {
        let mut config = Self::default();
        let table = Table::new(text, &[&["long_length", "speed", "crs", "dataset_name"]])?;
        table.for_each_row(|row| {
            let cell = |name| {
                Ok::<_, crate::Error>(
                    table.optional(&[name])?.filter(|&column| !row.cell(column).is_empty()),
                )
            };
            let unit = |name, kind, default| match cell(name)?.map(|column| row.cell(column)) {
                Some("unknown") => Ok(None),
                Some(text) => units::size_of(kind, text).map(Some),
                None => Ok(default),
            };
            config.units.metres = unit("long_length", LENGTH, config.units.metres)?;
            config.units.seconds = unit("time_unit", TIME, config.units.seconds)?;
            config.speed = unit("speed", SPEED, None)?;
            config.units.epsg = cell("crs")?.map(|column| {
                match row.cell(column).to_lowercase().replace([' ', '_'], "").as_str() {
                    "wgs84" | "crs84" | "4269" | "epsg:4269" => WGS_84,
                    code => {
                        code.trim_start_matches("epsg:").trim_end_matches(".0").parse().unwrap_or(0)
                    }
                }
            });
            config.tags.toll_factor =
                cell("toll_factor")?.map(|column| row.number(column)).transpose()?;
            config.tags.distance_factor =
                cell("distance_factor")?.map(|column| row.number(column)).transpose()?;
            Ok(())
        })?;
        Ok(config)
    }

    pub fn overridden(self, source: &NetworkSource) -> Result<Self> {
        let is_length_overridden = source.length_unit.is_some();
        Ok(Self {
            units: source.units()?.or(self.units),
            speed: source.speed()?.or(self.speed),
            is_length_overridden,
            ..self
        })
    }

    fn is_imperial(&self) -> bool {
        self.speed.map_or([Some(MILE), Some(FOOT)].contains(&self.units.metres), |speed| {
            speed == SPEED[1].1
        })
    }

    /// Kilometres an hour per unit of speed.
    pub fn kmh(&self) -> f64 {
        3.6 * self.speed.unwrap_or(SPEED[usize::from(self.is_imperial())].1)
    }

    /// `ratios` are links' stated lengths over the distances between their ends, the latter in
    /// metres if the coordinates are degrees and otherwise in the coordinates' own unit.
    pub fn check_lengths(&self, mut ratios: Vec<f64>, epsg: Option<u32>) -> Result<()> {
        let (Some(stated), Some(epsg), false) =
            (self.units.metres, epsg.filter(|&epsg| epsg != 0), self.is_length_overridden)
        else {
            return Ok(());
        };
        ratios.sort_by(f64::total_cmp);
        let Some(&ratio) = ratios.get(ratios.len() / 4) else { return Ok(()) };
        // A projection counts in metres or feet; the unit of speed tells which is likelier.
        let coordinate_units: &[f64] = match (epsg, self.is_imperial()) {
            (WGS_84, _) => &[1.0],
            (_, true) => &[FOOT, 1.0],
            (_, false) => &[1.0, FOOT],
        };
        let fits = |metres: f64, coordinate: &f64| {
            PLAUSIBLE_RATIOS.contains(&(ratio * metres / coordinate))
        };
        if coordinate_units.iter().any(|coordinate| fits(stated, coordinate)) {
            return Ok(());
        }
        let likely = coordinate_units
            .iter()
            .find_map(|coordinate| LENGTH.iter().find(|unit| fits(unit.1, coordinate)));
        let (stated_name, excess) =
            (units::name_of(LENGTH, stated), ratio * stated / coordinate_units[0]);
        let (likely_name, evidence) = match likely {
            Some((names, _)) => (names[0], format!("they look like {}", units::plural(names[0]))),
            // Roads do wind, and some maps are schematic.
            None if (0.5..4.0).contains(&excess) => return Ok(()),
            None => ("UNIT", format!("they are {excess:.3} times the straight distances")),
        };
        Err(error!(
            "the lengths contradict the coordinates: they are taken as {}, but {evidence}. Set the true unit with --length-unit {likely_name} (in a scenario, network.length_unit = \"{likely_name}\")",
            units::plural(&stated_name)
        ))
    }
}
