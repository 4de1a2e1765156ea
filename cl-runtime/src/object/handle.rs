//! Owning and borrowing a reference to an OpenCL object.

use std::ffi::c_void;
use std::marker::PhantomData;

use crate::error::{Result, Status};
use crate::ffi::{self, Raw, RawHandle};
use crate::query::read::{OfDriver, once};
use crate::types::{CommandType, ExecutionStatus};
use crate::{Query, info};

/// A function that retains or releases.
type Count = unsafe fn(Raw) -> Result<()>;

/// One reference to any object but an event, released at the drop. What a command can use goes into
/// an `order::Reference`, which picks the time.
#[derive(Debug)]
pub(super) struct Owned {
    pub raw: Raw,
    release: Count,
}

impl Owned {
    /// # Safety
    /// The caller gives up one reference to `raw`, and `release` is the function for its kind.
    pub unsafe fn new(raw: Raw, release: Count) -> Self {
        Self { raw, release }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the reference that `new` took.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

/// A handle of kind `K` that somebody else keeps alive.
pub(crate) struct Borrowed<K>(pub(super) Raw, PhantomData<K>);

impl<K> Borrowed<K> {
    /// # Safety
    /// `handle` is null, or of kind `K` and alive for as long as the result is.
    pub unsafe fn new(handle: *mut c_void) -> Result<Self> {
        ensure!(!handle.is_null(), "the handle is null");
        // SAFETY: as the caller promises.
        unsafe { ffi::ensure_ours(Raw(handle)) }.map(|()| Self(Raw(handle), PhantomData))
    }

    /// # Safety
    /// `raw` is of kind `K`, from our loader, and alive for as long as the result is.
    pub(super) unsafe fn unchecked(raw: Raw) -> Self {
        Self(raw, PhantomData)
    }

    /// # Safety
    /// `retain` and `release` are the functions for kind `K`.
    pub(super) unsafe fn retained(&self, retain: Count, release: Count) -> Result<Owned> {
        // SAFETY: the handle is alive, and we own the new reference.
        unsafe { retain(self.0).map(|()| Owned::new(self.0, release)) }
    }
}

// SAFETY: as its maker promised.
unsafe impl<K> RawHandle<K> for Borrowed<K> {
    fn raw_handle(&self) -> *mut c_void {
        self.0.0
    }
}

/// One reference to an event, which may be released at any time.
#[derive(Debug)]
pub struct OwnedEvent(Raw);

impl OwnedEvent {
    /// # Safety
    /// The caller gives up one reference to the event `raw`.
    pub(crate) unsafe fn new(raw: Raw) -> Self {
        Self(raw)
    }

    /// # Safety
    /// `raw` is a live event.
    pub(crate) unsafe fn retain(raw: Raw) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { ffi::clRetainEvent(raw) }.map(|()| Self(raw))
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        // SAFETY: `self` keeps the event alive.
        unsafe { Self::retain(self.0) }
    }

    pub(crate) fn raw(&self) -> Raw {
        self.0
    }

    pub(crate) fn status(&self) -> Result<ExecutionStatus> {
        OfDriver::<info::CL_EVENT_COMMAND_EXECUTION_STATUS>::read(self)
    }

    /// Whether the driver says that the command has completed or failed.
    pub(super) fn has_ended(&self) -> bool {
        self.status().is_ok_and(|status| status.has_ended())
    }

    pub(super) fn command_type(&self) -> Result<CommandType> {
        once(info::CL_EVENT_COMMAND_TYPE, self)
    }

    /// Completes or fails a user event.
    pub(super) fn set_status(&self, status: Status) -> Result<()> {
        // SAFETY: `self` keeps the event alive.
        unsafe { ffi::clSetUserEventStatus(self.0, status.code()) }
    }

    /// One wait, which may fail before the command has ended.
    pub(crate) fn wait_once(&self) -> Result<()> {
        // SAFETY: `self` keeps the event alive.
        unsafe {
            let _turn = ffi::turn_for(self.0);
            ffi::clWaitForEvents(1, &self.0)
        }
    }
}

// SAFETY: `self` holds a reference to the event.
unsafe impl RawHandle<crate::kind::Event> for OwnedEvent {
    fn raw_handle(&self) -> *mut c_void {
        self.0.0
    }
}

impl Drop for OwnedEvent {
    fn drop(&mut self) {
        // SAFETY: `self` owns this reference.
        let _ = unsafe { ffi::clReleaseEvent(self.0) };
    }
}
