//! Gathers what the tool needs to explain a failed call: its arguments, and the facts of its objects.
//!
//! The driver is asked about an object only after a status that it gives once it has accepted the object.

use std::ffi::CStr;
use std::fmt::{Debug, Write};
use std::ops::RangeInclusive;
use std::ptr::{null_mut, with_exposed_provenance};

use clprobe_layer::protocol::records::Refusal;
use clprobe_layer::protocol::{Function, ObjectKind, Role};

use super::argument::{Circumstances, list};
use super::arguments::{
    Arguments, clGetKernelArgInfo, clGetKernelWorkGroupInfo, clGetSupportedImageFormats,
};
use crate::driver::{self, Handle, SUCCESS, Status, Table};
use crate::objects::objects;
use crate::stream::Writer;

const PROFILING_INFO_NOT_AVAILABLE: Status = -7;
const INVALID_CONTEXT: Status = -34;
const INVALID_COMMAND_QUEUE: Status = -36;
const INVALID_MEM_OBJECT: Status = -38;
const INVALID_KERNEL_NAME: Status = -46;
const INVALID_KERNEL: Status = -48;
const INVALID_OPERATION: Status = -59;

/// `CL_MEM_COPY_OVERLAP`, `CL_MISALIGNED_SUB_BUFFER_OFFSET`, `CL_INVALID_VALUE` and `CL_INVALID_OPERATION`.
const ABOUT_REGIONS: [Status; 4] = [-8, -13, -30, INVALID_OPERATION];

const IMAGE_TYPES: RangeInclusive<u32> = 0x10f1..=0x10f6;

const KERNEL_WORK_GROUP_SIZE: u32 = 0x11b0;
const KERNEL_COMPILE_WORK_GROUP_SIZE: u32 = 0x11b1;
const KERNEL_LOCAL_MEM_SIZE: u32 = 0x11b2;
const ARG_TYPE_NAME: u32 = 0x1198;
const ARG_NAME: u32 = 0x119a;

const LONGEST_LIST: u64 = 64;
const MAX_PARAMETERS: u32 = 1024;

struct Facts<'a> {
    function: Function,
    status: Status,
    argument: &'a dyn Fn(&str) -> Option<u64>,
    lines: String,
    parameters: String,
}

/// Writes the record that comes before that of a call which has failed with `status`.
#[cold]
pub unsafe fn describe<A: Arguments>(it: A, status: Status, writer: &Writer) {
    // The error of any other query only says that the driver has no answer.
    if A::FUNCTION.role() == Role::Query && A::FUNCTION != Function::clGetEventProfilingInfo {
        return;
    }
    let (argument, (lines, parameters)) = (&|name: &str| it.named(name), Default::default());
    let mut facts = Facts { function: A::FUNCTION, status, argument, lines, parameters };
    let call =
        Circumstances { has_succeeded: false, dimensions: it.named("dimensions"), size: None };
    // SAFETY: the arguments are the program's.
    unsafe {
        it.show(&call, &mut |name, shown| facts.add_shown(name, shown));
        facts.gather();
    }
    writer.write_with(Refusal {}, &[facts.lines.as_bytes(), facts.parameters.as_bytes()]);
}

impl Facts<'_> {
    fn add_shown(&mut self, name: &str, value: Option<String>) {
        value.into_iter().for_each(|value| _ = writeln!(self.lines, "{name}={value}"));
    }

    fn add(&mut self, name: &str, value: Option<impl Debug>) {
        self.add_shown(name, value.map(|value| format!("{value:?}")));
    }

    fn handle(&self, name: &str) -> Option<Handle> {
        (self.argument)(name).filter(|it| *it != 0).map(|it| Handle::at(it as usize))
    }

    /// Adds the items that the argument `name` points to.
    unsafe fn add_items<T: Debug>(&mut self, name: &str, count: Option<u64>) {
        let start = with_exposed_provenance::<T>(self.handle(name).map_or(0, Handle::address));
        // SAFETY: the caller vouches for the count.
        let items =
            count.and_then(|count| unsafe { list(start, count.min(LONGEST_LIST) as usize) });
        self.add(&format!("{name}.items"), items);
    }

    unsafe fn gather(&mut self) {
        use Function::*;
        let (function, status, argument) = (self.function, self.status, self.argument);
        // SAFETY: the specification gives each list its length, and the status vouches for each object.
        unsafe {
            self.add_items::<usize>("wait_list", argument("waits"));
            self.add_items::<usize>("events", argument("count"));
            self.add_items::<u32>("format", Some(2));
            let is_queue_valid = ![INVALID_COMMAND_QUEUE, INVALID_KERNEL].contains(&status);
            let queue = self.handle("queue").filter(|_| is_queue_valid);
            let device = queue.and_then(|it| driver::of(it).handle(it, driver::QUEUE_DEVICE));
            let device = device.or_else(|| self.device_of_context());
            device.into_iter().for_each(|device| self.add_device(device));

            let kernel = self.handle("kernel").filter(|_| is_queue_valid);
            kernel.into_iter().for_each(|kernel| self.add_kernel(kernel, device));
            // The memory of SVM and of extensions has addresses, where these arguments have objects.
            let has_objects = function.slot().is_some() && !function.name().contains("SVM");
            if has_objects && ABOUT_REGIONS.contains(&status) {
                ["buffer", "image", "from", "to"].into_iter().for_each(|it| self.add_memory(it));
            }
            match function {
                clSetKernelArg
                    if status == INVALID_MEM_OBJECT
                        && argument("size") == Some(size_of::<usize>() as u64) =>
                {
                    self.add_items::<u8>("argument", argument("size"));
                }
                clCreateSubBuffer => self.add_items::<usize>("region", Some(2)),
                // The type comes first in a `cl_image_desc`, and then the width, height and depth.
                clCreateImage | clCreateImageWithProperties => {
                    self.add_items::<usize>("description", Some(4));
                    if status == INVALID_OPERATION {
                        self.add("format.is_supported", self.is_format_supported().map(u8::from));
                    }
                }
                clBuildProgram if status == INVALID_OPERATION => {
                    let build = |program| objects().builds.get(&program).copied();
                    let is_from_source = |it: &Handle| {
                        driver::of(*it).source_of(*it).is_some_and(|it| !it.is_empty())
                    };
                    self.add(
                        "program.build",
                        self.handle("program").filter(is_from_source).and_then(build),
                    );
                }
                clCreateKernel if status == INVALID_KERNEL_NAME => self.add_kernel_names(),
                clGetEventProfilingInfo if status == PROFILING_INFO_NOT_AVAILABLE => {
                    self.add_event()
                }
                _ => {}
            }
        }
    }

    /// The first device of the context in which memory could not be created.
    unsafe fn device_of_context(&self) -> Option<Handle> {
        let makes_memory = matches!(self.function.role(), Role::Create(kind) if kind.is_memory());
        // `clSVMAlloc` has no status that could vouch for its context.
        let is_valid =
            self.status != INVALID_CONTEXT && self.function.role() != Role::Create(ObjectKind::Svm);
        let context = self.handle("context").filter(|_| makes_memory && is_valid)?;
        // SAFETY: the driver has accepted the context.
        let devices = unsafe { driver::of(context).bytes(context, driver::CONTEXT_DEVICES) }?;
        Some(Handle::at(usize::from_ne_bytes(*devices.first_chunk()?)))
    }

    unsafe fn add_device(&mut self, device: Handle) {
        // SAFETY: the driver has given the device.
        unsafe {
            let driver = driver::of(device);
            self.add("device.group_size", driver.number(device, driver::DEVICE_MAX_GROUP_SIZE));
            self.add("device.item_sizes", driver.number(device, driver::DEVICE_MAX_ITEM_SIZES));
            self.add("device.address_bits", driver.number(device, driver::DEVICE_ADDRESS_BITS));
            self.add("device.alignment_bits", driver.number(device, driver::DEVICE_ALIGNMENT_BITS));
            self.add("device.local_bytes", driver.number(device, driver::DEVICE_LOCAL_BYTES));
            self.add("device.global_bytes", driver.number(device, driver::DEVICE_GLOBAL_BYTES));
            self.add("device.largest_buffer", driver.number(device, driver::DEVICE_MAX_ALLOCATION));
            let sides =
                driver::DEVICE_MAX_IMAGE_SIDES.map(|side| driver.number(device, side).unwrap_or(0));
            self.add("device.image_sides", Some(sides));
        }
    }

    unsafe fn add_kernel(&mut self, kernel: Handle, device: Option<Handle>) {
        // SAFETY: the driver has accepted the kernel, and has given its program and the device.
        unsafe {
            let driver = driver::of(kernel);
            self.add("kernel.name", driver.text(kernel, driver::KERNEL_NAME));
            let count = driver.number(kernel, driver::KERNEL_NUM_ARGS);
            self.add("kernel.count", count);
            let Some(program) = driver.handle(kernel, driver::KERNEL_PROGRAM) else { return };
            let build = objects().builds.get(&program).copied();
            self.add("kernel.build", build);
            let devices = driver.devices_of(program);
            if let Some(device) = device.filter(|it| devices.contains(it)) {
                let ask = |query, len| work_group_info(driver, (kernel, device), query, len);
                self.add("kernel.group_size", ask(KERNEL_WORK_GROUP_SIZE, 1));
                self.add("kernel.required", ask(KERNEL_COMPILE_WORK_GROUP_SIZE, 3));
                self.add("kernel.local_bytes", ask(KERNEL_LOCAL_MEM_SIZE, 1));
            }
            // A driver may crash on a query that is newer than its device.
            let version = devices.first().and_then(|it| driver.text(*it, driver::DEVICE_VERSION));
            if version.is_some_and(|it| *it >= *"OpenCL 1.2") {
                let told = |index| {
                    let [type_name, name] = [ARG_TYPE_NAME, ARG_NAME]
                        .map(|it| parameter_info(driver, kernel, index, it));
                    Some(format!("{}\t{}\n", type_name.unwrap_or_default(), name?))
                };
                let parameters: Option<_> =
                    (0..count.unwrap_or(0).min(MAX_PARAMETERS)).map(told).collect();
                self.parameters = parameters.unwrap_or_default();
            }
        }
    }

    unsafe fn add_memory(&mut self, name: &str) {
        let Some(memory) = self.handle(name) else { return };
        // SAFETY: the status vouches for the memory, and a buffer is not asked about its pixels.
        unsafe {
            let driver = driver::of(memory);
            self.add(&format!("{name}.bytes"), driver.number(memory, driver::MEM_SIZE));
            self.add(&format!("{name}.flags"), driver.number(memory, driver::MEM_FLAGS));
            if driver
                .number(memory, driver::MEM_TYPE)
                .is_some_and(|kind| IMAGE_TYPES.contains(&kind))
            {
                let sides = [
                    driver::IMAGE_WIDTH,
                    driver::IMAGE_HEIGHT,
                    driver::IMAGE_DEPTH,
                    driver::IMAGE_LAYERS,
                ];
                // An image lacks the sides that are 0, and its layers follow its last side.
                let sides = sides.into_iter().filter_map(|side| driver.number(memory, side));
                self.add(
                    &format!("{name}.sides"),
                    Some(Vec::from_iter(sides.filter(|it| *it > 0))),
                );
            }
        }
    }

    /// Whether the context has the format of the image that could not be created.
    unsafe fn is_format_supported(&self) -> Option<bool> {
        const ACCESS_FLAGS: u64 = 0b111;
        const READ_WRITE: u64 = 1;
        let (context, mut formats, mut count) = (self.handle("context")?, [[0u32; 2]; 512], 0u32);
        let address = |name| self.handle(name).map(Handle::address);
        // SAFETY: the driver has accepted the context and read both structs, and the list has its room.
        unsafe {
            let wanted = *with_exposed_provenance::<[u32; 2]>(address("format")?);
            let query = clGetSupportedImageFormats {
                context,
                flags: ((self.argument)("flags")? & ACCESS_FLAGS).max(READ_WRITE),
                image_type: *with_exposed_provenance::<u32>(address("description")?),
                room: formats.len() as u32,
                formats: formats.as_mut_ptr().cast(),
                count_out: (&raw mut count).cast(),
            };
            (query.send_to(driver::of(context))? == SUCCESS).then_some(())?;
            Some(formats.get(..count as usize)?.contains(&wanted))
        }
    }

    unsafe fn add_kernel_names(&mut self) {
        // SAFETY: the driver has accepted the program.
        let ask =
            |program| unsafe { driver::of(program).bytes(program, driver::PROGRAM_KERNEL_NAMES) };
        let names = self.handle("program").and_then(ask);
        self.add(
            "program.kernels",
            names.as_deref().and_then(|it| CStr::from_bytes_until_nul(it).ok()),
        );
    }

    unsafe fn add_event(&mut self) {
        let Some(event) = self.handle("event") else { return };
        // SAFETY: the driver has accepted the event.
        let (status, queue) = unsafe {
            let driver = driver::of(event);
            (driver.number(event, driver::EVENT_STATUS), driver.handle(event, driver::EVENT_QUEUE))
        };
        self.add("event.is_complete", status.map(|status| u8::from(status == 0)));
        self.add("event.queue", queue.map(Handle::address));
        self.add(
            "queue.lacks_profiling",
            queue.map(|it| u8::from(objects().disguised.contains_key(&it))),
        );
    }
}

/// Asks `clGetKernelWorkGroupInfo` for `len` numbers.
unsafe fn work_group_info(
    driver: &Table,
    (kernel, device): (Handle, Handle),
    query: u32,
    len: usize,
) -> Option<Vec<u64>> {
    let mut numbers = vec![0u64; len];
    let (size, value, size_out) =
        (size_of_val(&numbers[..]), numbers.as_mut_ptr().cast(), null_mut());
    // SAFETY: there is room for `size` bytes, and the caller vouches for the objects.
    let status = unsafe {
        clGetKernelWorkGroupInfo { kernel, device, query, size, value, size_out }.send_to(driver)
    };
    (status == Some(SUCCESS)).then_some(numbers)
}

unsafe fn parameter_info(driver: &Table, kernel: Handle, index: u32, query: u32) -> Option<String> {
    let mut bytes = [0u8; 512];
    let (size, value, size_out) = (bytes.len(), bytes.as_mut_ptr().cast(), null_mut());
    // SAFETY: there is room for `size` bytes, and the caller vouches for the kernel.
    let status = unsafe {
        clGetKernelArgInfo { kernel, index, query, size, value, size_out }.send_to(driver)
    };
    let text = CStr::from_bytes_until_nul(&bytes)
        .ok()
        .filter(|it| status == Some(SUCCESS) && !it.is_empty());
    Some(text?.to_string_lossy().replace(['\t', '\n'], " "))
}
