//! New vectors for the host's side of a transfer.

use crate::error::{Error, Result};
use crate::object::order::release_all_spares;

/// An empty vector with room for `count` elements, all of which the caller is about to write.
pub(in crate::object) fn room_for<T>(count: usize) -> Result<Vec<T>> {
    let vector = allocate(count, || {
        let mut vector = Vec::<T>::new();
        vector.try_reserve_exact(count).ok().map(|()| vector)
    })?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(vector.as_ptr().cast(), count * size_of::<T>());
    Ok(vector)
}

/// The system maps these pages only when they are first touched.
pub(in crate::object) fn zeros(count: usize) -> Result<Vec<u8>> {
    allocate(count, || bytemuck::try_zeroed_vec(count).ok())
}

fn allocate<T>(count: usize, attempt: impl Fn() -> Option<Vec<T>>) -> Result<Vec<T>> {
    // On a CPU device, the memory that contexts keep is the host's.
    let vector = attempt().or_else(|| release_all_spares().then(&attempt)?);
    vector.ok_or_else(|| Error::Other(format!("the host has no memory for {count} elements")))
}

/// A fault for each 4 KiB takes several times as long as the transfer that causes the faults.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: *const u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;

    let head = start.addr().wrapping_neg() % HUGE_PAGE;
    let length = bytes.saturating_sub(head) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the pages are inside the vector, and this advice changes none of their bytes. A system that
        // refuses it only makes the transfer slower.
        unsafe { libc::madvise(start.add(head).cast_mut().cast(), length, libc::MADV_HUGEPAGE) };
    }
}
