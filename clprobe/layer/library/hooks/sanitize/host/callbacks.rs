//! An event's callback is a wait of the host, and a place where the layer must not block.

use std::cell::Cell;
use std::ffi::c_void;

use super::order::Id;
use super::state::{Host, with_host};
use crate::driver::{COMPLETE, Handle, SUCCESS, Status};
use crate::hooks::argument::Opaque;
use crate::hooks::arguments::clSetEventCallback;
use crate::hooks::call::Call;
use crate::hooks::events::{self, Notify};

const RUNNING: i32 = 1;

thread_local! {
    /// How many calls of the program and callbacks of the driver this thread is in.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Runs a call of the program, or a callback.
pub fn nested<T>(work: impl FnOnce() -> T) -> T {
    DEPTH.set(DEPTH.get() + 1);
    let result = work();
    DEPTH.set(DEPTH.get() - 1);
    result
}

/// Whether the running call was made from a callback.
pub fn is_in_callback() -> bool {
    DEPTH.get() > 1
}

/// Between calls, whether this thread is running a callback.
pub fn is_callback_running() -> bool {
    nested(is_in_callback)
}

/// Notes that the program has seen this execution status of a command.
pub fn note_status(host: &mut Host, command: Option<Id>, status: i32, site: u32) {
    match status {
        ..=COMPLETE => host.learn(&host.order.through(command), site),
        RUNNING => host.learn(&host.order.until(command), site),
        _ => {}
    }
}

struct Callback {
    notify: Notify,
    data: *mut c_void,
    command: Option<Id>,
    site: u32,
}

pub unsafe fn set_callback(it: clSetEventCallback, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`. The driver keeps the box unless it refuses.
    unsafe {
        let notify = std::mem::transmute::<Opaque, Option<Notify>>(it.notify);
        let Some(notify) = notify.filter(|_| call.checks().is_some()) else {
            return events::set_callback(it, call);
        };
        let (command, site) = (with_host(|host| host.order.id_of(it.event)), call.record.site);
        let callback = Box::into_raw(Box::new(Callback { notify, data: it.data, command, site }));
        let ours = clSetEventCallback { notify: relay as Opaque, data: callback.cast(), ..it };
        let status = events::set_callback(ours, call);
        if status != SUCCESS {
            drop(Box::from_raw(callback));
        }
        status
    }
}

unsafe extern "system" fn relay(event: Handle, status: i32, callback: *mut c_void) {
    // SAFETY: this is the box that was registered, and a callback is called once.
    let Callback { notify, data, command, site } = *unsafe { Box::from_raw(callback.cast()) };
    with_host(|host| note_status(host, command, status, site));
    // SAFETY: this is the call that the program asked for.
    nested(|| unsafe { notify(event, status, data) });
}
