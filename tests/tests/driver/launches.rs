use bytemuck::{Pod, Zeroable};
use cl_runtime::kernel::KernelArg;
use cl_runtime::kernel::KernelArgs;
use cl_runtime::{Local, Result, WorkSize};

use crate::faults::*;
use crate::rig::*;

const SCALE: &str =
    "kernel void scale(global float* x, float factor) { x[get_global_id(0)] *= factor; }";

const REVERSE: &str = "kernel void reverse(global int* x, local int* scratch) {
    size_t i = get_local_id(0);
    scratch[i] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = scratch[get_local_size(0) - 1 - i];
}";

fn run(
    rig: &Rig,
    kernel: &cl_runtime::Kernel,
    size: impl Into<WorkSize>,
    args: impl KernelArgs,
) -> Result<()> {
    unsafe { rig.queue.launch(kernel, size, args) }.wait()
}

#[test]
fn dimensions_offsets_and_local_sizes_reach_the_kernel() {
    const SOURCE: &str = "kernel void describe(global uint* out) {
        for (int d = 0; d < 3; d++)
            if (get_global_id(d) != get_global_offset(d)) return;
        out[0] = get_work_dim();
        for (int d = 0; d < 3; d++)
            out[1 + d] = get_global_size(d) * 100 + get_local_size(d) * 10 + get_global_offset(d);
    }";
    on_each_device(|rig| {
        let (kernel, out) = (rig.kernel(SOURCE, "describe"), rig.buffer(&[0u32; 4]));
        for (size, expected) in [
            (WorkSize::new(8).local(4).offset(3), [1, 843, 110, 110]),
            (WorkSize::new([4, 6]).local([2, 3]), [2, 420, 630, 110]),
            (WorkSize::new([2, 4, 6]).local([1, 2, 3]).offset([7, 8, 9]), [3, 217, 428, 639]),
        ] {
            run(rig, &kernel, size, (&out,)).unwrap();
            assert_eq!(rig.contents(&out), expected);
        }
    });
}

#[test]
fn local_memory_is_shared_by_a_work_group() {
    on_each_device(|rig| {
        let (kernel, mut x) = (rig.kernel(REVERSE, "reverse"), rig.buffer(&[1, 2, 3, 4, 5, 6]));
        run(rig, &kernel, WorkSize::new(6).local(3), (&mut x, Local::<i32>::new(3))).unwrap();
        assert_eq!(rig.contents(&x), [3, 2, 1, 6, 5, 4]);
    });
}

#[test]
fn vectors_typedefs_and_structs_pass() {
    const SOURCE: &str = "
        typedef float real;
        typedef struct { int count; float weight; } pair;
        kernel void sum(global float4* out, float4 four, float3 three, real one, pair two, constant pair* more) {
            *out = four + (float4)(three, one) + two.count * two.weight + more->weight;
        }";
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Pair(i32, f32);

    on_each_device(|rig| {
        let (kernel, out, more) =
            (rig.kernel(SOURCE, "sum"), rig.buffer(&[0f32; 4]), rig.buffer(&[Pair(0, 100.0)]));
        let four = [1f32, 2.0, 3.0, 4.0];
        run(rig, &kernel, 1, (&out, four, [10f32, 20.0, 30.0, 0.0], 40f32, Pair(2, 0.25), &more))
            .unwrap();
        assert_eq!(rig.contents(&out), [111.5, 122.5, 133.5, 144.5]);

        if !NO_ARGUMENT_INFO.rules_out(&rig.device) {
            let args: [&dyn KernelArg; 6] =
                [&&out, &four, &[0f32, 0.0, 7.0], &0f32, &Pair(0, 0.0), &&more];
            run(rig, &kernel, 1, &args[..]).unwrap();
            assert_eq!(rig.contents(&out), [101.0, 102.0, 110.0, 104.0]);
            let buffer_for_struct = (&out, four, four, 0f32, &more, &more);
            assert_refused(
                run(rig, &kernel, 1, buffer_for_struct),
                &["argument 4", "two", "Buffer"],
            );
        }
    });
}

#[test]
fn a_wrong_argument_names_the_kernel_the_argument_and_both_types() {
    on_each_device_without(&[NO_ARGUMENT_INFO], |rig| {
        let (scale, x) = (rig.kernel(SCALE, "scale"), rig.buffer(&[1f32]));
        assert_refused(
            run(rig, &scale, 1, (&x, 2)),
            &["`scale`", "argument 1", "`float factor`", "`i32`"],
        );
        assert_refused(run(rig, &scale, 1, (&x, 2.0)), &["`float factor`", "`f64`"]);
        assert_refused(run(rig, &scale, 1, (&x, [2f32; 2])), &["`float factor`", "`[f32; 2]`"]);
        assert_refused(run(rig, &scale, 1, (8u64, 2f32)), &["`global float* x`", "`u64`"]);
        assert_refused(
            run(rig, &scale, 1, (&rig.buffer(&[1]), 2f32)),
            &["`global float* x`", "`&Buffer<i32>`"],
        );
        assert_refused(
            run(rig, &scale, 1, (Local::<f32>::new(1), 2f32)),
            &["`global float* x`", "Local<f32>"],
        );
        assert_refused(run(rig, &scale, 1, (&x, &x)), &["`float factor`", "`&Buffer<f32>`"]);

        let (reverse, numbers) = (rig.kernel(REVERSE, "reverse"), rig.buffer(&[1]));
        assert_refused(
            run(rig, &reverse, 1, (&numbers, &numbers)),
            &["`local int* scratch`", "Local::new"],
        );
        if rig.is_at_least(3, 1) {
            let ignores = rig.kernel("kernel void ignores(local int* scratch) {}", "ignores");
            run(rig, &ignores, 1, (Local::<i32>::new(0),)).unwrap();
        } else {
            assert_refused(run(rig, &reverse, 1, (&numbers, Local::<i32>::new(0))), &["0 bytes"]);
        }
        assert_eq!(rig.contents(&x), [1.0]);
    });
}

#[test]
fn a_wrong_number_of_arguments_is_refused() {
    on_each_device(|rig| {
        let (scale, x) = (rig.kernel(SCALE, "scale"), rig.buffer(&[1f32]));
        run(rig, &scale, 1, (&x, 2f32)).unwrap();
        assert_refused(
            run(rig, &scale, 1, (&x,)),
            &["`scale`", "takes 2 arguments and was given 1"],
        );
        assert_refused(run(rig, &scale, 1, ()), &["given 0"]);
    });
}

#[test]
fn a_size_past_a_limit_names_the_limit() {
    on_each_device(|rig| {
        let (kernel, x) = (rig.kernel(REVERSE, "reverse"), rig.buffer(&[1; 8]));
        let launch = |size: WorkSize| run(rig, &kernel, size, (&x, Local::<i32>::new(8)));
        let most = rig.device.max_work_item_sizes().unwrap();
        let whole = |size: [usize; 2]| WorkSize::new(size).local(size);
        assert_refused(
            launch(whole([most[0] + 1, 1])),
            &["`reverse`", "CL_DEVICE_MAX_WORK_ITEM_SIZES"],
        );
        assert_refused(launch(whole([most[0], most[1]])), &["CL_DEVICE_MAX_WORK_GROUP_SIZE"]);
        assert_refused(launch(WorkSize::new(8).local(0)), &["has a zero"]);
        assert_refused(launch(WorkSize::new(8).local([2, 1])), &["dimensions"]);
        assert_refused(launch(WorkSize::new(8).offset(usize::MAX)), &["CL_DEVICE_ADDRESS_BITS"]);
        if rig.device.non_uniform_work_group_support() != Ok(true) {
            assert_refused(launch(WorkSize::new(8).local(3)), &["does not divide"]);
        }
        for len in [rig.device.local_mem_size().unwrap() as usize / 4 + 1, usize::MAX] {
            assert_refused(
                run(rig, &kernel, 1, (&x, Local::<i32>::new(len))),
                &["CL_DEVICE_LOCAL_MEM_SIZE"],
            );
        }
        launch(WorkSize::new([8, 0])).unwrap();
        assert_eq!(rig.contents(&x), [1; 8]);
    });
}

#[test]
fn a_required_local_size_is_used_and_enforced() {
    const SOURCE: &str = "__attribute__((reqd_work_group_size(4, 1, 1)))
        kernel void fixed(global uint* out) { out[get_global_id(0)] = get_local_size(0); }";
    on_each_device(|rig| {
        let (kernel, out) = (rig.kernel(SOURCE, "fixed"), rig.buffer(&[0u32; 8]));
        run(rig, &kernel, 8, (&out,)).unwrap();
        assert_eq!(rig.contents(&out), [4; 8]);
        assert_refused(
            run(rig, &kernel, WorkSize::new(8).local(2), (&out,)),
            &["CL_KERNEL_COMPILE_WORK_GROUP_SIZE"],
        );
        assert_refused(
            run(rig, &kernel, 6, (&out,)),
            &["[4] does not divide the global size [6]", "reqd_work_group_size", "up to [8]"],
        );
    });
}

#[test]
fn many_threads_share_one_queue() {
    on_each_device(|rig| {
        let program = rig.kernel(INCREMENT, "increment").program().clone();
        let shared = rig.buffer(&[0; 16]);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                let (kernel, own, shared) =
                    (program.kernel("increment").unwrap(), rig.buffer(&[0; 16]), &shared);
                scope.spawn(move || {
                    for round in 1..=50 {
                        unsafe { rig.queue.launch(&kernel, 16, (shared,)) }.enqueue().unwrap();
                        unsafe { rig.queue.launch(&kernel, 16, (&own,)) }.enqueue().unwrap();
                        assert_eq!(*rig.queue.map(&own).wait().unwrap(), [round; 16]);
                    }
                });
            }
        });
        assert_eq!(rig.contents(&shared), [400; 16]);
    });
}

#[test]
fn a_kernel_without_arguments_builds_and_runs() {
    on_each_device(|rig| {
        let kernel = rig.kernel("kernel void nothing() {}", "nothing");
        assert_eq!(unsafe { rig.queue.launch(&kernel, 1, ()) }.wait(), Ok(()));
    });
}

#[test]
fn a_covering_size_has_whole_groups_for_all_items() {
    on_each_device(|rig| {
        let (kernel, counts) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0; 10]));
        let launch = |size| unsafe { rig.queue.launch(&kernel, size, (&counts,)) }.wait();
        for items in [0, 1, 4, 5] {
            launch(WorkSize::covering(items, 4)).unwrap();
        }
        assert_eq!(rig.contents(&counts), [3, 3, 3, 3, 1, 1, 1, 1, 0, 0]);
        assert_refused(launch(WorkSize::covering(5, 0)), &["increment"]);
    });
}
