//! The room at a link's tail, and the spaces that backward waves are carrying there.

use crate::vehicles::roadways::INSTANT;

/// Less room than this is only rounding.
const LEAST_ROOM: f64 = 1e-6;

/// A space on its way. Those of all links lie in one pool, so that no link allocates.
#[derive(Debug, Clone, Copy, Default)]
pub struct Space {
    /// When it reaches the tail.
    pub due: f64,
    pub size: f32,
    /// On the adjoint's tape, the move that freed it.
    pub exit: u32,
}

/// One link's room. A vehicle of any size may enter while there is some.
#[derive(Debug, Clone, Copy)]
pub struct Spaces {
    /// In cars. Spaces that have reached the tail are added only when they are needed.
    pub room: f64,
    /// The spaces that have not been added lie in a ring buffer within the pool. Its capacity is
    /// zero or a power of two.
    start: u32,
    capacity: u32,
    oldest: u32,
    count: u32,
}

impl Spaces {
    pub fn new(room: f64) -> Self {
        Self { room, start: 0, capacity: 0, oldest: 0, count: 0 }
    }

    /// Where the space lies that is this many after the oldest.
    #[inline(always)]
    fn cell(&self, rank: u32) -> usize {
        (self.start + ((self.oldest + rank) & (self.capacity - 1))) as usize
    }

    /// When there is room, and the move that made it. That is long ago if there is room already,
    /// and never if too few spaces are on their way.
    #[inline(always)]
    pub fn next_room(&self, pool: &[Space]) -> (f64, Option<u32>) {
        if self.room > LEAST_ROOM {
            return (f64::MIN, None);
        }
        let mut room = self.room;
        for space in (0..self.count).map(|rank| pool[self.cell(rank)]) {
            room += f64::from(space.size);
            if room > LEAST_ROOM {
                return (space.due, Some(space.exit));
            }
        }
        (f64::INFINITY, None)
    }

    /// A vehicle enters.
    #[inline(always)]
    pub fn take(&mut self, pool: &[Space], size: f32, now: f64) {
        self.room -= f64::from(size);
        if self.room < 0.0 {
            self.add_those_due(pool, now);
        }
    }

    /// A vehicle leaves, and its space sets out for the tail. The tail has been simulated until `now`.
    #[inline(always)]
    pub fn release(&mut self, pool: &mut Vec<Space>, space: Space, now: f64) {
        if self.count == self.capacity {
            self.add_those_due(pool, now);
        }
        if self.count == self.capacity {
            self.grow(pool);
        }
        pool[self.cell(self.count)] = space;
        self.count += 1;
    }

    /// A space that is due this instant stays, so that the adjoint sees who waited for it.
    #[inline(always)]
    fn add_those_due(&mut self, pool: &[Space], now: f64) {
        while self.count > 0 && pool[self.cell(0)].due < now - INSTANT {
            self.room += f64::from(pool[self.cell(0)].size);
            (self.oldest, self.count) = ((self.oldest + 1) & (self.capacity - 1), self.count - 1);
        }
    }

    /// Moves to a buffer twice as long, at the end of the pool.
    #[cold]
    fn grow(&mut self, pool: &mut Vec<Space>) {
        let (start, capacity) = (pool.len(), (2 * self.capacity).max(4));
        (0..self.count).for_each(|rank| pool.push(pool[self.cell(rank)]));
        pool.resize(start + capacity as usize, Space::default());
        (self.start, self.capacity, self.oldest) = (start as u32, capacity, 0);
    }
}
