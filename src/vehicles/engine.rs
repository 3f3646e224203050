//! Moves the vehicles, one event at a time.
//!
//! Only the first vehicle on a link has an event. When it is ready, it enters the next link if
//! that link's *gate* lets it: a headway after the last vehicle, and with a space at the tail. A
//! space reaches the tail a wave time after a vehicle leaves the head. Otherwise it waits, with
//! all behind it, and the gate serves its waiters in proportion to their own capacities.

use super::fleet::{END, Fleet};
use super::log::{Entry, Log};
use super::place::{Inflow, NOBODY, Place, later};
use super::roadways::{Incident, LinkModel, Roadway, Roadways};
use crate::math::event_queue::Calendar;
use crate::model::delay::DelayFunction;
use crate::support::error::Result;

/// Times this close are the same but for rounding.
const INSTANT: f64 = 1e-7;

/// What became of a day's vehicles.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NetworkLoading {
    /// Per vehicle, when it arrived; infinite if it was still under way at the end.
    pub arrivals: Vec<f64>,
    /// When the day ended for such vehicles.
    pub end_s: f64,
    /// The measures of the links.
    pub log: Log,
    /// How many times a vehicle was moved onto a full link to resolve gridlock.
    pub forced: u64,
    /// How many times a vehicle crossed a link.
    pub link_traversals: u64,
    /// Every time at which a link was entered, and per vehicle, where its own lie among them.
    entry_times: Vec<f64>,
    entry_spans: Vec<std::ops::Range<usize>>,
}

impl NetworkLoading {
    /// When a vehicle entered each link of its route, as far as it got.
    pub fn entries(&self, vehicle: usize) -> &[f64] {
        &self.entry_times[self.entry_spans[vehicle].clone()]
    }
}

#[derive(Debug, Clone, Copy)]
enum Happening {
    /// The first vehicle in a place can leave. Naming its target here spares a wait for memory.
    Ready { place: u32, target: u32 },
    /// A link's gate may be able to serve a waiter.
    Gate(u32),
    /// A ring of full links through this one has been locked for long enough.
    Unlock(u32),
    /// An incident on a link starts or ends.
    Change(u32),
}

#[derive(Debug, Clone, Copy)]
struct Passage {
    /// The next in its queue.
    behind: u32,
    /// The next link of its route that takes time, or the end mark.
    target: u32,
    /// Where the rest of its route begins among the fleet's steps; the end mark once it has arrived.
    rest: u32,
    entry: Entry,
    /// When it could leave its place, or when it arrived.
    ready: f64,
    /// Where its next time of entry is to be written.
    cursor: usize,
}

struct Engine<'a> {
    roadways: &'a Roadways,
    incidents: &'a [Incident],
    steps: &'a [u32],
    places: Vec<Place>,
    /// Per link, whether it is passed without a stop.
    is_instant: Vec<bool>,
    /// One per vehicle that has left, in that order, so those on the road lie close together.
    passages: Vec<Passage>,
    agenda: Calendar<Happening>,
    day: NetworkLoading,
}

/// Simulates one day.
pub fn drive(roadways: &Roadways, incidents: &[Incident], fleet: &Fleet) -> Result<NetworkLoading> {
    let mut order: Vec<_> = fleet
        .vehicles
        .iter()
        .zip(0..)
        .map(|(vehicle, id)| (vehicle.depart_s.abs().to_bits(), id, vehicle.route))
        .collect();
    order.sort_unstable();
    let end_s = roadways.end_after(order.last().map_or(0.0, |last| f64::from_bits(last.0)))?;
    let origins =
        roadways.links.iter().map(|&road| Roadway { free_time: 0.0, storage: i32::MAX, ..road });
    let mut engine = Engine {
        roadways,
        incidents,
        steps: &fleet.steps,
        places: roadways.links.iter().copied().chain(origins).map(Place::new).collect(),
        is_instant: roadways.links.iter().map(|road| road.free_time == 0.0).collect(),
        passages: Vec::with_capacity(order.len()),
        agenda: Calendar::new(),
        day: NetworkLoading {
            arrivals: vec![f64::INFINITY; order.len()],
            end_s,
            entry_spans: vec![0..0; order.len()],
            log: Log::new(roadways.links.len(), roadways.settings.period_s),
            ..NetworkLoading::default()
        },
    };
    for incident in incidents {
        engine.is_instant[incident.link.index()] = false;
        [incident.from_s, incident.to_s].into_iter().for_each(|time| {
            engine.agenda.schedule(time, Happening::Change(incident.link.index() as u32))
        });
    }
    let departures = order.iter().map(|&(bits, id, route)| (f64::from_bits(bits), id, route));
    for (time, id, route) in departures.take_while(|next| next.0 <= end_s) {
        engine.run_until(time);
        let cursor = engine.day.entry_times.len();
        engine.day.entry_spans[id as usize].start = cursor;
        engine.day.entry_times.resize(cursor + fleet.links(route).len(), 0.0);
        engine.depart(route, cursor, time);
    }
    engine.run_until(end_s);
    for (index, place) in engine.places.iter().enumerate() {
        let mut next = place.first;
        while let Some(passage) = engine.passages.get(next as usize) {
            engine.day.log.leave(index, passage.entry, passage.ready.min(end_s), end_s);
            next = passage.behind;
        }
        engine.day.log.add_busy_spell(index, place.busy_since, place.last_entry);
    }
    for (passage, &(_, vehicle, _)) in engine.passages.iter().zip(&order) {
        engine.day.entry_spans[vehicle as usize].end = passage.cursor;
        if passage.rest == END {
            engine.day.arrivals[vehicle as usize] = passage.ready;
        }
    }
    Ok(engine.day)
}

impl Engine<'_> {
    fn run_until(&mut self, time: f64) {
        while let Some((now, happening)) = self.agenda.pop_until(time) {
            match happening {
                Happening::Ready { place, target } => self.offer_first(place as usize, target, now),
                Happening::Gate(link) => self.serve(link as usize, now),
                Happening::Unlock(link) => self.unlock(link as usize, now),
                Happening::Change(link) => self.change(link as usize, now),
            }
        }
    }

    fn is_bpr(&self) -> bool {
        self.roadways.settings.link_model == LinkModel::Bpr
    }

    /// The first step of a route, from `rest` on, that is its end mark or a link that takes time.
    #[inline(always)]
    fn next_stop(&self, rest: u32) -> u32 {
        let mut step = rest as usize;
        while self.is_instant.get(self.steps[step] as usize) == Some(&true) {
            step += 1;
        }
        self.steps[step]
    }

    fn depart(&mut self, rest: u32, cursor: usize, now: f64) {
        let (target, passage) = (self.next_stop(rest), self.passages.len() as u32);
        self.passages.push(Passage {
            behind: NOBODY,
            target,
            rest,
            entry: Entry::default(),
            ready: now,
            cursor,
        });
        if target == END {
            return self.proceed(passage, now);
        }
        let origin = self.roadways.links.len() + target as usize;
        self.passages[passage as usize].entry = self.day.log.enter(origin, now);
        if self.join_queue(origin, passage) {
            self.offer_first(origin, target, now);
        }
    }

    /// Returns whether it is the first there.
    #[inline(always)]
    fn join_queue(&mut self, place: usize, passage: u32) -> bool {
        let place = &mut self.places[place];
        let is_first = place.first == NOBODY;
        if is_first {
            place.first = passage;
        } else {
            self.passages[place.last as usize].behind = passage;
        }
        place.last = passage;
        is_first
    }

    /// The first vehicle in a place goes on, or starts to wait.
    #[inline(always)]
    fn offer_first(&mut self, from: usize, target: u32, now: f64) {
        let is_free = |gate: &Place| gate.waiters.is_empty() && gate.opens_at() <= now + INSTANT;
        if target == END || is_free(&self.places[target as usize]) {
            return self.release_first(from, now);
        }
        self.places[from].waits_for = Some(target);
        let gate = &mut self.places[target as usize];
        let own_turn =
            gate.next_turns.iter().find(|turn| turn.0 == from as u32).map_or(0.0, |turn| turn.1);
        gate.waiters.push((from as u32, own_turn.max(gate.turn)));
        self.watch_gate(target as usize, now);
    }

    /// Makes sure that a gate with waiters will be looked at again.
    #[inline]
    fn watch_gate(&mut self, link: usize, now: f64) {
        let gate = &mut self.places[link];
        if gate.waiters.is_empty() || gate.is_gate_scheduled {
            return;
        }
        let opening = gate.opens_at();
        if opening.is_finite() {
            gate.is_gate_scheduled = true;
            self.agenda.schedule(opening.max(now), Happening::Gate(link as u32));
        } else if self.ring_through(link).is_some() {
            self.agenda
                .schedule(now + self.roadways.settings.stuck_s, Happening::Unlock(link as u32));
        }
    }

    fn serve(&mut self, link: usize, now: f64) {
        let gate = &mut self.places[link];
        gate.is_gate_scheduled = false;
        let earliest = (0..gate.waiters.len())
            .min_by(|&a, &b| gate.waiters[a].1.total_cmp(&gate.waiters[b].1));
        match earliest.filter(|_| gate.opens_at() <= now + INSTANT) {
            Some(waiter) => self.admit(link, waiter, now),
            None => self.watch_gate(link, now),
        }
    }

    fn admit(&mut self, link: usize, waiter: usize, now: f64) {
        let (from, turn) = self.places[link].waiters.remove(waiter);
        let source = &mut self.places[from as usize];
        source.waits_for = None;
        // A place with no capacity of its own counts as wide as the link that it feeds.
        let own_headway = Some(source.road.headway).filter(|&headway| headway > 0.0);
        let gate = &mut self.places[link];
        gate.turn = turn;
        let next_turn = (from, turn + own_headway.unwrap_or(gate.road.headway));
        match gate.next_turns.iter_mut().find(|next| next.0 == from) {
            Some(next) => *next = next_turn,
            None => gate.next_turns.push(next_turn),
        }
        self.release_first(from as usize, now);
        self.watch_gate(link, now);
    }

    /// If each of a ring of full links waits for the next, the one that waits for `link`.
    fn ring_through(&self, link: usize) -> Option<u32> {
        let next = |&place: &usize| {
            self.places[place]
                .waits_for
                .filter(|_| self.places[place].is_full())
                .map(|next| next as usize)
        };
        // Brent's way to notice a ring further on, which is not this link's to resolve.
        let (mut here, mut marked) = (link, link);
        for count in 1_usize.. {
            let onward = next(&here).filter(|&onward| onward == link || onward != marked)?;
            if onward == link {
                break;
            }
            here = onward;
            marked = if count.is_power_of_two() { here } else { marked };
        }
        Some(here as u32)
    }

    fn unlock(&mut self, link: usize, now: f64) {
        let Some(from) = self.ring_through(link) else { return };
        let earliest = self.places[link].last_entry + self.places[link].road.headway;
        if earliest > now {
            return self.agenda.schedule(earliest, Happening::Unlock(link as u32));
        }
        if let Some(waiter) = self.places[link].waiters.iter().position(|waiter| waiter.0 == from) {
            self.day.forced += 1;
            self.admit(link, waiter, now);
        }
    }

    fn change(&mut self, link: usize, now: f64) {
        let holding = self.incidents.iter().filter(|incident| {
            incident.link.index() == link && (incident.from_s..incident.to_s).contains(&now)
        });
        let place = &mut self.places[link];
        place.factor = holding.map(|incident| incident.factor).product();
        // Vehicles that are on a link when it closes drive off as usual.
        place.road.headway =
            self.roadways.links[link].headway / if place.factor > 0.0 { place.factor } else { 1.0 };
        place.is_gate_scheduled = false;
        self.watch_gate(link, now);
    }

    /// The first vehicle in a place leaves it, which must be possible.
    #[inline(always)]
    fn release_first(&mut self, from: usize, now: f64) {
        let (is_link, is_bpr) = (from < self.roadways.links.len(), self.is_bpr());
        let place = &mut self.places[from];
        let (leaving, passage) = (place.first, self.passages[place.first as usize]);
        (place.first, place.last_exit) = (passage.behind, now);
        if let Some(next) = self.passages.get(passage.behind as usize) {
            let earliest = now + if is_link { place.road.headway } else { 0.0 };
            self.agenda.schedule(
                later(next.ready, earliest),
                Happening::Ready { place: from as u32, target: next.target },
            );
        }
        self.day.log.leave(from, passage.entry, passage.ready, now);
        self.day.link_traversals += u64::from(is_link);
        if is_link && !is_bpr {
            place.spaces_due.push_back(now + place.road.wave_time);
            if !place.waiters.is_empty() {
                self.watch_gate(from, now);
            }
        }
        self.proceed(leaving, now);
    }

    /// A vehicle that is in no place passes any instant links, and enters the next or arrives.
    #[inline(always)]
    fn proceed(&mut self, passage: u32, now: f64) {
        let Passage { mut rest, target, mut cursor, .. } = self.passages[passage as usize];
        while self.steps[rest as usize] != target {
            self.day.log.enter(self.steps[rest as usize] as usize, now);
            self.day.link_traversals += 1;
            self.day.entry_times[cursor] = now;
            (rest, cursor) = (rest + 1, cursor + 1);
        }
        if target == END {
            let arrived = &mut self.passages[passage as usize];
            (arrived.rest, arrived.ready, arrived.cursor) = (END, now, cursor);
            return;
        }
        let link = target as usize;
        self.day.entry_times[cursor] = now;
        let entry = self.day.log.enter(link, now);
        let ready = now
            + if self.is_bpr() {
                self.delay_at_inflow(link, now)
            } else {
                self.take_space(link, now)
            };
        let (rest, target) = (rest + 1, self.next_stop(rest + 1));
        self.passages[passage as usize] =
            Passage { behind: NOBODY, target, rest, entry, ready, cursor: cursor + 1 };
        if self.join_queue(link, passage) {
            let place = &self.places[link];
            self.agenda.schedule(
                later(ready, place.last_exit + place.road.headway),
                Happening::Ready { place: link as u32, target },
            );
        }
    }

    /// Returns the link's free time.
    #[inline(always)]
    fn take_space(&mut self, link: usize, now: f64) -> f64 {
        let place = &mut self.places[link];
        if place.spaces <= 0 || place.spaces_due.len() == place.spaces_due.capacity() {
            while place.spaces_due.pop_front_if(|due| *due <= now + INSTANT).is_some() {
                place.spaces += 1;
            }
        }
        place.spaces -= 1;
        if now > place.last_entry + place.road.headway + INSTANT {
            self.day.log.add_busy_spell(link, place.busy_since, place.last_entry);
            place.busy_since = now;
        }
        place.last_entry = now;
        place.road.free_time
    }

    /// The recent inflow is a moving average. A link remembers for longer the more steeply its
    /// delay rises, since it would otherwise bunch its vehicles and magnify every ripple.
    fn delay_at_inflow(&mut self, link: usize, now: f64) -> f64 {
        let (place, Roadways { delays, seconds, settings, .. }) =
            (&mut self.places[link], self.roadways);
        let Inflow { per_second, memory_s, at } = place.inflow;
        let per_second = per_second * ((at - now) / memory_s).exp();
        let flow = per_second * settings.capacity_period_s / place.factor;
        let delay = delays[link].at(flow);
        let memory_s = settings.window_s.max(flow * delay.slope * seconds / 1.5);
        place.inflow = Inflow { per_second: per_second + 1.0 / memory_s, memory_s, at: now };
        delay.value * seconds
    }
}
