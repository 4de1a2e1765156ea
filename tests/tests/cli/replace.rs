//! Which launches `clprobe trace --with` replaces, and which it leaves.

use std::fs;

use cl_property_tests::capturing::Bench;
use cl_property_tests::programs::{Ran, built, clprobe};
use cl_property_tests::tuning::Tunable;

#[test]
fn a_replacement_that_does_not_fit_leaves_the_program_as_it_is() {
    let capture = Tunable::scale();
    let plain = capture.trace("--all").stdout;
    for (source, words) in [
        ("kernel void scale(global int* to) {}", "number of parameters is 1, not 2"),
        ("kernel void scale(oops) { ? }", "does not build"),
        ("kernel void other() {}", "replaced 0 launches"),
    ] {
        capture.bench.write("edited.cl", source);
        assert_eq!(capture.trace("--with edited.cl").is(0, &[words]).stdout, plain);
    }
    capture.tune("--define STYLE=1 --out best.json", &[]).is(0, &[]);
    let other = Tunable::capture(
        "scale",
        "-DSTYLE=2",
        "buffer a 1024; buffer b 1024; launch scale 1024 8 a b",
    );
    fs::copy(capture.bench.path("best.json"), other.bench.path("best.json")).unwrap();
    other.trace("--with best.json").is(0, &["its source or its options are not the tuned ones"]);
}

#[test]
fn a_variant_replaces_no_launch_on_a_device_that_has_not_checked_it() {
    let capture = Tunable::scale();
    // The program takes the last device.
    capture.tune("--define STYLE=1 -d 0.0 --out best.json", &[]).is(0, &[]);
    capture.trace("--with best.json").is(0, &["the variant was checked on", "replaced 0 launches"]);
}

#[test]
fn a_launch_in_place_or_with_other_local_memory_stays_as_it_is() {
    for (kernel, arguments) in
        [("staged", ["a b", "b a", "a a"]), ("through", ["a local:32", "b local:32", "a local:64"])]
    {
        let launches = arguments.map(|it| format!("launch {kernel} 16 8 {it}")).join("; ");
        let script = format!("buffer a 16; buffer b 16; {launches}");
        let capture = Tunable::capture(&format!("{kernel} --launch 1"), "", &script);
        capture.tune("--local 8 --out best.json", &[]).is(0, &[]);
        let words = ["replaced 2 launches", "unchanged: its argument 1 is not like the tuned one"];
        capture.trace("--with best.json").is(0, &words);
    }
}

#[test]
fn sub_buffers_must_overlap_as_the_tuned_ones_did() {
    let parts = "buffer all 512; part low all 0 16; part twin all 0 16; part high all 256 16";
    for arguments in [["low high", "high low", "low twin"], ["low twin", "high high", "low high"]] {
        let launches = arguments.map(|it| format!("launch staged 16 8 {it}")).join("; ");
        let capture = Tunable::capture("staged --launch 1", "", &format!("{parts}; {launches}"));
        capture.tune("--local 8 --out best.json", &[]).is(0, &[]);
        capture.trace("--with best.json").is(0, &["replaced 2 launches", "left 1 launch"]);
    }
}

#[test]
fn a_launch_with_an_image_of_other_sides_stays_as_it_is() {
    let images = "image tuned 8 2; image alike 8 2; image turned 2 8";
    let launches = ["tuned", "alike", "turned"].map(|it| format!("launch widths 16 8 a {it}"));
    let script = format!("buffer a 16; {images}; {}", launches.join("; "));
    let capture = Tunable::capture("widths --launch 1", "", &script);
    capture.tune("--local 8 --out best.json", &[]).is(0, &[]);
    capture.trace("--with best.json").is(0, &["replaced 2 launches", "left 1 launch"]);
}

#[test]
fn a_replacement_keeps_no_context_alive() {
    let capture =
        Tunable::capture("spanned", "", "buffer a 8; launch spanned 8 8 a; finish; let-go");
    capture.bench.write("edited.cl", "kernel void spanned(global int* to) {}");
    let replaced = capture.trace("--with edited.cl").is(0, &["references", "replaced 1 launch"]);
    assert_eq!(replaced.stdout, capture.trace("--all").stdout);
}

#[test]
fn a_kernel_is_replaced_however_the_file_spells_it() {
    let capture = Tunable::capture("spanned", "", "buffer a 1; launch spanned 1 1 a; print a");
    capture.bench.write("body.h", "kernel void spanned(global int* to) { *to = 9; }");
    for source in [
        "#include \"body.h\"",
        "#define MAKE(name) kernel void name(global int* to) { *to = 9; }\nMAKE(spanned)",
        "kernel void __attribute__((vec_type_hint(int))) spanned(global int* to) { *to = 9; }",
    ] {
        capture.bench.write("edited.cl", source);
        capture.trace("--with edited.cl").is(0, &["a [9]", "replaced 1 launch"]);
    }
}

#[test]
fn kernels_that_share_a_global_variable_stay_as_they_are() {
    let source = "global int factor = 1; kernel void set() { factor = 7; }
        kernel void apply(global int* to) { to[get_global_id(0)] *= factor; }";
    let (bench, script) =
        (Bench::new(None), "buffer a 2; launch set 1 1; launch apply 2 1 a; print a");
    let mut trace =
        bench.write("same.cl", source).inside(clprobe(&["trace", "--with", "same.cl", "--"]));
    Ran::of(trace.arg(built("launcher")).args(["same.cl", "-cl-std=CL2.0", script]))
        .is(0, &["cannot share global variables", "replaced 0 launches"]);
}

#[test]
fn a_struct_with_other_fields_does_not_fit() {
    let capture = Tunable::capture("bounded", "", "buffer a 1; launch bounded 1 1 a 5; print a");
    for (fields, words) in [
        ("short low; short high;", ["a [6]", "replaced 1 launch"]),
        ("short high, low;", ["a [5]", "the fields of its parameter range have changed"]),
        ("short low; int high;", ["a [5]", "the fields of its parameter range have changed"]),
    ] {
        let kernel = "kernel void bounded(global int* to, own range) { *to = range.low + 1; }";
        capture.bench.write("edited.cl", format!("typedef struct {{ {fields} }} own; {kernel}"));
        capture.trace("--with edited.cl").is(0, &words);
    }
}

#[test]
fn a_file_that_lacks_a_define_of_the_programs_source_is_refused() {
    let capture = Tunable::capture("spanned", "", "buffer a 1; launch spanned 1 1 a; print a");
    let body = "#ifndef PER_ITEM\n#define PER_ITEM 9\n#endif\nkernel void spanned(global int* to) { *to = PER_ITEM; }";
    for (start, words) in [
        ("", ["a [0]", "start the file with `#define PER_ITEM 1`"]),
        ("#define PER_ITEM 2\n", ["a [2]", "replaced 1 launch"]),
        ("#undef PER_ITEM\n", ["a [9]", "replaced 1 launch"]),
    ] {
        capture.bench.write("edited.cl", format!("{start}{body}"));
        capture.trace("--with edited.cl").is(0, &words);
    }
}

#[test]
fn a_replacement_that_crashes_the_program_has_been_counted() {
    let capture = Tunable::capture("spanned", "", "buffer a 16; launch spanned 16 8 a");
    capture.bench.write("crash.cl", "kernel void spanned(global int* to) { to[1L << 44] = 1; }");
    capture.trace("--with crash.cl").is(139, &["replaced 1 launch of spanned"]);
}

#[test]
fn a_launch_that_lacks_an_argument_still_fails() {
    let (bench, source) =
        (Bench::new(None), "kernel void set(global int* to, int value) { *to = value; }");
    let mut trace =
        bench.write("same.cl", source).inside(clprobe(&["trace", "--with", "same.cl", "--"]));
    let script = "buffer a 1; launch set 1 1 a 5; finish; launch set 1 1 a";
    Ran::of(trace.arg(built("launcher")).args(["same.cl", "", script]))
        .is(101, &["CL_INVALID_KERNEL_ARGS", "replaced 1 launch of set"]);
}
