//! For `clprobe compare`: notes which buffers and queues the program's commands have used.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use clprobe_layer::protocol::{Function, ObjectKind, Role};

use super::arguments::Arguments;
use super::gates::OUT_OF_ORDER;
use super::parents::place_of;
use crate::driver::{self, Handle};
use crate::inventory::Setting;
use crate::objects::objects;

static FIRST_QUEUE: AtomicUsize = AtomicUsize::new(0);
static MAY_OVERLAP: AtomicBool = AtomicBool::new(false);

/// Whether the program's commands may run at the same time, so that another may write a buffer between
/// the two copies around a launch.
pub fn may_overlap() -> bool {
    MAY_OVERLAP.load(Relaxed)
}

/// A number that stays the same only while no memory of the device's own can have changed. `None` if some may
/// change at any time.
pub fn state_of_memory() -> Option<u64> {
    let objects = objects();
    (!may_overlap() && !objects.has_mappings()).then_some(objects.inventory.changes)
}

/// Takes in a command that is about to be enqueued.
pub unsafe fn note<A: Arguments>(it: A, queue: Handle) {
    let first = FIRST_QUEUE.compare_exchange(0, queue.address(), Relaxed, Relaxed);
    // SAFETY: the driver checks the queue as it would the command's.
    let flags = || unsafe { driver::of(queue).number(queue, driver::QUEUE_PROPERTIES) };
    let may_overlap = match first {
        Ok(_) => queue != Handle::NULL && flags().is_none_or(|it| it & OUT_OF_ORDER != 0),
        Err(first) => first != queue.address(),
    };
    MAY_OVERLAP.fetch_or(may_overlap, Relaxed);
    let only_reads = matches!(
        A::FUNCTION,
        Function::clEnqueueReadBuffer
            | Function::clEnqueueReadBufferRect
            | Function::clEnqueueReadImage
    );
    objects().inventory.changes += u64::from(!only_reads);
    for memory in memory_of(it) {
        // SAFETY: the program has a reference to the memory.
        let (root, _) = unsafe { place_of(driver::of(memory), memory) };
        objects().inventory.unused.remove(&root);
    }
}

/// The live buffers and images that the command names, as long as any buffer is unused.
fn memory_of<A: Arguments>(it: A) -> Vec<Handle> {
    let (mut named, inventory) = (Vec::new(), &mut objects().inventory);
    if matches!(A::FUNCTION, Function::clEnqueueCommandBufferKHR | Function::clEnqueueNativeKernel)
    {
        inventory.unused.clear();
    }
    if inventory.unused.is_empty() {
        return Vec::new();
    }
    it.list_handles(&mut named);
    let mut handles = Vec::from_iter(named.into_iter().map(|(_, handle)| handle));
    if A::FUNCTION.role() == Role::Launch {
        let kernel = Handle::at(it.named("kernel").unwrap_or(0) as usize);
        let arguments =
            inventory.kernels.get(&kernel).into_iter().flat_map(|it| it.arguments.values());
        handles.extend(arguments.filter_map(|setting| match setting {
            Setting::Object(_, object) => Some(*object),
            _ => None,
        }));
    }
    handles.retain(|it| {
        matches!(inventory.kind_of(*it), Some(ObjectKind::Buffer | ObjectKind::Image))
    });
    handles
}
