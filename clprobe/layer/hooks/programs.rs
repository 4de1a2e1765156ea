//! Builds: what they were made from, and what came of them.

use super::argument::{Argument, Handles, Text, bytes_of, list};
use super::arguments::*;
use super::call::Call;
use crate::driver::{self, Handle, SUCCESS, Status, Table};
use crate::objects::objects;
use crate::protocol::records::{Build, Created, build};
use crate::protocol::{Function, ObjectKind};

/// The statuses that come with a log: bad options, and a failure to build, to compile and to link.
const FAILED_BUILDS: [Status; 4] = [-43, -11, -15, -17];

/// The first bytes of a log are sent.
const LONGEST_LOG: usize = 64 << 10;

/// The arguments of a build, a compilation or a link, and its result.
struct Step {
    function: Function,
    program: Handle,
    devices: (Handles, u32),
    options: Text,
    has_headers: bool,
    /// The driver may report a failure through that alone.
    has_callback: bool,
    status: Status,
}

pub unsafe fn build(it: clBuildProgram, call: &mut Call) -> Status {
    let clBuildProgram { program, count, devices, options, notify, .. } = it;
    let (function, devices, has_callback) =
        (Function::clBuildProgram, (devices, count), !notify.is_null());
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let status = call.pass(it);
        Step { function, program, devices, options, has_headers: false, has_callback, status }
            .send(call, code_of);
        status
    }
}

pub unsafe fn compile(it: clCompileProgram, call: &mut Call) -> Status {
    let clCompileProgram { program, count, devices, options, notify, header_count, .. } = it;
    let (function, devices, has_callback) =
        (Function::clCompileProgram, (devices, count), !notify.is_null());
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let (status, has_headers) = (call.pass(it), header_count > 0);
        Step { function, program, devices, options, has_headers, has_callback, status }
            .send(call, code_of);
        status
    }
}

pub unsafe fn link(it: clLinkProgram, call: &mut Call) -> Handle {
    let clLinkProgram { count, devices, options, notify, inputs, input_count, .. } = it;
    let (function, devices, has_callback) =
        (Function::clLinkProgram, (devices, count), !notify.is_null());
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let program = call.pass(it);
        let status = it.status(program);
        let ids_of_inputs = |_: &Table, _| {
            let (builds, inputs) = (&objects().builds, list(inputs, input_count as usize));
            let ids = inputs.into_iter().flatten().filter_map(|input| builds.get(input));
            ids.flat_map(|id| id.to_ne_bytes()).collect()
        };
        Step { function, program, devices, options, has_headers: false, has_callback, status }
            .send(call, ids_of_inputs);
        program
    }
}

impl Step {
    unsafe fn send(self, call: &Call, code_of: impl FnOnce(&Table, Handle) -> Vec<u8>) {
        let Self { function, program, devices: (devices, count), status, .. } = self;
        let is_accepted =
            program != Handle::NULL && (status == SUCCESS || FAILED_BUILDS.contains(&status));
        let Some(thread) = call.thread.filter(|_| is_accepted) else { return };
        // SAFETY: the driver has accepted the program, the devices and the options.
        unsafe {
            let (driver, options) = (driver::of(program), bytes_of(self.options));
            let given = list(devices, count as usize).map(<[Handle]>::to_vec);
            let devices = given.unwrap_or_else(|| driver.devices_of(program));
            let has_failed =
                || devices.iter().any(|device| driver.has_failed_build(program, *device));
            let result = match status {
                SUCCESS if self.has_callback && has_failed() => build::FAILED_LATER,
                SUCCESS => build::BUILT,
                _ => build::FAILED,
            };
            let mut record = Build {
                devices: devices.iter().map(|device| device.number()).fold(0, u64::wrapping_add),
                ns: call.record.returned.abs_diff(call.record.began),
                site: call.record.site,
                function: function as u8,
                has_headers: self.has_headers.into(),
                result,
                ..Build::default()
            };
            if result != build::BUILT {
                let logs = devices.iter().filter_map(|device| driver.build_log(program, *device));
                let log = logs.max_by_key(Vec::len).unwrap_or_default();
                let log = log.get(..LONGEST_LOG).unwrap_or(&log);
                return thread.writer.write_with(record, &[&[], options, &[], log]);
            }
            let code = code_of(driver, program);
            let (id, is_known) = objects().note_build(program, &code, options);
            (record.id, record.is_known) = (id, is_known.into());
            let has_kernels = function != Function::clCompileProgram;
            let kernels = has_kernels.then(|| driver.bytes(program, driver::PROGRAM_KERNEL_NAMES));
            let code = if is_known { &[] } else { &code[..] };
            thread
                .writer
                .write_with(record, &[code, options, &kernels.flatten().unwrap_or_default()]);
        }
    }
}

/// A program from a binary has none.
fn code_of(driver: &Table, program: Handle) -> Vec<u8> {
    // SAFETY: `send` passes a program that the driver has accepted.
    let ask = |query| unsafe { driver.bytes(program, query) }.unwrap_or_default();
    let mut source = ask(driver::PROGRAM_SOURCE);
    source.truncate(source.iter().position(|byte| *byte == 0).unwrap_or(source.len()));
    if source.is_empty() { ask(driver::PROGRAM_IL) } else { source }
}

pub unsafe fn create_kernels(it: clCreateKernelsInProgram, call: &mut Call) -> Status {
    let mut own_count = 0u32;
    let is_ours = it.count_out.is_null() && !it.kernels.is_null();
    let count_out = if is_ours { (&raw mut own_count).cast() } else { it.count_out };
    // SAFETY: see the docs of `hooks`. The driver has written the count, and that many kernels.
    unsafe {
        let status = call.pass(clCreateKernelsInProgram { count_out, ..it });
        if let Some(thread) = call.thread.filter(|_| status == SUCCESS && !it.kernels.is_null()) {
            let kernels =
                list(it.kernels, it.room.min(*count_out.cast()) as usize).unwrap_or_default();
            let (site, kind) = (call.record.site, ObjectKind::Kernel as u16);
            thread.writer.write_all(kernels.iter().map(|kernel| Created {
                object: kernel.number(),
                site,
                kind,
                ..Created::default()
            }));
        }
        status
    }
}

pub unsafe fn release_kernel(it: clReleaseKernel, call: &mut Call) -> Status {
    call.thread.inspect(|thread| thread.session.catalogue.forget_kernel(it.object));
    // SAFETY: see the docs of `hooks`.
    unsafe { call.pass(it) }
}
