//! The device has the last word.

use cl_runtime::{Error, cl_kernels};

use crate::faults::NO_ARGUMENT_INFO;
use crate::rig::*;

#[cl_kernels("kernels/variants.cl", define(SPEED = 2, AGES = 2, SPACE = global, ELEMENT = int, BONUS = 0))]
mod usual {}

#[cl_kernels(
    "kernels/variants.cl",
    define(SPEED = 2, AGES = 2, SPACE = global, ELEMENT = int, BONUS = 0, WIDEST),
    undefine(cl_khr_fp64)
)]
mod without_doubles {}

#[cl_kernels("kernels/variants.cl", define(SPEED = 2, AGES = 2, SPACE = global, ELEMENT = int, BONUS = 0, WIDEST))]
mod with_doubles {}

#[cl_kernels("kernels/ordinary.cl")]
mod ordinary {}

#[track_caller]
fn difference(rig: &Rig, options: &str) -> String {
    match usual::Kernels::build_with(&rig.context, options) {
        Err(Error::KernelsDiffer { differences, .. }) => differences.join("\n"),
        other => panic!("{options}: {other:?}"),
    }
}

#[test]
fn a_type_that_differs_is_named_with_its_kernel_and_field() {
    on_each_device(|rig| {
        for (options, expected) in [
            ("-D INTEGERS", "argument `bodies`, field `mass`: `real` is not `float`"),
            ("-D CHARGED", "argument `bodies`, field `ages`: it is not at byte 4"),
            ("-D AGES=3", "argument `bodies`, field `ages`: it does not have 2 items"),
            ("-D TAGGED", "argument `bodies`: `body` does not have 12 bytes"),
            ("-D SPEED=3", "argument `how`: `FAST` is not 2"),
        ] {
            assert_eq!(difference(rig, options), format!("kernel `weigh`: {expected}"));
        }
    });
}

#[test]
fn a_signature_that_differs_is_named_with_its_kernel_and_argument() {
    on_each_device(|rig| {
        assert_eq!(
            difference(rig, "-D UNSIGNED_ROWS"),
            "kernel `last`: argument `x`: an item is not `int`"
        );
        assert_eq!(difference(rig, "-D SHORTER"), "kernel `last`: the device does not have it");
        for options in ["-D ELEMENT=uint", "-D SPACE=constant", "-D LONGER", "-D SWAPPED"] {
            assert!(difference(rig, options).starts_with("kernel `offset`: "));
        }
        if NO_ARGUMENT_INFO.rules_out(&rig.device) {
            return;
        }
        for (options, expected) in [
            (
                "-D ELEMENT=float",
                "argument `input` is `global int* input`, and `global float* input` on the device",
            ),
            (
                "-D SPACE=constant",
                "argument `input` is `global int* input`, and `constant int* input` on the device",
            ),
            ("-D SWAPPED", "argument `first` is `int first`, and `int second` on the device"),
            ("-D LONGER", "only the device has the argument `third`"),
        ] {
            assert_eq!(difference(rig, options), format!("kernel `offset`: {expected}"));
        }
    });
}

#[test]
fn ordinary_declarations_are_laid_out_as_on_the_device() {
    use ordinary::types::*;
    let sizes = [size_of::<Row>(), size_of::<Spaced>(), size_of::<Squeezed>(), size_of::<Narrow>()];
    assert_eq!((sizes, size_of::<Usual>()), ([6, 32, 5, 10], 16));
    on_each_device(|rig| drop(ordinary::Kernels::build(&rig.context).unwrap()));
}

#[test]
fn a_field_that_only_the_device_has_is_named_though_it_fits_the_padding() {
    on_each_device(|rig| {
        for (options, field) in [("-D IN_THE_MIDDLE", "middle"), ("-D AT_THE_END -w", "end")] {
            let expected =
                format!("argument `g`: `roomy` has a further field on the device, `{field}`");
            assert_refused(ordinary::Kernels::build_with(&rig.context, options), &[&expected]);
        }
    });
}

#[test]
fn options_that_change_no_signature_are_obeyed() {
    on_each_device(|rig| {
        let kernels = usual::Kernels::build_with(&rig.context, "-D BONUS=100 -Werror").unwrap();
        let (input, output) = (&rig.buffer(&[10]), &rig.buffer(&[0]));
        let offset = usual::Offset { input, output, first: 3, second: 1 };
        unsafe { kernels.launch(&rig.queue, 1, offset) }.enqueue().unwrap();
        assert_eq!(rig.contents(output), [112]);
    });
}

#[test]
fn doubles_are_assumed_unless_undefined_and_the_device_must_agree() {
    let _: (f64, f32) =
        (with_doubles::types::Body::default().mass, without_doubles::types::Body::default().mass);
    on_each_device(|rig| {
        without_doubles::Kernels::build(&rig.context).unwrap();
        let with_doubles = with_doubles::Kernels::build(&rig.context);
        if rig.device.extensions().unwrap().iter().any(|name| name == "cl_khr_fp64") {
            with_doubles.unwrap();
            assert!(difference(rig, "-D WIDEST").contains("field `mass`: `real` is not `float`"));
        } else {
            assert_refused(with_doubles, &["kernel `weigh`", "field `mass`"]);
        }
    });
}
