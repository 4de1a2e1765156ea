use std::sync::Arc;

use cl_runtime::types::{AddressingMode, FilterMode};
use cl_runtime::{Image, ImageShape, Local, Nullable, Pipe, Sampler, Svm, cl_kernels};

use crate::faults::*;
use crate::images::RGBA8;
use crate::rig::*;

#[cl_kernels("kernels/arguments.cl", nullable(first, optional.second), skip(left_out))]
mod all {}

#[cl_kernels("kernels/objects.cl")]
mod images {}

#[cl_kernels("kernels/objects.cl", define(PIPES), options = "-cl-std=CL2.0")]
mod pipes {}

#[cl_kernels("kernels/nothing.cl", define(NUMBER = int))]
mod nothing {}

#[test]
fn numbers_and_pointers_of_each_kind_arrive() {
    on_each_device(|rig| {
        let (kernels, out) = (all::Kernels::build(&rig.context).unwrap(), &rig.buffer(&[0; 7]));
        let (e, f, g) = ([0.0, 0.0, 5.0, 0.0], [6; 16], all::types::Operation::SUBTRACT);
        let numbers = all::Numbers { out, a: -1, b: 2, c: 3, d: 1 << 40, e, f, g };
        unsafe { kernels.launch(&rig.queue, 1, numbers) }.enqueue().unwrap();
        assert_eq!(rig.contents(out), [-1, 2, 3, 1 << 40, 5, 6, -1]);

        const HALF_TWO: u16 = 0x4000;
        let sum = &rig.buffer(&[0]);
        let pointers = all::Pointers {
            sum,
            table: &rig.buffer(&[0, 1000]),
            rows: &rig.buffer(&[[0, 0], [100, 0]]),
            scratch: Local::new(2),
            any: &rig.buffer(&[10u32]),
            halves: &rig.buffer(&[HALF_TWO]),
        };
        unsafe { kernels.launch(&rig.queue, 1, pointers) }.enqueue().unwrap();
        assert_eq!(rig.contents(sum), [1112]);
    });
}

#[test]
fn a_nullable_pointer_may_be_left_out() {
    on_each_device(|rig| {
        let kernels = all::Kernels::build(&rig.context).unwrap();
        let [out, one, ten] = &[0, 1, 10].map(|number| rig.buffer(&[number]));
        for (args, sum) in [
            (all::Optional { out, first: Some(one), second: Some(ten) }, 11),
            (all::Optional { out, first: None, second: Some(ten) }, 10),
            (all::Optional { out, first: Some(one), second: None }, 1),
        ] {
            unsafe { kernels.launch(&rig.queue, 1, args) }.enqueue().unwrap();
            assert_eq!(rig.contents(out), [sum]);
        }
    });
}

#[test]
fn a_pointer_takes_what_an_untyped_one_does() {
    on_each_device(|rig| {
        let kernels = all::Kernels::build(&rig.context).unwrap();
        let (out, ten) = (Arc::new(rig.buffer(&[0])), rig.buffer(&[10]));
        let args = all::Optional { out: &out, first: Some(&Nullable(None)), second: Some(&ten) };
        unsafe { kernels.launch(&rig.queue, 1, args) }.enqueue().unwrap();
        assert_eq!(rig.contents(&out), [10]);

        let Some(shared) = rig.if_supported(Svm::zeroed(&rig.context, 1)) else { return };
        unsafe { kernels.launch(&rig.queue, 1, all::FillInt { x: &shared, value: 4 }) }
            .enqueue()
            .unwrap();
        let args = all::Optional { out: &out, first: Some(&shared), second: Some(&shared) };
        unsafe { kernels.launch(&rig.queue, 1, args) }.enqueue().unwrap();
        assert_eq!(rig.contents(&out), [8]);
    });
}

#[test]
fn named_arguments_go_only_to_a_kernel_with_their_names() {
    on_each_device(|rig| {
        let x = &rig.buffer(&[0]);
        let launch = |name: &str| {
            let source = format!("kernel void k(global int* x, int {name}) {{ *x = {name}; }}");
            let (kernel, args) = (rig.kernel(&source, "k"), nothing::Store { x, value: 5 });
            unsafe { rig.queue.launch(&kernel, 1, args) }.wait()
        };
        if NO_ARGUMENT_INFO.affects(&rig.device) {
            return assert_refused(launch("value"), &["does not tell its arguments' names"]);
        }
        assert_refused(launch("count"), &["argument 1 is `int count`", "the field `value`"]);
        launch("value").unwrap();
        assert_eq!(rig.contents(x), [5]);
    });
}

#[test]
fn names_from_macros_keywords_and_collisions_reach_their_kernels() {
    assert_eq!(
        all::Kernels::NAMES.join(" "),
        "numbers pointers optional fill_int fill_float normalize self kernels two_words twoWords two_words2"
    );
    on_each_device(|rig| {
        let (kernels, x) = (all::Kernels::build(&rig.context).unwrap(), &rig.buffer(&[0]));
        macro_rules! result {
            ($args:expr, $buffer:expr) => {{
                unsafe { kernels.launch(&rig.queue, 1, $args) }.enqueue().unwrap();
                rig.contents($buffer)[0]
            }};
        }
        assert_eq!(result!(all::FillInt { x, value: 9 }, x), 9);
        assert_eq!(result!(all::Self_ { r#type: x, r#fn: 1, self_2: 2, self_: 3 }, x), 123);
        assert_eq!(result!(all::Kernels2 { x }, x), 1);
        assert_eq!(result!(all::TwoWords { x }, x), 2);
        assert_eq!(result!(all::TwoWords3 { x }, x), 3);
        assert_eq!(result!(all::TwoWords2 { x }, x), 4);
        let x = &rig.buffer(&[6.0]);
        assert_eq!(result!(all::Normalize { x, length: 2.0 }, x), 3.0);
    });
}

#[test]
fn an_image_and_a_sampler_arrive_and_a_wrong_shape_is_refused() {
    on_each_device_without(&[IMAGE_KERNELS_ABORT], |rig| {
        let image = |shape| Image::from_slice(&rig.context, RGBA8, shape, &[[1u8; 4], [2; 4]]);
        let Some(plane) = rig.if_supported(image(ImageShape::Plane([2, 1]))) else { return };
        let kernels = images::Kernels::build(&rig.context).unwrap();
        let sampler =
            &Sampler::new(&rig.context, AddressingMode::NONE, FilterMode::NEAREST).unwrap();
        let red = &rig.buffer(&[0]);
        let peek = images::Peek { image: &plane, sampler, red };
        unsafe { kernels.launch(&rig.queue, 1, peek) }.enqueue().unwrap();
        assert_eq!(rig.contents(red), [2]);

        let wrong = images::Peek { image: &image(ImageShape::Line(2)).unwrap(), ..peek };
        assert_refused(
            unsafe { kernels.launch(&rig.queue, 1, wrong) }.wait(),
            &["image2d_t", "image1d_t"],
        );
    });
}

#[test]
fn a_pipe_arrives() {
    on_each_device(|rig| {
        let Some(pipe) = rig.if_supported(Pipe::new(&rig.context, 4)) else { return };
        let (kernels, x) = (pipes::Kernels::build(&rig.context).unwrap(), &rig.buffer(&[0]));
        unsafe { kernels.launch(&rig.queue, 1, pipes::Send { out: &pipe }) }.enqueue().unwrap();
        unsafe { kernels.launch(&rig.queue, 1, pipes::Receive { r#in: &pipe, x }) }
            .enqueue()
            .unwrap();
        assert_eq!(rig.contents(x), [7]);
    });
}

/// NVIDIA describes no arguments in such a program.
#[test]
fn a_kernel_without_arguments_runs_and_its_neighbours_are_still_checked() {
    on_each_device(|rig| {
        let (kernels, x) = (nothing::Kernels::build(&rig.context).unwrap(), &rig.buffer(&[0]));
        unsafe { kernels.launch(&rig.queue, 1, nothing::Nothing) }.enqueue().unwrap();
        unsafe { kernels.launch(&rig.queue, 1, nothing::Store { x, value: 5 }) }.enqueue().unwrap();
        assert_eq!(rig.contents(x), [5]);
        let other = nothing::Kernels::build_with(&rig.context, "-D NUMBER=float");
        assert_refused(other, &["kernel `store`", "int* x"]);
    });
}

#[test]
fn memory_and_queues_of_another_context_are_refused() {
    on_each_device(|rig| {
        let (kernels, other) =
            (nothing::Kernels::build(&rig.context).unwrap(), Rig::new(rig.device.clone()));
        let store = nothing::Store { x: &other.buffer(&[0]), value: 5 };
        for queue in [&rig.queue, &other.queue] {
            assert_refused(
                unsafe { kernels.launch(queue, 1, store) }.wait(),
                &["`store`", "another context"],
            );
        }
    });
}

#[test]
fn threads_share_the_kernels() {
    on_each_device_without(&[THREADS_DEADLOCK], |rig| {
        let kernels = &nothing::Kernels::build(&rig.context).unwrap();
        let store_many = |first| {
            let (queue, x) = (rig.new_queue(), &rig.buffer(&[0]));
            for value in first..first + 100 {
                unsafe { kernels.launch(&queue, 1, nothing::Store { x, value }) }
                    .enqueue()
                    .unwrap();
                assert_eq!(queue.read_to_vec(x).unwrap(), [value]);
            }
        };
        std::thread::scope(|scope| {
            for first in [0, 1000, 2000] {
                scope.spawn(move || store_many(first));
            }
        });
    });
}
