//! An event queue that is quick while it is short, as that of one junction mostly is.

use super::EventQueue;

/// Up to so many events, a sorted list is quicker than a heap.
const FEW: usize = 32;

/// Its order is that of an [`EventQueue`].
pub struct ShortQueue<T> {
    /// With their times, the next last. New events go here only while `many` is empty, so these
    /// were scheduled before all of those, and win any tie with them.
    few: Vec<(f64, T)>,
    many: EventQueue<T>,
}

impl<T: Copy> ShortQueue<T> {
    pub fn new() -> Self {
        Self { few: Vec::new(), many: EventQueue::new() }
    }

    #[inline(always)]
    pub fn schedule(&mut self, time: f64, item: T) {
        let mut at = self.few.len();
        if at >= FEW || self.many.next_time().is_some() {
            return self.overflow(time, item);
        }
        self.few.push((time, item));
        while at > 0 && self.few[at - 1].0 <= time {
            (self.few[at], self.few[at - 1]) = (self.few[at - 1], (time, item));
            at -= 1;
        }
    }

    #[inline(always)]
    pub fn next_time(&mut self) -> Option<f64> {
        if self.many.next_time().is_some() {
            self.bring_forward();
        }
        self.few.last().map(|next| next.0)
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<(f64, T)> {
        self.next_time();
        self.few.pop()
    }

    #[cold]
    fn overflow(&mut self, time: f64, item: T) {
        self.many.schedule(time, item);
    }

    /// Moves the heap's next event to the list, if it comes before all that are there.
    #[cold]
    fn bring_forward(&mut self) {
        let before = self.few.last().map_or(f64::INFINITY, |next| next.0.next_down());
        self.few.extend(self.many.pop_until(before));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_the_order_of_an_event_queue_when_it_overflows() {
        let (mut short, mut plain) = (ShortQueue::new(), EventQueue::new());
        for item in 0..2000_u32 {
            let time = f64::from(item * 7919 % 13);
            short.schedule(time, item);
            plain.schedule(time, item);
            // It grows well past the list and empties again, ten times.
            for _ in 0..if item % 200 < 120 { item % 2 } else { 2 } {
                assert_eq!(short.pop(), plain.pop());
            }
        }
    }
}
