//! The adjoint of the engine: what one more car on a link costs all the others.
//!
//! This is infinitesimal perturbation analysis (Ho and Cao, 1991), run backwards. Each move of a
//! vehicle happens at the latest of several times, each of which is an earlier move plus a
//! constant. Call that earlier move its *parent*. The moves form a forest, and a small delay to one
//! delays all its descendants alike. So the derivative of the total cost by the time of move `m` is
//!
//! ```text
//! weight(m) = [the cost of arriving a second later, if m is an arrival] + Σ weight(c), over its children c
//! ```
//!
//! which one backward pass gives. One more car lengthens the constants. The externality of entering
//! a link at a time is the sum of `weight(m) × delay(m)` over the moves that it holds up:
//!
//! | `m` waited for | The car that holds it up | `delay(m)` |
//! |---|---|---|
//! | the next link's inflow gate | enters that link just before `m` | that link's headway |
//! | its own link's exit capacity | enters that link just before `m`'s vehicle did | that link's headway |
//! | room on the next link | holds a space of that link at the time | the gap since the last entry |
//!
//! A car holds a space from its entry until a wave time after its exit. Where turns queue
//! separately, the part of that which it spends waiting is charged to the link that it waits for.
//!
//! A move whose parent is the vehicle's own last move is merged with it, so the tape holds only
//! the moves that waited. The result is a one-sided derivative of a cost with kinks, and it takes
//! the order of vehicles at each merge as fixed.
//!
//! A wait for green counts as one more constant, since an earlier delay that one red absorbs makes
//! another vehicle miss its green. A queue that outlasts its green is different: each car ahead in it
//! pushes one more vehicle into the next cycle, and is charged that red as well. A wait for a gap is
//! charged to the major road.
//!
//! On `bpr` links, a car raises the moving average of the inflow that later vehicles meet, and the
//! externality is the sum of the slopes of their delays, each by the weight that the car then has.

use prefetch_index::prefetch_index;

use super::trip::Trip;
use crate::model::network::LinkId;
use crate::support::error::Result;
use crate::vehicles::fleet::Fleet;
use crate::vehicles::link_periods::LinkPeriods;
use crate::vehicles::roadways::{INSTANT, Roadways};

/// The parent of a move that waited for no other, such as a departure. It is the first on the tape.
const ROOT: u32 = 0;
const NO_LINK: u32 = u32::MAX;

/// What a move waited for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Cause {
    #[default]
    Exit,
    Inflow,
    Room,
}

/// A move, or an exit slot, that came later than its vehicle was ready.
#[derive(Debug, Clone, Copy, Default)]
struct Wait {
    time: f64,
    parent: u32,
    cause: Cause,
    /// By how much one more car delays it.
    delay: f32,
    /// The link that it leaves, how long ago the vehicle entered that, and how long after the
    /// vehicle before it.
    from: u32,
    stay: f32,
    from_gap: f32,
    /// The link that it enters, and how long after the vehicle before it.
    to: u32,
    to_gap: f32,
    /// How long its vehicle had been ready. It is zero for a slot, whose move counts that time.
    waited: f32,
}

/// A vehicle's latest move.
#[derive(Debug, Clone, Copy)]
struct Entry {
    time: f64,
    wait: u32,
    link: u32,
    gap: f32,
}

/// When a queue's first vehicle may leave as far as its own link goes, and why.
#[derive(Debug, Clone, Copy, Default)]
struct Claim {
    time: f64,
    parent: u32,
    delay: f32,
}

/// The inflow gate that a vehicle is about to pass.
pub struct Gate {
    pub link: u32,
    pub headway: f64,
    pub last_entry: f64,
    pub next_entry: f64,
    /// When it had room, and the move that made it.
    pub room: (f64, Option<u32>),
}

/// Why a vehicle waits for green.
#[derive(Clone, Copy)]
pub enum Held {
    OnRed,
    /// The vehicles ahead used up the green, which puts it back by this much red.
    PastGreen {
        headway: f64,
        red: f64,
    },
}

/// The forest of a day's moves.
#[derive(Debug, Default)]
pub struct Tape {
    /// Parents come before their children.
    waits: Vec<Wait>,
    /// Per trip.
    entries: Vec<Entry>,
    /// Per queue.
    claims: Vec<Claim>,
    last_exits: Vec<u32>,
    /// Per link.
    last_entries: Vec<u32>,
    last_slots: Vec<u32>,
    /// The waits of those who missed their green, each with the red that it cost them.
    missed_greens: Vec<(u32, f32)>,
    /// When the day begins.
    start_s: f64,
    /// The last move and the weight of each trip that arrived.
    arrivals: Vec<(u32, f32)>,
    /// For each entry to a `bpr` link: the time, the link, and its delay's slope in cars a second.
    slopes: Vec<(f64, u32, f32)>,
}

impl Tape {
    pub fn new(roadways: &Roadways, queues: usize, fleet: &Fleet) -> Self {
        let trips = fleet.vehicles.len();
        Self {
            waits: vec![Wait { from: NO_LINK, to: NO_LINK, ..Wait::default() }],
            entries: vec![Entry { time: 0.0, wait: ROOT, link: NO_LINK, gap: 0.0 }; trips],
            claims: vec![Claim::default(); queues],
            last_exits: vec![ROOT; queues],
            last_entries: vec![ROOT; roadways.link_count()],
            last_slots: vec![ROOT; roadways.link_count()],
            start_s: fleet.start_s(),
            arrivals: Vec::with_capacity(trips),
            ..Self::default()
        }
    }

    /// A trip that has been `ready` is first in its queue from `now`, and gets a `slot` of its link
    /// if it is on one. The vehicle ahead of it lets it leave at `next_exit`.
    #[inline(always)]
    pub fn claim_exit(
        &mut self,
        queue: u32,
        trip: u32,
        link: Option<u32>,
        headway: f64,
        [ready, now, slot, next_exit]: [f64; 4],
    ) {
        let (entry, ahead) = (self.entries[trip as usize], self.last_exits[queue as usize]);
        let mut parent = if now > ready + INSTANT { ahead } else { entry.wait };
        if let Some(link) = link {
            if slot > now + INSTANT {
                let parent_slot = self.last_slots[link as usize];
                parent = self.push(Wait::of(entry, slot, parent_slot, headway as f32));
            }
            self.last_slots[link as usize] = parent;
        }
        self.claims[queue as usize] = if next_exit > slot + INSTANT {
            Claim { time: next_exit, parent: ahead, delay: headway as f32 }
        } else {
            Claim { time: slot, parent, delay: 0.0 }
        };
    }

    /// The first trip in a queue will claim its exit only at `until`.
    pub fn wait_for_green(
        &mut self,
        queue: u32,
        trip: u32,
        held: Held,
        [ready, now, until]: [f64; 3],
    ) {
        let (entry, ahead) = (self.entries[trip as usize], self.last_exits[queue as usize]);
        let wait = match held {
            Held::OnRed => {
                Wait::of(entry, until, if now > ready + INSTANT { ahead } else { entry.wait }, 0.0)
            }
            Held::PastGreen { headway, red } => {
                self.missed_greens.push((self.waits.len() as u32, red as f32));
                Wait::of(entry, until, self.last_slots[entry.link as usize], headway as f32)
            }
        };
        // Its claim then takes this wait for the exit of the vehicle ahead.
        self.last_exits[queue as usize] = self.push(wait);
    }

    /// The first trip in a queue gives way to a vehicle that `entered` the `major` link, this `gap`
    /// after the one before it.
    pub fn wait_for_gap(
        &mut self,
        queue: u32,
        major: u32,
        [entered, gap]: [f64; 2],
        [now, until]: [f64; 2],
    ) {
        let other = Entry { time: entered, wait: ROOT, link: major, gap: gap as f32 };
        let claim = self.claims[queue as usize];
        let parent = self.push(Wait::of(other, until, claim.parent, (until - now) as f32));
        self.claims[queue as usize] = Claim { time: until, parent, ..claim };
    }

    /// The first trip in a queue passes a gate, or arrives. In a tie, its own link is the cause, so
    /// that two equal bottlenecks in series count once.
    #[inline(always)]
    pub fn record_move(
        &mut self,
        queue: u32,
        trip: u32,
        state: &Trip,
        gate: Option<Gate>,
        now: f64,
    ) {
        let ready = state.ready;
        let entry = self.entries[trip as usize];
        let (to, to_gap) = gate.as_ref().map_or((NO_LINK, 0.0), |gate| {
            (gate.link, (now - gate.last_entry.max(self.start_s)) as f32)
        });
        let mut this = entry.wait;
        if now > ready + INSTANT {
            let (claim, waited) = (self.claims[queue as usize], (now - ready) as f32);
            let mut wait =
                Wait { to, to_gap, waited, ..Wait::of(entry, now, claim.parent, claim.delay) };
            if let Some(gate) = gate.filter(|_| now > claim.time + INSTANT) {
                (wait.cause, wait.parent, wait.delay) = self.cause_at(&gate, waited, now);
            }
            this = self.push(wait);
        }
        self.entries[trip as usize] = Entry { time: now, wait: this, link: to, gap: to_gap };
        self.last_exits[queue as usize] = this;
        if let Some(last) = self.last_entries.get_mut(to as usize) {
            *last = this;
        }
    }

    /// Starts to fetch a trip's latest move from memory.
    #[inline(always)]
    pub fn prefetch(&self, trip: u32) {
        prefetch_index(&self.entries, trip as usize);
    }

    /// Counts a trip that has arrived, with the cost of its arriving a second later.
    pub fn weigh_arrival(&mut self, trip: u32, weight: f32) {
        self.arrivals.push((self.last_move(trip), weight));
    }

    #[inline(always)]
    fn cause_at(&self, gate: &Gate, waited: f32, now: f64) -> (Cause, u32, f32) {
        let (room_time, exit) = gate.room;
        // Only a move that resolves gridlock comes before there is room.
        if gate.next_entry >= now - INSTANT || room_time > now + INSTANT {
            return (Cause::Inflow, self.last_entries[gate.link as usize], gate.headway as f32);
        }
        match exit.filter(|_| room_time >= now - INSTANT) {
            Some(exit) => {
                let last_size = (gate.next_entry - gate.last_entry) / gate.headway;
                let gap = (now - gate.last_entry) / if last_size > 0.0 { last_size } else { 1.0 };
                (Cause::Room, exit, waited.min(gap as f32))
            }
            // An incident has just ended.
            None => (Cause::Inflow, ROOT, 0.0),
        }
    }

    #[inline(always)]
    pub fn last_move(&self, trip: u32) -> u32 {
        self.entries[trip as usize].wait
    }

    pub fn enter_bpr(&mut self, link: u32, now: f64, slope: f64) {
        self.slopes.push((now, link, slope as f32));
    }

    #[inline(always)]
    fn push(&mut self, wait: Wait) -> u32 {
        self.waits.push(wait);
        self.waits.len() as u32 - 1
    }

    /// The mean externality over each period, in seconds.
    pub fn externalities(&self, roadways: &Roadways, period_s: f64) -> Result<LinkPeriods> {
        let last = self.entries.iter().map(|entry| entry.time).fold(0.0, f64::max);
        roadways.check_periods(last - self.start_s, period_s)?;
        let mut sums = LinkPeriods::covering(roadways.link_count(), [self.start_s, last], period_s);
        if self.slopes.is_empty() {
            let spillback = self.charge_waits(roadways, &mut sums);
            self.charge_queued_space(roadways, &spillback, &mut sums);
        } else {
            self.charge_slopes(roadways.settings.window_s, &mut sums);
        }
        Ok(sums)
    }

    /// The backward pass. Returns per link, from the last back, the times of the entries that
    /// waited for room, each with what one more car on the link costs through it and later ones.
    fn charge_waits(&self, roadways: &Roadways, sums: &mut LinkPeriods) -> Vec<Vec<(f64, f64)>> {
        let mut weights = vec![0.0_f32; self.waits.len()];
        self.arrivals.iter().for_each(|&(last, weight)| weights[last as usize] += weight);
        // Per wait, the red that one more car ahead of it would add further back in its queue.
        let mut reds = vec![0.0_f32; if self.missed_greens.is_empty() { 0 } else { weights.len() }];
        self.missed_greens.iter().for_each(|&(wait, red)| reds[wait as usize] = red);
        let mut spillback = vec![Vec::<(f64, f64)>::new(); roadways.link_count()];
        for (index, wait) in self.waits.iter().enumerate().skip(1).rev() {
            let weight = weights[index];
            weights[wait.parent as usize] += weight;
            let mut cost = f64::from(weight) * f64::from(wait.delay);
            if let Some(&red) =
                reds.get(index).filter(|red| **red > 0.0 && wait.cause == Cause::Exit)
            {
                cost += if wait.delay > 0.0 { f64::from(red) } else { 0.0 };
                if self.waits[wait.parent as usize].from == wait.from {
                    reds[wait.parent as usize] += red;
                }
            }
            if cost == 0.0 {
                continue;
            }
            match wait.cause {
                Cause::Exit => charge(sums, wait.from, wait.entered(), wait.from_gap.into(), cost),
                Cause::Inflow => charge(sums, wait.to, wait.time, wait.to_gap.into(), cost),
                Cause::Room => {
                    let (road, later) =
                        (roadways.links[wait.to as usize], &mut spillback[wait.to as usize]);
                    later.push((wait.time, cost + later.last().map_or(0.0, |last| last.1)));
                    charge(sums, wait.to, wait.time, road.free_time + road.wave_time, cost);
                }
            }
        }
        spillback
    }

    /// Charges for the space that a vehicle holds for longer because it waits.
    fn charge_queued_space(
        &self,
        roadways: &Roadways,
        spillback: &[Vec<(f64, f64)>],
        sums: &mut LinkPeriods,
    ) {
        for wait in self.waits.iter().filter(|wait| wait.waited > 0.0) {
            let Some(entries) = spillback.get(wait.from as usize).filter(|all| !all.is_empty())
            else {
                continue;
            };
            let cost_from = |time: f64| {
                let later = entries.partition_point(|entry| entry.0 >= time - INSTANT);
                later.checked_sub(1).map_or(0.0, |earliest| entries[earliest].1)
            };
            let freed = wait.time + roadways.links[wait.from as usize].wave_time;
            let cost = cost_from(freed - f64::from(wait.waited)) - cost_from(freed);
            if wait.to != NO_LINK && roadways.has_turn_queues(LinkId::new(wait.from as usize)) {
                charge(sums, wait.to, wait.time, wait.to_gap.min(wait.waited).into(), cost);
            } else {
                charge(
                    sums,
                    wait.from,
                    wait.entered(),
                    wait.from_gap.min(wait.waited).into(),
                    cost,
                );
            }
        }
    }

    /// A car's weight in the moving average is taken to fade over `window_s`.
    fn charge_slopes(&self, window_s: f64, sums: &mut LinkPeriods) {
        let LinkPeriods { start_s, period_s, periods, .. } = *sums;
        for &(time, link, slope) in &self.slopes {
            sums.values[link as usize * periods + ((time - start_s) / period_s) as usize] +=
                f64::from(slope) / period_s;
        }
        let faded = -(-period_s / window_s).exp_m1();
        for values in sums.values.chunks_mut(periods) {
            let mut at_end = 0.0;
            for value in values.iter_mut().rev() {
                let steady = *value;
                *value += (at_end - steady) * faded * window_s / period_s;
                at_end += (steady - at_end) * faded;
            }
        }
    }
}

impl Wait {
    /// One that waited for the exit capacity of the link that its vehicle last entered.
    #[inline(always)]
    fn of(entry: Entry, time: f64, parent: u32, delay: f32) -> Self {
        let (from, stay, from_gap) = (entry.link, (time - entry.time) as f32, entry.gap);
        Self { time, parent, delay, from, stay, from_gap, to: NO_LINK, ..Self::default() }
    }

    fn entered(&self) -> f64 {
        self.time - f64::from(self.stay)
    }
}

/// A car that enters a link in the `span` of time before `end` costs this many seconds.
#[inline(always)]
fn charge(sums: &mut LinkPeriods, link: u32, end: f64, span: f64, seconds: f64) {
    let [from, to] = [end - span, end].map(|time| ((time - sums.start_s) / sums.period_s).max(0.0));
    let values = &mut sums.values[link as usize * sums.periods..][..sums.periods];
    for (period, value) in values.iter_mut().enumerate().take(to as usize + 1).skip(from as usize) {
        *value += seconds * (to.min(period as f64 + 1.0) - from.max(period as f64));
    }
}
