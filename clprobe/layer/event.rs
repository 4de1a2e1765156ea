//! Asking whether a command has ended, and when.

use crate::driver::{self, Handle, SUCCESS, Table};
use crate::segment::Outcome;

/// A reference of our own to an event.
#[derive(Clone, Copy)]
pub struct HeldEvent {
    pub handle: Handle,
    /// The event of a marker of ours, at whose end the command started.
    pub marker: Option<Handle>,
    pub driver: &'static Table,
}

impl HeldEvent {
    /// # Safety
    /// No copy of this is used again.
    #[inline]
    pub unsafe fn release(self) {
        for handle in [self.handle].into_iter().chain(self.marker) {
            // SAFETY: the reference is ours.
            unsafe { self.driver.release_event(handle) };
        }
    }

    #[inline]
    pub fn outcome(self) -> Option<Outcome> {
        // SAFETY: our reference keeps the event alive.
        match unsafe { self.driver.number(self.handle, driver::EVENT_STATUS) } {
            Some(1..) => None,
            Some(..0) => Some(Outcome::Failed),
            Some(0) => {
                Some(self.stamps().or_else(|| self.late_stamps()).unwrap_or(Outcome::Refused))
            }
            None => Some(Outcome::Refused),
        }
    }

    pub fn is_complete(self) -> bool {
        // SAFETY: our reference keeps the event alive.
        unsafe { self.driver.number(self.handle, driver::EVENT_STATUS) == Some(0) }
    }

    #[inline]
    pub fn stamps(self) -> Option<Outcome> {
        // SAFETY: our references keep the events alive.
        let read = |event, query| unsafe { self.driver.number(event, query) };
        let mut queued = read(self.handle, driver::QUEUED).unwrap_or(0);
        let (mut start, end) = (read(self.handle, driver::START)?, read(self.handle, driver::END)?);
        if let Some(marker) = self.marker {
            // Intel's markers have no QUEUED.
            queued = read(marker, driver::QUEUED).filter(|ns| *ns > 0).unwrap_or(queued);
            // Out of order, a marker may wait for more than the command did, which then began at once.
            start = read(marker, driver::END).filter(|ns| *ns <= start).unwrap_or(0).max(queued);
        }
        Some(Outcome::Complete([queued, start, end]))
    }

    /// Clover has no timestamps until the event has been waited on.
    #[cold]
    fn late_stamps(self) -> Option<Outcome> {
        // SAFETY: our reference keeps the event alive. It is complete, so this returns at once.
        (unsafe { self.driver.wait_for_event(self.handle) } == SUCCESS).then(|| self.stamps())?
    }
}
