//! Mapping memory for the host.
//!
//! A mapping is a Rust slice, so no command may touch the memory while it lives. Later commands
//! are refused by a flag on the memory. Earlier ones are waited for, on every queue that used it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytemuck::Pod;
use opencl_sys::CL_NON_BLOCKING;

use super::{Access, BufferSlice, Command, ImageRegion, Mapped, MappedImage, Operation, Pending};
use super::{ReadOnly, ReadWrite, Region, Target};
use crate::error::{Error, Result};
use crate::ffi::{self, Enqueue, Raw};
use crate::object::event::wait_until_ended;
use crate::object::handle::OwnedEvent;
use crate::object::memory::{ImageShape, Layout, Memory, View};
use crate::object::queue::{Channel, CommandInfo, CommandKind, Submission, required};
use crate::object::{Event, Queue};
use crate::sync;

/// A command that maps a region of `T`s, and gives the guard `G`.
#[derive(Debug)]
pub struct Map<'a, T, G> {
    view: Result<View<'a, T>>,
    flags: u64,
    guard: fn(Mapping) -> G,
}

impl Queue {
    /// Maps a buffer or a slice for reading.
    ///
    /// The map waits for the commands so far on each queue that has used the buffer. Until the guard
    /// is dropped, commands on the buffer and on all that share its memory are refused.
    pub fn map<'a, T: Pod>(
        &'a self,
        region: impl Into<BufferSlice<'a, T>>,
    ) -> Command<'a, Map<'a, T, Mapped<T, ReadOnly>>> {
        self.map_with::<_, ReadOnly, _>(region.into(), Mapped::new)
    }

    /// As [`map`](Self::map), for reading and writing.
    pub fn map_mut<'a, T: Pod>(
        &'a self,
        region: impl Into<BufferSlice<'a, T>>,
    ) -> Command<'a, Map<'a, T, Mapped<T, ReadWrite>>> {
        self.map_with::<_, ReadWrite, _>(region.into(), Mapped::new)
    }

    /// As [`map`](Self::map), for an image or a region of one.
    pub fn map_image<'a, T: Pod>(
        &'a self,
        region: impl Into<ImageRegion<'a, T>>,
    ) -> Command<'a, Map<'a, T, MappedImage<T, ReadOnly>>> {
        self.map_with::<_, ReadOnly, _>(region.into(), MappedImage::new)
    }

    /// As [`map_image`](Self::map_image), for reading and writing.
    pub fn map_image_mut<'a, T: Pod>(
        &'a self,
        region: impl Into<ImageRegion<'a, T>>,
    ) -> Command<'a, Map<'a, T, MappedImage<T, ReadWrite>>> {
        self.map_with::<_, ReadWrite, _>(region.into(), MappedImage::new)
    }

    /// Ends a mapping of this context. Dropping its guard does the same, and waits for it.
    ///
    /// Until the unmap has ended, a command on the memory that could overtake it waits on the host,
    /// or is refused if a [`UserEvent`](crate::UserEvent) may be holding the unmap.
    pub fn unmap(&self, guard: impl Into<Mapping>) -> Command<'_, impl Operation> {
        let mut mapping = guard.into();
        self.command(move |to: Submission<'_>| mapping.end(to))
    }

    fn map_with<'a, T, A: Access, G>(
        &'a self,
        region: impl Region<'a, Item = T>,
        guard: fn(Mapping) -> G,
    ) -> Command<'a, Map<'a, T, G>> {
        self.command(Map { view: region.view(), flags: A::FLAGS, guard })
    }
}

impl<T: Pod, G> Command<'_, Map<'_, T, G>> {
    /// Maps the region, and waits until the host may use it.
    pub fn wait(self) -> Result<G> {
        let (event, guard) = self.begin()?;
        event.wait().map(|()| guard)
    }

    /// Enqueues the map. Commands on the memory are refused from now on.
    pub fn start(self) -> Result<Pending<G>>
    where
        G: Send + Sync + 'static,
    {
        self.begin().map(|(event, guard)| Pending::new(event, guard))
    }

    fn begin(self) -> Result<(Event, G)> {
        let Map { view, flags, guard } = self.operation;
        let (event, mapping) = Mapping::begin(&self.target, &view?, flags)?;
        Ok((event, guard(mapping)))
    }
}

/// A mapped region without its element type.
#[derive(Debug)]
pub struct Mapping {
    queue: Queue,
    /// `None` once the unmap has been enqueued.
    claim: Option<Claim>,
    pub(super) start: Raw,
    pub(super) size: [usize; 3],
    /// The bytes from one row to the next, and from one slice to the next.
    pub(super) pitches: [usize; 2],
    bytes: usize,
}

impl Mapping {
    fn begin<T>(target: &Target<'_>, view: &View<'_, T>, flags: u64) -> Result<(Event, Self)> {
        ensure!(view.len() > 0, "cannot map an empty region");
        let queue = target.queue;
        let claim = Claim::take(view.memory, queue)?;
        let markers = claim.earlier_commands(queue)?;

        let name = if view.layout == Layout::Linear { "map buffer" } else { "map image" };
        let command = CommandInfo { kind: CommandKind::Map, name, size: view.bytes() };
        let (mut start, mut pitches) = (Raw::NULL, [0; 2]);
        let event = target.event(|to| {
            to.send_checked(
                command,
                &markers,
                || Ok(()),
                |to| {
                    (start, pitches) = map(to, view, flags)?;
                    Ok(())
                },
            )
        })?;

        let (queue, size, bytes) = (queue.clone(), view.grid.size, view.bytes());
        let mapping = Self { queue, claim: Some(claim), start, size, pitches, bytes };
        if !mapping.holds::<T>() {
            drop(Pending::new(event, mapping));
            let name = std::any::type_name::<T>();
            return Err(Error::Other(format!(
                "the driver's mapping is misaligned or too small for {name}"
            )));
        }
        Ok((event, mapping))
    }

    /// Whether each row is an aligned slice of `T` that overlaps no other.
    fn holds<T>(&self) -> bool {
        let ([width, height, depth], [row, slice]) = (self.size, self.pitches);
        [self.start.0.addr(), row, slice].iter().all(|bytes| bytes.is_multiple_of(align_of::<T>()))
            && (height == 1 || row >= width * size_of::<T>())
            && (depth == 1
                || slice >= row.saturating_mul(height - 1).saturating_add(width * size_of::<T>()))
    }

    fn end(&mut self, to: Submission<'_>) -> Result<Option<OwnedEvent>> {
        ensure!(
            to.queue.context() == self.queue.context(),
            "the mapping belongs to another context"
        );
        let Some(Claim(memory)) = &self.claim else { return to.send_marker() };
        memory.usage().queues.fetch_or(to.queue.channel().bit, Ordering::Relaxed);
        let command = CommandInfo { kind: CommandKind::Unmap, name: "unmap", size: self.bytes };
        // SAFETY: this is the address that the map gave, and the guard that lent it out is gone.
        let event =
            Submission { wants_event: true, ..to }.send(command, [].into_iter(), |to| unsafe {
                ffi::clEnqueueUnmapMemObject(to, memory.raw(), self.start.0)
            })?;
        if let Some(event) = event.as_ref().and_then(|event| event.try_clone().ok()) {
            memory.usage().begin_unmap(event, to.queue);
        }
        self.claim = None;
        Ok(event)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if let Some(Claim(memory)) = &self.claim {
            let (memory, queue) = (Arc::clone(memory), self.queue.clone());
            let event = self.end(Submission { queue: &queue, after: &[], wants_event: true });
            // Other queues see the host's writes only after the unmap. Behind a gate it may never end.
            if !queue.context().is_gated() {
                let _ = event.and_then(required).and_then(|event| wait_until_ended(&event));
                let _ = memory.usage().follow_unmap(&queue);
            }
        }
    }
}

fn map<T>(to: Enqueue<'_>, view: &View<'_, T>, flags: u64) -> Result<(Raw, [usize; 2])> {
    let (memory, grid) = (view.memory.raw(), &view.grid);
    let (mut row, mut slice) = (0, 0);
    // SAFETY: the view is inside a live object of its layout's kind.
    let start = unsafe {
        match view.layout {
            Layout::Image(_) => ffi::clEnqueueMapImage(
                to,
                memory,
                CL_NON_BLOCKING,
                flags,
                &grid.origin,
                &grid.size,
                &mut row,
                &mut slice,
            ),
            _ => ffi::clEnqueueMapBuffer(
                to,
                memory,
                CL_NON_BLOCKING,
                flags,
                view.offset(),
                view.bytes(),
            ),
        }
    }?;
    let rows_are_layers = matches!(view.layout, Layout::Image(ImageShape::LineArray(_)));
    Ok((start, if rows_are_layers { [slice, 0] } else { [row, slice] }))
}

/// Marks memory as mapped for as long as it lives. Forgetting it keeps the memory refused.
#[derive(Debug)]
struct Claim(Arc<Memory>);

impl Claim {
    fn take(memory: &Arc<Memory>, queue: &Queue) -> Result<Self> {
        // With this lock, no enqueue is half done.
        let gates = sync::write(&queue.context().0.gates);
        memory.note_use(queue)?;
        ensure!(
            gates.disordered_queues() & memory.usage().queues.load(Ordering::Relaxed) == 0,
            "a user event has failed while another is unset: set that one before mapping"
        );
        let is_free = memory.usage().blocking_transfers.load(Ordering::Acquire) == 0;
        ensure!(is_free, "another thread is reading or writing the memory: map it afterwards");
        memory.usage().is_mapped.store(true, Ordering::Release);
        Ok(Self(Arc::clone(memory)))
    }

    /// Markers behind every command that may still use the memory.
    fn earlier_commands(&self, queue: &Queue) -> Result<Vec<OwnedEvent>> {
        let context = queue.context();
        let mut channels =
            sync::lock(&context.0.queues).with_bits(self.0.usage().queues.load(Ordering::Relaxed));
        channels.retain(|channel| !(queue.is_in_order() && Arc::ptr_eq(channel, queue.channel())));
        let mark = |channel: &Arc<Channel>| {
            let marker = channel.mark(context)?;
            channel.flush(context).map(|()| marker)
        };
        channels.iter().map(mark).collect()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.usage().is_mapped.store(false, Ordering::Release);
    }
}
