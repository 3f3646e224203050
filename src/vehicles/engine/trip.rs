//! A vehicle on its way.

pub const ARRIVED: u32 = u32::MAX - 1;

/// A vehicle that has set out.
#[derive(Debug, Clone, Copy)]
pub struct Trip {
    /// When it reaches the head of its link. At its origin it is the departure, and at last the
    /// arrival.
    pub ready: f64,
    /// The next in its queue.
    pub behind: u32,
    /// The next link of its route, or the end mark; [`ARRIVED`] once it has.
    pub next: u32,
    /// Where its next time of entry is to be written. Until then, that cell holds the link after
    /// the next, so that a move touches one place in memory and not two.
    pub cursor: u32,
    pub size: f32,
}
