//! An agenda for a clock in seconds, on which most things are scheduled a little ahead.
//!
//! Those are dropped into the slot for their time, and each slot is sorted when its turn comes,
//! which is far quicker than a heap. The order is exactly that of an [`EventQueue`].

use super::{Entry, EventQueue};

const SLOTS_PER_SECOND: f64 = 16.0;
const SLOT_COUNT: usize = 8192;
const NONE: u32 = u32::MAX;

pub struct Calendar<T> {
    /// What is too near or too far for a slot.
    others: EventQueue<T>,
    /// The latest slot to have been opened, counted from time zero.
    open: i64,
    /// What is left of it, with the next thing last.
    due: Vec<Entry<T>>,
    /// The slots after it, in a ring. Each is a chain through `cells`, as the unused cells are.
    slots: Box<[u32; SLOT_COUNT]>,
    cells: Vec<(Entry<T>, u32)>,
    unused: u32,
    slotted: usize,
}

impl<T: Copy> Calendar<T> {
    pub fn new() -> Self {
        Self {
            others: EventQueue::new(),
            open: 0,
            due: Vec::new(),
            slots: Box::new([NONE; SLOT_COUNT]),
            cells: Vec::new(),
            unused: NONE,
            slotted: 0,
        }
    }

    /// Adds something at a time of zero or more.
    #[inline(always)]
    pub fn schedule(&mut self, time: f64, item: T) {
        let slot = slot_of(time);
        if !(1..SLOT_COUNT as i64).contains(&(slot - self.open)) {
            return self.others.schedule(time, item);
        }
        let first = &mut self.slots[slot as usize % SLOT_COUNT];
        let filled = (self.others.entry(time, item), *first);
        if let Some(cell) = self.cells.get_mut(self.unused as usize) {
            *first = self.unused;
            self.unused = std::mem::replace(cell, filled).1;
        } else {
            *first = self.cells.len() as u32;
            self.cells.push(filled);
        }
        self.slotted += 1;
    }

    /// Takes the next thing, unless it is later than `time`.
    #[inline(always)]
    pub fn pop_until(&mut self, time: f64) -> Option<(f64, T)> {
        if self.due.is_empty() && self.slotted > 0 {
            self.open_next_slot();
        }
        if self.due.last() > self.others.entries.peek() {
            let next = self.due.pop_if(|next| next.time() <= time)?;
            return Some((next.time(), next.item));
        }
        let next = self.others.pop_until(time)?;
        self.open = self.open.max(slot_of(next.0));
        Some(next)
    }

    fn open_next_slot(&mut self) {
        let mut next = NONE;
        while next == NONE {
            self.open += 1;
            next = std::mem::replace(&mut self.slots[self.open as usize % SLOT_COUNT], NONE);
        }
        while let Some((entry, onward)) = self.cells.get_mut(next as usize) {
            self.due.push(*entry);
            (next, *onward, self.unused) = (*onward, self.unused, next);
        }
        self.slotted -= self.due.len();
        self.due.sort_unstable();
    }
}

#[inline(always)]
fn slot_of(time: f64) -> i64 {
    (time * SLOTS_PER_SECOND) as i64
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::Rng;

    use super::*;
    use crate::math::random::{Draws, Purpose};

    #[test]
    fn it_keeps_the_order_of_an_agenda() {
        let mut random = Draws::default().stream(0, Purpose::Departures);
        let mut below = |count: u32| f64::from(random.next_u32() % count);
        let (mut calendar, mut agenda, mut now) = (Calendar::new(), EventQueue::new(), 0.0);
        for item in 0..20_000 {
            let time = now + below(40) * [0.0, 1.0 / 64.0, 1.0, 32.0][item % 4];
            calendar.schedule(time, item);
            agenda.schedule(time, item);
            now += if item % 5000 == 0 { 1e4 } else { below(3) / 64.0 };
            while let Some(next) = agenda.pop_until(now) {
                assert_eq!(calendar.pop_until(now), Some(next));
            }
            assert_eq!(calendar.pop_until(now), None);
        }
    }
}
