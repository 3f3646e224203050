//! Periods of departure. The static model has one, and vehicles have several.

use super::time::Seconds;

/// A pair's position in a demand that is not split by period.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PairId(pub u32);

/// A period of departure, counted from 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeriodId(pub u32);

/// The trips of one pair that leave in one period. They choose among the same routes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OdPeriod {
    /// Their origin and destination.
    pub pair: PairId,
    /// When they leave.
    pub period: PeriodId,
}

/// Equal periods, from the start of the day.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Periods {
    /// How many there are.
    pub count: usize,
    /// How long each is.
    pub length: Seconds,
}

impl PairId {
    /// Its place in a list with a value per pair.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl PeriodId {
    /// Its place in a list with a value per period.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Periods {
    /// The time that lies a fraction of the way through a period.
    pub fn time_in(self, period: PeriodId, fraction: f64) -> Seconds {
        Seconds((f64::from(period.0) + fraction) * self.length.0)
    }
}
