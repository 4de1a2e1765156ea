//! The event of a command that is being timed.

use cl_profile::collect::{CommandEvent, Outcome, Stamp, Stamps};

use crate::driver::{self, Handle, SUCCESS, Table};

/// A reference of the layer's own to a command's event.
#[derive(Clone, Copy)]
pub struct HeldEvent {
    pub handle: Handle,
    /// The event of a marker of ours whose end is the command's start, or null if there is no such
    /// marker.
    pub marker: Handle,
    pub driver: &'static Table,
}

impl HeldEvent {
    /// # Safety
    /// No copy of this `HeldEvent` is used again.
    #[inline]
    pub unsafe fn release(self) {
        for handle in [self.handle, self.marker].into_iter().filter(|it| *it != Handle::NULL) {
            // SAFETY: the reference is ours.
            unsafe { self.driver.release_event(handle) };
        }
    }

    /// The outcome, with the start that the marker gives.
    #[inline]
    pub fn corrected(self, outcome: Outcome) -> Outcome {
        let Outcome::Complete(stamps) = outcome else { return outcome };
        if self.marker == Handle::NULL {
            return outcome;
        }
        let marker = Self { handle: self.marker, ..self };
        // Intel's markers have no QUEUED.
        let queued = marker.stamp(Stamp::Queued).filter(|ns| *ns > 0).unwrap_or(stamps.queued);
        // In an out-of-order queue, a marker may wait for more than the command did. The command is
        // then taken to have begun at once.
        let start = marker.stamp(Stamp::End).filter(|ns| *ns <= stamps.start).unwrap_or(0);
        Outcome::Complete(Stamps { queued, start: start.max(queued), ..stamps })
    }
}

impl CommandEvent for HeldEvent {
    #[inline]
    fn address(&self) -> usize {
        self.handle.address()
    }

    #[inline]
    fn raw_status(&self) -> Option<i32> {
        // SAFETY: our reference keeps the event alive.
        unsafe { self.driver.number(self.handle, driver::EVENT_STATUS) }
    }

    #[inline]
    fn stamp(&self, stamp: Stamp) -> Option<u64> {
        // SAFETY: our reference keeps the event alive.
        unsafe { self.driver.number(self.handle, driver::timestamp(stamp as u32)) }
    }

    fn wait_once(&self) -> Option<()> {
        // SAFETY: our reference keeps the event alive.
        (unsafe { self.driver.wait_for_event(self.handle) } == SUCCESS).then_some(())
    }
}
