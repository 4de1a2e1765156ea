//! Launches that OpenCL allows, and the ways out that refusals name.

use cl_runtime::kernel::KernelArgs;
use cl_runtime::{ArgList, WorkSize, kind};
use cl_runtime::{Buffer, Kernel, Local, Nullable, RawArg, RawHandle, Result};

use crate::faults::*;
use crate::rig::*;

const BIASED: &str = "kernel void biased(global float* out, global const float* bias) {
    *out = bias ? *bias : -1.0f;
}";

fn run(rig: &Rig, kernel: &Kernel, args: impl KernelArgs) -> Result<()> {
    unsafe { rig.queue.launch(kernel, 1, args) }.wait()
}

#[test]
fn a_pointer_may_be_null() {
    on_each_device(|rig| {
        let (kernel, out, bias) =
            (rig.kernel(BIASED, "biased"), rig.buffer(&[0f32]), rig.buffer(&[5f32]));
        for (bias, expected) in [(Some(&bias), 5.0), (None, -1.0), (Some(&bias), 5.0)] {
            run(rig, &kernel, (&out, Nullable(bias))).unwrap();
            assert_eq!(rig.contents(&out), [expected]);
        }
        let _mapped = rig.queue.map(&bias).wait().unwrap();
        assert_refused(run(rig, &kernel, (&out, Nullable(Some(&bias)))), &["mapped"]);
    });
}

#[test]
fn casts_and_clones_are_the_same_memory() {
    on_each_device(|rig| {
        let bytes = rig.buffer(&[0u8; 8]);
        let (words, other_owner): (Buffer<i32>, _) = (bytes.cast().unwrap(), bytes.clone());
        drop(bytes);
        run(rig, &rig.kernel(INCREMENT, "increment"), (&words,)).unwrap();
        assert_eq!(words.len(), 2);
        assert_eq!(rig.contents(&other_owner)[..4], 1i32.to_ne_bytes());

        assert_refused(words.cast::<[u8; 3]>(), &["8 bytes", "[u8; 3]"]);
        assert_refused(words.cast::<()>(), &["8 bytes"]);
        assert_refused(rig.queue.copy(&other_owner.cast().unwrap(), &words).wait(), &["overlap"]);
        let _mapped = rig.queue.map(&words).wait().unwrap();
        assert_refused(rig.queue.read_to_vec(&other_owner), &["mapped"]);
    });
}

#[test]
fn a_raw_argument_passes_a_handle_and_a_struct_with_padding() {
    const SOURCE: &str = "typedef struct { char small; int large; } padded;
        kernel void add(global int* out, padded terms) { *out = terms.small + terms.large; }";
    #[repr(C)]
    struct Padded(i8, i32);

    on_each_device(|rig| {
        let (kernel, out) = (rig.kernel(SOURCE, "add"), rig.buffer(&[0]));
        let handle = RawHandle::<kind::Mem>::raw_handle(&out);
        run(rig, &kernel, unsafe { (RawArg::new(&handle), RawArg::new(&Padded(2, 40))) }).unwrap();
        assert_eq!(rig.contents(&out), [42]);
    });
}

#[test]
fn a_refusal_names_the_way_out_and_no_other() {
    const SOURCE: &str =
        "kernel void mixed(global float3* points, local int* scratch, uint count) {}";
    on_each_device_without(&[NO_ARGUMENT_INFO], |rig| {
        let (kernel, points) = (rig.kernel(SOURCE, "mixed"), rig.buffer(&[[0f32; 4]]));
        let (scratch, words) = (Local::<i32>::new(1), rig.buffer(&[0u32; 4]));
        let mut cases = vec![
            (run(rig, &kernel, (&words, scratch, 1u32)), "`&buffer.cast::<[f32; 4]>()?`"),
            (run(rig, &kernel, (&rig.buffer(&[[0f32; 3]]), scratch, 1u32)), "four: `[f32; 4]`"),
            (run(rig, &kernel, (&rig.buffer(&[0u8]), scratch, 1u32)), "suits any pointer"),
            (run(rig, &kernel, (0usize, scratch, 1u32)), "pass `Nullable(None)`"),
            (run(rig, &kernel, (64usize, scratch, 1u32)), "pass a `RawArg`"),
            (run(rig, &kernel, (0f32, scratch, 1u32)), "was given `f32`"),
            (run(rig, &kernel, (&points, scratch, 1usize)), "convert it with `as u32`"),
            (run(rig, &kernel, (&points, Local::<f32>::new(1), 1u32)), "`Local::<i32>::new(len)`"),
            (run(rig, &kernel, (&points, scratch, 1)), "`1u32`, or convert with `as u32`"),
            (run(rig, &kernel, (&points, scratch, 1u64)), "`u64`: convert it with `as u32`"),
            (run(rig, &kernel, (&points, scratch, [1u32; 2])), "was given `[u32; 2]`"),
            (run(rig, &kernel, (&points, scratch, Nullable::<u32>(None))), "`Nullable<u32>`"),
        ];
        if !rig.is_at_least(3, 1) {
            cases.push((run(rig, &kernel, (&points, Local::<i32>::new(0), 1u32)), "one element"));
        }
        run(rig, &kernel, (Nullable::<u8>(None), scratch, 1u32)).unwrap();
        run(rig, &kernel, (&words.cast::<[u8; 1]>().unwrap(), scratch, 1u32)).unwrap();
        for (outcome, end) in cases {
            let message = outcome.unwrap_err().to_string();
            assert!(message.ends_with(end), "{message:?} does not end in {end:?}");
        }
        run(rig, &kernel, (&words.cast::<[f32; 4]>().unwrap(), Local::<u8>::new(4), 1u32)).unwrap();
    });
}

#[test]
fn three_numbers_pass_for_a_vector_by_another_name_and_for_a_struct() {
    const SOURCE: &str = "typedef uint3 sizes; typedef struct { uint x, y, z; } triple;
        kernel void last(global uint* out, sizes a, triple b) { *out = 10 * a.z + b.z; }";
    on_each_device(|rig| {
        let out = rig.buffer(&[0u32]);
        run(rig, &rig.kernel(SOURCE, "last"), (&out, [1u32, 2, 3], [4u32, 5, 6])).unwrap();
        assert_eq!(rig.contents(&out), [36]);
    });
}

#[test]
fn a_list_keeps_its_arguments_from_launch_to_launch() {
    on_each_device(|rig| {
        let (kernel, out) = (rig.kernel(BIASED, "biased"), rig.buffer(&[0f32]));
        let mut args = ArgList::new();
        assert_refused(run(rig, &kernel, &*args.push(&out)), &["was given 1"]);
        run(rig, &kernel, &*args.push(rig.buffer(&[4f32]))).unwrap();
        assert_eq!(rig.contents(&out), [4.0]);
        args.set(1, Nullable::<f32>(None)).unwrap();
        run(rig, &kernel, &args).unwrap();
        assert_eq!(rig.contents(&out), [-1.0]);
        assert_refused(args.set(2, 0), &["no argument 2"]);
    });
}

#[test]
fn a_struct_may_have_a_name_like_an_images() {
    const SOURCE: &str = "typedef struct { int width; } image_params_t;
        kernel void width(global image_params_t* out, image_params_t image) { *out = image; }";
    on_each_device(|rig| {
        let out = rig.buffer(&[0]);
        run(rig, &rig.kernel(SOURCE, "width"), (&out, 640)).unwrap();
        assert_eq!(rig.contents(&out), [640]);
    });
}

#[test]
fn an_adopted_kernels_local_memory_counts_once() {
    const SOURCE: &str =
        "kernel void keep(global int* x, local int* room) { *room = *x + 1; *x = *room; }";
    on_each_device(|rig| {
        let (theirs, x) = (rig.kernel(SOURCE, "keep"), rig.buffer(&[0]));
        let most_of_it = Local::<i32>::new(rig.device.local_mem_size().unwrap() as usize / 6);
        run(rig, &theirs, (&x, most_of_it)).unwrap();
        let ours = unsafe { Kernel::retain_raw(theirs.raw_handle()) }.unwrap();
        run(rig, &ours, (&x, most_of_it)).unwrap();
        assert_eq!(rig.contents(&x), [2]);
    });
}

#[test]
fn too_few_dimensions_for_the_required_size_are_called_that() {
    const SOURCE: &str = "__attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void tile(global int* x) { *x = 1; }";
    on_each_device(|rig| {
        let (kernel, x) = (rig.kernel(SOURCE, "tile"), rig.buffer(&[0]));
        for size in [WorkSize::new(8), WorkSize::new(8).local(4)] {
            assert_refused(
                unsafe { rig.queue.launch(&kernel, size, (&x,)) }.wait(),
                &["fewer dimensions than", "reqd_work_group_size(4, 2, 1)", "in 2, not 1"],
            );
        }
    });
}

#[test]
fn threads_share_a_kernel_and_each_launch_keeps_its_arguments() {
    const SOURCE: &str = "kernel void add(global int* x, int step) { *x += step; }";
    on_each_device(|rig| {
        let kernel = &rig.kernel(SOURCE, "add");
        std::thread::scope(|scope| {
            for step in 1..=8 {
                scope.spawn(move || {
                    let (queue, x) = (rig.new_queue(), rig.buffer(&[0]));
                    for _ in 0..2000 {
                        unsafe { queue.launch(kernel, 1, (&x, step)) }.enqueue().unwrap();
                    }
                    assert_eq!(queue.read_to_vec(&x).unwrap(), [2000 * step]);
                });
            }
        });
    });
}
