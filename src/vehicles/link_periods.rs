//! A value per link and period of entry, such as an externality or a toll.

use crate::model::network::LinkId;

/// Values that change over the day. Past the last period they are zero.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LinkPeriods {
    /// The length of a period.
    pub period_s: f64,
    /// How many periods each link has.
    pub periods: usize,
    /// Link after link.
    pub values: Vec<f64>,
}

impl LinkPeriods {
    /// Zero everywhere.
    pub fn zeros(links: usize, periods: usize, period_s: f64) -> Self {
        Self { period_s, periods, values: vec![0.0; links * periods] }
    }

    /// A link's value in each period.
    pub fn of(&self, link: LinkId) -> &[f64] {
        &self.values[link.index() * self.periods..][..self.periods]
    }

    /// The value for a vehicle that enters a link at a time.
    #[inline]
    pub fn at(&self, link: LinkId, time_s: f64) -> f64 {
        self.of(link).get((time_s / self.period_s) as usize).copied().unwrap_or(0.0)
    }

    /// `self = keep * self + weight * other`. Both must have periods of one length.
    pub fn blend(&mut self, keep: f64, weight: f64, other: &Self) {
        let periods = self.periods.max(other.periods);
        let links = self.values.len().max(other.values.len()) / periods.max(1);
        let value = |of: &Self, link, period| {
            if period < of.periods { of.values[link * of.periods + period] } else { 0.0 }
        };
        let cells = (0..links).flat_map(|link| (0..periods).map(move |period| (link, period)));
        let values = cells
            .map(|(link, period)| {
                keep * value(self, link, period) + weight * value(other, link, period)
            })
            .collect();
        *self = Self { period_s: other.period_s, periods, values };
    }
}
