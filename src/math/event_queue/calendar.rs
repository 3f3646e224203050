//! An agenda for a clock in seconds, over sites that cannot affect each other within a window of time.
//!
//! This is conservative simulation with a fixed lookahead (Lubachevsky, 1989). Each window's events
//! are sorted in bulk, and taken site after site, which is far quicker than one heap for them all.

use super::EventQueue;
use super::short::ShortQueue;
use crate::math::floor;

/// How many windows ahead have a list of their own.
const WINDOWS: usize = 1024;
/// Counting the events of every site pays only if there are at most this many sites to an event.
const SITES_PER_EVENT: usize = 16;
/// How many events before its turn an event's memory is fetched.
const FETCHED_AHEAD: usize = 8;

#[derive(Clone, Copy)]
struct Listed<T> {
    time: f64,
    site: u32,
    item: T,
}

/// Each site's events come in the order of an [`EventQueue`]. What is scheduled within the open
/// window belongs to the site whose event is being handled.
pub struct Calendar<T> {
    sites: usize,
    /// The length of a window, which is a power of two so that its ends are exact, and its inverse.
    window_s: f64,
    per_second: f64,
    /// The open window, counted from time zero, and its end.
    open: i64,
    end: f64,
    /// Its events by site and time, how many of those have been taken, and the site of the last.
    due: Vec<Listed<T>>,
    taken: usize,
    site: u32,
    /// Those that have been added to it since it was opened.
    added: ShortQueue<T>,
    /// The windows after it, in a ring, and the events beyond those.
    ahead: Box<[Vec<Listed<T>>; WINDOWS]>,
    listed: usize,
    distant: EventQueue<(u32, T)>,
    /// Memory that is used again.
    spare: Vec<Vec<Listed<T>>>,
    counts: Vec<u32>,
}

impl<T: Copy> Calendar<T> {
    /// `window_s` must be a power of two.
    pub fn new(sites: usize, window_s: f64) -> Self {
        Self {
            sites,
            window_s,
            per_second: 1.0 / window_s,
            open: i64::MIN,
            end: f64::NEG_INFINITY,
            due: Vec::new(),
            taken: 0,
            site: 0,
            added: ShortQueue::new(),
            ahead: Box::new([const { Vec::new() }; WINDOWS]),
            listed: 0,
            distant: EventQueue::new(),
            spare: Vec::new(),
            counts: Vec::new(),
        }
    }

    /// The start and the end of the window that a time lies in.
    pub fn window_of(&self, time: f64) -> [f64; 2] {
        let start = (time * self.per_second).floor() * self.window_s;
        [start, start + self.window_s]
    }

    /// Adds an event.
    #[inline(always)]
    pub fn schedule(&mut self, time: f64, site: u32, item: T) {
        if time < self.end {
            return self.added.schedule(time, item);
        }
        let window = floor(time * self.per_second);
        if window > self.open + WINDOWS as i64 {
            return self.distant.schedule(time, (site, item));
        }
        let list = &mut self.ahead[window as usize % WINDOWS];
        if list.capacity() == 0 {
            *list = self.spare.pop().unwrap_or_default();
        }
        list.push(Listed { time, site, item });
        self.listed += 1;
    }

    /// A time in the next window that has events.
    pub fn next_window(&self) -> Option<f64> {
        let has_events = |window: &i64| !self.ahead[*window as usize % WINDOWS].is_empty();
        let listed = (self.open + 1..).take_while(|_| self.listed > 0).find(has_events);
        let start = listed.map(|window| window as f64 * self.window_s);
        start.into_iter().chain(self.distant.next_time()).reduce(f64::min)
    }

    /// Opens the window of a time, which may be no later than [`Self::next_window`]. Unless
    /// `by_site`, its events come in order of time alone, as if there were one site.
    pub fn open(&mut self, time: f64, by_site: bool) {
        let [start, end] = self.window_of(time);
        (self.open, self.end, self.taken) = ((start * self.per_second) as i64, end, 0);
        let mut events = std::mem::take(&mut self.ahead[self.open as usize % WINDOWS]);
        self.listed -= events.len();
        // These were scheduled first, which decides ties.
        let distant = std::iter::from_fn(|| self.distant.pop_until(end.next_down()));
        events.splice(..0, distant.map(|(time, (site, item))| Listed { time, site, item }));

        let (slots, counts) = (events.len(), &mut self.counts);
        let slots_per_second = slots as f64 * self.per_second;
        let slot = |event: &Listed<T>| ((event.time - start) * slots_per_second) as u32;
        counting_sort(&events, &mut self.due, (slots + 1, counts), slot);
        if !by_site {
            self.due.iter_mut().for_each(|event| event.site = 0);
        } else if self.sites > SITES_PER_EVENT * slots {
            self.due.sort_by_key(|event| event.site);
        } else {
            counting_sort(&self.due, &mut events, (self.sites, counts), |event| event.site);
            std::mem::swap(&mut self.due, &mut events);
        }
        // Only events that shared a slot can still be out of order.
        for event in 1..self.due.len() {
            let is_early = |at: usize, due: &[Listed<T>]| {
                (due[at].site == due[at - 1].site) & (due[at].time < due[at - 1].time)
            };
            let mut at = event;
            while at > 0 && is_early(at, &self.due) {
                self.due.swap(at, at - 1);
                at -= 1;
            }
        }
        events.clear();
        self.spare.push(events);
    }

    /// Takes the open window's next event, with its time. `prefetch` is shown events shortly before
    /// their turn, so that the memory which they need can be on its way.
    #[inline(always)]
    pub fn pop(&mut self, prefetch: impl Fn(&T)) -> Option<(f64, T)> {
        let Some(next) = self.due.get(self.taken) else { return self.added.pop() };
        if self.added.next_time().is_some_and(|time| (time < next.time) | (next.site != self.site))
        {
            return self.added.pop();
        }
        self.due.get(self.taken + FETCHED_AHEAD).inspect(|soon| prefetch(&soon.item));
        (self.taken, self.site) = (self.taken + 1, next.site);
        Some((next.time, next.item))
    }
}

/// A stable sort by keys that are below a limit. `counts` is only memory to work in.
#[inline(always)]
fn counting_sort<T: Copy>(
    items: &[T],
    sorted: &mut Vec<T>,
    (limit, counts): (usize, &mut Vec<u32>),
    key: impl Fn(&T) -> u32,
) {
    let Some(&filler) = items.first() else { return sorted.clear() };
    counts.clear();
    counts.resize(limit, 0);
    items.iter().for_each(|item| counts[key(item) as usize] += 1);
    let mut start = 0;
    counts.iter_mut().for_each(|count| start += std::mem::replace(count, start));
    sorted.resize(items.len(), filler);
    for item in items {
        let position = &mut counts[key(item) as usize];
        sorted[*position as usize] = *item;
        *position += 1;
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::Rng;

    use super::*;
    use crate::math::random::{Draws, Purpose};

    #[test]
    fn each_site_keeps_the_order_of_an_event_queue() {
        for sites in [1, 7, 500] {
            let mut random = Draws::default().stream(0, Purpose::Departures);
            let mut below = |count: u32| random.next_u32() % count;
            let (mut calendar, mut queues) =
                (Calendar::new(sites as usize, 2.0), vec![EventQueue::new(); sites as usize]);
            for item in 0..3000 {
                let (site, time) =
                    (below(sites), [0.25, 1.0, 99.0][item % 3] * (f64::from(below(40)) - 9.0));
                calendar.schedule(time, site, (site, item));
                queues[site as usize].schedule(time, item);
            }
            let mut taken = 0;
            while let Some(time) = calendar.next_window() {
                calendar.open(time, below(4) > 0);
                while let Some((now, (site, item))) = calendar.pop(|_| {}) {
                    assert_eq!(queues[site as usize].pop(), Some((now, item)));
                    taken += 1;
                    if item < 6000 {
                        let time = now + f64::from(below(8)) / 2.0;
                        calendar.schedule(time, site, (site, item + 3000));
                        queues[site as usize].schedule(time, item + 3000);
                    }
                }
            }
            assert_eq!(taken, 9000);
        }
    }
}
