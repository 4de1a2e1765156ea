//! Shows events as they would be untraced, and notices the program waiting by polling or by callback.

use std::ffi::c_void;
use std::sync::atomic::Ordering::SeqCst;

use super::queues;
use crate::driver::{self, Handle, SUCCESS, Status};
use crate::session::{self, CALLBACKS};

const PROFILING_INFO_NOT_AVAILABLE: Status = -7;
const REFERENCE_COUNT: u32 = 0x11d2;
const COMPLETE: i32 = 0;

type Notify = unsafe extern "system" fn(Handle, i32, *mut c_void);

struct Callback {
    notify: Notify,
    data: *mut c_void,
}

/// The program may take a callback as the end of its wait, and exit.
unsafe extern "system" fn relay(event: Handle, status: i32, callback: *mut c_void) {
    // SAFETY: this is the box that was registered, and a callback is called once.
    let Callback { notify, data } = *unsafe { Box::from_raw(callback.cast()) };
    if status <= COMPLETE {
        session::if_started().inspect(|session| session.collect(&[event]));
    }
    // SAFETY: this is the call that the program asked for.
    unsafe { notify(event, status, data) };
    CALLBACKS.fetch_sub(1, SeqCst);
}

hooks! { |driver, next|
    42 => fn clGetEventInfo(
        event: Handle, name: u32, size: usize, value: *mut c_void, size_out: *mut usize,
    ) -> Status, for event => {
        let session = session::if_started().filter(|_| !value.is_null());
        let is_one_too_many = name == REFERENCE_COUNT && session.is_some_and(|it| it.holds(event));
        let status = next(event, name, size, value, size_out);
        if let (SUCCESS, Some(session)) = (status, session) {
            let number = value.cast::<i32>();
            if is_one_too_many {
                number.write_unaligned((number.read_unaligned() - 1).max(1));
            } else if name == driver::EVENT_STATUS.1 && number.read_unaligned() <= COMPLETE {
                session.collect(&[event]);
            }
        }
        status
    }

    45 => fn clGetEventProfilingInfo(
        event: Handle, name: u32, size: usize, value: *mut c_void, size_out: *mut usize,
    ) -> Status, for event => {
        let queue = || driver.handle(event, driver::EVENT_QUEUE);
        if queues::any_is_disguised() && queue().is_some_and(queues::is_disguised) {
            return PROFILING_INFO_NOT_AVAILABLE;
        }
        next(event, name, size, value, size_out)
    }

    81 => fn clSetEventCallback(event: Handle, at: i32, notify: Option<Notify>, data: *mut c_void) -> Status,
    for event => {
        let Some(notify) = notify else { return next(event, at, None, data) };
        let callback = Box::into_raw(Box::new(Callback { notify, data }));
        CALLBACKS.fetch_add(1, SeqCst);
        let status = next(event, at, Some(relay), callback.cast());
        if status != SUCCESS {
            drop(Box::from_raw(callback));
            CALLBACKS.fetch_sub(1, SeqCst);
        }
        status
    }

    /// It is not relayed, so it counts as a callback for good.
    83 => fn clSetMemObjectDestructorCallback(object: Handle, notify: *mut c_void, data: *mut c_void) -> Status,
    for object => {
        CALLBACKS.fetch_add(1, SeqCst);
        next(object, notify, data)
    }

    148 => fn clSetContextDestructorCallback(context: Handle, notify: *mut c_void, data: *mut c_void) -> Status,
    for context => {
        CALLBACKS.fetch_add(1, SeqCst);
        next(context, notify, data)
    }
}
