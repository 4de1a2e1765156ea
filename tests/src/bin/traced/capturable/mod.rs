//! Launches for `clprobe capture`. Each scenario prints what it has computed.

mod arguments;
mod binaries;
mod code;
mod ordering;

use std::ffi::CString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ptr::{null, null_mut};

use cl_property_tests::raw::{check, made};
use cl_runtime::RawHandle;
use cl_sys::*;

use crate::rig::Rig;

pub fn run(words: &[&str]) {
    let rig = &Rig::new();
    match *words {
        ["arguments", dimensions] => arguments::of_every_kind(rig, dimensions.parse().unwrap()),
        ["images"] => arguments::images(rig),
        ["image-of-buffer"] => arguments::image_of_buffer(rig),
        ["svm"] => arguments::svm(rig),
        ["imported"] => arguments::imported(rig),
        ["indirect", usm] => arguments::indirect(rig, usm == "usm"),
        ["pipe"] => arguments::pipe(rig),
        ["gibibyte", way] => arguments::gibibyte(rig, way == "gated"),
        ["file", way, name, ref options @ ..] => {
            code::from_file(rig, way, name, &options.join(" "))
        }
        ["looped", name, ref options @ ..] => code::looped(rig, name, &options.join(" ")),
        ["steps", ref steps @ ..] => binaries::in_steps(rig, steps),
        ["two-devices"] => binaries::for_two_devices(),
        ["cached", ref variables @ ..] => binaries::through_the_cache(rig, variables),
        ["gated", queue, then] => ordering::gated(rig, queue == "out-of-order", then),
        ["shared-queue"] => ordering::shared_queue(rig),
        ["refused-first"] => ordering::refused_first(rig),
        _ => panic!("no launch is called {words:?}"),
    }
}

fn program_of(rig: &Rig, source: impl Into<Vec<u8>>) -> cl_program {
    program_in(rig.context.raw_handle(), source)
}

fn program_in(context: cl_context, source: impl Into<Vec<u8>>) -> cl_program {
    let source = CString::new(source).unwrap();
    made(|status| unsafe {
        clCreateProgramWithSource(context, 1, &source.as_ptr(), null(), status)
    })
}

/// As most programs build, without argument info.
fn built(program: cl_program, options: &str) -> cl_program {
    let options = CString::new(options).unwrap();
    check(unsafe { clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()) });
    program
}

fn only_kernel(program: cl_program) -> cl_kernel {
    let mut kernel = null_mut();
    check(unsafe { clCreateKernelsInProgram(program, 1, &mut kernel, null_mut()) });
    kernel
}

fn kernel_of(rig: &Rig, source: &str) -> cl_kernel {
    only_kernel(built(program_of(rig, source), "-cl-mad-enable"))
}

fn buffer_of<T>(rig: &Rig, flags: u64, data: &[T]) -> cl_mem {
    let (context, flags) = (rig.context.raw_handle(), flags | CL_MEM_COPY_HOST_PTR);
    let (size, data) = (size_of_val(data), data.as_ptr().cast_mut().cast());
    made(|status| unsafe { clCreateBuffer(context, flags, size, data, status) })
}

fn set<T>(kernel: cl_kernel, index: u32, value: T) {
    check(unsafe { clSetKernelArg(kernel, index, size_of::<T>(), (&raw const value).cast()) });
}

fn set_without_value(kernel: cl_kernel, index: u32, size: usize) {
    check(unsafe { clSetKernelArg(kernel, index, size, null()) });
}

/// An empty list is a null.
fn launch(
    queue: cl_command_queue,
    kernel: cl_kernel,
    sizes: [&[usize]; 3],
    after: &[cl_event],
) -> cl_event {
    fn start<T>(list: &[T]) -> *const T {
        if list.is_empty() { null() } else { list.as_ptr() }
    }
    let ([offset, global, local], dimensions) = (sizes.map(start), sizes[1].len() as u32);
    let (waits, list, mut event) = (after.len() as u32, start(after), null_mut());
    check(unsafe {
        clEnqueueNDRangeKernel(
            queue, kernel, dimensions, offset, global, local, waits, list, &mut event,
        )
    });
    event
}

fn print_contents(rig: &Rig, buffer: cl_mem, len: usize) {
    let mut bytes = vec![0u8; len];
    let host = bytes.as_mut_ptr().cast();
    check(unsafe {
        clEnqueueReadBuffer(rig.queue, buffer, 1, 0, len, host, 0, null(), null_mut())
    });
    println!("{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes));
}
