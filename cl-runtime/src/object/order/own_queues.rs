//! Queues that no caller sees, and that no gate can therefore hold.

use std::sync::Arc;

use super::queue::{End, QueueRecord, create_queue, no_event};
use super::{IfHeld, Order, OrderedQueue, Request, Wants};
use crate::error::Result;
use crate::object::Device;
use crate::object::action::Action;
use crate::object::handle::Owned;
use crate::types::QueueProperties;

/// The context's own queues on each device. A fill may wait for the commands of the memory's earlier
/// owner, so no command that the host waits for goes behind a fill.
#[derive(Default)]
pub(super) struct OwnQueues {
    awaited: Vec<Arc<OrderedQueue>>,
    unawaited: Vec<Arc<OrderedQueue>>,
}

impl OwnQueues {
    fn list(&mut self, is_awaited: bool) -> &mut Vec<Arc<OrderedQueue>> {
        if is_awaited { &mut self.awaited } else { &mut self.unawaited }
    }
}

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

    /// Enqueues a command on memory that nobody else can use yet, or any more.
    ///
    /// # Safety
    /// As for [`Action::call`].
    pub(in crate::object) unsafe fn start_aside(
        &self,
        device: &Device,
        action: &Action<'_>,
    ) -> Result<End> {
        // SAFETY: as the caller promises.
        let (event, queue) = unsafe { self.send_aside(device, action, Wants::Event) }?;
        let _ = self.flush(&queue);
        Ok((event, queue))
    }

    /// As `start_aside`, and waits for the command.
    ///
    /// # Safety
    /// As for [`Action::call`].
    pub(in crate::object) unsafe fn run_aside(
        &self,
        device: &Device,
        action: &Action<'_>,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        let (event, queue) = unsafe { self.send_aside(device, action, Wants::End) }?;
        self.wait(&event, Some(&queue))
    }

    unsafe fn send_aside(&self, device: &Device, action: &Action<'_>, wants: Wants) -> Result<End> {
        let (queue, if_held) = (self.own_queue(device, true)?, IfHeld::Refuse);
        let request = Request { queue: &queue, action, uses: &[], after: &[], wants, if_held };
        // SAFETY: as for `start_aside`. The queue stays open as long as the order lives.
        let event = unsafe { self.submit_out_of_line(&request) }?.ok_or_else(no_event)?;
        Ok((event, queue))
    }

    pub(super) fn own_queue(&self, device: &Device, is_awaited: bool) -> Result<Arc<OrderedQueue>> {
        let has_device = |queue: &&Arc<OrderedQueue>| queue.device == *device;
        let known = self.own_queues.lock().list(is_awaited).iter().find(has_device).cloned();
        if let Some(queue) = known {
            return Ok(queue);
        }
        let (handle, mut queue) = self.unlisted_queue(device, QueueProperties::empty())?;
        queue.is_own = true;
        let mut record = QueueRecord::new(queue);
        record.handles.push(handle);
        let queue = Arc::clone(&record.queue);
        self.state.write().queues.insert(queue.id, record);
        self.own_queues.lock().list(is_awaited).push(Arc::clone(&queue));
        Ok(queue)
    }
}
