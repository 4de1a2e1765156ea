//! Mapping memory for the host.

use bytemuck::Pod;
use opencl_sys::{CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION};

use super::mapping::Mapping;
use super::{Access, BufferSlice, Command, ImageRegion, Mapped, MappedImage, Operation, Pending};
use super::{ReadOnly, ReadWrite, Region};
use crate::error::Result;
use crate::object::Queue;
use crate::object::memory::View;
use crate::object::order::Wants;

/// A command that maps a region of `T`s, and gives the guard `G`.
#[derive(Debug)]
pub struct Map<'a, T, G> {
    view: Result<View<'a, T>>,
    flags: u64,
    guard: fn(Mapping) -> G,
    /// Sets the elements of a mapping for writing, which the driver leaves undefined.
    initialise: Option<fn(&mut G)>,
}

/// Every driver's mappings are aligned to this.
const USUAL_ALIGNMENT: usize = 16;

impl Queue {
    /// Maps a buffer or a slice for reading.
    ///
    /// The map waits for the commands so far on each queue that has used the buffer, except those
    /// that a [`UserEvent`](crate::UserEvent) holds and that have nothing to do with it. Until the
    /// guard is dropped, commands on the buffer and on all that overlap it are refused.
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

    /// As [`map`](Self::map), to replace the elements. The guard starts as zeros, and the buffer may
    /// be `HOST_WRITE_ONLY`. With `wait()`, the old elements are not fetched from the device.
    pub fn map_write<'a, T: Pod>(
        &'a self,
        region: impl Into<BufferSlice<'a, T>>,
    ) -> Command<'a, Map<'a, T, Mapped<T, ReadWrite>>> {
        let initialise: fn(&mut Mapped<T, ReadWrite>) = Mapped::clear;
        let (view, initialise) = (region.into().view(), Some(initialise));
        self.command(Map { view, flags: CL_MAP_WRITE, guard: Mapped::new, initialise })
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

    /// Ends a mapping of this context. Dropping its guard does the same.
    ///
    /// Later commands on the memory wait for the unmap. While a [`UserEvent`](crate::UserEvent) holds
    /// it, those are refused that neither follow it in its queue nor name its event. If that gate
    /// fails, the host's writes may be lost, which never happens to a guard that is dropped.
    pub fn unmap(&self, guard: impl Into<Mapping>) -> Command<'_, impl Operation> {
        self.command(guard.into())
    }

    fn map_with<'a, T, A: Access, G>(
        &'a self,
        region: impl Region<'a, Item = T>,
        guard: fn(Mapping) -> G,
    ) -> Command<'a, Map<'a, T, G>> {
        self.command(Map { view: region.view(), flags: A::FLAGS, guard, initialise: None })
    }
}

impl<T: Pod, G> Command<'_, Map<'_, T, G>> {
    /// Maps the region, and waits until the host may use it.
    ///
    /// # Errors
    /// [`Error::Busy`](crate::Error::Busy) while the memory is mapped or another thread transfers it,
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for a region that is out of bounds,
    /// and otherwise as for [`Event::wait`](crate::Event::wait).
    pub fn wait(mut self) -> Result<G> {
        let initialise = self.operation.initialise;
        // The old elements may go only if the guard is sure to be initialised before its unmap.
        if initialise.is_some()
            && align_of::<T>() <= USUAL_ALIGNMENT
            && self.target.queue.device().facts().is_at_least(1, 2)
        {
            self.operation.flags = CL_MAP_WRITE_INVALIDATE_REGION;
        }
        let (guard, mut mapping) = (self.operation.guard, self.begin(Wants::End)?);
        mapping.map.wait()?;
        mapping.is_ready = true;
        let mut guard = guard(mapping);
        initialise.inspect(|initialise| initialise(&mut guard));
        Ok(guard)
    }

    /// Enqueues the map. Commands on the memory are refused from now on.
    ///
    /// # Errors
    /// As for `wait`, except that a failure on the device shows only in the [`Pending`].
    pub fn start(self) -> Result<Pending<G>>
    where
        G: Send + Sync + 'static,
    {
        let initialise = self.operation.initialise.unwrap_or(|_| {});
        let (guard, mapping) = (self.operation.guard, self.begin(Wants::Event)?);
        let (event, guard) = (mapping.map.clone(), guard(mapping));
        // A guard's unmap waits for its map.
        Ok(Pending::new(event, Box::new(guard), |guard, _| drop(guard)).prepared_by(initialise))
    }

    fn begin(self, wants: Wants) -> Result<Mapping> {
        let Map { view, flags, .. } = self.operation;
        Mapping::begin(self.target.submission(wants), &view?, flags)
    }
}
