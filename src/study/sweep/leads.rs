//! Compares a sweep's policies with each other, draw by draw.

use super::finished::Finished;
use crate::study::results::report_data::Lead;
use crate::study::results::statistics::paired;
use crate::study::results::summary::Interval;

/// The leader among the `rivals`, which are positions in `runs`, if two of them have a saving.
pub fn lead(
    runs: &[Finished],
    rivals: &[usize],
    setting: String,
    is_settled: bool,
) -> Option<Lead> {
    let score = |run: usize| runs[run].summary.control.as_ref();
    let keeps_to_share =
        |&run: &usize| score(run).is_some_and(|score| !Lead::ignores_share(score.policy));
    let fair: Vec<_> = rivals.iter().copied().filter(keeps_to_share).collect();
    let saving = |run: usize| {
        if is_settled { score(run)?.cost_saved_settled } else { score(run)?.cost_saved }
    };
    let mut ranked: Vec<_> = if fair.len() > 1 { &fair } else { rivals }
        .iter()
        .filter_map(|&run| Some((run, saving(run)?)))
        .collect();
    ranked.sort_by(|a, b| b.1.mean.total_cmp(&a.1.mean));
    let [(first, best), (second, next), ..] = ranked[..] else { return None };
    let column = if is_settled { "cost_saved_settled" } else { "cost_saved" };
    let margin = match runs[first].samples(column).zip(runs[second].samples(column)) {
        Some((own, other)) if own.len() > 1 => paired(&own, &other),
        _ => unpaired(best, next),
    };
    Some(Lead { setting, is_settled, first, second, margin })
}

/// Where the draws themselves are not kept, the two intervals' widths add. That is wide enough
/// however the draws are correlated.
fn unpaired(best: Interval, next: Interval) -> Interval {
    let end = |own: Option<f64>, other: Option<f64>| {
        own.or(other).map(|_| own.unwrap_or(best.mean) - other.unwrap_or(next.mean))
    };
    Interval {
        mean: best.mean - next.mean,
        low: end(best.low, next.high),
        high: end(best.high, next.low),
    }
}
