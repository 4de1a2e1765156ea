//! Host memory that the driver has pinned: an `ALLOC_HOST_PTR` buffer that stays mapped.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};

use super::Device;
use super::action::{Action, Area, HostArea};
use super::handle::Owned;
use super::order::{Order, Reference};
use crate::error::{Error, Result};
use crate::ffi::{self, Raw};
use crate::sync::{Mutex, Rank};

const MAP_FLAGS: u64 = CL_MAP_READ | CL_MAP_WRITE;
const PAGE_SIZE: usize = 4096;

/// The addresses and the context of each block, in the order of the addresses.
static BLOCKS: Mutex<Vec<(Range<usize>, Raw)>> = Mutex::new(Rank::Leaf, Vec::new());

/// A block starts as zeros. It does not own its `Context`, so that a context and a clean-up may own it.
pub(super) struct PinnedBlock {
    /// `None` on a CPU device, where the block is from the allocator.
    buffer: Option<Reference>,
    start: Raw,
    layout: Layout,
    device: Device,
    order: Arc<Order>,
}

impl PinnedBlock {
    /// `size` is not zero.
    #[inline]
    pub fn new(order: &Arc<Order>, device: &Device, size: usize) -> Result<Self> {
        let too_large = || Error::Other(format!("the host has no memory for {size} bytes"));
        let layout = Layout::from_size_align(size, PAGE_SIZE).map_err(|_| too_large())?;
        // A CPU device has no bus, and its map would wait until a kernel leaves it a core.
        let (buffer, start) = if device.facts().is_cpu {
            // SAFETY: the size is not zero.
            (None, Raw(unsafe { alloc::alloc(layout) }.cast()))
        } else {
            map_new_buffer(order, device, size).map(|(buffer, start)| (Some(buffer), start))?
        };
        if start == Raw::NULL {
            return Err(too_large());
        }
        // SAFETY: that many bytes are ours to write.
        unsafe { start.0.write_bytes(0, size) };
        let (mut blocks, address) = (BLOCKS.lock(), start.0.addr());
        let index = blocks.partition_point(|(block, _)| block.start < address);
        blocks.insert(index, (address..address + size, order.context()));
        drop(blocks);
        Ok(Self { buffer, start, layout, device: device.clone(), order: Arc::clone(order) })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.0.cast()
    }

    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// Whether one of the context's blocks has this address.
    pub fn has_pinned(order: &Order, address: usize) -> bool {
        let blocks = BLOCKS.lock();
        let nearest = blocks.get(blocks.partition_point(|(block, _)| block.end <= address));
        nearest
            .is_some_and(|(block, context)| block.start <= address && *context == order.context())
    }
}

/// A new buffer in pinned memory, and the address at which all of it is mapped.
#[inline]
fn map_new_buffer(order: &Arc<Order>, device: &Device, size: usize) -> Result<(Reference, Raw)> {
    let (flags, reply) = (CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, Cell::new(HostArea::NULL));
    // SAFETY: the context is alive, we own the new reference, and the area is all of the buffer.
    unsafe {
        let raw =
            order.with_room(|| ffi::clCreateBuffer(order.context(), flags, size, ptr::null()))?;
        let buffer = Reference::new(Owned::new(raw, ffi::clReleaseMemObject), order);
        let map = Action::Map { area: &Area::range(raw, 0, size), flags: MAP_FLAGS, reply: &reply };
        order.run_aside(device, &map).map(|()| (buffer, reply.get().start))
    }
}

impl Drop for PinnedBlock {
    fn drop(&mut self) {
        BLOCKS.lock().retain(|(block, _)| block.start != self.start.0.addr());
        let Some(buffer) = self.buffer.take() else {
            // SAFETY: `new` allocated the block with this layout.
            return unsafe { alloc::dealloc(self.start.0.cast(), self.layout) };
        };
        let (area, host) =
            (Area::range(buffer.raw(), 0, self.layout.size()), HostArea::at(self.start));
        let unmap = Action::Unmap { area: &area, host, map_flags: MAP_FLAGS };
        // SAFETY: this is the address that the map gave, and its owner is gone.
        if let Ok(end) = unsafe { self.order.start_aside(&self.device, &unmap) } {
            self.order.after_ends(vec![end], move |_| drop(buffer));
        }
    }
}
