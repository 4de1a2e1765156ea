//! The pinned memory that one device's transfers go through. Pinning is slow, so the blocks are kept.

use std::sync::Arc;

use crate::object::Device;
use crate::object::order::Order;
use crate::object::pinned_block::PinnedBlock;
use crate::sync::{Mutex, Rank};

pub(super) const BLOCK_SIZES: [usize; 4] = [1 << 20, 4 << 20, 16 << 20, 32 << 20];
const MOST_BYTES: usize = 128 << 20;

/// Pinning a byte takes as long as staging saves on about this many. So a block is pinned only once that
/// much has been moved, and a program with one modest transfer loses nothing.
const BYTES_TO_EARN_ONE: usize = 8;

/// A smaller read saves as much time as one of this size, since most of its time is fixed.
const LEAST_CREDIT: usize = 40 << 10;

pub(super) struct PinnedPool {
    order: Arc<Order>,
    device: Device,
    blocks: Mutex<Blocks>,
}

#[derive(Default)]
struct Blocks {
    idle: Vec<PinnedBlock>,
    /// With the blocks that are lent.
    bytes: usize,
    /// The bytes that have been moved, and have not paid for a block yet.
    credit: usize,
}

/// A block that goes back to its pool at the drop, when no command may be using it.
pub(in crate::object) struct Loan {
    /// `None` only in the drop.
    block: Option<PinnedBlock>,
    pool: Arc<PinnedPool>,
}

impl PinnedPool {
    pub fn new(order: &Arc<Order>, device: &Device) -> Arc<Self> {
        let blocks = Mutex::new(Rank::Leaf, Blocks::default());
        Arc::new(Self { order: Arc::clone(order), device: device.clone(), blocks })
    }

    /// Counts a transfer that could use pinned memory. Says whether a block of `size` is pinned or earned.
    pub fn earn(&self, bytes: usize, size: usize) -> bool {
        let blocks = &mut *self.blocks.lock();
        blocks.credit = blocks.credit.saturating_add(bytes.max(LEAST_CREDIT));
        blocks.bytes >= size || blocks.credit / BYTES_TO_EARN_ONE >= size
    }

    /// A block of at least `least` bytes, and of `best` bytes if there is one or one has been earned.
    pub fn borrow(self: &Arc<Self>, least: usize, best: usize) -> Option<Loan> {
        let mut blocks = self.blocks.lock();
        let best = BLOCK_SIZES.into_iter().find(|size| *size >= best).unwrap_or(best);
        let distance = |size: usize| (size < best, size.abs_diff(best));
        let sizes = blocks.idle.iter().map(PinnedBlock::size).enumerate();
        let idle = sizes.filter(|(_, size)| *size >= least).min_by_key(|(_, size)| distance(*size));
        let allowed = best.min(blocks.credit / BYTES_TO_EARN_ONE).min(MOST_BYTES - blocks.bytes);
        let is_better = |size: &usize| *size >= least && idle.is_none_or(|(_, idle)| *size > idle);
        let block = match BLOCK_SIZES.into_iter().rfind(|size| *size <= allowed).filter(is_better) {
            None => blocks.idle.swap_remove(idle?.0),
            Some(size) => {
                // If the system refuses to pin the block, the next try must be earned again.
                blocks.credit -= size * BYTES_TO_EARN_ONE;
                blocks.bytes += size;
                drop(blocks);
                let pinned = PinnedBlock::new(&self.order, &self.device, size);
                pinned.inspect_err(|_| self.blocks.lock().bytes -= size).ok()?
            }
        };
        Some(Loan { block: Some(block), pool: Arc::clone(self) })
    }

    pub fn release_idle(&self) {
        let mut blocks = self.blocks.lock();
        let idle = std::mem::take(&mut blocks.idle);
        blocks.bytes -= idle.iter().map(PinnedBlock::size).sum::<usize>();
        drop(blocks);
    }
}

impl Loan {
    pub fn start(&self) -> *mut u8 {
        self.block.as_ref().map_or(std::ptr::null_mut(), PinnedBlock::start)
    }

    pub fn size(&self) -> usize {
        self.block.as_ref().map_or(0, PinnedBlock::size)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if self.pool.order.is_lost() {
            // The driver may still be using the block.
            return std::mem::forget(self.block.take());
        }
        self.pool.blocks.lock().idle.extend(self.block.take());
        if self.pool.order.is_frugal() {
            self.pool.release_idle();
        }
    }
}
