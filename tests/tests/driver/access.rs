//! Memory whose flags forbid what a parameter's qualifier declares.

use cl_runtime::kernel::KernelArgs;
use cl_runtime::types::{ChannelOrder, ChannelType, ImageFormat, MemFlags};
use cl_runtime::{ArgList, Buffer, Image, Kernel, Nullable, Program, RawHandle, Result};
use cl_runtime::{cl_kernels, kind};

use crate::faults::*;
use crate::rig::*;

const RGBA: ImageFormat = ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNSIGNED_INT8);

fn run(rig: &Rig, kernel: &Kernel, args: impl KernelArgs) -> Result<()> {
    unsafe { rig.queue.launch(kernel, 1, args) }.wait()
}

fn floats(rig: &Rig, flags: MemFlags) -> Buffer<f32> {
    Buffer::with_flags(&rig.context, &[1.0; 4], flags).unwrap()
}

#[test]
fn write_only_memory_is_refused_for_a_pointer_that_can_only_be_read() {
    const SOURCE: &str = "typedef const float input;
        kernel void plain(global const float* x) {}
        kernel void in_constant(constant float* x) {}
        kernel void by_typedef(global input* x) {}";
    on_each_device_without(&[NO_ARGUMENT_INFO], |rig| {
        let program = Program::build(&rig.context, SOURCE, "").unwrap();
        let output = floats(rig, MemFlags::WRITE_ONLY);
        let handle = RawHandle::<kind::Mem>::raw_handle(&output);
        for name in ["plain", "in_constant", "by_typedef"] {
            let kernel = &program.kernel(name).unwrap();
            for refused in [
                run(rig, kernel, (&output,)),
                run(rig, kernel, (Nullable(Some(&output)),)),
                run(rig, kernel, (&output.sub_buffer(..2).unwrap(),)),
                run(rig, kernel, (&output.cast::<[u8; 1]>().unwrap(),)),
                run(rig, kernel, (&unsafe { Buffer::<f32>::retain_raw(handle) }.unwrap(),)),
                run(rig, kernel, &*ArgList::new().push(output.clone())),
            ] {
                assert_refused(refused, &["argument 0", "const", "WRITE_ONLY"]);
            }
            run(rig, kernel, (&floats(rig, MemFlags::READ_ONLY),)).unwrap();
        }
    });
}

#[test]
fn a_pointer_without_const_takes_any_flags() {
    const SOURCE: &str =
        "kernel void next(global float* x, global float* const y) { *y = *x + 1; }";
    on_each_device(|rig| {
        let (x, y) = (floats(rig, MemFlags::READ_ONLY), floats(rig, MemFlags::WRITE_ONLY));
        run(rig, &rig.kernel(SOURCE, "next"), (&x, &y)).unwrap();
        assert_eq!(rig.contents(&y)[0], 2.0);
    });
}

#[test]
fn an_image_is_refused_if_its_flags_contradict_its_qualifier() {
    const SOURCE: &str = "kernel void look(image2d_t from) {}
        kernel void paint(write_only image2d_t to) {}
        kernel void line(read_only image1d_buffer_t from) {}";
    on_each_device_without(&[NO_ARGUMENT_INFO], |rig| {
        let image = |flags| Image::with_flags(&rig.context, RGBA, [1, 1], &[[0u8; 4]], flags);
        let Some(either) = rig.if_supported(image(MemFlags::READ_WRITE)) else { return };
        let [input, output] =
            [MemFlags::READ_ONLY, MemFlags::WRITE_ONLY].map(|it| image(it).unwrap());
        let program = Program::build(&rig.context, SOURCE, "").unwrap();
        let [look, paint, line] = ["look", "paint", "line"].map(|it| program.kernel(it).unwrap());

        assert_refused(run(rig, &look, (&output,)), &["read_only image2d_t from", "WRITE_ONLY"]);
        assert_refused(run(rig, &paint, (&input,)), &["write_only image2d_t to", "READ_ONLY"]);
        for (kernel, image) in
            [(&look, &input), (&look, &either), (&paint, &output), (&paint, &either)]
        {
            run(rig, kernel, (image,)).unwrap();
        }

        let pixels = floats(rig, MemFlags::WRITE_ONLY).cast::<[u8; 4]>().unwrap();
        if let Some(inherits) = rig.if_supported(Image::from_buffer(&pixels, RGBA, 4)) {
            assert_refused(run(rig, &line, (&inherits,)), &["WRITE_ONLY"]);
        }
    });
}

#[test]
fn a_typed_kernel_checks_the_flags_too() {
    #[cl_kernels("kernels/saxpy.cl")]
    mod typed {}

    on_each_device_without(&[NO_ARGUMENT_INFO], |rig| {
        let kernels = typed::Kernels::build(&rig.context).unwrap();
        let (x, y) = (&floats(rig, MemFlags::WRITE_ONLY), &floats(rig, MemFlags::READ_WRITE));
        let launch = unsafe { kernels.launch(&rig.queue, 1, typed::Saxpy { y, x, a: 2.0 }) };
        assert_refused(launch.wait(), &["global const float* x", "WRITE_ONLY"]);
    });
}
