//! Handles from other bindings, and ours for them.

mod lend;
mod memory;
mod objects;

use std::ffi::c_void;
use std::ptr;

use super::handle::Borrowed;
use crate::types::Handle;

impl Handle {
    #[inline]
    pub(crate) fn as_pointer(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.address())
    }
}
