//! Summaries of replications.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::summary::Interval;
use crate::io::table::Table;
use crate::math::vector::mean;

/// Gives means their 95% confidence intervals, for samples of one size.
pub struct Confidence {
    quantile: Option<f64>,
}

impl Confidence {
    pub fn new(sample_size: usize) -> Self {
        Self {
            quantile: StudentsT::new(0.0, 1.0, sample_size as f64 - 1.0)
                .ok()
                .map(|law| law.inverse_cdf(0.975)),
        }
    }

    /// Half the width of the interval, given the sum of the squared deviations from the mean.
    pub fn reach(&self, squares: f64, count: f64) -> Option<f64> {
        self.quantile.map(|quantile| quantile * (squares / (count - 1.0) / count).sqrt())
    }

    pub fn interval(&self, values: &[f64]) -> Interval {
        let (mean, count) = (mean(values), values.len() as f64);
        let reach = self.reach(values.iter().map(|value| (value - mean).powi(2)).sum(), count);
        Interval {
            mean,
            low: reach.map(|reach| mean - reach),
            high: reach.map(|reach| mean + reach),
        }
    }
}

/// Adds three columns: the means, and their intervals' two ends.
pub fn with_intervals(
    table: Table,
    [mean, low, high]: [String; 3],
    intervals: &[Option<Interval>],
) -> Table {
    table
        .numbers(&mean, intervals.iter().map(|interval| Some((*interval)?.mean)))
        .numbers(&low, intervals.iter().map(|interval| (*interval)?.low))
        .numbers(&high, intervals.iter().map(|interval| (*interval)?.high))
}

/// The mean of the differences between paired samples.
pub fn paired(values: &[f64], baseline: &[f64]) -> Interval {
    let differences: Vec<_> = values.iter().zip(baseline).map(|(a, b)| a - b).collect();
    Confidence::new(differences.len()).interval(&differences)
}

/// The slope of a daily series on log-log axes, over the last nine tenths of its days. Each factor
/// of time counts alike, however many of its days were measured.
pub fn log_log_slope(series: &[f64]) -> Option<f64> {
    let late = (1..)
        .zip(series)
        .skip(series.len() / 10)
        .filter(|(_, value)| **value > 0.0 && value.is_finite());
    let points: Vec<_> = late.map(|(day, value)| (f64::from(day).ln(), value.ln())).collect();
    let spans: Vec<_> = (0..points.len())
        .map(|at| points[(at + 1).min(points.len() - 1)].0 - points[at.saturating_sub(1)].0)
        .collect();
    let weighted = |term: &dyn Fn(&(f64, f64)) -> f64| {
        points.iter().zip(&spans).map(|(point, span)| span * term(point)).sum::<f64>()
    };
    let centre = weighted(&|point| point.0) / weighted(&|_| 1.0);
    (points.len() >= 3).then(|| {
        weighted(&|point| (point.0 - centre) * point.1)
            / weighted(&|point| (point.0 - centre).powi(2))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_uses_students_t() {
        // With 4 degrees of freedom the 97.5% point is 2.776445; the standard error here is √0.5.
        let interval = Confidence::new(5).interval(&[1.0, 2.0, 3.0, 4.0, 5.0]);
        assert!((interval.high.unwrap() - (3.0 + 2.776445 * 0.5_f64.sqrt())).abs() < 1e-5);
        assert_eq!(Confidence::new(1).interval(&[7.0]).low, None);
    }

    #[test]
    fn a_power_law_has_its_exponent_as_slope() {
        let series: Vec<_> = (1..=500).map(|day| 3.0 * f64::from(day).powf(-0.7)).collect();
        assert!((log_log_slope(&series).unwrap() + 0.7).abs() < 1e-12);
    }
}
