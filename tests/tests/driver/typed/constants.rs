//! The numbers that reach Rust, and the options that meet them.

use cl_runtime::{Error, cl_kernels};

use self::numbers::consts::*;
use self::numbers::types::Colour;
use crate::rig::*;

#[cl_kernels("kernels/constants.cl", define(GIVEN = 20))]
mod numbers {}

/// A macro that takes the place of a declared name can change even these constants.
#[cl_kernels(source = "
    enum { BEFORE, COUNT };
    #define HALF (COUNT / 2.0f)
    constant int TWICE = COUNT * 2;
    __attribute__((reqd_work_group_size(COUNT, 1, 1))) kernel void k(int a) {}")]
mod fragile {}

#[test]
fn a_constant_has_its_type_and_value() {
    assert_eq!((TILE, AREA, MASK, lower_case), (4i32, 16i32, u64::MAX >> 1, -1i32));
    assert_eq!((THIRD, HALF, EPSILON), (1.0 / 3.0, 0.5f32, f32::EPSILON));
    assert_eq!((TURN, TURN_F), (std::f64::consts::TAU, std::f32::consts::TAU));
    assert_eq!((WRAPPED, FIRST, SECOND, GREEN), (1u8, 3, 4, 16));
    assert_eq!(format!("{:?}", [Colour::RED, Colour(16), Colour(20)]), "[RED, GREEN, Colour(20)]");
    assert_eq!(numbers::Sum::REQD_WORK_GROUP_SIZE, [4, 1, 1]);
}

#[test]
fn a_later_option_wins_over_what_is_no_constant() {
    on_each_device(|rig| {
        for (options, sum) in [
            ("-Werror", 21),
            ("-D DEFAULT=2 -D GIVEN=30 -D TILE=4", 32),
            ("-cl-single-precision-constant -cl-fast-relaxed-math", 21),
        ] {
            let (kernels, out) =
                (numbers::Kernels::build_with(&rig.context, options).unwrap(), &rig.buffer(&[0]));
            unsafe { kernels.launch(&rig.queue, TILE as usize, numbers::Sum { out }) }
                .enqueue()
                .unwrap();
            assert_eq!(rig.contents(out), [sum], "{options}");
        }
    });
}

#[test]
fn a_later_option_that_the_file_overrides_is_refused() {
    on_each_device(|rig| {
        for (options, line) in [("-D TILE=8", 2), ("-w -DSUM", 18)] {
            let place = format!("overridden by the `#define` at kernels/constants.cl:{line}");
            assert_refused(numbers::Kernels::build_with(&rig.context, options), &[&place]);
        }
    });
}

#[test]
fn the_device_confirms_each_constant() {
    on_each_device(|rig| {
        fragile::Kernels::build(&rig.context).unwrap();
        let error = fragile::Kernels::build_with(&rig.context, "-D BEFORE=A,B").unwrap_err();
        let Error::KernelsDiffer { differences, .. } = error else { panic!("{error}") };
        for expected in [
            "the constant `HALF` is not 0.5",
            "the constant `COUNT` is not 1",
            "the constant `TWICE` is not 2",
            "kernel `k`: it requires work-groups of [1, 1, 1], and of [2, 1, 1] on the device",
        ] {
            assert!(differences.iter().any(|it| it == expected), "{expected}: {differences:?}");
        }
    });
}
