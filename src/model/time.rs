//! The two kinds of time: seconds on the clock, and the unit in which a network states its delays.

/// A time on the clock.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Seconds(pub f64);

/// A time, or a cost, in the network's own unit.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct NetworkTime(pub f64);

/// A network's unit of time, which converts between the two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TimeUnit(pub Seconds);

impl TimeUnit {
    /// A network's time on the clock.
    pub fn seconds(self, time: NetworkTime) -> Seconds {
        Seconds(time.0 * self.0.0)
    }

    /// A time on the clock in the network's unit.
    pub fn network_time(self, time: Seconds) -> NetworkTime {
        NetworkTime(time.0 / self.0.0)
    }
}

impl Seconds {
    /// The same time in hours.
    pub fn hours(self) -> f64 {
        self.0 / 3600.0
    }
}
