//! Making new memory zero on the device, before anyone can see it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Memory, View};
use crate::fault::Fault;
use crate::object::action::{Action, Form};
use crate::object::{Context, Device};

/// Below this, a copy of the host's zeros is done before a command has begun.
const SMALLEST_FILL: usize = 256 << 10;

/// A loop that makes and drops zeroed memory is faster than the fills. Past this much of that memory,
/// the host does the zeroing, which slows the loop down.
const MOST_WASTED_BYTES: usize = 64 << 20;

/// Counts memory that was dropped unused during its zeroing, until it has been released.
pub(super) struct Waste(Arc<AtomicUsize>, usize);

impl Waste {
    pub fn of(memory: &Memory) -> Option<Self> {
        (memory.usage.is_being_zeroed() && memory.usage.has_one_user()).then(|| {
            let total = Arc::clone(&memory.context.0.wasted_bytes);
            let bytes = SMALLEST_FILL.max(memory.own_bytes as usize);
            total.fetch_add(bytes, Ordering::Relaxed);
            Self(total, bytes)
        })
    }

    pub fn is_too_much(context: &Context) -> bool {
        context.0.wasted_bytes.load(Ordering::Relaxed) > MOST_WASTED_BYTES
    }
}

impl Drop for Waste {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Ordering::Relaxed);
    }
}

/// A device that should fill a new object of this size, among those that `can_use` it.
pub(super) fn device_to_fill(
    context: &Context,
    size: usize,
    can_use: impl Fn(&Device) -> bool,
) -> Option<&Device> {
    let suits = |device: &&Device| {
        let facts = device.facts();
        facts.can_call(1, 2) && size as u64 <= facts.max_mem_alloc_size && can_use(device)
    };
    let is_better = size >= SMALLEST_FILL || context.order().faults().has(Fault::FirstUseBlocks);
    context.devices().iter().find(suits).filter(|_| is_better && !Waste::is_too_much(context))
}

/// Starts to make the new object all zeros. Its commands wait for that on the device.
pub(super) fn fill_with_zeros<T>(all: &View<'_, T>, device: &Device) -> crate::Result<()> {
    let (area, memory) = (all.area(), all.memory);
    let action = match area.form {
        Form::Image => Action::FillImage(&area, [0; 4]),
        _ if area.bytes.is_multiple_of(4) => Action::FillBuffer(&area, &[0; 4]),
        _ => Action::FillBuffer(&area, &[0]),
    };
    // SAFETY: the view is inside a live object, whose drop keeps it until the fill has ended.
    unsafe { memory.context.order().start_zeroing(device, &action, memory.usage()) }
}
