//! The state of a link during a day: its queue, its spaces and its gate.

use std::collections::VecDeque;

use super::roadways::Roadway;

/// Ends a queue.
pub const NOBODY: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
pub struct Inflow {
    pub per_second: f64,
    pub memory_s: f64,
    pub at: f64,
}

/// A link, or after the links, the vehicles that wait at their origin to start on one.
#[derive(Debug, Clone)]
pub struct Place {
    /// The ends of its queue, among the passages.
    pub first: u32,
    pub last: u32,
    /// When the spaces on their way reach the tail. They are counted in only now and then.
    pub spaces_due: VecDeque<f64>,
    pub road: Roadway,
    /// Spaces at the tail; below zero after a forced move.
    pub spaces: i32,
    pub is_gate_scheduled: bool,
    /// What incidents multiply its capacity by.
    pub factor: f64,
    pub last_entry: f64,
    pub last_exit: f64,
    /// Since when it has been entered at capacity.
    pub busy_since: f64,
    /// The link that its first vehicle is waiting for.
    pub waits_for: Option<u32>,
    /// The places whose first vehicles wait at its gate, each with its turn.
    pub waiters: Vec<(u32, f64)>,
    /// Fair queueing: the turn last served, and each place's next one.
    pub turn: f64,
    pub next_turns: Vec<(u32, f64)>,
    pub inflow: Inflow,
}

impl Place {
    pub fn new(road: Roadway) -> Self {
        Self {
            first: NOBODY,
            last: NOBODY,
            spaces_due: VecDeque::new(),
            road,
            spaces: road.storage,
            is_gate_scheduled: false,
            factor: 1.0,
            last_entry: f64::MIN,
            last_exit: f64::MIN,
            busy_since: f64::MIN,
            waits_for: None,
            waiters: Vec::new(),
            turn: 0.0,
            next_turns: Vec::new(),
            inflow: Inflow { per_second: 0.0, memory_s: 1.0, at: 0.0 },
        }
    }

    /// When it can next be entered; never, for now, if it is closed or no space is on its way.
    #[inline(always)]
    pub fn opens_at(&self) -> f64 {
        let space = match self.spaces {
            _ if self.factor == 0.0 => None,
            1.. => Some(&f64::MIN),
            spaces => self.spaces_due.get(spaces.unsigned_abs() as usize),
        };
        space.map_or(f64::INFINITY, |space| later(*space, self.last_entry + self.road.headway))
    }

    pub fn is_full(&self) -> bool {
        self.factor > 0.0 && self.opens_at().is_infinite()
    }
}

/// Quicker than `max`, which has to allow for NaN.
#[inline(always)]
pub fn later(first: f64, second: f64) -> f64 {
    if first > second { first } else { second }
}
