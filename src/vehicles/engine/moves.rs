//! How a vehicle goes from its origin, or from one link, onto the next.

use prefetch_index::prefetch_index;

use super::adjoint::Gate;
use super::spaces::Space;
use super::state::{Engine, Event, Inflow, NONE, later};
use super::trip::{ARRIVED, Trip};
use crate::model::delay::DelayFunction;
use crate::vehicles::fleet::{END, Vehicle};
use crate::vehicles::roadways::{INSTANT, Roadways};

impl<const RECORDS: bool> Engine<'_, RECORDS> {
    /// Puts a vehicle's departure on the agenda.
    pub fn add_trip(&mut self, &Vehicle { depart_s, route, size, .. }: &Vehicle) {
        let (steps, cells) = (self.fleet.steps_of(route), &mut self.loading.entry_times);
        let (trip, cursor) = (self.trips.len() as u32, cells.len() as u32);
        cells.extend(steps[1..].iter().map(|&link| f64::from_bits(link.into())));
        self.first_cells.push(cursor);
        let next = if steps[0] == END { ARRIVED } else { steps[0] };
        self.trips.push(Trip { ready: depart_s, behind: NONE, next, cursor, size });
        if let Some(link) = self.links.get(next as usize) {
            let queue = self.queues.start(next);
            self.agenda.schedule(depart_s, link.tail, Event::Joins { queue, trip, next, cursor });
        }
    }

    /// A vehicle joins the back of a queue.
    #[inline(always)]
    pub fn join(&mut self, queue: u32, trip: u32, next: u32, now: f64) {
        let turn = &mut self.turns[queue as usize];
        let ahead = std::mem::replace(&mut turn.last, trip);
        if turn.first != NONE {
            self.trips[ahead as usize].behind = trip;
            return;
        }
        turn.first = trip;
        self.come_first(queue, trip, next, now);
    }

    /// A vehicle is at the front of its queue, and leaves at once if it can.
    #[inline(always)]
    pub fn come_first(&mut self, queue: u32, trip: u32, next: u32, now: f64) {
        if self.turns[queue as usize].is_controlled && self.waits_for_green(queue, now) {
            return;
        }
        let time = self.claim_exit(queue, trip, now);
        if time <= now + INSTANT {
            self.try_to_leave(queue, next, now);
        } else {
            self.leave_later(queue, next, time, now);
        }
    }

    /// The first vehicle in a queue takes the link's next exit slot. Returns when it may leave.
    ///
    /// It takes the slot before the next link admits it. So the turns share the exit capacity, and
    /// yet a bottleneck never stands idle because another turn has just used that capacity.
    #[inline(always)]
    fn claim_exit(&mut self, queue: u32, trip: u32, now: f64) -> f64 {
        let turn = &self.turns[queue as usize];
        let (mut slot, trip_now) = (now, &self.trips[trip as usize]);
        if !turn.is_origin {
            let link = &mut self.links[turn.link as usize];
            slot = later(now, link.next_slot);
            link.next_slot = slot + link.exit_headway() * f64::from(trip_now.size);
        }
        if RECORDS {
            let link = (!turn.is_origin).then_some(turn.link);
            let headway = link.map_or(0.0, |link| self.links[link as usize].exit_headway());
            let times = [trip_now.ready, now, slot, turn.next_exit];
            self.tape.claim_exit(queue, trip, link, headway, times);
        }
        later(slot, turn.next_exit)
    }

    #[inline(always)]
    fn leave_later(&mut self, queue: u32, next: u32, time: f64, now: f64) {
        // If the gate stays shut until then, the vehicle can wait there now, which saves an event.
        if self.links.get(next as usize).is_some_and(|link| time <= link.next_entry)
            && !self.turns[queue as usize].is_controlled
        {
            self.wait_at_gate(queue, next, now);
        } else {
            let turn = &self.turns[queue as usize];
            self.agenda.schedule(time, turn.site, Event::MayLeave { queue, next });
        }
    }

    #[inline(always)]
    pub fn try_to_leave(&mut self, queue: u32, next: u32, now: f64) {
        if self.turns[queue as usize].is_controlled {
            let is_stopped = self.is_at_red(queue, now) && self.waits_for_green(queue, now);
            if is_stopped
                || (self.turns[queue as usize].gives_way && self.waits_for_gap(queue, next, now))
            {
                return;
            }
        }
        if next != END {
            if self.links[next as usize].first_waiter != NONE || self.opening(next) > now + INSTANT
            {
                return self.wait_at_gate(queue, next, now);
            }
            self.links[next as usize].yields_to = NONE;
        }
        self.move_first(queue, now);
    }

    /// The first vehicle in a queue leaves it, and enters its next link or arrives.
    #[inline(always)]
    pub fn move_first(&mut self, queue: u32, now: f64) {
        let turn = self.turns[queue as usize];
        let (id, trip) = (turn.first, self.trips[turn.first as usize]);
        if RECORDS {
            self.record_move(queue, now);
        }
        if turn.is_major {
            self.pass_on_major_road(queue, now);
        }
        self.turns[queue as usize].first = trip.behind;
        if !turn.is_origin {
            let mut headways = f64::from(trip.size);
            if turn.is_controlled {
                let own = self.queues.turn(turn.link, trip.next);
                headways *= f64::from(self.turns[own as usize].headways);
            }
            let link = &mut self.links[turn.link as usize];
            self.turns[queue as usize].next_exit = now + link.exit_headway() * headways;
            if link.road.storage.is_finite() {
                let exit = if RECORDS { self.tape.last_move(id) } else { 0 };
                let space = Space { due: now + link.road.wave_time, size: trip.size, exit };
                link.spaces.release(&mut self.space_pool, space, self.window_start);
                if link.first_waiter != NONE && !link.is_opening_scheduled {
                    self.watch_gate(turn.link, now);
                }
            }
        }

        if trip.next == END {
            self.trips[id as usize] = Trip { ready: now, next: ARRIVED, ..trip };
        } else {
            self.enter(id, &trip, now);
        }

        if let Some(&Trip { next, cursor, behind, .. }) = self.trips.get(trip.behind as usize)
            && !(turn.is_controlled && self.waits_for_green(queue, now))
        {
            // After a long wait, these have left the cache.
            prefetch_index(&self.loading.entry_times, cursor as usize);
            prefetch_index(&self.trips, behind as usize);
            let time = self.claim_exit(queue, trip.behind, now);
            self.leave_later(queue, next, time, now);
        }
    }

    #[inline(always)]
    fn enter(&mut self, id: u32, trip: &Trip, now: f64) {
        let (index, size) = (trip.next, trip.size);
        let mut ready = if self.inflows.is_empty() {
            now + self.links[index as usize].road.free_time
        } else {
            self.enter_bpr(trip, now)
        };
        let link = &mut self.links[index as usize];
        link.spaces.take(&self.space_pool, size, now);
        (link.last_entry, link.next_entry) = (now, now + link.entry_headway * f64::from(size));

        let cell = &mut self.loading.entry_times[trip.cursor as usize];
        let next = std::mem::replace(cell, now).to_bits() as u32;
        let (turn, cursor) = (self.queues.turn(index, next), trip.cursor + 1);
        ready += self.rules.penalty_s(turn);
        self.trips[id as usize] = Trip { ready, behind: NONE, next, cursor, size };
        let queue = self.queues.queue(turn);
        self.agenda.schedule(ready, link.head, Event::Joins { queue, trip: id, next, cursor });
    }

    /// When a vehicle that enters a `bpr` link reaches its head, which it does in its turn.
    ///
    /// The recent inflow is a moving average. A link remembers for longer the more steeply its
    /// delay rises, since it would otherwise bunch its vehicles and magnify every ripple.
    fn enter_bpr(&mut self, &Trip { next: index, size, cursor, .. }: &Trip, now: f64) -> f64 {
        let (link, inflow) = (&self.links[index as usize], &mut self.inflows[index as usize]);
        let Roadways { delays, seconds, settings, .. } = self.roadways;
        let per_second = inflow.per_second * ((link.last_entry - now) / inflow.memory_s).exp();
        let flow_per_rate = settings.capacity_period_s / link.factor;
        let delay = delays[index as usize].at(per_second * flow_per_rate);
        let slope = delay.slope * flow_per_rate * seconds;
        let memory_s = settings.window_s.max(per_second * slope / 1.5);
        let ready = now + later(delay.value * seconds, link.road.free_time);
        let last_ready = later(ready, inflow.last_ready);
        *inflow =
            Inflow { per_second: per_second + f64::from(size) / memory_s, memory_s, last_ready };
        self.loading.ready_times[cursor as usize] = ready;
        if RECORDS {
            self.tape.enter_bpr(index, now, slope * f64::from(size));
        }
        last_ready
    }

    /// Tells the tape of a move that is about to be made.
    #[inline(always)]
    fn record_move(&mut self, queue: u32, now: f64) {
        let id = self.turns[queue as usize].first;
        let trip = &self.trips[id as usize];
        let gate = self.links.get(trip.next as usize).map(|link| Gate {
            link: trip.next,
            headway: link.entry_headway,
            last_entry: link.last_entry,
            next_entry: link.next_entry,
            room: link.spaces.next_room(&self.space_pool),
        });
        self.tape.record_move(queue, id, trip, gate, now);
    }
}
