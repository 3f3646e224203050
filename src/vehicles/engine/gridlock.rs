//! Drains gridlock: a ring of stalled links, each with a vehicle that waits for the next.
//!
//! Those vehicles all move up at once, so no link gains any. Each link of the ring then admits the
//! ring's vehicles before others, as a roundabout does, until one finds its gate free. Without that
//! priority the ring would fill and lock again (Daganzo, 1996, "The nature of freeway gridlock and
//! how to prevent it").

use super::state::{Engine, NONE};
use crate::vehicles::roadways::INSTANT;

impl<const RECORDS: bool> Engine<'_, RECORDS> {
    pub fn resolve_gridlock(&mut self, link: u32, now: f64) {
        // A ring runs through several sites, and can be seen only when they are in step.
        if let Some(stalled) = &mut self.stalled {
            return stalled.push(link);
        }
        self.links[link as usize].is_stall_scheduled = false;
        if !self.is_stalled(link, now) {
            return self.watch_gate(link, now);
        }
        let ring = self.ring_through(link, now);
        for &queue in &ring {
            let turn = &self.turns[queue as usize];
            self.links[turn.waits_for as usize].yields_to = turn.link;
        }
        self.loading.forced += ring.len() as u64;
        ring.into_iter().for_each(|queue| self.admit(queue, now));
    }

    fn is_stalled(&self, link: u32, now: f64) -> bool {
        self.links[link as usize].factor > 0.0
            && self.stall_time(link) <= now + INSTANT
            && self.opening(link) > now + INSTANT
    }

    /// The waiting queues of the shortest ring through a link, if any, by breadth-first search.
    fn ring_through(&mut self, start: u32, now: f64) -> Vec<u32> {
        let (mut reached, mut ring) = (std::mem::take(&mut self.reached), Vec::new());
        let (mut link, mut searched) = (Some(start), 0);
        while let Some(own) = link.filter(|_| self.links[start as usize].reached_by == NONE) {
            for queue in self.queues.exits(own) {
                let next = self.turns[queue as usize].waits_for;
                if next != NONE
                    && self.links[next as usize].reached_by == NONE
                    && self.is_stalled(next, now)
                {
                    self.links[next as usize].reached_by = queue;
                    reached.push(next);
                }
            }
            (link, searched) = (reached.get(searched).copied(), searched + 1);
        }
        let mut queue = self.links[start as usize].reached_by;
        while queue != NONE {
            ring.push(queue);
            let before = self.turns[queue as usize].link;
            queue = if before == start { NONE } else { self.links[before as usize].reached_by };
        }
        reached.drain(..).for_each(|link| self.links[link as usize].reached_by = NONE);
        self.reached = reached;
        ring
    }
}
