//! Takes a day's events in order, a window of time after another.
//!
//! Within a window, each of the [`Sites`](crate::vehicles::sites::Sites) is simulated on its own.
//! Incidents and gridlock concern several at once, so their windows are simulated in order of time.

use prefetch_index::prefetch_index;

use super::state::{Engine, Event};
use crate::math::floor;

impl<const RECORDS: bool> Engine<'_, RECORDS> {
    /// Returns the position in the fleet of each trip that set out.
    pub fn run_day(&mut self) -> Vec<u32> {
        let (end_s, mut changes) = (self.loading.end_s, Vec::new());
        for incident in &self.incidents {
            for time in [incident.from_s, incident.to_s].into_iter().filter(|&time| time <= end_s) {
                self.agenda.schedule(time, 0, Event::Incident(incident.link.index() as u32));
                changes.push(time);
            }
        }
        changes.sort_by(|a, b| b.total_cmp(a));
        let order = self.departure_order();
        let vehicles: Vec<_> = order.iter().map(|&id| self.fleet.vehicles[id as usize]).collect();
        let mut leaving = vehicles.iter().peekable();

        let mut is_gridlocked = false;
        loop {
            let departure = leaving.peek().map(|next| next.depart_s);
            let next = departure.into_iter().chain(self.agenda.next_window()).reduce(f64::min);
            let window = next.map(|time| self.agenda.window_of(time));
            let Some([start, end]) = window.filter(|window| window[0] <= end_s) else {
                return order;
            };
            while let Some(vehicle) = leaving.next_if(|next| next.depart_s < end) {
                self.add_trip(vehicle);
            }
            let mut is_in_step = is_gridlocked;
            while changes.pop_if(|time| *time < end).is_some() {
                is_in_step = true;
            }
            let forced = self.loading.forced;
            self.run_window([start, end], is_in_step);
            is_gridlocked = self.loading.forced > forced;
        }
    }

    /// The vehicles that leave before the day ends, window after window.
    fn departure_order(&self) -> Vec<u32> {
        let window_s = self.roadways.sites.window_s;
        let leaving = self.fleet.vehicles.iter().zip(0_u32..);
        let mut keys: Vec<_> = (leaving.filter(|(one, _)| one.depart_s <= self.loading.end_s))
            .map(|(one, id)| {
                floor(one.depart_s / window_s).min(i32::MAX.into()) << 32 | i64::from(id)
            })
            .collect();
        keys.sort_unstable();
        keys.into_iter().map(|key| key as u32).collect()
    }

    #[inline(always)]
    fn next_event(&mut self) -> Option<(f64, Event)> {
        self.agenda.pop(|event| {
            let (queue, trip, cursor) = match *event {
                Event::Joins { queue, trip, cursor, .. } => (queue, trip, cursor),
                _ => (0, 0, 0),
            };
            prefetch_index(&self.turns, queue as usize);
            prefetch_index(&self.trips, trip as usize);
            prefetch_index(&self.loading.entry_times, cursor as usize);
            if RECORDS {
                self.tape.prefetch(trip);
            }
        })
    }

    fn run_window(&mut self, [start, end]: [f64; 2], is_in_step: bool) {
        (self.window_start, self.stalled) = (start, (!is_in_step).then(Vec::new));
        self.agenda.open(start, !is_in_step);
        let end_s = self.loading.end_s;
        while let Some((now, event)) = self.next_event() {
            if now > end_s {
                continue;
            }
            match event {
                Event::Joins { queue, trip, next, .. } => self.join(queue, trip, next, now),
                Event::MayLeave { queue, next } => self.try_to_leave(queue, next, now),
                Event::Green(queue) => {
                    let first = self.turns[queue as usize].first;
                    self.come_first(queue, first, self.trips[first as usize].next, now)
                }
                Event::GateOpens(link) => self.serve(link, now),
                Event::Stalled(link) => self.resolve_gridlock(link, now),
                Event::Incident(link) => self.apply_incidents(link, now),
            }
        }
        for link in self.stalled.take().into_iter().flatten().filter(|_| end <= end_s) {
            self.resolve_gridlock(link, end);
        }
    }
}
