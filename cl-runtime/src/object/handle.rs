//! Owning a reference to an OpenCL object.

use std::sync::Mutex;

use crate::error::Result;
use crate::ffi::{self, Raw};
use crate::sync::lock;

type Release = unsafe fn(Raw) -> Result<()>;

/// One reference to any object but an event.
///
/// Releasing such an object while a command waits for an unset user event is undefined, in any
/// context. So while a [`ReleaseHold`] exists, dropping one only queues the release.
#[derive(Debug)]
pub(super) struct Owned {
    pub raw: Raw,
    release: Release,
}

struct Postponed {
    holds: usize,
    releases: Vec<(Raw, Release)>,
}

static POSTPONED: Mutex<Postponed> = Mutex::new(Postponed { holds: 0, releases: Vec::new() });

impl Owned {
    /// # Safety
    /// The caller gives up one reference to `raw`, and `release` is the function for its kind.
    pub unsafe fn new(raw: Raw, release: Release) -> Self {
        Self { raw, release }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let mut postponed = lock(&POSTPONED);
        postponed.releases.push((self.raw, self.release));
        postponed.run_unless_held();
    }
}

impl Postponed {
    /// Runs under the lock, so that no gate closes meanwhile.
    fn run_unless_held(&mut self) {
        if self.holds == 0 {
            for (raw, release) in self.releases.drain(..) {
                // SAFETY: this is the reference that `Owned::new` took.
                let _ = unsafe { release(raw) };
            }
        }
    }
}

/// Postpones every [`Owned`] release in the process for as long as it lives.
#[derive(Debug)]
pub(super) struct ReleaseHold(());

impl ReleaseHold {
    pub fn new() -> Self {
        lock(&POSTPONED).holds += 1;
        Self(())
    }
}

impl Drop for ReleaseHold {
    fn drop(&mut self) {
        let mut postponed = lock(&POSTPONED);
        postponed.holds -= 1;
        postponed.run_unless_held();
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
}

// SAFETY: `self` holds a reference to the event.
unsafe impl crate::RawHandle<crate::kind::Event> for OwnedEvent {
    #[inline]
    fn raw_handle(&self) -> *mut std::ffi::c_void {
        self.0.0
    }
}

impl Drop for OwnedEvent {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` owns this reference.
        let _ = unsafe { ffi::clReleaseEvent(self.0) };
    }
}
