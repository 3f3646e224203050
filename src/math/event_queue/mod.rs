//! Things that are to happen, in the order of their times and then of their scheduling.

mod calendar;
mod short;

use std::cmp::Ordering;
use std::collections::BinaryHeap;

pub use calendar::Calendar;

/// A queue of future happenings. Ties in time are broken by who came first, so that a simulation
/// never depends on chance or on the queue's inner workings.
#[derive(Debug, Clone)]
pub struct EventQueue<T> {
    entries: BinaryHeap<Entry<T>>,
    scheduled: u64,
}

/// The greatest is the next to happen.
#[derive(Debug, Clone, Copy)]
struct Entry<T> {
    /// The bits of the time, made to sort as it does, and then the sequence number.
    key: i128,
    item: T,
}

impl<T> EventQueue<T> {
    /// An empty agenda.
    pub fn new() -> Self {
        Self { entries: BinaryHeap::new(), scheduled: 0 }
    }

    /// Adds something at a time.
    #[inline]
    pub fn schedule(&mut self, time: f64, item: T) {
        let entry = self.entry(time, item);
        self.entries.push(entry);
    }

    #[inline(always)]
    fn entry(&mut self, time: f64, item: T) -> Entry<T> {
        self.scheduled += 1;
        // Adding zero makes a negative zero positive.
        let bits = sortable((time + 0.0).to_bits() as i64);
        Entry { key: i128::from(bits) << 64 | i128::from(self.scheduled), item }
    }

    /// When the next thing happens.
    #[inline]
    pub fn next_time(&self) -> Option<f64> {
        self.entries.peek().map(Entry::time)
    }

    /// Takes the next thing, unless it is later than `time`.
    #[inline]
    pub fn pop_until(&mut self, time: f64) -> Option<(f64, T)> {
        self.next_time().filter(|&next| next <= time).and_then(|_| self.pop())
    }

    /// Takes the next thing, with its time.
    #[inline]
    pub fn pop(&mut self) -> Option<(f64, T)> {
        self.entries.pop().map(|entry| (entry.time(), entry.item))
    }
}

impl<T> Default for EventQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Entry<T> {
    fn time(&self) -> f64 {
        f64::from_bits(sortable((self.key >> 64) as i64) as u64)
    }
}

/// Reverses the order of negative numbers' bits, as `f64::total_cmp` does. It is its own inverse.
#[inline(always)]
fn sortable(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<T> Eq for Entry<T> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_keep_their_order() {
        let mut agenda = EventQueue::new();
        [(2.0, 'c'), (0.5, 'a'), (2.0, 'd'), (0.5, 'b'), (10.0, 'e')]
            .into_iter()
            .for_each(|(time, item)| agenda.schedule(time, item));
        assert_eq!(
            std::iter::from_fn(|| agenda.pop()).map(|(_, item)| item).collect::<String>(),
            "abcde"
        );
    }
}
