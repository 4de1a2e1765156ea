//! Recording commands that another binding enqueued.

use std::ffi::c_void;
use std::sync::Arc;

use super::host;
use super::profiler::{Profiler, Sources};
use super::queue_log::QueueLog;
use crate::error::{Error, Result};
use crate::ffi::Raw;
use crate::object::{Borrowed, CommandInfo, CommandKind, OwnedEvent};
use crate::types::{CommandType, QueueProperties};
use crate::{Query, RawHandle, info, kind};
use cl_profile::ledger::{Bracket, HostNs, Window};

/// Other bindings' queues are first checked for being idle when there are this many.
const FIRST_PRUNING: usize = 64;

/// A command that has not ended is taken to be recorded this soon after its enqueue.
const LONGEST_DELAY_NS: HostNs = 60_000_000_000;

impl Sources {
    /// Forgets the idle queues of other bindings, because nothing tells us when such a queue is
    /// released.
    fn prune_foreign(&mut self) {
        if self.foreign.len() >= FIRST_PRUNING.max(2 * self.foreign_left_by_last_pruning) {
            self.foreign.retain(|_, log| Arc::strong_count(log) > 1 || !log.close_if_empty());
            self.foreign_left_by_last_pruning = self.foreign.len();
        }
    }
}

impl Profiler {
    /// Records a command of another binding, such as opencl3 or ocl, under `name` and the current
    /// scope. The event is retained, so the caller may drop its own at once.
    ///
    /// Call this right after the enqueue. That moment places the device's clock on the timeline,
    /// and the command's timestamps are believed only if the enqueue was within a minute before it.
    /// The queue is a parameter because an event can outlive its queue. [`finish`](Self::finish)
    /// waits for the command, so first set any user event that gates it.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if the event is null or is not a command of `queue`, or if the queue
    /// was created without `CL_QUEUE_PROFILING_ENABLE`. The driver's error if it refuses a query of
    /// either.
    pub fn record_event(
        &self,
        name: &str,
        queue: &impl RawHandle<kind::Queue>,
        event: &impl RawHandle<kind::Event>,
    ) -> Result<()> {
        let now = host::now();
        let bracket = Bracket { before: None, after: Some(now) };
        if event.raw_handle().is_null() {
            return Err(Error::InvalidInput(
                "the event is empty: pass it to a command first".into(),
            ));
        }
        if info::CL_EVENT_COMMAND_QUEUE::read(event)?.address() != queue.raw_handle().addr() {
            return Err(Error::InvalidInput("the event is not a command of this queue".into()));
        }
        let log = self.foreign_log(queue)?;
        let kind = kind_of(info::CL_EVENT_COMMAND_TYPE::read(event)?);
        if self.recorder.wants(kind) {
            let command = CommandInfo { kind, name, size: 0, launch: None, is_pageable: false };
            // SAFETY: `RawHandle` vouches for the event.
            let retain = || unsafe { OwnedEvent::retain(Raw(event.raw_handle())) }.map(Into::into);
            let status = info::CL_EVENT_COMMAND_EXECUTION_STATUS::read(event);
            let is_recent = status.is_ok_and(|status| !status.has_ended());
            let from = if is_recent { now - LONGEST_DELAY_NS } else { Window::OPEN.from };
            let event = log.is_to_be_timed(&command).then(retain).transpose()?;
            log.add(&command, Some(&bracket), from, event);
        }
        Ok(())
    }

    /// As [`record_event`](Self::record_event), for a `cl_command_queue` and a `cl_event`. The
    /// caller keeps its references.
    ///
    /// # Errors
    /// As for `record_event`, and if either pointer is null.
    ///
    /// # Safety
    /// The queue and the event are alive, and come from the loader that this crate
    /// [uses](RawHandle#safety).
    pub unsafe fn record_raw_event(
        &self,
        name: &str,
        queue: *mut c_void,
        event: *mut c_void,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.record_event(name, &Borrowed::new(queue)?, &Borrowed::new(event)?) }
    }

    fn foreign_log(&self, queue: &impl RawHandle<kind::Queue>) -> Result<Arc<QueueLog>> {
        // The queue is asked each time, because a new queue may have an old one's address.
        if !info::CL_QUEUE_PROPERTIES::read(queue)?.contains(QueueProperties::PROFILING_ENABLE) {
            let cure = "create it with CL_QUEUE_PROFILING_ENABLE";
            return Err(Error::InvalidInput(format!("the queue records no timestamps: {cure}")));
        }
        let device = info::CL_QUEUE_DEVICE::read(queue)?;
        let (key, mut sources) =
            ((queue.raw_handle().addr(), device.address()), self.sources.lock());
        if !sources.foreign.contains_key(&key) {
            // SAFETY: the queue keeps its device alive.
            let device = unsafe { Borrowed::new(device.as_pointer()) }?;
            sources.prune_foreign();
            // The log counts as out of order, because the caller may record its events in any
            // order.
            let log = self.new_log(&mut sources, &device, false);
            sources.foreign.insert(key, log);
        }
        Ok(Arc::clone(&sources.foreign[&key]))
    }
}

/// The kind of an event's command, by its `CL_EVENT_COMMAND_TYPE`.
fn kind_of(command: CommandType) -> CommandKind {
    use CommandType as T;
    match command {
        T::NDRANGE_KERNEL | T::TASK | T::NATIVE_KERNEL | T::COMMAND_BUFFER_KHR => {
            CommandKind::Kernel
        }
        T::READ_BUFFER | T::READ_BUFFER_RECT | T::READ_IMAGE => CommandKind::Read,
        T::WRITE_BUFFER | T::WRITE_BUFFER_RECT | T::WRITE_IMAGE => CommandKind::Write,
        T::COPY_BUFFER | T::COPY_BUFFER_RECT | T::COPY_IMAGE | T::SVM_MEMCPY => CommandKind::Copy,
        T::COPY_IMAGE_TO_BUFFER | T::COPY_BUFFER_TO_IMAGE => CommandKind::Copy,
        T::MIGRATE_MEM_OBJECTS | T::SVM_MIGRATE_MEM => CommandKind::Copy,
        T::FILL_BUFFER | T::FILL_IMAGE | T::SVM_MEMFILL => CommandKind::Fill,
        T::MAP_BUFFER | T::MAP_IMAGE | T::SVM_MAP => CommandKind::Map,
        T::UNMAP_MEM_OBJECT | T::SVM_UNMAP => CommandKind::Unmap,
        _ => CommandKind::Sync,
    }
}
