//! What each kind of type takes and refuses.

use bytemuck::{Pod, Zeroable};
use cl_runtime::types::{AddressingMode, ChannelOrder, ChannelType, FilterMode, ImageFormat};
use cl_runtime::{ArgList, Image, Local, Nullable, Pipe, Sampler};

use super::*;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Point([f32; 3]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Meters(f32);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Half(u16);

const TYPES: &str = "
    typedef float real;
    typedef struct { float x, y, z; } point;
    struct wrapped { int only; };
    union either { int whole; float parts[2]; };
    typedef enum { SLOW, FAST } mode;
    enum sign { MINUS = -1, PLUS = 1 };
    typedef struct hidden hidden;
    typedef half small;
    typedef void nothing;
    typedef uchar byte;
    typedef bool flag;
    typedef float matrix[16];
    typedef global real* reals;
    typedef float3 vector;
    typedef sampler_t filter;
    typedef read_only image2d_t picture;
    typedef write_only image2d_t canvas;
    typedef ulong handle;";

/// An empty kernel for each parameter, from one program.
fn taking<const N: usize>(rig: &Rig, parameters: [&str; N]) -> [Kernel; N] {
    let each = parameters.iter().enumerate().map(|(i, it)| format!("kernel void k{i}({it}) {{}}"));
    let source = format!("{TYPES}\n{}", String::from_iter(each));
    let program = Program::build(&rig.context, &source, "").unwrap();
    let kernels = std::array::from_fn(|index| program.kernel(&format!("k{index}")).unwrap());
    kernels.iter().for_each(|kernel| assert!(kernel.checks_arguments(), "{kernel:?}"));
    kernels
}

/// A launch of no work-items has its arguments checked and set, and compiles nothing.
fn pass(rig: &Rig, kernel: &Kernel, args: impl KernelArgs) -> Result<()> {
    unsafe { rig.queue.launch(kernel, 0, args) }.wait()
}

fn pass_buffer<T: Pod>(rig: &Rig, kernel: &Kernel) -> Result<()> {
    pass(rig, kernel, (&rig.buffer(&[T::zeroed()]),))
}

#[test]
fn a_value_must_have_its_types_size() {
    on_each_describing_device(|rig| {
        let [real, point, wrapped, either, mode, sign] = &taking(
            rig,
            ["real v", "point v", "struct wrapped v", "union either v", "mode v", "enum sign v"],
        );
        pass(rig, real, (Meters(1.0),)).unwrap();
        pass(rig, point, (Point([0.0; 3]),)).unwrap();
        pass(rig, wrapped, (1i32,)).unwrap();
        pass(rig, either, ([1f32; 2],)).unwrap();
        for kernel in [mode, sign] {
            pass(rig, kernel, (1i32,)).and(pass(rig, kernel, (1u32,))).unwrap();
            assert_refused(pass(rig, kernel, (1f32,)), &["enumeration"]);
            assert_refused(pass(rig, kernel, (1u8,)), &["enumeration"]);
        }
        assert_refused(pass(rig, point, ([1f32; 2],)), &["`point` has 12 bytes", "[f32; 2]"]);
        assert_refused(pass(rig, point, ([1f32; 4],)), &["`point` has 12 bytes"]);
        assert_refused(pass(rig, either, (1i32,)), &["`union either` has 8 bytes"]);
        assert_refused(pass(rig, real, (Half(0),)), &["of 2 bytes"]);
        assert_refused(pass(rig, real, &*ArgList::new().push(1f64)), &["`real` is `float`"]);
    });
}

#[test]
fn a_buffers_elements_must_be_able_to_be_the_pointers() {
    on_each_describing_device(|rig| {
        let [points, threes, vectors, bools, flags, reals, matrices, rows, halves, sizes] = &taking(
            rig,
            [
                "global point* p",
                "global float3* p",
                "constant vector* p",
                "global const bool* p",
                "global flag* p",
                "reals p",
                "global matrix* p",
                "global real (*p)[5]",
                "global small* p",
                "global size_t* p",
            ],
        );
        pass_buffer::<f32>(rig, points).and(pass_buffer::<Point>(rig, points)).unwrap();
        assert_refused(pass_buffer::<[f32; 4]>(rig, points), &["12 bytes", "`[u8; 1]`"]);
        for kernel in [threes, vectors] {
            pass_buffer::<f32>(rig, kernel).and(pass_buffer::<Meters>(rig, kernel)).unwrap();
            assert_refused(pass_buffer::<Point>(rig, kernel), &["room of four"]);
            assert_refused(pass_buffer::<[f32; 3]>(rig, kernel), &["room of four"]);
        }
        for kernel in [bools, flags] {
            pass_buffer::<u8>(rig, kernel).and(pass_buffer::<[u8; 4]>(rig, kernel)).unwrap();
            assert_refused(pass_buffer::<u32>(rig, kernel), &["`Buffer<u8>`"]);
        }
        for kernel in [reals, rows] {
            pass_buffer::<[f32; 5]>(rig, kernel).and(pass_buffer::<Point>(rig, kernel)).unwrap();
            assert_refused(pass_buffer::<i32>(rig, kernel), &["`real` is `float`"]);
            assert_refused(pass_buffer::<Half>(rig, kernel), &["`real` is `float`"]);
        }
        pass_buffer::<[f32; 4]>(rig, matrices).unwrap();
        assert_refused(pass_buffer::<Point>(rig, matrices), &["64 bytes"]);
        pass_buffer::<u16>(rig, halves).and(pass_buffer::<Half>(rig, halves)).unwrap();
        assert_refused(pass_buffer::<f32>(rig, halves), &["`small` is `half`"]);
        if rig.device.address_bits().unwrap() == usize::BITS {
            pass_buffer::<usize>(rig, sizes).unwrap();
        }
        assert_refused(pass_buffer::<u16>(rig, sizes), &["`size_t` is `u"]);

        for kernel in [points, threes, vectors, bools, flags, reals, matrices, rows, halves, sizes]
        {
            pass_buffer::<[u8; 1]>(rig, kernel).unwrap();
            pass(rig, kernel, (Nullable::<f64>(None),)).unwrap();
        }
    });
}

#[test]
fn a_pointer_to_bytes_or_to_a_type_without_a_size_takes_any_buffer() {
    on_each_describing_device(|rig| {
        let parameters = [
            "global void* p",
            "global char* p",
            "global nothing* p",
            "global byte* p",
            "global hidden* p",
            "global struct nowhere* p",
        ];
        for kernel in &taking(rig, parameters) {
            pass_buffer::<Point>(rig, kernel).and(pass_buffer::<f64>(rig, kernel)).unwrap();
            assert_refused(pass(rig, kernel, (7u64,)), &["argument 0"]);
        }
    });
}

#[test]
fn local_memory_is_checked_unless_it_is_given_in_bytes() {
    on_each_describing_device(|rig| {
        let [reals, points] = &taking(rig, ["local real* p", "local point* p"]);
        for kernel in [reals, points] {
            pass(rig, kernel, (Local::<f32>::new(3),)).unwrap();
            pass(rig, kernel, (Local::<u8>::new(12),)).unwrap();
            assert_refused(pass(rig, kernel, (Local::<f64>::new(3),)), &["pass `Local::<"]);
        }
    });
}

#[test]
fn three_numbers_do_not_pass_for_a_struct_of_four() {
    const SOURCE: &str = "typedef struct { float x, y, z, w; } four; kernel void k(four v) {}";
    on_each_describing_device(|rig| {
        assert_refused(pass(rig, &rig.kernel(SOURCE, "k"), ([1f32; 3],)), &["16 bytes"]);
    });
}

#[test]
fn a_sampler_and_an_image_are_known_by_other_names() {
    on_each_describing_device(|rig| {
        let format = ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNSIGNED_INT8);
        let line = Image::<[u8; 4]>::zeroed(&rig.context, format, 2);
        let Some(line) = &rig.if_supported(line) else { return };
        let sampler =
            &Sampler::new(&rig.context, AddressingMode::NONE, FilterMode::NEAREST).unwrap();
        let [filter, picture, canvas, handle] =
            &taking(rig, ["filter f", "picture from", "canvas to", "handle h"]);
        assert_refused(pass(rig, filter, (1u64,)), &["`filter` is `sampler_t`"]);
        assert_refused(pass(rig, picture, (line,)), &["`picture` is `image2d_t`"]);
        assert_refused(pass(rig, canvas, (line,)), &["`canvas` is `image2d_t`"]);
        assert_refused(pass(rig, handle, (sampler,)), &["`handle` is `ulong`"]);
    });
}

#[test]
fn a_kernel_samples_rightly_through_typedefs_or_is_refused() {
    const BODY: &str = "{ *out = read_imagef(from, how, (float2)(0.75f, 0.25f)).x; }";
    on_each_describing_device(|rig| {
        let format = ImageFormat::new(ChannelOrder::RGBA, ChannelType::FLOAT);
        let pixels = [1f32, 2., 3., 4.].map(|red| [red; 4]);
        let plane = Image::from_slice(&rig.context, format, [2, 2], &pixels);
        let Some(plane) = &rig.if_supported(plane) else { return };
        let sampler =
            &Sampler::normalized(&rig.context, AddressingMode::CLAMP_TO_EDGE, FilterMode::NEAREST)
                .unwrap();
        let cases = [
            ("filter how, read_only image2d_t from", HIDES_SAMPLERS, "write `sampler_t`"),
            ("sampler_t how, picture from", HIDES_IMAGES, "write `image2d_t`"),
        ];
        for (parameters, fault, cure) in cases {
            let source = format!("{TYPES} kernel void k({parameters}, global float* out) {BODY}");
            let out = &rig.buffer(&[0f32]);
            let launched = run(rig, &rig.kernel(&source, "k"), (sampler, plane, out));
            match fault.affects(&rig.device) {
                true => assert_refused(launched, &[cure]),
                false => assert_eq!((launched, rig.contents(out)), (Ok(()), vec![2.0])),
            }
        }
    });
}

#[test]
fn atomics_and_the_packets_of_a_pipe_are_checked() {
    const SOURCE: &str = "typedef struct { float x, y, z; } point;
        kernel void k(global atomic_int* count, write_only pipe point points) {}";
    on_each_describing_device(|rig| {
        let Some(points) = &rig.if_supported(Pipe::<Point>::new(&rig.context, 4)) else { return };
        let program = Program::build(&rig.context, SOURCE, "-cl-std=CL2.0").unwrap();
        let (kernel, count) = (&program.kernel("k").unwrap(), &rig.buffer(&[0i32]));
        pass(rig, kernel, (count, points)).unwrap();
        assert_refused(pass(rig, kernel, (&rig.buffer(&[[0u8; 3]]), points)), &["4 bytes"]);
        let doubles = &Pipe::<f64>::new(&rig.context, 4).unwrap();
        assert_refused(pass(rig, kernel, (count, doubles)), &["`point` has 12 bytes"]);
    });
}

#[test]
fn a_kernel_may_have_more_typedefs_than_one_probe_kernel_answers() {
    on_each_describing_device(|rig| {
        let each = |text: fn(usize) -> String| Vec::from_iter((1..=40).map(text));
        let types = each(|n| format!("typedef struct {{ char bytes[{n}]; }} of_{n};")).concat();
        let parameters = each(|n| format!("global of_{n}* p{n}")).join(", ");
        let kernel = rig.kernel(&format!("{types} kernel void k({parameters}) {{}}"), "k");
        let mut args = ArgList::new();
        (1..40).for_each(|_| _ = args.push(Nullable::<u8>(None)));
        args.push(rig.buffer(&[Point([0.0; 3])]));
        assert_refused(pass(rig, &kernel, &args), &["`of_40` has 40 bytes"]);
    });
}
