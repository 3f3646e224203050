//! Waiting at a link's inflow gate.
//!
//! A gate serves the turns that wait for it in proportion to their links' capacities, which is
//! Daganzo's (1995) merge. It does so by start-time fair queueing (Goyal, Vin and Cheng, 1996).

use super::state::{Engine, Event, NONE, later};
use crate::vehicles::roadways::{INSTANT, Roadway};

impl<const RECORDS: bool> Engine<'_, RECORDS> {
    /// When a link can next be entered; never, for now, if it is closed or no space is on its way.
    #[inline(always)]
    pub fn opening(&self, link: u32) -> f64 {
        let link = &self.links[link as usize];
        if link.factor == 0.0 {
            return f64::INFINITY;
        }
        later(link.spaces.next_room(&self.space_pool).0, link.next_entry)
    }

    /// When a full link that admits nobody counts as stalled. One that has just been in gridlock
    /// does not wait for that again.
    #[inline(always)]
    pub fn stall_time(&self, link: u32) -> f64 {
        let link = &self.links[link as usize];
        let patience = if link.yields_to == NONE { self.roadways.settings.stuck_s } else { 0.0 };
        later(link.next_entry, link.last_entry + patience)
    }

    /// The turn by which the first vehicle in a queue goes onto a link.
    #[inline(always)]
    fn turn_onto(&self, queue: u32, link: u32) -> usize {
        let from = &self.turns[queue as usize];
        (if from.is_origin { queue } else { self.queues.turn(from.link, link) }) as usize
    }

    #[inline]
    pub fn wait_at_gate(&mut self, queue: u32, link: u32, now: f64) {
        let finish_tag = self.turns[self.turn_onto(queue, link)].finish_tag;
        let (gate, waiter) = (&mut self.links[link as usize], &mut self.turns[queue as usize]);
        waiter.start_tag = later(finish_tag, gate.virtual_time);
        (waiter.waits_for, waiter.next_waiter) = (link, gate.first_waiter);
        gate.first_waiter = queue;
        self.watch_gate(link, now);
    }

    /// Makes sure that a gate with waiters will be looked at again.
    #[inline]
    pub fn watch_gate(&mut self, link: u32, now: f64) {
        let gate = &self.links[link as usize];
        if gate.first_waiter == NONE || gate.factor == 0.0 {
            return;
        }
        let (opening, stall) = (self.opening(link), later(self.stall_time(link), now));
        let gate = &mut self.links[link as usize];
        if !gate.is_opening_scheduled && opening.is_finite() {
            gate.is_opening_scheduled = true;
            self.agenda.schedule(later(opening, now), gate.tail, Event::GateOpens(link));
        }
        if !gate.is_stall_scheduled && opening > stall + INSTANT {
            gate.is_stall_scheduled = true;
            self.agenda.schedule(stall, gate.tail, Event::Stalled(link));
        }
    }

    /// The queues that wait at a gate, from the last to have come.
    #[inline(always)]
    fn waiters(&self, link: u32) -> impl Iterator<Item = u32> {
        let listed = |queue: u32| (queue != NONE).then_some(queue);
        let first = listed(self.links[link as usize].first_waiter);
        std::iter::successors(first, move |&queue| listed(self.turns[queue as usize].next_waiter))
    }

    pub fn serve(&mut self, link: u32, now: f64) {
        self.links[link as usize].is_opening_scheduled = false;
        let yields_to = self.links[link as usize].yields_to;
        let rank = |queue: u32| {
            let turn = &self.turns[queue as usize];
            (turn.is_origin || turn.link != yields_to, turn.start_tag)
        };
        let chosen = self.waiters(link).reduce(|a, b| if rank(a) < rank(b) { a } else { b });
        match chosen.filter(|_| self.opening(link) <= now + INSTANT) {
            // The light changed while it waited.
            Some(queue)
                if self.turns[queue as usize].is_controlled && self.is_at_red(queue, now) =>
            {
                self.stop_waiting(queue);
                self.waits_for_green(queue, now);
                self.watch_gate(link, now);
            }
            Some(queue) => self.admit(queue, now),
            None => self.watch_gate(link, now),
        }
    }

    #[inline(always)]
    fn stop_waiting(&mut self, queue: u32) {
        let waiter = self.turns[queue as usize];
        let link = waiter.waits_for;
        let before = self.waiters(link).take_while(|&other| other != queue).last();
        match before {
            Some(before) => self.turns[before as usize].next_waiter = waiter.next_waiter,
            None => self.links[link as usize].first_waiter = waiter.next_waiter,
        }
        self.turns[queue as usize].waits_for = NONE;
    }

    /// Moves the first vehicle of a waiting queue onto its next link.
    pub fn admit(&mut self, queue: u32, now: f64) {
        let waiter = self.turns[queue as usize];
        let link = waiter.waits_for;
        self.stop_waiting(queue);

        // An origin, a connector or a link without a capacity counts as wide as the link it feeds.
        let (from, fed) = (self.links[waiter.link as usize].road, self.links[link as usize].road);
        let is_road = !waiter.is_origin && from.free_time > 0.0 && from.exit_headway > 0.0;
        let headway =
            if is_road { from.exit_headway } else { later(from.exit_headway, fed.headway) };
        let share = headway * f64::from(self.trips[waiter.first as usize].size);
        let turn = self.turn_onto(queue, link);
        self.turns[turn].finish_tag = waiter.start_tag + share;
        self.links[link as usize].virtual_time = waiter.start_tag;

        self.move_first(queue, now);
        self.watch_gate(link, now);
    }

    /// Sets a link's capacity to what its incidents leave of it from now on.
    pub fn apply_incidents(&mut self, index: u32, now: f64) {
        let first =
            self.incidents.partition_point(|incident| incident.link.index() < index as usize);
        let factor: f64 = self.incidents[first..]
            .iter()
            .take_while(|incident| incident.link.index() == index as usize)
            .filter(|incident| (incident.from_s..incident.to_s).contains(&now))
            .map(|incident| incident.factor)
            .product();
        let link = &mut self.links[index as usize];
        // A cut is of the road's own capacity, not of the saturation flow that a signal feeds it at.
        let Roadway { headway, exit_headway, .. } = link.road;
        let headway = if factor < 1.0 { later(headway, exit_headway) } else { headway };
        let headway = headway / if factor > 0.0 { factor } else { 1.0 };
        if link.next_entry > now {
            link.next_entry = now + (link.next_entry - now) * headway / link.entry_headway;
        }
        // More capacity is more lanes, which hold more.
        if link.road.storage.is_finite() {
            link.spaces.room += link.road.storage * (factor.max(1.0) - link.factor.max(1.0));
        }
        (link.factor, link.entry_headway) = (factor, headway);
        (link.is_opening_scheduled, link.is_stall_scheduled) = (false, false);
        self.watch_gate(index, now);
    }
}
