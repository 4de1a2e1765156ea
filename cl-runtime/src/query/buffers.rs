//! The buffers into which a reply is first fetched. Each is zeroed, because a driver may write less
//! than the size that it reports.

use std::cell::RefCell;

use crate::error::Result;

pub(super) const LONG_BUFFER: usize = 8192;

/// Drivers store whole words through the pointer.
#[repr(align(8))]
pub(super) struct Aligned<const N: usize>(pub [u8; N]);

struct KeptBuffer {
    bytes: Aligned<LONG_BUFFER>,
    /// How many bytes at the start may not be zero.
    used: usize,
}

thread_local! {
    static KEPT: RefCell<KeptBuffer> =
        const { RefCell::new(KeptBuffer { bytes: Aligned([0; LONG_BUFFER]), used: 0 }) };
}

/// Lends `read` a zeroed buffer of [`LONG_BUFFER`] bytes. `read` gives the size of its reply.
///
/// Zeroing that many bytes takes three times as long as the rest of a short list's query. So each
/// thread keeps one buffer, and clears only what the last reply used.
pub(super) fn with_long_buffer(read: &mut dyn FnMut(&mut [u8]) -> Result<usize>) -> Result<usize> {
    KEPT.with(|kept| {
        // A source may itself make a query while it answers one.
        let Ok(mut kept) = kept.try_borrow_mut() else { return read(&mut vec![0; LONG_BUFFER]) };
        let used = std::mem::replace(&mut kept.used, LONG_BUFFER);
        kept.bytes.0[..used].fill(0);
        let size = read(&mut kept.bytes.0)?;
        kept.used = size.min(LONG_BUFFER);
        Ok(size)
    })
}
