//! Host memory that the driver has pinned: an `ALLOC_HOST_PTR` buffer that stays mapped.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};

use super::Device;
use super::action::{Action, Area, HostArea};
use super::handle::Owned;
use super::order::Order;
use crate::error::Result;
use crate::ffi::{self, Raw};
use crate::sync::{Mutex, Rank};

const MAP_FLAGS: u64 = CL_MAP_READ | CL_MAP_WRITE;

/// The end and the context of each block, by its start.
static BLOCKS: Mutex<BTreeMap<usize, (usize, Raw)>> = Mutex::new(Rank::Leaf, BTreeMap::new());

/// It starts as zeros. It does not own its `Context`, so that a context and a clean-up may own it.
pub(super) struct PinnedBlock {
    /// `None` only in the drop.
    buffer: Option<Owned>,
    start: Raw,
    size: usize,
    device: Device,
    order: Arc<Order>,
}

impl PinnedBlock {
    pub fn new(order: &Arc<Order>, device: &Device, size: usize) -> Result<Self> {
        let (flags, reply) = (CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, Cell::new(HostArea::NULL));
        // SAFETY: the context is alive, we own the new reference, and the area is all of the buffer.
        // Once the map has ended, that many bytes are ours to write.
        let buffer = unsafe {
            let raw = ffi::clCreateBuffer(order.context(), flags, size, ptr::null())?;
            let (buffer, area) =
                (Owned::new(raw, ffi::clReleaseMemObject), &Area::range(raw, 0, size));
            order.run_aside(device, &Action::Map { area, flags: MAP_FLAGS, reply: &reply })?;
            reply.get().start.0.write_bytes(0, size);
            buffer
        };
        let (start, order) = (reply.get().start, Arc::clone(order));
        BLOCKS.lock().insert(start.0.addr(), (start.0.addr() + size, order.context()));
        Ok(Self { buffer: Some(buffer), start, size, device: device.clone(), order })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.0.cast()
    }

    /// Whether one of the context's blocks has this address.
    pub fn has_pinned(order: &Order, address: usize) -> bool {
        let nearest = BLOCKS.lock().range(..=address).next_back().map(|(_, block)| *block);
        nearest.is_some_and(|(end, context)| address < end && context == order.context())
    }
}

/// The blocks that a context keeps for staged transfers, because pinning is slow.
#[derive(Default)]
pub(super) struct StagingPool {
    idle: Vec<PinnedBlock>,
    /// With those in use.
    count: usize,
}

impl StagingPool {
    pub const BLOCK_SIZE: usize = 48 << 20;

    /// One for each direction.
    const MOST_BLOCKS: usize = 2;

    /// `None` if all are in use, or the driver pins no more.
    pub fn take(pool: &Mutex<Self>, order: &Arc<Order>, device: &Device) -> Option<PinnedBlock> {
        let mut locked = pool.lock();
        if !locked.idle.is_empty() || locked.count == Self::MOST_BLOCKS {
            return locked.idle.pop();
        }
        locked.count += 1;
        drop(locked);
        PinnedBlock::new(order, device, Self::BLOCK_SIZE)
            .inspect_err(|_| pool.lock().count -= 1)
            .ok()
    }

    pub fn give_back(&mut self, block: PinnedBlock) {
        self.idle.push(block);
    }
}

impl Drop for PinnedBlock {
    fn drop(&mut self) {
        BLOCKS.lock().remove(&self.start.0.addr());
        let Some(buffer) = self.buffer.take() else { return };
        let (area, host) = (Area::range(buffer.raw, 0, self.size), HostArea::at(self.start));
        let (order, device) = (Arc::clone(&self.order), self.device.clone());
        self.order.after_held_commands(move || {
            let unmap = Action::Unmap { area: &area, host, map_flags: MAP_FLAGS };
            // SAFETY: this is the address that the map gave, and its owner is gone.
            let _ = unsafe { order.run_aside(&device, &unmap) };
            drop(buffer);
        });
    }
}
