//! Gives a queue its order back, after one of its commands has failed.

use std::thread;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::fault::Fault;
use crate::object::action::Action;
use crate::object::handle::OwnedEvent;
use crate::object::order::queue::QueueRecord;
use crate::types::ExecutionStatus;

/// How long a repair waits to learn whether `Fault::FailureLingers` has failed it.
const LONGEST_LINGERING: Duration = Duration::from_millis(20);

impl QueueRecord {
    /// Puts later commands behind all earlier ones that are left, for `Fault::FailureLosesOrder`.
    pub fn repair(&mut self) -> Result<()> {
        // Clover lets go of failed commands in a flush, and until then fails each new one.
        self.flush()?;
        self.prune();
        let action = if self.queue.is_in_order() { Action::Marker } else { Action::Barrier };
        let deadline = Instant::now() + LONGEST_LINGERING;
        loop {
            // SAFETY: the record keeps the queue alive.
            let repair = unsafe { self.queue.enqueue_own(action, &self.free_ends) }?;
            if !self.queue.faults.has(Fault::FailureLingers) || !self.fails(&repair, deadline)? {
                return Ok(());
            }
        }
    }

    /// Whether the driver fails a new command before `deadline`. A wait could last as long as the
    /// commands before it, which another binding's user event may hold.
    fn fails(&self, command: &OwnedEvent, deadline: Instant) -> Result<bool> {
        self.flush()?;
        while Instant::now() < deadline {
            match command.status()? {
                ExecutionStatus::Complete => break,
                ExecutionStatus::Failed(_) => return Ok(true),
                _ => thread::yield_now(),
            }
        }
        Ok(false)
    }
}
