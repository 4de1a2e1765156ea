//! Arguments whose parameters have a typedef or a struct for their type.

#[cfg(target_os = "linux")]
mod builds;
mod programs;
mod types;

use cl_runtime::kernel::KernelArgs;
use cl_runtime::{Buffer, Kernel, Program, Result};

use crate::faults::*;
use crate::rig::*;

const SET: &str = "kernel void set(global real* out, real value) { *out = value; }";

fn on_each_describing_device(test: impl Fn(&Rig)) {
    on_each_device_without(&[NO_ARGUMENT_INFO], test);
}

fn run(rig: &Rig, kernel: &Kernel, args: impl KernelArgs) -> Result<()> {
    unsafe { rig.queue.launch(kernel, 1, args) }.wait()
}

/// Asserts that the program's `set` takes floats, and refuses other numbers.
#[track_caller]
fn assert_takes_floats(rig: &Rig, program: &Program) {
    let (kernel, out) = (&program.kernel("set").unwrap(), &rig.buffer(&[0f32]));
    assert_refused(run(rig, kernel, (out, 2f64)), &["`real` is `float`", "`f64`", "`1f32`"]);
    assert_refused(run(rig, kernel, (out, 2i32)), &["argument 1", "`i32`"]);
    let doubles = &Buffer::<f64>::zeroed(&rig.context, 1).unwrap();
    assert_refused(run(rig, kernel, (doubles, 2f32)), &["argument 0", "cast::<f32>"]);
    run(rig, kernel, (out, 2f32)).unwrap();
    assert_eq!(rig.contents(out), [2.0]);
    assert!(kernel.checks_arguments());
}

/// Asserts that the program's `set` still takes floats, and admits that it cannot check them.
#[track_caller]
fn assert_unchecked(rig: &Rig, program: &Program) {
    let (kernel, out) = (&program.kernel("set").unwrap(), &rig.buffer(&[0f32]));
    run(rig, kernel, (out, 2f32)).unwrap();
    assert_eq!(rig.contents(out), [2.0]);
    assert!(!kernel.checks_arguments());
}
