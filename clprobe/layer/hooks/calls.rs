//! The host's time in builds and waits.

use std::ffi::c_void;

use super::enqueue::list;
use crate::driver::{Handle, Status};
use crate::{session, system};

type Opaque = *mut c_void;

fn timed<T>(function: &'static str, call: impl FnOnce() -> T) -> T {
    timed_wait(function, &[], call)
}

fn timed_wait<T>(function: &'static str, events: &[Handle], call: impl FnOnce() -> T) -> T {
    let (session, began) = (session::current(), system::now());
    let result = call();
    session.inspect(|session| session.returned_from(function, [began, system::now()], events));
    result
}

hooks! { |driver, next|
    47 => fn clFinish(queue: Handle) -> Status, for queue => {
        timed("clFinish", || next(queue))
    }

    41 => fn clWaitForEvents(count: u32, events: *const Handle) -> Status,
    for if count == 0 || events.is_null() { Handle::NULL } else { *events } => {
        timed_wait("clWaitForEvents", list(events, count as usize).unwrap_or_default(), || next(count, events))
    }

    30 => fn clBuildProgram(
        program: Handle, count: u32, devices: Opaque, options: Opaque, notify: Opaque, data: Opaque,
    ) -> Status, for program => {
        timed("clBuildProgram", || next(program, count, devices, options, notify, data))
    }

    98 => fn clCompileProgram(
        program: Handle, count: u32, devices: Opaque, options: Opaque, header_count: u32,
        headers: Opaque, names: Opaque, notify: Opaque, data: Opaque,
    ) -> Status, for program => {
        timed("clCompileProgram", || {
            next(program, count, devices, options, header_count, headers, names, notify, data)
        })
    }

    99 => fn clLinkProgram(
        context: Handle, count: u32, devices: Opaque, options: Opaque, input_count: u32,
        inputs: Opaque, notify: Opaque, data: Opaque, status: Opaque,
    ) -> Handle, for context => {
        timed("clLinkProgram", || {
            next(context, count, devices, options, input_count, inputs, notify, data, status)
        })
    }
}
