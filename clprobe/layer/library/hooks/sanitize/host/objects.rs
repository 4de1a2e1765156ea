//! Follows the calls that make, release, lend and configure objects.

use clprobe_layer::protocol::Function::{self, *};
use clprobe_layer::protocol::{ObjectKind, Role};

use super::memories::Memory;
use super::ranges::Ranges;
use super::released::argument_as_handle;
use super::request::Request;
use super::state::{Host, with_host};
use crate::driver::{self, Handle};
use crate::hooks::argument::{bytes_of, list};
use crate::hooks::call::{COPY_HOST_PTR, USE_HOST_PTR};
use crate::hooks::gates::OUT_OF_ORDER;

/// The queries whose answer is an object that the program may have released.
const LENDING_QUERIES: [(Function, &[usize]); 7] = [
    // The context, and the default queue on the device.
    (clGetCommandQueueInfo, &[0x1090, 0x1095]),
    // The context, and the parent.
    (clGetMemObjectInfo, &[0x1106, 0x1107]),
    // The buffer.
    (clGetImageInfo, &[0x1118]),
    // The context.
    (clGetSamplerInfo, &[0x1151]),
    (clGetProgramInfo, &[0x1161]),
    // The context, and the program.
    (clGetKernelInfo, &[0x1193, 0x1194]),
    // The queue, and the context.
    (clGetEventInfo, &[0x11d0, 0x11d4]),
];

/// Notes what must be known before the driver has the call: afterwards an address may be another
/// object's, or a callback may have run.
pub fn before(call: &Request<'_>) {
    if let Role::Release(kind) = call.function.role() {
        let (object, site) = (call.handle("object"), (call.site)());
        with_host(|host| release(host, object, kind, site));
    } else if call.number("notify") != 0 || call.number("free") != 0 {
        with_host(|host| {
            ["event", "program", "queue"]
                .into_iter()
                .for_each(|it| host.lives.lend(call.handle(it)));
            if call.function == clLinkProgram {
                host.lives.forget_released(ObjectKind::Program);
            }
        });
    }
}

fn release(host: &mut Host, object: Handle, kind: ObjectKind, site: u32) {
    let mut ended = matches!(kind, ObjectKind::Svm | ObjectKind::Usm).then_some(object);
    if ended.is_none() && host.lives.released(object, site) {
        host.order.forget(object);
        ended = host.memories.let_go(object).inspect(|root| host.conflicts.forget(*root));
    }
    if let Some(owner) = ended {
        host.transfers.unshare(owner, host.order.next_id().saturating_sub(1), site);
    }
}

/// Notes a call that has succeeded, and has returned `output`.
pub unsafe fn after(call: &Request<'_>, output: usize) {
    let (kernel, index) = (call.handle("kernel"), call.number("index") as u32);
    // SAFETY: the driver has accepted the arguments, and written its answers.
    unsafe {
        match (call.function, call.function.role()) {
            (clCreateKernelsInProgram, _) => {
                let count = call.read::<u32>("count_out").map(|count| count as usize);
                note_kernels(call, count.or_else(|| kernel_count(call.handle("program"))));
            }
            (_, Role::Create(kind)) => created(call, Handle::at(output), kind),
            (_, Role::Retain) => with_host(|host| {
                if host.lives.retained(call.handle("object")) {
                    host.memories.hold(call.handle("object"));
                }
            }),
            (clSetCommandQueueProperty, _) => note_queue(call.handle("queue")),
            (clSetKernelArg, _) => {
                with_host(|host| host.lives.set_argument(kernel, index, argument_as_handle(call)))
            }
            (
                clSetKernelArgSVMPointer
                | clSetKernelArgMemPointerINTEL
                | clSetKernelArgDevicePointerEXT,
                _,
            ) => {
                let (address, site) = (call.number("address"), (call.site)());
                let is_of_host = address != 0 && call.function != clSetKernelArgDevicePointerEXT;
                with_host(|host| {
                    host.lives.set_argument(kernel, index, None);
                    // A kernel that is given the system's memory may write anywhere in it.
                    if is_of_host && !host.transfers.is_shared(address) {
                        host.transfers.share(Handle::NULL, 0..usize::MAX, site);
                    }
                });
            }
            (clGetExtensionFunctionAddress | clGetExtensionFunctionAddressForPlatform, _)
                if output != 0 =>
            {
                note_lookup(bytes_of(std::ptr::with_exposed_provenance(call.number("name"))))
            }
            (function, Role::Query) => {
                let is_it = |(of, queries): &(_, &[_])| {
                    *of == function && queries.contains(&call.number("query"))
                };
                if let Some(lent) =
                    LENDING_QUERIES.iter().any(is_it).then(|| call.read("value")).flatten()
                {
                    with_host(|host| host.lives.lend(lent));
                }
            }
            _ => {}
        }
    }
}

unsafe fn kernel_count(program: Handle) -> Option<usize> {
    // SAFETY: the caller vouches for the program.
    unsafe { driver::of(program).number(program, driver::PROGRAM_NUM_KERNELS) }
}

unsafe fn note_kernels(call: &Request<'_>, count: Option<usize>) {
    let (start, site) = (std::ptr::with_exposed_provenance(call.number("kernels")), (call.site)());
    // SAFETY: the driver has written that many kernels.
    let kernels = unsafe { list(start, count.unwrap_or(0).min(call.number("room"))) };
    with_host(|host| {
        if count.is_none() {
            host.lives.forget_released(ObjectKind::Kernel);
        }
        kernels
            .into_iter()
            .flatten()
            .for_each(|it| host.lives.created(*it, ObjectKind::Kernel, site));
    });
}

unsafe fn created(call: &Request<'_>, object: Handle, kind: ObjectKind) {
    let site = (call.site)();
    if matches!(kind, ObjectKind::Svm | ObjectKind::Usm) {
        let range = object.address()..object.address().saturating_add(call.number("size"));
        return with_host(|host| host.transfers.share(object, range, site));
    }
    with_host(|host| {
        host.lives.created(object, kind, site);
        match call.function {
            clCreateUserEvent => host.order.add_gate(object),
            clCloneKernel => host.lives.copy_arguments(call.handle("kernel"), object),
            clLinkProgram if call.number("notify") != 0 => host.lives.lend(object),
            _ => {}
        }
    });
    // SAFETY: the driver has just made the object.
    unsafe {
        match kind {
            ObjectKind::Queue => note_queue(object),
            ObjectKind::Buffer | ObjectKind::Image => note_memory(call, object, site),
            _ => {}
        }
    }
}

unsafe fn note_queue(queue: Handle) {
    // SAFETY: the caller vouches for the queue.
    let flags = unsafe { driver::of(queue).number(queue, driver::QUEUE_PROPERTIES) };
    with_host(|host| host.order.set_queue(queue, flags.unwrap_or(0) & OUT_OF_ORDER != 0));
}

unsafe fn note_memory(call: &Request<'_>, object: Handle, site: u32) {
    // SAFETY: the caller vouches for the object. A list of properties has at least its final zero.
    let (memory, property) =
        unsafe { (Memory::describe(object, site), call.read::<usize>("properties")) };
    let Some(memory) = memory else { return };
    let flags = call.number("flags") as u64;
    let shared = match call.function {
        clImportMemoryARM => Some(call.number("memory")),
        _ => (flags & USE_HOST_PTR != 0).then(|| call.number("host")),
    };
    // Only the functions that allocate memory take a host pointer. A property may import memory too.
    let is_own = (call.named)("host").is_some() && shared.is_none() && property.unwrap_or(0) == 0;
    let filled =
        if flags & COPY_HOST_PTR != 0 { memory.range.clone().into() } else { Ranges::default() };
    with_host(|host| {
        if let Some(start) = shared {
            host.transfers.share(object, start..start.saturating_add(memory.range.len()), site);
        }
        host.memories.add(object, memory, host.order.next_id(), is_own.then_some(filled));
    });
}

/// A function without a hook may make an object at the address of a released one.
fn note_lookup(name: &[u8]) {
    let kinds: &[_] = match str::from_utf8(name).unwrap_or_default() {
        name if Function::named(name).is_some() => &[],
        name if name.starts_with("clEnqueue") => &[ObjectKind::Event],
        name if name.starts_with("clCreate") || name.starts_with("clImport") => &ObjectKind::ALL,
        _ => &[],
    };
    with_host(|host| host.lives.unseen_kinds.extend(kinds));
}
