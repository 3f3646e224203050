//! What a network's numbers mean in the world.

use super::crs;
pub use super::crs::{WGS_84, metres_between};
use crate::model::time::{Seconds, TimeUnit};
use crate::support::error::{Result, error};

/// A kind of unit: each name with its size in seconds, metres or metres a second.
pub type Kind = &'static [(&'static [&'static str], f64)];

/// Units of time.
pub const TIME: Kind =
    &[(&["second", "s", "sec"], 1.0), (&["minute", "min"], 60.0), (&["hour", "h", "hr"], 3600.0)];
/// Units of length.
pub const LENGTH: Kind = &[
    (&["metre", "meter", "m"], 1.0),
    (&["km", "kilometre", "kilometer"], 1000.0),
    (&["mile", "mi"], 1609.344),
    (&["foot", "feet", "ft"], 0.3048),
];
/// Units of speed.
pub const SPEED: Kind = &[
    (&["km/h", "kph", "kmh", "kmph", "km/hr"], 1.0 / 3.6),
    (&["mph", "mi/h"], 0.44704),
    (&["m/s", "mps"], 1.0),
];

/// The size of a unit such as `miles` or `0.01 hour`.
pub fn size_of(kind: Kind, text: &str) -> Result<f64> {
    let text = text.trim().to_lowercase();
    let (count, length) = fast_float2::parse_partial::<f64, _>(&text).unwrap_or((1.0, 0));
    let name = text[length..].trim();
    let is_it = |names: &[&str]| {
        names.contains(&name)
            || name.strip_suffix('s').is_some_and(|one| one.len() > 1 && names.contains(&one))
    };
    kind.iter()
        .find(|unit| is_it(unit.0) && (1e-9..1e9).contains(&count))
        .map(|unit| count * unit.1)
        .ok_or_else(|| {
            let known: Vec<_> = kind.iter().map(|unit| unit.0[0]).collect();
            error!("unknown unit {text:?}; use one of {}", known.join(", "))
        })
}

/// The inverse of [`size_of`].
pub fn name_of(kind: Kind, size: f64) -> String {
    kind.iter()
        .find(|unit| unit.1 == size)
        .map_or_else(|| format!("{size} {}", kind[0].0[0]), |unit| unit.0[0].into())
}

/// A network's units, as far as they are known.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Units {
    /// Seconds per unit of delay.
    pub seconds: Option<f64>,
    /// Metres per unit of length.
    pub metres: Option<f64>,
    /// The EPSG code of the coordinates.
    pub epsg: Option<u32>,
}

impl Units {
    /// These units, with `other` filling the gaps.
    pub fn or(self, other: Self) -> Self {
        Self {
            seconds: self.seconds.or(other.seconds),
            metres: self.metres.or(other.metres),
            epsg: self.epsg.or(other.epsg),
        }
    }

    /// From the units' names.
    pub fn named(time: Option<&str>, length: Option<&str>, epsg: Option<u32>) -> Result<Self> {
        let size = |kind, name: Option<&str>| name.map(|name| size_of(kind, name)).transpose();
        Ok(Self { seconds: size(TIME, time)?, metres: size(LENGTH, length)?, epsg })
    }

    /// The names of the units of time and of length.
    pub fn names(self) -> [Option<String>; 2] {
        [
            self.seconds.map(|size| name_of(TIME, size)),
            self.metres.map(|size| name_of(LENGTH, size)),
        ]
    }

    /// The unit of delay, if it is known.
    pub fn time(self) -> Option<TimeUnit> {
        self.seconds.map(Seconds).map(TimeUnit)
    }

    /// Whether coordinates are longitude and latitude.
    pub fn is_geographic(self) -> bool {
        self.epsg.is_some_and(crs::is_geographic)
    }
}

/// A unit's name for more than one.
pub(crate) fn plural(name: &str) -> String {
    match name {
        "foot" => "feet".into(),
        "km" => "kilometres".into(),
        name => format!("{name}s"),
    }
}
