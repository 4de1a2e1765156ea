//! Device memory that one staged transfer goes through.

use std::ptr;
use std::sync::Arc;

use crate::ffi;
use crate::object::Device;
use crate::object::action::{Area, Form};
use crate::object::handle::Owned;
use crate::object::order::{IfBusy, Order, Recipe, Reference, Shape};
use crate::types::MemFlags;

/// Sizes are rounded up to a power of two, or above this to a multiple of it, so that transfers of
/// changing sizes find the same spare.
const LARGEST_STEP: usize = 64 << 20;

/// Drop it only once no command uses it.
pub(in crate::object) struct Scratch {
    handle: Reference,
    recipe: Recipe,
    /// The part that the transfer uses.
    pub area: Area,
    order: Arc<Order>,
}

impl Scratch {
    /// Room for the bytes of `region`, or `None` if the device cannot spare that.
    pub(super) fn new(order: &Arc<Order>, device: &Device, region: &Area) -> Option<Self> {
        let step = region.bytes.min(LARGEST_STEP).next_power_of_two();
        let largest = device.facts().max_mem_alloc_size.try_into().unwrap_or(usize::MAX);
        let size = region.bytes.checked_next_multiple_of(step)?.min(largest);
        if size < region.bytes || !order.has_room_for_scratch(size) {
            return None;
        }
        let (is_svm, flags) = (region.form == Form::Svm, MemFlags::READ_WRITE);
        let recipe = Recipe { size, flags, shape: Shape::Scratch { device: device.raw, is_svm } };
        // SAFETY: the region shows that the devices have such memory, and we own the new reference.
        let allocate = || unsafe {
            order.make_room_for(size);
            if is_svm {
                return order.allocate_svm(size).ok();
            }
            let raw = ffi::clCreateBuffer(order.context(), flags.bits(), size, ptr::null()).ok()?;
            Some(Reference::new(Owned::new(raw, ffi::clReleaseMemObject), order))
        };
        let spare = order.take_spare(&recipe, IfBusy::Leave);
        let handle = spare.map(|spare| spare.handle).or_else(allocate)?;
        order.count_alive(size, true);
        let area = Recipe { size: region.bytes, ..recipe }.area(handle.raw());
        Some(Self { handle, recipe, area, order: Arc::clone(order) })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.order.count_alive(self.recipe.size, false);
        match self.order.is_lost() {
            true => std::mem::forget(self.handle.take()),
            false => self.order.keep_idle(self.recipe, self.handle.take()),
        }
    }
}
