//! Shortens long curves without changing their shape.
//!
//! Keeping every nth day can turn a quick cycle into a slow one. So, as in M4 aggregation (Jugel and
//! others, 2014), each stretch of days is replaced by its least and its most, in their own order.

use std::ops::Range;

/// This many rows at the start are kept as they are, which suits a logarithmic axis.
const WHOLE_START: usize = 400;
/// And this many at the end, which a reader can look at day by day.
const WHOLE_END: usize = 60;
/// About how many stretches the rest is cut into, once they have reached their full length.
const STRETCHES: usize = 300;
/// A stretch is at least this long, so that a short cycle fits whole into it.
const SHORTEST_STRETCH: usize = 12;

/// Cuts a curve's rows into stretches, of which those with one row are kept as they are.
pub fn stretches(rows: Range<usize>) -> Vec<Range<usize>> {
    let (mut stretches, mut start) = (Vec::new(), rows.start);
    while start < rows.end {
        let (passed, left) = (start - rows.start, (rows.end - start).saturating_sub(WHOLE_END));
        let length = (passed / 32).min(rows.len() / STRETCHES).max(SHORTEST_STRETCH);
        let length = match left {
            _ if passed < WHOLE_START || left < SHORTEST_STRETCH => 1,
            _ if left < 2 * length => left,
            _ => length,
        };
        stretches.push(start..start + length);
        start += length;
    }
    stretches
}

/// The rows that stand for a stretch: its first and its last.
pub fn end_rows(stretch: &Range<usize>) -> impl Iterator<Item = usize> + use<> {
    [stretch.start, stretch.end - 1].into_iter().take(stretch.len())
}

/// The values for those rows. A stretch's only value goes to the nearer one.
pub fn extremes(values: &[f64]) -> impl Iterator<Item = f64> + use<> {
    let known = || (0..values.len()).filter(|&row| !values[row].is_nan());
    let by_value = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
    let both = match known().min_by(by_value).zip(known().max_by(by_value)) {
        Some((least, most)) if least != most => [values[least.min(most)], values[least.max(most)]],
        Some((only, _)) if 2 * only < values.len() => [values[only], f64::NAN],
        Some((only, _)) => [f64::NAN, values[only]],
        None => [f64::NAN; 2],
    };
    both.into_iter().take(values.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thinned(values: &[f64]) -> Vec<(usize, f64)> {
        let points = |stretch: Range<usize>| end_rows(&stretch).zip(extremes(&values[stretch]));
        stretches(0..values.len()).into_iter().flat_map(points).collect()
    }

    #[test]
    fn a_cycle_keeps_its_full_swing_everywhere_and_a_trend_stays_on_its_line() {
        for (days, period) in [(2000, 4), (30_011, 3), (1_000_000, 7)] {
            let cycle: Vec<_> = (0..days).map(|day| (day % period) as f64).collect();
            for stretch in stretches(0..days).into_iter().filter(|stretch| stretch.len() > 1) {
                assert_eq!(extremes(&cycle[stretch]).sum::<f64>(), (period - 1) as f64);
            }
            let line = thinned(&(0..days).map(|day| day as f64).collect::<Vec<_>>());
            assert!(line.iter().all(|&(day, value)| day as f64 == value));
            assert!(line.len() < 1500 && line[line.len() - 1].0 == days - 1);
        }
    }
}
