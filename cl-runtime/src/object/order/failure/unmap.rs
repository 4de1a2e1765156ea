//! The unmap of a guard that was dropped. Nobody would hear of its failure, so no gate may fail it.

use std::sync::Arc;

use crate::error::Result;
use crate::object::order::{IfHeld, Order, Request, TrackedEvent};
use crate::types::QueueProperties;

impl Order {
    /// As [`submit`](Self::submit). For `Fault::FailedUnmapLosesWrites`, a request with
    /// [`IfHeld::Bypass`] that its queue refuses goes round that queue's held commands.
    ///
    /// # Safety
    /// As for `submit`.
    #[inline]
    pub(in crate::object) unsafe fn submit_or_bypass(
        self: &Arc<Self>,
        request: &Request<'_>,
    ) -> Result<Option<TrackedEvent>> {
        // SAFETY: as the caller promises.
        match unsafe { self.submit(request) } {
            // SAFETY: as above.
            Err(_) if request.if_held == IfHeld::Bypass => unsafe { self.bypass(request) },
            sent => sent,
        }
    }

    #[cold]
    unsafe fn bypass(self: &Arc<Self>, request: &Request<'_>) -> Result<Option<TrackedEvent>> {
        // The map may still be in its queue, and a queue that is never flushed may never run it.
        let (like, _) = (request.queue, self.flush(request.queue));
        let properties = like.properties & QueueProperties::PROFILING_ENABLE;
        let handle = self.create_queue(&like.device, properties)?;
        let queue = self.open_queue(handle, &like.device, properties, false);
        let request = Request { queue: &queue, if_held: IfHeld::Wait, ..*request };
        let has_failed = || request.after.iter().any(|map| map.ensure_not_failed().is_err());
        // SAFETY: as for `submit`, and the new queue is open.
        let sent = match unsafe { self.submit_out_of_line(&request) } {
            // SAFETY: as above.
            Err(_) if has_failed() => unsafe { self.submit_to_fail(&request) },
            sent => sent,
        };
        self.close_queue_of_unmap(&queue);
        sent
    }

    /// For `Fault::FailedMapIsWrittenBack`: an unmap that fails frees the mapping, and copies nothing.
    unsafe fn submit_to_fail(
        self: &Arc<Self>,
        request: &Request<'_>,
    ) -> Result<Option<TrackedEvent>> {
        let gate = self.new_gate()?;
        // SAFETY: as for `submit`.
        let sent = unsafe { self.submit_out_of_line(&Request { after: &[&gate], ..*request }) };
        let _ = self.fail_gate(&gate);
        sent
    }
}
