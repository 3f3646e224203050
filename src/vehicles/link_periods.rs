//! A value per link and period of entry, such as an externality or a toll.

use crate::math::vector::add_scaled;
use crate::model::network::LinkId;

/// Values that change over the day. Outside their periods they are zero.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LinkPeriods {
    /// When the first period begins, which is a whole number of periods from 0.
    pub start_s: f64,
    /// The length of a period.
    pub period_s: f64,
    /// How many periods each link has.
    pub periods: usize,
    /// Link after link.
    pub values: Vec<f64>,
}

impl LinkPeriods {
    /// Zero everywhere, in the periods from one time to another.
    pub fn covering(links: usize, [from_s, to_s]: [f64; 2], period_s: f64) -> Self {
        let start_s = period_start(from_s, period_s);
        let periods = 1 + ((to_s - start_s) / period_s) as usize;
        Self { start_s, period_s, periods, values: vec![0.0; links * periods] }
    }

    /// A link's value in each period.
    pub fn of(&self, link: LinkId) -> &[f64] {
        &self.values[link.index() * self.periods..][..self.periods]
    }

    /// Where the value for a link and a time of entry lies among all the values.
    #[inline]
    pub fn cell(&self, link: LinkId, time_s: f64) -> Option<usize> {
        let period = (time_s - self.start_s) / self.period_s;
        (0.0..self.periods as f64)
            .contains(&period)
            .then(|| link.index() * self.periods + period as usize)
    }

    /// The value for a vehicle that enters a link at a time.
    #[inline]
    pub fn at(&self, link: LinkId, time_s: f64) -> f64 {
        self.cell(link, time_s).map_or(0.0, |cell| self.values[cell])
    }

    /// `self = keep * self + weight * other`. Both must have periods of one length.
    pub fn blend(&mut self, keep: f64, weight: f64, other: &Self) {
        let middle_of_last = |of: &Self| of.start_s + (of.periods as f64 - 0.5) * of.period_s;
        let span =
            [self.start_s.min(other.start_s), middle_of_last(self).max(middle_of_last(other))];
        let links = other.values.len() / other.periods.max(1);
        let mut blended = Self::covering(links, span, other.period_s);
        for (part, share) in [(&*self, keep), (other, weight)] {
            let first = ((part.start_s - blended.start_s) / blended.period_s).round() as usize;
            let rows = blended.values.chunks_mut(blended.periods);
            for (sums, values) in rows.zip(part.values.chunks(part.periods.max(1))) {
                add_scaled(&mut sums[first..][..values.len()], share, values);
            }
        }
        *self = blended;
    }
}

/// When the period begins that a time lies in.
pub(super) fn period_start(time_s: f64, period_s: f64) -> f64 {
    (time_s / period_s).floor() * period_s
}
