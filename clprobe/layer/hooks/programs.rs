//! Builds: the host's time in them, and what they were made from.

use std::ffi::{CStr, c_char, c_void};

use super::calls::timed;
use super::enqueue::list;
use crate::driver::{Handle, SUCCESS, Status, Table};
use crate::fingerprint::Fingerprint;
use crate::objects::objects;

type Opaque = *mut c_void;

/// `options` is null or a C string.
unsafe fn bytes<'a>(options: *const c_char) -> &'a [u8] {
    // SAFETY: the caller vouches for the string.
    if options.is_null() { &[] } else { unsafe { CStr::from_ptr(options) }.to_bytes() }
}

/// The arguments are those of a build, and its status.
unsafe fn note_build(
    driver: &Table,
    program: Handle,
    options: *const c_char,
    status: Status,
) -> Status {
    if status == SUCCESS {
        // SAFETY: the driver has accepted the program and the options.
        let fingerprint = unsafe { Fingerprint::of_built(driver, program, bytes(options)) };
        objects().programs.insert(program, fingerprint);
    }
    status
}

hooks! { |driver, next|
    30 => fn clBuildProgram(
        program: Handle, count: u32, devices: Opaque, options: *const c_char, notify: Opaque, data: Opaque,
    ) -> Status, for program => {
        let status = timed("clBuildProgram", || next(program, count, devices, options, notify, data));
        note_build(driver, program, options, status)
    }

    98 => fn clCompileProgram(
        program: Handle, count: u32, devices: Opaque, options: *const c_char, header_count: u32,
        headers: Opaque, names: Opaque, notify: Opaque, data: Opaque,
    ) -> Status, for program => {
        let status = timed("clCompileProgram", || {
            next(program, count, devices, options, header_count, headers, names, notify, data)
        });
        note_build(driver, program, options, status)
    }

    99 => fn clLinkProgram(
        context: Handle, count: u32, devices: Opaque, options: *const c_char, input_count: u32,
        inputs: *const Handle, notify: Opaque, data: Opaque, status: Opaque,
    ) -> Handle, for context => {
        let linked = timed("clLinkProgram", || {
            next(context, count, devices, options, input_count, inputs, notify, data, status)
        });
        if linked != Handle::NULL {
            let (programs, inputs) = (&mut objects().programs, list(inputs, input_count as usize));
            let parts = inputs.into_iter().flatten().filter_map(|input| programs.get(input));
            programs.insert(linked, Fingerprint::of_linked(parts, bytes(options)));
        }
        linked
    }
}
