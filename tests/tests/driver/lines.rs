//! `clprobe replay --lines`.

use cl_property_tests::skip;
use cl_property_tests::tuning::Tunable;
use cl_runtime::{Context, Device, Program};
use serde_json::{Value, json};

use crate::faults::GENERIC_POINTERS_CRASH;
use crate::rig::alone;

#[track_caller]
fn counts_of(capture: &Tunable) -> Value {
    let report = capture.bench.replay(&["--lines", "--runs", "1", "--json"]).is(0, &[]).json();
    let fields = ["line", "bytes_read", "bytes_written", "local_bytes", "calls"];
    let lines =
        report["lines"].as_array().unwrap().iter().map(|line| json!(fields.map(|it| &line[it])));
    json!([Value::from_iter(lines), report["needed_bytes"]])
}

#[test]
fn each_line_has_its_bytes_and_calls_and_a_column_is_marked() {
    let capture = Tunable::capture(
        "transpose",
        "",
        "buffer a 4096; buffer b 4096; launch transpose 64,64 8,1 a b 64",
    );
    let lines = json!([
        [20, 3 * 16384, 0, 0, { "native_exp": 3 * 4096, "sin": 3 * 4096 }],
        [26, 16384, 0, 16384, {}],
        [28, 0, 0, 16384, {}],
        [31, 8192, 8192, 0, {}],
    ]);
    assert_eq!(counts_of(&capture), json!([lines, 16384 + 2 * 8192]));
    let words = [
        "! line 31: neighbouring work-items are 256 B apart in `to[x * side + y]`",
        "    barrier(",
        "must move 32",
    ];
    assert_eq!(
        capture
            .bench
            .replay(&["--lines", "--runs", "1"])
            .is(0, &words)
            .stdout
            .matches("! line")
            .count(),
        1
    );
}

#[test]
fn a_groups_copy_vectors_and_atomics_are_counted() {
    let script = "buffer a 1024; buffer b 1024; buffer count 1; launch vectors 256 16 a b count";
    let lines = json!([[36, 4096, 0, 4096, {}], [38, 0, 4096, 4096, {}], [39, 1024, 1024, 0, { "atomic_inc": 256 }]]);
    assert_eq!(counts_of(&Tunable::capture("vectors", "", script))[0], lines);
}

#[test]
fn a_pointer_that_is_kept_in_an_array_leads_to_its_buffer() {
    let capture =
        Tunable::capture("halves", "", "buffer a 256; buffer b 512; launch halves 256 16 a b");
    assert_eq!(counts_of(&capture), json!([[[44, 2048, 1024, 0, {}]], 3072]));
}

#[test]
fn a_swizzle_counts_only_its_lanes() {
    let capture =
        Tunable::capture("swizzles", "", "buffer a 64; buffer b 128; launch swizzles 16 4 a b");
    let lines = json!([[60, 128, 128, 0, {}], [61, 128, 64, 0, {}], [62, 128, 64, 0, {}]]);
    assert_eq!(counts_of(&capture)[0], lines);
}

#[test]
fn local_memory_is_counted_behind_a_generic_pointer_that_another_work_item_has_stored() {
    if GENERIC_POINTERS_CRASH.rules_out_the_launcher() {
        return;
    }
    let device = Device::best().unwrap();
    let generic =
        "kernel void k(global int* to) { local int a[1]; int* volatile p = a; *to = *p; }";
    // The compiler's memory would otherwise count in a test that measures this process.
    let mut builds = false;
    alone(|| {
        builds = Program::build(&Context::new(&device).unwrap(), generic, "-cl-std=CL2.0").is_ok()
    });
    if !builds {
        return skip("it needs generic pointers");
    }
    let capture = Tunable::capture(
        "stored",
        "-cl-std=CL2.0",
        "buffer a 16; buffer b 16; launch stored 16 8 a b",
    );
    // Each of the two lines uses a pointer and an `int` in local memory.
    let lines = json!([[69, 0, 0, 32, {}], [71, 64, 0, 192, {}], [72, 0, 64, 192, {}]]);
    assert_eq!(counts_of(&capture)[0], lines);
}
