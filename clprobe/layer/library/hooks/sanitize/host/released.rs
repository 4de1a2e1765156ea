//! Finds calls that name a released object. Such a call is refused, since it could crash the driver.

use std::ptr::null_mut;

use clprobe_layer::protocol::capture::plain_name;
use clprobe_layer::protocol::sanitize::Code;
use clprobe_layer::protocol::{Function, ObjectKind, Role};

use super::fault::Fault;
use super::lives::{Grave, Lives, can_be_argument};
use super::request::Request;
use super::state::with_host;
use crate::driver::{self, Handle, SUCCESS, Status};
use crate::hooks::arguments::{Arguments, clGetKernelArgInfo};

const INVALID_EVENT_WAIT_LIST: Status = -57;

/// Where a call has a released object.
enum Place {
    Named(&'static str),
    /// The kernel's argument of this index.
    Argument(u32),
}

/// The error of a call that names a released object, and the status to refuse the call with.
pub unsafe fn find(call: &Request<'_>) -> Option<(Fault, Status)> {
    let (place, grave) = with_host(|host| search(call, &host.lives))?;
    let (function, (noun, status)) = (call.function.name(), noun_and_status(grave.kind));
    let mut fault = Fault {
        code: Code::ReleasedObject,
        access: None,
        kernel: String::new(),
        argument: String::new(),
        headline: format!("{function} is given {noun} after its last release"),
        site: (call.site)(),
        made_at: grave.made_at,
        other: ("the object was released", grave.released_at),
    };
    if let Place::Argument(index) = place {
        let handle = call.handle("kernel");
        // SAFETY: the kernel has not been released, and the driver checks it as it would the call's.
        let (kernel, argument) = unsafe {
            (driver::of(handle).text(handle, driver::KERNEL_NAME), argument_name(handle, index))
        };
        let kernel = plain_name(kernel.as_deref().unwrap_or_default()).to_owned();
        fault.headline += &format!(", as the argument `{argument}` of `{kernel}`");
        (fault.kernel, fault.argument) = (kernel, argument);
    }
    Some((
        fault,
        if matches!(place, Place::Named("wait_list")) { INVALID_EVENT_WAIT_LIST } else { status },
    ))
}

fn search(call: &Request<'_>, lives: &Lives) -> Option<(Place, Grave)> {
    let named =
        call.objects().find_map(|(name, it)| Some((Place::Named(name), lives.grave_of(it)?)));
    named.or_else(|| match call.function.role() {
        Role::Launch => lives
            .arguments_of(call.handle("kernel"))
            .find_map(|(index, _, grave)| Some((Place::Argument(index), grave?))),
        _ => {
            let grave =
                lives.grave_of(argument_as_handle(call)?).filter(|it| can_be_argument(it.kind));
            Some((Place::Argument(call.number("index") as u32), grave?))
        }
    })
}

/// The value that `clSetKernelArg` is given, if it has the size of a handle.
pub fn argument_as_handle(call: &Request<'_>) -> Option<Handle> {
    let is_fit =
        call.function == Function::clSetKernelArg && call.number("size") == size_of::<Handle>();
    // SAFETY: the driver reads that many bytes.
    is_fit.then(|| unsafe { call.read("argument") })?
}

/// The name of a live kernel's parameter, or its index if the driver does not tell.
pub unsafe fn argument_name(kernel: Handle, index: u32) -> String {
    const NAME: u32 = 0x119a;
    let mut name = [0u8; 256];
    let (size, value) = (name.len() - 1, name.as_mut_ptr().cast());
    let ask = clGetKernelArgInfo { kernel, index, query: NAME, size, value, size_out: null_mut() };
    // SAFETY: the caller vouches for the kernel, and there is room for `size` bytes.
    let is_told = unsafe { ask.send_to(driver::of(kernel)) } == Some(SUCCESS);
    let name = name.split(|byte| *byte == 0).next().filter(|name| is_told && !name.is_empty());
    name.map_or_else(|| index.to_string(), |name| String::from_utf8_lossy(name).into_owned())
}

/// How a headline calls an object of this kind, and the `CL_INVALID_*` status that is about the kind.
fn noun_and_status(kind: ObjectKind) -> (&'static str, Status) {
    match kind {
        ObjectKind::Context => ("a context", -34),
        ObjectKind::Queue => ("a queue", -36),
        ObjectKind::Buffer | ObjectKind::Svm | ObjectKind::Usm => ("a buffer", -38),
        ObjectKind::Image => ("an image", -38),
        ObjectKind::Pipe => ("a pipe", -38),
        ObjectKind::Sampler => ("a sampler", -41),
        ObjectKind::Program => ("a program", -44),
        ObjectKind::Kernel => ("a kernel", -48),
        ObjectKind::Event => ("an event", -58),
        ObjectKind::CommandBuffer => ("a command buffer", -1138),
    }
}
