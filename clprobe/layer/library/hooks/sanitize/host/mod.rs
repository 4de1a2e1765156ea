//! The checks of the host's calls.

#![allow(dead_code, reason = "the checked launch does not call these yet")]

use std::ops::Range;

use clprobe_layer::protocol::records::NO_SITE;

use crate::driver::{self, Handle};
use crate::hooks::capture::place_of;
use crate::hooks::gates::UNSET_GATES;

/// A buffer or an image.
#[derive(Clone)]
pub struct Memory {
    /// The object that owns the bytes.
    pub root: Handle,
    /// Where the bytes lie in the root.
    pub range: Range<usize>,
    pub root_bytes: usize,
    /// The object's flags, with the access that it inherits.
    pub flags: u64,
    /// The site that made the object.
    pub made_at: u32,
    pub is_buffer: bool,
}

/// The bytes of a root that something other than a checked launch may have written.
pub enum Written {
    All,
    Ranges(Vec<Range<usize>>),
}

/// Bytes that a launch has read or written.
pub struct Touch {
    pub root: Handle,
    pub range: Range<usize>,
    pub is_write: bool,
    /// Whether the launch has touched every byte of the range, and not only may have.
    pub is_exact: bool,
    pub argument: String,
}

#[derive(Clone, Copy)]
pub struct LaunchId;

pub fn memory(handle: Handle) -> Option<Memory> {
    crate::objects::objects().inventory.kind_of(handle).filter(|kind| kind.is_memory())?;
    // SAFETY: the inventory has only live objects.
    unsafe {
        let driver = driver::of(handle);
        let (root, start) = place_of(driver, handle);
        Some(Memory {
            root,
            range: start..start + driver.number(handle, driver::MEM_SIZE)?,
            root_bytes: driver.number(root, driver::MEM_SIZE)?,
            flags: driver.number(handle, driver::MEM_FLAGS)?,
            made_at: NO_SITE,
            is_buffer: driver.number(handle, driver::MEM_TYPE)? == 0x10f0,
        })
    }
}

pub fn take_written(_root: Handle) -> Written {
    Written::All
}

pub fn take_ended() -> Vec<Handle> {
    Vec::new()
}

pub fn needs_footprints() -> bool {
    false
}

pub fn this_launch() -> LaunchId {
    LaunchId
}

pub fn touched(_id: LaunchId, _kernel: &str, _touches: Vec<Touch>) {}

pub fn touched_unknown(_id: LaunchId, _kernel: &str) {}

pub fn may_be_held() -> bool {
    UNSET_GATES.load(std::sync::atomic::Ordering::SeqCst) != 0
}
