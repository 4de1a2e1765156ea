//! The buffers into which a reply is first fetched. Each is zeroed, because a driver may write less
//! than the size that it reports.

use std::cell::Cell;

pub(super) const LONG_BUFFER: usize = 8192;

/// Drivers store whole words through the pointer.
#[repr(align(8))]
pub(super) struct Aligned<const N: usize>(pub [u8; N]);

/// A buffer for a list, which its thread keeps between queries.
///
/// Zeroing all of it would take three times as long as the rest of a short list's query, so only
/// what the last reply used is cleared.
pub(super) struct LongBuffer {
    pub bytes: Aligned<LONG_BUFFER>,
    used: usize,
}

thread_local! {
    static KEPT: Cell<Option<Box<LongBuffer>>> = const { Cell::new(None) };
}

impl LongBuffer {
    /// The thread's buffer, zeroed. A query that a source makes while it answers another gets a new one.
    #[inline]
    pub fn take() -> Box<Self> {
        let Ok(Some(mut buffer)) = KEPT.try_with(Cell::take) else { return Self::allocate() };
        if buffer.used > 0 {
            buffer.bytes.0[..buffer.used].fill(0);
        }
        buffer
    }

    /// Keeps the buffer for the next query, after a reply of `size` bytes.
    #[inline]
    pub fn keep(mut self: Box<Self>, size: usize) {
        self.used = size.min(LONG_BUFFER);
        // A thread that is ending has no next query.
        _ = KEPT.try_with(|kept| kept.set(Some(self)));
    }

    #[cold]
    fn allocate() -> Box<Self> {
        Box::new(Self { bytes: Aligned([0; LONG_BUFFER]), used: 0 })
    }
}
