//! Handles from other bindings, and ours for them.

mod lend;
mod memory;
mod objects;

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use super::handle::Owned;
use crate::error::Result;
use crate::ffi::{self, Raw, RawHandle};
use crate::types::Handle;

/// A handle of kind `K` that somebody else keeps alive.
pub(crate) struct Borrowed<K>(Raw, PhantomData<K>);

type Count = unsafe fn(Raw) -> Result<()>;

impl<K> Borrowed<K> {
    /// # Safety
    /// `handle` is null, or of kind `K` and alive for as long as the result is.
    pub unsafe fn new(handle: *mut c_void) -> Result<Self> {
        ensure!(!handle.is_null(), "the handle is null");
        // SAFETY: as the caller promises.
        unsafe { ffi::ensure_ours(Raw(handle)) }.map(|()| Self(Raw(handle), PhantomData))
    }

    /// # Safety
    /// `retain` and `release` are the functions for kind `K`.
    unsafe fn retained(&self, retain: Count, release: Count) -> Result<Owned> {
        // SAFETY: the handle is alive, and we own the new reference.
        unsafe { retain(self.0).map(|()| Owned::new(self.0, release)) }
    }
}

// SAFETY: as the caller of `new` promised.
unsafe impl<K> RawHandle<K> for Borrowed<K> {
    fn raw_handle(&self) -> *mut c_void {
        self.0.0
    }
}

impl Handle {
    pub(crate) fn as_pointer(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.address())
    }
}
