//! One file for several types, and one function for any module.

use cl_runtime::kernel::{KernelOf, KernelSource, TypedKernels};
use cl_runtime::{Result, cl_kernels};

use self::two::types::{Bits, Params, Plain};
use crate::rig::*;

#[cl_kernels("kernels/generic.cl", generic(REAL = [float, double], INDEX = [uchar, int, long]))]
mod two {}

#[cl_kernels("kernels/saxpy.cl")]
mod blas {}

/// Builds any module, runs one work-item, and tells the kernel's name and its largest work-group.
fn run_once<S: KernelSource, A: KernelOf<S>>(rig: &Rig, args: A) -> Result<(String, usize)> {
    let kernels = TypedKernels::<S>::build(&rig.context)?;
    unsafe { kernels.launch(&rig.queue, 1, args) }.wait()?;
    let kernel = kernels.kernel::<A>();
    Ok((kernel.name().to_owned(), kernel.work_group_info(&rig.device)?.work_group_size()?))
}

fn assert_applies<T: two::Real, I: two::Index>(rig: &Rig, at: I) {
    let kernels = two::Kernels::<T, I>::build(&rig.context).unwrap();
    let (x, last) = (&rig.buffer(&[1.0, 2.0].map(T::from)), &rig.buffer(&[Bits::<T>::default()]));
    let with = Params::new(1, T::from(10.0), at, [0.0, 100.0].map(T::from));
    unsafe { kernels.launch(&rig.queue, 1, two::Apply { x, with, last }) }.enqueue().unwrap();
    assert_eq!(rig.contents(x), [1.0, 121.0].map(T::from));
    assert_eq!(rig.contents(last)[0].number(), T::from(121.0));

    let out = &rig.buffer(&[Plain::default()]);
    unsafe { kernels.launch(&rig.queue, 1, two::Sizes { out }) }.enqueue().unwrap();
    assert_eq!(rig.contents(out), [Plain { a: size_of::<T>() as i32, b: size_of::<I>() as i32 }]);
}

#[test]
fn each_choice_of_types_has_its_own_program_and_layout() {
    assert_eq!([size_of::<Params<f32, u8>>(), size_of::<Params<f64, i64>>()], [24, 48]);
    on_each_device(|rig| {
        assert_applies::<f32, u8>(rig, 1);
        assert_applies::<f32, i64>(rig, 1);
        if rig.device.extensions().unwrap().iter().any(|name| name == "cl_khr_fp64") {
            assert_applies::<f64, i32>(rig, 1);
        }
    });
}

#[test]
fn a_function_can_build_and_launch_any_modules_kernels() {
    on_each_device(|rig| {
        let (y, x) = (&rig.buffer(&[1.0]), &rig.buffer(&[2.0]));
        let (name, limit) = run_once(rig, blas::Saxpy { y, x, a: 3.0 }).unwrap();
        assert_eq!((&*name, rig.contents(y)), ("saxpy", vec![7.0]));
        assert!(limit >= 1);
    });
}
