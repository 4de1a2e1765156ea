//! Writing zeros over the host's memory, on the copying threads where that pays.

use super::copiers::share_out;
use crate::ffi::Raw;
use crate::object::order::Order;

const PART: usize = 256 << 10;
const FEWEST_PARTS: usize = 8;

/// # Safety
/// The bytes are writable, and nothing else uses them.
#[inline]
pub(in crate::object) unsafe fn clear(order: &Order, bytes: *mut [u8]) {
    let (start, size) = (Raw(bytes.cast()), bytes.len());
    // SAFETY: the part is inside the bytes, and no other thread has this part.
    let clear_part = move |part: usize| unsafe {
        { start }.0.cast::<u8>().add(part * PART).write_bytes(0, PART.min(size - part * PART));
    };
    match size.div_ceil(PART) {
        parts if parts < FEWEST_PARTS || order.is_frugal() => (0..parts).for_each(clear_part),
        parts => share_out(parts, clear_part),
    }
}
