//! Finds the object that owns the memory of a sub-buffer or an image.

use crate::driver::{self, Handle, Table};

pub const BUFFER: u32 = 0x10f0;

/// The longest chain of parents is that of an image of an image of a sub-buffer of a buffer.
const MAX_ANCESTORS: usize = 3;

pub unsafe fn parent_of(driver: &Table, memory: Handle) -> Option<Handle> {
    // SAFETY: the caller vouches for the memory. Drivers tell an image's buffer by either query.
    let ask = |query| unsafe { driver.handle(memory, query) }.filter(|it| *it != Handle::NULL);
    // SAFETY: the caller vouches for the memory.
    let is_image = || unsafe { driver.number(memory, driver::MEM_TYPE) } != Some(BUFFER);
    ask(driver::MEM_PARENT).or_else(|| is_image().then(|| ask(driver::IMAGE_BUFFER))?)
}

/// The object that owns the memory, and the memory's offset in that object.
pub unsafe fn place_of(driver: &Table, mut memory: Handle) -> (Handle, usize) {
    let mut offset = 0;
    for _ in 0..MAX_ANCESTORS {
        // SAFETY: the caller vouches for the memory, which keeps its parent alive.
        unsafe {
            let Some(parent) = parent_of(driver, memory) else { break };
            // There is one sub-buffer at most, whose offset its images may repeat.
            offset = driver.number(memory, driver::MEM_OFFSET).unwrap_or(0).max(offset);
            memory = parent;
        }
    }
    (memory, offset)
}
