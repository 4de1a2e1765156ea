//! Turns profiling on for every queue, and hides that from the program.

use std::ffi::c_void;

use crate::driver::{self, Handle, SUCCESS, Status, reply};
use crate::objects::{Request, objects};
use crate::session;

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

/// If the driver refuses our version, the program's own call gives the queue or the error.
fn create(ours: Option<(Handle, Request)>, as_asked: impl FnOnce() -> Handle) -> Handle {
    let (queue, request) = match ours {
        Some((Handle::NULL, _)) | None => (as_asked(), None),
        Some((queue, request)) => (queue, Some(request)),
    };
    set_disguise(queue, request);
    queue
}

/// `list` is null, or pairs that end with a zero.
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

/// `None` if the list has profiling, or is for a queue that the host cannot enqueue to.
fn with_profiling(list: &[u64]) -> Option<Vec<u64>> {
    let mut pairs = list.as_chunks::<2>().0.to_vec();
    match pairs.iter_mut().find(|[name, _]| *name == PROPERTIES) {
        Some([_, flags]) if *flags & (PROFILING | ON_DEVICE) != 0 => return None,
        Some([_, flags]) => *flags |= PROFILING,
        None => pairs.push([PROPERTIES, PROFILING]),
    }
    Some([pairs.as_flattened(), &[0]].concat())
}

/// `list` is as for [`read_list`].
pub unsafe fn create_from_list(list: *const u64, with: impl Fn(*const u64) -> Handle) -> Handle {
    // SAFETY: the caller's promise is the same.
    let mut asked = unsafe { read_list(list) };
    let ours = with_profiling(&asked).map(|ours| {
        // SAFETY: the queue is a new one.
        if !list.is_null() && ours.len() > asked.len() && unsafe { forgets_its_list(with(list)) } {
            asked.clear();
        }
        (with(ours.as_ptr()), Request::List(asked))
    });
    create(ours, || with(list))
}

/// NVIDIA keeps a list only if it has flags, and only a queue made from it tells. This releases it.
unsafe fn forgets_its_list(queue: Handle) -> bool {
    if queue == Handle::NULL {
        return false;
    }
    // SAFETY: the caller gives up a live queue.
    unsafe {
        let driver = driver::of(queue);
        let size = driver.size_of(queue, driver::QUEUE_PROPERTIES_ARRAY);
        driver.release_queue(queue);
        size == Some(0)
    }
}

fn forget(queue: Handle) {
    session::if_started().inspect(|session| session.desk().catalogue.forget_queue(queue));
}

hooks! { |driver, next|
    9 => fn clCreateCommandQueue(context: Handle, device: Handle, flags: u64, status: *mut Status) -> Handle,
    for context => {
        let with = |flags| next(context, device, flags, status);
        let ours = (flags & PROFILING == 0).then(|| (with(flags | PROFILING), Request::Flags));
        create(ours, || with(flags))
    }

    123 => fn clCreateCommandQueueWithProperties(
        context: Handle, device: Handle, list: *const u64, status: *mut Status,
    ) -> Handle, for context => {
        create_from_list(list, |list| next(context, device, list, status))
    }

    12 => fn clGetCommandQueueInfo(
        queue: Handle, name: u32, size: usize, value: *mut c_void, size_out: *mut usize,
    ) -> Status, for queue => {
        if name == REFERENCE_COUNT {
            // Events hold references to their queue.
            session::if_started().inspect(|session| session.collect(&[]));
        }
        let request = objects().disguised.get(&queue).cloned();
        if let (PROPERTIES_ARRAY, Some(Request::List(list))) = (name, &request) {
            return match next(queue, name, 0, std::ptr::null_mut(), &mut 0) {
                SUCCESS => reply(list, size, value, size_out),
                refusal => refusal,
            };
        }
        let status = next(queue, name, size, value, size_out);
        if status == SUCCESS && request.is_some() && u64::from(name) == PROPERTIES {
            hide_profiling(value.cast());
        }
        status
    }

    /// OpenCL 1.0 could change a queue. Profiling stays on, and only the disguise changes.
    13 => fn clSetCommandQueueProperty(queue: Handle, flags: u64, enable: u32, old: *mut u64) -> Status,
    for queue => {
        let status = next(queue, if enable == 0 { flags & !PROFILING } else { flags }, enable, old);
        if status == SUCCESS {
            if is_disguised(queue) {
                hide_profiling(old);
            }
            if flags & PROFILING != 0 {
                set_disguise(queue, (enable == 0).then_some(Request::Flags));
            }
            forget(queue);
        }
        status
    }

    11 => fn clReleaseCommandQueue(queue: Handle) -> Status, for queue => {
        forget(queue);
        let status = next(queue);
        session::if_started().inspect(|session| session.collect(&[]));
        status
    }
}

/// `flags` is null, or what the driver has just written a queue's properties to.
unsafe fn hide_profiling(flags: *mut u64) {
    if !flags.is_null() {
        // SAFETY: the caller vouches for the pointer.
        unsafe { flags.write_unaligned(flags.read_unaligned() & !PROFILING) };
    }
}
