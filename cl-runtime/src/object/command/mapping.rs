//! A mapped region, from its map to its unmap.

use std::cell::Cell;
use std::sync::Arc;
use std::{mem, ptr};

use super::{Operation, Sent, Submission};
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::ffi::Raw;
use crate::object::action::{Action, Area, HostArea, Pitches};
use crate::object::memory::{ImageShape, Layout, Memory, View};
use crate::object::order::{IfHeld, TrackedEvent, Wants};
use crate::object::{Event, Queue};

/// A mapped region without its element type. Commands on the memory are refused while it lives, and
/// for good if it is forgotten.
#[derive(Debug)]
pub struct Mapping {
    queue: Queue,
    pub(super) map: Event,
    /// `None` for an empty region, and once the unmap has been enqueued.
    memory: Option<Arc<Memory>>,
    area: Area,
    flags: u64,
    /// A wait for the map has succeeded, so the unmap need not name the map.
    pub(super) is_ready: bool,
    /// What the driver gave.
    mapped: HostArea,
    /// The region inside that.
    pub(super) host: HostArea,
    /// In elements.
    pub(super) size: [usize; 3],
}

impl Mapping {
    pub(super) fn begin<T>(to: Submission<'_>, view: &View<'_, T>, flags: u64) -> Result<Self> {
        if view.len() == 0 {
            let (host, area) = (HostArea::at(Raw(ptr::dangling_mut::<T>().cast())), view.area());
            let (queue, map, size) =
                (to.queue.clone(), to.event(to.send_marker()?)?, view.grid.size);
            return Ok(Self {
                queue,
                map,
                memory: None,
                area,
                flags,
                is_ready: true,
                mapped: host,
                host,
                size,
            });
        }
        let (mut area, reply) = (view.area(), Cell::new(HostArea::NULL));
        let rows_are_layers = matches!(view.layout, Layout::Image(ImageShape::LineArray(_)));
        // Fault::FirstLayerIsIgnored
        let skipped_layers = if rows_are_layers { mem::take(&mut area.origin[1]) } else { 0 };
        area.size[1] += skipped_layers;
        let action = Action::Map { area: &area, flags, reply: &reply };
        let (usage, order) = (to.usage(view.memory)?, to.queue.context().order());
        let mut last_mapped =
            order.faults().has(Fault::RemapLosesData).then(|| view.memory.last_mapped.lock());
        if let Some(last) = &mut last_mapped
            && **last != Some(area)
        {
            last.map_or(Ok(()), |_| order.wait_for_unmaps(usage, to.wants == Wants::End))?;
            **last = Some(area);
        }
        // SAFETY: the view is inside a live object.
        let map = to.event(unsafe { to.send(&action, &[usage]) }?)?;
        drop(last_mapped);

        let mapped @ HostArea { start, pitches: [row, slice] } = reply.get();
        let start = Raw(start.0.wrapping_byte_add(skipped_layers.wrapping_mul(slice)));
        let host =
            HostArea { start, pitches: if rows_are_layers { [slice, 0] } else { [row, slice] } };
        let (queue, memory) = (to.queue.clone(), Some(Arc::clone(view.memory)));
        let mapping = Self {
            queue,
            map,
            memory,
            area,
            flags,
            is_ready: false,
            mapped,
            host,
            size: view.grid.size,
        };
        if !holds::<T>(start, host.pitches, [mapping.size[0], area.size[1], area.size[2]]) {
            let name = std::any::type_name::<T>();
            return Err(Error::Other(format!(
                "the driver's mapping is misaligned or too small for {name}"
            )));
        }
        Ok(mapping)
    }

    #[inline]
    fn end(&mut self, to: Submission<'_>) -> Result<Sent> {
        ensure!(
            to.queue.context() == self.queue.context(),
            "the mapping belongs to another context"
        );
        let Some(memory) = &self.memory else { return to.send_marker() };
        let to = Submission { wants: Wants::Event, ..to };
        let action = Action::Unmap { area: &self.area, host: self.mapped, map_flags: self.flags };
        // SAFETY: this is the address that the map gave, and the guard that lent it out is gone.
        let sent = unsafe { to.send(&action, &[memory.usage()]) };
        // If a gate fails the map or the unmap, the mapping may linger in the driver.
        let is_free = |event: &TrackedEvent| !event.has_been_held();
        let is_sure =
            matches!(&sent, Ok(Some(unmap)) if is_free(unmap) && is_free(self.map.tracked()));
        if !is_sure || self.queue.context().order().is_shared() {
            memory.forbid_reuse();
        }
        let sent = sent?;
        // A gate may fail the unmap, and the driver then ends the mapping when it frees the memory.
        let needs_queue = self.queue.ordered().faults.has(Fault::MappingNeedsQueue);
        if needs_queue && sent.as_ref().is_some_and(TrackedEvent::has_been_held) {
            let _ = memory.keep_queue(self.queue.ordered());
        }
        self.memory = None;
        Ok(sent)
    }
}

/// Whether each row is an aligned slice of `T` that overlaps no other.
fn holds<T>(start: Raw, [row, slice]: Pitches, [width, height, depth]: [usize; 3]) -> bool {
    [start.0.addr(), row, slice].iter().all(|bytes| bytes.is_multiple_of(align_of::<T>()))
        && (height == 1 || row >= width * size_of::<T>())
        && (depth == 1
            || slice >= row.saturating_mul(height - 1).saturating_add(width * size_of::<T>()))
}

/// The unmap that the user asks for.
impl Operation for Mapping {
    #[inline]
    fn submit(mut self, to: Submission<'_>) -> Result<Sent> {
        self.end(to)
    }
}

impl Drop for Mapping {
    #[inline]
    fn drop(&mut self) {
        let Some(memory) = self.memory.clone() else { return };
        let (queue, map) = (self.queue.clone(), self.map.clone());
        let after = if self.is_ready { &[][..] } else { &[&map] };
        let to =
            Submission { if_held: IfHeld::Bypass, ..Submission::new(&queue, after, Wants::Event) };
        match self.end(to).and_then(|sent| to.event(sent)) {
            // Our commands wait for the unmap on the device, but another binding's cannot.
            Ok(unmap) if memory.is_shared() => unmap.wait_in_drop(),
            Ok(_) => {}
            Err(_) => memory.usage().abandon_mapping(),
        }
    }
}
