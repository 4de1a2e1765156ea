//! Turns profiling on for every queue, and hides that from the program.

use super::arguments::*;
use super::call::{Call, Waited};
use crate::driver::{self, Handle, SUCCESS, Status, reply};
use crate::objects::{Request, objects};

const PROFILING: u64 = 2;
const ON_DEVICE: u64 = 4;
const PROPERTIES: u64 = driver::QUEUE_PROPERTIES.1 as u64;
const REFERENCE_COUNT: u32 = 0x1092;
const PROPERTIES_ARRAY: u32 = driver::QUEUE_PROPERTIES_ARRAY.1;

pub fn is_disguised(queue: Handle) -> bool {
    objects().disguised.contains_key(&queue)
}

pub fn any_is_disguised() -> bool {
    !objects().disguised.is_empty()
}

fn set_disguise(queue: Handle, request: Option<Request>) {
    match request {
        Some(request) => objects().disguised.insert(queue, request),
        None => objects().disguised.remove(&queue),
    };
}

/// Gives the queue that we made with profiling. If the driver has refused that one, the program's
/// own call gives the queue or the error.
fn ours_or(ours: Option<(Handle, Request)>, as_asked: impl FnOnce() -> Handle) -> Handle {
    let (queue, request) = match ours {
        Some((Handle::NULL, _)) | None => (as_asked(), None),
        Some((queue, request)) => (queue, Some(request)),
    };
    set_disguise(queue, request);
    queue
}

/// Copies a list of properties. `list` must be null, or pairs that end with a zero.
unsafe fn read_list(list: *const u64) -> Vec<u64> {
    if list.is_null() {
        return Vec::new();
    }
    // SAFETY: nothing is read past the zero.
    unsafe {
        let end = (0..).step_by(2).find(|at| *list.add(*at) == 0).unwrap_or(0);
        std::slice::from_raw_parts(list, end + 1).to_vec()
    }
}

/// The list with profiling turned on. Gives `None` if it has profiling already, or is for a queue
/// that the host cannot enqueue to.
fn with_profiling(list: &[u64]) -> Option<Vec<u64>> {
    let mut pairs = list.as_chunks::<2>().0.to_vec();
    match pairs.iter_mut().find(|[name, _]| *name == PROPERTIES) {
        Some([_, flags]) if *flags & (PROFILING | ON_DEVICE) != 0 => return None,
        Some([_, flags]) => *flags |= PROFILING,
        None => pairs.push([PROPERTIES, PROFILING]),
    }
    Some([pairs.as_flattened(), &[0]].concat())
}

/// Whether the driver has forgotten the list of properties that `queue` was made from, as NVIDIA
/// does with a list that has no flags. Only such a queue can tell. This releases the queue.
unsafe fn forgets_its_list(queue: Handle) -> bool {
    if queue == Handle::NULL {
        return false;
    }
    // SAFETY: the caller gives up a live queue.
    unsafe {
        let driver = driver::of(queue);
        let size = driver.size_of(queue, driver::QUEUE_PROPERTIES_ARRAY);
        clReleaseCommandQueue { object: queue }.send_to(driver);
        size == Some(0)
    }
}

fn forget(queue: Handle, call: &Call) {
    call.thread.inspect(|thread| thread.session.catalogue.forget_queue(queue));
}

pub unsafe fn create(it: clCreateCommandQueue, call: &mut Call) -> Handle {
    // SAFETY: see the docs of `hooks`.
    let mut with = |flags| unsafe { call.pass(clCreateCommandQueue { flags, ..it }) };
    let ours = (it.flags & PROFILING == 0).then(|| (with(it.flags | PROFILING), Request::Flags));
    ours_or(ours, || with(it.flags))
}

pub unsafe fn create_with_properties(
    it: clCreateCommandQueueWithProperties,
    call: &mut Call,
) -> Handle {
    let list = it.properties;
    // SAFETY: see the docs of `hooks`. A list of ours ends with a zero, and outlives the call.
    unsafe {
        let mut with =
            |properties| call.pass(clCreateCommandQueueWithProperties { properties, ..it });
        let mut asked = read_list(list.cast());
        let ours = with_profiling(&asked).map(|mut ours| {
            if !list.is_null() && ours.len() > asked.len() && forgets_its_list(with(list)) {
                asked.clear();
            }
            (with(ours.as_mut_ptr().cast()), Request::List(asked))
        });
        ours_or(ours, || with(list))
    }
}

pub unsafe fn create_khr(it: clCreateCommandQueueWithPropertiesKHR, call: &mut Call) -> Handle {
    let clCreateCommandQueueWithPropertiesKHR { context, device, properties, status } = it;
    let core = clCreateCommandQueueWithProperties { context, device, properties, status };
    // SAFETY: see the docs of `hooks`. The two functions have the same type.
    unsafe { create_with_properties(core, call) }
}

pub unsafe fn get_info(it: clGetCommandQueueInfo, call: &mut Call) -> Status {
    if it.query == REFERENCE_COUNT {
        // Events hold references to their queue, so ours are released before the driver counts.
        call.thread.inspect(|thread| thread.collect(it.queue, &[]));
    }
    let request = objects().disguised.get(&it.queue).cloned();
    // SAFETY: see the docs of `hooks`.
    unsafe {
        if let (PROPERTIES_ARRAY, Some(Request::List(list))) = (it.query, &request) {
            let (value, size_out) = (std::ptr::null_mut(), &mut 0usize);
            let size_out = std::ptr::from_mut(size_out).cast();
            return match call.pass(clGetCommandQueueInfo { size: 0, value, size_out, ..it }) {
                SUCCESS => reply(list, it.size, it.value, it.size_out.cast()),
                refusal => refusal,
            };
        }
        let status = call.pass(it);
        if status == SUCCESS && request.is_some() && u64::from(it.query) == PROPERTIES {
            hide_profiling(it.value.cast());
        }
        status
    }
}

/// OpenCL 1.0 could change a queue. Profiling stays on, and only the disguise changes.
pub unsafe fn set_property(it: clSetCommandQueueProperty, call: &mut Call) -> Status {
    let flags = if it.enable == 0 { it.flags & !PROFILING } else { it.flags };
    // SAFETY: see the docs of `hooks`.
    let status = unsafe { call.pass(clSetCommandQueueProperty { flags, ..it }) };
    if status == SUCCESS {
        if is_disguised(it.queue) {
            // SAFETY: the driver has written the old flags.
            unsafe { hide_profiling(it.old.cast()) };
        }
        if it.flags & PROFILING != 0 {
            set_disguise(it.queue, (it.enable == 0).then_some(Request::Flags));
        }
        forget(it.queue, call);
    }
    status
}

pub unsafe fn release(it: clReleaseCommandQueue, call: &mut Call) -> Status {
    forget(it.object, call);
    call.waited_for = Some(Waited::Queue(it.object, Handle::NULL));
    // SAFETY: see the docs of `hooks`.
    unsafe { call.pass(it) }
}

/// Clears the flag of profiling. `flags` must be null, or where the driver has just written a
/// queue's properties.
unsafe fn hide_profiling(flags: *mut u64) {
    if !flags.is_null() {
        // SAFETY: the caller vouches for the pointer.
        unsafe { flags.write_unaligned(flags.read_unaligned() & !PROFILING) };
    }
}
