//! Programs that keep binaries in files, and load them again.

use std::{env, fs};

use cl_runtime::{Device, Program};

use super::*;

const SOURCE: &str = "kernel void scale(global float* out) {
    out[get_global_id(0)] = FACTOR * (get_global_id(0) + 1.0f);
}";

/// Takes these steps in order:
/// - `build=N` builds the one program with the factor N, for a second time if it has been built.
/// - `save=FILE` writes that program's binary.
/// - `load=FILE` makes a program of a binary, builds it with another factor, and launches it.
/// - `link=FILE` links a binary, which must be of a compiled object, and launches the result.
/// - `compile=N` is `build=N` without the link.
pub fn in_steps(rig: &Rig, steps: &[&str]) {
    let (context, device) = (rig.context.raw_handle(), rig.device.raw_handle());
    let program = program_of(rig, SOURCE);
    let loaded = |file| from_binaries(context, &[device], &[fs::read(file).unwrap()]);
    for step in steps {
        match step.split_once('=').unwrap() {
            ("build", factor) => _ = built(program, &format!("-DFACTOR={factor}")),
            ("compile", factor) => compile(program, &format!("-DFACTOR={factor}")),
            ("save", file) => fs::write(file, &binaries_of(program, 1)[0]).unwrap(),
            ("load", file) => scale(rig, built(loaded(file), "-DFACTOR=99")),
            ("link", file) => scale(rig, linked(context, loaded(file))),
            _ => panic!("no step is called {step}"),
        }
    }
}

/// Loads one program whose binary for the first device has the factor 2, and for the second 3. Launches
/// it on each device in turn.
pub fn for_two_devices() {
    let devices = Vec::from_iter(Device::all().unwrap().iter().map(RawHandle::raw_handle));
    let context = made(|status| unsafe {
        clCreateContext(null(), 2, devices.as_ptr(), None, null_mut(), status)
    });
    let binaries = [0, 1].map(|index| {
        let program = built(program_in(context, SOURCE), &format!("-DFACTOR={}", index + 2));
        binaries_of(program, 2).remove(index)
    });
    let kernel = only_kernel(built(from_binaries(context, &devices, &binaries), ""));
    set(kernel, 0, made(|status| unsafe { clCreateBuffer(context, 0, 64, null_mut(), status) }));
    for device in devices {
        let queue = made(|status| unsafe { clCreateCommandQueue(context, device, 0, status) });
        launch(queue, kernel, [&[], &[16], &[]], &[]);
        check(unsafe { clFinish(queue) });
    }
}

/// Builds through the library's cache, and prints the given variables.
pub fn through_the_cache(rig: &Rig, variables: &[&str]) {
    let program = Program::build_cached(&rig.context, SOURCE, "-DFACTOR=2").unwrap();
    scale(rig, program.raw_handle());
    variables.iter().for_each(|name| println!("{name}={}", env::var(name).unwrap_or_default()));
}

fn scale(rig: &Rig, program: cl_program) {
    let kernel = only_kernel(program);
    set(kernel, 0, rig.buffer);
    launch(rig.queue, kernel, [&[], &[16], &[]], &[]);
    print_contents(rig, rig.buffer, 64);
}

fn compile(program: cl_program, options: &str) {
    let options = CString::new(options).unwrap();
    check(unsafe {
        clCompileProgram(program, 0, null(), options.as_ptr(), 0, null(), null(), None, null_mut())
    });
}

fn linked(context: cl_context, object: cl_program) -> cl_program {
    made(|status| unsafe {
        clLinkProgram(context, 0, null(), null(), 1, &object, None, null_mut(), status)
    })
}

fn binaries_of(program: cl_program, devices: usize) -> Vec<Vec<u8>> {
    let ask = |query, value: *mut c_void| {
        let size = devices * size_of::<usize>();
        check(unsafe { clGetProgramInfo(program, query, size, value, null_mut()) })
    };
    let mut sizes = vec![0usize; devices];
    ask(CL_PROGRAM_BINARY_SIZES, sizes.as_mut_ptr().cast());
    let mut binaries = Vec::from_iter(sizes.into_iter().map(|size| vec![0u8; size]));
    let mut places = Vec::from_iter(binaries.iter_mut().map(Vec::as_mut_ptr));
    ask(CL_PROGRAM_BINARIES, places.as_mut_ptr().cast());
    binaries
}

fn from_binaries(
    context: cl_context,
    devices: &[cl_device_id],
    binaries: &[Vec<u8>],
) -> cl_program {
    let (starts, sizes): (Vec<_>, Vec<_>) =
        binaries.iter().map(|it| (it.as_ptr(), it.len())).unzip();
    let (count, devices) = (devices.len() as u32, devices.as_ptr());
    made(|status| unsafe {
        let (sizes, starts) = (sizes.as_ptr(), starts.as_ptr());
        clCreateProgramWithBinary(context, count, devices, sizes, starts, null_mut(), status)
    })
}
