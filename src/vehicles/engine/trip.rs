//! A vehicle on its way.

/// A vehicle that has set out.
#[derive(Debug, Clone, Copy)]
pub struct Trip {
    /// When it reaches the head of its link. At its origin it is the departure, and at last the
    /// arrival.
    pub ready: f64,
    /// The next in its queue.
    pub behind: u32,
    /// The next link of its route, or the end mark.
    pub next: u32,
    /// Where that lies among the fleet's steps; the end mark once it has arrived.
    pub step: u32,
    /// Where its next time of entry is to be written.
    pub cursor: u32,
    /// Where the log counted it in.
    pub cell: u32,
    pub size: f32,
}
