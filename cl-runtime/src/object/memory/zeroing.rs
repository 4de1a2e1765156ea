//! Making new memory zero on the device, before anyone can see it.

use super::View;
use crate::fault::Fault;
use crate::object::action::{Action, Form};
use crate::object::{Context, Device};

/// Below this, a copy of the host's zeros is done before a command has begun.
const SMALLEST_FILL: usize = 256 << 10;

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
    context.devices().iter().find(suits).filter(|_| is_better)
}

/// Starts to make the new object all zeros. Its commands wait for that on the device.
#[inline]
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
