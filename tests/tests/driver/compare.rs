//! `clprobe compare`, with faults that are planted on one side.

use std::fs::{self, File};
use std::io::BufReader;

use cl_property_tests::capturing::Bench;
use cl_property_tests::comparing::Compared;
use cl_property_tests::programs::{Ran, built, clprobe};
use serde_json::json;

use crate::capture::{EQUAL, on_each_bench};
use crate::faults::*;

const FIRST: &[&str] = &["kernel", "launch", "argument", "index", "count"];

#[track_caller]
fn compare(flags: &[&str], script: &str) -> Compared {
    Compared::script(&Bench::new(None), flags, script)
}

fn steps() -> String {
    let launches =
        (1..=5).map(|step| format!("launch advance 64 8 a b {step}; launch copy 64 8 a b;"));
    format!("buffer a 64; buffer b 64; {} print b", String::from_iter(launches))
}

#[test]
fn a_difference_belongs_to_its_own_launch_and_the_program_keeps_its_results() {
    let run =
        compare(&[], &steps()).is(1, &["sums[42] is 49, and 48 on the reference", "56, 60, 58"]);
    assert_eq!(run.fields("differing", FIRST), json!([["advance", 3, "sums", 42, 1]]));
    assert_eq!(run.fields("differing", &["launches", "of"]), json!([[3, 5]]));
    assert_eq!(json!([run.report["launches"], run.report["compared"]]), json!([10, 10]));
    assert!(run.report["differing"][0]["site"]["file"].as_str().unwrap().ends_with("launcher.rs"));
}

#[test]
fn memory_that_changes_between_two_launches_is_copied_again() {
    let copy = "launch copy 4194304 64 a b";
    let script = format!(
        "buffer a 4194304; buffer b 4194304; {copy}; {copy}; write b 4000000 1; {copy}; launch set_from 1 1 b 3000000 5; {copy}"
    );
    compare(&["--kernel", "copy"], &script).is(0, &["no difference in 4 launches"]);
}

#[test]
fn patterns_and_tolerances_narrow_the_verdict() {
    let run = compare(&["--kernel", "co*"], &steps()).is(0, &["no difference in 5 launches"]);
    assert_eq!(run.report["launches"], 10);
    compare(&["--tolerance", "sums=1"], &steps()).is(0, &[]);
    compare(&["--tolerance", "sums=1", "--tolerance", "sum=0"], &steps())
        .is(2, &["--tolerance names sum, which is no"]);
    compare(&["--kernel", "cop"], &steps()).is(2, &["no kernel that ran fits --kernel cop"]);
}

#[test]
fn rounding_is_told_from_a_small_fault() {
    for (kernel, element, error) in
        [("to_fixed_point", "long", 1e-4), ("floats_as_bytes", "float", 1e-4)]
    {
        let script = |error| {
            format!(
                "buffer x 64; buffer y 128; launch make_floats 64 8 x; launch {kernel} 64 8 y x float:{error}"
            )
        };
        let run = compare(&[], &script(0.0)).is(0, &[]);
        assert_eq!(run.fields("rounding", &["kernel"]) == json!([[kernel]]), element == "long");
        compare(&["--tolerance", "0"], &script(0.0)).is(1, &[]);
        let run = compare(&[], &script(error)).is(1, &[]);
        assert_eq!(
            run.fields("differing", &["argument", "type", "index", "count"]),
            json!([["to", element, 5, 1]])
        );
    }
}

#[test]
fn a_function_is_allowed_its_error_only_where_it_is_called() {
    let script = |count, error| {
        format!(
            "buffer x 64; launch make_floats 64 8 x; launch approximate 64 8 x {count} float:{error}"
        )
    };
    compare(&[], &script(64, 5e-4)).is(0, &["rounding: `approximate`"]);
    compare(&[], &script(64, 1e-2)).is(1, &[]);
    assert_eq!(
        compare(&[], &script(60, 5e-4)).fields("differing", &["index", "count"]),
        json!([[60, 4]])
    );
    compare(&[], "buffer x 256; launch fixed_point_of_a_function 64 8 x").is(0, &["rounding: "]);
}

#[test]
fn a_struct_is_compared_by_its_fields_without_its_padding() {
    if MISPLACES_BYTES.rules_out_the_launcher() {
        return;
    }
    let script = |error| format!("buffer a 32; launch set_bodies 8 8 a float:{error}");
    compare(&[], &script(0)).is(0, &[]);
    compare(&[], &script(1)).is(1, &["bodies[3].speed.y is 3.0, and 2.0 on the reference"]);
}

#[test]
fn results_that_depend_on_the_order_of_atomics_are_unsteady() {
    let run = compare(&[], "buffer a 64; buffer count 1; launch compact 64 64 a count").is(2, &[]);
    assert_eq!(run.fields("unsteady", &["kernel", "argument"]), json!([["compact", "to"]]));
    compare(&[], "buffer a 64; buffer count 1; launch swap_beside_a_counter 64 64 a count")
        .is(1, &[]);
}

#[test]
fn the_sanitizer_names_a_stray_and_an_unwritten_read() {
    if UNWRITTEN_VARIES.rules_out_the_launcher() {
        return;
    }
    let run = compare(&[], "buffer a 8; buffer b 8 unwritten; launch skip_a_write 8 8 a b");
    let run = run.is(1, &["to[7] is left at 7"]);
    assert_eq!(run.report["differing"][0]["sanitizer"][0]["code"], "unwritten-read");
    compare(&[], "buffer a 64; buffer all 1024; part b all 0 43; launch advance 44 4 a b 3")
        .is(1, &["of `sums`, which has 43 elements", "| sums[ITEM] +="]);
}

#[test]
fn a_launch_beside_another_queues_is_judged_by_its_own_bytes() {
    let halves = "queue 0; launch set_from 65536 64 a 0 1; queue 1; write a 65536 65536; launch set_from 65536 64 a 65536 2;";
    compare(&[], &format!("buffer a 131072; {}", halves.repeat(4))).is(0, &["no difference in 8"]);
}

#[test]
fn a_program_with_gates_threads_or_callbacks_keeps_its_results() {
    let faults =
        [GATES_DEADLOCK, SIMULATES, THREADS_DEADLOCK, NOT_THREAD_SAFE, THREADS_REPEAT_COMMANDS];
    on_each_bench(&faults, |bench, _| {
        for (scenario, unchecked) in [
            ("capturable gated in-order open", None),
            ("capturable gated out-of-order open", None),
            ("capturable gated in-order fail", Some("a user event failed")),
            ("capturable gated in-order exit", Some("ended before its results")),
            ("capturable shared-queue", None),
            ("capturable refused-first", None),
            ("callback-under-lock", None),
        ] {
            let (plain, words) = (bench.uncaptured(scenario), Vec::from_iter(scenario.split(' ')));
            let run = Compared::run(bench, &[], built("traced"), &words);
            let run = run
                .is(unchecked.map_or(plain.status, |_| 2), &[unchecked.unwrap_or("no difference")]);
            assert_eq!(run.ran.stdout, plain.stdout, "{scenario}");
        }
    });
}

#[test]
fn every_kind_of_argument_is_compared() {
    on_each_bench(&[OPENCL_1_1], |bench, _| {
        for scenario in ["arguments 3", "images", "image-of-buffer"] {
            let words = Vec::from_iter(["capturable"].into_iter().chain(scenario.split(' ')));
            Compared::run(bench, &[], built("traced"), &words).is(0, &["no difference"]);
        }
    });
}

#[test]
fn out_has_both_results_and_a_picture_of_the_difference() {
    let bench = Bench::new(None);
    Compared::script(&bench, &["--out", "launch"], "buffer a 300; launch paint 32,16 8,8 a 10 30")
        .is(1, &["differences.png"]);
    bench.replay(&[]).is(0, EQUAL);
    Ran::of(&mut bench.inside(clprobe(&["replay", "launch/reference"])))
        .is(1, &["first at index 170 (21, not 20)"]);

    let file = BufReader::new(File::open(bench.path("launch/differences.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width as usize;
    let reds = pixels.chunks(3).enumerate().filter(|(_, it)| it[0] != it[1]);
    let mut places =
        Vec::from_iter(reds.map(|(at, _)| [at % width, at / width].map(|it| it * 30 / width)));
    places.dedup();
    assert_eq!(places, [[20, 5]]);
    assert_eq!(fs::read_dir(bench.path("")).unwrap().count(), 2);
}
