//! New vectors for the host's side of a transfer.

use bytemuck::Pod;

use crate::error::{Error, Result};
use crate::object::order::release_all_spares;

/// `count` zeros. The system maps a large vector's pages only when they are first touched.
pub(in crate::object) fn zeros<T: Pod>(count: usize) -> Result<Vec<T>> {
    let allocate = || bytemuck::try_zeroed_vec::<T>(count).ok();
    // On a CPU device, the memory that contexts keep is the host's.
    let vector = allocate().or_else(|| release_all_spares().then(allocate)?);
    let vector = vector
        .ok_or_else(|| Error::Other(format!("the host has no memory for {count} elements")))?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(vector.as_ptr().cast(), size_of_val(&vector[..]));
    Ok(vector)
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
