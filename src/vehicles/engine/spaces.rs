//! The room at a link's tail, and the spaces that backward waves are carrying there.

use crate::vehicles::roadways::INSTANT;

/// Less room than this is only rounding.
const LEAST_ROOM: f64 = 1e-6;

/// A space on its way. Those of all links lie in one pool, so that no link allocates.
#[derive(Debug, Clone, Copy)]
pub struct Space {
    /// When it reaches the tail.
    due: f64,
    size: f32,
    /// Each link's cells form a ring, which grows when it is full.
    next: u32,
}

/// One link's room. A vehicle of any size may enter while there is some.
#[derive(Debug, Clone, Copy)]
pub struct Spaces {
    /// In cars. Spaces that have reached the tail are added only when they are needed.
    pub room: f64,
    /// The spaces that have not been added, as cells of the pool.
    oldest: u32,
    newest: u32,
    count: u32,
}

impl Spaces {
    pub fn new(room: f64) -> Self {
        Self { room, oldest: u32::MAX, newest: u32::MAX, count: 0 }
    }

    /// When there is room, and the cell of the space that brings it. That is long ago if there is
    /// room already, and never if too few spaces are on their way.
    #[inline(always)]
    pub fn next_room(&self, pool: &[Space]) -> (f64, Option<u32>) {
        if self.room > LEAST_ROOM {
            return (f64::MIN, None);
        }
        let (mut room, mut cell) = (self.room, self.oldest);
        for _ in 0..self.count {
            let space = pool[cell as usize];
            room += f64::from(space.size);
            if room > LEAST_ROOM {
                return (space.due, Some(cell));
            }
            cell = space.next;
        }
        (f64::INFINITY, None)
    }

    /// A vehicle enters.
    #[inline(always)]
    pub fn take(&mut self, pool: &[Space], size: f32, now: f64) {
        self.room -= f64::from(size);
        while self.room < 0.0 && self.add_oldest(pool, now + INSTANT) {}
    }

    /// A vehicle leaves at `now`, and its space is due at the tail later. Returns the space's cell.
    #[inline(always)]
    pub fn release(&mut self, pool: &mut Vec<Space>, size: f32, now: f64, due: f64) -> u32 {
        // A space that is due this instant stays, so that the adjoint sees who waited for it.
        self.add_oldest(pool, now - INSTANT);
        let (fresh, after_newest) =
            (pool.len() as u32, pool.get(self.newest as usize).map(|newest| newest.next));
        let cell = match after_newest {
            Some(cell) if self.count == 0 || cell != self.oldest => {
                let space = &mut pool[cell as usize];
                (space.due, space.size) = (due, size);
                cell
            }
            _ => {
                pool.push(Space { due, size, next: after_newest.unwrap_or(fresh) });
                if let Some(newest) = pool.get_mut(self.newest as usize) {
                    newest.next = fresh;
                }
                fresh
            }
        };
        if self.count == 0 {
            self.oldest = cell;
        }
        (self.newest, self.count) = (cell, self.count + 1);
        cell
    }

    /// Adds the oldest space to the room if it is due by `time`, and says whether it did.
    #[inline(always)]
    fn add_oldest(&mut self, pool: &[Space], time: f64) -> bool {
        let is_due = self.count > 0 && pool[self.oldest as usize].due <= time;
        if is_due {
            let space = pool[self.oldest as usize];
            self.room += f64::from(space.size);
            (self.oldest, self.count) = (space.next, self.count - 1);
        }
        is_due
    }
}
