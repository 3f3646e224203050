//! Waiting for green, and for a gap in the major road's traffic.
//!
//! A signal has no events of its own. The first vehicle in a queue looks at the plan, and if it may
//! not go, puts the start of its green on the agenda. Headways run only during green: what is left
//! of one when a green ends is served at the start of the next. So a queue that never clears passes
//! exactly the green share of the saturation flow.
//!
//! A vehicle that gives way goes once no major vehicle has passed for a critical gap. Real drivers
//! judge the gap ahead, not the one behind, but on a random stream the wait is the same (Adams, 1936).

use super::adjoint::Held;
use super::state::{Crossing, Engine, Event, NONE, later};
use crate::vehicles::roadways::INSTANT;

/// The gap that a minor vehicle needs, and how long it waits before somebody lets it in.
const CRITICAL_GAP_S: f64 = 4.5;
const PATIENCE_S: f64 = 20.0;
/// At a signal a turn crosses platoons, and needs longer. This is fitted to SUMO's usual car.
const GAP_AT_SIGNAL_S: f64 = 7.5;
/// At a signal nobody lets it in, but it clears the junction this long before its green ends.
const LAST_MOMENT_S: f64 = 0.01;

impl<const RECORDS: bool> Engine<'_, RECORDS> {
    /// The turn that the first vehicle in a queue is about to make.
    #[inline(always)]
    fn first_turn(&self, queue: u32) -> u32 {
        let turn = &self.turns[queue as usize];
        self.queues.turn(turn.link, self.trips[turn.first as usize].next)
    }

    /// If the first vehicle in a queue could not leave within the present green, makes it wait for
    /// the next, and says so.
    #[inline(always)]
    pub fn waits_for_green(&mut self, queue: u32, now: f64) -> bool {
        let turn = &self.turns[queue as usize];
        let due = later(now, later(self.links[turn.link as usize].next_slot, turn.next_exit));
        let is_known_green = due + INSTANT < turn.green_ends;
        !is_known_green && self.waits_by_plan(queue, now, due)
    }

    /// The same, for a vehicle that could otherwise leave when it is `due`.
    fn waits_by_plan(&mut self, queue: u32, now: f64, due: f64) -> bool {
        let Some(greens) = self.rules.greens(self.first_turn(queue)) else { return false };
        let (turn, [start, end]) = (&mut self.turns[queue as usize], greens.at(now));
        let link = &self.links[turn.link as usize];
        let (until, held) = if start > now + INSTANT {
            (start, Held::OnRed)
        } else if due + INSTANT < end {
            turn.green_ends = if turn.green_ends.is_nan() { f64::NAN } else { end };
            return false;
        } else {
            let (until, headway) = (greens.after(end, due - end), link.exit_headway());
            (until, Held::PastGreen { headway, red: until - due })
        };
        if RECORDS {
            let ready = self.trips[turn.first as usize].ready;
            self.tape.wait_for_green(queue, turn.first, held, [ready, now, until]);
        }
        self.agenda.schedule(until, turn.site, Event::Green(queue));
        true
    }

    /// Whether the first vehicle in a queue, which has had its exit slot, is now at a red light.
    #[inline(always)]
    pub fn is_at_red(&self, queue: u32, now: f64) -> bool {
        let is_known_green = now + INSTANT < self.turns[queue as usize].green_ends;
        !is_known_green && self.rules.red_s(self.first_turn(queue), now) > INSTANT
    }

    /// When a vehicle last made a turn. One that stands ready to make it counts as doing so now.
    fn last_pass(&self, turn: u32, now: f64) -> f64 {
        let queue = self.queues.queue(turn);
        let own = &self.turns[queue as usize];
        let is_ready = own.first != NONE
            && own.waits_for == NONE
            && self.first_turn(queue) == turn
            && !self.is_at_red(queue, now);
        if is_ready { now } else { self.crossings[turn as usize].passed }
    }

    /// If the first vehicle in a queue must wait for a gap, makes it do so, and says so.
    pub fn waits_for_gap(&mut self, queue: u32, next: u32, now: f64) -> bool {
        let Some(control) = self.rules.control(self.first_turn(queue)) else { return false };
        let gap_s = if control.greens.is_some() { GAP_AT_SIGNAL_S } else { CRITICAL_GAP_S };
        let majors = control.major_turns.iter().map(|&turn| (self.last_pass(turn, now), turn));
        let last = majors.max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((passed, major)) = last.filter(|last| last.0 + gap_s > now + INSTANT) else {
            return false;
        };
        let (turn, gap) = (&self.turns[queue as usize], self.crossings[major as usize].gap);
        let own = &mut self.crossings[queue as usize];
        if own.waiter != turn.first {
            // Counting its time in the queue too lets a long queue go at its link's capacity.
            let ready = self.trips[turn.first as usize].ready;
            (own.waiter, own.waits_since) =
                (turn.first, if control.keeps_capacity { ready } else { now });
        }
        let at_signal = control.greens.as_ref().map(|greens| greens.at(now)[1] - LAST_MOMENT_S);
        let until = (passed + gap_s).min(at_signal.unwrap_or(own.waits_since + PATIENCE_S));
        if until <= now + INSTANT {
            return false;
        }
        if RECORDS {
            let link = self.turns[major as usize].link;
            let entered = passed - self.links[link as usize].road.free_time;
            self.tape.wait_for_gap(queue, link, [entered, gap], [now, until]);
        }
        self.agenda.schedule(until, turn.site, Event::MayLeave { queue, next });
        true
    }

    /// Notes that the first vehicle in a queue passes, for those who give way to it.
    pub fn pass_on_major_road(&mut self, queue: u32, now: f64) {
        // The turn by which trips start on a link has no use of its own here, and stands for them all.
        let any_turn = self.queues.start(self.turns[queue as usize].link);
        let before = std::mem::replace(&mut self.crossings[any_turn as usize].passed, now);
        let turn = self.first_turn(queue);
        let own = &mut self.crossings[turn as usize];
        (own.passed, own.gap) = (now, (now - before).min(self.roadways.settings.period_s));
    }

    /// Marks the queues that are controlled, and those that others give way to.
    pub fn mark_junctions(&mut self) {
        if self.rules.controls_none() {
            return;
        }
        for turn in 0..self.turns.len() as u32 {
            let (control, shared) = (self.rules.control(turn), self.queues.queue(turn));
            self.turns[turn as usize].headways +=
                control.map_or(0.0, |own| own.extra_headways as f32);
            let queue = &mut self.turns[shared as usize];
            queue.is_controlled |= control.is_some();
            queue.gives_way |= control.is_some_and(|own| !own.major_turns.is_empty());
            queue.is_major |= self.rules.is_major(turn);
            if self.rules.greens(turn) != self.rules.greens(shared) {
                queue.green_ends = f64::NAN;
            } else if self.rules.greens(turn).is_none() && !queue.green_ends.is_nan() {
                queue.green_ends = f64::INFINITY;
            }
        }
        if self.rules.has_major_turns() {
            let unused = Crossing { passed: f64::MIN, gap: 0.0, waiter: NONE, waits_since: 0.0 };
            self.crossings = vec![unused; self.turns.len()];
        }
    }
}
