//! Pinned memory for reads that are too small to stage. The driver's own way through pinned memory takes
//! a seventh longer for 4 KiB, and a third longer for 1 MiB.

use std::sync::Arc;

use crate::object::Device;
use crate::object::order::Order;
use crate::object::pinned_block::PinnedBlock;
use crate::sync::{Mutex, Rank};

pub(super) const SIZE: usize = 1 << 20;

/// Pinning takes as long as about this many reads save.
const READS_TO_EARN: usize = 200;

/// The block, unless a read has it. A read may wait for a long kernel, so other threads do without.
pub(super) struct Landing(Mutex<State>);

#[derive(Default)]
struct State {
    reads: usize,
    block: Option<PinnedBlock>,
}

impl Default for Landing {
    fn default() -> Self {
        Self(Mutex::new(Rank::Leaf, State::default()))
    }
}

impl Landing {
    pub fn take(&self, order: &Arc<Order>, device: &Device) -> Option<PinnedBlock> {
        let mut state = self.0.lock();
        state.reads = state.reads.saturating_add(1);
        if state.reads != READS_TO_EARN {
            return state.block.take();
        }
        drop(state);
        PinnedBlock::new(order, device, SIZE).ok()
    }

    pub fn give_back(&self, block: PinnedBlock) {
        let other = self.0.lock().block.replace(block);
        drop(other);
    }

    pub fn release(&self) {
        let state = std::mem::take(&mut *self.0.lock());
        drop(state);
    }
}
