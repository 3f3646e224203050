//! A hint to the allocator.

use std::sync::Once;

/// Just under the largest block that the GNU allocator learns from.
const LARGE_BLOCK: usize = 30 << 20;

/// Has freed memory kept for the next round or loading, which would otherwise pay for fresh pages.
///
/// The GNU allocator keeps freed blocks up to the size of the largest that it has seen, so this shows
/// it a large one. The block is never touched, and costs nothing with any other allocator.
pub fn keep_freed_blocks() {
    static SHOWN: Once = Once::new();
    SHOWN.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(LARGE_BLOCK))));
}
