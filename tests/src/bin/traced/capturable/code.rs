//! Each way to a program.

use std::{env, fs};

use cl_runtime::Program;

use super::*;

/// The file has one kernel, which takes the first few of `global float* out, global const float* in,
/// local float* scratch`. It runs on 256 work-items in groups of 16, with a float of scratch for each.
///
/// The folder `temporary` is gone by then.
pub fn from_file(rig: &Rig, way: &str, name: &str, options: &str) {
    let (bytes, context) = (fs::read(name).unwrap(), &rig.context);
    let source = &String::from_utf8_lossy(&bytes);
    let kept = |program: Program| Box::leak(Box::new(program)).raw_handle();
    let kernel = only_kernel(match way {
        "source" => built(program_of(rig, &**source), options),
        "il" => kept(unsafe { Program::from_spirv(context, &bytes, options) }.unwrap()),
        "binary" => {
            let binaries = Program::build(context, source, options).unwrap().binaries().unwrap();
            kept(unsafe { Program::from_binaries(context, &binaries, "") }.unwrap())
        }
        _ => {
            let header = [("twice.h", "float twice(float x);")];
            let parts = ["#include \"twice.h\"\nfloat twice(float x) { return 2 * x; }", source];
            let parts =
                parts.map(|source| Program::compile(context, source, &header, options).unwrap());
            kept(Program::link(context, &parts.each_ref(), "").unwrap())
        }
    });
    let _ = fs::remove_dir_all("temporary");
    env::set_current_dir("/").unwrap();

    let mut count = 0u32;
    check(unsafe {
        clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, 4, (&raw mut count).cast(), null_mut())
    });
    let inputs = Vec::from_iter((0..256).map(|index| index as f32 + 0.5));
    (0..count).for_each(|index| match index {
        0 => set(kernel, 0, rig.buffer),
        1 => set(kernel, 1, buffer_of(rig, CL_MEM_READ_ONLY, &inputs)),
        _ => set_without_value(kernel, 2, 64),
    });
    let size: [&[usize]; 3] = if way == "il" { [&[], &[1], &[]] } else { [&[], &[256], &[16]] };
    launch(rig.queue, kernel, size, &[]);
    print_contents(rig, rig.buffer, 1024);
}

/// Launches the file's kernel three times on the same inputs, as a benchmark does. The kernel takes
/// `out`, which starts as 4 KiB of zeros, and `in`, with the floats 1 to 1,024. It has 128 work-items.
pub fn looped(rig: &Rig, name: &str, options: &str) {
    let kernel = only_kernel(built(program_of(rig, fs::read(name).unwrap()), options));
    let out = buffer_of(rig, CL_MEM_READ_WRITE, &[0u8; 4096]);
    set(kernel, 0, out);
    set(
        kernel,
        1,
        buffer_of(rig, CL_MEM_READ_ONLY, &Vec::from_iter((1..=1024).map(|it| it as f32))),
    );
    for _ in 0..3 {
        launch(rig.queue, kernel, [&[], &[128], &[]], &[]);
    }
    print_contents(rig, out, 4096);
}
