//! When a traveller wishes to travel, and what it costs them not to.

use super::roadways::EARLIEST_S;

/// A cost that grows in a straight line with being early, and with being late (Small, 1982).
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Schedule {
    /// The departure that would cost nothing on an empty network. Choices are shifts from it.
    pub base_s: f64,
    /// The departure without control.
    pub usual_s: f64,
    /// The wished arrival. Without one, it is the departure that is early or late, against the usual.
    pub arrive_s: Option<f64>,
    /// The cost of a second early, in seconds of travel.
    pub early: f32,
    /// The same for a second late.
    pub late: f32,
}

impl Schedule {
    /// That of a fixed departure, which costs so much per second to shift either way.
    pub fn fixed(depart_s: f64, shift_cost: f64) -> Self {
        let (early, late) = (shift_cost as f32, shift_cost as f32);
        Self { base_s: depart_s, usual_s: depart_s, arrive_s: None, early, late }
    }

    /// The same, with all its times moved so that it has this base.
    pub fn based_at(self, base_s: f64) -> Self {
        let moved = |time: f64| base_s + (time - self.base_s);
        Self { base_s, usual_s: moved(self.usual_s), arrive_s: self.arrive_s.map(moved), ..self }
    }

    /// How late a trip is. It is negative if the trip is early.
    #[inline(always)]
    pub fn lateness_s(&self, depart_s: f64, arrive_s: f64) -> f64 {
        self.arrive_s.map_or(depart_s - self.usual_s, |wished| arrive_s - wished)
    }

    /// A trip's schedule cost, in seconds of travel.
    #[inline(always)]
    pub fn cost_s(&self, depart_s: f64, arrive_s: f64) -> f64 {
        let lateness_s = self.lateness_s(depart_s, arrive_s);
        lateness_s.abs() * f64::from(if lateness_s > 0.0 { self.late } else { self.early })
    }

    /// By how much that cost grows if the trip arrives a second later.
    pub(crate) fn slope(&self, arrive_s: f64) -> f32 {
        self.arrive_s.map_or(0.0, |wished| if arrive_s < wished { -self.early } else { self.late })
    }

    /// The part of a bottleneck's users who arrive early, if they all have these costs.
    pub(crate) fn share_early(&self) -> f64 {
        f64::from(self.late) / f64::from(self.early + self.late).max(f64::MIN_POSITIVE)
    }

    /// The departures within a shift of the usual one, whose schedule cost can be under `most_s`.
    pub fn window(&self, max_shift_s: f64, most_s: f64) -> [f64; 2] {
        let [before, after] = [self.early, self.late].map(|cost| most_s.max(1.0) / f64::from(cost));
        let [earliest, latest] = self.shift_limits(max_shift_s);
        [self.base_s - before, self.base_s + after].map(|time| time.clamp(earliest, latest))
    }

    /// The earliest and the latest departure within a shift of the usual one.
    pub fn shift_limits(&self, max_shift_s: f64) -> [f64; 2] {
        let reach_s = max_shift_s.min(-EARLIEST_S);
        [self.usual_s - reach_s, self.usual_s + reach_s].map(|time| time.max(EARLIEST_S))
    }
}
