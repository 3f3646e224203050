//! The usual measures of how well flows match counts.

use serde::{Deserialize, Serialize};

/// A count is matched well if its GEH is below this.
pub const GOOD_GEH: f64 = 5.0;

/// Geoffrey E. Havers's statistic, on the flows of one hour, given totals over some `hours`.
pub fn geh(flow: f64, count: f64, hours: f64) -> f64 {
    if flow == count { 0.0 } else { (2.0 * (flow - count).powi(2) / (flow + count) / hours).sqrt() }
}

/// How well some flows match their counts. Percentages are absent if nothing was counted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CountFit {
    /// How many counts there are.
    pub counts: usize,
    /// The root mean square error, as a percentage of the mean count.
    pub rmse_percent: Option<f64>,
    /// The fraction of the counts whose GEH is below 5.
    pub geh_below_5: f64,
    /// The counts added up.
    pub count_total: f64,
    /// The flows added up.
    pub flow_total: f64,
    /// By how much the second is above the first.
    pub bias_percent: Option<f64>,
    /// The squared correlation of flows and counts.
    pub r_squared: Option<f64>,
}

impl CountFit {
    /// From each count's flow, vehicles and hours.
    pub(crate) fn of(rows: impl Iterator<Item = [f64; 3]>) -> Self {
        let rows: Vec<_> = rows.collect();
        let mean = |term: &dyn Fn([f64; 3]) -> f64| {
            rows.iter().map(|&row| term(row)).sum::<f64>() / rows.len() as f64
        };
        let finite = |value: f64| value.is_finite().then_some(value);
        let means = [0, 1].map(|side| mean(&|row| row[side]));
        let covariance =
            |a: usize, b: usize| mean(&|row| (row[a] - means[a]) * (row[b] - means[b]));
        Self {
            counts: rows.len(),
            rmse_percent: finite(100.0 * mean(&|row| (row[0] - row[1]).powi(2)).sqrt() / means[1]),
            geh_below_5: mean(&|[flow, count, hours]| {
                f64::from(geh(flow, count, hours) < GOOD_GEH)
            }),
            count_total: rows.iter().map(|row| row[1]).sum(),
            flow_total: rows.iter().map(|row| row[0]).sum(),
            bias_percent: finite(100.0 * (means[0] / means[1] - 1.0)),
            r_squared: finite(covariance(0, 1).powi(2) / covariance(0, 0) / covariance(1, 1)),
        }
    }
}
