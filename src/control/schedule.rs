//! Lists with an entry per day.

/// A day's entry in a list whose last entry holds for all later days.
pub fn on_day<T>(entries: &[T], day: usize) -> Option<&T> {
    entries.get(day - 1).or(entries.last())
}
