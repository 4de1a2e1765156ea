//! Queues that no caller sees, and that no gate can therefore hold.

use std::sync::Arc;

use super::queue::{create_queue, no_event};
use super::{Order, OrderedQueue, Request, Wants};
use crate::error::Result;
use crate::object::Device;
use crate::object::action::Action;
use crate::object::handle::Owned;
use crate::types::QueueProperties;

impl Order {
    /// A queue of the driver that the order does not know. The reference keeps it alive.
    pub(super) fn unlisted_queue(
        &self,
        device: &Device,
        properties: QueueProperties,
    ) -> Result<(Owned, OrderedQueue)> {
        let handle = create_queue(&self.context, device, properties)?;
        let queue = OrderedQueue::new(&handle, device, properties);
        Ok((handle, queue))
    }

    /// Runs a command on memory that nobody else can use yet, or any more, and waits for it.
    ///
    /// # Safety
    /// As for [`Action::call`].
    pub(in crate::object) unsafe fn run_aside(
        &self,
        device: &Device,
        action: &Action<'_>,
    ) -> Result<()> {
        let queue = self.idle_queue(device)?;
        let (wants, may_be_held) = (Wants::Event, false);
        let request = Request { queue: &queue, action, uses: &[], after: &[], wants, may_be_held };
        // SAFETY: as the caller promises. The queue stays open as long as the order lives.
        let sent = unsafe { self.submit(&request) };
        let outcome = sent.and_then(|event| self.wait(&event.ok_or_else(no_event)?, Some(&queue)));
        self.idle_queues.lock().push(queue);
        outcome
    }

    /// Each is for one thread at a time, so that none waits for another's command.
    fn idle_queue(&self, device: &Device) -> Result<Arc<OrderedQueue>> {
        let mut idle = self.idle_queues.lock();
        if let Some(index) = idle.iter().position(|queue| queue.device == *device) {
            return Ok(idle.swap_remove(index));
        }
        drop(idle);
        let properties = QueueProperties::empty();
        Ok(self.open_queue(self.create_queue(device, properties)?, device, properties, false))
    }
}
