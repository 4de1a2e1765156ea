//! Builds: what they were made from, and what came of them.

use clprobe_layer::protocol::records::{self, BinaryQuery, Build, Created, build};
use clprobe_layer::protocol::{Function, ObjectKind};

use super::argument::{Argument, Handles, Text, bytes_of, list};
use super::arguments::*;
use super::binaries;
use super::call::Call;
use super::capture::{self, Embedded, PROGRAM_BINARIES};
use crate::driver::{self, Handle, SUCCESS, Status, Table};
use crate::inventory;
use crate::objects::objects;
use crate::recent_builds::Input;

/// The statuses that come with a log: bad options, and a failure to build, to compile and to link.
const FAILED_BUILDS: [Status; 4] = [-43, -11, -15, -17];

/// At most this many bytes of a build log are sent to the tool.
const LONGEST_LOG: usize = 64 << 10;

const PROGRAM_BINARY_SIZES: u32 = 0x1165;

/// A build, a compilation or a link. It has copies of the arguments, because a callback may free them.
struct Step {
    function: Function,
    driver: &'static Table,
    build: inventory::Build,
    has_embedded_headers: bool,
    /// What stands for the code and the options, if the program was made from binaries.
    loaded: Option<Input>,
    has_callback: bool,
}

pub unsafe fn from_binaries(it: clCreateProgramWithBinary, call: &mut Call) -> Handle {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let program = call.pass(it);
        if program != Handle::NULL && call.thread.is_some() {
            binaries::note_loaded(it, program, call);
        }
        program
    }
}

pub unsafe fn get_info(it: clGetProgramInfo, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let status = call.pass(it);
        let is_about_binaries = matches!(it.query, PROGRAM_BINARY_SIZES | PROGRAM_BINARIES);
        if let Some(thread) = call.thread.filter(|_| is_about_binaries) {
            let records::Call { began, returned, .. } = call.record;
            thread.writer.write(BinaryQuery { began, returned });
            if it.query == PROGRAM_BINARIES && status == SUCCESS {
                binaries::note_given(it, call);
            }
        }
        status
    }
}

pub unsafe fn build(it: clBuildProgram, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let step = Step::new(it, it.program, it.devices, it.options);
        step.run_on(it.program, Embedded(&[], &[]), it, call)
    }
}

pub unsafe fn compile(it: clCompileProgram, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let count = it.header_count as usize;
        let (headers, names) = (list(it.headers, count), list(it.names.cast(), count));
        let embedded = Embedded(headers.unwrap_or_default(), names.unwrap_or_default());
        Step::new(it, it.program, it.devices, it.options).run_on(it.program, embedded, it, call)
    }
}

pub unsafe fn link(it: clLinkProgram, call: &mut Call) -> Handle {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let step = Step::new(it, it.context, it.devices, it.options);
        let inputs = list(it.inputs, it.input_count as usize).unwrap_or_default();
        let ids = inputs.iter().filter_map(|input| objects().builds.get(input).copied());
        let code = ids.flat_map(u64::to_ne_bytes).collect();
        let origin =
            call.keeps_inventory().then(|| capture::origin_of_link(step.build.clone(), inputs));
        let program = call.pass(it);
        objects().built_devices.remove(&program);
        if let Some(origin) = origin {
            objects().inventory.programs.insert(program, origin);
        }
        // A callback may have released the new program before we could take a reference.
        let is_alive = !step.has_callback;
        step.send((program, is_alive), it.status(program), || code, call);
        program
    }
}

impl Step {
    unsafe fn new<A: Arguments>(it: A, owner: Handle, devices: Handles, options: Text) -> Self {
        let number = |name| it.named(name).unwrap_or(0);
        // SAFETY: the driver reads the list and the options too.
        unsafe {
            let devices = list(devices, number("count") as usize).unwrap_or_default().to_vec();
            let options = bytes_of(options).to_vec();
            Self {
                function: A::FUNCTION,
                driver: driver::of(owner),
                build: inventory::Build { devices, options, units: Vec::new() },
                has_embedded_headers: number("header_count") > 0,
                loaded: None,
                has_callback: number("notify") != 0,
            }
        }
    }

    unsafe fn run_on(
        mut self,
        program: Handle,
        embedded: Embedded<'_>,
        it: impl Arguments<Output = Status>,
        call: &mut Call,
    ) -> Status {
        let driver = self.driver;
        self.loaded = objects().input_of_loaded(program, &self.build.options);
        objects().built_devices.remove(&program);
        // SAFETY: the driver checks the program as it would the call's. Our reference keeps it alive
        // through a callback that releases it.
        unsafe {
            let keeping = call.thread.filter(|_| call.keeps_inventory());
            if let Some(thread) = keeping {
                capture::begin_build(thread.session, program, self.build.clone(), embedded);
            }
            let retain = clRetainProgram { object: program };
            let is_held = self.has_callback && retain.send_to(driver) == Some(SUCCESS);
            let (status, is_alive) = (call.pass(it), is_held || !self.has_callback);
            if keeping.is_some() && status != SUCCESS {
                capture::undo_build(program);
            }
            let code = || if is_alive { code_of(driver, program) } else { Vec::new() };
            self.send((program, is_alive), status, code, call);
            if is_held {
                clReleaseProgram { object: program }.send_to(driver);
            }
            status
        }
    }

    /// Writes the build's record. The driver is asked about the program only if the program is
    /// alive.
    unsafe fn send(
        self,
        (program, is_alive): (Handle, bool),
        status: Status,
        code: impl FnOnce() -> Vec<u8>,
        call: &Call,
    ) {
        let Self { function, driver, build: inventory::Build { mut devices, options, .. }, .. } =
            self;
        let is_accepted =
            program != Handle::NULL && (status == SUCCESS || FAILED_BUILDS.contains(&status));
        let Some(thread) = call.thread.filter(|_| is_accepted) else { return };
        // SAFETY: the driver has accepted the program and the devices.
        unsafe {
            if devices.is_empty() && is_alive {
                devices = driver.devices_of(program);
            }
            let asked = || devices.iter().copied().filter(|_| is_alive);
            let has_failed = || asked().any(|it| driver.has_failed_build(program, it));
            let result = match status {
                SUCCESS if self.has_callback && has_failed() => build::FAILED_LATER,
                SUCCESS => build::BUILT,
                _ => build::FAILED,
            };
            let ns = call.record.returned.abs_diff(call.record.began);
            let hides_source = self.has_embedded_headers || self.loaded.is_some();
            let mut record = Build {
                devices: devices.iter().map(|device| device.number()).fold(0, u64::wrapping_add),
                ns: if call.is_counted { ns } else { 0 },
                site: call.record.site,
                function: function as u8,
                hides_source: hides_source.into(),
                result,
                ..Build::default()
            };
            if result != build::BUILT {
                let logs = asked().filter_map(|it| driver.build_log(program, it));
                let log = logs.max_by_key(Vec::len).unwrap_or_default();
                let log = log.get(..LONGEST_LOG).unwrap_or(&log);
                return thread.writer.write_with(record, &[&[], &options, &[], log]);
            }
            let input =
                self.loaded.unwrap_or_else(|| Input { code: code(), options, hides_source });
            let (id, is_known) = objects().note_build(program, &input);
            if function != Function::clLinkProgram && !input.code.is_empty() {
                objects().built_devices.insert(program, devices);
            }
            (record.id, record.is_known) = (id, is_known.into());
            let has_kernels = is_alive && function != Function::clCompileProgram;
            let kernels = has_kernels.then(|| driver.bytes(program, driver::PROGRAM_KERNEL_NAMES));
            let (code, kernels) = (
                if is_known { &[] } else { &input.code[..] },
                kernels.flatten().unwrap_or_default(),
            );
            let folder = std::env::current_dir().unwrap_or_default().into_os_string();
            let texts = [code, &input.options, &kernels, folder.as_encoded_bytes()];
            thread.writer.write_with(record, &texts);
        }
    }
}

/// A program's source or IL. A program of built-in kernels has neither, and gives no bytes.
unsafe fn code_of(driver: &Table, program: Handle) -> Vec<u8> {
    // SAFETY: the caller vouches for the program.
    unsafe {
        let source = driver.source_of(program).filter(|source| !source.is_empty());
        source.or_else(|| driver.bytes(program, driver::PROGRAM_IL)).unwrap_or_default()
    }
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
            if call.keeps_inventory() {
                let inventory = &mut objects().inventory;
                kernels.iter().for_each(|kernel| _ = inventory.kernels.remove(kernel));
            }
            let (site, kind) = (call.record.site, ObjectKind::Kernel as u16);
            let created = |object| Created { object, site, kind, ..Created::default() };
            thread.writer.write_all(kernels.iter().map(|kernel| created(kernel.number())));
        }
        status
    }
}

pub unsafe fn release_kernel(it: clReleaseKernel, call: &mut Call) -> Status {
    call.thread.inspect(|thread| thread.session.catalogue.forget_kernel(it.object));
    // SAFETY: see the docs of `hooks`.
    unsafe { call.pass(it) }
}
